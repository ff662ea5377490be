//! Every conversion between coordinate spaces.
//!
//! | Space | Type | Origin and unit |
//! |---|---|---|
//! | Compositor | [`Rect`] in the capability traits | The compositor's own; may be negative |
//! | Desktop | [`Rect`] everywhere else | Top left of all monitors; logical pixels |
//! | Buffer, image | [`PixelRect`] | Top left of the picture; its pixels |
//! | Toolkit | [`ToolkitRect`] | Whatever the application believes |

use crate::{Point, Rect, Result, Size, bail};

/// One monitor.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub name: String,
    pub bounds: Rect,
    /// Real pixels for each logical one.
    pub scale: f64,
}

/// The monitors, and with them the step between compositor and desktop coordinates.
#[derive(Clone, Debug, PartialEq)]
pub struct Monitors {
    outputs: Vec<Output>,
    extent: Rect,
}

impl Monitors {
    pub fn new(mut outputs: Vec<Output>) -> Result<Self> {
        outputs.retain(|output| !output.bounds.is_empty());
        outputs.sort_by_key(|output| (output.bounds.x, output.bounds.y));
        let Some(extent) = outputs.iter().map(|output| output.bounds).reduce(Rect::union) else {
            bail!(Unavailable, "the desktop has no monitor switched on");
        };
        Ok(Self { outputs, extent })
    }

    /// Each monitor as its backend knows it, with its place on the desktop; left to right.
    pub fn iter(&self) -> impl Iterator<Item = (&Output, Rect)> {
        self.outputs.iter().map(|output| (output, self.to_desktop(output.bounds)))
    }

    pub fn desktop(&self) -> Rect {
        self.to_desktop(self.extent)
    }

    pub fn to_desktop(&self, rect: Rect) -> Rect {
        rect.shifted(-self.extent.x, -self.extent.y)
    }

    pub fn to_compositor(&self, point: Point) -> Point {
        Point::new(point.x + f64::from(self.extent.x), point.y + f64::from(self.extent.y))
    }

    pub fn point_to_desktop(&self, point: Point) -> Point {
        Point::new(point.x - f64::from(self.extent.x), point.y - f64::from(self.extent.y))
    }

    /// The finest scale among the monitors that show `area`.
    pub fn scale_of(&self, area: Rect) -> f64 {
        let showing = self.iter().filter(|(_, bounds)| bounds.intersection(area).is_some());
        showing.map(|(output, _)| output.scale).reduce(f64::max).unwrap_or(1.0)
    }

