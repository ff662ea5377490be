//! Monitors by RandR, and their pixels by MIT-SHM and Damage.

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use model::{Capture, Context, Frame, Frames, Output, Outputs, PixelFormat, Rect, Result, Transform, bail};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::damage::{self, ConnectionExt as _, ReportLevel};
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::shm::ConnectionExt as _;
use x11rb::protocol::xfixes::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat, ImageOrder};

use super::connection::{Events, Server, X11, XResult, unless_refused};
use crate::shared_memory::{Buffer, Pool, anonymous_file};

/// X11 has no frames, so an application's many small drawings are gathered for this long.
const GATHERING: Duration = Duration::from_millis(4);

/// A resource on the server, freed when this is dropped.
struct Resource {
    server: Arc<Server>,
    id: u32,
    free: fn(&Server, u32),
}

impl Drop for Resource {
    fn drop(&mut self) {
        (self.free)(&self.server, self.id);
        let _ = self.server.connection.flush();
    }
}

#[derive(Clone)]
pub struct Screen {
    x: Arc<X11>,
    format: PixelFormat,
    lists_monitors: bool,
    /// None where the server cannot share memory with us, as over SSH.
    pool: Option<Arc<Pool<Resource>>>,
}

crate::route::route!(Screen, "x11", x);

/// How the server writes the root window's pixels.
#[derive(Clone, Copy)]
struct Packing {
    bits: u8,
    red_mask: u32,
    order: ImageOrder,
}

impl Packing {
    fn of_root(x: &Server) -> Option<Self> {
        let setup = x.connection.setup();
        let screen = setup.roots.iter().find(|screen| screen.root == x.root)?;
        let mut visuals = screen.allowed_depths.iter().flat_map(|depth| &depth.visuals);
        Some(Self {
            bits: setup
                .pixmap_formats
                .iter()
                .find(|format| format.depth == screen.root_depth)?
                .bits_per_pixel,
            red_mask: visuals.find(|visual| visual.visual_id == screen.root_visual)?.red_mask,
            order: setup.image_byte_order,
        })
    }

    fn format(self) -> Option<PixelFormat> {
        match self.red_mask {
            _ if self.bits != 32 || self.order != ImageOrder::LSB_FIRST => None,
            0xff_0000 => Some(PixelFormat::Bgrx),
            0xff => Some(PixelFormat::Rgbx),
            0x3ff0_0000 => Some(PixelFormat::Xrgb2101010),
            0x3ff => Some(PixelFormat::Xbgr2101010),
            _ => None,
        }
    }
}

/// Tried and not inferred, since a local socket may be one that SSH forwards.
fn shares_memory(x: &Server) -> XResult<bool> {
    let version = x.connection.shm_query_version().ok().and_then(|version| version.reply().ok());
    let passes_files = version.is_some_and(|shm| (shm.major_version, shm.minor_version) >= (1, 2))
        && rustix::net::sockopt::socket_domain(x.connection.stream()) == Ok(rustix::net::AddressFamily::UNIX);
    let Some(file) = anonymous_file().ok().filter(|file| passes_files && file.set_len(1).is_ok()) else {
        return Ok(false);
    };
    let id = x.connection.generate_id()?;
    let is_attached = unless_refused(x.connection.shm_attach_fd(id, file, false)?.check())?.is_some();
    x.connection.shm_detach(id)?.ignore_error();
    Ok(is_attached)
}

impl Screen {
    pub async fn new(x: &Arc<X11>) -> Result<Arc<Self>> {
        x.require(&[damage::X11_EXTENSION_NAME, xfixes::X11_EXTENSION_NAME]).await?;
        let asked = x.run(|x| {
            x.connection.xfixes_query_version(2, 0)?.reply()?;
            x.connection.damage_query_version(1, 1)?.reply()?;
            let randr = x.connection.randr_query_version(1, 5).ok().and_then(|version| version.reply().ok());
            let lists_monitors =
                randr.is_some_and(|randr| (randr.major_version, randr.minor_version) >= (1, 5));
            Ok((lists_monitors, shares_memory(x)?))
        });
        let (lists_monitors, shares_memory) = asked.await?;
        let Some(format) = Packing::of_root(&x.server).and_then(Packing::format) else {
            bail!(
                Unsupported,
                "capture needs an X screen of depth 24 or 30, with 32 little-endian bits a pixel"
            );
        };
        Ok(Arc::new(Self { x: x.clone(), format, lists_monitors, pool: shares_memory.then(Arc::default) }))
    }

    fn buffer(&self, pool: &Pool<Resource>, length: usize) -> Result<Buffer<Resource>> {
        if let Some(buffer) = pool.take_if(|buffer| buffer.memory.len() == length) {
            return Ok(buffer);
        }
        Buffer::new(length, |file| {
            let server = self.x.server.clone();
            let id = server.connection.generate_id().context("sharing memory")?;
            server.connection.shm_attach_fd(id, OwnedFd::from(file), false).context("sharing memory")?;
            Ok(Resource { server, id, free: |x, id| drop(x.connection.shm_detach(id)) })
        })
    }

