// The person's pointer and keyboard, while they are in control.

// In the order of their bits in PointerEvent.buttons.
const BUTTONS = ['left', 'right', 'middle', 'back', 'forward'];
const MODIFIERS = {Ctrl: 'ctrlKey', Alt: 'altKey', Shift: 'shiftKey', Super: 'metaKey'};
const NAMED_KEYS = /^(Enter|Tab|Backspace|Delete|Escape|Insert|Home|End|Page(Up|Down)|Arrow\w+|F\d+|ContextMenu)$/;
// How much of each WheelEvent.deltaMode makes a notch: pixels, lines, pages.
const NOTCH = [100, 3, 1];

const modifiersOf = event => Object.keys(MODIFIERS).filter(name => event[MODIFIERS[name]]);
const within = (value, least, most) => Math.min(Math.max(value, least), most);

// Null for what makes text, which the browser composes, and for Shift+Insert, with which it pastes.
function chordOf(event) {
    const modifiers = modifiersOf(event);
    const isCharacter = [...event.key].length === 1;
    const isShortcut = modifiers.some(name => name !== 'Shift') && !event.getModifierState('AltGraph');
    if (event.isComposing || !(isCharacter ? isShortcut : NAMED_KEYS.test(event.key)))
        return null;
    // Shortcuts keep their Latin letters under other alphabets.
    const letter = event.key > '~' && /^Key([A-Z])$/.exec(event.code);
    const chord = [...modifiers, letter ? letter[1] : event.key.replace(' ', 'space')].join('+');
    return chord === 'Shift+Insert' ? null : chord;
}

// `controlledSize` gives the desktop's size, or null while the person only watches.
export function forwardInput({canvas, keys, controlledSize, send}) {
    let held = 0;
    let place = null;
    const turned = {dx: 0, dy: 0};

    function listen(target, type, handle) {
        target.addEventListener(type, event => controlledSize() && handle(event), {passive: false});
    }

    function aim(event) {
        const {width, height} = controlledSize();
        const box = canvas.getBoundingClientRect();
        place = {
            x: within((event.clientX - box.left) / box.width * width, 0, width - 1),
            y: within((event.clientY - box.top) / box.height * height, 0, height - 1),
        };
    }

    function hold(buttons, modifiers) {
        BUTTONS.forEach((button, bit) => {
            if ((buttons ^ held) >> bit & 1)
                send({input: 'button', ...place, button, down: Boolean(buttons >> bit & 1), modifiers});
        });
        held = buttons;
    }

    // A second button's press comes as a move, so every event is compared with what is held.
    function follow(event) {
        aim(event);
        if (event.buttons !== held && canvas.hasPointerCapture(event.pointerId))
            hold(event.buttons, modifiersOf(event));
        else
            send({input: 'move', ...place});
    }

    function sendText(event) {
        if (event.isComposing || !keys.value)
            return;
        send({input: 'text', text: keys.value});
        keys.value = '';
    }

    listen(canvas, 'pointerdown', event => {
        canvas.setPointerCapture(event.pointerId);
        keys.focus();
        follow(event);
    });
    listen(canvas, 'pointermove', follow);
    listen(canvas, 'pointerup', follow);
    listen(canvas, 'lostpointercapture', () => hold(0, []));
    listen(window, 'blur', () => hold(0, []));
    for (const type of ['mousedown', 'mouseup', 'contextmenu'])
        listen(canvas, type, event => event.preventDefault());

    listen(canvas, 'wheel', event => {
        event.preventDefault();
        aim(event);
        const notches = {};
        for (const [axis, delta] of [['dx', event.deltaX], ['dy', event.deltaY]]) {
            turned[axis] += delta / NOTCH[event.deltaMode];
            notches[axis] = within(Math.trunc(turned[axis]), -20, 20);
            turned[axis] %= 1;
        }
        if (notches.dx || notches.dy)
            send({input: 'scroll', ...place, ...notches, modifiers: modifiersOf(event)});
    });

    listen(keys, 'keydown', event => {
        const key = chordOf(event);
        if (key) {
            event.preventDefault();
            send({input: 'key', key});
        }
    });
    listen(keys, 'input', sendText);
    listen(keys, 'compositionend', sendText);
    // What was typed while only watching must not follow later.
    keys.addEventListener('input', () => controlledSize() || (keys.value = ''));
}
