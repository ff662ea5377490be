//! Telling `computer-use-indicator` what agents do, and keeping its overlay out of what they see.
//!
//! The overlay stands still while frames are compared, and hides for the frame of a picture. It announces each
//! area before it changes it, so a comparison can leave that area out and never depends on an answer.

mod deeds;
mod helper;
mod hold;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

pub use hold::Hold;
use model::indicator::{Order, PROGRAM, Pose, Report};
use model::{Blocker, Rect, SERVICE_DEADLINE, Settings};
use tokio::sync::Notify;
use tokio::time::Instant;

use self::helper::{Helper, Task};
use crate::Engine;

/// How soon one that could not start is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(5);
/// How long the screen takes to heal after the process has gone.
const VANISHING: Duration = Duration::from_millis(120);
/// Longer than any frame is stale.
const REMEMBERED: Duration = Duration::from_secs(1);

/// The process, and what it last reported.
struct Running {
    helper: Helper,
    _vigil: Task,
    /// Unknown until it is ready.
    is_captured: Option<bool>,
    pose: Pose,
    poses_asked: u64,
    poses_taken: u64,
    areas: Vec<Rect>,
}

struct Change {
    areas: Vec<Rect>,
    /// None while it is under way.
    end: Option<Instant>,
}

#[derive(Default)]
pub struct Indicator {
    running: RefCell<Option<Running>>,
    failed: Cell<Option<Instant>>,
    holds: RefCell<Vec<Pose>>,
    changes: RefCell<Vec<Change>>,
    reported: Notify,
    /// Looks for the element that the last action was on.
    locating: Cell<Option<Task>>,
}

impl Indicator {
    fn start(self: &Rc<Self>, engine: &Rc<Engine>) {
        self.read_reports();
        if self.running.borrow().is_some() || self.failed.get().is_some_and(|at| at.elapsed() < RETRY_AFTER) {
            return;
        }
        let this = Rc::downgrade(self);
        let on_reports = move || drop(this.upgrade().inspect(|this| this.read_reports()));
        let program = engine.host.find_program(PROGRAM);
        let Some(Ok(helper)) = program.map(|program| Helper::start(&program, &engine.session, on_reports))
        else {
            return self.failed.set(Some(Instant::now()));
        };
        let (this, halt) = (Rc::downgrade(self), engine.host.until_halted());
        let _vigil = Task::spawn(async move {
            halt.await;
            this.upgrade().inspect(|this| this.dismiss());
        });
        let (is_captured, pose, poses_asked, poses_taken, areas) = Default::default();
        self.running.replace(Some(Running {
            helper,
            _vigil,
            is_captured,
            pose,
            poses_asked,
            poses_taken,
            areas,
        }));
        self.ask_for_pose();
        let engine = engine.clone();
        tokio::task::spawn_local(async move {
            if let Some(presence) = engine.presence()
                && let Some(shortcut) = presence.routes().await.halt_shortcut
            {
                engine.indicator.tell(Order::MentionShortcut(shortcut.keys.into()));
            }
        });
    }

    /// Takes the overlay off the screen at once. The next action brings it back.
    fn dismiss(&self) {
        let Some(Running { is_captured, areas, .. }) = self.running.take() else { return };
        self.failed.set(is_captured.is_none().then(Instant::now));
        self.changes.borrow_mut().extend((!areas.is_empty()).then_some(Change { areas, end: None }));
        self.end_changes(Instant::now() + VANISHING);
        self.reported.notify_waiters();
    }

    pub fn tell(&self, order: Order) {
        if self.running.borrow().as_ref().is_some_and(|running| running.helper.send(&order).is_err()) {
            self.read_reports();
            self.dismiss();
        }
    }

    fn ask_for_pose(&self) {
        let is_held = |pose: &Pose| self.holds.borrow().contains(pose);
        let pose = [Pose::Hidden, Pose::Still].into_iter().find(is_held).unwrap_or(Pose::Free);
        match &mut *self.running.borrow_mut() {
            Some(running) if running.pose != pose => {
                (running.pose, running.poses_asked) = (pose, running.poses_asked + 1);
            }
            _ => return,
        }
        self.tell(Order::Pose(pose));
    }

    fn read_reports(&self) {
        if self.holds.borrow().is_empty() {
            self.changes
                .borrow_mut()
                .retain(|change| change.end.is_none_or(|end| end.elapsed() < REMEMBERED));
        }
        let has_ended = self.running.borrow_mut().as_mut().is_some_and(|running| {
            loop {
                match running.helper.next_report() {
                    Ok(Some(report)) => self.note(running, report),
                    outcome => break outcome.is_err(),
                }
            }
        });
        if has_ended {
            self.dismiss();
        }
    }

    fn note(&self, running: &mut Running, report: Report) {
        match report {
            Report::Ready { is_captured } => running.is_captured = Some(is_captured),
            Report::Changing(areas) => self.changes.borrow_mut().push(Change { areas, end: None }),
            Report::Shown { poses, areas } => {
                (running.poses_taken, running.areas) = (poses, areas);
                self.end_changes(Instant::now());
            }
        }
        self.reported.notify_waiters();
    }

    fn end_changes(&self, end: Instant) {
        self.changes.borrow_mut().iter_mut().for_each(|change| change.end = change.end.or(Some(end)));
    }
}

fn is_wanted(engine: &Engine, settings: &Settings) -> bool {
    settings.indicator.enabled && engine.session.private.is_none()
}

/// The route by which it draws on this desktop, or why it does not.
pub async fn check(engine: &Engine, settings: &Settings) -> Result<String, Blocker> {
    if !is_wanted(engine, settings) {
        let fix = "It is shown on a login while indicator.enabled is true.";
        return Err(Blocker::new("the indicator is off", fix));
    }
    let missing = || Blocker::new(format!("{PROGRAM} is not installed"), "Put it beside computer-use.");
    let mut command =
        helper::command(&engine.host.find_program(PROGRAM).ok_or_else(missing)?, &engine.session);
    let fix = "Use X11, a compositor with layer-shell, or GNOME after `computer-use setup` and a new login.";
    let said = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    match tokio::time::timeout(SERVICE_DEADLINE, command.arg("--check").output()).await {
        Ok(Ok(output)) if output.status.success() => Ok(said(&output.stdout)),
        Ok(Ok(output)) => Err(Blocker::new(said(&output.stderr), fix)),
        Ok(Err(error)) => {
            Err(Blocker::new(format!("{PROGRAM} does not start: {error}"), "Install it again."))
        }
        Err(_) => Err(Blocker::new(format!("{PROGRAM} does not answer"), fix)),
    }
}
