//! The clipboard by ICCCM selections, large transfers included.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use bytes::Bytes;
use model::{CLIPBOARD_LIMIT, Clipboard, Content, Offer, Result, bail};
use parking_lot::Mutex;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ConnectionExt, CreateWindowAux, EventMask, GetPropertyReply,
    PropMode, Property, SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, SelectionRequestEvent, Window,
    WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::connection::{Events, Server, X11, XResult, numbers};
use crate::deadline::answered;
use crate::transfer::too_large;

/// Larger data goes in pieces of this size, which every server takes in one request.
const PIECE: usize = 200_000;
/// Targets that are part of the protocol and not kinds of content.
const NOT_CONTENT: [&str; 8] = [
    "TARGETS",
    "MULTIPLE",
    "TIMESTAMP",
    "SAVE_TARGETS",
    "DELETE",
    "INSERT_PROPERTY",
    "INSERT_SELECTION",
    "LENGTH",
];

type Offered = (Vec<(Atom, Bytes)>, Arc<Offer>);

#[derive(Default)]
struct Ownership {
    content: Option<Offered>,
    /// What is left of each transfer in pieces, by the reader's window and property.
    transfers: HashMap<(Window, Atom), (Atom, Bytes, Arc<Offer>)>,
}

pub struct Selection {
    x: Arc<X11>,
    window: Window,
    ownership: Arc<Mutex<Ownership>>,
    /// All reads arrive in one property.
    reading: tokio::sync::Mutex<()>,
}

crate::route::route!(Selection, "x11-selection", x);

impl Ownership {
    fn handle(&mut self, x: &Server, event: Event) -> XResult<()> {
        match event {
            Event::SelectionRequest(request) => self.answer(x, request),
            Event::PropertyNotify(notice) => self.send_piece(x, notice.window, notice.atom),
            _ => {
                // The notice may be about an offer before the present one.
                let owner = x.connection.get_selection_owner(x.atoms.CLIPBOARD)?.reply()?.owner;
                if !matches!(event, Event::SelectionClear(lost) if lost.owner == owner) {
                    self.replace(None);
                }
                Ok(())
            }
        }
    }

    fn replace(&mut self, content: Option<Offered>) {
        if let Some((_, earlier)) = std::mem::replace(&mut self.content, content) {
            earlier.replaced.store(true, Ordering::Relaxed);
            // A reader that has not finished with the content before last never will.
            self.transfers.retain(|_, (.., offer)| Arc::ptr_eq(offer, &earlier));
        }
    }

    fn answer(&mut self, x: &Server, request: SelectionRequestEvent) -> XResult<()> {
        let SelectionRequestEvent { requestor, selection, target, time, .. } = request;
        let mut property = if request.property == NONE { target } else { request.property };
        let (content, offer) = self.content.clone().unwrap_or_default();
        match content.iter().find(|(offered, _)| *offered == target) {
            Some((_, data)) if data.len() <= PIECE => {
                x.connection.change_property8(PropMode::REPLACE, requestor, property, target, data)?;
                offer.reads.fetch_add(1, Ordering::Relaxed);
            }
            Some((_, data)) => {
                let listen = ChangeWindowAttributesAux::new().event_mask(EventMask::PROPERTY_CHANGE);
                x.connection.change_window_attributes(requestor, &listen)?;
                x.connection.change_property32(
                    PropMode::REPLACE,
                    requestor,
                    property,
                    x.atoms.INCR,
                    &[data.len() as u32],
                )?;
                self.transfers.insert((requestor, property), (target, data.clone(), offer));
            }
            None if target == x.atoms.TARGETS => {
                let targets: Vec<_> = content.iter().map(|(target, _)| *target).chain([target]).collect();
                x.connection.change_property32(
                    PropMode::REPLACE,
                    requestor,
                    property,
                    AtomEnum::ATOM,
                    &targets,
                )?;
            }
            None => property = NONE,
        }
        let response_type = SELECTION_NOTIFY_EVENT;
        let notice =
            SelectionNotifyEvent { response_type, sequence: 0, time, requestor, selection, target, property };
        x.connection.send_event(false, requestor, EventMask::NO_EVENT, notice)?;
        Ok(())
    }

    /// The reader deletes the property to ask for the next piece; an empty one is the end.
    fn send_piece(&mut self, x: &Server, reader: Window, property: Atom) -> XResult<()> {
        let Some((target, rest, offer)) = self.transfers.get_mut(&(reader, property)) else { return Ok(()) };
        let piece = rest.split_to(rest.len().min(PIECE));
        x.connection.change_property8(PropMode::REPLACE, reader, property, *target, &piece)?;
        if piece.is_empty() {
            offer.reads.fetch_add(1, Ordering::Relaxed);
            self.transfers.remove(&(reader, property));
        }
        Ok(())
    }
}

