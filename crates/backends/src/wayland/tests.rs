//! What the protocols allow and no compositor does on demand, against a stand-in.

use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use model::{Code, Frame, Outputs as _, Result, Route, Windows};
use parking_lot::Mutex;
use wayland_protocols::ext::data_control::v1::server::ext_data_control_manager_v1::{
    self as clipboards, ExtDataControlManagerV1 as Clipboards,
};
use wayland_protocols::ext::image_capture_source::v1::server::ext_output_image_capture_source_manager_v1::{
    self as sources, ExtOutputImageCaptureSourceManagerV1 as Sources,
};
use wayland_protocols::ext::image_copy_capture::v1::server::{
    ext_image_copy_capture_frame_v1::{self as frame, ExtImageCopyCaptureFrameV1 as Copy, FailureReason},
    ext_image_copy_capture_manager_v1::{self as captures, ExtImageCopyCaptureManagerV1 as Captures},
    ext_image_copy_capture_session_v1::{self as session, ExtImageCopyCaptureSessionV1 as Session},
};
use wayland_protocols::xdg::xdg_output::zv1::server::zxdg_output_manager_v1::{
    self as logical, ZxdgOutputManagerV1 as LogicalOutputs,
};
use wayland_protocols_wlr::foreign_toplevel::v1::server::zwlr_foreign_toplevel_manager_v1::ZwlrForeignToplevelManagerV1 as Toplevels;
use wayland_server::protocol::wl_output::WlOutput;
use wayland_server::protocol::wl_seat::WlSeat;
use wayland_server::protocol::wl_shm::{self, Format, WlShm};
use wayland_server::protocol::wl_shm_pool::{self, WlShmPool};
use wayland_server::{
    Client, DataInit, Dispatch, Display, DisplayHandle, GlobalDispatch, ListeningSocket, New, Resource,
};

use super::shm::Shm;
use super::{ForeignToplevels, Outputs, Wayland};

#[derive(Default)]
struct Compositor {
    /// How the next frames fail, last first.
    failures: Vec<FailureReason>,
    shm_bindings: usize,
    toplevels: Option<Toplevels>,
}

/// What an object does with its requests.
struct Serve<I: Resource>(fn(&mut Compositor, &I, I::Request, &mut DataInit<Compositor>));

fn inert<I: Resource>() -> Serve<I> {
    Serve(|_, _, _, _| {})
}

impl<I: Resource + 'static> Dispatch<I, Serve<I>> for Compositor {
    fn request(
        state: &mut Self,
        _: &Client,
        object: &I,
        request: I::Request,
        serve: &Serve<I>,
        _: &DisplayHandle,
        init: &mut DataInit<Self>,
    ) {
        serve.0(state, object, request, init);
    }
}

struct Bind<I>(fn(&mut Compositor, New<I>, &mut DataInit<Compositor>));

impl<I: Resource + 'static> GlobalDispatch<I, Bind<I>> for Compositor {
    fn bind(
        state: &mut Self,
        _: &DisplayHandle,
        _: &Client,
        new: New<I>,
        bind: &Bind<I>,
        init: &mut DataInit<Self>,
    ) {
        bind.0(state, new, init);
    }
}

const POOL: Serve<WlShmPool> = Serve(|_, _, request, init| {
    if let wl_shm_pool::Request::CreateBuffer { id, .. } = request {
        init.init(id, inert());
    }
});
const SHM: Serve<WlShm> = Serve(|_, _, request, init| {
    if let wl_shm::Request::CreatePool { id, .. } = request {
        init.init(id, POOL);
    }
});
const LOGICAL_OUTPUTS: Serve<LogicalOutputs> = Serve(|_, _, request, init| {
    if let logical::Request::GetXdgOutput { id, .. } = request {
        init.init(id, inert());
    }
});
const SOURCES: Serve<Sources> = Serve(|_, _, request, init| {
    if let sources::Request::CreateSource { source, .. } = request {
        init.init(source, inert());
    }
});
const COPY: Serve<Copy> = Serve(|state, copy, request, _| {
    if matches!(request, frame::Request::Capture) {
        state.failures.pop().map_or_else(|| copy.ready(), |reason| copy.failed(reason));
    }
});
const SESSION: Serve<Session> = Serve(|_, _, request, init| {
    if let session::Request::CreateFrame { frame } = request {
        init.init(frame, COPY);
    }
});
const CAPTURES: Serve<Captures> = Serve(|_, _, request, init| {
    if let captures::Request::CreateSession { session, .. } = request {
        let session = init.init(session, SESSION);
        session.buffer_size(8, 4);
        session.shm_format(Format::Xrgb8888);
        session.done();
    }
});
const CLIPBOARDS: Serve<Clipboards> = Serve(|_, _, request, init| match request {
    clipboards::Request::GetDataDevice { id, .. } => init.init(id, inert()).finished(),
    clipboards::Request::CreateDataSource { id } => drop(init.init(id, inert())),
    _ => {}
});

