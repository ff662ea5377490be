//! By `wlr-layer-shell`. Each monitor has one invisible pixel of a layer, and the pieces are its subsurfaces:
//! those change together, and compositors neither arrange nor animate them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use model::Rect;
use rustix::fs::{MemfdFlags, memfd_create};
use wayland_client::globals::{GlobalList, GlobalListContents, registry_queue_init};
use wayland_client::protocol::{
    wl_buffer::WlBuffer,
    wl_compositor::WlCompositor,
    wl_output::{self, WlOutput},
    wl_region::WlRegion,
    wl_registry::{self, WlRegistry},
    wl_shm::{Format, WlShm},
    wl_shm_pool::WlShmPool,
    wl_subcompositor::WlSubcompositor,
    wl_subsurface::WlSubsurface,
    wl_surface::WlSurface,
};
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};
use wayland_protocols::wp::viewporter::client::{wp_viewport::WpViewport, wp_viewporter::WpViewporter};
use wayland_protocols::xdg::xdg_output::zv1::client::{
    zxdg_output_manager_v1::ZxdgOutputManagerV1,
    zxdg_output_v1::{self, ZxdgOutputV1},
};
use wayland_protocols_wlr::layer_shell::v1::client::{
    zwlr_layer_shell_v1::{Layer, ZwlrLayerShellV1},
    zwlr_layer_surface_v1::{self, Anchor, ZwlrLayerSurfaceV1},
};

use super::{Display, Monitor, Piece, Screen};

/// Well within the second for which the daemon waits. A layer that is configured later joins the next picture.
const CONFIGURE_WAIT: Duration = Duration::from_millis(250);

struct Output {
    proxy: WlOutput,
    logical: ZxdgOutputV1,
    bounds: Rect,
    /// The longer side of its mode, in pixels.
    longer_side: i32,
    /// Where it has a layer.
    root: Option<Root>,
}

/// By the names of their globals.
#[derive(Default)]
struct Outputs(BTreeMap<u32, Output>);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// A buffer would be a protocol error.
    Requested,
    Configured,
    Mapped,
    /// The compositor will never show it again.
    Closed,
}

struct Root {
    phase: Phase,
    layer: ZwlrLayerSurfaceV1,
    surface: WlSurface,
    buffer: WlBuffer,
    /// Stretches the pixel over the monitor, where that is needed.
    viewport: Option<WpViewport>,
}

struct Slot {
    surface: WlSurface,
    subsurface: WlSubsurface,
    viewport: WpViewport,
    buffer: WlBuffer,
    /// What the buffer was made for.
    piece: Piece,
}

impl Drop for Output {
    fn drop(&mut self) {
        self.root = None;
        self.logical.destroy();
        if self.proxy.version() >= wl_output::REQ_RELEASE_SINCE {
            self.proxy.release();
        }
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        self.viewport.take().inspect(WpViewport::destroy);
        self.layer.destroy();
        self.surface.destroy();
        self.buffer.destroy();
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.viewport.destroy();
        self.subsurface.destroy();
        self.surface.destroy();
        self.buffer.destroy();
    }
}

pub struct Layers {
    globals: GlobalList,
    events: EventQueue<Outputs>,
    queue: QueueHandle<Outputs>,
    compositor: WlCompositor,
    subcompositor: WlSubcompositor,
    shm: WlShm,
    shell: ZwlrLayerShellV1,
    viewporter: WpViewporter,
    output_manager: ZxdgOutputManagerV1,
    slots: BTreeMap<usize, Slot>,
    outputs: Outputs,
}

impl Layers {
    /// Nothing if the compositor has no layers.
    pub fn open() -> Result<Option<Self>> {
        let (globals, events) = registry_queue_init(&Connection::connect_to_env()?)?;
        let queue = events.handle();
        let Ok(shell) = globals.bind(&queue, 1..=3, ()) else { return Ok(None) };
        Ok(Some(Self {
            compositor: globals.bind(&queue, 1..=4, ()).context("wl_compositor")?,
            subcompositor: globals.bind(&queue, 1..=1, ()).context("wl_subcompositor")?,
            shm: globals.bind(&queue, 1..=1, ()).context("wl_shm")?,
            viewporter: globals.bind(&queue, 1..=1, ()).context("wp_viewporter")?,
            output_manager: globals.bind(&queue, 1..=3, ()).context("zxdg_output_manager_v1")?,
            shell,
            globals,
            events,
            queue,
            outputs: Outputs::default(),
            slots: BTreeMap::new(),
        }))
    }

    fn roundtrip(&mut self) -> Result<()> {
        Ok(self.events.roundtrip(&mut self.outputs).map(drop)?)
    }

    fn root(&self, monitor: u32) -> Option<&Root> {
        self.outputs.0.get(&monitor)?.root.as_ref()
    }

