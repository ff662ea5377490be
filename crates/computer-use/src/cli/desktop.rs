//! `computer-use desktop`.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use desktops::{DEFAULT_NAME, Private, Running, Shape, own_session};
use engine::Reply;
use model::{Context, Result, Settings, Size, bail, error, quoted};
use serde_json::{Value, json};

use super::Common;
use crate::choice::start;

#[derive(clap::Subcommand)]
pub enum DesktopCommand {
    /// Start a private desktop, unless it is running
    Start {
        name: Option<String>,
        #[command(flatten)]
        shape: ShapeArguments,
    },
    /// List the running ones
    List,
    /// End one and every program in it; its home stays
    Stop { name: Option<String> },
    /// See one live, in the browser or in this terminal
    Watch {
        name: Option<String>,
        #[command(flatten)]
        how: super::watch::WatchArguments,
    },
    /// Run a program in one, starting it if need be
    Run {
        name: Option<String>,
        /// Return at once, and leave the program running
        #[arg(long)]
        detach: bool,
        #[arg(last = true, required = true)]
        command: Vec<std::ffi::OsString>,
    },
}

#[derive(clap::Args)]
pub struct ShapeArguments {
    /// The monitor's size in real pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = size)]
    size: Option<Size>,
    /// Real pixels for each logical one
    #[arg(long)]
    scale: Option<f64>,
}

fn size(written: &str) -> Result<Size, &'static str> {
    let parsed = written
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some((width.trim().parse().ok()?, height.trim().parse().ok()?)));
    parsed.map(|(width, height)| Size { width, height }).ok_or("write it as 1280x800")
}

impl ShapeArguments {
    fn over(&self, usual: &Shape) -> Shape {
        let Size { width, height } = self.size.unwrap_or(Size { width: usual.width, height: usual.height });
        Shape { width, height, scale: self.scale.unwrap_or(usual.scale) }
    }

    pub fn resolve(&self) -> Result<Shape> {
        let settings = crate::settings::load()?;
        let settings = Settings { private_desktop: self.over(&settings.private_desktop), ..settings };
        settings.check().map_err(|cause| {
            error!(InvalidArgument, "{}", cause.message.replace("private_desktop.", "the "))
        })?;
        Ok(settings.private_desktop)
    }
}

fn facts(Running { session, shape, pid, .. }: &Running) -> Value {
    json!({
        "name": session.private, "width": shape.width, "height": shape.height, "scale": shape.scale, "pid": pid,
        "home": session.get("HOME"), "runtime_dir": session.get("XDG_RUNTIME_DIR"),
    })
}

impl DesktopCommand {
    pub fn run(self, common: &Common) -> Result<Reply> {
        let own = own_session();
        let named = |name: Option<String>| {
            let inside = Private::around(&own).map(|inside| inside.name);
            Private::named(
                &own,
                name.or(common.desktop.clone()).or(inside).as_deref().unwrap_or(DEFAULT_NAME),
            )
        };
        match self {
            Self::Start { name, shape } => {
                let running = start(&named(name)?, &shape.resolve()?)?;
                if shape.over(&running.shape) != running.shape {
                    let Shape { width, height, scale } = running.shape;
                    bail!(Busy, "that desktop is running at {width}x{height}, scale {scale}; stop it first");
                }
                Ok(Reply::ok().with("desktop", facts(&running)))
            }
            Self::List => {
                Ok(Reply::ok().with("desktops", Private::all(&own)?.iter().map(facts).collect::<Value>()))
            }
            Self::Stop { name } => Ok(Reply::ok().with("stopped", named(name)?.stop()?)),
            Self::Watch { name, how } => {
                crate::block_on(how.watch(named(name)?, common)).map(|()| Reply::ok())
            }
            Self::Run { name, detach, command: words } => {
                let mut command = Command::new(&words[0]);
                start(&named(name)?, &crate::settings::load()?.private_desktop)?
                    .enter(command.args(&words[1..]));
                let attempt = format!("running {}", quoted(&words[0].to_string_lossy()));
                if !detach {
                    return Err(command.exec()).context(attempt);
                }
                let detached =
                    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
                Ok(Reply::ok().with("pid", detached.spawn().context(attempt)?.id()))
            }
        }
    }
}
