//! The settings file. Every key is optional, and an unknown one is an error.

use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Result, bail, letters, quoted};

/// The longest side, in pixels, of an image or a private desktop.
pub const LONGEST_SIDE: u32 = 8192;

/// Declares a table of the file together with its defaults.
macro_rules! table {
    ($name:ident { $($(#[$doc:meta])* $key:ident: $kind:ty = $default:expr),* $(,)? }) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$doc])* pub $key: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

table!(Settings {
    daemon: Daemon = Daemon::default(),
    image: Image = Image::default(),
    timing: Timing = Timing::default(),
    private_desktop: PrivateDesktop = PrivateDesktop::default(),
    routes: Routes = Routes::default(),
    ocr: Ocr = Ocr::default(),
    policy: Policy = Policy::default(),
    yielding: Yielding = Yielding::default(),
    journal: Journal = Journal::default(),
    secrets: Secrets = Secrets::default(),
    tools: Tools = Tools::default(),
    listen: Listen = Listen::default(),
    indicator: Indicator = Indicator::default(),
});

table!(Daemon {
    /// How long the daemon stays with no client; 0 is for ever.
    idle_exit_seconds: u32 = 900,
    log_level: LogLevel = LogLevel::Info,
});

table!(Image {
    format: ImageFormat = ImageFormat::Png,
    quality: u8 = 80,
    max_width: u32 = 1920,
    max_height: u32 = 1920,
    max_bytes: u32 = 2 << 20,
});

table!(Timing {
    /// How long the screen must be still to count as settled.
    settle_ms: u32 = 120,
    /// How long after an action to wait for that.
    settle_limit_ms: u32 = 1000,
    /// How long a selector waits for its element to appear and be enabled.
    element_wait_ms: u32 = 2000,
    /// How long an application may stay silent before it is reported as not answering.
    application_timeout_ms: u32 = 2000,
});

table!(PrivateDesktop {
    kind: DesktopKind = DesktopKind::Sway,
    width: u32 = 1280,
    height: u32 = 800,
    scale: f64 = 1.0,
    /// Whether its programs get the user's home and keyring.
    share_home: bool = false,
    /// How many may run at once.
    max_count: u32 = 32,
    /// None starts while less is free.
    min_free_memory_mb: u32 = 256,
    /// How long one stays with no client and no application; 0 is for ever.
    idle_stop_seconds: u32 = 1800,
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DesktopKind {
    Sway,
    Gnome,
    Kwin,
    X11,
}

impl DesktopKind {
    pub const ALL: [Self; 4] = [Self::Sway, Self::Gnome, Self::Kwin, Self::X11];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sway => "sway",
            Self::Gnome => "gnome",
            Self::Kwin => "kwin",
            Self::X11 => "x11",
        }
    }
}

table!(Routes {
    /// How to reach the screen and the input devices.
    prefer: Preference = Preference::Direct,
});

table!(Indicator {
    /// Whether the person is shown what agents do on their desktop.
    enabled: bool = true,
});

table!(Ocr {
    /// Tesseract's names for them. None means all that are installed, or English if they are over three.
    languages: Vec<String> = Vec::new(),
});

table!(Policy {
    /// If any are named, all other applications are denied. `*` names all.
    allow: Vec<String> = Vec::new(),
    deny: Vec<String> = Vec::new(),
    /// Denies password managers and authentication prompts, but those that `allow` names.
    deny_credentials: bool = true,
    read_only: bool = false,
});

table!(Yielding {
    enabled: bool = true,
    /// How long the person must have left the keyboard and pointer alone.
    quiet_ms: u32 = 700,
    /// How long input waits for that.
    wait_ms: u32 = 3000,
});

table!(Journal {
    enabled: bool = true,
    /// For each desktop.
    max_bytes: u32 = 8 << 20,
});

table!(Secrets {
    /// Where the page of `request_secret` listens. Port 0 is any free one.
    address: SocketAddr = (Ipv4Addr::LOCALHOST, 0).into(),
    /// What the person's browser calls that address, behind a proxy or tunnel.
    url: String = String::new(),
    lifetime_seconds: u32 = 300,
});

table!(Listen {
    /// A Whisper model's name on Hugging Face, or the absolute path of its folder.
    model: String = "openai/whisper-base".into(),
});

// The tools that are absent unless switched on.
table!(Tools {
    run_shell: bool = false,
    complete_interaction: bool = false,
    record: bool = false,
    listen: bool = false
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImageFormat {
    Png,
    #[serde(alias = "jpg")]
    Jpeg,
    Webp,
}

impl ImageFormat {
    pub fn mime_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Webp => "image/webp",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preference {
    /// The compositor's own interfaces, where it offers them to any program of the user.
    Direct,
    /// The desktop portal, which asks the person once.
    Portal,
    /// Input through `/dev/uinput`.
    Uinput,
    /// Input through ydotoold's socket.
    Ydotoold,
}

impl Settings {
    /// Refuses values that have the right type and make no sense.
    pub fn check(&self) -> Result<()> {
        let Self { image, timing, private_desktop: desktop, .. } = self;
        let side = LONGEST_SIDE.into();
        within("image.quality", image.quality, 1.0..=100.0)?;
        within("image.max_width", image.max_width, 16.0..=side)?;
        within("image.max_height", image.max_height, 16.0..=side)?;
        within("image.max_bytes", image.max_bytes, 1024.0..=33_554_432.0)?;
        within("timing.settle_ms", timing.settle_ms, 0.0..=5000.0)?;
        within("timing.settle_limit_ms", timing.settle_limit_ms, 0.0..=20_000.0)?;
        within("timing.element_wait_ms", timing.element_wait_ms, 0.0..=30_000.0)?;
        within("timing.application_timeout_ms", timing.application_timeout_ms, 100.0..=30_000.0)?;
        within("yielding.quiet_ms", self.yielding.quiet_ms, 50.0..=10_000.0)?;
        within("yielding.wait_ms", self.yielding.wait_ms, 0.0..=30_000.0)?;
        within("journal.max_bytes", self.journal.max_bytes, 65_536.0..=1_073_741_824.0)?;
        within("secrets.lifetime_seconds", self.secrets.lifetime_seconds, 1.0..=900.0)?;
        self.secrets.check()?;
        self.policy.check()?;
        within("private_desktop.width", desktop.width, 320.0..=side)?;
        within("private_desktop.height", desktop.height, 240.0..=side)?;
        within("private_desktop.scale", desktop.scale, 0.5..=4.0)
    }
}

impl Secrets {
    fn check(&self) -> Result<()> {
        if !self.url.is_empty() && !["http://", "https://"].iter().any(|scheme| self.url.starts_with(scheme))
        {
            bail!(InvalidSettings, "secrets.url must begin with http:// or https://");
        }
        Ok(())
    }
}

impl Policy {
    /// A pattern would match nothing, and so deny nothing.
    fn check(&self) -> Result<()> {
        let is_no_name =
            |name: &&String| name.trim() != "*" && (name.contains('*') || letters(name).is_empty());
        for (key, names) in [("policy.allow", &self.allow), ("policy.deny", &self.deny)] {
            if let Some(name) = names.iter().find(is_no_name) {
                bail!(InvalidSettings, "{} in {key} is neither an application's name nor *", quoted(name));
            }
        }
        Ok(())
    }
}

fn within(key: &str, value: impl Into<f64>, range: RangeInclusive<f64>) -> Result<()> {
    let value = value.into();
    if !range.contains(&value) {
        bail!(InvalidSettings, "{key} is {value}, and must be from {} to {}", range.start(), range.end());
    }
    Ok(())
}
