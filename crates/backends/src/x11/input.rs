//! Pointer and keyboard by XTEST.
//!
//! Keys go through the person's own keymap. Symbols that it lacks are bound to its unused keys for the
//! length of one action.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use model::{
    Button, KeyEvent, Keyboard, Keycode, Keysym, Point, Pointer, PointerEvent, Result, Stroke, bail, error,
};
use parking_lot::Mutex;
use x11rb::cookie::VoidCookie;
use x11rb::protocol::xkb::{self, ConnectionExt as _, Group, ID};
use x11rb::protocol::xproto::{self, AtomEnum, ConnectionExt, ModMask, PropMode};
use x11rb::protocol::xtest::{self, ConnectionExt as _};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::connection::{Server, X11, XResult, numbers};
use super::keymap::Keymap;
use crate::layout::{Layout, Spares, XKB_OFFSET};

/// Stands among the keys that we have changed; no key has this code.
const LIFTED_CAPS_LOCK: u32 = 0;

/// The keyboard as we found it.
struct Borrowed {
    layout: Layout,
    spares: Spares,
}

pub struct Input {
    x: Arc<X11>,
    borrowed: Arc<Mutex<Option<Borrowed>>>,
}

crate::route::route!(Input, "xtest", x);

impl Input {
    pub async fn new(x: &Arc<X11>) -> Result<Arc<Self>> {
        x.require(&[xtest::X11_EXTENSION_NAME, xkb::X11_EXTENSION_NAME]).await?;
        x.run(|x| {
            x.connection.xkb_use_extension(1, 0)?.reply()?;
            // In case an earlier daemon was killed while it typed.
            x.undo_changes()
        })
        .await?;
        Ok(Arc::new(Self { x: x.clone(), borrowed: Arc::default() }))
    }
}

/// An XTEST event: its kind, its key or button, and its position.
#[derive(Clone, Copy)]
struct Fake(u8, u8, (i32, i32));

impl Fake {
    fn button(number: u8, down: bool) -> Self {
        Self(if down { xproto::BUTTON_PRESS_EVENT } else { xproto::BUTTON_RELEASE_EVENT }, number, (0, 0))
    }

    fn key(KeyEvent { key, down }: KeyEvent) -> Self {
        let kind = if down { xproto::KEY_PRESS_EVENT } else { xproto::KEY_RELEASE_EVENT };
        Self(kind, (key.0 + XKB_OFFSET) as u8, (0, 0))
    }

    /// XTEST's buttons go through the pointer's `mapping`, which may be reversed for the left hand or lack some.
    fn pointer(events: &[PointerEvent], mapping: &[u8]) -> Result<Vec<Self>> {
        let physical = |number: u8| match mapping.iter().position(|to| *to == number) {
            Some(at) => Ok(at as u8 + 1),
            None => {
                Err(error!(Unsupported, "the X pointer's mapping has no button {number}; see xmodmap -pp"))
            }
        };
        let mut fakes = Vec::new();
        for event in events {
            match *event {
                PointerEvent::Move(point) => fakes.push(Self(xproto::MOTION_NOTIFY_EVENT, 0, point.pixel())),
                PointerEvent::Button { button, down } => {
                    let number = match button {
                        Button::Left => 1,
                        Button::Middle => 2,
                        Button::Right => 3,
                        Button::Back => 8,
                        Button::Forward => 9,
                    };
                    // What could not be pressed needs no release, which must not keep others from theirs.
                    if down || mapping.contains(&number) {
                        fakes.push(Self::button(physical(number)?, down));
                    }
                }
                PointerEvent::Scroll { dx, dy } => {
                    for (notches, number) in [(-dy, 4), (dy, 5), (-dx, 6), (dx, 7)] {
                        for _ in 0..notches {
                            let wheel = physical(number)?;
                            fakes.extend([true, false].map(|down| Self::button(wheel, down)));
                        }
                    }
                }
            }
        }
        Ok(fakes)
    }
}

