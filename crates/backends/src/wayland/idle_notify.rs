//! When the seat last had input, from `ext-idle-notify`. With a timeout of zero, each event ends an idle spell.

use std::sync::Arc;
use std::time::{Duration, Instant};

use model::Result;
use parking_lot::Mutex;
use wayland_client::Proxy;
use wayland_protocols::ext::idle_notify::v1::client::ext_idle_notification_v1::{
    Event, ExtIdleNotificationV1,
};
use wayland_protocols::ext::idle_notify::v1::client::ext_idle_notifier_v1::ExtIdleNotifierV1;

use super::connection::{Handler, Owned, Wayland};
use crate::task::Task;

/// A mouse sends a thousand events a second. This long after the last question, only five are heard.
const ATTENTION: Duration = Duration::from_secs(1);
/// An idle spell that is broken for longer was broken by an inhibitor.
const BRIEF: Duration = Duration::from_millis(200);
const DOZE: Duration = Duration::from_millis(200);
/// The protocol tells nothing of the past, and a typist leaves gaps this long.
const FIRST_LOOK: Duration = Duration::from_millis(250);

struct Times {
    input: Option<Instant>,
    asked: Instant,
}

pub struct IdleNotify {
    wayland: Arc<Wayland>,
    times: Arc<Mutex<Times>>,
    since: Instant,
    _listener: Task,
}

impl IdleNotify {
    pub fn new(wayland: &Arc<Wayland>) -> Result<Self> {
        let (notifier, seat) = (wayland.bind::<ExtIdleNotifierV1>(1..=2)?, wayland.seat()?);
        let times = Arc::new(Mutex::new(Times { input: None, asked: Instant::now() }));
        let (shared, connection) = (times.clone(), wayland.clone());
        let listen = async move {
            loop {
                let ((doze, mut dozing), times) = (tokio::sync::mpsc::unbounded_channel(), shared.clone());
                let mut resumed = None;
                let handler = Handler::<ExtIdleNotificationV1>::new(move |event| {
                    let mut times = times.lock();
                    if matches!(event, Event::Resumed) {
                        resumed = Some(Instant::now());
                    } else if let Some(input) = resumed.take().filter(|at| at.elapsed() < BRIEF) {
                        times.input = Some(input);
                        if times.asked.elapsed() > ATTENTION {
                            let _ = doze.send(());
                        }
                    }
                });
                // The first version falls silent while an application inhibits idling.
                let notification = match notifier.version() {
                    1 => notifier.get_idle_notification(0, &seat, &connection.queue, handler),
                    _ => notifier.get_input_idle_notification(0, &seat, &connection.queue, handler),
                };
                let notification = Owned(notification, ExtIdleNotificationV1::destroy);
                let has_heard = connection.next(&mut dozing).await.is_ok();
                drop(notification);
                if !has_heard || connection.roundtrip().await.is_err() && !connection.is_connected() {
                    return;
                }
                tokio::time::sleep(DOZE).await;
            }
        };
        Ok(Self { wayland: wayland.clone(), times, since: Instant::now(), _listener: Task::spawn(listen) })
    }

    pub async fn last_input(&self) -> Option<Instant> {
        if self.since.elapsed() < FIRST_LOOK {
            tokio::time::sleep_until((self.since + FIRST_LOOK).into()).await;
        }
        let mut times = self.times.lock();
        times.asked = Instant::now();
        times.input
    }

    pub async fn catch_up(&self) {
        let _ = self.wayland.roundtrip().await;
    }
}
