//! The JSON that our GNOME Shell extension and our KWin script both speak.

use model::{Context, Rect, Result, Window, WindowChange, WindowId, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Listed {
    id: WindowId,
    title: String,
    app_id: Option<String>,
    wm_class: Option<String>,
    pid: Option<u32>,
    focused: bool,
    bounds: Rect,
    decorated: Rect,
    visible: bool,
    maximized: bool,
    fullscreen: bool,
    workspace: Option<String>,
    x11: bool,
    #[serde(default)]
    previewed: bool,
}

impl From<Listed> for Window {
    fn from(listed: Listed) -> Self {
        Self {
            id: listed.id,
            title: listed.title,
            app_id: listed.app_id,
            wm_class: listed.wm_class,
            pid: listed.pid.filter(|pid| *pid != 0),
            focused: listed.focused,
            bounds: Some(listed.bounds),
            decorated: Some(listed.decorated),
            visible: listed.visible,
            maximized: listed.maximized,
            fullscreen: listed.fullscreen,
            workspace: listed.workspace,
            x11: listed.x11,
            previewed: listed.previewed,
            ..Window::default()
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer<T> {
    Ok(T),
    NotFound(String),
    Failed(String),
}

pub fn answer<T: DeserializeOwned>(text: &str) -> Result<T> {
    match serde_json::from_str(text).context("reading the compositor's answer")? {
        Answer::Ok(value) => Ok(value),
        Answer::NotFound(message) => bail!(NotFound, "{message}"),
        Answer::Failed(message) => bail!(Unavailable, "the compositor's script failed: {message}"),
    }
}

pub fn windows(listed: Vec<Listed>) -> Vec<Window> {
    listed.into_iter().map(Window::from).collect()
}

pub fn order(window: &Window, change: &WindowChange) -> Value {
    let mut order = match change {
        WindowChange::Activate => json!({ "action": "activate" }),
        WindowChange::Move { x, y } => json!({ "action": "place", "bounds": { "x": x, "y": y } }),
        WindowChange::Resize(size) => json!({ "action": "place", "bounds": size }),
        WindowChange::Close => json!({ "action": "close" }),
        WindowChange::Minimize => json!({ "action": "minimize" }),
        WindowChange::Maximize => json!({ "action": "maximize" }),
        WindowChange::Fullscreen => json!({ "action": "fullscreen" }),
        WindowChange::Restore => json!({ "action": "restore" }),
        WindowChange::ToWorkspace(name) => json!({ "action": "send", "workspace": name }),
    };
    order["id"] = window.id.0.into();
    order
}

#[cfg(test)]
mod tests {
    use model::Code;

    use super::*;

    fn list(text: &str) -> Result<Vec<Window>> {
        answer(text).map(windows)
    }

    #[test]
    fn a_damaged_answer_is_read_or_refused() {
        let rect = json!({"x": 2, "y": 27, "width": 600, "height": 400});
        let sample = json!({"ok": [{"id": 5, "title": "a", "app_id": "b", "wm_class": null, "pid": 7,
            "focused": true, "bounds": rect, "decorated": rect, "visible": true, "maximized": false,
            "fullscreen": false, "workspace": "1", "x11": false}]});
        let whole = sample.to_string();
        assert_eq!(list(&whole).unwrap()[0].pid, Some(7));
        for damaged in mutations::of_json(sample).map(|it| it.to_string()).chain(mutations::of_text(&whole)) {
            match list(&damaged) {
                Ok(windows) => assert!(windows.iter().all(|window| window.pid != Some(0)), "{damaged}"),
                Err(error) => assert_eq!(error.code, Code::Unavailable, "{damaged}"),
            }
        }
    }

    #[test]
    fn a_damaged_failure_is_no_success() {
        assert!(answer::<()>(r#"{"ok":null}"#).is_ok());
        for (sample, code) in
            [(r#"{"not_found":"5"}"#, Code::NotFound), (r#"{"failed":"x"}"#, Code::Unavailable)]
        {
            assert_eq!(answer::<()>(sample).unwrap_err().code, code);
            for damaged in mutations::of_text(sample) {
                assert!(answer::<()>(&damaged).is_err(), "{damaged}");
            }
        }
    }
}
