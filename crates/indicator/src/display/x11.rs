//! By override-redirect windows, cut to their shape where no compositor blends them.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use model::Rect;
use x11rb::connection::Connection;
use x11rb::properties::WmHints;
use x11rb::protocol::composite::{ConnectionExt as _, Redirect};
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClipOrdering, ColormapAlloc, ConfigureWindowAux, ConnectionExt as _,
    CreateWindowAux, ImageFormat, PropMode, Rectangle, StackMode, Window, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::x11_sheet::{DEPTH, Sheet, upload};
use super::{Display, Monitor, Piece, Screen, changed_areas, changes};
use crate::figures::Sprite;

/// Where a hidden piece waits. Unmapped, it would be faded out by a compositor.
const OFF_SCREEN: i32 = -20_000;
const LONGEST_REPAINT: Duration = Duration::from_millis(150);

x11rb::atom_manager! {
    Atoms: AtomsCookie { _NET_WM_WINDOW_TYPE, _NET_WM_WINDOW_TYPE_DND, _COMPTON_SHADOW, }
}

struct Slot {
    window: Window,
    /// What its background was made for.
    piece: Option<Piece>,
}

pub struct Windows {
    x: RustConnection,
    root: Window,
    visual: u32,
    colormap: u32,
    atoms: Atoms,
    compositor_selection: u32,
    compositor: Option<Window>,
    sheet: Option<Sheet>,
    /// The compositor and the extent for which the slots were made.
    made_for: (Option<Window>, Rect),
    is_redirecting: bool,
    extent: Rect,
    slots: Vec<Slot>,
}

impl Windows {
    pub fn open() -> Result<Self> {
        let (x, number) = RustConnection::connect(None)?;
        x.composite_query_version(0, 2)?.reply()?;
        x.shape_query_version()?.reply()?;
        x.randr_query_version(1, 5)?.reply()?;
        let screen = &x.setup().roots[number];
        let deep = screen.allowed_depths.iter().filter(|depth| depth.depth == DEPTH);
        let visual = deep.flat_map(|depth| &depth.visuals).next().context("the X server has no alpha")?;
        let (root, visual, colormap) = (screen.root, visual.visual_id, x.generate_id()?);
        x.create_colormap(ColormapAlloc::NONE, colormap, root, visual)?;
        let atoms = Atoms::new(&x)?.reply()?;
        let compositor_selection =
            x.intern_atom(false, format!("_NET_WM_CM_S{number}").as_bytes())?.reply()?.atom;
        Ok(Self {
            x,
            root,
            visual,
            colormap,
            atoms,
            compositor_selection,
            compositor: None,
            sheet: None,
            made_for: Default::default(),
            is_redirecting: false,
            extent: Rect::default(),
            slots: Vec::new(),
        })
    }

    fn zoom(&self) -> Result<f64> {
        let resources = self.x.get_property(
            false,
            self.root,
            AtomEnum::RESOURCE_MANAGER,
            AtomEnum::STRING,
            0,
            1 << 16,
        )?;
        let resources = resources.reply()?.value;
        let dpi = |line: &str| line.strip_prefix("Xft.dpi:")?.trim().parse::<u16>().ok();
        let dpi = String::from_utf8_lossy(&resources).lines().find_map(dpi);
        Ok((f64::from(dpi.unwrap_or(96)) / 96.0).clamp(1.0, 4.0))
    }

