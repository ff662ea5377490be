//! Capture of monitors and single windows by `ext-image-copy-capture`.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use model::{Capture, Frame, Frames, Output, Result, Size, Transform, Window, bail, error};
use tokio::sync::mpsc::UnboundedReceiver;
use wayland_client::WEnum;
use wayland_client::protocol::wl_shm::Format;
use wayland_protocols::ext::image_capture_source::v1::client::{
    ext_foreign_toplevel_image_capture_source_manager_v1::ExtForeignToplevelImageCaptureSourceManagerV1 as WindowSources,
    ext_image_capture_source_v1::ExtImageCaptureSourceV1 as Source,
    ext_output_image_capture_source_manager_v1::ExtOutputImageCaptureSourceManagerV1 as OutputSources,
};
use wayland_protocols::ext::image_copy_capture::v1::client::{
    ext_image_copy_capture_frame_v1::{self as frame, ExtImageCopyCaptureFrameV1, FailureReason},
    ext_image_copy_capture_manager_v1::{ExtImageCopyCaptureManagerV1 as Manager, Options},
    ext_image_copy_capture_session_v1::{self as session, ExtImageCopyCaptureSessionV1},
};

use super::Outputs;
use super::connection::{Handler, Owned, Wayland};
use super::shm::{Shape, Shm};
use super::toplevel_list::ToplevelList;
use crate::deadline::answered;

/// A frame may fail for a passing reason, such as a change of size.
const ATTEMPTS: usize = 5;

pub struct ImageCopy {
    wayland: Arc<Wayland>,
    outputs: Arc<Outputs>,
    shm: Arc<Shm>,
    manager: Manager,
    output_sources: OutputSources,
    window_sources: Option<(WindowSources, ToplevelList)>,
}

crate::route::route!(ImageCopy, "ext-image-copy-capture", wayland);

impl ImageCopy {
    pub fn new(wayland: &Arc<Wayland>, outputs: &Arc<Outputs>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            manager: wayland.bind(1..=1)?,
            output_sources: wayland.bind(1..=1)?,
            window_sources: wayland.bind(1..=1).and_then(|it| Ok((it, ToplevelList::new(wayland)?))).ok(),
            shm: Arc::new(Shm::new(wayland)?),
            wayland: wayland.clone(),
            outputs: outputs.clone(),
        }))
    }

    fn start(&self, source: Source, cursor: bool) -> Session {
        let (handler, events) = Handler::channel();
        let options = if cursor { Options::PaintCursors } else { Options::empty() };
        let session = self.manager.create_session(&source, options, &self.wayland.queue, handler);
        Session {
            session: Owned(session, ExtImageCopyCaptureSessionV1::destroy),
            _source: Owned(source, Source::destroy),
            events,
            shape: None,
            shm: self.shm.clone(),
            wayland: self.wayland.clone(),
        }
    }
}

struct Session {
    session: Owned<ExtImageCopyCaptureSessionV1>,
    _source: Owned<Source>,
    events: UnboundedReceiver<session::Event>,
    shape: Option<Shape>,
    shm: Arc<Shm>,
    wayland: Arc<Wayland>,
}

fn stopped() -> model::Error {
    error!(Unavailable, "the compositor stopped or refused the capture")
}

impl Session {
    /// Reads one batch of buffer constraints.
    async fn next_shape(&mut self) -> Result<Shape> {
        let (mut size, mut formats) = (Size::default(), Vec::new());
        loop {
            match self.wayland.next(&mut self.events).await? {
                session::Event::BufferSize { width, height } => size = Size { width, height },
                session::Event::ShmFormat { format: WEnum::Value(format) } => formats.push(format),
                session::Event::Stopped => return Err(stopped()),
                session::Event::Done => break,
                _ => {}
            }
        }
        formats.sort_by_key(|format| !matches!(format, Format::Xrgb8888 | Format::Xbgr8888));
        match formats.into_iter().find_map(|format| Shape::packed(size, format)) {
            Some(shape) => Ok(*self.shape.insert(shape)),
            None => bail!(Unsupported, "the capture is offered in no pixel format that we read"),
        }
    }

