//! The desktop file by which KWin knows this program, and allows it screenshots.

use std::path::Path;
use std::time::Duration;

use model::{Context, Result, Session};

use super::files;

const FILE: &str = "applications/computer-use.desktop";
const TEMPLATE: &str = include_str!("../../../../data/applications/computer-use.desktop");

/// A path as one word of `Exec=`, which is unescaped once as a value and once as a command.
fn as_word(program: &Path) -> String {
    let path = program.to_string_lossy();
    if path.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c)) {
        return path.into();
    }
    let escaped = path.chars().map(|c| match c {
        '\\' => r"\\\\".into(),
        '"' | '`' | '$' => format!(r"\\{c}"),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// Does nothing where KWin is not installed.
pub async fn apply(session: &Session) -> Result<Vec<String>> {
    let is_plasma = session.get("XDG_CURRENT_DESKTOP").is_some_and(|names| names.contains("KDE"));
    if session.private.is_some() || !(is_plasma || desktops::find_program("kwin_wayland").is_some()) {
        return Ok(Vec::new());
    }
    let own = files::in_data_home(session, FILE)?;
    let grant =
        TEMPLATE.replace("@program@", &as_word(&std::env::current_exe().context("finding this program")?));
    // A copy in the home folder would hide the package's, and name this version for ever.
    let is_enough = |path: &Path| {
        files::is_managed(path) || std::fs::read_to_string(path).is_ok_and(|present| present == grant)
    };
    if let Some(packaged) =
        files::packaged(session, FILE).iter().find(|path| is_enough(path) && !own.exists())
    {
        return Ok(vec![format!("{} is in place.", packaged.display())]);
    }
    let step = files::install(&own, &grant)?;
    if is_plasma {
        refresh_cache(session).await;
    }
    Ok(vec![step])
}

/// KWin reads desktop files from a cache, which otherwise catches up a few seconds later.
async fn refresh_cache(session: &Session) {
    if let Some(program) = ["kbuildsycoca6", "kbuildsycoca5"].into_iter().find_map(desktops::find_program) {
        let mut command = tokio::process::Command::new(program);
        command.env_clear().envs(&session.variables).kill_on_drop(true);
        let _ = tokio::time::timeout(Duration::from_secs(20), command.output()).await;
    }
}

pub fn undo(session: &Session) -> Result<Vec<String>> {
    files::remove(&files::in_data_home(session, FILE)?).map(Vec::from_iter)
}