    fn new_window(&self) -> Result<Window> {
        let Self { x, atoms, root, .. } = self;
        let (window, place, class) = (x.generate_id()?, OFF_SCREEN as i16, WindowClass::INPUT_OUTPUT);
        let attributes = CreateWindowAux::new()
            .override_redirect(1)
            .background_pixel(0)
            .border_pixel(0)
            .colormap(self.colormap);
        x.create_window(DEPTH, window, *root, place, place, 1, 1, 0, class, self.visual, &attributes)?;
        x.shape_rectangles(SO::SET, SK::INPUT, ClipOrdering::UNSORTED, window, 0, 0, &[])?;
        WmHints { input: Some(false), ..WmHints::new() }.set(x, window)?;
        let name = format!("{0}\0{0}\0", model::indicator::PROGRAM);
        x.change_property8(PropMode::REPLACE, window, AtomEnum::WM_CLASS, AtomEnum::STRING, name.as_bytes())?;
        // Both ask compositors to add no shadow.
        let kind = [atoms._NET_WM_WINDOW_TYPE_DND];
        x.change_property32(PropMode::REPLACE, window, atoms._NET_WM_WINDOW_TYPE, AtomEnum::ATOM, &kind)?;
        x.change_property32(PropMode::REPLACE, window, atoms._COMPTON_SHADOW, AtomEnum::CARDINAL, &[0])?;
        Ok(window)
    }

    /// As its background, which the server repaints without asking us.
    fn paint(&self, window: Window, sprite: &Sprite) -> Result<()> {
        let x = &self.x;
        let image = upload(x, window, (sprite.width, sprite.height), &sprite.pixels)?;
        let pixmap = image.pixmap();
        x.change_window_attributes(window, &ChangeWindowAttributesAux::new().background_pixmap(pixmap))?;
        if self.compositor.is_some() {
            x.shape_mask(SO::SET, SK::BOUNDING, window, 0, 0, x11rb::NONE)?;
        } else {
            x.shape_rectangles(SO::SET, SK::BOUNDING, ClipOrdering::UNSORTED, window, 0, 0, &runs(sprite))?;
        }
        Ok(())
    }

    fn window(&mut self, at: usize) -> Result<Window> {
        if at == self.slots.len() {
            self.slots.push(Slot { window: self.new_window()?, piece: None });
        }
        Ok(self.slots[at].window)
    }

    fn put(&self, window: Window, area: Rect) -> Result<()> {
        let place = ConfigureWindowAux::new().x(area.x).y(area.y).stack_mode(StackMode::ABOVE);
        self.x.configure_window(window, &place.width(area.size().width).height(area.size().height))?;
        self.x.map_window(window)?;
        Ok(())
    }

    fn put_away(&self, window: Window) -> Result<()> {
        self.x.configure_window(window, &ConfigureWindowAux::new().y(OFF_SCREEN))?;
        Ok(())
    }

    fn show_apart(&mut self, before: &[Piece], after: &[Piece]) -> Result<()> {
        for (at, _, piece) in changes(before, after) {
            let window = self.window(at)?;
            let Some(piece) = piece else {
                self.put_away(window)?;
                continue;
            };
            if !self.slots[at].piece.replace(piece.clone()).is_some_and(|old| old.looks_like(piece)) {
                self.paint(window, &piece.sprite)?;
            }
            self.put(window, piece.area)?;
            self.x.clear_area(false, window, 0, 0, 0, 0)?;
        }
        Ok(())
    }

    fn show_on(&mut self, sheet: Sheet, before: &[Piece], after: &[Piece]) -> Result<()> {
        let window = self.window(0)?;
        if after.is_empty() {
            return self.put_away(window);
        }
        self.put(window, self.extent)?;
        let changed = changed_areas(before, after).into_iter().reduce(Rect::union);
        sheet.draw(&self.x, window, changed.filter(|_| !before.is_empty()).unwrap_or(self.extent), after)
    }

    fn pixels(&self, Rect { x, y, width, height }: Rect) -> Option<Vec<u8>> {
        let (format, width, height) = (ImageFormat::Z_PIXMAP, width as u16, height as u16);
        let image = self.x.get_image(format, self.root, x as i16, y as i16, width, height, !0);
        Some(image.ok()?.reply().ok()?.data)
    }

    fn sync(&self) -> Result<()> {
        self.x.sync()?;
        while self.x.poll_for_event()?.is_some() {}
        Ok(())
    }
}

