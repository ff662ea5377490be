//! What differs between desktops: what each must support, and how a scenario changes it.
//!
//! To add one, give it a `Profile` and a line in `open`. It needs a module of its own only to
//! implement `Desktop`'s controls.

mod gnome;
mod hyprland;
mod kwin;
mod labwc;
mod niri;
mod private;
mod sway;
mod x11;

use std::cell::RefCell;
use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Result, bail};
use rustix::process::Signal;

pub use self::private::Private;
use crate::geometry::Rect;
use crate::process::{installed, output_of, signal};
use crate::program::DESKTOP_VARIABLE;
use Feature::*;

const KEY_CAPS_LOCK: u16 = 58;

/// A kind of test desktop.
#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Profile {
    Sway,
    I3,
    /// X11 with a stacking window manager
    #[value(alias = "x11")]
    Openbox,
    /// No login: the desktop that the program starts for itself
    Private,
    Gnome,
    Kwin,
    /// KWin with no OpenGL, which it needs to take screenshots
    KwinSoftware,
    Labwc,
    Hyprland,
    Niri,
    Cosmic,
}

/// What only some desktops have. A scenario that names none of these must pass on every desktop.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Feature {
    Disposable,
    Login,
    NoLogin,
    Wayland,
    X11,
    X11Login,
    Placement,
    Maximizing,
    Workspaces,
    Layouts,
    PersonsKeyboard,
    Scales,
    Monitors,
    NoPositions,
    BackgroundKeys,
    Portal,
    Person,
    HaltShortcut,
    Lock,
    Onlooker,
    Compositing,
}