    async fn grab(&self, area: Rect, cursor: bool) -> Result<Frame> {
        let (left, top, width, height) =
            (area.x as i16, area.y as i16, area.width as u16, area.height as u16);
        let stride = usize::from(width) * 4;
        let cursor = cursor && self.format == PixelFormat::Bgrx;
        let finish =
            move |x: &Server, pixels: &mut [u8]| if cursor { draw_cursor(x, pixels, area) } else { Ok(()) };
        let pixels = match &self.pool {
            Some(pool) => {
                let mut buffer = self.buffer(pool, stride * usize::from(height))?;
                let filled = self.x.run(move |x| {
                    let (format, segment) = (ImageFormat::Z_PIXMAP.into(), buffer.handle.id);
                    x.connection
                        .shm_get_image(x.root, left, top, width, height, !0, format, segment, 0)?
                        .reply()?;
                    finish(x, &mut buffer.memory).map(|()| buffer)
                });
                pool.lend(filled.await?)
            }
            None => {
                let sent = self.x.run(move |x| {
                    let image = x.connection.get_image(
                        ImageFormat::Z_PIXMAP,
                        x.root,
                        left,
                        top,
                        width,
                        height,
                        !0,
                    )?;
                    let mut pixels = image.reply()?.data;
                    finish(x, &mut pixels).map(|()| pixels)
                });
                sent.await?.into()
            }
        };
        Ok(Frame { size: area.size(), stride, format: self.format, transform: Transform::default(), pixels })
    }

    async fn grab_after_damage(
        &self,
        damage: u32,
        events: &mut Events,
        area: Rect,
        cursor: bool,
    ) -> Result<Frame> {
        events
            .next_or_loss(|event| matches!(event, Event::DamageNotify(notice) if notice.damage == damage))
            .await?;
        tokio::time::sleep(GATHERING).await;
        self.x
            .run(move |x| Ok(x.connection.damage_subtract(damage, x11rb::NONE, x11rb::NONE).map(drop)?))
            .await?;
        self.grab(area, cursor).await
    }
}

fn draw_cursor(x: &Server, pixels: &mut [u8], area: Rect) -> XResult<()> {
    // The server answers with an error while it shows no cursor.
    let Some(cursor) = unless_refused(x.connection.xfixes_get_cursor_image()?.reply())? else {
        return Ok(());
    };
    let (left, top) =
        (i32::from(cursor.x) - i32::from(cursor.xhot), i32::from(cursor.y) - i32::from(cursor.yhot));
    let placed = Rect::new(left, top, cursor.width.into(), cursor.height.into());
    let Some(shown) = placed.intersection(area) else { return Ok(()) };
    for y in shown.y..shown.bottom() {
        for x in shown.x..shown.right() {
            let over = cursor.cursor_image[((y - top) * placed.width + x - left) as usize].to_le_bytes();
            let under = &mut pixels[((y - area.y) * area.width + x - area.x) as usize * 4..][..3];
            for (under, premultiplied) in under.iter_mut().zip(over) {
                *under =
                    premultiplied.saturating_add((u16::from(*under) * u16::from(255 - over[3]) / 255) as u8);
            }
        }
    }
    Ok(())
}

#[async_trait]
impl Outputs for Screen {
    async fn outputs(&self) -> Result<Vec<Output>> {
        let lists_monitors = self.lists_monitors;
        self.x
            .run(move |x| {
                let root = x.connection.get_geometry(x.root)?;
                let monitors = match lists_monitors {
                    true => x.connection.randr_get_monitors(x.root, true)?.reply()?.monitors,
                    false => Vec::new(),
                };
                let root = root.reply().map(|root| Rect::new(0, 0, root.width.into(), root.height.into()))?;
                if monitors.is_empty() {
                    return Ok(vec![Output { name: "screen".into(), bounds: root, scale: 1.0 }]);
                }
                let names: Vec<_> =
                    monitors.iter().map(|monitor| x.connection.get_atom_name(monitor.name)).collect();
                let mut outputs = Vec::new();
                for (monitor, name) in monitors.iter().zip(names) {
                    let bounds = Rect::new(
                        monitor.x.into(),
                        monitor.y.into(),
                        monitor.width.into(),
                        monitor.height.into(),
                    );
                    let name = String::from_utf8_lossy(&name?.reply()?.name).into();
                    outputs.extend(bounds.intersection(root).map(|bounds| Output {
                        name,
                        bounds,
                        scale: 1.0,
                    }));
                }
                Ok(outputs)
            })
            .await
    }
}

#[async_trait]
impl Capture for Screen {
    async fn watch(&self, output: &Output, cursor: bool) -> Result<Frames> {
        let (area, server, events) = (output.bounds, self.x.server.clone(), self.x.events());
        let damage = self
            .x
            .run(move |x| {
                let id = x.connection.generate_id()?;
                x.connection.damage_create(id, x.root, ReportLevel::NON_EMPTY)?;
                Ok(Resource { server, id, free: |x, id| drop(x.connection.damage_destroy(id)) })
            })
            .await?;
        let first = self.grab(area, cursor).await;
        let later = stream::try_unfold(
            (self.clone(), damage, events),
            move |(this, damage, mut events)| async move {
                let frame = this.grab_after_damage(damage.id, &mut events, area, cursor).await?;
                Ok(Some((frame, (this, damage, events))))
            },
        );
        Ok(stream::iter([first]).chain(later).boxed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_depth_alone_does_not_decide_the_format() {
        let usual = Packing { bits: 32, red_mask: 0xff_0000, order: ImageOrder::LSB_FIRST };
        assert_eq!(usual.format(), Some(PixelFormat::Bgrx));
        assert_eq!(Packing { red_mask: 0xff, ..usual }.format(), Some(PixelFormat::Rgbx));
        assert_eq!(Packing { bits: 24, ..usual }.format(), None);
        assert_eq!(Packing { order: ImageOrder::MSB_FIRST, ..usual }.format(), None);
    }
}
