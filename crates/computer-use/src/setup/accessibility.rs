//! Having applications publish their trees, now and at later logins.

use std::path::PathBuf;
use std::time::Duration;

use model::{Blocker, Result, Session, bail, error};

use super::files;
use super::gsettings::Key;

pub const TOOLKIT_ACCESSIBILITY: Key = Key("org.gnome.desktop.interface", "toolkit-accessibility");
const ENVIRONMENT: &str = "# Written by `computer-use setup`, for Chromium, Electron and Qt.\nACCESSIBILITY_ENABLED=1\nQT_LINUX_ACCESSIBILITY_ALWAYS_ON=1\n";

/// The file of variables, and the one whose presence says that the GNOME setting was off before.
fn paths(session: &Session) -> Result<[PathBuf; 2]> {
    let environment = session
        .xdg_dir("XDG_CONFIG_HOME", ".config")
        .map(|folder| folder.join("environment.d/60-computer-use.conf"));
    let was_off = session.lasting_folder().map(|folder| folder.join("toolkit-accessibility-was-off"));
    environment.zip(was_off).map(Into::into).ok_or_else(|| error!(Unavailable, "HOME is not set"))
}

pub async fn apply(session: &Session) -> Result<Vec<String>> {
    let [environment, was_off] = paths(session)?;
    let mut steps = vec![files::install(&environment, ENVIRONMENT)?];
    steps.push(match TOOLKIT_ACCESSIBILITY.get(session).await.as_deref() {
        None => "There is no GNOME setting for accessibility to switch on here.".into(),
        Some("true") => "toolkit-accessibility is on.".into(),
        Some(_) if TOOLKIT_ACCESSIBILITY.set(session, "true").await => {
            files::install(&was_off, "").map(|_| "Switched toolkit-accessibility on.".into())?
        }
        Some(_) => "toolkit-accessibility is off and could not be changed; it may be locked.".into(),
    });
    steps.push(match accessibility::Registry::connect(session, Duration::from_secs(2)).await {
        Ok(_) => "Accessibility is on for this login. Restart any application that has no tree.".into(),
        Err(_) => "No accessibility bus is running; these take effect at the next login.".into(),
    });
    Ok(steps)
}

pub async fn undo(session: &Session) -> Result<Vec<String>> {
    let [environment, was_off] = paths(session)?;
    let mut steps = Vec::from_iter(files::remove(&environment)?);
    if was_off.exists() && TOOLKIT_ACCESSIBILITY.set(session, "false").await {
        files::remove(&was_off)?;
        steps.push("Switched toolkit-accessibility off again.".into());
    }
    Ok(steps)
}

/// GNOME's settings daemon switches the key off whenever no assistive technology of its own is on.
pub async fn guard(session: &Session) -> Result<()> {
    let mut changes = TOOLKIT_ACCESSIBILITY.monitor(session)?;
    loop {
        match TOOLKIT_ACCESSIBILITY.get(session).await.as_deref() {
            None => bail!(Unsupported, "there is no GNOME setting for accessibility to guard here"),
            Some("true") => {}
            Some(_) if TOOLKIT_ACCESSIBILITY.set(session, "true").await => {
                eprintln!("Switched toolkit-accessibility on.");
            }
            Some(_) => {
                bail!(Denied, "toolkit-accessibility is off and could not be changed; it may be locked")
            }
        }
        changes.next().await?;
    }
}

pub fn blockers(session: &Session) -> Vec<Blocker> {
    let hiding = [("NO_AT_BRIDGE", "1"), ("GTK_A11Y", "none")]
        .into_iter()
        .filter(|(name, value)| session.get(name) == Some(value));
    let blocker = |(name, value)| {
        let problem = format!("{name}={value} is set, so GTK applications publish no tree");
        Blocker::new(problem, format!("Remove {name} from the login's environment, and log in again."))
            .on_nixos("accessibility.enable")
    };
    hiding.map(blocker).collect()
}
