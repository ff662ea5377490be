//! Pictures of the screen.

use model::{Code, Rect};

use super::prelude::*;
use crate::screen::{ImageOptions, Subject};
use crate::target::{Region, uncovered};

/// A picture of the screen, or of a window, monitor, region or element.
#[derive(Deserialize, JsonSchema)]
pub struct Screenshot {
    /// Raise the window if it is covered; default true.
    raise_window: Option<bool>,
    /// The whole screen, even with a window named.
    #[serde(default)]
    full_screen: bool,
    /// Name, or number from 0.
    #[schemars(length(max = 200))]
    monitor: Option<String>,
    #[serde(flatten)]
    region: Region,
    /// Draw element indices.
    #[serde(default)]
    annotate: bool,
    #[serde(default)]
    include_cursor: bool,
    #[serde(flatten)]
    window: WindowTarget,
    #[serde(flatten)]
    element: ElementTarget,
    #[serde(flatten)]
    image: ImageOptions,
}

async fn monitor_named(call: &Call, name: &str) -> Result<Rect> {
    let monitors = call.monitors().await?;
    let by_name = monitors.iter().find(|(output, _)| output.name.eq_ignore_ascii_case(name));
    let found = by_name.or_else(|| monitors.iter().nth(name.parse().ok()?)).map(|(_, bounds)| bounds);
    let names: Vec<_> = monitors.iter().map(|(output, _)| output.name.as_str()).collect();
    found.ok_or_else(|| {
        error!(NotFound, "there is no monitor {}; there are {}", quoted(name), names.join(", "))
    })
}

impl Screenshot {
    async fn take(&self, call: &Call) -> Result<Reply> {
        let mut settling = call.settle().await?;
        let mut window = None;
        let subject = if self.element.is_given() {
            let element = self.element.to_read(call, &self.window).await?;
            let shown = call.bring_into_view(&element, &call.surroundings(&element).await?).await?;
            if call.engine.unsettled_since.get().is_some() {
                settling = call.settle().await?;
            }
            Subject::Detail(
                call.seen_whole(window.insert(element.window), shown, &call.monitors().await?).await?,
            )
        } else if let Some(area) = self.region.resolve(call, &self.window).await? {
            Subject::Detail(area)
        } else if let Some(name) = &self.monitor {
            Subject::Monitor(monitor_named(call, name).await?)
        } else {
            window = self.window.resolve_if_given(call).await?;
            window.clone().filter(|_| !self.full_screen).map_or(Subject::Screen, Subject::Window)
        };
        let mut picture = call.picture(subject, settling.shots, self.include_cursor).await?;
        let mut reply = Reply::ok()
            .with_some("window_id", window.as_ref().map(|window| window.id.0))
            .with_some("settled", settling.settled);
        if self.annotate {
            let window = if let Some(named) = window { named } else { self.window.resolve(call).await? };
            let all = call.windows().await?;
            picture.view.marks = call.marks(&window).await?;
            picture
                .view
                .marks
                .retain(|mark| picture.window.is_some() || !uncovered(&all, &window, mark.bounds).is_empty());
            call.attach_tree(&mut reply, &window, crate::app::TreeOptions::usable()).await?;
        }
        call.attach_picture(&mut reply, picture, &self.image).await?;
        Ok(reply)
    }
}

impl Tool for Screenshot {
    const NAME: &str = "screenshot";
    const EFFECT: Effect = Effect::Reads;

    fn check(&self) -> Result<()> {
        let parts =
            [self.element.is_given(), self.region.is_given(), self.monitor.is_some(), self.full_screen];
        if parts.into_iter().filter(|given| *given).count() > 1
            || (self.monitor.is_some() && self.window.is_given())
        {
            bail!(
                InvalidArgument,
                "give only one of an element, region, monitor and full_screen, and no window with monitor"
            );
        }
        self.element.check().and(self.region.check())
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        match self.take(call).await {
            Err(error) if error.code == Code::Occluded && self.raise_window.unwrap_or(true) => {
                let window = if self.element.is_given() {
                    self.element.to_read(call, &self.window).await?.window
                } else {
                    self.window.resolve(call).await?
                };
                // Raising moves the focus, which must not happen in the middle of someone's typing.
                call.take_lease().await?;
                call.activate(&window).await?;
                Ok(self.take(call).await?.with("raised", true))
            }
            taken => taken,
        }
    }
}
