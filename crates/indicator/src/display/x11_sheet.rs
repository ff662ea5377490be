//! All the pieces on one clear window, for picom on an X server that renders in software.
//!
//! picom's `xrender` backend limits its copy of the wallpaper by a clip on the source, which such a server ignores.
//! So a frame that changes several places has wallpaper over all that lies between them. Whatever happens to one
//! window, even its end when we are killed, is a single rectangle, with nothing between.

use anyhow::{Context, Result};
use model::Rect;
use x11rb::protocol::render::{Color, ConnectionExt as _, PictOp, Pictformat, PictureWrapper};
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt as _, CreateGCAux, Drawable, GcontextWrapper, ImageFormat, PixmapWrapper,
    Rectangle, Window,
};
use x11rb::rust_connection::RustConnection;

use super::Piece;

pub const DEPTH: u8 = 32;

/// A pixmap with those premultiplied pixels.
pub fn upload<'x>(
    x: &'x RustConnection,
    on_screen_of: Window,
    (width, height): (u32, u32),
    pixels: &[u8],
) -> Result<PixmapWrapper<&'x RustConnection>> {
    let (width, height) = (width as u16, height as u16);
    let image = PixmapWrapper::create_pixmap(x, DEPTH, on_screen_of, width, height)?;
    let context = GcontextWrapper::create_gc(x, image.pixmap(), &CreateGCAux::new())?;
    x.put_image(
        ImageFormat::Z_PIXMAP,
        image.pixmap(),
        context.gcontext(),
        width,
        height,
        0,
        0,
        0,
        DEPTH,
        pixels,
    )?;
    Ok(image)
}

fn rectangle(Rect { x, y, width, height }: Rect) -> Rectangle {
    Rectangle { x: x as i16, y: y as i16, width: width as u16, height: height as u16 }
}

#[derive(Clone, Copy)]
pub struct Sheet {
    format: Pictformat,
}

impl Sheet {
    /// Nothing where separate windows do, since a compositor may blur all that is behind this one.
    pub fn if_needed(x: &RustConnection, compositor: Window) -> Result<Option<Self>> {
        let mark = x.intern_atom(false, b"COMPTON_VERSION")?.reply()?.atom;
        let version = x.get_property(false, compositor, mark, AtomEnum::ANY, 0, 1)?.reply();
        if !version.is_ok_and(|version| version.type_ != x11rb::NONE) {
            return Ok(None);
        }
        let formats = x.render_query_pict_formats()?.reply()?.formats;
        let argb = formats.iter().find(|format| {
            let parts = format.direct;
            (format.depth, parts.alpha_mask, parts.alpha_shift, parts.red_shift) == (DEPTH, 0xff, 24, 16)
        });
        let sheet = Self { format: argb.context("the X server has no alpha")?.id };
        Ok(sheet.is_source_clip_ignored(x, compositor)?.then_some(sheet))
    }

    fn picture(self, x: &RustConnection, of: Drawable) -> Result<PictureWrapper<&RustConnection>> {
        Ok(PictureWrapper::create_picture(x, of, self.format, &Default::default())?)
    }

    fn is_source_clip_ignored(self, x: &RustConnection, window: Window) -> Result<bool> {
        let (white, clear) = (upload(x, window, (2, 1), &[0xff; 8])?, upload(x, window, (2, 1), &[0; 8])?);
        let (source, target) = (self.picture(x, white.pixmap())?, self.picture(x, clear.pixmap())?);
        x.render_set_picture_clip_rectangles(source.picture(), 0, 0, &[rectangle(Rect::new(0, 0, 1, 1))])?;
        x.render_composite(
            PictOp::SRC,
            source.picture(),
            x11rb::NONE,
            target.picture(),
            0,
            0,
            0,
            0,
            0,
            0,
            2,
            1,
        )?;
        Ok(x.get_image(ImageFormat::Z_PIXMAP, clear.pixmap(), 1, 0, 1, 1, !0)?.reply()?.data != [0; 4])
    }

    /// Redraws `area` of a window that covers the screen.
    pub fn draw(self, x: &RustConnection, window: Window, area: Rect, pieces: &[Piece]) -> Result<()> {
        let target = self.picture(x, window)?;
        x.render_set_picture_clip_rectangles(target.picture(), 0, 0, &[rectangle(area)])?;
        x.render_fill_rectangles(PictOp::SRC, target.picture(), Color::default(), &[rectangle(area)])?;
        for Piece { area, sprite, .. } in
            pieces.iter().filter(|piece| piece.area.intersection(area).is_some())
        {
            let image = upload(x, window, (sprite.width, sprite.height), &sprite.pixels)?;
            let source = self.picture(x, image.pixmap())?;
            let (from, to) = (source.picture(), target.picture());
            let Rectangle { x: left, y: top, width, height } = rectangle(*area);
            x.render_composite(PictOp::OVER, from, x11rb::NONE, to, 0, 0, 0, 0, left, top, width, height)?;
        }
        Ok(())
    }
}
