//! Installing and enabling the GNOME Shell extension.

use model::{Blocker, Result, Session};

use super::files;
use super::gsettings::Key;

const UUID: &str = "computer-use@computer-use.invalid";
const FOLDER: &str = "gnome-shell/extensions/computer-use@computer-use.invalid";
const FILES: [(&str, &str); 3] = [
    ("extension.js", include_str!("../../../../data/gnome-extension/extension.js")),
    ("indicator.js", include_str!("../../../../data/gnome-extension/indicator.js")),
    ("metadata.json", include_str!("../../../../data/gnome-extension/metadata.json")),
];
const ENABLED: Key = Key("org.gnome.shell", "enabled-extensions");
const DISABLED: Key = Key("org.gnome.shell", "disabled-extensions");
const ALL_OFF: Key = Key("org.gnome.shell", "disable-user-extensions");

fn is_installed(session: &Session) -> bool {
    files::in_data_home(session, FOLDER).is_ok_and(|folder| folder.exists())
        || !files::packaged(session, FOLDER).is_empty()
}

/// Does nothing where the Shell is not installed.
pub async fn apply(session: &Session) -> Result<Vec<String>> {
    if session.private.is_some() || ENABLED.get(session).await.is_none() {
        return Ok(Vec::new());
    }
    let own = files::in_data_home(session, FOLDER)?;
    // A copy in the home folder would hide the package's, and every later version of it.
    let mut steps = match files::packaged(session, FOLDER).first().filter(|_| !own.exists()) {
        Some(packaged) => vec![format!("{} is in place.", packaged.display())],
        None => {
            FILES.iter().map(|(name, text)| files::install(&own.join(name), text)).collect::<Result<_>>()?
        }
    };
    let is_enabled =
        ENABLED.include(session, UUID, true).await && DISABLED.include(session, UUID, false).await;
    steps.push(match is_enabled {
        true => "The GNOME Shell extension is enabled.".into(),
        false => "The GNOME Shell extension could not be enabled; the setting may be locked.".into(),
    });
    steps.extend(blocker(session).await.filter(|_| is_enabled).map(|blocker| blocker.fix));
    Ok(steps)
}

pub async fn undo(session: &Session) -> Result<Vec<String>> {
    let mut steps = Vec::new();
    if is_listed(session, ENABLED).await && ENABLED.include(session, UUID, false).await {
        steps.push("Disabled the GNOME Shell extension.".into());
    }
    let own = files::in_data_home(session, FOLDER)?;
    for (name, _) in FILES {
        steps.extend(files::remove(&own.join(name))?);
    }
    let _ = std::fs::remove_dir(own);
    Ok(steps)
}

async fn is_listed(session: &Session, list: Key) -> bool {
    list.get(session).await.is_some_and(|list| list.contains(UUID))
}

pub async fn blocker(session: &Session) -> Option<Blocker> {
    if !backends::lacks_gnome_extension(session).await {
        return None;
    }
    let blocker = |state: &str, fix: &str| {
        Blocker::new(
            format!("the GNOME Shell extension {state}, so windows cannot be located, focused or moved"),
            fix,
        )
    };
    Some(if !is_installed(session) {
        blocker("is not installed", "Run `computer-use setup`, and log in again.")
            .on_nixos("gnomeExtension.enable")
    } else if !is_listed(session, ENABLED).await || is_listed(session, DISABLED).await {
        blocker("is not enabled", "Run `computer-use setup-window-targeting`.")
    } else if ALL_OFF.get(session).await.as_deref() == Some("true") {
        blocker(
            "is off with all others",
            "Run `gsettings set org.gnome.shell disable-user-extensions false`.",
        )
    } else {
        blocker(
            "is waiting for the next login",
            "Log out and in again, so that the Shell loads the extension.",
        )
    })
}
