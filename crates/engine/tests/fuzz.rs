//! Damaged arguments are taken, or refused as such with a message that fits a reply.

use computer_use_engine::tool_named;
use model::Code;
use serde_json::json;

#[test]
fn arguments_and_selectors() {
    let step = json!({"tool": "press_key", "arguments": {"key": "Ctrl+L", "repeat": 2, "hold_ms": 5}});
    for (tool, sample) in [
        (
            "click",
            json!({"role": "check box", "name": "Item 3", "states": ["unchecked"], "modifiers": ["Ctrl+Shift"], "pid": 7}),
        ),
        (
            "click",
            json!({"x": 1.5, "y": "2", "image_id": 3, "click_count": 2, "screenshot_after": "window", "scale": 0.5}),
        ),
        ("drag", json!({"path": [[1, 2], [3, 4]], "duration_ms": 100, "button": "middle"})),
        ("screenshot", json!({"region": "0,0,10,10", "max_bytes": 2000, "format": "jpg"})),
        ("type_text", json!({"text": "Café\r\n", "terminal_cwd": "~/work", "paste": true})),
        ("wait_for", json!({"condition": "element", "query": "Done", "timeout_ms": 0})),
        ("clipboard_write", json!({"mime_type": "image/png", "data": "aGk="})),
        ("launch_app", json!({"app": "editor", "files": ["/a", "https://example.org"]})),
        ("run_shell", json!({"command": "true", "env": {"A": "b"}})),
        ("do_steps", json!({"steps": [step]})),
        ("do_steps", json!({"steps": json!([step]).to_string()})),
    ] {
        for arguments in mutations::of_json(sample) {
            let Some(fields) = arguments.as_object() else { continue };
            if let Err(error) = tool_named(tool).unwrap().prepare(fields.clone()) {
                let is_refusal = matches!(error.code, Code::InvalidArgument | Code::Denied);
                assert!(
                    is_refusal && !error.message.contains(char::is_control),
                    "{tool} {arguments}: {error:?}"
                );
            }
        }
    }
}
