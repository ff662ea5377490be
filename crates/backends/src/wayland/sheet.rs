//! A see-through surface over one monitor, shown for a moment to learn what no protocol tells.

use std::sync::Arc;

use model::{Result, Size, error};
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_output::WlOutput;
use wayland_client::protocol::wl_shm::Format;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_protocols::wp::viewporter::client::{wp_viewport::WpViewport, wp_viewporter::WpViewporter};
use wayland_protocols::xdg::shell::client::xdg_surface::XdgSurface;
use wayland_protocols::xdg::shell::client::xdg_toplevel::XdgToplevel;
use wayland_protocols::xdg::shell::client::xdg_wm_base::XdgWmBase;
use wayland_protocols::xdg::shell::client::{xdg_surface, xdg_wm_base};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{Layer, ZwlrLayerShellV1};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_surface_v1::{
    self as layer_surface, Anchor, KeyboardInteractivity, ZwlrLayerSurfaceV1,
};

use super::connection::{Handler, Owned, Wayland};
use super::shm::{Shape, Shared, Shm};
use crate::deadline::answered;
use crate::shared_memory::Buffer;

pub const NAME: &str = "computer-use-sheet";
/// Blue, green, red and alpha, premultiplied.
pub type Colour = [u8; 4];
pub const CLEAR: Colour = [0; 4];

/// What makes the surface a window or a layer. It is dropped before the surface.
type Role = Box<dyn Send + Sync>;

pub struct Sheet {
    _role: Role,
    _viewport: Owned<WpViewport>,
    surface: Owned<WlSurface>,
    buffers: Vec<Buffer<Shared>>,
    shm: Shm,
    wayland: Arc<Wayland>,
}

impl Sheet {
    /// A fullscreen window, over which another can be raised.
    pub async fn window(wayland: &Arc<Wayland>, output: &WlOutput, size: Size) -> Result<Self> {
        let surface = new_surface(wayland)?;
        let shell = Arc::new(std::sync::OnceLock::<XdgWmBase>::new());
        let pinged = Arc::downgrade(&shell);
        let on_ping = Handler::<XdgWmBase>::new(move |event| {
            if let (xdg_wm_base::Event::Ping { serial }, Some(shell)) = (event, pinged.upgrade()) {
                shell.get().inspect(|shell| shell.pong(serial));
            }
        });
        let base: XdgWmBase = wayland.bind_global(&wayland.global::<XdgWmBase>(1)?, 1, on_ping);
        let base = Owned(shell.get_or_init(|| base).clone(), XdgWmBase::destroy);
        let (handler, mut events) = Handler::channel();
        let window = Owned(base.0.get_xdg_surface(&surface.0, &wayland.queue, handler), XdgSurface::destroy);
        let toplevel = Owned(window.0.get_toplevel(&wayland.queue, Handler::ignore()), XdgToplevel::destroy);
        toplevel.0.set_app_id(NAME.into());
        toplevel.0.set_fullscreen(Some(output));
        surface.0.commit();
        if let xdg_surface::Event::Configure { serial } =
            answered("the compositor", wayland.next(&mut events)).await?
        {
            window.0.ack_configure(serial);
        }
        Self::show(wayland, surface, Box::new((toplevel, window, base, shell)), size).await
    }

    /// Above all windows, with the pointer and the keyboard. As a layer where it can be, which moves no tile.
    pub async fn in_front(
        wayland: &Arc<Wayland>,
        output: &WlOutput,
        size: Size,
        keyboard: bool,
    ) -> Result<Self> {
        let Ok(shell) = wayland.bind::<ZwlrLayerShellV1>(3..=3) else {
            return Self::window(wayland, output, size).await;
        };
        let (shell, surface) = (Owned(shell, ZwlrLayerShellV1::destroy), new_surface(wayland)?);
        let (handler, mut events) = Handler::channel();
        let layer = shell.0.get_layer_surface(
            &surface.0,
            Some(output),
            Layer::Overlay,
            NAME.into(),
            &wayland.queue,
            handler,
        );
        let layer = Owned(layer, ZwlrLayerSurfaceV1::destroy);
        layer.0.set_anchor(Anchor::all());
        layer.0.set_exclusive_zone(-1);
        if keyboard {
            layer.0.set_keyboard_interactivity(KeyboardInteractivity::Exclusive);
        }
        surface.0.commit();
        match answered("the compositor", wayland.next(&mut events)).await? {
            layer_surface::Event::Configure { serial, .. } => layer.0.ack_configure(serial),
            _ => return Err(error!(Unavailable, "the compositor would not show a layer")),
        }
        Self::show(wayland, surface, Box::new((layer, shell)), size).await
    }

    async fn show(wayland: &Arc<Wayland>, surface: Owned<WlSurface>, role: Role, size: Size) -> Result<Self> {
        let viewporter = Owned(wayland.bind::<WpViewporter>(1..=1)?, WpViewporter::destroy);
        let viewport = viewporter.0.get_viewport(&surface.0, &wayland.queue, Handler::ignore());
        // A side of zero would end the connection.
        viewport.set_destination(size.width.max(1) as i32, size.height.max(1) as i32);
        let mut sheet = Self {
            _role: role,
            _viewport: Owned(viewport, WpViewport::destroy),
            surface,
            buffers: Vec::new(),
            shm: Shm::new(wayland)?,
            wayland: wayland.clone(),
        };
        sheet.paint(CLEAR).await?;
        Ok(sheet)
    }

    pub async fn paint(&mut self, colour: Colour) -> Result<()> {
        // Stretched from a single pixel, it would fade towards its sides under some renderers.
        let size = Size { width: 256, height: 256 };
        let mut buffer =
            self.shm.buffer(Shape::packed(size, Format::Argb8888).expect("a format that we read"))?;
        buffer.memory.as_chunks_mut().0.fill(colour);
        self.surface.0.attach(Some(&buffer.handle.buffer.0), 0, 0);
        self.surface.0.damage(0, 0, i32::MAX, i32::MAX);
        self.surface.0.commit();
        self.buffers.push(buffer);
        self.wayland.roundtrip().await
    }
}

fn new_surface(wayland: &Wayland) -> Result<Owned<WlSurface>> {
    let compositor: WlCompositor = wayland.shared(1)?;
    Ok(Owned(compositor.create_surface(&wayland.queue, Handler::ignore()), WlSurface::destroy))
}