impl Server {
    fn queue(&self, Fake(kind, detail, (x, y)): Fake) -> XResult<VoidCookie<'_, RustConnection>> {
        Ok(self.connection.xtest_fake_input(
            kind,
            detail,
            x11rb::CURRENT_TIME,
            self.root,
            x as i16,
            y as i16,
            0,
        )?)
    }

    /// Returns when the server has handled them all, and fails if it refused one.
    fn fake(&self, events: impl IntoIterator<Item = Fake>) -> XResult<()> {
        let queued = events.into_iter().map(|event| self.queue(event)).collect::<XResult<Vec<_>>>()?;
        self.sync()?;
        Ok(queued.into_iter().try_for_each(VoidCookie::check)?)
    }

    fn set_caps_lock(&self, on: bool) -> XResult<()> {
        let (keyboard, none) = (ID::USE_CORE_KBD.into(), ModMask::default());
        let locks = if on { ModMask::LOCK } else { none };
        self.connection.xkb_latch_lock_state(
            keyboard,
            ModMask::LOCK,
            locks,
            false,
            Group::M1,
            none,
            false,
            0,
        )?;
        Ok(())
    }

    fn bind(&self, key: Keycode, levels: [Keysym; 2]) -> XResult<()> {
        self.connection.change_keyboard_mapping(
            1,
            (key.0 + XKB_OFFSET) as u8,
            2,
            &levels.map(Keysym::raw),
        )?;
        Ok(())
    }

    fn borrow_keyboard(&self, keep_caps_lock: bool) -> XResult<Borrowed> {
        // The server adopts the keymap of whichever device was used last, so make that ours before reading
        // it. Releasing a key that is not down reaches no client.
        self.queue(Fake::key(KeyEvent { key: Keycode(0), down: false }))?.ignore_error();
        let Keymap { layout, unused, caps_locked } = Keymap::read(self)?;
        if caps_locked && !keep_caps_lock {
            self.note_changes(&[LIFTED_CAPS_LOCK])?;
            self.set_caps_lock(false)?;
        }
        Ok(Borrowed { layout, spares: Spares { places: unused, bound: Vec::new() } })
    }

    /// Keeps the list of keys that we have bound on the server, where it outlives us.
    fn note_changes(&self, keys: &[u32]) -> XResult<()> {
        self.connection.change_property32(
            PropMode::APPEND,
            self.root,
            self.atoms._COMPUTER_USE_KEYS,
            AtomEnum::CARDINAL,
            keys,
        )?;
        Ok(())
    }

    fn undo_changes(&self) -> XResult<()> {
        let noted = self.connection.get_property(
            true,
            self.root,
            self.atoms._COMPUTER_USE_KEYS,
            AtomEnum::CARDINAL,
            0,
            1 << 20,
        )?;
        for key in BTreeSet::from_iter(numbers(&noted.reply()?)) {
            match key {
                LIFTED_CAPS_LOCK => self.set_caps_lock(true)?,
                1..248 => self.bind(Keycode(key), [Keysym::NoSymbol; 2])?,
                _ => {}
            }
        }
        self.sync()
    }
}

#[async_trait]
impl Pointer for Input {
    async fn send(&self, events: &[PointerEvent]) -> Result<()> {
        let events = events.to_vec();
        // In one piece of work, so that a release still goes out when a stopped server goes on.
        let sent = self.x.run(move |x| {
            match Fake::pointer(&events, &x.connection.get_pointer_mapping()?.reply()?.map) {
                Ok(fakes) => x.fake(fakes).map(Ok),
                Err(unmapped) => Ok(Err(unmapped)),
            }
        });
        sent.await?
    }

    async fn position(&self) -> Result<Option<Point>> {
        let pointer = self.x.run(|x| Ok(x.connection.query_pointer(x.root)?.reply()?)).await?;
        Ok(pointer.same_screen.then(|| Point::new(pointer.root_x, pointer.root_y)))
    }
}

#[async_trait]
impl Keyboard for Input {
    async fn can_type(&self, symbols: &[Keysym]) -> Result<bool> {
        let keymap = self.x.run(Keymap::read).await?;
        Ok(!keymap.unused.is_empty() || symbols.iter().all(|symbol| keymap.layout.stroke(*symbol).is_some()))
    }

    async fn prepare(&self, symbols: &[Keysym]) -> Result<Vec<Stroke>> {
        let (symbols, borrowed) = (symbols.to_vec(), self.borrowed.clone());
        let planned = self.x.run(move |x| {
            let mut borrowed = borrowed.lock();
            let borrowed = match &mut *borrowed {
                Some(borrowed) => borrowed,
                none => none.insert(x.borrow_keyboard(symbols.contains(&Keysym::Caps_Lock))?),
            };
            let (strokes, changed) = borrowed.spares.plan(&borrowed.layout, &symbols);
            if changed {
                let Spares { places, bound } = &borrowed.spares;

                for (place, pair) in places.iter().step_by(2).zip(bound.chunks(2)) {
                    x.note_changes(&[place.key.0])?;
                    x.bind(place.key, [pair[0], pair[pair.len() - 1]])?;
                }
            }
            Ok(strokes)
        });
        let strokes = planned.await?;
        if strokes.is_empty() {
            bail!(Unsupported, "the keymap lacks that symbol, and has no unused key to put it on");
        }
        Ok(strokes)
    }

    async fn send(&self, events: &[KeyEvent]) -> Result<()> {
        let events = events.to_vec();
        self.x.run(move |x| x.fake(events.into_iter().map(Fake::key))).await
    }

    async fn restore(&self) -> Result<()> {
        let borrowed = self.borrowed.clone();
        self.x
            .run(move |x| {
                borrowed.lock().take();
                x.undo_changes()
            })
            .await
    }
}
