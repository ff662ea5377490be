//! GNOME's settings, which many other desktops' applications read too.

use std::time::Duration;

use model::Session;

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
}

async fn gsettings(session: &Session, arguments: &[&str], own_bus: bool) -> Option<String> {
    let mut words = vec![desktops::find_program("gsettings")?];
    if own_bus {
        words.splice(..0, [desktops::find_program("dbus-run-session")?, "--".into()]);
    }
    let mut command = tokio::process::Command::new(&words[0]);
    command.args(&words[1..]).args(arguments).env_clear().envs(&session.variables).kill_on_drop(true);
    let output = tokio::time::timeout(Duration::from_secs(10), command.output()).await.ok()?.ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}
