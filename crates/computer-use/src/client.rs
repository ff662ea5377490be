//! One client's calls to the daemon of the desktop that it has chosen.

use std::time::Duration;

use engine::{Caller, Desktop, Effect, InputSent, Object, Reply, tool_named};
use machine::Stop;
use model::{Context, Error, Result, Session, error};
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout, timeout_at};

use crate::choice::Choice;
use crate::reaching::{GREETING, reach};
use crate::switching;
use crate::wire::{Request, Wire, Wish};

/// The daemon ends every call before this, unless it has itself been stopped.
const ANSWER: Duration = Duration::from_millis(54_900);

pub struct Client {
    caller: Caller,
    named: Option<String>,
    choice: Mutex<Option<Choice>>,
    /// For a client that lasts: the daemon that it is attached to, and the connection that says so.
    attachment: Option<Mutex<Option<(u32, Wire)>>>,
}

impl Client {
    /// All command lines count as one client, so that a tree read by one can be paged by the next.
    pub fn command_line(named: Option<String>) -> Self {
        let caller = Caller { id: "cli".into(), name: "cli".into() };
        Self { caller, named, choice: Mutex::default(), attachment: None }
    }

    pub fn lasting(named: Option<String>) -> Self {
        let started = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic).tv_nsec;
        let caller = Caller { id: format!("{}-{started}", std::process::id()), name: "mcp".into() };
        Self { caller, named, choice: Mutex::default(), attachment: Some(Mutex::default()) }
    }

    /// Gets the daemon going while the MCP handshake runs, but starts no desktop.
    pub async fn warm_up(&self) {
        let named = self.named.clone();
        if let Ok(Some(session)) = on_thread(move || Ok(Choice::make(named.as_deref())?.existing())).await {
            let _ = self.connect(&session).await;
        }
    }

    /// Has the daemon forget this client until its next call.
    pub fn detach(&self) {
        if let Some(Ok(mut attachment)) = self.attachment.as_ref().map(Mutex::try_lock) {
            *attachment = None;
        }
    }

    /// Whether it works on a private desktop that a new client might not be given.
    pub fn has_left_login(&self) -> bool {
        self.named.is_none()
            && self.choice.try_lock().map_or(true, |choice| matches!(*choice, Some(Choice::Private(_))))
    }

    /// Fails unless the desktop is running and its daemon answers.
    pub async fn check(&self) -> Result<()> {
        self.connect(&self.running_session().await?).await.map(drop)
    }

    /// A connection that carries a live view.
    pub async fn watch(&self, may_control: bool) -> Result<Wire> {
        let session = self.running_session().await?;
        let (mut wire, _) = reach(&session).await?;
        let caller = Caller { name: "viewer".into(), ..self.caller.clone() };
        wire.send(&Request { session, caller, wish: Wish::Watch { may_control } }).await.map(|()| wire)
    }

    async fn running_session(&self) -> Result<Session> {
        let chosen =
            self.choice.lock().await.clone().map_or_else(|| Choice::make(self.named.as_deref()), Ok)?;
        let session = chosen.renewed().unwrap_or(chosen).existing();
        session.ok_or_else(|| error!(Unavailable, "the desktop is not running"))
    }

    pub async fn session(&self) -> Result<Session> {
        let mut choice = self.choice.lock().await;
        if let Some(session) = choice.as_ref().and_then(Choice::existing) {
            return Ok(session);
        }
        let chosen = choice.clone().map_or_else(|| Choice::make(self.named.as_deref()), Ok)?;
        let chosen = choice.insert(chosen).clone();
        match chosen.existing() {
            Some(session) => Ok(session),
            None => on_thread(move || chosen.session()).await,
        }
    }

    /// With the daemon's pid.
    async fn connect(&self, session: &Session) -> Result<(Wire, u32)> {
        let (wire, daemon) = reach(session).await?;
        if let Some(attachment) = &self.attachment {
            let mut attachment = attachment.lock().await;
            if attachment.as_ref().is_none_or(|(attached_to, _)| *attached_to != daemon.pid) {
                let (mut lasting, _) = reach(session).await?;
                lasting
                    .send(&Request {
                        session: session.clone(),
                        caller: self.caller.clone(),
                        wish: Wish::Attach,
                    })
                    .await?;
                *attachment = Some((daemon.pid, lasting));
            }
        }
        Ok((wire, daemon.pid))
    }

    /// Other calls wait meanwhile, so that none goes to the desktop that is being left.
    async fn manage_desktops(&self, order: Result<Desktop>) -> Result<Reply> {
        let mut choice = self.choice.lock().await;
        let reply = switching::carry_out(order?, self, self.named.as_deref(), &mut choice).await?;
        if let Some(session) = choice.as_ref().and_then(Choice::existing) {
            // Attaching keeps it from being stopped as idle.
            let _ = self.connect(&session).await;
        }
        Ok(reply)
    }

    /// A quick call on a desktop that need not be this client's. Nothing if it is not answered.
    pub async fn consult(&self, session: Session, tool: &str, arguments: Object) -> Option<Reply> {
        let asking = async {
            let (mut wire, _) = reach(&session).await?;
            let wish = Wish::Call { tool: tool.into(), arguments };
            wire.send(&Request { session, caller: self.caller.clone(), wish }).await?;
            wire.receive_reply().await
        };
        timeout(GREETING, asking).await.ok()?.ok()
    }

    /// Dropping the future cancels the call.
    pub async fn call(&self, client_name: Option<&str>, tool: &str, arguments: Object) -> Reply {
        if let Some(order) = Desktop::asked_by(tool, &arguments) {
            let managed = self.manage_desktops(order).await;
            return managed.unwrap_or_else(|error| Reply::failure(error, InputSent::None));
        }
        let reply = self
            .exchange(client_name, tool, arguments)
            .await
            .unwrap_or_else(|(error, sent)| Reply::failure(error, sent));
        if matches!(
            reply.facts.get("error").and_then(|code| code.as_str()),
            Some("unavailable" | "unsupported")
        ) {
            let mut choice = self.choice.lock().await;
            if let Some(renewed) = choice.as_ref().and_then(Choice::renewed) {
                *choice = Some(renewed);
            }
        }
        reply
    }

    async fn exchange(
        &self,
        client_name: Option<&str>,
        tool: &str,
        arguments: Object,
    ) -> Result<Reply, (Error, InputSent)> {
        let asking = async {
            let definition = tool_named(tool)?;
            if self.choice.lock().await.is_none() {
                // A mistake should not be what starts a desktop.
                definition.prepare(arguments.clone())?;
            }
            let session = self.session().await?;
            let (mut wire, daemon) = self.connect(&session).await?;
            let caller = Caller {
                name: client_name.map_or(self.caller.name.clone(), String::from),
                ..self.caller.clone()
            };
            wire.send(&Request { session, caller, wish: Wish::Call { tool: tool.into(), arguments } })
                .await?;
            Ok((wire, daemon, definition.effect))
        };
        let deadline = Instant::now() + ANSWER;
        let asked = timeout_at(deadline, asking)
            .await
            .unwrap_or_else(|_| Err(error!(Timeout, "the desktop has not started yet; try again")));
        let (mut wire, daemon, effect) = asked.map_err(|error| (error, InputSent::None))?;
        let sent = if effect == Effect::Acts { InputSent::Some } else { InputSent::None };
        let answer = tokio::select! {
            answer = timeout_at(deadline, wire.receive_reply()) => answer,
            () = until_stopped(daemon) => {
                let error = error!(Unavailable, "the daemon was stopped during the call; `kill -CONT {daemon}` lets it go on");
                return Err((error, sent));
            }
        };
        let error = match answer {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(_)) => error!(
                Unavailable,
                "the daemon ended during the call; look at the screen before trying again"
            ),
            Err(_) => error!(Timeout, "the daemon did not answer; look at the screen before trying again"),
        };
        Err((error, sent))
    }
}

async fn until_stopped(pid: u32) {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        if Stop::of_process(pid) == Some(Stop::Signal) {
            return;
        }
    }
}

pub async fn on_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.context("finding the desktop")?
}
