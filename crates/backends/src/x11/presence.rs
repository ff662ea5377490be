//! What an X server tells of the person: the time since the last input, and the halt shortcut.

use std::sync::Arc;
use std::time::Duration;

use model::{Keysym, Result, bail};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::screensaver::ConnectionExt as _;
use x11rb::protocol::xproto::{ConnectionExt, GrabMode, ModMask};

use super::X11;

pub async fn idle_time(x: &X11) -> Result<Duration> {
    let idle = x.run(|x| Ok(x.connection.screensaver_query_info(x.root)?.reply()?.ms_since_user_input));
    Ok(Duration::from_millis(idle.await?.into()))
}

/// Takes Super+Ctrl+Escape, unless another program has it. The future calls `pressed` each time.
pub async fn grab_halt_shortcut(
    x: Arc<X11>,
    pressed: impl Fn() + Send,
) -> Result<impl Future<Output = ()> + Send> {
    let mut events = x.events();
    let is_grabbed = x.run(|x| {
        let (first, last) = (x.connection.setup().min_keycode, x.connection.setup().max_keycode);
        let mapping = x.connection.get_keyboard_mapping(first, last - first + 1)?.reply()?;
        let levels = mapping.keysyms.chunks(mapping.keysyms_per_keycode.max(1).into());
        let escapes = (first..=last).zip(levels).filter(|(_, symbols)| symbols[0] == Keysym::Escape.raw());
        // Whatever else is locked, or is held by the agent at that moment.
        let chord = u16::from(ModMask::CONTROL | ModMask::M4);
        let mut grabs = Vec::new();
        for (key, _) in escapes {
            for held in (0..256).filter(|held| held & chord == chord) {
                grabs.push(x.connection.grab_key(
                    false,
                    x.root,
                    held.into(),
                    key,
                    GrabMode::ASYNC,
                    GrabMode::ASYNC,
                )?);
            }
        }
        Ok(grabs.into_iter().map(|grab| grab.check().is_ok()).collect::<Vec<_>>().first() == Some(&true))
    });
    if !is_grabbed.await? {
        bail!(Busy, "another program has that shortcut");
    }
    Ok(async move {
        let _keeps_the_grab = x;
        while events.next(|event| matches!(event, Event::KeyPress(_)).then_some(())).await.is_ok() {
            pressed();
        }
    })
}
