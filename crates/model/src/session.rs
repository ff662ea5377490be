//! Which desktop a call is for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// What describes a login or its user. Anything else, a client's API keys included, stays with the client.
const NAMES: &str = "HOME USER LOGNAME SHELL PATH LANG LANGUAGE TZ TZDIR DISPLAY XAUTHORITY WAYLAND_DISPLAY \
    SWAYSOCK I3SOCK NIRI_SOCKET YDOTOOL_SOCKET AT_SPI_BUS_ADDRESS NO_AT_BRIDGE ACCESSIBILITY_ENABLED DESKTOP_SESSION \
    SSH_AUTH_SOCK XMODIFIERS NIXOS_OZONE_WL NIX_PROFILES MOZ_ENABLE_WAYLAND ELECTRON_OZONE_PLATFORM_HINT \
    GI_TYPELIB_PATH SSL_CERT_FILE NIX_SSL_CERT_FILE TESSDATA_PREFIX http_proxy https_proxy no_proxy";
const PREFIXES: &str = "XDG_ LC_ LOCALE_ARCHIVE DBUS_ HYPRLAND_ KDE_ GTK_ GDK_ GSK_ GIO_ GSETTINGS_ QT_ SAL_ \
    XCURSOR_ XKB_ FONTCONFIG_ PIPEWIRE_ PULSE_ LIBGL_ PIXELFLUX_";

/// The variable that names the Wayland compositor whose one monitor a private desktop fills.
pub const OUTER_DISPLAY: &str = "COMPUTER_USE_OUTER_DISPLAY";

/// The environment of a graphical login or of a private desktop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    /// The name of the private desktop, if this is one.
    pub private: Option<String>,
    pub variables: BTreeMap<String, String>,
}

impl Session {
    pub fn from_environment(environment: impl IntoIterator<Item = (String, String)>) -> Self {
        let belongs = |name: &str| {
            NAMES.split(' ').any(|known| known == name) || PREFIXES.split(' ').any(|p| name.starts_with(p))
        };
        let kept = environment.into_iter().filter(|(name, value)| !value.is_empty() && belongs(name));
        Self { private: None, variables: kept.collect() }
    }

    /// From a process's environment, less what is not UTF-8.
    pub fn from_os_environment(environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let text =
            |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
        Self::from_environment(environment.into_iter().filter_map(text))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.variables.insert(name.into(), value.to_string());
    }

    pub fn runtime_dir(&self) -> Option<&Path> {
        self.get("XDG_RUNTIME_DIR").map(Path::new)
    }

    /// The folder that an XDG variable names, or else its default under the home folder.
    pub fn xdg_dir(&self, variable: &str, default: &str) -> Option<PathBuf> {
        let named = self.get(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        named.or_else(|| Some(Path::new(self.get("HOME")?).join(default)))
    }

    /// Our folder for what outlasts a reboot. It may not exist yet.
    pub fn lasting_folder(&self) -> Option<PathBuf> {
        Some(self.xdg_dir("XDG_STATE_HOME", ".local/state")?.join("computer-use"))
    }

    pub fn wayland_socket(&self) -> Option<PathBuf> {
        let display = Path::new(self.get("WAYLAND_DISPLAY")?);
        if display.is_absolute() { Some(display.into()) } else { Some(self.runtime_dir()?.join(display)) }
    }

    pub fn bus_address(&self) -> Option<String> {
        let default = || Some(format!("unix:path={}/bus", self.runtime_dir()?.display()));
        self.get("DBUS_SESSION_BUS_ADDRESS").map(String::from).or_else(default)
    }

    /// Tells this desktop from the user's others.
    pub fn display(&self) -> Option<String> {
        let wayland = self.wayland_socket().map(|socket| socket.display().to_string());
        wayland.or_else(|| Some(self.get("DISPLAY")?.trim_end_matches(".0").into()))
    }

    /// How replies name this desktop.
    pub fn label(&self) -> String {
        if let Some(name) = &self.private {
            return format!("private ({name})");
        }
        let display = self.get("WAYLAND_DISPLAY").or(self.get("DISPLAY")).unwrap_or("no display");
        match self.get("XDG_CURRENT_DESKTOP") {
            Some(desktop) => format!("login ({desktop}, {display})"),
            None => format!("login ({display})"),
        }
    }
}
