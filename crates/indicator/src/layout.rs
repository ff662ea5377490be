//! Where each figure of a moment goes on the monitors.

use std::collections::HashMap;
use std::rc::Rc;
use std::thread::JoinHandle;

use model::Rect;

use crate::display::{Monitor, Piece, Screen};
use crate::figures::{self, Edge, Figure, Sprite, Style};
use crate::scene::Moment;
use crate::text::Fonts;

/// Clear of a panel. Like all lengths here, in the figures' units.
const PILL_TOP: f64 = 44.0;
const PILL_PITCH: f64 = 42.0;
const CAPTION_BOTTOM: f64 = 130.0;
/// Each step of a fade is a new image.
const OPACITY_STEPS: f64 = 6.0;

pub struct Layout {
    /// Reading a system's fonts can take longer than a capture would wait for an answer.
    loading: Option<JoinHandle<Fonts>>,
    fonts: Fonts,
    sprites: HashMap<(Figure, Style), Rc<Sprite>>,
}

impl Layout {
    pub fn new() -> Self {
        let loading = Some(std::thread::spawn(Fonts::of_the_system));
        Self { loading, fonts: Fonts::default(), sprites: HashMap::new() }
    }

    pub fn is_ready(&mut self) -> bool {
        if let Some(loaded) = self.loading.take_if(|loading| loading.is_finished()) {
            self.fonts = loaded.join().unwrap_or_default();
        }
        self.loading.is_none()
    }

    /// Lowest first, and with what changes least at the start.
    pub fn pieces(&mut self, moment: &Moment, screen: &Screen) -> Vec<Piece> {
        self.sprites.retain(|_, sprite| Rc::strong_count(sprite) > 1);
        let mut pieces = Vec::new();
        let mut place = |figure: &Figure, opacity: f64, monitor: &Monitor, (x, y): (f64, f64)| {
            let opacity = ((opacity * OPACITY_STEPS).ceil() / OPACITY_STEPS * 255.0) as u8;
            let style = Style::new(monitor, screen.blends, opacity);
            let sprite = self.sprites.entry((figure.clone(), style));
            let sprite = sprite.or_insert_with(|| Rc::new(figure.draw(style, &mut self.fonts))).clone();
            let area = sprite.extent.shifted(x.round() as i32, y.round() as i32);
            pieces.push(Piece { monitor: monitor.id, area, sprite });
        };
        for monitor in &screen.monitors {
            let Some((tint, opacity)) = moment.glow else { break };
            for (edge, strip) in strips(monitor, screen.blends) {
                let figure = Figure::Glow(tint, edge, strip.width, strip.height);
                place(&figure, opacity, monitor, (strip.x.into(), strip.y.into()));
            }
        }
        let holding = |point| screen.monitors.iter().find(|monitor| monitor.bounds.contains(point));
        if let Some(monitor) = moment.focus.and_then(holding).or(screen.monitors.first()) {
            let Monitor { bounds, zoom, .. } = *monitor;
            let middle = bounds.center().x;
            for (row, (pill, opacity)) in (0..).zip(&moment.pills) {
                let top = f64::from(bounds.y) + (PILL_TOP + f64::from(row) * PILL_PITCH) * zoom;
                place(pill, *opacity, monitor, (middle, top));
            }
            if let Some((caption, opacity)) = &moment.caption {
                place(
                    caption,
                    *opacity,
                    monitor,
                    (middle, f64::from(bounds.bottom()) - CAPTION_BOTTOM * zoom),
                );
            }
        }
        for (mark, opacity, at) in &moment.marks {
            if let Some(monitor) = holding(*at) {
                place(mark, *opacity, monitor, (at.x.floor(), at.y.floor()));
            }
        }
        pieces
    }
}

/// Four thin pieces, since one over the whole monitor would be blended into every frame.
fn strips(monitor: &Monitor, blends: bool) -> impl Iterator<Item = (Edge, Rect)> {
    let depth = (f64::from(figures::glow_depth(blends)) * monitor.zoom).round() as i32;
    let whole @ Rect { x, y, width, height } = monitor.bounds;
    let side = |x| Rect::new(x, y + depth, depth, height - 2 * depth);
    let strips = [
        (Edge::Top, Rect::new(x, y, width, depth)),
        (Edge::Bottom, Rect::new(x, whole.bottom() - depth, width, depth)),
        (Edge::Left, side(x)),
        (Edge::Right, side(whole.right() - depth)),
    ];
    strips.into_iter().filter(|(_, strip)| !strip.is_empty())
}