/// The stretches of each row that are not clear.
fn runs(sprite: &Sprite) -> Vec<Rectangle> {
    let mut runs = Vec::new();
    for (y, row) in (0..).zip(sprite.pixels.as_chunks::<4>().0.chunks(sprite.width as usize)) {
        let mut x = 0;
        for run in row.chunk_by(|left, right| left[3] == right[3]) {
            runs.extend((run[0][3] > 0).then_some(Rectangle { x, y, width: run.len() as u16, height: 1 }));
            x += run.len() as i16;
        }
    }
    runs
}

impl Display for Windows {
    fn route(&self) -> &'static str {
        "x11"
    }

    fn survey(&mut self) -> Result<Screen> {
        let owner = self.x.get_selection_owner(self.compositor_selection)?.reply()?.owner;
        let compositor = (owner != x11rb::NONE).then_some(owner);
        if std::mem::replace(&mut self.compositor, compositor) != compositor {
            self.sheet = compositor.map_or(Ok(None), |owner| Sheet::if_needed(&self.x, owner))?;
        }
        let root = self.x.get_geometry(self.root)?.reply()?;
        self.extent = Rect::new(0, 0, root.width.into(), root.height.into());
        let listed = self.x.randr_get_monitors(self.root, true)?.reply()?.monitors;
        let listed =
            listed.iter().map(|it| Rect::new(it.x.into(), it.y.into(), it.width.into(), it.height.into()));
        let areas = listed.clone().chain((listed.len() == 0).then_some(self.extent));
        let zoom = self.zoom()?;
        let monitors =
            (0..).zip(areas).map(|(id, bounds)| Monitor { id, bounds, scale: 1.0, zoom }).collect();
        Ok(Screen { monitors, blends: compositor.is_some(), animates: true })
    }

    fn show(&mut self, mut before: &[Piece], after: &[Piece]) -> Result<()> {
        let circumstances = (self.compositor, self.extent);
        if std::mem::replace(&mut self.made_for, circumstances) != circumstances {
            self.rest()?;
            before = &[];
        }
        if self.compositor.is_none() && !std::mem::replace(&mut self.is_redirecting, true) {
            // Now the server keeps what we cover. Otherwise there would be a hole until its owner repainted.
            self.x.composite_redirect_subwindows(self.root, Redirect::AUTOMATIC)?;
        }
        // A compositor paints when it likes, and only the screen tells when it has.
        let changing =
            changed_areas(before, after).into_iter().filter_map(|area| area.intersection(self.extent));
        let witness = changing.min_by_key(|area| area.area()).filter(|_| self.compositor.is_some());
        let witness = witness.map(|area| (area, self.pixels(area)));

        self.x.grab_server()?;
        match self.sheet {
            Some(sheet) => self.show_on(sheet, before, after)?,
            None => self.show_apart(before, after)?,
        }
        self.x.ungrab_server()?;
        self.sync()?;

        let start = Instant::now();
        while witness.as_ref().is_some_and(|(area, old)| self.pixels(*area) == *old)
            && start.elapsed() < LONGEST_REPAINT
        {
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    }

    fn raise(&mut self) -> Result<()> {
        let stack = self.x.query_tree(self.root)?.reply()?.children;
        if !stack.ends_with(&Vec::from_iter(self.slots.iter().map(|slot| slot.window))) {
            for slot in &self.slots {
                self.x
                    .configure_window(slot.window, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?;
            }
            self.sync()?;
        }
        Ok(())
    }

    fn rest(&mut self) -> Result<()> {
        for slot in self.slots.drain(..) {
            self.x.destroy_window(slot.window)?;
        }
        if std::mem::take(&mut self.is_redirecting) {
            self.x.composite_unredirect_subwindows(self.root, Redirect::AUTOMATIC)?;
        }
        self.sync()
    }
}
