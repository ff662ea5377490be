//! `do_steps`, and what keeps a batch from typing into a window that its author did not foresee.

use model::{Error, Window, WindowId};

use super::prelude::*;
use crate::catalog::Prepared;
use crate::target::brief;
use crate::{InputSent, Object, tool_named};

/// What the steps so far say about where the next should go.
#[derive(Default)]
pub struct Batch {
    /// A target means the same window throughout, though its application opens others.
    pins: Vec<(WindowTarget, WindowId)>,
    /// Windows that a step has named or used, or that had the focus at the start.
    expected: Vec<WindowId>,
    /// Dialogs that a step has answered, and that should therefore be gone.
    answered: Vec<WindowId>,
}

impl Batch {
    pub fn window_for(&self, target: &WindowTarget) -> Option<WindowId> {
        self.pins.iter().rev().find(|(pinned, _)| pinned == target).map(|(_, window)| *window)
    }

    pub fn pin(&mut self, target: &WindowTarget, window: WindowId) {
        self.pins.push((target.clone(), window));
    }

    pub fn expect(&mut self, window: WindowId) {
        self.expected.push(window);
        self.answered.retain(|answered| *answered != window);
        self.pins.retain(|(target, _)| !target.is_application());
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Key,
    /// For wherever the focus is.
    Text,
    /// For an element that was named.
    Value,
}

/// Within a batch, refuses keys that would land in `window` by accident.
pub async fn require_expected(
    call: &Call,
    target: &WindowTarget,
    window: &Window,
    input: Input,
) -> Result<()> {
    let state = call
        .batch
        .borrow()
        .as_ref()
        .map(|batch| (batch.expected.contains(&window.id), batch.answered.clone()));
    let Some((is_expected, answered)) = state.filter(|_| !target.is_given() || target.is_application())
    else {
        return Ok(());
    };
    let open = call.windows().await?;
    let stayed_open = open.iter().find(|open| answered.contains(&open.id));
    let surprise = match stayed_open {
        Some(dialog) if input != Input::Key || dialog.id != window.id => {
            format!("the dialog {} is still open", quoted(&dialog.title))
        }
        // A window that opens with the caret in a field is asking for text, as a Save dialog does.
        _ if input == Input::Text
            && !is_expected
            && !target.is_given()
            && call.focused_field(window).await.is_none()
            && call.is_dialog(window).await =>
        {
            format!("the dialog {} has opened", quoted(&window.title))
        }
        _ => return Ok(()),
    };
    Err(error!(FocusLost, "{surprise}, so nothing was typed; name it by its title if it was meant")
        .with("focus", brief(window)))
}

#[derive(Deserialize, JsonSchema)]
struct Step {
    tool: String,
    #[serde(default)]
    arguments: Object,
}

impl Step {
    fn prepare(&self) -> Result<Prepared> {
        let definition = tool_named(&self.tool)?;
        if definition.name == DoSteps::NAME
            || matches!(definition.effect, Effect::Configures | Effect::Manages)
        {
            bail!(InvalidArgument, "{} cannot be a step", definition.name);
        }
        let prepared = definition.prepare(self.arguments.clone())?;
        if prepared.afterwards.observes() {
            bail!(
                InvalidArgument,
                "give screenshot_after and include_tree to do_steps itself, which observes once, at the end"
            );
        }
        Ok(prepared)
    }

    /// Whether, in a dialog, this would be the answer that closes it.
    fn is_answer(&self, reply: &Reply) -> bool {
        let argument = |name| self.arguments.get(name).and_then(Value::as_str).unwrap_or_default();
        let is_final = |chord: model::Chord| {
            matches!(chord.0[..], [model::Keysym::Return | model::Keysym::KP_Enter | model::Keysym::Escape])
        };
        match self.tool.as_str() {
            "press_key" => argument("key").parse().is_ok_and(is_final),
            "type_text" => argument("text").ends_with('\n'),
            "click" | "perform_action" => reply
                .facts
                .get("element")
                .and_then(Value::as_str)
                .is_some_and(|line| line.contains("] button")),
            _ => false,
        }
    }
}

/// Run tools in order, checking all first and stopping at the first failure. Observes once, at the end.
#[derive(Deserialize, JsonSchema)]
pub struct DoSteps {
    #[schemars(length(min = 1, max = 200))]
    steps: Vec<Step>,
}

fn at_step(number: usize, step: &Step, cause: Error) -> Error {
    let tool = tool_named(&step.tool).map_or("unknown", |tool| tool.name);
    Error { message: format!("step {} ({tool}): {cause}", number + 1), ..cause }
        .with("failed_step", number + 1)
}

async fn run_step(call: &Call, step: &Step, prepared: &Prepared) -> Result<Reply> {
    call.admit(prepared.definition).await?;
    if !prepared.tool.acts() {
        return prepared.tool.run(call).await;
    }
    // The next step must see what the last one opened or closed.
    call.settle().await?;
    call.subject.take();
    let reply = call.perform(async || prepared.tool.run(call).await).await?;
    let subject = call.subject.borrow().clone();
    let is_answer = step.is_answer(&reply);
    if reply.facts.get("verified") != Some(&true.into()) || is_answer {
        call.mark_unsettled();
    }
    if let Some(window) = subject {
        let answers_dialog = is_answer && call.is_dialog(&window).await;
        if let Some(batch) = call.batch.borrow_mut().as_mut() {
            batch.expected.push(window.id);
            batch.answered.retain(|answered| *answered != window.id);
            batch.answered.extend(answers_dialog.then_some(window.id));
        }
    }
    Ok(reply)
}

impl Tool for DoSteps {
    const NAME: &str = "do_steps";
    const EFFECT: Effect = Effect::Acts;

    fn acts(&self) -> bool {
        self.steps.iter().any(|step| step.prepare().is_ok_and(|prepared| prepared.tool.acts()))
    }

    fn check(&self) -> Result<()> {
        self.steps.iter().enumerate().try_for_each(|(number, step)| {
            step.prepare().map(drop).map_err(|cause| at_step(number, step, cause))
        })
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        for (number, step) in self.steps.iter().enumerate() {
            tool_named(&step.tool)?
                .require_offered(&call.settings)
                .map_err(|cause| at_step(number, step, cause))?;
        }
        // Each step yields by itself.
        call.guards.may_restart.set(false);
        let expected = call.focused_window().await?.map(|window| window.id).into_iter().collect();
        call.batch.replace(Some(Batch { expected, ..Batch::default() }));
        let (mut whole, mut results, mut verified) = (Reply::ok(), Vec::new(), true);
        for (number, step) in self.steps.iter().enumerate() {
            let prepared = step.prepare()?;
            call.sent.update(|sent| sent.min(InputSent::Some));
            let mut reply = run_step(call, step, &prepared).await.map_err(|cause| {
                call.sent.update(|sent| sent.min(InputSent::Some));
                at_step(number, step, cause).with("steps", results.clone())
            })?;
            verified &= reply.facts.get("verified") != Some(&false.into());
            (whole.image, whole.outline) = (reply.image.or(whole.image), reply.outline.or(whole.outline));
            reply.facts.shift_remove("ok");
            results.push(Value::from(reply.facts));
        }
        Ok(whole.with("route", "steps").with("verified", verified).with("steps", results))
    }
}
