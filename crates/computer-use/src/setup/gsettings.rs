//! GNOME's settings, which many other desktops' applications read too.

use std::process::Stdio;
use std::time::Duration;

use model::{Context, Result, Session, error};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

#[derive(Clone, Copy)]
pub struct Key(pub &'static str, pub &'static str);

impl Key {
    /// Nothing if the program or the schema is not installed.
    pub async fn get(self, session: &Session) -> Option<String> {
        gsettings(session, &["get", self.0, self.1], false).await
    }

    /// Whether the key has the value afterwards. gsettings claims success even when it could not write.
    pub async fn set(self, session: &Session, value: &str) -> bool {
        // dconf writes through the session bus, and before the first login there is none.
        for own_bus in [false, true] {
            gsettings(session, &["set", self.0, self.1, value], own_bus).await;
            if self.get(session).await.as_deref() == Some(value) {
                return true;
            }
        }
        false
    }

    pub fn monitor(self, session: &Session) -> Result<Changes> {
        let command = command(session, &["monitor", self.0, self.1], false);
        let mut command = command.ok_or_else(|| error!(Unsupported, "gsettings is not installed"))?;
        let mut process = command.stdout(Stdio::piped()).spawn().context("starting gsettings")?;
        let output = process.stdout.take().ok_or_else(|| error!(Unavailable, "gsettings has no output"))?;
        Ok(Changes { lines: BufReader::new(output).lines(), _process: process })
    }

    /// Has a list of strings hold `item` or not, and leaves the others. Returns whether it is so afterwards.
    pub async fn include(self, session: &Session, item: &str, wanted: bool) -> bool {
        let Some(list) = self.get(session).await else { return false };
        match with_item(&list, item, wanted) {
            Some(changed) => self.set(session, &changed).await,
            None => true,
        }
    }
}

pub struct Changes {
    lines: Lines<BufReader<ChildStdout>>,
    _process: Child,
}

impl Changes {
    pub async fn next(&mut self) -> Result<()> {
        let line = self.lines.next_line().await.context("reading from gsettings")?;
        line.map(drop).ok_or_else(|| error!(Unavailable, "gsettings has stopped watching"))
    }
}

/// The list as gsettings would print it after the change, or nothing if none is needed.
fn with_item(list: &str, item: &str, wanted: bool) -> Option<String> {
    let item = format!("'{item}'");
    let inside = list.trim_start_matches("@as ").strip_prefix('[')?.strip_suffix(']')?;
    let mut items: Vec<_> = inside.split(", ").filter(|written| !written.is_empty()).collect();
    if items.contains(&item.as_str()) == wanted {
        return None;
    }
    items.retain(|written| *written != item);
    items.extend(wanted.then_some(item.as_str()));
    Some(if items.is_empty() { "@as []".into() } else { format!("[{}]", items.join(", ")) })
}

fn command(session: &Session, arguments: &[&str], own_bus: bool) -> Option<Command> {
    let mut words = vec![desktops::find_program("gsettings")?];
    if own_bus {
        words.splice(..0, [desktops::find_program("dbus-run-session")?, "--".into()]);
    }
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).args(arguments).env_clear().envs(&session.variables).kill_on_drop(true);
    Some(command)
}

async fn gsettings(session: &Session, arguments: &[&str], own_bus: bool) -> Option<String> {
    let output =
        tokio::time::timeout(Duration::from_secs(10), command(session, arguments, own_bus)?.output())
            .await
            .ok()?
            .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

#[cfg(test)]
mod tests {
    use super::with_item;

    #[test]
    fn a_list_keeps_its_other_items() {
        assert_eq!(with_item("@as []", "ours", true).unwrap(), "['ours']");
        assert_eq!(with_item("['a', 'not-ours']", "ours", true).unwrap(), "['a', 'not-ours', 'ours']");
        assert_eq!(with_item("['a', 'ours', 'b']", "ours", false).unwrap(), "['a', 'b']");
        assert_eq!(with_item("['ours']", "ours", false).unwrap(), "@as []");
        assert_eq!(with_item("['a', 'ours']", "ours", true), None);
    }
}
