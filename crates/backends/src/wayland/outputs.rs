//! Monitors, from `wl_output` and `xdg_output`.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use model::{Output, Rect, Result, Transform, error};
use parking_lot::Mutex;
use wayland_client::Proxy;
use wayland_client::protocol::wl_output::{self, WlOutput};
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_manager_v1::ZxdgOutputManagerV1;
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_v1::{self, ZxdgOutputV1};

use super::connection::{Global, Handler, Owned, Wayland};

#[derive(Default)]
struct Facts {
    name: String,
    bounds: Rect,
    mode: (i32, i32),
    transform: Transform,
}

impl Facts {
    fn output(&self) -> Output {
        let across = if self.transform.quarter_turns % 2 == 1 { self.mode.1 } else { self.mode.0 };
        let scale = f64::from(across) / f64::from(self.bounds.width.max(1));
        // Logical sizes are rounded, and Wayland's scales are in 120ths.
        Output {
            name: self.name.clone(),
            bounds: self.bounds,
            scale: (scale * 120.0).round().max(1.0) / 120.0,
        }
    }
}

struct Bound {
    facts: Arc<Mutex<Facts>>,
    _logical: Owned<ZxdgOutputV1>,
    output: Owned<WlOutput>,
}

pub struct Outputs {
    wayland: Arc<Wayland>,
    manager: ZxdgOutputManagerV1,
    bound: Mutex<BTreeMap<u32, Bound>>,
}

crate::route::route!(Outputs, "xdg-output", wayland);

impl Outputs {
    pub fn new(wayland: &Arc<Wayland>) -> Result<Arc<Self>> {
        let outputs =
            Self { wayland: wayland.clone(), manager: wayland.bind(2..=3)?, bound: Mutex::default() };
        outputs.follow_registry();
        Ok(Arc::new(outputs))
    }

    pub fn proxy(&self, output: &Output) -> Result<(WlOutput, Transform)> {
        let bound = self.bound.lock();
        let named = bound.values().find(|bound| bound.facts.lock().name == output.name);
        named
            .map(|bound| (bound.output.0.clone(), bound.facts.lock().transform))
            .ok_or_else(|| error!(Unavailable, "monitor {} was unplugged", output.name))
    }

    /// The least rectangle around all monitors, as last heard.
    pub fn extent(&self) -> Option<Rect> {
        let bound = self.bound.lock();
        bound
            .values()
            .map(|bound| bound.facts.lock().bounds)
            .filter(|rect| !rect.is_empty())
            .reduce(Rect::union)
    }

    /// Returns whether a monitor is new.
    fn follow_registry(&self) -> bool {
        let globals = self.wayland.globals::<WlOutput>();
        let mut bound = self.bound.lock();
        bound.retain(|name, _| globals.iter().any(|global| global.name == *name));
        let known = bound.len();
        for global in &globals {
            bound.entry(global.name).or_insert_with(|| self.bind(global));
        }
        bound.len() > known
    }

    fn bind(&self, global: &Global) -> Bound {
        let facts = Arc::<Mutex<Facts>>::default();
        let physical = facts.clone();
        let on_output = Handler::<WlOutput>::new(move |event| match event {
            wl_output::Event::Geometry { transform, .. } => {
                physical.lock().transform = Transform::from_wayland(transform.into());
            }
            wl_output::Event::Mode { flags, width, height, .. } if u32::from(flags) & 1 != 0 => {
                physical.lock().mode = (width, height);
            }
            _ => {}
        });
        let logical = facts.clone();
        let on_logical = Handler::<ZxdgOutputV1>::new(move |event| {
            let Facts { name: known_name, bounds, .. } = &mut *logical.lock();
            match event {
                zxdg_output_v1::Event::LogicalPosition { x, y } => (bounds.x, bounds.y) = (x, y),
                zxdg_output_v1::Event::LogicalSize { width, height } => {
                    (bounds.width, bounds.height) = (width, height)
                }
                zxdg_output_v1::Event::Name { name } => *known_name = name,
                _ => {}
            }
        });
        let output: WlOutput = self.wayland.bind_global(global, 3, on_output);
        let logical = self.manager.get_xdg_output(&output, &self.wayland.queue, on_logical);
        let release = |output: &WlOutput| {
            if output.version() >= wl_output::REQ_RELEASE_SINCE {
                output.release();
            }
        };
        Bound { facts, _logical: Owned(logical, ZxdgOutputV1::destroy), output: Owned(output, release) }
    }
}

#[async_trait]
impl model::Outputs for Outputs {
    async fn outputs(&self) -> Result<Vec<Output>> {
        self.wayland.roundtrip().await?;
        if self.follow_registry() {
            self.wayland.roundtrip().await?;
        }
        Ok(self.bound.lock().values().map(|bound| bound.facts.lock().output()).collect())
    }
}