fn serve(socket: &ListeningSocket, compositor: &Arc<Mutex<Compositor>>) {
    let mut display = Display::<Compositor>::new().unwrap();
    let mut handle = display.handle();
    macro_rules! offer {
        ($interface:ty, $bind:expr) => {
            handle.create_global::<Compositor, $interface, _>(
                <$interface>::interface().version,
                Bind::<$interface>($bind),
            )
        };
    }
    offer!(WlSeat, |_, new, init| drop(init.init(new, inert())));
    offer!(WlOutput, |_, new, init| drop(init.init(new, inert())));
    offer!(LogicalOutputs, |_, new, init| drop(init.init(new, LOGICAL_OUTPUTS)));
    offer!(Sources, |_, new, init| drop(init.init(new, SOURCES)));
    offer!(Captures, |_, new, init| drop(init.init(new, CAPTURES)));
    offer!(Clipboards, |_, new, init| drop(init.init(new, CLIPBOARDS)));
    offer!(Toplevels, |state, new, init| state.toplevels = Some(init.init(new, inert())));
    offer!(WlShm, |state, new, init| {
        state.shm_bindings += 1;
        init.init(new, SHM);
    });
    while Arc::strong_count(compositor) > 1 {
        if let Some(stream) = socket.accept().unwrap() {
            handle.insert_client(stream, Arc::new(())).unwrap();
        }
        display.dispatch_clients(&mut compositor.lock()).unwrap();
        display.flush_clients().unwrap();
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The compositor ends when its state is dropped.
async fn connect() -> (Arc<Wayland>, Arc<Mutex<Compositor>>) {
    let (folder, compositor) = (tempfile::tempdir().unwrap(), Arc::<Mutex<Compositor>>::default());
    let path = folder.path().join("wayland-1");
    let (socket, served) = (ListeningSocket::bind_absolute(path.clone()).unwrap(), compositor.clone());
    std::thread::spawn(move || serve(&socket, &served));
    (Wayland::connect(&path).await.unwrap(), compositor)
}

async fn frame_after(failures: &[FailureReason]) -> Result<Frame> {
    let (wayland, compositor) = connect().await;
    compositor.lock().failures = failures.into();
    let outputs = Outputs::new(&wayland)?;
    let mut frames = super::capture(&wayland, &outputs)?.watch(&outputs.outputs().await?[0], false).await?;
    Ok(frames.try_next().await?.unwrap())
}

#[tokio::test]
async fn a_failed_frame_is_tried_again_but_not_for_ever() {
    let frame = frame_after(&[FailureReason::Unknown, FailureReason::BufferConstraints]).await.unwrap();
    assert_eq!((frame.size.width, frame.size.height), (8, 4));
    for failures in [&[FailureReason::Stopped][..], &[FailureReason::BufferConstraints; 100]] {
        assert_eq!(frame_after(failures).await.unwrap_err().code, Code::Unavailable);
    }
}

#[tokio::test]
async fn a_withdrawn_clipboard_is_neither_empty_nor_written() {
    let (wayland, _compositor) = connect().await;
    let clipboard = super::data_control(&wayland).unwrap();
    assert_eq!(clipboard.types().await.unwrap_err().code, Code::Unavailable);
    let offered = clipboard.offer(vec![("text/plain".into(), "text".into())]).await;
    assert_eq!(offered.unwrap_err().code, Code::Unavailable);
    assert!(!clipboard.is_connected() && wayland.is_connected());
}

#[tokio::test]
async fn a_withdrawn_list_of_windows_is_not_an_empty_one() {
    let (wayland, compositor) = connect().await;
    let windows = ForeignToplevels::new(&wayland, &Outputs::new(&wayland).unwrap(), None).unwrap();
    assert_eq!(windows.list().await.unwrap(), []);
    compositor.lock().toplevels.take().unwrap().finished();
    assert_eq!(windows.list().await.unwrap_err().code, Code::Unavailable);
    assert!(!windows.is_connected() && wayland.is_connected());
}

#[tokio::test]
async fn what_cannot_be_destroyed_is_bound_once() {
    let (wayland, compositor) = connect().await;
    for _ in 0..3 {
        Shm::new(&wayland).unwrap();
    }
    wayland.roundtrip().await.unwrap();
    assert_eq!(compositor.lock().shm_bindings, 1);
}
