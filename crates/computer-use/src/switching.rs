//! The `desktop` tool, which changes where a client's calls go.

use desktops::{DEFAULT_NAME, LOGIN_NAME, Private, find_login, own_session};
use engine::{Desktop, DesktopAction, Object, Reply};
use model::{Code, Error, Result, Session, bail, error};
use serde_json::Value;

use crate::choice::Choice;
use crate::client::{Client, on_thread};
use crate::halt::Switch;
use crate::private::{ensure_running, facts};

/// `named` is the desktop that the client was started for.
pub async fn carry_out(
    order: Desktop,
    client: &Client,
    named: Option<&str>,
    choice: &mut Option<Choice>,
) -> Result<Reply> {
    let (own, name) = (own_session(), order.name.as_deref());
    let bound_to = named.map(String::from).or_else(|| Some(Private::enclosing(&own)?.name));
    let is_in_reach = |name: &str| bound_to.as_ref().is_none_or(|only| only == name);
    if let Some(only) = bound_to.as_ref().filter(|_| !name.is_none_or(is_in_reach)) {
        bail!(Denied, "this server is for the desktop {only}, and reaches no other");
    }
    let current = choice.clone().map_or_else(|| Choice::make(named), Ok);
    if order.action != DesktopAction::List {
        // Another desktop is no way round a halt.
        Switch::of(current.as_ref().ok().map(Choice::name).filter(|name| *name != LOGIN_NAME)).check()?;
    }
    let private = |name: Option<&str>| match name.filter(|_| bound_to.is_none()) {
        Some(name) => Private::named(&own, name),
        None => match current.clone()? {
            Choice::Private(desktop) => Ok(desktop),
            Choice::Login(_) => bail!(InvalidArgument, "name is required; the person's desktop is in use"),
        },
    };

    let reply = match order.action {
        DesktopAction::List => {
            let all = Private::all(&own)?;
            let in_reach = all.iter().filter(|one| one.session.private.as_deref().is_some_and(is_in_reach));
            Reply::ok().with("desktops", in_reach.map(facts).collect::<Value>())
        }
        DesktopAction::Start => {
            let desktop = private(name.or(Some(DEFAULT_NAME)))?;
            // Chosen first, so that if it fails to start, what was meant for it reaches no other.
            *choice = Some(Choice::Private(desktop.clone()));
            Reply::ok().with("desktop", facts(&on_thread(move || ensure_running(&desktop)).await?))
        }
        DesktopAction::Use if name == Some(LOGIN_NAME) => {
            let login =
                find_login(&own)?.ok_or_else(|| error!(NotFound, "the person has no graphical login"))?;
            *choice = Some(Choice::Login(login));
            Reply::ok()
        }
        DesktopAction::Use => {
            let desktop = private(name)?;
            let running = desktop.running().ok_or_else(|| {
                error!(NotFound, "no private desktop {} is running; start it, or see list", desktop.name)
            })?;
            *choice = Some(Choice::Private(desktop));
            Reply::ok().with("desktop", facts(&running))
        }
        // The client stays with a desktop that it has stopped, and its next call starts that one again.
        DesktopAction::Stop => {
            let desktop = private(name)?;
            if let Some(running) = desktop.running() {
                if running.foreground {
                    bail!(
                        Denied,
                        "a person or a service runs the desktop {}; ask them to stop it",
                        desktop.name
                    );
                }
                ask_leave_to_stop(client, running.session).await?;
            }
            Reply::ok().with("stopped", on_thread(move || desktop.stop()).await?)
        }
    };
    Ok(reply.with("in_use", choice.as_ref().or(current.as_ref().ok()).map(Choice::name)))
}

/// Its engine knows of a halt, a takeover and the policy. One that does not answer keeps nobody from stopping it.
async fn ask_leave_to_stop(client: &Client, session: Session) -> Result<()> {
    let arguments = Object::from_iter([("action".into(), "stop".into())]);
    let Some(Reply { mut facts, .. }) = client.consult(session, "desktop", arguments).await else {
        return Ok(());
    };
    match facts.remove("error").and_then(|code| serde_json::from_value(code).ok()) {
        Some(code @ (Code::Halted | Code::HumanActive | Code::Denied)) => {
            Err(Error::new(code, facts["message"].as_str().unwrap_or_default()))
        }
        _ => Ok(()),
    }
}
