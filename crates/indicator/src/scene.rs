//! What there is to show, as a fold over the daemon's orders and the passing of time.

use std::time::Duration;

use model::Point;
use model::indicator::Order;

use crate::figures::{Figure, TINTS, Tint};

pub const FRAME: Duration = Duration::from_millis(16);
/// Models think for seconds between actions.
const LINGER: Duration = Duration::from_secs(15);
const CAPTION: Duration = Duration::from_millis(1400);
const FADE: Duration = Duration::from_millis(240);
const GLIDE: Duration = Duration::from_millis(150);
const RIPPLE: Duration = Duration::from_millis(420);
const MOST_RIPPLES: usize = 3;

/// A stretch of the scene's time over which something moves or fades.
#[derive(Clone, Copy)]
struct Span {
    start: Duration,
    end: Duration,
}

impl Span {
    fn new(start: Duration, length: Duration) -> Self {
        Self { start, end: start + length }
    }

    fn progress(self, now: Duration) -> f64 {
        if now >= self.end {
            1.0
        } else {
            now.saturating_sub(self.start).div_duration_f64(self.end - self.start)
        }
    }
}

struct Cursor {
    from: Point,
    to: Point,
    glide: Span,
}

impl Cursor {
    fn position(&self, now: Duration) -> Point {
        self.from.towards(self.to, 1.0 - (1.0 - self.glide.progress(now)).powi(3))
    }
}

struct Agent {
    id: String,
    name: String,
    tint: Tint,
    cursor: Option<Cursor>,
    /// None while it acts.
    fade: Option<Span>,
}

struct Caption {
    figure: Figure,
    fade: Option<Span>,
}

#[derive(Default)]
pub struct Scene {
    pub now: Duration,
    /// The one that acted last is last.
    agents: Vec<Agent>,
    ripples: Vec<(Point, Tint, Span)>,
    caption: Option<Caption>,
    shortcut: Option<String>,
}

/// The scene at one time. Each figure comes with its opacity.
#[derive(Debug, Default, PartialEq)]
pub struct Moment {
    pub glow: Option<(Tint, f64)>,
    pub pills: Vec<(Figure, f64)>,
    pub caption: Option<(Figure, f64)>,
    /// Ripples and cursors, lowest first.
    pub marks: Vec<(Figure, f64, Point)>,
    /// Where the work is going on.
    pub focus: Option<Point>,
}

impl Scene {
    pub fn advance(&mut self, elapsed: Duration) {
        self.now += elapsed;
        let has_faded = |fade: Option<Span>| fade.is_some_and(|fade| fade.end <= self.now);
        self.agents.retain(|agent| !has_faded(agent.fade));
        self.ripples.retain(|(.., span)| !has_faded(Some(*span)));
        self.caption.take_if(|caption| has_faded(caption.fade));
    }

    pub fn obey(&mut self, order: Order) {
        let now = self.now;
        let fade_after = |wait| Some(Span::new(now + wait, FADE));
        match (order, self.agents.last_mut()) {
            (Order::Begin { agent, name }, _) => self.begin(agent, name),
            (Order::Leave { agent: id }, _) => {
                for agent in self.agents.iter_mut().filter(|agent| agent.id == id) {
                    agent.fade = agent.fade.filter(|fade| fade.start < now + CAPTION).or(fade_after(CAPTION));
                }
            }
            (Order::MentionShortcut(keys), _) => self.shortcut = Some(keys),
            (Order::Pose(_), _) | (_, None) => {}
            (Order::End, Some(agent)) => {
                agent.fade = agent.fade.or(fade_after(LINGER));
                if let Some(caption) = &mut self.caption {
                    caption.fade = caption.fade.or(fade_after(CAPTION));
                }
            }
            (Order::Point { x, y }, Some(agent)) => {
                let to = Point::new(x, y);
                let from = agent.cursor.as_ref().map_or(to, |cursor| cursor.position(now));
                let glide = Span::new(now, if from.distance(to) < 2.0 { Duration::ZERO } else { GLIDE });
                agent.cursor = Some(Cursor { from, to, glide });
            }
            (Order::Click, Some(Agent { cursor, tint, .. })) => {
                let Some(Cursor { to, glide, .. }) = cursor else { return };
                self.ripples.drain(..self.ripples.len().saturating_sub(MOST_RIPPLES - 1));
                self.ripples.push((*to, *tint, Span::new(now.max(glide.start + GLIDE / 2), RIPPLE)));
            }
            (Order::Keys(labels), Some(agent)) => {
                self.caption = Some(Caption { figure: Figure::Keys(agent.tint, labels), fade: None });
            }
            (Order::Typing, Some(agent)) => {
                self.caption = Some(Caption { figure: Figure::Typing(agent.tint), fade: None });
            }
        }
    }

