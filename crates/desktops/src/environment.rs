//! The variables that keep a private desktop's programs apart from the person's.

use std::path::{Path, PathBuf};
use std::process::Command;

use model::{Result, Session, error};

use crate::folders::make_private;
use crate::{Private, Running};

/// Variables that lead to another desktop.
const NOT_INHERITED: &str = "DISPLAY XAUTHORITY WAYLAND_DISPLAY WAYLAND_SOCKET SWAYSOCK I3SOCK NIRI_SOCKET YDOTOOL_SOCKET \
    HYPRLAND_INSTANCE_SIGNATURE AT_SPI_BUS_ADDRESS NO_AT_BRIDGE GTK_A11Y GDK_BACKEND GDK_SCALE GDK_DPI_SCALE \
    QT_QPA_PLATFORM QT_SCALE_FACTOR DESKTOP_SESSION KDE_FULL_SESSION KDE_SESSION_VERSION XDG_SESSION_DESKTOP \
    XDG_SESSION_ID XDG_SEAT XDG_VTNR XDG_ACTIVATION_TOKEN SESSION_MANAGER DBUS_SESSION_BUS_ADDRESS PIPEWIRE_REMOTE \
    PIPEWIRE_CORE PIPEWIRE_RUNTIME_DIR PULSE_SERVER PULSE_RUNTIME_PATH PULSE_SINK PULSE_SOURCE ALSA_PCM_CARD \
    PIXELFLUX_CU PIXELFLUX_CU_TOKEN GTK_IM_MODULE QT_IM_MODULE XMODIFIERS GNOME_KEYRING_CONTROL SSH_AUTH_SOCK \
    COMPUTER_USE_DESKTOP COMPUTER_USE_PART COMPUTER_USE_OUTER_DISPLAY";
/// Variables that lead to the user's own home.
pub const HOME_FOLDERS: [&str; 4] = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"];

/// The desktop's lasting home. Even when its programs share the user's, its compositor's settings are here.
pub fn own_home(desktop: &Private, outside: &Session) -> Result<PathBuf> {
    let data = outside.xdg_dir("XDG_DATA_HOME", ".local/share");
    let data = data.ok_or_else(|| error!(Unavailable, "HOME is not set"))?;
    make_private(data.join("computer-use/desktops").join(&desktop.name).join("home"))
}

pub fn move_home(session: &mut Session, home: &Path) {
    session.variables.retain(|name, _| !HOME_FOLDERS.contains(&name.as_str()));
    session.set("HOME", home.display());
}

/// The environment inside, but for the home and for what the compositor adds.
pub fn inside(desktop: &Private, outside: &Session) -> Session {
    let mut session = Session { private: Some(desktop.name.clone()), ..outside.clone() };
    session.variables.retain(|name, _| !NOT_INHERITED.split_whitespace().any(|withheld| withheld == name));
    session.set("XDG_RUNTIME_DIR", desktop.runtime.display());
    session.set("DBUS_SESSION_BUS_ADDRESS", session.bus_address().unwrap_or_default());
    session.variables.entry("LANG".into()).or_insert_with(|| "C.UTF-8".into());
    let fixed = [
        ("ACCESSIBILITY_ENABLED", "1"),
        ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
        // There is no GPU, and emulating one costs GTK 4 seconds and hundreds of megabytes.
        ("GSK_RENDERER", "cairo"),
        ("GIO_USE_VFS", "local"),
        ("GIO_USE_VOLUME_MONITOR", "unix"),
    ];
    fixed.into_iter().for_each(|(name, value)| session.set(name, value));
    session
}

impl Running {
    /// Makes `command` run in this desktop, with the rest of the caller's environment.
    pub fn enter(&self, command: &mut Command) {
        for name in NOT_INHERITED.split_whitespace().chain(HOME_FOLDERS) {
            command.env_remove(name);
        }
        let is_callers = |name: &str| matches!(name, "PATH" | "LANG") && std::env::var_os(name).is_some();
        command.envs(self.session.variables.iter().filter(|(name, _)| !is_callers(name)));
    }
}
