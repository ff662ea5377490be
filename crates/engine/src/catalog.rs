//! A tool is defined once, as a struct of its arguments. Its schema, command line, step in `do_steps` and
//! entry in the reference all come from that.

use std::sync::LazyLock;

use futures_util::future::LocalBoxFuture;
use model::{Result, Settings, bail, error, quoted, shortened};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::action::Afterwards;
use crate::call::Call;
use crate::screen::ImageOptions;
use crate::target::{ElementTarget, PointTarget, WindowTarget};
use crate::{Object, Reply, TOOLS, schema, validate};

/// Sent once to each MCP client, so that the tools need not each explain what they share.
pub const INSTRUCTIONS: &str = include_str!("instructions.md");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Changes settings, and can be repeated without harm.
    Configures,
    /// Starts, chooses or ends desktops, and so is carried out by the client.
    Manages,
    /// Takes the action path, and with it the arguments for what to observe afterwards.
    Acts,
}

/// The struct's doc comment is the tool's description, and its fields' are the arguments'.
pub trait Tool: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const EFFECT: Effect;
    /// False for a tool that may run while the screen is locked.
    const SEES_DESKTOP: bool = true;

    /// False for a tool that is absent until the settings switch it on.
    fn is_offered(_: &Settings) -> bool {
        true
    }

    /// False where these arguments make an acting tool only look.
    fn acts(&self) -> bool {
        Self::EFFECT == Effect::Acts
    }

    /// Refuses what the schema cannot, before anything is sent.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    async fn run(&self, call: &Call) -> Result<Reply>;
}

pub trait Runnable {
    fn acts(&self) -> bool;
    fn run<'a>(&'a self, call: &'a Call) -> LocalBoxFuture<'a, Result<Reply>>;
}

impl<T: Tool> Runnable for T {
    fn acts(&self) -> bool {
        Tool::acts(self)
    }
    fn run<'a>(&'a self, call: &'a Call) -> LocalBoxFuture<'a, Result<Reply>> {
        Box::pin(Tool::run(self, call))
    }
}

/// A call whose arguments have been checked.
pub struct Prepared {
    pub(crate) definition: &'static Definition,
    pub(crate) tool: Box<dyn Runnable>,
    pub(crate) afterwards: Afterwards,
}

pub struct Definition {
    pub name: &'static str,
    pub effect: Effect,
    pub(crate) sees_desktop: bool,
    pub is_offered: fn(&Settings) -> bool,
    schema: LazyLock<Object>,
    parse: fn(&Value) -> Result<Box<dyn Runnable>>,
}

fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T> {
    T::deserialize(arguments).map_err(|cause| error!(InvalidArgument, "{cause}"))
}

fn schema_of<T: Tool>() -> Object {
    let mut schema = schema::of::<T>();
    if let (Effect::Acts, Some(Value::Object(own))) = (T::EFFECT, schema.get_mut("properties")) {
        own.extend(
            schema::properties(&schema::of::<Afterwards>())
                .map(|(name, property)| (name.clone(), property.clone())),
        );
    }
    schema
}

/// The groups of arguments that many tools take, each with its schema.
static SHARED: LazyLock<[(&str, Object); 5]> = LazyLock::new(|| {
    [
        ("Window", schema::of::<WindowTarget>()),
        ("Element", schema::of::<ElementTarget>()),
        ("Point", schema::of::<PointTarget>()),
        ("Image", schema::of::<ImageOptions>()),
        ("Afterwards", schema::of::<Afterwards>()),
    ]
});

impl Definition {
    pub(crate) const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            effect: T::EFFECT,
            sees_desktop: T::SEES_DESKTOP,
            is_offered: T::is_offered,
            schema: LazyLock::new(schema_of::<T>),
            parse: |arguments| {
                let tool: T = parse(arguments)?;
                tool.check()?;
                Ok(Box::new(tool))
            },
        }
    }

    pub fn require_offered(&self, settings: &Settings) -> Result<()> {
        if !(self.is_offered)(settings) {
            bail!(Denied, "{0} is off; the person can set tools.{0} = true in the settings", self.name);
        }
        Ok(())
    }

    pub fn description(&self) -> &str {
        self.schema.get("description").and_then(Value::as_str).unwrap_or_default()
    }

    /// Each argument's name and schema.
    pub fn arguments(&self) -> impl Iterator<Item = (&String, &Value)> {
        schema::properties(&self.schema)
    }

    pub fn requires(&self, argument: &str) -> bool {
        self.schema
            .get("required")
            .and_then(Value::as_array)
            .is_some_and(|required| required.contains(&argument.into()))
    }

    /// The shared group that an argument belongs to, if it is not the tool's own.
    pub fn group_of(name: &str, property: &Value) -> Option<&'static str> {
        let holds = |group: &Object| group["properties"].get(name) == Some(property);
        SHARED.iter().find(|(_, group)| holds(group)).map(|(group, _)| *group)
    }

    /// The schema for `tools/list`, which every conversation pays for. What the instructions explain has no
    /// description there, and an action's seldom-used Image arguments are accepted but not listed.
    pub fn listed_schema(&self) -> Object {
        let listed = self.arguments().filter_map(|(name, property)| {
            let group = Self::group_of(name, property);
            let dropped: &[_] = if group.is_some() {
                &["description", "minimum", "maximum"]
            } else {
                &["minimum", "maximum"]
            };
            let mut property = property.as_object()?.clone();
            property
                .retain(|keyword, _| !dropped.contains(&keyword.as_str()) && !keyword.ends_with("Length"));
            (self.effect != Effect::Acts || group != Some("Image")).then(|| (name.clone(), property.into()))
        });
        let mut schema = Object::from_iter([
            ("type".into(), json!("object")),
            ("properties".into(), listed.collect::<Object>().into()),
        ]);
        schema.extend(self.schema.get("required").map(|required| ("required".into(), required.clone())));
        schema
    }

    /// The checked arguments, for a tool that no engine runs.
    pub(crate) fn read<T: Tool>(&self, arguments: Object) -> Result<T> {
        parse(&validate::arguments(&self.schema, arguments)?.into())
    }

    pub fn prepare(&'static self, arguments: Object) -> Result<Prepared> {
        let arguments = validate::arguments(&self.schema, arguments)?.into();
        let afterwards = if self.effect == Effect::Acts { parse(&arguments)? } else { Afterwards::default() };
        Ok(Prepared { definition: self, tool: (self.parse)(&arguments)?, afterwards })
    }
}

pub fn tool_named(name: &str) -> Result<&'static Definition> {
    TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| {
        let hint = validate::suggestion(name, TOOLS.iter().map(|tool| tool.name));
        error!(InvalidArgument, "unknown tool {}; {hint}", quoted(&shortened(name, 40)))
    })
}
