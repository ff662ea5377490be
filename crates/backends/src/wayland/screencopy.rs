//! Capture by `wlr-screencopy`.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use model::{Capture, Frame, Frames, Output, Result, Size, bail, error};
use wayland_client::Proxy;
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_frame_v1::{
    Event, Flags, ZwlrScreencopyFrameV1,
};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1 as Manager;

use super::Outputs;
use super::connection::{Handler, Owned, Wayland};
use super::shm::{Shape, Shm};
use crate::deadline::answered;

#[derive(Clone)]
pub struct Screencopy {
    wayland: Arc<Wayland>,
    outputs: Arc<Outputs>,
    shm: Arc<Shm>,
}

crate::route::route!(Screencopy, "wlr-screencopy", wayland);

impl Screencopy {
    pub fn new(wayland: &Arc<Wayland>, outputs: &Arc<Outputs>) -> Result<Arc<Self>> {
        wayland.global::<Manager>(2)?;
        Ok(Arc::new(Self {
            wayland: wayland.clone(),
            outputs: outputs.clone(),
            shm: Arc::new(Shm::new(wayland)?),
        }))
    }

    async fn copy(&self, manager: &Manager, output: &Output, cursor: bool, on_damage: bool) -> Result<Frame> {
        let (proxy, mut transform) = self.outputs.proxy(output)?;
        let (handler, mut events) = Handler::<ZwlrScreencopyFrameV1>::channel();
        let frame = manager.capture_output(cursor.into(), &proxy, &self.wayland.queue, handler);
        let refused = || error!(Unavailable, "the compositor would not capture monitor {}", output.name);

        // Declared first so that it is dropped last: the buffer must outlive the frame that refers to it.
        let buffer;
        let frame = Owned(frame, ZwlrScreencopyFrameV1::destroy);
        let mut shape = None;
        loop {
            match self.wayland.next(&mut events).await? {
                Event::Buffer { format, width, height, stride } => {
                    let format = format.into_result().ok();
                    shape = shape
                        .or(format.and_then(|format| Shape::new(Size { width, height }, stride, format)));
                    if manager.version() < 3 {
                        break;
                    }
                }
                Event::BufferDone => break,
                Event::Failed => return Err(refused()),
                _ => {}
            }
        }
        let Some(shape) = shape else {
            bail!(Unsupported, "monitor {} is offered in no pixel format that we read", output.name);
        };
        buffer = self.shm.buffer(shape)?;
        if on_damage {
            frame.0.copy_with_damage(&buffer.handle.buffer.0);
        } else {
            frame.0.copy(&buffer.handle.buffer.0);
        }
        loop {
            match self.wayland.next(&mut events).await? {
                Event::Flags { flags } if u32::from(flags) & Flags::YInvert.bits() != 0 => {
                    transform = transform.with_rows_reversed();
                }
                Event::Ready { .. } => return Ok(self.shm.frame(buffer, transform)),
                Event::Failed => return Err(refused()),
                _ => {}
            }
        }
    }
}

#[async_trait]
impl Capture for Screencopy {
    async fn watch(&self, output: &Output, cursor: bool) -> Result<Frames> {
        // Damage is counted for each manager, so watchers that shared one would hide changes from each other.
        let manager = Owned(self.wayland.bind::<Manager>(2..=3)?, Manager::destroy);
        let start = (self.clone(), manager, output.clone(), false);
        let frames = stream::try_unfold(start, move |(this, manager, output, on_damage)| async move {
            let copy = this.copy(&manager.0, &output, cursor, on_damage);
            let frame = if on_damage { copy.await } else { answered("the compositor", copy).await }?;
            Ok(Some((frame, (this, manager, output, true))))
        });
        Ok(frames.boxed())
    }
}
