//! When the picture is redrawn.
//!
//! A still overlay is the same in every frame, and so is no change. The scene's clock stops meanwhile, so that
//! what happens then is played afterwards. Whatever has to change is announced to the daemon first.

use std::time::{Duration, Instant};

use anyhow::Result;
use model::indicator::{Order, Pose, Report};

use crate::display::{Display, Piece, Screen, changed_areas};
use crate::layout::Layout;
use crate::scene::{FRAME, Scene};
use crate::socket;

/// An action that lasts longer is shown while it lasts, even by a still overlay.
const LONG_ACTION: Duration = Duration::from_millis(400);
/// Longer than the screen usually takes to settle.
const LONGEST_SILENCE: Duration = Duration::from_millis(1500);
/// How long it stays away after pictures in quick succession.
const ABSENCE: Duration = Duration::from_millis(800);
const SLOW_FRAME: Duration = Duration::from_millis(100);

struct Overlay {
    display: Box<dyn Display>,
    screen: Screen,
    scene: Scene,
    layout: Layout,
    pose: Pose,
    poses: u64,
    picture: Vec<Piece>,
    /// The picture, or nothing while hidden.
    shown: Vec<Piece>,
    /// On the scene's clock.
    next_frame: Option<Duration>,
    /// When the oldest and the newest order came that the picture lacks.
    news: Option<(Instant, Instant)>,
    acting_since: Option<Instant>,
    /// When it lately hid with no action between, on the scene's clock.
    blinks: Vec<Duration>,
}

pub fn run(display: Box<dyn Display>) -> Result<()> {
    socket::report(&Report::Ready { is_captured: display.is_captured() })?;
    let mut overlay = Overlay {
        display,
        screen: Screen::default(),
        scene: Scene::default(),
        layout: Layout::new(),
        pose: Pose::Free,
        poses: 0,
        picture: Vec::new(),
        shown: Vec::new(),
        next_frame: None,
        news: None,
        acting_since: None,
        blinks: Vec::new(),
    };
    let mut last_turn = Instant::now();
    while let Some(orders) = socket::orders(overlay.time_to_frame())? {
        let elapsed = std::mem::replace(&mut last_turn, Instant::now()).elapsed();
        overlay.turn(elapsed, orders)?;
    }
    Ok(())
}

impl Overlay {
    fn time_to_frame(&self) -> Option<Duration> {
        let after = |start: Instant, wait: Duration| wait.saturating_sub(start.elapsed());
        let Some((oldest, newest)) = self.news else {
            let animation = self.next_frame.filter(|_| self.pose == Pose::Free);
            return animation.map(|next| next.saturating_sub(self.scene.now));
        };
        // A desktop that does not animate may be one for which each frame is much work.
        let frame = if self.screen.animates && self.pose == Pose::Free { FRAME } else { SLOW_FRAME };
        // Drawing waits for a pause, so as not to compete with actions for the compositor.
        let pause = match (self.pose, self.acting_since) {
            (Pose::Hidden, _) => return None,
            (_, Some(start)) => after(start, LONG_ACTION),
            (Pose::Still, None) => Duration::MAX,
            (Pose::Free, None) => after(newest, frame),
        };
        Some(pause.clamp(after(oldest, frame), after(oldest, LONGEST_SILENCE)))
    }

    fn turn(&mut self, elapsed: Duration, orders: Vec<Order>) -> Result<()> {
        if self.pose == Pose::Free {
            self.scene.advance(elapsed);
        }
        let poses_before = self.poses;
        orders.into_iter().for_each(|order| self.obey(order));
        let is_due = self.time_to_frame() == Some(Duration::ZERO);
        if is_due {
            self.compose()?;
        }
        let is_hidden = self.pose == Pose::Hidden && self.display.is_captured();
        let wanted = if is_hidden { Vec::new() } else { self.picture.clone() };
        let changing = changed_areas(&self.shown, &wanted);
        let has_changed = !changing.is_empty();
        if has_changed {
            self.report(Report::Changing(changing))?;
            self.display.show(&self.shown, &wanted)?;
            if self.pose == Pose::Free {
                self.display.raise()?;
            }
            self.shown = wanted;
        }
        if is_due && self.picture.is_empty() {
            self.display.rest()?;
        }
        if !has_changed && self.poses == poses_before {
            return Ok(());
        }
        let areas = self.shown.iter().map(|piece| piece.area).collect();
        self.report(Report::Shown { poses: self.poses, areas })
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Pose(pose) => return self.take(pose),
            Order::Begin { .. } => self.acting_since = self.acting_since.or(Some(Instant::now())),
            Order::End => (self.acting_since, self.blinks) = (None, Vec::new()),
            _ => {}
        }
        let now = Instant::now();
        self.news = Some((self.news.map_or(now, |(oldest, _)| oldest), now));
        self.scene.obey(order);
    }

    fn take(&mut self, pose: Pose) {
        (self.pose, self.poses) = (pose, self.poses + 1);
        if pose != Pose::Hidden || self.acting_since.is_some() || !self.display.is_captured() {
            return;
        }
        self.blinks.retain(|blink| *blink + 2 * ABSENCE > self.scene.now);
        self.blinks.push(self.scene.now);
        // A recording, or a wait for text, would make it a strobe.
        if self.blinks.len() > 2 && self.next_frame.is_some() {
            self.blinks.remove(0);
            self.picture.clear();
            self.next_frame = Some(self.scene.now + ABSENCE);
        }
    }

    fn compose(&mut self) -> Result<()> {
        if !self.layout.is_ready() {
            self.news = Some((Instant::now(), Instant::now()));
            return Ok(());
        }
        if self.news.take().is_some() {
            self.screen = self.display.survey()?;
        }
        if self.pose == Pose::Still {
            self.scene.skip_motion();
        }
        self.picture = self.layout.pieces(&self.scene.moment(self.screen.animates), &self.screen);
        self.next_frame = self.scene.next_frame(self.screen.animates);
        Ok(())
    }

    fn report(&self, report: Report) -> Result<()> {
        if self.display.is_captured() { socket::report(&report) } else { Ok(()) }
    }
}