async fn serve(x: Weak<X11>, mut events: Events, ownership: Arc<Mutex<Ownership>>) {
    let concerns_the_owner = |event: Event| match event {
        Event::SelectionRequest(_) | Event::SelectionClear(_) => Some(event),
        Event::PropertyNotify(notice) if notice.state == Property::DELETE => Some(event),
        _ => None,
    };
    while let (Ok(event), Some(x)) = (events.next(concerns_the_owner).await, x.upgrade()) {
        let ownership = ownership.clone();
        if let Err(error) = x.run(move |x| ownership.lock().handle(x, event)).await {
            tracing::warn!(%error, "could not serve the clipboard");
        }
    }
}

fn atom(x: &Server, name: &str) -> XResult<Atom> {
    Ok(x.connection.intern_atom(false, name.as_bytes())?.reply()?.atom)
}

impl Selection {
    pub async fn new(x: &Arc<X11>) -> Result<Arc<Self>> {
        let window = x
            .run(|x| {
                let window = x.connection.generate_id()?;
                let listen = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
                x.connection.create_window(
                    0,
                    window,
                    x.root,
                    0,
                    0,
                    1,
                    1,
                    0,
                    WindowClass::INPUT_ONLY,
                    0,
                    &listen,
                )?;
                Ok(window)
            })
            .await?;
        let ownership = Arc::<Mutex<Ownership>>::default();
        tokio::spawn(serve(Arc::downgrade(x), x.events(), ownership.clone()));
        Ok(Arc::new(Self { x: x.clone(), window, ownership, reading: tokio::sync::Mutex::default() }))
    }

    async fn take_property(&self) -> Result<GetPropertyReply> {
        let (window, longest) = (self.window, (CLIPBOARD_LIMIT / 4 + 1) as u32);
        self.x
            .run(move |x| {
                Ok(x.connection
                    .get_property(true, window, x.atoms.CLIPBOARD, AtomEnum::ANY, 0, longest)?
                    .reply()?)
            })
            .await
    }

    /// Nothing if no program owns the clipboard, or its owner has nothing of this kind.
    async fn convert(&self, target: Atom) -> Result<Option<GetPropertyReply>> {
        let _alone = self.reading.lock().await;
        let (window, atoms, mut events) = (self.window, self.x.server.atoms, self.x.events());
        self.x
            .run(move |x| {
                Ok(x.connection
                    .convert_selection(window, atoms.CLIPBOARD, target, atoms.CLIPBOARD, CURRENT_TIME)
                    .map(drop)?)
            })
            .await?;
        let notice = events.next(|event| match event {
            Event::SelectionNotify(notice) if notice.target == target => Some(notice.property),
            _ => None,
        });
        if answered("the clipboard's owner", notice).await? == NONE {
            return Ok(None);
        }
        let mut whole = self.take_property().await?;
        let mut in_pieces = whole.type_ == atoms.INCR;
        if in_pieces {
            whole.value.clear();
        }
        while in_pieces && whole.value.len() <= CLIPBOARD_LIMIT {
            let written = events.next(|event| {
                matches!(event, Event::PropertyNotify(p) if p.window == window && p.state == Property::NEW_VALUE).then_some(())
            });
            answered("the clipboard's owner", written).await?;
            let piece = self.take_property().await?.value;
            in_pieces = !piece.is_empty();
            whole.value.extend(piece);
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
                Ok(names.filter(|name| !NOT_CONTENT.contains(&name.as_str())).collect())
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
        let (window, ownership) = (self.window, self.ownership.clone());
        self.x
            .run(move |x| {
                let content = content.into_iter().map(|(name, data)| Ok((atom(x, &name)?, data)));
                let (content, offer) = (content.collect::<XResult<Vec<_>>>()?, Arc::<Offer>::default());
                let owner = if content.is_empty() { NONE } else { window };
                let mut ownership = ownership.lock();
                ownership.replace((owner != NONE).then(|| (content, offer.clone())));
                x.connection.set_selection_owner(owner, x.atoms.CLIPBOARD, CURRENT_TIME)?;
                x.sync().map(|()| offer)
            })
            .await
    }

    fn is_owned(&self) -> bool {
        self.ownership.try_lock().is_none_or(|ownership| ownership.content.is_some())
    }
}
