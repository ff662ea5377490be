//! Arguments are checked before any desktop is needed, and errors name their cause.

use computer_use_engine::tool_named;
use serde_json::{Value, json};

fn complaint(tool: &str, arguments: Value) -> Option<String> {
    let prepared = tool_named(tool).and_then(|tool| tool.prepare(arguments.as_object().unwrap().clone()));
    prepared.err().map(|error| error.message)
}

#[test]
fn values_are_taken_as_models_and_shells_send_them() {
    for (tool, arguments) in [
        ("click", json!({"x": "10", "y": 20.5, "button": "Right", "screenshot_after": true, "name": null})),
        ("click", json!({"element_index": 3.0, "modifiers": "ctrl, shift", "include_tree": "True"})),
        ("screenshot", json!({"region": "0,0,10,10", "format": "JPG"})),
        ("set_value", json!({"name": "Agree", "value": true})),
        ("do_steps", json!({"steps": r#"[{"tool": "press_key", "arguments": {"key": "esc"}}]"#})),
    ] {
        assert_eq!(complaint(tool, arguments), None, "{tool}");
    }
}

#[test]
fn a_mistake_is_named() {
    for (tool, arguments, cause) in [
        ("clik", json!({}), "did you mean click?"),
        ("click", json!({"name": "OK", "titel": "Editor"}), "did you mean title?"),
        ("click", json!({"x": 1}), "both x and y"),
        ("click", json!({"name": "OK", "title": ""}), "title must have at least 1"),
        ("click", json!({"element_index": -1}), "element_index must be at least 0"),
        ("type_text", json!({"text": "a\u{7}"}), "U+0007"),
        ("type_text", json!({"text": "a".repeat(100_001)}), "at most 100000"),
        ("move_window", json!({"x": 66936, "y": 0}), "x must be at most"),
        ("launch_app", json!({"app": "editor", "files": ["--help"]}), "neither an absolute path nor a URL"),
        (
            "do_steps",
            json!({"steps": [{"tool": "list_windows"}, {"tool": "press_key"}]}),
            "step 2 (press_key): key is required",
        ),
    ] {
        let said = complaint(tool, arguments).unwrap_or_default();
        assert!(said.contains(cause), "{tool}: {said}");
    }
}

#[test]
fn an_unknown_steps_name_stays_quoted() {
    let message = complaint("do_steps", json!({"steps": [{"tool": "a\nb"}]})).unwrap();
    assert!(!message.contains('\n'), "{message}");
}
