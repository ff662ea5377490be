//! `request_secret`: the person gives a value that goes into a field without passing the model.

use std::rc::Rc;
use std::time::Duration;

use accessibility::Role;
use model::{Code, program_name, shortened};
use tokio::sync::{mpsc, watch};
use tokio::task::AbortHandle;
use tokio::time::{Instant, timeout, timeout_at};

use super::prelude::*;
use crate::safety::{Attempt, Entry, Question};
use crate::{Caller, Engine, Image, InputSent, Object};

/// Have the person put a password or code, unseen by you, into the focused field. Give them the url, then call
/// again with the same prompt to wait.
#[derive(Deserialize, JsonSchema)]
pub struct RequestSecret {
    #[schemars(length(min = 1, max = 500))]
    prompt: String,
    /// Unlock a private desktop's keyring instead.
    #[serde(default)]
    keyring: bool,
}

/// A page that is open, or whose outcome has not been collected. Dropping it closes the page.
pub struct Asking {
    prompt: String,
    url: String,
    outcome: watch::Receiver<Option<Result<Reply>>>,
    task: AbortHandle,
}

impl Drop for Asking {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Takes the person's attempts to where they belong.
struct Courier {
    engine: Rc<Engine>,
    caller: Caller,
    /// The field, and the title that the person was shown. None is the keyring.
    field: Option<(u64, String)>,
    was_password: bool,
}

impl Courier {
    async fn put(&self, call: &Call, secret: &str) -> Result<Reply> {
        call.admit(crate::tool_named(RequestSecret::NAME)?).await?;
        let Some((index, title)) = &self.field else {
            call.may_act()?;
            return self
                .engine
                .host
                .unlock_keyring(secret)
                .await
                .map(|()| Reply::acted("secret-service", true));
        };
        call.take_lease().await?;
        let target = ElementTarget { element_index: Some(*index), ..Default::default() };
        let deed = async || {
            let mut field = target.to_fill(call, &WindowTarget::default()).await?;
            if self.was_password && field.node.role != Role::PasswordText {
                bail!(
                    StaleElement,
                    "the field in {} now shows what it holds, so nothing was entered",
                    quoted(title)
                );
            }
            field.node.object.conceal();
            (field.node.concealed, field.node.value) = (true, None);
            call.watch_for_reveal(*index, field.window.id, &field.node);
            super::value::text::set(call, field, secret).await
        };
        call.perform(deed).await
    }

    async fn deliver(&self, secret: &str) -> Reply {
        let entry = Entry::new(&self.caller, RequestSecret::NAME, &Object::new());
        // The person may have changed the policy since the page opened.
        let settings = match self.engine.host.settings() {
            Ok(settings) => Rc::new(settings),
            Err(error) => return Reply::failure(error, InputSent::None),
        };
        let call = self.engine.begin(&self.caller, settings.clone()).await;
        let mut reply = call.conduct(self.put(&call, secret), std::future::pending()).await;
        if reply.is_ok() {
            reply.set("status", "entered");
        }
        self.engine.record(&settings, entry, &mut reply, call.subject.take().as_ref());
        reply
    }

    async fn serve(
        self: Rc<Self>,
        mut attempts: mpsc::Receiver<Attempt>,
        lifetime: Duration,
    ) -> Result<Reply> {
        let (deadline, mut refusal) = (Instant::now() + lifetime, None);
        let expired = |_| error!(Timeout, "the person gave no secret before the page expired");
        while let Some(Attempt { secret, verdict }) =
            timeout_at(deadline, attempts.recv()).await.map_err(expired)?
        {
            // A task of its own, so that closing the page cannot leave a key down.
            let courier = self.clone();
            let delivery = tokio::task::spawn_local(async move { courier.deliver(&secret).await });
            let reply = delivery.await.map_err(|_| error!(Unavailable, "the secret could not be entered"))?;
            let outcome = reply.error().map_or(Ok(()), Err);
            let _ = verdict.send(outcome.clone());
            match outcome {
                Ok(()) => return Ok(reply),
                Err(error) if error.code == Code::StaleElement => return Err(error),
                Err(error) => refusal = Some(error),
            }
        }
        Err(refusal.unwrap_or_else(|| error!(Denied, "the page was closed after too many tries")))
    }
}

impl RequestSecret {
    async fn field(&self, call: &Call) -> Result<Option<Element>> {
        if self.keyring && call.engine.session.private.is_none() {
            bail!(InvalidArgument, "keyring is for private desktops; here the person unlocks their own");
        }
        if self.keyring {
            return Ok(None);
        }
        call.settle().await?;
        let window = WindowTarget::default().resolve(call).await?;
        call.aim_at(&window);
        let field = poll(call.element_wait(), async || Ok(call.focused_field(&window).await)).await?;
        field.map(Some).ok_or_else(|| {
            error!(NotActionable, "no field has the focus; click the one for the secret first")
        })
    }

    async fn open(&self, call: &Call) -> Result<Reply> {
        call.may_act()?;
        let field = self.field(call).await?;
        let was_password = field.as_ref().is_none_or(|field| field.node.role == Role::PasswordText);
        let destination =
            field.as_ref().map_or(format!("the keyring of {}", call.engine.session.label()), |field| {
                let app = field.window.app_id.as_deref().map_or("an unnamed application", program_name);
                let [name, title, app] =
                    [&field.node.name, &field.window.title, app].map(|text| quoted(&shortened(text, 120)));
                format!("the field {name} in the window {title} of {app}")
            });
        let (prompt, client) = (self.prompt.clone(), call.caller.name.clone());
        let question = Question { prompt, client, destination, must_confirm: !was_password };
        // First, since it may be listening on the same port.
        if call.client.asking.take().is_some() {
            tokio::time::sleep(millis(20)).await;
        }
        let page = call.engine.host.open_page(&call.settings, question).await?;

        let courier = Rc::new(Courier {
            engine: call.engine.clone(),
            caller: call.caller.clone(),
            field: field.map(|field| (field.index, field.window.title)),
            was_password,
        });
        let (seconds, (report, outcome)) = (call.settings.secrets.lifetime_seconds, watch::channel(None));
        let serving = courier.serve(page.attempts, Duration::from_secs(seconds.into()));
        let task =
            tokio::task::spawn_local(async move { report.send_replace(Some(serving.await)) }).abort_handle();
        let asking = Asking { prompt: self.prompt.clone(), url: page.url.clone(), outcome, task };
        call.client.asking.replace(Some(Rc::new(asking)));

        let mut reply = waiting(&page.url).with("expires_in_seconds", seconds);
        if let Some(data) = page.code {
            reply.set("mime_type", "image/png");
            reply.image = Some(Image { mime_type: "image/png".into(), data });
        }
        Ok(reply)
    }
}

fn waiting(url: &str) -> Reply {
    Reply::ok().with("status", "waiting").with("url", url)
}

impl Tool for RequestSecret {
    const NAME: &str = "request_secret";
    // It takes the action path when the person answers.
    const EFFECT: Effect = Effect::Configures;

    async fn run(&self, call: &Call) -> Result<Reply> {
        let asking = call.client.asking.borrow().clone().filter(|asking| asking.prompt == self.prompt);
        let Some(asking) = asking else { return self.open(call).await };
        let mut outcome = asking.outcome.clone();
        let Ok(Ok(ended)) = timeout(call.time_left(), outcome.wait_for(Option::is_some)).await else {
            return Ok(waiting(&asking.url));
        };
        call.client.asking.borrow_mut().take_if(|current| Rc::ptr_eq(current, &asking));
        ended.clone().expect("it was waited for")
    }
}
