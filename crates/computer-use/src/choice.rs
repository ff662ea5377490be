//! Which desktop a client works on: the one named, else the login, else a private one.

use desktops::{DEFAULT_NAME, LOGIN_NAME, Private, find_login, own_session};
use model::{Result, Session};

/// Made once for a client, and changed only by the `desktop` tool: a client never falls over to another.
#[derive(Clone)]
pub enum Choice {
    Login(Session),
    Private(Private),
}

impl Choice {
    pub fn make(named: Option<&str>) -> Result<Self> {
        let own = own_session();
        match (named, Private::enclosing(&own)) {
            (Some(name), Some(inside)) if inside.name == name => Ok(Self::Private(inside)),
            (Some(name), _) => Private::named(&own, name).map(Self::Private),
            (None, Some(inside)) => Ok(Self::Private(inside)),
            (None, None) => find_login(&own)?.map_or_else(
                || Private::named(&own, DEFAULT_NAME).map(Self::Private),
                |login| Ok(Self::Login(login)),
            ),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Login(_) => LOGIN_NAME,
            Self::Private(desktop) => &desktop.name,
        }
    }

    /// The session, if having it takes no starting.
    pub fn existing(&self) -> Option<Session> {
        match self {
            Self::Login(session) => Some(session.clone()),
            Self::Private(desktop) => desktop.running().map(|running| running.session),
        }
    }

    pub fn session(&self) -> Result<Session> {
        match self {
            Self::Login(session) => Ok(session.clone()),
            Self::Private(desktop) => Ok(crate::private::ensure_running(desktop)?.session),
        }
    }

    /// After the person has logged out and in again, a login that was found by searching has other variables.
    pub fn renewed(&self) -> Option<Self> {
        let own = own_session();
        (matches!(self, Self::Login(_)) && own.display().is_none())
            .then(|| find_login(&own).ok()?.map(Self::Login))?
    }
}
