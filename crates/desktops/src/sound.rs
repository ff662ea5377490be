//! A private desktop's sound: a PipeWire with one sink that nobody hears, started by its first client.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::Command;

use model::{Context, Result};
use rustix::event::{PollFd, PollFlags, poll};

use crate::find_program;
use crate::folders::make_private;
use crate::site::Site;

const PIPEWIRE: &str = include_str!("../../../data/sound/pipewire.conf");
const PULSE: &str = include_str!("../../../data/sound/pulse.conf");
/// WirePlumber 0.5 reads the first, and 0.4 the others.
const NO_DEVICES: [(&str, &str); 3] = [
    ("wireplumber.conf.d/99-no-devices.conf", include_str!("../../../data/sound/wireplumber.conf")),
    (
        "main.lua.d/89-no-devices.lua",
        "alsa_monitor.enabled = false\nv4l2_monitor.enabled = false\nlibcamera_monitor.enabled = false\n",
    ),
    ("bluetooth.lua.d/90-enable-all.lua", ""),
];
/// Hands standard input over as systemd would a socket. Only a shell knows the pid before the program runs.
const ACTIVATE: &str = r#"LISTEN_PID=$$ LISTEN_FDS=1 exec "$0" "$@" 3<&0 </dev/null"#;

/// Without PipeWire the desktop is silent, and its programs still find no way to the person's devices.
pub fn offer(site: &mut Site) -> Result<()> {
    let pulse_socket = make_private(site.runtime.join("pulse"))?.join("native");
    site.session.set("PULSE_SERVER", format!("unix:{}", pulse_socket.display()));
    // Where ALSA's default is a sound card and not a sound server, there is then none.
    site.session.set("ALSA_CARD", "none");
    let (Some(pipewire), Some(wireplumber)) = (find_program("pipewire"), find_program("wireplumber")) else {
        return Ok(());
    };

    let server = |file: &str, configuration: &str| -> Result<Command> {
        let mut command = isolated(site, Path::new("/bin/sh"))?;
        command.args(["-c", ACTIVATE]).arg(&pipewire).arg("-c").arg(site.write(file, configuration)?);
        Ok(command)
    };
    for (file, content) in NO_DEVICES {
        site.write(&format!("sound/wireplumber/{file}"), content)?;
    }
    let manager = isolated(site, &wireplumber)?;
    on_first_client(&site.runtime.join("pipewire-0"), server("sound/core.conf", PIPEWIRE)?, Some(manager))?;
    on_first_client(&pulse_socket, server("sound/pulse.conf", PULSE)?, None)
}

/// Even with a shared home, the person's sound settings are neither read nor written.
fn isolated(site: &Site, program: &Path) -> Result<Command> {
    let (mut command, folder) = (site.command_in(&site.session, program)?, site.runtime.join("sound"));
    command.env("XDG_CONFIG_HOME", &folder).env("XDG_STATE_HOME", folder.join("state"));
    Ok(command)
}

fn on_first_client(socket: &Path, mut server: Command, companion: Option<Command>) -> Result<()> {
    let listener = UnixListener::bind(socket).context(format_args!("listening on {}", socket.display()))?;
    listener.set_nonblocking(true).context("preparing a socket")?;
    std::thread::spawn(move || {
        while poll(&mut [PollFd::new(&listener, PollFlags::IN)], None).is_err() {}
        server.stdin(OwnedFd::from(listener));
        // The supervisor reaps them, and dropping the command closes our end of the socket.
        [server].into_iter().chain(companion).for_each(|mut command| drop(command.spawn()));
        // They would end with this thread.
        loop {
            std::thread::park();
        }
    });
    Ok(())
}
