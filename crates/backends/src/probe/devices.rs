//! The last resorts, for what the compositor and the portal do not offer or the settings ask for.

use std::sync::Arc;

use model::settings::Preference;
use model::{Blocker, Capabilities, Found, Keyboard, Pointer, Result, Session, Settings, bail};

use super::found;
use crate::devices::{AbsolutePointer, DeviceKeyboard, RelativePointer, Seat, Uinput, Ydotoold};
use crate::selkies::{self, Pixelflux};
use crate::wayland::{Outputs, Wayland};

type Input = (Arc<dyn Pointer>, Arc<dyn Keyboard>);

pub async fn with_last_resorts(
    session: &Session,
    settings: &Settings,
    mut routes: Capabilities,
) -> Capabilities {
    // These reach the real seat, never a private desktop.
    if session.private.is_some() {
        return routes;
    }
    let forced = match settings.routes.prefer {
        Preference::Uinput => uinput(session).await,
        Preference::Ydotoold => ydotoold(session).await,
        // Who asks for the portal's consent gets no silent route in its place.
        Preference::Portal => return routes,
        Preference::Direct => {
            add_pixelflux(session, &mut routes);
            return add_devices(session, routes).await;
        }
    };
    routes.pointer = forced.clone().map(|(pointer, _)| pointer);
    routes.keyboard = forced.map(|(_, keyboard)| keyboard);
    routes
}

fn add_pixelflux(session: &Session, routes: &mut Capabilities) {
    const FIX: &str = "Set PIXELFLUX_CU and PIXELFLUX_CU_TOKEN as the container's Selkies service has them.";
    let (Some(server), Ok(outputs)) = (Pixelflux::of(session), routes.outputs.clone()) else { return };
    let input = found(server.clone().map(|server| Arc::new(selkies::Input::new(server, outputs))), FIX);
    fill(&mut routes.capture, found(server.map(|server| Arc::new(server) as _), FIX));
    fill(&mut routes.pointer, input.clone().map(|input| input as _));
    fill(&mut routes.keyboard, input.map(|input| input as _));
}

async fn add_devices(session: &Session, mut routes: Capabilities) -> Capabilities {
    if routes.outputs.is_err()
        || session.wayland_socket().is_none()
        || routes.pointer.is_ok() && routes.keyboard.is_ok()
    {
        return routes;
    }
    let input = match uinput(session).await {
        Err(blocker) => ydotoold(session).await.map_err(|_| blocker),
        input => input,
    };
    fill(&mut routes.pointer, input.clone().map(|(pointer, _)| pointer));
    fill(&mut routes.keyboard, input.map(|(_, keyboard)| keyboard));
    routes
}

/// If the last resort is missing too, both reasons are told.
fn fill<T: ?Sized>(route: &mut Found<T>, last_resort: Found<T>) {
    if let Err(first) = route {
        *route = last_resort
            .map_err(|last| Blocker { problem: format!("{}; {}", first.problem, last.problem), ..last });
    }
}

async fn seat(session: &Session) -> Result<Seat> {
    let Some(socket) = session.wayland_socket() else {
        bail!(Unsupported, "kernel input devices are for Wayland, and X11 has XTEST; remove routes.prefer");
    };
    let wayland = Wayland::connect(&socket).await?;
    Ok(Seat { outputs: Outputs::new(&wayland)?, wayland })
}

async fn uinput(session: &Session) -> Result<Input, Blocker> {
    const FIX: &str = "Load the uinput module, install 70-computer-use-uinput.rules, join the group uinput and log in again.";
    let devices = seat(session).await.and_then(|seat| {
        let keyboard = DeviceKeyboard::new(Uinput::keyboard(&seat)?, &seat);
        Ok((Arc::new(AbsolutePointer::new(&seat)?) as _, Arc::new(keyboard) as _))
    });
    devices.map_err(|error| Blocker::new(error, FIX).on_nixos("uinput.enable"))
}

async fn ydotoold(session: &Session) -> Result<Input, Blocker> {
    const FIX: &str = "Start ydotoold with a socket that you may write to, and name it in YDOTOOL_SOCKET.";
    let devices = seat(session).await.and_then(|seat| {
        let keyboard = DeviceKeyboard::new(Ydotoold::find(session)?, &seat);
        Ok((Arc::new(RelativePointer::new(Ydotoold::find(session)?, &seat)) as _, Arc::new(keyboard) as _))
    });
    devices.map_err(|error| Blocker::new(error, FIX).on_nixos("ydotoold.enable"))
}