    /// Drops the layers that `is_gone` picks, after their subsurfaces.
    fn remove_roots(&mut self, is_gone: impl Fn(u32, &Root) -> bool) {
        for (&monitor, output) in &mut self.outputs.0 {
            if let Some(_root) = output.root.take_if(|root| is_gone(monitor, root)) {
                self.slots.retain(|_, slot| slot.piece.monitor != monitor);
            }
        }
    }

    fn surface_without_input(&self) -> WlSurface {
        let surface = self.compositor.create_surface(&self.queue, ());
        let nowhere = self.compositor.create_region(&self.queue, ());
        surface.set_input_region(Some(&nowhere));
        nowhere.destroy();
        surface
    }

    /// It is never written again, so there is no release to wait for.
    fn buffer(&self, width: u32, height: u32, pixels: &[u8]) -> Result<WlBuffer> {
        let mut file = File::from(memfd_create(model::indicator::PROGRAM, MemfdFlags::CLOEXEC)?);
        file.write_all(pixels)?;
        let pool = self.shm.create_pool(file.as_fd(), pixels.len() as i32, &self.queue, ());
        let (width, height) = (width as i32, height as i32);
        let buffer = pool.create_buffer(0, width, height, width * 4, Format::Argb8888, &self.queue, ());
        pool.destroy();
        Ok(buffer)
    }

    /// Hyprland neither draws nor repaints what a subsurface has outside its layer. Elsewhere a layer over the
    /// whole monitor would only be blended into every frame.
    fn clips_subsurfaces(&self) -> bool {
        self.globals
            .contents()
            .with_list(|all| all.iter().any(|global| global.interface.starts_with("hyprland_")))
    }

    fn add_root(&mut self, monitor: u32) -> Result<()> {
        let (surface, output) = (self.surface_without_input(), Some(&self.outputs.0[&monitor].proxy));
        let name = model::indicator::PROGRAM.into();
        let layer =
            self.shell.get_layer_surface(&surface, output, Layer::Overlay, name, &self.queue, monitor);
        let viewport =
            self.clips_subsurfaces().then(|| self.viewporter.get_viewport(&surface, &self.queue, ()));
        if viewport.is_some() {
            layer.set_anchor(Anchor::all());
        } else {
            layer.set_anchor(Anchor::Top | Anchor::Left);
            layer.set_size(1, 1);
        }
        layer.set_exclusive_zone(-1);
        surface.commit();
        let root =
            Root { phase: Phase::Requested, layer, surface, buffer: self.buffer(1, 1, &[0; 4])?, viewport };
        self.outputs.0.entry(monitor).and_modify(|output| output.root = Some(root));
        let deadline = Instant::now() + CONFIGURE_WAIT;
        self.roundtrip()?;
        while self.root(monitor).is_some_and(|root| root.phase == Phase::Requested)
            && Instant::now() < deadline
        {
            std::thread::sleep(Duration::from_millis(2));
            self.roundtrip()?;
        }
        Ok(())
    }

    fn place(&mut self, at: usize, piece: &Piece) -> Result<()> {
        let Some(Output { bounds, .. }) = self.outputs.0.get(&piece.monitor) else { return Ok(()) };
        let Rect { x, y, width, height } = piece.area.shifted(-bounds.x, -bounds.y);
        if self.root(piece.monitor).is_none() {
            self.add_root(piece.monitor)?;
        }
        let earlier = self.slots.remove(&at).filter(|slot| slot.piece.monitor == piece.monitor);
        let new_buffer = || self.buffer(piece.sprite.width, piece.sprite.height, &piece.sprite.pixels);
        let mut replaced = None;
        let slot = match earlier {
            Some(slot) if slot.piece.looks_like(piece) => slot,
            Some(mut slot) => {
                replaced = Some(std::mem::replace(&mut slot.buffer, new_buffer()?));
                slot.piece = piece.clone();
                slot
            }
            None => {
                let root = &self.root(piece.monitor).context("the monitor has no layer")?.surface;
                let surface = self.surface_without_input();
                let subsurface = self.subcompositor.get_subsurface(&surface, root, &self.queue, ());
                let viewport = self.viewporter.get_viewport(&surface, &self.queue, ());
                Slot { surface, subsurface, viewport, buffer: new_buffer()?, piece: piece.clone() }
            }
        };
        slot.subsurface.set_position(x, y);
        slot.viewport.set_destination(width, height);
        slot.surface.attach(Some(&slot.buffer), 0, 0);
        slot.surface.damage(0, 0, width, height);
        slot.surface.commit();
        replaced.inspect(WlBuffer::destroy);
        self.slots.insert(at, slot);
        Ok(())
    }
}

