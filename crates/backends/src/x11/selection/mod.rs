//! The clipboard and the primary selection by ICCCM, large transfers included.

mod owner;

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use model::{CLIPBOARD_LIMIT, Clipboard, Content, Offer, Result, bail};
use parking_lot::Mutex;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt, CreateWindowAux, EventMask, GetPropertyReply, PropMode, Property,
    Timestamp, Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use self::owner::{Held, Owner};
use super::connection::{Events, Server, X11, XResult, numbers};
use crate::deadline::answered;
use crate::transfer::too_large;

/// Targets that are orders, facts about the owner, or mean nothing as bytes alone, such as `TEXT` in an encoding
/// of the owner's choice.
const NOT_CONTENT: &str = "TARGETS MULTIPLE TIMESTAMP SAVE_TARGETS DELETE INSERT_PROPERTY INSERT_SELECTION LENGTH \
    LIST_LENGTH CLIENT_WINDOW CLASS NAME USER HOST_NAME OWNER_OS PIXMAP BITMAP DRAWABLE COLORMAP TEXT";

pub struct Selection {
    x: Arc<X11>,
    name: Atom,
    window: Window,
    owner: Arc<Mutex<Owner>>,
    /// All reads arrive in one property, which has the selection's name.
    reading: tokio::sync::Mutex<()>,
    primary: Option<Arc<Self>>,
}

crate::route::route!(Selection, "x11-selection", x);

fn atom(x: &Server, name: &str) -> XResult<Atom> {
    Ok(x.connection.intern_atom(false, name.as_bytes())?.reply()?.atom)
}

fn new_window(x: &Server) -> XResult<Window> {
    let (window, class) = (x.connection.generate_id()?, WindowClass::INPUT_ONLY);
    let listen = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
    x.connection.create_window(0, window, x.root, 0, 0, 1, 1, 0, class, 0, &listen)?;
    Ok(window)
}

impl Selection {
    pub async fn new(x: &Arc<X11>) -> Result<Arc<Self>> {
        let primary = Self::named(x, AtomEnum::PRIMARY.into(), None).await?;
        Self::named(x, x.server.atoms.CLIPBOARD, Some(primary)).await
    }

    async fn named(x: &Arc<X11>, name: Atom, primary: Option<Arc<Self>>) -> Result<Arc<Self>> {
        let window = x.run(new_window).await?;
        let owner = Owner::start(x, name, window);
        Ok(Arc::new(Self { x: x.clone(), name, window, owner, reading: Default::default(), primary }))
    }

    /// Waits until a property of our window is written, and returns when that was.
    async fn written(&self, events: &mut Events, property: Atom) -> Result<Timestamp> {
        let wanted = (self.window, property, Property::NEW_VALUE);
        let pick = |event| match event {
            Event::PropertyNotify(notice) if (notice.window, notice.atom, notice.state) == wanted => {
                Some(notice.time)
            }
            _ => None,
        };
        events.next(pick).await
    }

    /// The server tells its time only in events.
    async fn server_time(&self) -> Result<Timestamp> {
        let (window, property, mut events) = (self.window, self.x.server.atoms.TIMESTAMP, self.x.events());
        let touch = move |x: &Server| {
            Ok(x.connection
                .change_property32(PropMode::APPEND, window, property, AtomEnum::INTEGER, &[])
                .map(drop)?)
        };
        self.x.run(touch).await?;
        answered("the X server", self.written(&mut events, property)).await
    }

    async fn take_property(&self) -> Result<GetPropertyReply> {
        let (window, name, longest) = (self.window, self.name, (CLIPBOARD_LIMIT / 4 + 1) as u32);
        self.x
            .run(move |x| {
                Ok(x.connection.get_property(true, window, name, AtomEnum::ANY, 0, longest)?.reply()?)
            })
            .await
    }

    /// Nothing if no program owns the clipboard, or its owner has nothing of this kind.
    async fn convert(&self, target: Atom) -> Result<Option<GetPropertyReply>> {
        let _alone = self.reading.lock().await;
        let (window, name, mut events) = (self.window, self.name, self.x.events());
        // With a time of our own, an owner that came a moment later could refuse.
        let ask = move |x: &Server| {
            Ok(x.connection.convert_selection(window, name, target, name, CURRENT_TIME).map(drop)?)
        };
        self.x.run(ask).await?;
        let notice = events.next(|event| match event {
            Event::SelectionNotify(notice) if (notice.requestor, notice.target) == (window, target) => {
                Some(notice.property)
            }
            _ => None,
        });
        if answered("the clipboard's owner", notice).await? == NONE {
            return Ok(None);
        }
        let mut whole = self.take_property().await?;
        if whole.type_ == NONE {
            return Ok(None);
        }
        let mut in_pieces = whole.type_ == self.x.server.atoms.INCR;
        if in_pieces {
            whole.value.clear();
        }
        while in_pieces && whole.value.len() <= CLIPBOARD_LIMIT {
            answered("the clipboard's owner", self.written(&mut events, name)).await?;
            let piece = self.take_property().await?;
            // A piece that was appended in two goes has been taken whole at the first notice.
            in_pieces = piece.type_ == NONE || !piece.value.is_empty();
            whole.value.extend(piece.value);
        }
        if whole.value.len() > CLIPBOARD_LIMIT { Err(too_large()) } else { Ok(Some(whole)) }
    }
}

#[async_trait]
impl Clipboard for Selection {
    async fn types(&self) -> Result<Vec<String>> {
        let Some(targets) = self.convert(self.x.server.atoms.TARGETS).await? else { return Ok(Vec::new()) };
        self.x
            .run(move |x| {
                let asked: Vec<_> =
                    numbers(&targets).into_iter().map(|atom| x.connection.get_atom_name(atom)).collect();
                let names = asked
                    .into_iter()
                    .filter_map(|name| String::from_utf8(name.ok()?.reply().ok()?.name).ok());
                Ok(names.filter(|name| !NOT_CONTENT.split(' ').any(|other| other == name)).collect())
            })
            .await
    }

    async fn read(&self, mime_type: &str) -> Result<Bytes> {
        let name = mime_type.to_owned();
        match self.convert(self.x.run(move |x| atom(x, &name)).await?).await? {
            Some(property) => Ok(property.value.into()),
            None => bail!(NotFound, "the clipboard's owner gave nothing for {mime_type}"),
        }
    }

    async fn offer(&self, content: Content) -> Result<Arc<Offer>> {
        let (since, owner, offer) = (self.server_time().await?, self.owner.clone(), Arc::<Offer>::default());
        let taken = self.x.run(move |x| {
            let content = content.into_iter().map(|(name, data)| Ok((atom(x, &name)?, data)));
            let held = Held { content: content.collect::<XResult<_>>()?, offer: offer.clone(), since };
            Ok(owner.lock().take(x, held)?.then_some(offer))
        });
        match taken.await? {
            Some(offer) => Ok(offer),
            None => bail!(Unavailable, "another program took the clipboard at the same moment"),
        }
    }

    fn primary(&self) -> Option<Arc<dyn Clipboard>> {
        self.primary.clone().map(|primary| primary as _)
    }

    fn is_owned(&self) -> bool {
        self.owner.try_lock().is_none_or(|owner| owner.is_holding())
            || self.primary.as_ref().is_some_and(|primary| primary.is_owned())
    }
}
