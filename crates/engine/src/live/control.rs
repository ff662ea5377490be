//! The person's pointer and keyboard, while they have taken over.

use model::{Button, Chord, KeyEvent, Point, PointerEvent, Result, bail, modifier_named};
use tokio::sync::mpsc;

use super::{Input, Viewer};
use crate::input::{Pasting, Text, Typing};
use crate::safety::TakenOver;

pub enum Order {
    TakeOver,
    HandBack,
    Send(Input),
}

pub struct Control<'a> {
    viewer: &'a Viewer<'a>,
    taken: Option<TakenOver>,
    buttons: Vec<Button>,
}

impl<'a> Control<'a> {
    pub(super) fn new(viewer: &'a Viewer<'a>) -> Self {
        Self { viewer, taken: None, buttons: Vec::new() }
    }

    pub async fn obey(&mut self, mut queue: mpsc::Receiver<Order>) -> Result<()> {
        let is_move = |order: &Order| matches!(order, Order::Send(Input::Move { .. }));
        let mut waiting = Vec::new();
        while queue.recv_many(&mut waiting, 64).await > 0 {
            let mut orders = waiting.drain(..).peekable();
            while let Some(order) = orders.next() {
                if is_move(&order) && orders.peek().is_some_and(is_move) {
                    continue;
                }
                let outcome = self.carry_out(order).await;
                self.viewer.tell(|status| status.in_control = self.taken.is_some()).await?;
                if let Err(error) = outcome {
                    self.viewer.send(error.into(), &[]).await?;
                }
            }
        }
        Ok(())
    }

    async fn carry_out(&mut self, order: Order) -> Result<()> {
        match order {
            Order::TakeOver if self.taken.is_none() => self.take_over().await?,
            Order::HandBack => self.hand_back().await,
            Order::Send(input) if self.taken.is_some() => {
                let sent = self.send(input).await;
                // Only a drag keeps anything down from one input to the next.
                if self.buttons.is_empty() {
                    self.viewer.call.give_back().await;
                }
                sent?;
            }
            Order::TakeOver | Order::Send(_) => {}
        }
        Ok(())
    }

    async fn take_over(&mut self) -> Result<()> {
        if !self.viewer.status.borrow().may_control {
            bail!(Denied, "this view only watches; start it with --control");
        }
        let call = &self.viewer.call;
        if call.engine.is_taken_over() {
            bail!(Busy, "another viewer is in control");
        }
        let taken = call.engine.take_over();
        // The lease comes once the agent has let go of everything.
        call.take_lease().await?;
        self.taken = Some(taken);
        Ok(())
    }

    pub async fn hand_back(&mut self) {
        self.viewer.call.end_action().await;
        self.buttons.clear();
        self.taken = None;
    }

    async fn send(&mut self, input: Input) -> Result<()> {
        let call = &self.viewer.call;
        match input {
            Input::Move { x, y } => self.point(Point { x, y }, &[], None).await,
            Input::Button { x, y, button, down, modifiers } => {
                self.buttons.retain(|other| *other != button);
                self.buttons.extend(down.then_some(button));
                self.point(Point { x, y }, &modifiers, Some(PointerEvent::Button { button, down })).await
            }
            Input::Scroll { x, y, dx, dy, modifiers } => {
                self.point(
                    Point { x, y },
                    &modifiers,
                    Some(PointerEvent::Scroll { dx: dx.into(), dy: dy.into() }),
                )
                .await
            }
            Input::Key { key } => call.press_chord(None, &key.parse::<Chord>()?.0).await,
            Input::Text { text } => Typing::run(
                call,
                call.focused_window().await?.as_ref(),
                &Text::new(&text)?,
                Pasting::IfNeeded,
            )
            .await
            .map(drop),
        }
    }

    /// Between monitors nothing happens, but a drag that ends there is still released afterwards.
    async fn point(&self, point: Point, modifiers: &[String], event: Option<PointerEvent>) -> Result<()> {
        let call = &self.viewer.call;
        if call.monitors().await?.require_on_screen(point).is_err() {
            return Ok(());
        }
        if !modifiers.is_empty() {
            let symbols: Vec<_> = modifiers.iter().map(|name| modifier_named(name)).collect::<Result<_>>()?;
            let keys = call.keys_for(&symbols).await?;
            call.send_keys(&keys.into_iter().map(|key| KeyEvent { key, down: true }).collect::<Vec<_>>())
                .await?;
        }
        call.send_pointer(&[PointerEvent::Move(point)].into_iter().chain(event).collect::<Vec<_>>()).await
    }
}
