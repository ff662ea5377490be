//! Hyprland's dispatchers, in the words of each of its two kinds of config.

use model::{Result, Size, bail, quoted};

use crate::request_socket::RequestSocket;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Classic,
    Lua,
}

impl Dialect {
    pub async fn of(socket: &RequestSocket) -> Result<Self> {
        Ok(if socket.ask("eval return").await? == "ok" { Self::Lua } else { Self::Classic })
    }
}

/// A workspace as a dispatcher names it. It holds nothing that either dialect, or a batch, would act on.
pub struct Workspace(String);

impl Workspace {
    /// Hyprland cannot minimize, so such windows wait here.
    pub const MINIMIZED: &str = "special:minimized";

    pub fn minimized() -> Self {
        Self(Self::MINIMIZED.into())
    }

    pub fn named(name: &str) -> Result<Self> {
        if name.trim().is_empty() || name.contains(|c: char| c.is_control() || "\"\\;,[]".contains(c)) {
            bail!(InvalidArgument, "workspace {} is empty or has one of \" \\ ; , [ ] in it", quoted(name));
        }
        let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
        Ok(Self(if is_number { name.into() } else { format!("name:{name}") }))
    }
}

pub enum Dispatch {
    Focus,
    Raise,
    Close,
    Float,
    Move(i32, i32),
    Resize(Size),
    /// 0 is none, 1 maximized and 2 fullscreen. The classic one acts on the focused window.
    Fullscreen(u8),
    SendTo(Workspace),
    /// With XKB's number for the key.
    Key {
        modifiers: String,
        code: u32,
        down: bool,
    },
}

impl Dispatch {
    pub fn request(&self, dialect: Dialect, address: u64) -> String {
        let window = format!("address:{address:#x}");
        let (classic, function, fields) = match self {
            Self::Focus => (format!("focuswindow {window}"), "focus", String::new()),
            Self::Raise => (format!("alterzorder top,{window}"), "window.alter_zorder", "mode='top',".into()),
            Self::Close => (format!("closewindow {window}"), "window.close", String::new()),
            Self::Float => (format!("setfloating {window}"), "window.float", "action='enable',".into()),
            Self::Move(x, y) => {
                (format!("movewindowpixel exact {x} {y},{window}"), "window.move", format!("x={x},y={y},"))
            }
            Self::Resize(Size { width, height }) => (
                format!("resizewindowpixel exact {width} {height},{window}"),
                "window.resize",
                format!("x={width},y={height},"),
            ),
            Self::Fullscreen(mode) => (
                format!("fullscreenstate {mode} {mode}"),
                "window.fullscreen_state",
                format!("internal={mode},client={mode},"),
            ),
            Self::SendTo(Workspace(name)) => (
                format!("movetoworkspacesilent {name},{window}"),
                "window.move",
                format!("workspace=\"{name}\",follow=false,"),
            ),
            Self::Key { modifiers, code, down } => {
                let state = if *down { "down" } else { "up" };
                (
                    format!("sendkeystate {modifiers},code:{code},{state},{window}"),
                    "send_key_state",
                    format!("mods='{modifiers}',key='code:{code}',state='{state}',"),
                )
            }
        };
        match dialect {
            Dialect::Classic => format!("dispatch {classic}"),
            Dialect::Lua => format!("dispatch hl.dsp.{function}({{{fields}window='{window}'}})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workspace_name_stays_a_name() {
        for name in ["a\"..os.exit()..\"", "a;dispatch exit", "a,address:0x1", "a\\", "a\nb", "[", " "] {
            assert!(Workspace::named(name).is_err(), "{name}");
        }
        let send = |name, dialect| Dispatch::SendTo(Workspace::named(name).unwrap()).request(dialect, 0x1f);
        assert_eq!(send("+1", Dialect::Classic), "dispatch movetoworkspacesilent name:+1,address:0x1f");
        assert_eq!(
            send("Jo's", Dialect::Lua),
            r#"dispatch hl.dsp.window.move({workspace="name:Jo's",follow=false,window='address:0x1f'})"#
        );
    }
}
