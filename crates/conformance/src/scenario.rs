//! What a scenario is, and how a family lists its own.

use std::fmt;

use anyhow::Result;

use crate::desktops::Feature;
use crate::stage::Stage;

pub struct Scenario {
    pub module: &'static str,
    pub function: &'static str,
    pub needs: &'static [Feature],
    pub run: fn(&Stage) -> Result<()>,
}

impl Scenario {
    pub fn name(&self) -> String {
        let family = self.module.rsplit("::").next().unwrap_or_default();
        format!("{family}::{}", self.function)
    }
}

/// Defines a family's `SCENARIOS` from entries of the form `function`, `function(argument)` and
/// `function: Feature + Feature`.
macro_rules! scenarios {
    ($($function:ident $(($argument:expr))? $(: $first:ident $(+ $more:ident)*)?,)*) => {
        pub const SCENARIOS: &[$crate::scenario::Scenario] = &[$($crate::scenario::Scenario {
            module: module_path!(),
            function: concat!(stringify!($function) $(, "(", stringify!($argument), ")")?),
            needs: &[$($crate::desktops::Feature::$first $(, $crate::desktops::Feature::$more)*)?],
            run: |stage| $function(stage $(, $argument)?),
        }),*];
    };
}
pub(crate) use scenarios;

/// A missing application or capability: a skip on a person's desktop, a failure under a profile.
#[derive(Debug)]
pub struct Unavailable(pub String);

impl fmt::Display for Unavailable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Unavailable {}
