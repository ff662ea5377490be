//! From a terminal's keys and pointer to the desktop's.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use engine::live::Input;
use model::{Button, Point};

use super::screen::Screen;

pub fn means_leave(event: &Event, in_control: bool) -> bool {
    let Event::Key(KeyEvent { code: KeyCode::Char(key), modifiers, .. }) = event else { return false };
    match (key, modifiers.contains(KeyModifiers::CONTROL)) {
        // Terminals send the same byte for both.
        (']' | '5', true) => true,
        ('q', false) | ('c', true) => !in_control,
        _ => false,
    }
}

pub fn translate(event: Event, screen: &Screen) -> Option<Input> {
    match event {
        Event::Key(key) => keyboard(key),
        Event::Mouse(mouse) => Some(pointer(mouse, screen.point_at(mouse.column, mouse.row)?)),
        Event::Paste(text) => Some(Input::Text { text }),
        _ => None,
    }
}

fn names(modifiers: KeyModifiers) -> Vec<String> {
    let all = [(KeyModifiers::CONTROL, "Ctrl"), (KeyModifiers::ALT, "Alt"), (KeyModifiers::SHIFT, "Shift")];
    all.into_iter().filter(|(flag, _)| modifiers.contains(*flag)).map(|(_, name)| name.into()).collect()
}

fn keyboard(KeyEvent { code, modifiers, .. }: KeyEvent) -> Option<Input> {
    let key = match code {
        KeyCode::Char(character) if (modifiers - KeyModifiers::SHIFT).is_empty() => {
            return Some(Input::Text { text: character.into() });
        }
        KeyCode::Char(' ') => "space".into(),
        KeyCode::Char(character) => character.into(),
        KeyCode::F(number) => format!("F{number}"),
        KeyCode::BackTab => "Tab".into(),
        KeyCode::Null | KeyCode::KeypadBegin | KeyCode::Media(_) | KeyCode::Modifier(_) => return None,
        // Enter, Esc, PageUp and the rest have the names that press_key takes.
        named => format!("{named:?}"),
    };
    Some(Input::Key { key: names(modifiers).into_iter().chain([key]).collect::<Vec<_>>().join("+") })
}

fn pointer(MouseEvent { kind, modifiers, .. }: MouseEvent, Point { x, y }: Point) -> Input {
    let modifiers = names(modifiers);
    let (dx, dy) = match kind {
        MouseEventKind::Moved | MouseEventKind::Drag(_) => return Input::Move { x, y },
        MouseEventKind::Down(button) | MouseEventKind::Up(button) => {
            let button = match button {
                MouseButton::Left => Button::Left,
                MouseButton::Right => Button::Right,
                MouseButton::Middle => Button::Middle,
            };
            return Input::Button { x, y, button, down: matches!(kind, MouseEventKind::Down(_)), modifiers };
        }
        MouseEventKind::ScrollUp => (0, -1),
        MouseEventKind::ScrollDown => (0, 1),
        MouseEventKind::ScrollLeft => (-1, 0),
        MouseEventKind::ScrollRight => (1, 0),
    };
    Input::Scroll { x, y, dx, dy, modifiers }
}

#[cfg(test)]
mod tests {
    use model::{Chord, Keysym};

    use super::*;

    #[test]
    fn named_keys_become_chords() {
        for (code, modifiers, symbols) in [
            (KeyCode::Enter, KeyModifiers::NONE, vec![Keysym::Return]),
            (KeyCode::Esc, KeyModifiers::NONE, vec![Keysym::Escape]),
            (KeyCode::Backspace, KeyModifiers::NONE, vec![Keysym::BackSpace]),
            (KeyCode::PageDown, KeyModifiers::CONTROL, vec![Keysym::Control_L, Keysym::Next]),
            (KeyCode::BackTab, KeyModifiers::SHIFT, vec![Keysym::Shift_L, Keysym::Tab]),
            (KeyCode::Left, KeyModifiers::ALT, vec![Keysym::Alt_L, Keysym::Left]),
            (KeyCode::Char('c'), KeyModifiers::CONTROL, vec![Keysym::Control_L, Keysym::c]),
            (KeyCode::F(5), KeyModifiers::NONE, vec![Keysym::F5]),
        ] {
            let Some(Input::Key { key }) = keyboard(KeyEvent::new(code, modifiers)) else {
                panic!("{code:?}")
            };
            assert_eq!(key.parse::<Chord>().unwrap(), Chord(symbols));
        }
    }
}
