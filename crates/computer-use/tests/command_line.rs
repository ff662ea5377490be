//! The commands that need no desktop. Those that do are judged by `crates/conformance`.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_computer-use");

/// An empty home, so that nothing of the developer's is read or changed.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn with_settings(settings: &str) -> Self {
        let home = Self::new();
        let folder = home.0.path().join(".config/computer-use");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("config.toml"), settings).unwrap();
        home
    }

    /// Checks the exit code, and returns stdout on success and stderr otherwise.
    #[track_caller]
    fn run(&self, arguments: &[&str], code: i32) -> String {
        let folders = [("HOME", self.0.path()), ("XDG_RUNTIME_DIR", self.0.path())];
        let output = Command::new(PROGRAM).args(arguments).env_clear().envs(folders).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{arguments:?}: {output:?}");
        String::from_utf8(if code == 0 { output.stdout } else { output.stderr }).unwrap()
    }
}

#[test]
fn misuse_exits_with_2_and_names_the_word() {
    let home = Home::new();
    assert!(home.run(&["clik"], 2).contains("clik"));
    assert!(home.run(&["click", "--buton", "left"], 2).contains("--buton"));
    assert!(home.run(&["mcp-config", "no-such-client"], 2).contains("claude-code"));
}

#[test]
fn completions_know_the_tools_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Home::new().run(&["completions", shell], 0);
        assert!(script.contains("type-text") && script.contains("element-index"), "{shell}");
    }
}

#[test]
fn the_registration_line_names_this_program() {
    let line = Home::new().run(&["mcp-config", "claude-code"], 0);
    assert!(line.contains("claude mcp add") && line.contains(&format!("{PROGRAM} mcp")), "{line}");
}

#[test]
fn printed_settings_can_be_read_back() {
    let defaults = Home::new().run(&["settings"], 0);
    assert!(defaults.contains('='), "{defaults}");
    assert_eq!(Home::with_settings(&defaults).run(&["settings"], 0), defaults);
}

#[test]
fn an_unknown_setting_is_named() {
    let complaint = Home::with_settings("colour_of_magic = 8\n").run(&["settings"], 2);
    assert!(complaint.contains("colour_of_magic") && complaint.contains("config.toml"), "{complaint}");
}

#[test]
fn the_scenarios_are_listed_without_a_desktop() {
    let names = Home::new().run(&["self-test", "--list", "keyboard::"], 0);
    assert!(names.lines().count() > 1 && names.lines().all(|name| name.starts_with("keyboard::")), "{names}");
}

#[test]
fn http_is_not_served_without_a_good_token() {
    let home = Home::new();
    let file = home.0.path().join("token");
    let with_file = ["serve", "--http", "0", "--token-file", file.to_str().unwrap()];
    assert!(home.run(&with_file[..3], 2).contains("--token-file"));
    assert!(home.run(&with_file, 2).contains("cannot be read"));
    for token in ["", "too-short", "long enough, but with spaces"] {
        fs::write(&file, token).unwrap();
        assert!(home.run(&with_file, 2).contains("16 to 1024"), "{token}");
    }
    assert!(home.run(&["serve", "--http", "everywhere"], 2).contains("127.0.0.1:8765"));
    assert!(home.run(&["desktop", "watch", "absent"], 1).contains("absent is not running"));
}
