//! The indicator's process. Nothing here waits for it.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::rc::Rc;

use model::Session;
use model::indicator::{LONGEST_MESSAGE, Order, Report};
use rustix::io::Errno;
use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, recv, send, socketpair};
use tokio::io::Interest;
use tokio::net::UnixDatagram;
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;

/// It ends when dropped.
pub struct Task(JoinHandle<()>);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + 'static) -> Self {
        Self(tokio::task::spawn_local(work))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// It is killed when dropped.
pub struct Helper {
    process: Child,
    socket: Rc<UnixDatagram>,
    _listener: Task,
}

pub fn command(program: &Path, session: &Session) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(&session.variables).kill_on_drop(true);
    command
}

impl Helper {
    /// `on_reports` must take all that there are.
    pub fn start(program: &Path, session: &Session, on_reports: impl Fn() + 'static) -> io::Result<Self> {
        let (ours, its) = socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        let process = command(program, session).stdin(its).stdout(Stdio::null()).spawn()?;
        rustix::io::ioctl_fionbio(&ours, true)?;
        let socket = Rc::new(UnixDatagram::from_std(ours.into())?);
        let listened = socket.clone();
        let _listener = Task::spawn(async move {
            while let Ok(readiness) = listened.ready(Interest::READABLE).await {
                let _ = listened.try_io(Interest::READABLE, || {
                    on_reports();
                    Err::<(), _>(io::ErrorKind::WouldBlock.into())
                });
                if readiness.is_read_closed() {
                    break;
                }
            }
        });
        Ok(Self { process, socket, _listener })
    }

    /// Fails if it has ended, or has let its socket fill.
    pub fn send(&self, order: &Order) -> io::Result<()> {
        Ok(send(&*self.socket, &serde_json::to_vec(order)?, SendFlags::DONTWAIT | SendFlags::NOSIGNAL)
            .map(drop)?)
    }

    /// Fails once it has ended.
    pub fn next_report(&self) -> io::Result<Option<Report>> {
        let mut packet = [0; LONGEST_MESSAGE];
        match recv(&*self.socket, &mut packet, RecvFlags::DONTWAIT) {
            Err(Errno::AGAIN) => Ok(None),
            received => Ok(Some(serde_json::from_slice(&packet[..received?.0])?)),
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.process.id().and_then(machine::Stop::of_process).is_some()
    }
}
