//! What the default output plays.

use std::os::fd::OwnedFd;
use std::time::Duration;

use model::{Context, Result, Session, bail};
use pipewire::context::ContextRc;
use pipewire::main_loop::MainLoopRc;
use pipewire::properties::properties;
use pipewire::spa::buffer::Data;
use pipewire::spa::pod::Pod;
use pipewire::spa::utils::Direction;
use pipewire::stream::{StreamFlags, StreamRc, StreamState};
use tokio::sync::mpsc;

use super::format;
use crate::deadline::answered;
use crate::sharing::refusal;

const RATE: u32 = 16_000;
const ATTEMPT: &str = "connecting to PipeWire, which carries the sound";

/// Ends the thread, however the call does.
struct Listening(pipewire::channel::Sender<()>);

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.0.send(());
    }
}

/// Mono, at 16 kHz.
pub async fn hear(session: &Session, length: Duration) -> Result<Vec<f32>> {
    let remote = std::os::unix::net::UnixStream::connect(super::socket(session).unwrap_or_default());
    let remote = remote.context(ATTEMPT)?.into();
    let ((end, ended), (chunks, mut heard)) = (pipewire::channel::channel(), mpsc::unbounded_channel());
    let _listening = Listening(end);
    let run = move || {
        if let Err(error) = read_stream(remote, chunks, ended) {
            tracing::warn!(%error, "could not read the sound");
        }
    };
    std::thread::Builder::new().name("sound".into()).spawn(run).context("starting a thread")?;

    let (wanted, mut samples) = ((length.as_secs_f64() * f64::from(RATE)) as usize, Vec::new());
    while samples.len() < wanted {
        refusal::check(session)?;
        match answered("PipeWire's default output", async { Ok(heard.recv().await) }).await? {
            Some(chunk) => samples.extend(chunk),
            None => bail!(Unavailable, "PipeWire has no output to listen to"),
        }
    }
    samples.truncate(wanted);
    Ok(samples)
}

fn samples_in(data: &mut Data) -> Option<Vec<f32>> {
    let (offset, size) = (data.chunk().offset() as usize, data.chunk().size() as usize);
    let (samples, _) = data.data()?.get(offset..)?.get(..size)?.as_chunks();
    Some(samples.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect())
}

fn read_stream(
    remote: OwnedFd,
    chunks: mpsc::UnboundedSender<Vec<f32>>,
    ended: pipewire::channel::Receiver<()>,
) -> Result<()> {
    let main_loop = MainLoopRc::new(None).context(ATTEMPT)?;
    let core = ContextRc::new(&main_loop, None).and_then(|context| context.connect_fd_rc(remote, None));
    let properties = properties! {
        "media.type" => "Audio",
        "media.category" => "Capture",
        // The session manager then links it to an output's monitor, and never to a microphone.
        "stream.capture.sink" => "true",
        // Nor does it restore a source or a volume that was once chosen for a stream of this name.
        "state.restore-target" => "false",
        "state.restore-props" => "false",
    };
    let stream = StreamRc::new(core.context(ATTEMPT)?, "computer-use", properties).context(ATTEMPT)?;
    let failing = main_loop.clone();
    let _listener = stream
        .add_local_listener_with_user_data(chunks)
        .state_changed(move |_, _, _, state| {
            if matches!(state, StreamState::Error(_) | StreamState::Unconnected) {
                failing.quit();
            }
        })
        .process(|stream, chunks| {
            while let Some(mut buffer) = stream.dequeue_buffer() {
                let _ = chunks.send(buffer.datas_mut().first_mut().and_then(samples_in).unwrap_or_default());
            }
        })
        .register()
        .context(ATTEMPT)?;

    let wanted = format::mono_floats(RATE)?;
    let flags = StreamFlags::AUTOCONNECT | StreamFlags::MAP_BUFFERS;
    stream
        .connect(Direction::Input, None, flags, &mut Vec::from_iter(Pod::from_bytes(&wanted)))
        .context(ATTEMPT)?;
    let ending = main_loop.clone();
    let _ended = ended.attach(main_loop.loop_(), move |()| ending.quit());
    main_loop.run();
    Ok(())
}
