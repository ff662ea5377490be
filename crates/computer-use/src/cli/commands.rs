//! The commands that are not tools.

use std::path::PathBuf;
use std::process::ExitCode;

use desktops::{Private, own_session};
use engine::{Reply, SPEECH_PROGRAM};
use model::{Context, Result, Session};

use super::desktop::{DesktopCommand, ShapeArguments};
use super::http::HttpArguments;
use super::{Common, finish, print};
use crate::choice::Choice;
use crate::halt::Switch;
use crate::mcp::ClientKind;
use crate::{block_on, daemon, mcp, reaching, settings, setup, wire};

#[derive(clap::Subcommand)]
pub enum Own {
    /// Serve MCP on standard input and output
    Mcp {
        /// Offer only the tools help and dispatch
        #[arg(long)]
        compact_tools: bool,
    },
    /// Print what registers this server with an MCP client
    McpConfig { client: ClientKind },
    /// Prepare this user's desktop; needs no root, and can be repeated
    Setup {
        /// Take back what setup did
        #[arg(long)]
        undo: bool,
    },
    /// Keep GNOME's toolkit-accessibility setting on, until interrupted
    GuardAccessibility,
    /// Stop all agents from acting, on every desktop or the one named, until resume
    Halt,
    /// Let agents act again after a halt, or after sharing was stopped or declined
    Resume,
    /// Start, list, stop and use private desktops
    #[command(subcommand)]
    Desktop(DesktopCommand),
    /// Say which desktop calls would go to, whether agents are halted, and whether its daemon is running
    Status,
    /// Run the conformance scenarios on this desktop
    SelfTest(conformance::Options),
    /// Check the settings, or one file of them, and print them with their defaults
    Settings { file: Option<PathBuf> },
    /// Run the daemon in the foreground, or serve MCP over HTTP
    Serve {
        #[command(flatten)]
        web: HttpArguments,
        #[arg(long, hide = true)]
        socket_on_stdin: bool,
    },
    /// Download the Whisper model that listen uses
    FetchModel,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    ManPages { folder: PathBuf },
    #[command(hide = true)]
    Supervise {
        name: String,
        #[command(flatten)]
        shape: ShapeArguments,
    },
    #[command(hide = true)]
    ReleaseWhenOrphaned,
}

fn own_path() -> Result<PathBuf> {
    std::env::current_exe().context("finding this program")
}

