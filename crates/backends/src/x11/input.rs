//! Pointer and keyboard by XTEST.
//!
//! Keys go through the person's own keymap. Symbols that it lacks are bound to its unused keys for the
//! length of one action.

use std::sync::Arc;

use async_trait::async_trait;
use model::{
    Button, KeyEvent, Keyboard, Keycode, Keysym, Point, Pointer, PointerEvent, Result, Stroke, bail,
};
use parking_lot::Mutex;
use x11rb::protocol::xkb::{self, ConnectionExt as _, Group, ID};
use x11rb::protocol::xproto::{self, ConnectionExt, ModMask};
use x11rb::protocol::xtest::{self, ConnectionExt as _};

use super::connection::{Server, X11, XResult};
use super::keymap::Keymap;
use crate::layout::{Layout, Spares, XKB_OFFSET};

/// The keyboard as we found it, and what we have changed.
struct Borrowed {
    layout: Layout,
    spares: Spares,
    keys_bound: usize,
    lifted_caps_lock: bool,
}

pub struct Input {
    x: Arc<X11>,
    borrowed: Arc<Mutex<Option<Borrowed>>>,
}

super::route!(Input, "xtest");

impl Input {
    pub async fn new(x: &Arc<X11>) -> Result<Arc<Self>> {
        x.require(&[xtest::X11_EXTENSION_NAME, xkb::X11_EXTENSION_NAME]).await?;
        x.run(|x| Ok(x.connection.xkb_use_extension(1, 0)?.reply()?)).await?;
        Ok(Arc::new(Self { x: x.clone(), borrowed: Arc::default() }))
    }
}

impl Server {
    fn fake(&self, kind: u8, detail: u8, (x, y): (i32, i32)) -> XResult<()> {
        self.connection.xtest_fake_input(
            kind,
            detail,
            x11rb::CURRENT_TIME,
            self.root,
            x as i16,
            y as i16,
            0,
        )?;
        Ok(())
    }

    fn button(&self, number: u8, down: bool) -> XResult<()> {
        self.fake(
            if down { xproto::BUTTON_PRESS_EVENT } else { xproto::BUTTON_RELEASE_EVENT },
            number,
            (0, 0),
        )
    }

    fn key(&self, KeyEvent { key, down }: KeyEvent) -> XResult<()> {
        let kind = if down { xproto::KEY_PRESS_EVENT } else { xproto::KEY_RELEASE_EVENT };
        self.fake(kind, (key.0 + XKB_OFFSET) as u8, (0, 0))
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
        self.key(KeyEvent { key: Keycode(0), down: false })?;
        let Keymap { layout, unused, caps_locked } = Keymap::read(self)?;
        let lifted_caps_lock = caps_locked && !keep_caps_lock;
        if lifted_caps_lock {
            self.set_caps_lock(false)?;
        }
        Ok(Borrowed {
            layout,
            spares: Spares { places: unused, bound: Vec::new() },
            keys_bound: 0,
            lifted_caps_lock,
        })
    }
}

#[async_trait]
impl Pointer for Input {
    async fn send(&self, events: &[PointerEvent]) -> Result<()> {
        let events = events.to_vec();
        self.x
            .run(move |x| {
                // XTEST's buttons go through the pointer's mapping, which is reversed for the left hand.
                let mapping = x.connection.get_pointer_mapping()?.reply()?.map;
                let physical =
                    |number: u8| mapping.iter().position(|to| *to == number).map_or(number, |i| i as u8 + 1);
                for event in events {
                    match event {
                        PointerEvent::Move(point) => x.fake(xproto::MOTION_NOTIFY_EVENT, 0, point.pixel())?,
                        PointerEvent::Button { button, down } => {
                            let number = match button {
                                Button::Left => 1,
                                Button::Middle => 2,
                                Button::Right => 3,
                                Button::Back => 8,
                                Button::Forward => 9,
                            };
                            x.button(physical(number), down)?;
                        }
                        PointerEvent::Scroll { dx, dy } => {
                            for (notches, number) in [(-dy, 4), (dy, 5), (-dx, 6), (dx, 7)] {
                                for _ in 0..notches {
                                    x.button(physical(number), true)?;
                                    x.button(physical(number), false)?;
                                }
                            }
                        }
                    }
                }
                x.sync()
            })
            .await
    }

    async fn position(&self) -> Result<Option<Point>> {
        let pointer = self.x.run(|x| Ok(x.connection.query_pointer(x.root)?.reply()?)).await?;
        Ok(Some(Point::new(pointer.root_x, pointer.root_y)))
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
                borrowed.keys_bound = borrowed.keys_bound.max(bound.len().div_ceil(2));
                for (place, pair) in places.iter().step_by(2).zip(bound.chunks(2)) {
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
        self.x
            .run(move |x| events.into_iter().try_for_each(|event| x.key(event)).and_then(|()| x.sync()))
            .await
    }

    async fn restore(&self) -> Result<()> {
        let borrowed = self.borrowed.clone();
        self.x
            .run(move |x| {
                let Some(borrowed) = borrowed.lock().take() else { return Ok(()) };
                for place in borrowed.spares.places.iter().step_by(2).take(borrowed.keys_bound) {
                    x.bind(place.key, [Keysym::NoSymbol; 2])?;
                }
                if borrowed.lifted_caps_lock {
                    x.set_caps_lock(true)?;
                }
                x.sync()
            })
            .await
    }
}
