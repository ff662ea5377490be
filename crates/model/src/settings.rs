//! The settings file. Every key is optional, and an unknown one is an error.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Result, bail};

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

table!(PrivateDesktop { width: u32 = 1280, height: u32 = 800, scale: f64 = 1.0 });

table!(Routes {
    /// How to reach the screen and the input devices.
    prefer: Preference = Preference::Direct,
});

table!(Ocr {
    /// Tesseract's names for them. None means all that are installed, or English if they are over three.
    languages: Vec<String> = Vec::new(),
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
        within("private_desktop.width", desktop.width, 320.0..=side)?;
        within("private_desktop.height", desktop.height, 240.0..=side)?;
        within("private_desktop.scale", desktop.scale, 0.5..=4.0)
    }
}

fn within(key: &str, value: impl Into<f64>, range: RangeInclusive<f64>) -> Result<()> {
    let value = value.into();
    if !range.contains(&value) {
        bail!(InvalidSettings, "{key} is {value}, and must be from {} to {}", range.start(), range.end());
    }
    Ok(())
}