impl Own {
    pub fn run(self, common: &Common) -> Result<ExitCode> {
        let named = || common.desktop.as_deref().map(|name| Private::named(&own_session(), name)).transpose();
        match self {
            Self::Mcp { compact_tools } => {
                settings::load().and(named())?;
                block_on(mcp::serve(common.desktop.clone(), compact_tools))?;
            }
            Self::McpConfig { client } => {
                let arguments: Vec<_> = ["mcp"]
                    .into_iter()
                    .chain(common.desktop.iter().flat_map(|name| ["--desktop", name]))
                    .collect();
                let (text, place) =
                    mcp::configuration(client, &lasting_path()?.to_string_lossy(), &arguments);
                eprintln!("{place}");
                print(&text);
            }
            Self::Setup { undo } => return Ok(finish(block_on(set_up(common, undo))?, common)),
            Self::GuardAccessibility => block_on(guard_accessibility(common))?,
            Self::Halt => return Ok(finish(halt(common)?, common)),
            Self::Resume => return Ok(finish(resume(common)?, common)),
            Self::Desktop(command) => return command.run(common),
            Self::Status => return Ok(finish(block_on(status(common))?, common)),
            Self::SelfTest(options) => return self_test(common, &options),
            Self::Settings { file } => {
                let settings = file.map_or_else(settings::load, |file| settings::load_only(&file))?;
                print(&if common.json {
                    serde_json::json!(settings).to_string()
                } else {
                    toml::to_string(&settings).context("writing TOML")?
                });
            }
            Self::Serve { web: web @ HttpArguments { http: Some(address), .. }, .. } => {
                block_on(web.serve(address, common))?;
            }
            Self::Serve { socket_on_stdin, .. } => {
                let desktop = named()?.or_else(|| Private::around(&own_session()));
                if desktop.is_some() && !socket_on_stdin {
                    model::bail!(InvalidArgument, "a private desktop runs its own daemon; use desktop start");
                }
                block_on(daemon::serve(desktop, socket_on_stdin))?;
            }
            Self::FetchModel => return fetch_model(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut super::command(), "computer-use", &mut script);
                print(&String::from_utf8_lossy(&script));
            }
            Self::ManPages { folder } => {
                let written = std::fs::create_dir_all(&folder)
                    .and_then(|()| clap_mangen::generate_to(super::command(), &folder));
                written.context(format_args!("writing to {}", folder.display()))?;
            }
            Self::Supervise { name, shape } => super::desktop::supervise(&name, &shape)?,
            Self::ReleaseWhenOrphaned => daemon::release_when_orphaned()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn fetch_model() -> Result<ExitCode> {
    let helper = desktops::find_program(SPEECH_PROGRAM).ok_or_else(|| {
        model::error!(Unsupported, "this needs the program {SPEECH_PROGRAM}, which is not installed")
    })?;
    let mut fetch = std::process::Command::new(helper);
    // The daemon looks in the user's own cache, even for a private desktop.
    fetch.args(["fetch", "--", &settings::load()?.listen.model]).envs(desktops::user_session().variables);
    Err(std::os::unix::process::CommandExt::exec(&mut fetch))
        .context(format_args!("starting {SPEECH_PROGRAM}"))
}

/// The link on `PATH` where that is this program: a path in the Nix store lasts only until the next upgrade.
fn lasting_path() -> Result<PathBuf> {
    let own = own_path()?;
    Ok(desktops::find_program("computer-use")
        .filter(|link| link.canonicalize().is_ok_and(|real| real == own))
        .unwrap_or(own))
}

/// Before any login, it is still the user's own home that is meant, and not a private desktop's.
fn session_to_change(common: &Common) -> Result<Session> {
    match Choice::make(common.desktop.as_deref())? {
        Choice::Private(_) if common.desktop.is_none() => Ok(own_session()),
        choice => choice.session(),
    }
}

/// Starts no desktop, and finds none, so that nothing can delay it.
fn switch(common: &Common) -> Result<Switch> {
    let named = common.desktop.as_deref().map(|name| Private::named(&own_session(), name)).transpose()?;
    Ok(Switch::of(named.as_ref().map(|desktop| desktop.name.as_str())))
}

fn halt(common: &Common) -> Result<Reply> {
    switch(common)?.halt().map(|()| Reply::ok().with("halted", true))
}

fn resume(common: &Common) -> Result<Reply> {
    let switch = switch(common)?;
    let was_halted = switch.resume()?;
    let was_refused = common.desktop.is_none() && backends::refusal::lift(&session_to_change(common)?)?;
    switch.check().map(|()| Reply::ok().with("resumed", was_halted || was_refused))
}

async fn guard_accessibility(common: &Common) -> Result<()> {
    let session = session_to_change(common)?;
    crate::until_told_to_end(setup::guard_accessibility(&session)).await
}

async fn set_up(common: &Common, undo: bool) -> Result<Reply> {
    let session = session_to_change(common)?;
    let mut steps = Vec::new();
    for part in setup::PARTS {
        steps.extend(if undo {
            setup::undo(&session, part).await?
        } else {
            setup::apply(&session, part).await?
        });
    }
    Ok(Reply::ok().with("steps", steps))
}

async fn status(common: &Common) -> Result<Reply> {
    let choice = Choice::make(common.desktop.as_deref())?;
    let session = choice.existing();
    let daemon = if let Some(session) = &session {
        reaching::greet(&wire::socket_path(session)?).await?
    } else {
        None
    };
    let name = if let Choice::Private(desktop) = &choice { Some(desktop.name.as_str()) } else { None };
    let bar = Switch::of(name).check().and(session.as_ref().map_or(Ok(()), backends::refusal::check)).err();
    let desktop = match (session, choice) {
        (Some(session), _) => session.label(),
        (None, Choice::Private(desktop)) => format!("private ({}), not started", desktop.name),
        (None, Choice::Login(session)) => session.label(),
    };
    let daemon = daemon.map(|(_, greeting)| greeting);
    Ok(Reply::ok()
        .with("desktop", desktop)
        .with("halted", bar.is_some())
        .with("running", daemon.is_some())
        .with("pid", daemon.as_ref().map(|daemon| daemon.pid))
        .with("version", daemon.map(|daemon| daemon.version)))
}

/// The scenarios start their applications in their own environment, so that has to be the desktop's.
fn self_test(common: &Common, options: &conformance::Options) -> Result<ExitCode> {
    let (own, choice) = (own_session(), Choice::make(common.desktop.as_deref())?);
    // With no login and none named, the scenarios start a private desktop themselves.
    let is_headless =
        common.desktop.is_none() && own.display().is_none() && matches!(choice, Choice::Private(_));
    if options.list
        || is_headless
        || choice.existing().is_some_and(|session| session.display() == own.display())
    {
        return Ok(conformance::run(&own_path()?, options));
    }
    let mut again = std::process::Command::new(own_path()?);
    again.args(std::env::args_os().skip(1));
    match &choice {
        Choice::Private(desktop) => crate::private::ensure_running(desktop)?.enter(&mut again),
        Choice::Login(session) => drop(again.env_remove("WAYLAND_DISPLAY").envs(&session.variables)),
    }
    Err(std::os::unix::process::CommandExt::exec(&mut again)).context("starting the scenarios")
}
