//! Which process a window belongs to, where the compositor does not say: the one application that has an
//! accessible top-level of that title, or else that program's only process, or its only one with no window.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use accessibility::Application;
use futures_util::future::join_all;
use model::{Session, Window, WindowId, program_name};
use procfs::process::Process;
use tokio::time::{Instant, timeout};

use super::frames::GLANCE;
use crate::call::Call;
use crate::target::is_named;

/// A window with no tree is asked after less and less often.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

enum Owner {
    Known(u32),
    Sought { since: Instant, next: Instant },
}

#[derive(Default)]
pub struct Owners(RefCell<HashMap<WindowId, Owner>>);

async fn titles(application: &Arc<Application>) -> Vec<String> {
    let children = application.root().children().await.unwrap_or_default();
    join_all(children.iter().map(|child| child.name())).await.into_iter().flatten().collect()
}

impl Call {
    pub async fn find_owners(&self, windows: &mut [Window]) {
        let (owners, now) = (&self.engine.owners.0, Instant::now());
        owners.borrow_mut().retain(|id, _| windows.iter().any(|window| window.id == *id));
        let is_due = |window: &&Window| {
            let mut owners = owners.borrow_mut();
            match owners.entry(window.id).or_insert(Owner::Sought { since: now, next: now }) {
                Owner::Sought { since, next } if *next <= now => {
                    *next = now + ((now - *since) / 4).min(LONGEST_PAUSE);
                    true
                }
                _ => false,
            }
        };
        let due: Vec<_> = windows
            .iter()
            .filter(|window| window.pid.is_none() && !window.title.is_empty())
            .filter(is_due)
            .collect();
        let titled = if due.is_empty() { Vec::new() } else { self.titles_by_process().await };
        for window in due {
            let pids: Vec<_> =
                titled.iter().filter(|(_, title)| *title == window.title).map(|(pid, _)| *pid).collect();
            let namesakes = windows.iter().filter(|other| other.title == window.title).count();
            let by_title = pids.first().filter(|first| pids == vec![**first; namesakes]).copied();
            if let Some(pid) = by_title.or_else(|| self.by_elimination(window, windows)) {
                owners.borrow_mut().insert(window.id, Owner::Known(pid));
            }
        }
        for window in windows {
            if let Some(Owner::Known(pid)) = owners.borrow().get(&window.id) {
                window.pid = window.pid.or(Some(*pid));
            }
        }
    }

    /// For terminals, which have no tree, and for dialogs whose title differs there.
    fn by_elimination(&self, window: &Window, all: &[Window]) -> Option<u32> {
        let owners = self.engine.owners.0.borrow();
        let is_taken =
            |pid: u32| owners.values().any(|owner| matches!(owner, Owner::Known(known) if *known == pid));
        let is_rival = |other: &Window| {
            other.id != window.id
                && other.app_id == window.app_id
                && !matches!(owners.get(&other.id), Some(Owner::Known(_)))
        };
        let runs_it = |process: &Process| {
            let program = process.exe().ok()?;
            is_named(window, program_name(program.file_name()?.to_str()?)).then_some(())?;
            Some(
                Session::from_os_environment(process.environ().ok()?).display()
                    == self.engine.session.display(),
            )
        };
        let processes =
            procfs::process::all_processes().ok()?.flatten().filter(|process| runs_it(process) == Some(true));
        let mut pids: Vec<_> = processes.map(|process| process.pid as u32).collect();
        if pids.len() > 1 && !all.iter().any(is_rival) {
            pids.retain(|pid| !is_taken(*pid));
        }
        pids.pop().filter(|_| pids.is_empty())
    }

    async fn titles_by_process(&self) -> Vec<(u32, String)> {
        let listed = async { self.engine.registry(&self.settings).await.ok()?.applications().await.ok() };
        let applications = timeout(GLANCE, listed).await.ok().flatten().unwrap_or_default();
        let read = async |application: &Arc<Application>| {
            let pid = application
                .pid
                .filter(|_| application.process_name().is_some_and(|name| name != "xdg-dbus-proxy"))?;
            Some(timeout(GLANCE, titles(application)).await.ok()?.into_iter().map(move |title| (pid, title)))
        };
        join_all(applications.iter().map(read)).await.into_iter().flatten().flatten().collect()
    }
}