    /// The first frame comes at once, and each later one when something has changed.
    async fn next_frame(&mut self) -> Result<Frame> {
        for _ in 0..ATTEMPTS {
            let shape = loop {
                match self.shape.filter(|_| self.events.is_empty()) {
                    Some(shape) => break shape,
                    None => drop(self.next_shape().await?),
                }
            };
            if let Some(frame) = self.copy(shape).await? {
                return Ok(frame);
            }
            // New constraints may follow a failure, but none are promised.
            self.wayland.roundtrip().await?;
        }
        bail!(Unavailable, "the compositor failed to copy the screen {ATTEMPTS} times running")
    }

    /// Nothing if it is worth trying again.
    async fn copy(&self, shape: Shape) -> Result<Option<Frame>> {
        let buffer = self.shm.buffer(shape)?;
        let (handler, mut events) = Handler::channel();
        let frame = self.session.0.create_frame(&self.wayland.queue, handler);
        let frame = Owned(frame, ExtImageCopyCaptureFrameV1::destroy);
        frame.0.attach_buffer(&buffer.handle.buffer.0);
        // The buffer may hold any earlier frame.
        frame.0.damage_buffer(0, 0, shape.size.width as i32, shape.size.height as i32);
        frame.0.capture();
        let mut upright = Transform::default();
        loop {
            match self.wayland.next(&mut events).await? {
                frame::Event::Transform { transform } => upright = Transform::from_wayland(transform.into()),
                frame::Event::Ready => return Ok(Some(self.shm.frame(buffer, upright))),
                frame::Event::Failed { reason: WEnum::Value(FailureReason::Stopped) } => {
                    return Err(stopped());
                }
                frame::Event::Failed { .. } => return Ok(None),
                _ => {}
            }
        }
    }
}

/// Whether a frame is `bounds` at one of these scales. With a shadow or a popup it is larger by an unknown
/// amount on each side, and no position in it could be trusted.
fn shows_just(bounds: Size, frame: Size, scales: impl IntoIterator<Item = f64>) -> bool {
    let fits =
        |length: u32, pixels: u32, scale: f64| (f64::from(length) * scale - f64::from(pixels)).abs() <= 2.0;
    scales
        .into_iter()
        .any(|scale| fits(bounds.width, frame.width, scale) && fits(bounds.height, frame.height, scale))
}

#[async_trait]
impl Capture for ImageCopy {
    async fn watch(&self, output: &Output, cursor: bool) -> Result<Frames> {
        let (proxy, _) = self.outputs.proxy(output)?;
        let source = self.output_sources.create_source(&proxy, &self.wayland.queue, Handler::ignore());
        let mut session = self.start(source, cursor);
        let first = answered("the compositor", session.next_frame()).await?;
        let later =
            stream::try_unfold(session, async |mut session| Ok(Some((session.next_frame().await?, session))));
        Ok(stream::iter([Ok(first)]).chain(later).boxed())
    }

    async fn window(&self, window: &Window) -> Result<Option<Frame>> {
        let (Some((sources, list)), Some(bounds)) = (&self.window_sources, window.bounds) else {
            return Ok(None);
        };
        let outputs = model::Outputs::outputs(&*self.outputs).await?;
        let Some(handle) = list.handle_of(window) else { return Ok(None) };
        let mut session =
            self.start(sources.create_source(&handle, &self.wayland.queue, Handler::ignore()), false);
        let frame = answered("the compositor", session.next_frame()).await;
        let frame = frame.inspect_err(|error| tracing::debug!(%error, "no capture of a single window")).ok();
        let scales = outputs.iter().flat_map(|output| [output.scale, output.scale.ceil()]).chain([1.0]);
        Ok(frame.filter(|frame| shows_just(bounds.size(), frame.upright_size(), scales)))
    }
}
