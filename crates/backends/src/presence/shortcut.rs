//! A halt shortcut that is being listened for.

use model::HaltShortcut;
use tokio::sync::watch;

use crate::task::Task;

pub struct Shortcut {
    offer: HaltShortcut,
    is_bound: watch::Receiver<bool>,
    listening: Task,
}

impl Shortcut {
    pub fn heard_by(offer: HaltShortcut, listening: impl Future<Output = ()> + Send + 'static) -> Self {
        Self { offer, is_bound: watch::channel(true).1, listening: Task::spawn(listening) }
    }

    /// For a compositor whose reload of its config can give the chord to the person, or free it.
    pub fn kept_by<Listening: Future<Output = ()> + Send + 'static>(
        route: &'static str,
        is_bound: bool,
        listen: impl FnOnce(watch::Sender<bool>) -> Listening,
    ) -> Self {
        let (report, is_bound) = watch::channel(is_bound);
        Self { is_bound, ..Self::heard_by(HaltShortcut::usual(route), listen(report)) }
    }

    pub fn offer(&self) -> Option<HaltShortcut> {
        (*self.is_bound.borrow() && self.listening.is_running()).then_some(self.offer)
    }
}