    /// Compositors would move such a point to the nearest monitor, and click something else.
    pub fn require_on_screen(&self, point: Point) -> Result<()> {
        if self.iter().any(|(_, bounds)| bounds.contains(point)) {
            return Ok(());
        }
        let monitors: Vec<_> = self.iter().map(|(_, bounds)| bounds.to_string()).collect();
        bail!(InvalidArgument, "{point} is on no monitor; the desktop has {}", monitors.join(" and "))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelRect {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl PixelRect {
    pub fn size(self) -> Size {
        Size { width: self.width, height: self.height }
    }
}

impl From<Size> for PixelRect {
    fn from(size: Size) -> Self {
        Self { x: 0, y: 0, width: size.width, height: size.height }
    }
}

/// A picture of `size` pixels that shows `area` of the desktop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageSpace {
    pub area: Rect,
    pub size: Size,
}

impl ImageSpace {
    pub fn scaled(area: Rect, scale: f64) -> Self {
        let pixels = |length: i32| (f64::from(length) * scale).round().max(1.0) as u32;
        Self { area, size: Size { width: pixels(area.width), height: pixels(area.height) } }
    }

    /// Image pixels for each logical one.
    pub fn scale(&self) -> f64 {
        self.scales().0
    }

    fn scales(&self) -> (f64, f64) {
        let ratio = |pixels: u32, length: i32| f64::from(pixels) / f64::from(length);
        (ratio(self.size.width, self.area.width), ratio(self.size.height, self.area.height))
    }

    /// Where a pixel of the image is on the desktop; nothing if it is outside the image.
    pub fn to_desktop(&self, pixel: Point) -> Option<Point> {
        let image = Rect::new(0, 0, self.size.width as i32, self.size.height as i32);
        let (across, down) = self.scales();
        let corner = self.area.corner();
        image.contains(pixel).then(|| Point::new(corner.x + pixel.x / across, corner.y + pixel.y / down))
    }

    /// The least part of the desktop that holds these pixels.
    pub fn rect_to_desktop(&self, pixels: PixelRect) -> Rect {
        let (across, down) = self.scales();
        Rect::from_edges(
            (f64::from(pixels.x) / across).floor() as i32,
            (f64::from(pixels.y) / down).floor() as i32,
            (f64::from(pixels.x + pixels.width) / across).ceil() as i32,
            (f64::from(pixels.y + pixels.height) / down).ceil() as i32,
        )
        .shifted(self.area.x, self.area.y)
    }

    /// The pixels that show `rect`, if there are any.
    pub fn to_pixels(&self, rect: Rect) -> Option<PixelRect> {
        let shown = rect.intersection(self.area)?.shifted(-self.area.x, -self.area.y);
        let (across, down) = self.scales();
        let span = |start: i32, end: i32, scale: f64, limit: u32| {
            let start = ((f64::from(start) * scale).round() as u32).min(limit - 1);
            (start, ((f64::from(end) * scale).round() as u32).clamp(start + 1, limit) - start)
        };
        let (x, width) = span(shown.x, shown.right(), across, self.size.width);
        let (y, height) = span(shown.y, shown.bottom(), down, self.size.height);
        Some(PixelRect { x, y, width, height })
    }
}

/// Extents as an application reports them. On Wayland it does not know where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ToolkitRect(pub Rect);

impl ToolkitRect {
    /// Toolkits put what they have not placed at the far end of the numbers, or give it no size.
    pub fn is_known(self) -> bool {
        !self.0.is_empty() && self.0.x > i32::MIN / 2
    }
}

/// How one window's toolkit coordinates lie on the desktop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToolkitSpace {
    /// The corner of the window's content, as the toolkit and as the compositor see it.
    anchor: Point,
    corner: Point,
    /// Toolkit units for each logical pixel.
    unit: f64,
}

impl ToolkitSpace {
    /// Finds what, in the toolkit's picture of a window, is the `content` that the compositor shows.
    ///
    /// A toolkit's `frame` may take in its own shadow or the window manager's border, and its unit may be
    /// the real pixel or a multiple of it. The frame's `children` usually fill the content exactly.
    pub fn fit(content: Rect, frame: ToolkitRect, children: &[ToolkitRect], monitor_scale: f64) -> Self {
        let frame = frame.0;
        let inside = children.iter().map(|child| child.0).filter(|child| child.intersection(frame).is_some());
        let filled = inside.reduce(Rect::union);
        let space = |anchor: Point, unit| Self { anchor, corner: content.corner(), unit };
        let (width, height) = (f64::from(content.width), f64::from(content.height));
        let excess = |rect: Rect, unit: f64| {
            (f64::from(rect.width) / unit - width, f64::from(rect.height) / unit - height)
        };

        let units = [1.0, monitor_scale, monitor_scale.ceil(), 0.5, 1.0 / 3.0];
        for unit in units {
            for rect in filled.into_iter().chain([frame]) {
                let (wider, taller) = excess(rect, unit);
                if wider.abs() <= 2.0 && taller.abs() <= 2.0 {
                    return space(rect.corner(), unit);
                }
            }
        }

        let misfit = |unit: &f64| excess(frame, *unit).0.abs() + excess(frame, *unit).1.abs();
        let unit = units.into_iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or(1.0);
        let (wider, taller) = excess(frame, unit);
        let side = wider * unit / 2.0;
        let top = match filled.map(|filled| f64::from(filled.y - frame.y)) {
            // Decorations that the toolkit draws but does not report are a title bar and an even border.
            _ if taller < 0.0 => taller * unit - side,
            // Shadows fall downwards, so only a header bar can tell how much of them is above.
            Some(gap) if gap > 0.0 && gap <= taller * unit => gap,
            _ => taller * unit / 2.0,
        };
        space(Point::new(f64::from(frame.x) + side, f64::from(frame.y) + top), unit)
    }

    pub fn to_desktop(&self, ToolkitRect(rect): ToolkitRect) -> Rect {
        let x = |x: i32| ((f64::from(x) - self.anchor.x) / self.unit + self.corner.x).round() as i32;
        let y = |y: i32| ((f64::from(y) - self.anchor.y) / self.unit + self.corner.y).round() as i32;
        Rect::from_edges(x(rect.x), y(rect.y), x(rect.right()), y(rect.bottom()))
    }
}
