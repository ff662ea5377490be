//! Owning a selection: answering other programs' requests for its content.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use bytes::Bytes;
use model::Offer;
use parking_lot::Mutex;
use x11rb::NONE;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt, EventMask, PropMode, Property, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, SelectionRequestEvent, Timestamp, Window,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::x11::connection::{Events, Server, X11, XResult, numbers};

/// Larger data goes in pieces of this size, which every server takes in one request.
const PIECE: usize = 200_000;

#[derive(Clone)]
pub struct Held {
    pub content: Vec<(Atom, Bytes)>,
    pub offer: Arc<Offer>,
    pub since: Timestamp,
}

pub struct Owner {
    selection: Atom,
    window: Window,
    held: Option<Held>,
    /// What is left of each transfer in pieces, by the reader's window and property.
    transfers: HashMap<(Window, Atom), (Atom, Bytes, Arc<Offer>)>,
}

impl Owner {
    pub fn start(x: &Arc<X11>, selection: Atom, window: Window) -> Arc<Mutex<Self>> {
        let owner = Arc::new(Mutex::new(Self { selection, window, held: None, transfers: HashMap::new() }));
        tokio::spawn(serve(Arc::downgrade(x), x.events(), window, owner.clone()));
        owner
    }

    pub fn is_holding(&self) -> bool {
        self.held.is_some()
    }

    /// No content clears the selection. False if another program has taken it since `held.since`.
    pub fn take(&mut self, x: &Server, held: Held) -> XResult<bool> {
        let wanted = if held.content.is_empty() { NONE } else { self.window };
        x.connection.set_selection_owner(wanted, self.selection, held.since)?;
        let is_taken = self.present_owner(x)? == wanted;
        self.replace((is_taken && wanted != NONE).then_some(held));
        Ok(is_taken || wanted == NONE)
    }

    fn present_owner(&self, x: &Server) -> XResult<Window> {
        Ok(x.connection.get_selection_owner(self.selection)?.reply()?.owner)
    }

    fn replace(&mut self, held: Option<Held>) {
        if let Some(Held { offer: earlier, .. }) = std::mem::replace(&mut self.held, held) {
            earlier.replaced.store(true, Ordering::Relaxed);
            // A reader that has not finished with the content before last never will.
            self.transfers.retain(|_, (.., offer)| Arc::ptr_eq(offer, &earlier));
        }
    }

    fn handle(&mut self, x: &Server, event: Event) -> XResult<()> {
        match event {
            Event::SelectionRequest(request) => self.answer(x, request)?,
            Event::PropertyNotify(notice) => self.send_piece(x, notice.window, notice.atom)?,
            // The notice may be about an offer before the present one.
            Event::SelectionClear(_) if self.present_owner(x)? != self.window => self.replace(None),
            _ => {}
        }
        Ok(())
    }

    /// ICCCM would refuse a request dated before the offer. But an application that is told to paste through
    /// accessibility has had no input since, and dates its request by the last that it had.
    fn answer(&mut self, x: &Server, request: SelectionRequestEvent) -> XResult<()> {
        let SelectionRequestEvent { requestor, selection, target, time, .. } = request;
        let property = if request.property == NONE { target } else { request.property };
        let is_converted = if target == x.atoms.MULTIPLE {
            request.property != NONE && self.convert_each(x, requestor, property)?
        } else {
            self.convert(x, requestor, target, property)?
        };
        let (response_type, property) = (SELECTION_NOTIFY_EVENT, if is_converted { property } else { NONE });
        let notice =
            SelectionNotifyEvent { response_type, sequence: 0, time, requestor, selection, target, property };
        x.connection.send_event(false, requestor, EventMask::NO_EVENT, notice)?;
        Ok(())
    }

    /// `list` holds pairs of a target and a property. A target that we lack is struck out.
    fn convert_each(&mut self, x: &Server, reader: Window, list: Atom) -> XResult<bool> {
        let listed = x.property(reader, list)?.reply()?;
        if listed.format != 32 {
            return Ok(false);
        }
        let mut pairs = numbers(&listed);
        for [target, property] in pairs.as_chunks_mut().0 {
            if *property == NONE || !self.convert(x, reader, *target, *property)? {
                *target = NONE;
            }
        }
        x.connection.change_property32(PropMode::REPLACE, reader, list, listed.type_, &pairs)?;
        Ok(true)
    }

    fn convert(&mut self, x: &Server, reader: Window, target: Atom, property: Atom) -> XResult<bool> {
        let Some(Held { content, offer, since }) = &self.held else { return Ok(false) };
        let put_numbers = |kind: Atom, numbers: &[u32]| {
            x.connection.change_property32(PropMode::REPLACE, reader, property, kind, numbers).map(drop)
        };
        match content.iter().find(|(offered, _)| *offered == target) {
            _ if target == x.atoms.TARGETS => {
                let required = [x.atoms.TARGETS, x.atoms.MULTIPLE, x.atoms.TIMESTAMP];
                let targets: Vec<_> = content.iter().map(|(target, _)| *target).chain(required).collect();
                put_numbers(AtomEnum::ATOM.into(), &targets)?;
            }
            _ if target == x.atoms.TIMESTAMP => put_numbers(AtomEnum::INTEGER.into(), &[*since])?,
            Some((_, data)) if data.len() <= PIECE => {
                x.connection.change_property8(PropMode::REPLACE, reader, property, target, data)?;
                offer.reads.fetch_add(1, Ordering::Relaxed);
            }
            Some((_, data)) if x.listen_to(reader, EventMask::PROPERTY_CHANGE)? => {
                put_numbers(x.atoms.INCR, &[data.len() as u32])?;
                self.transfers.insert((reader, property), (target, data.clone(), offer.clone()));
            }
            _ => return Ok(false),
        }
        Ok(true)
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

async fn serve(x: Weak<X11>, mut events: Events, window: Window, owner: Arc<Mutex<Owner>>) {
    let concerns_us = |event: Event| match event {
        Event::SelectionRequest(request) if request.owner == window => Some(event),
        Event::SelectionClear(lost) if lost.owner == window => Some(event),
        Event::PropertyNotify(notice) if notice.state == Property::DELETE => Some(event),
        _ => None,
    };
    while let (Ok(event), Some(x)) = (events.next(concerns_us).await, x.upgrade()) {
        let owner = owner.clone();
        if let Err(error) = x.run(move |x| owner.lock().handle(x, event)).await {
            tracing::warn!(%error, "could not serve the clipboard");
        }
    }
}