impl Feature {
    pub fn description(self) -> &'static str {
        match self {
            Disposable => "a test desktop (--require), since it changes the daemon, clipboard or settings",
            Login => "a test desktop that is a graphical login",
            NoLogin => "a test machine with no graphical login",
            Wayland => "Wayland",
            X11 => "X11 or XWayland",
            X11Login => "a test desktop that is an X server with no Wayland compositor",
            Placement => "a desktop that lets programs move and resize windows",
            Maximizing => "a test desktop whose windows can be maximized and minimized",
            Workspaces => "a test desktop with workspaces",
            Layouts => "a test desktop whose keyboard layout can be changed",
            PersonsKeyboard => "a test desktop with a keyboard besides the program's",
            NoPositions => "a desktop that does not tell where every window is",
            BackgroundKeys => "a desktop that sends keys to a window without the focus",
            Scales => "a test desktop whose scale can be changed",
            Monitors => "a test desktop whose monitors can be changed",
            Person => "a test desktop where a person's typing can be played",
            HaltShortcut => "a test desktop that gives the program its halt shortcut",
            Lock => "a test desktop with a screen locker",
            Onlooker => "a test desktop of which another program can take screenshots",
            Compositing => "an X11 test desktop with wallpaper in view, on which a compositor can be started",
            Portal => "a GNOME test desktop, for its portal and its sharing indicator",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Keyboard {
    /// XKB layouts, separated by commas. The last is the active one.
    pub layouts: &'static str,
    pub caps_lock: bool,
}

pub struct Monitor {
    pub name: String,
    /// In desktop coordinates.
    pub area: Rect,
}

pub trait Desktop {
    fn features(&self) -> &[Feature];

    fn has(&self, feature: Feature) -> bool {
        match feature {
            Login => self.has(Disposable) && !self.has(NoLogin),
            X11Login => self.has(Login) && self.has(X11) && !self.has(Wayland),
            _ => self.features().contains(&feature),
        }
    }

    /// Where the compositor can give no pixels at all, the words in which the program must say so.
    fn lacks_capture(&self) -> Option<&str> {
        None
    }

    /// Whether the session bus is the only way to its windows.
    fn needs_bus(&self) -> bool {
        false
    }

    /// The private desktop that the program must be told to use.
    fn private_name(&self) -> Option<&str> {
        None
    }

    /// A command that starts `program` on this desktop with those variables.
    fn command(&self, program: &OsStr, variables: &[(&str, &str)]) -> Command {
        let mut command = Command::new(program);
        command.envs(variables.iter().copied());
        command
    }

    /// Takes a window out of the tiling, where there is one.
    fn float(&self, _title: &str) -> Result<()> {
        Ok(())
    }

    /// With `Workspaces`: moves a window to one that is not shown.
    fn send_away(&self, _title: &str) -> Result<()> {
        bail!("this profile cannot move a window to another workspace")
    }

    /// With `Layouts`.
    fn set_keyboard(&self, _keyboard: Keyboard) -> Result<()> {
        bail!("this profile cannot set a layout")
    }

    /// With `PersonsKeyboard`: taps the key with that evdev code.
    fn tap_key(&self, _code: u16) -> Result<()> {
        bail!("this profile has no keyboard")
    }

    /// With `Person`: taps F8 several times a second, until it is ended.
    fn typist(&self) -> Result<Command> {
        bail!("this profile cannot play a person")
    }

    /// With `HaltShortcut`.
    fn press_halt_shortcut(&self) -> Result<()> {
        bail!("this profile cannot press the halt shortcut")
    }

    /// With `Lock`.
    fn set_locked(&self, _is_locked: bool) -> Result<()> {
        bail!("this profile has no screen locker")
    }

    /// With `Scales`.
    fn set_scale(&self, _scale: f64) -> Result<()> {
        bail!("this profile cannot set a scale")
    }

    /// With `Monitors`: adds one that is rotated, has scale 2 and lies to the right after a gap.
    /// Returns the first monitor and the new one.
    fn add_monitor(&self) -> Result<[Monitor; 2]> {
        bail!("this profile cannot add a monitor")
    }

    /// With `Monitors`: makes a window cover one.
    fn fill_monitor(&self, _title: &str, _monitor: &Monitor) -> Result<()> {
        bail!("this profile cannot fill a monitor")
    }

    /// With `Onlooker`: saves what the monitor shows as a PNG, without the program's help.
    fn photograph(&self, file: &str) -> Result<()> {
        crate::process::output_of("grim", &[file]).map(drop)
    }

    /// Undoes every change to keyboard, scale and monitors.
    fn restore(&self) -> Result<()> {
        Ok(())
    }
}

/// The person on a compositor with the virtual keyboard protocol.
fn wtype_typist() -> Result<Command> {
    let mut wtype = Command::new(installed(&["wtype"])?);
    wtype.args(["-k", "F8", "-s", "60"].repeat(2000));
    Ok(wtype)
}

fn wtype_halt_shortcut() -> Result<()> {
    output_of("wtype", &["-M", "logo", "-M", "ctrl", "-k", "Escape", "-m", "ctrl", "-m", "logo"]).map(drop)
}

/// A program that locks the screen for as long as it runs.
#[derive(Default)]
struct Locker(RefCell<Option<Child>>);

impl Locker {
    fn start(&self, program: &str, arguments: &[&str]) -> Result<()> {
        self.0.replace(Some(
            Command::new(installed(&[program])?).args(arguments).stderr(Stdio::null()).spawn()?,
        ));
        Ok(())
    }

    fn end(&self, unlocking: Signal) -> Result<()> {
        let Some(mut locker) = self.0.take() else { return Ok(()) };
        signal(locker.id(), unlocking)?;
        Ok(locker.wait().map(drop)?)
    }
}

/// Where the desktop has no one tool for it, the program itself moves the window.
fn send_away_with(program: &Path, title: &str) -> Result<()> {
    let arguments = ["manage-window", "--title", title, "--action", "move", "--workspace", "4"];
    output_of(&program.to_string_lossy(), &arguments).map(drop)
}

/// A desktop that the scenarios have no controls for.
struct Plain(Vec<Feature>);

impl Desktop for Plain {
    fn features(&self) -> &[Feature] {
        &self.0
    }
}

pub fn open(profile: Option<Profile>, program: &Path) -> Box<dyn Desktop> {
    match profile {
        Some(Profile::Sway) => Box::new(sway::Sway::default()),
        Some(Profile::I3) => Box::new(x11::Xorg::new(x11::WindowManager::I3)),
        Some(Profile::Openbox) => Box::new(x11::Xorg::new(x11::WindowManager::Stacking)),
        Some(Profile::Private) => Box::new(Private::embedded(program)),
        Some(Profile::Gnome) => Box::new(gnome::Gnome::default()),
        Some(Profile::Kwin) => Box::new(kwin::Kwin::new(program, true)),
        Some(Profile::KwinSoftware) => Box::new(kwin::Kwin::new(program, false)),
        Some(Profile::Hyprland) => Box::new(hyprland::Hyprland::new(program)),
        Some(Profile::Labwc) => Box::new(labwc::Labwc),
        Some(Profile::Niri) => Box::new(niri::Niri { program: program.into() }),
        Some(Profile::Cosmic) => Box::new(Plain(vec![Disposable, Wayland])),
        None => persons_desktop(program),
    }
}

fn persons_desktop(program: &Path) -> Box<dyn Desktop> {
    let displays = [("WAYLAND_DISPLAY", Wayland), ("DISPLAY", X11)];
    let set = displays.into_iter().filter(|(variable, _)| env::var_os(variable).is_some());
    let features: Vec<_> = set.map(|(_, feature)| feature).collect();
    match env::var(DESKTOP_VARIABLE) {
        Ok(name) => Box::new(Private::named(program, name)),
        Err(_) if features.is_empty() => Box::new(Private::temporary(program)),
        Err(_) => Box::new(Plain([features, vec![Placement]].concat())),
    }
}
