// Lists and arranges windows for computer-use, which loads this with its own bus name in DAEMON.
// An order names one of the actions below, and is never code. Plasma 5's engine knows only ES2016.

const PLASMA_5 = workspace.windowList === undefined;
const MEASURES = ['x', 'y', 'width', 'height'];

function NotFound(message) {
    this.message = message;
}

const handle = window => String(window.internalId);

// 52 bits of the handle, so that an id outlasts this script.
const idOf = window => parseInt(handle(window).replace(/[{}-]/g, '').slice(-13), 16);

function rounded(rect) {
    const whole = {};
    MEASURES.forEach(key => (whole[key] = Math.round(rect[key])));
    return whole;
}

function windows() {
    const all = Array.from(PLASMA_5 ? workspace.clientList() : workspace.windowList());
    // KWin takes the one pixel from which our overlay hangs for an ordinary window.
    const isIndicator = window => String(window.resourceClass) === 'computer-use-indicator' && window.width < 2;
    const isListed = window =>
        !isIndicator(window) && window.managed && !window.deleted && !window.popupWindow && !window.inputMethod &&
        (window.normalWindow || window.dialog || window.utility || window.toolbar || window.splash);
    return all.filter(isListed).sort((a, b) => b.stackingOrder - a.stackingOrder);
}

// Workspaces are numbered from 1, and a window on all of them has no number.
function workspacesOf(window) {
    if (window.onAllDesktops)
        return [];
    return PLASMA_5 ? [window.desktop] : Array.from(window.desktops).map(desktop => desktop.x11DesktopNumber);
}

// From Plasma 6.7 on, each monitor can show a workspace of its own.
function shownWorkspace(window) {
    if (PLASMA_5)
        return workspace.currentDesktop;
    const own = workspace.currentDesktopForScreen && window.output && workspace.currentDesktopForScreen(window.output);
    return (own || workspace.currentDesktop).x11DesktopNumber;
}

function isMaximized(window) {
    if (window.maximizeMode !== undefined)
        return Number(window.maximizeMode) === 3;
    const [area, frame] = [workspace.clientArea(KWin.MaximizeArea, window), window.frameGeometry].map(rounded);
    return !window.fullScreen && MEASURES.every(key => area[key] === frame[key]);
}

// The desktop grid is a state of the overview. Plasma 5 does not tell scripts of effects.
const isPreviewing = () =>
    workspace.isEffectActive !== undefined && ['overview', 'windowview'].some(id => workspace.isEffectActive(id));

function describe(window) {
    const previewed = isPreviewing();
    const workspaces = workspacesOf(window);
    const activities = Array.from(window.activities || []);
    const isHere = (workspaces.length === 0 || workspaces.includes(shownWorkspace(window))) &&
        (activities.length === 0 || activities.includes(workspace.currentActivity));
    const x11 = PLASMA_5 ? window.windowId > 0 : /X11|Xwayland/.test(String(window));
    const suffix = window.captionNormal === undefined ? / <\d+>\u200e?$/ : /$/;
    return {
        id: idOf(window),
        title: String(window.captionNormal === undefined ? window.caption : window.captionNormal).replace(suffix, ''),
        app_id: String(window.resourceClass) || null,
        wm_class: x11 ? String(window.resourceClass) : null,
        pid: window.pid > 0 ? window.pid : null,
        // Those effects take the keys.
        focused: window.active && !previewed,
        bounds: rounded(window.clientGeometry || window.frameGeometry),
        decorated: rounded(window.frameGeometry),
        visible: isHere && !window.minimized && !window.hidden && !previewed,
        maximized: isMaximized(window),
        fullscreen: window.fullScreen,
        workspace: workspaces.length > 0 ? String(workspaces[0]) : null,
        x11,
        previewed,
    };
}

function release(window) {
    window.fullScreen = false;
    window.setMaximize(false, false);
}

function place(window, order) {
    release(window);
    const now = describe(window);
    const frame = now.decorated;
    Object.keys(order.bounds).forEach(key => (frame[key] += order.bounds[key] - now.bounds[key]));
    window.frameGeometry = frame;
}

function send(window, order) {
    const count = PLASMA_5 ? workspace.desktops : workspace.desktops.length;
    const nameOf = index => (PLASMA_5 ? workspace.desktopName(index + 1) : workspace.desktops[index].name);
    const names = Array.from({length: count}, (_, index) => nameOf(index));
    const index = /^\d+$/.test(order.workspace) ? Number(order.workspace) - 1 : names.indexOf(order.workspace);
    if (index < 0 || index >= count)
        throw new NotFound(`there is no such workspace; they are numbered 1 to ${count}`);
    if (PLASMA_5)
        window.desktop = index + 1;
    else
        window.desktops = [workspace.desktops[index]];
}

const QUESTIONS = {
    list: () => windows().map(describe),
    pointer: () => [workspace.cursorPos.x, workspace.cursorPos.y],
};

const CHANGES = {
    place,
    send,
    activate: window => {
        window.minimized = false;
        workspace[PLASMA_5 ? 'activeClient' : 'activeWindow'] = window;
    },
    close: window => window.closeWindow(),
    minimize: window => (window.minimized = true),
    maximize: window => window.setMaximize(true, true),
    fullscreen: window => (window.fullScreen = true),
    restore: window => {
        window.minimized = false;
        release(window);
    },
};

function carryOut(order) {
    if (order.id === undefined)
        return QUESTIONS[order.action]();
    const window = windows().find(listed => idOf(listed) === order.id);
    if (!window)
        throw new NotFound(`window ${order.id} has closed`);
    if (order.action === 'handle')
        return handle(window);
    CHANGES[order.action](window, order);
    return null;
}

function answer(order) {
    try {
        return JSON.stringify({ok: carryOut(JSON.parse(order))});
    } catch (error) {
        return JSON.stringify({[error instanceof NotFound ? 'not_found' : 'failed']: error.message});
    }
}

function askForNext(lastAnswer) {
    callDBus(DAEMON, '/', 'invalid.ComputerUse.KWin1', 'Next', lastAnswer, order => askForNext(answer(order)));
}

askForNext('');