    fn begin(&mut self, id: String, name: String) {
        let known = self.agents.iter().position(|agent| agent.id == id);
        let oldest = (self.agents.len() == TINTS.len()).then_some(0);
        let earlier = known.or(oldest).map(|at| self.agents.remove(at)).filter(|agent| agent.id == id);
        let is_free = |tint: &Tint| self.agents.iter().all(|agent| agent.tint != *tint);
        let (tint, cursor) = match earlier {
            Some(agent) => (agent.tint, agent.cursor),
            None => (TINTS.into_iter().find(is_free).expect("an agent has made room"), None),
        };
        self.agents.push(Agent { id, name, tint, cursor, fade: None });
    }

    /// Leaves the cursors where they were going, and no ripple.
    pub fn skip_motion(&mut self) {
        self.ripples.clear();
        for cursor in self.agents.iter_mut().filter_map(|agent| agent.cursor.as_mut()) {
            cursor.glide = Span::new(self.now, Duration::ZERO);
        }
    }

    /// When the scene will next look different, if no order comes.
    pub fn next_frame(&self, animates: bool) -> Option<Duration> {
        let cursors = self.agents.iter().filter_map(|agent| agent.cursor.as_ref());
        let spans = (self.agents.iter().filter_map(|agent| agent.fade))
            .chain(self.caption.as_ref().and_then(|caption| caption.fade))
            .chain(self.ripples.iter().map(|(.., span)| *span))
            .chain(cursors.filter(|_| animates).map(|cursor| cursor.glide));
        let next = |span: Span| if animates { span.start.max(self.now + FRAME) } else { span.end };
        spans.filter(|span| span.end > self.now).map(next).min()
    }

    pub fn moment(&self, animates: bool) -> Moment {
        let opacity =
            |fade: Option<Span>| 1.0 - fade.filter(|_| animates).map_or(0.0, |fade| fade.progress(self.now));
        let begun = self.ripples.iter().filter(|(.., span)| !animates || span.start <= self.now);
        let ripples = begun.map(|(at, tint, span)| {
            let progress = if animates { span.progress(self.now) } else { 0.3 };
            (Figure::Ripple(*tint, (progress * 100.0) as u8), 1.0, *at)
        });
        let cursors = self.agents.iter().filter_map(|agent| {
            let cursor = agent.cursor.as_ref()?;
            let at = if animates { cursor.position(self.now) } else { cursor.to };
            Some((Figure::Cursor(agent.tint), opacity(agent.fade), at))
        });
        // By tint, so that they keep their places while agents take turns.
        let by_tint = TINTS.iter().filter_map(|tint| self.agents.iter().find(|agent| agent.tint == *tint));
        let strongest = self.agents.iter().map(|agent| opacity(agent.fade)).fold(0.0, f64::max);
        Moment {
            glow: self.agents.last().map(|agent| (agent.tint, strongest)),
            pills: by_tint
                .map(|agent| {
                    (Figure::Pill(agent.tint, agent.name.clone(), self.shortcut.clone()), opacity(agent.fade))
                })
                .collect(),
            caption: self.caption.as_ref().map(|caption| (caption.figure.clone(), opacity(caption.fade))),
            marks: ripples.chain(cursors).collect(),
            focus: self.agents.last().and_then(|agent| Some(agent.cursor.as_ref()?.to)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn click(scene: &mut Scene, agent: &str) {
        let begin = Order::Begin { agent: agent.into(), name: agent.into() };
        let orders = [begin, Order::Point { x: 5.0, y: 7.0 }, Order::Click, Order::Typing, Order::End];
        orders.into_iter().for_each(|order| scene.obey(order));
    }

    #[test]
    fn it_empties_after_a_bounded_number_of_frames() {
        for (animates, most) in [(true, 70), (false, 3)] {
            let (mut scene, mut frames) = (Scene::default(), 0);
            click(&mut scene, "a");
            assert_eq!(scene.moment(animates).focus, Some(Point::new(5, 7)));
            while let Some(next) = scene.next_frame(animates) {
                scene.advance(next - scene.now);
                frames += 1;
            }
            assert!(frames <= most, "{frames} frames");
            assert_eq!(scene.moment(animates), Moment::default());
        }
    }

    #[test]
    fn an_agent_keeps_its_tint_and_the_oldest_makes_room() {
        let mut scene = Scene::default();
        ["a", "b", "c", "d", "a", "e"].into_iter().for_each(|agent| click(&mut scene, agent));
        let expected = TINTS.into_iter().zip(["a", "e", "c", "d"]);
        let expected: Vec<_> =
            expected.map(|(tint, name)| (Figure::Pill(tint, name.into(), None), 1.0)).collect();
        assert_eq!(scene.moment(true).pills, expected);
    }

    #[test]
    fn an_agent_stays_for_as_long_as_it_acts() {
        let mut scene = Scene::default();
        scene.obey(Order::Begin { agent: "a".into(), name: "a".into() });
        scene.advance(LINGER * 3);
        assert_eq!((scene.moment(true).glow, scene.next_frame(true)), (Some((TINTS[0], 1.0)), None));
    }
}
