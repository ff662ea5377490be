//! The halt shortcut as bindings of Hyprland's, which do nothing but send an event.

use std::path::PathBuf;

use model::{Context, Result, bail};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;

use super::Halt;
use super::shortcut::Shortcut;
use crate::hyprland::Dialect;
use crate::request_socket::RequestSocket;

/// The event, and the description by which we know a binding that an earlier daemon left.
const NAME: &str = "computer-use halt";
const ESCAPE_KEYCODE: &str = "9";

struct Modifiers {
    mask: &'static str,
    names: &'static [&'static str],
}

const USUAL: Modifiers = Modifiers { mask: "68", names: &["SUPER", "CTRL"] };
/// The agent may be holding Shift at that moment.
const SHIFTED: Modifiers = Modifiers { mask: "69", names: &["SUPER", "CTRL", "SHIFT"] };

#[derive(Debug, PartialEq)]
enum Owner {
    Nobody,
    Us,
    Person,
}

/// From the reply to `binds`. A Lua binding's key may be the whole chord.
fn owner(bindings: &str, modifiers: &Modifiers) -> Owner {
    let field = |binding: &str, name: &str| {
        let value = binding.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(':'));
        value.unwrap_or_default().trim().to_lowercase()
    };
    let is_escape = |binding: &str| {
        let keys = field(binding, "key");
        let key = keys.rsplit('+').next().unwrap_or_default().trim();
        key == "escape" || key.strip_prefix("code:").unwrap_or(&field(binding, "keycode")) == ESCAPE_KEYCODE
    };
    let on_chord = |binding: &&str| field(binding, "modmask") == modifiers.mask && is_escape(binding);
    let ours = bindings.split("\n\n").filter(on_chord).map(|binding| field(binding, "description") == NAME);
    match ours.min() {
        None => Owner::Nobody,
        Some(true) => Owner::Us,
        Some(false) => Owner::Person,
    }
}

/// Best first. Each works on a locked screen and where an application inhibits shortcuts.
fn requests(dialect: Dialect, Modifiers { names, .. }: &Modifiers) -> Vec<String> {
    match dialect {
        // Older versions refuse `u`, which is for every submap.
        Dialect::Classic => ["lpdu", "lpd"]
            .map(|flags| format!("keyword bind{flags} {},Escape,{NAME},event,{NAME}", names.join(" ")))
            .into(),
        Dialect::Lua => vec![format!(
            "eval hl.bind('{} + Escape', hl.dsp.event('{NAME}'), \
             {{locked=true, dont_inhibit=true, submap_universal=true, description='{NAME}'}})",
            names.join(" + ")
        )],
    }
}

async fn add_binding(socket: &RequestSocket, modifiers: &Modifiers) -> Result<()> {
    match owner(&socket.ask("binds").await?, modifiers) {
        Owner::Us => return Ok(()),
        Owner::Person => bail!(Busy, "the person has bound that shortcut"),
        Owner::Nobody => {}
    }
    for request in requests(Dialect::of(socket).await?, modifiers) {
        if socket.ask(&request).await? == "ok" {
            return Ok(());
        }
    }
    bail!(NotApplied, "Hyprland refused the binding")
}

async fn add_bindings(socket: &RequestSocket) -> bool {
    let is_bound = add_binding(socket, &USUAL).await.is_ok();
    if is_bound {
        let _ = add_binding(socket, &SHIFTED).await;
    }
    is_bound
}

pub async fn bind(path: PathBuf, halt: Halt) -> Result<Shortcut> {
    let events = UnixStream::connect(path.with_file_name(".socket2.sock")).await;
    // Not as text, since an event may hold a title, which is whatever bytes its application chose.
    let mut events = BufReader::new(events.context("listening to Hyprland")?).split(b'\n');
    let socket = RequestSocket::new(path);
    Ok(Shortcut::kept_by("hyprland-ipc", add_bindings(&socket).await, async move |is_bound| {
        while let Ok(Some(event)) = events.next_segment().await {
            if event.strip_prefix(b"custom>>") == Some(NAME.as_bytes()) {
                halt();
            } else if event.starts_with(b"configreloaded>>") {
                is_bound.send_replace(add_bindings(&socket).await);
            }
        }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binding(mask: u32, key: &str, keycode: u32, description: &str) -> String {
        format!(
            "bind\n\tmodmask: {mask}\n\tkey: {key}\n\tkeycode: {keycode}\n\tdescription: {description}\n\n"
        )
    }

    #[test]
    fn the_persons_own_binding_is_known_however_it_is_written() {
        let others = binding(64, "Escape", 0, "") + &binding(68, "Q", 0, "") + &binding(68, "", 90, "");
        assert_eq!(owner(&others, &USUAL), Owner::Nobody);
        let with_ours = others + &binding(68, "Escape", 0, NAME);
        assert_eq!(owner(&with_ours, &USUAL), Owner::Us);
        assert_eq!(owner(&with_ours, &SHIFTED), Owner::Nobody);
        for (key, keycode) in [("ESCAPE", 0), ("", 9), ("SUPER + CTRL + code:9", 0)] {
            assert_eq!(owner(&(with_ours.clone() + &binding(68, key, keycode, "")), &USUAL), Owner::Person);
        }
    }
}
