//! What to give each MCP client so that it starts this server.

use serde_json::{Value, json};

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
    let usual = || {
        format!(
            "{:#}",
            json!({ "mcpServers": { "computer-use": { "command": program, "args": arguments } } })
        )
    };
    // A JSON string or list is also one in TOML and in YAML.
    let (command, arguments) = (Value::from(program), Value::from(arguments));
    match client {
        ClientKind::ClaudeCode => {
            let words = shlex::try_join(command_line).unwrap_or_default();
            (format!("claude mcp add --scope user computer-use -- {words}"), "Run this:")
        }
        ClientKind::ClaudeDesktop => (usual(), "Add this to ~/.config/Claude/claude_desktop_config.json:"),
        ClientKind::Cursor => (usual(), "Add this to ~/.cursor/mcp.json:"),
        ClientKind::GeminiCli => (usual(), "Add this to ~/.gemini/settings.json:"),
        ClientKind::Pi => (usual(), "Add this to ~/.pi/agent/mcp.json:"),
        ClientKind::Codex => (
            format!("[mcp_servers.computer-use]\ncommand = {command}\nargs = {arguments}"),
            "Add this to ~/.codex/config.toml:",
        ),
        ClientKind::Hermes => (
            format!("mcp_servers:\n  computer-use:\n    command: {command}\n    args: {arguments}"),
            "Add this to ~/.hermes/config.yaml:",
        ),
        ClientKind::Opencode => {
            let server = json!({ "mcp": { "computer-use": { "type": "local", "command": command_line, "enabled": true } } });
            (format!("{server:#}"), "Add this to ~/.config/opencode/opencode.json:")
        }
    }
}
