//! What to give each MCP client so that it starts this server.

use serde_json::{Value, json};

/// Not `computer-use`, which Claude Code reserves for a server of its own and refuses.
const SERVER: &str = "linux-desktop";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ClientKind {
    #[value(alias = "claude")]
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[value(alias = "gemini")]
    GeminiCli,
    Hermes,
    Opencode,
    Pi,
}

/// The text, and where it goes.
pub fn configuration(client: ClientKind, program: &str, arguments: &[&str]) -> (String, &'static str) {
    let command_line = [&[program], arguments].concat();
    let usual =
        || format!("{:#}", json!({ "mcpServers": { SERVER: { "command": program, "args": arguments } } }));
    // A JSON string or list is also one in TOML and in YAML.
    let (command, arguments) = (Value::from(program), Value::from(arguments));
    match client {
        ClientKind::ClaudeCode => {
            let words = shlex::try_join(command_line).unwrap_or_default();
            (format!("claude mcp add --scope user {SERVER} -- {words}"), "Run this:")
        }
        ClientKind::ClaudeDesktop => (usual(), "Add this to ~/.config/Claude/claude_desktop_config.json:"),
        ClientKind::Cursor => (usual(), "Add this to ~/.cursor/mcp.json:"),
        ClientKind::GeminiCli => (usual(), "Add this to ~/.gemini/settings.json:"),
        ClientKind::Pi => {
            (usual(), "Add this to ~/.pi/agent/mcp.json (a Pi without MCP needs pi-mcp-adapter):")
        }
        ClientKind::Codex => (
            format!("[mcp_servers.{SERVER}]\ncommand = {command}\nargs = {arguments}"),
            "Add this to ~/.codex/config.toml:",
        ),
        ClientKind::Hermes => (
            format!("mcp_servers:\n  {SERVER}:\n    command: {command}\n    args: {arguments}"),
            "Add this to ~/.hermes/config.yaml:",
        ),
        ClientKind::Opencode => {
            let server =
                json!({ "mcp": { SERVER: { "type": "local", "command": command_line, "enabled": true } } });
            (format!("{server:#}"), "Add this to ~/.config/opencode/opencode.json:")
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    fn command_line(server: &Value) -> Value {
        [&server["command"]].into_iter().chain(server["args"].as_array().unwrap()).cloned().collect()
    }

    /// What the client would run, given this text.
    fn started_by(client: ClientKind, text: &str) -> Value {
        let json = |text: &str| serde_json::from_str::<Value>(text).unwrap();
        match client {
            ClientKind::ClaudeCode => {
                let words = shlex::split(text).unwrap();
                assert_eq!(words[..7], ["claude", "mcp", "add", "--scope", "user", SERVER, "--"]);
                words[7..].into()
            }
            ClientKind::Codex => command_line(&toml::from_str::<Value>(text).unwrap()["mcp_servers"][SERVER]),
            ClientKind::Hermes => {
                let fields = text.strip_prefix(&format!("mcp_servers:\n  {SERVER}:\n")).unwrap().lines();
                let fields = fields.map(|line| line.strip_prefix("    ").unwrap().split_once(": ").unwrap());
                command_line(&fields.map(|(key, value)| (key, json(value))).collect())
            }
            ClientKind::Opencode => json(text)["mcp"][SERVER]["command"].clone(),
            _ => command_line(&json(text)["mcpServers"][SERVER]),
        }
    }

    #[test]
    fn each_client_gets_the_command_line_intact() {
        let program = r#"/opt/my "tools"/computer-use"#;
        for &client in ClientKind::value_variants() {
            let (text, _) = configuration(client, program, &["mcp", "--desktop", "work"]);
            assert_eq!(started_by(client, &text), json!([program, "mcp", "--desktop", "work"]), "{text}");
        }
    }

    #[test]
    fn the_plugin_starts_this_server_and_has_its_version() {
        let read = |name: &str| -> Value {
            let path = format!("{}/../../data/plugin/{name}", env!("CARGO_MANIFEST_DIR"));
            serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
        };
        assert_eq!(command_line(&read(".mcp.json")["mcpServers"][SERVER]), json!(["computer-use", "mcp"]));
        for manifest in [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"].map(read) {
            assert_eq!([&manifest["name"], &manifest["version"]], [SERVER, env!("CARGO_PKG_VERSION")]);
        }
    }
}