impl Display for Layers {
    fn route(&self) -> &'static str {
        "wlr-layer-shell"
    }

    fn survey(&mut self) -> Result<Screen> {
        self.roundtrip()?;
        let mut present = self.globals.contents().clone_list();
        present.retain(|global| global.interface == WlOutput::interface().name);
        let is_plugged_in = |monitor| present.iter().any(|global| global.name == monitor);
        self.remove_roots(|monitor, _| !is_plugged_in(monitor));
        self.outputs.0.retain(|monitor, _| is_plugged_in(*monitor));
        present.retain(|global| !self.outputs.0.contains_key(&global.name));
        for global in present {
            let version = global.version.min(wl_output::REQ_RELEASE_SINCE);
            let proxy = self.globals.registry().bind(global.name, version, &self.queue, global.name);
            let logical = self.output_manager.get_xdg_output(&proxy, &self.queue, global.name);
            let output = Output { proxy, logical, bounds: Rect::default(), longer_side: 0, root: None };
            self.outputs.0.insert(global.name, output);
            self.roundtrip()?;
        }
        let lit = self.outputs.0.iter().filter(|(_, output)| !output.bounds.is_empty());
        let monitors = lit.map(|(&id, &Output { bounds, longer_side, .. })| {
            let scale = f64::from(longer_side) / f64::from(bounds.width.max(bounds.height));
            Monitor { id, bounds, scale: scale.clamp(0.5, 8.0), zoom: 1.0 }
        });
        Ok(Screen { monitors: monitors.collect(), blends: true, animates: true })
    }

    fn show(&mut self, before: &[Piece], after: &[Piece]) -> Result<()> {
        self.remove_roots(|_, root| root.phase == Phase::Closed);
        for at in 0..before.len().max(after.len()) {
            // What was on a layer that has closed is placed again.
            if before.get(at) == after.get(at) && self.slots.contains_key(&at) {
                continue;
            }
            // An empty viewport is a protocol error.
            if let Some(piece) = after.get(at).filter(|piece| !piece.area.is_empty()) {
                self.place(at, piece)?;
            } else if let Some(Slot { surface, .. }) = self.slots.get(&at) {
                surface.attach(None, 0, 0);
                surface.commit();
            }
        }
        for Output { root, bounds, .. } in self.outputs.0.values_mut() {
            let Some(root) = root else { continue };
            match root.phase {
                Phase::Requested | Phase::Closed => continue,
                Phase::Configured => root.surface.attach(Some(&root.buffer), 0, 0),
                Phase::Mapped => {}
            }
            root.phase = Phase::Mapped;
            if let Some(viewport) = &root.viewport {
                viewport.set_destination(bounds.width.max(1), bounds.height.max(1));
                root.surface.damage(0, 0, 1, 1);
            }
            root.surface.commit();
        }
        self.roundtrip()
    }

    /// Any layer over a fullscreen window keeps it from being scanned out directly.
    fn rest(&mut self) -> Result<()> {
        self.remove_roots(|_, _| true);
        self.roundtrip()
    }
}

impl Dispatch<WlOutput, u32> for Outputs {
    fn event(
        all: &mut Self,
        _: &WlOutput,
        event: wl_output::Event,
        id: &u32,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let (wl_output::Event::Mode { flags, width, height, .. }, Some(output)) =
            (event, all.0.get_mut(id))
            && u32::from(flags) & wl_output::Mode::Current.bits() != 0
        {
            output.longer_side = width.max(height);
        }
    }
}

impl Dispatch<ZxdgOutputV1, u32> for Outputs {
    fn event(
        all: &mut Self,
        _: &ZxdgOutputV1,
        event: zxdg_output_v1::Event,
        id: &u32,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let Some(Output { bounds, .. }) = all.0.get_mut(id) else { return };
        match event {
            zxdg_output_v1::Event::LogicalPosition { x, y } => (bounds.x, bounds.y) = (x, y),
            zxdg_output_v1::Event::LogicalSize { width, height } => {
                *bounds = Rect { width, height, ..*bounds }
            }
            _ => {}
        }
    }
}

impl Dispatch<ZwlrLayerSurfaceV1, u32> for Outputs {
    fn event(
        all: &mut Self,
        layer: &ZwlrLayerSurfaceV1,
        event: zwlr_layer_surface_v1::Event,
        id: &u32,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let root = all.0.get_mut(id).and_then(|output| output.root.as_mut());
        let Some(root) = root.filter(|root| root.layer == *layer) else { return };
        match event {
            zwlr_layer_surface_v1::Event::Configure { serial, .. } => {
                layer.ack_configure(serial);
                if root.phase == Phase::Requested {
                    root.phase = Phase::Configured;
                }
            }
            zwlr_layer_surface_v1::Event::Closed => root.phase = Phase::Closed,
            _ => {}
        }
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for Outputs {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

delegate_noop!(Outputs: WlCompositor);
delegate_noop!(Outputs: WlRegion);
delegate_noop!(Outputs: WlShmPool);
delegate_noop!(Outputs: WlSubcompositor);
delegate_noop!(Outputs: WlSubsurface);
delegate_noop!(Outputs: WpViewport);
delegate_noop!(Outputs: WpViewporter);
delegate_noop!(Outputs: ZwlrLayerShellV1);
delegate_noop!(Outputs: ZxdgOutputManagerV1);
delegate_noop!(Outputs: ignore WlBuffer);
delegate_noop!(Outputs: ignore WlShm);
delegate_noop!(Outputs: ignore WlSurface);
