//! The scenarios, a family to a module.

mod arguments;
mod batches;
mod cli;
mod clients;
mod clipboard;
mod consent;
mod desktop_kinds;
mod desktop_tool;
mod doctor;
mod elements;
mod endurance;
mod faults;
mod fleets;
mod halting;
mod hostile;
mod http;
mod identity;
mod indicator;
mod interruptions;
mod jobs;
mod journal;
mod keyboard;
pub mod launching;
mod listening;
mod ocr;
mod opt_in;
mod pointer;
mod policy;
mod position;
mod private_desktops;
mod reading;
mod recording;
mod screenshots;
mod secret_page;
mod secrets;
mod terminals;
mod toolkits;
mod trees;
mod truth;
mod viewer;
mod waiting;
mod windows;
mod x11;
mod yielding;

pub use fleets::{start_and_stop, work_at_once};

use crate::scenario::Scenario;

pub fn all() -> impl Iterator<Item = &'static Scenario> {
    [
        doctor::SCENARIOS,
        clients::SCENARIOS,
        private_desktops::SCENARIOS,
        desktop_tool::SCENARIOS,
        desktop_kinds::SCENARIOS,
        fleets::SCENARIOS,
        windows::SCENARIOS,
        screenshots::SCENARIOS,
        trees::SCENARIOS,
        elements::SCENARIOS,
        pointer::SCENARIOS,
        keyboard::SCENARIOS,
        arguments::SCENARIOS,
        identity::SCENARIOS,
        truth::SCENARIOS,
        terminals::SCENARIOS,
        cli::SCENARIOS,
        reading::SCENARIOS,
        recording::SCENARIOS,
        listening::SCENARIOS,
        ocr::SCENARIOS,
        waiting::SCENARIOS,
        batches::SCENARIOS,
        clipboard::SCENARIOS,
        x11::SCENARIOS,
        launching::SCENARIOS,
        toolkits::SCENARIOS,
        jobs::SCENARIOS,
        position::SCENARIOS,
        policy::SCENARIOS,
        secrets::SCENARIOS,
        secret_page::SCENARIOS,
        journal::SCENARIOS,
        opt_in::SCENARIOS,
        yielding::SCENARIOS,
        halting::SCENARIOS,
        hostile::SCENARIOS,
        endurance::SCENARIOS,
        indicator::SCENARIOS,
        consent::SCENARIOS,
        http::SCENARIOS,
        viewer::SCENARIOS,
        // Last, since a key that stays down would spoil whatever followed.
        interruptions::SCENARIOS,
        // It takes the accessibility bus from whatever was running.
        faults::SCENARIOS,
    ]
    .into_iter()
    .flatten()
}
