//! A desktop notification.

use model::{Result, Session};

use crate::bus::{Bus, Options};

/// The text goes in the summary, which servers never read as markup.
pub async fn notify(session: &Session, text: &str) -> Result<()> {
    let server =
        Bus::connect(session).await?.named("org.freedesktop.Notifications", "/org/freedesktop/Notifications");
    let (replaces, actions, usual_time) = (0u32, Vec::<&str>::new(), -1i32);
    // Under the name of our desktop file, GNOME would withdraw it when this connection closes.
    let notification =
        ("Computer Use", replaces, "input-mouse", text, "", actions, Options::new(), usual_time);
    server.call::<u32>("Notify", &notification).await.map(drop)
}
