//! Which applications are kept from agents, and refusing what would reach them.

use std::rc::Rc;

use model::settings::Policy;
use model::{Point, Result, Window, bail, letters, program_name, quoted};

use crate::app::Launcher;
use crate::call::{Call, route};
use crate::target::{means, topmost_at};

/// Parts of the names of password managers and authentication prompts.
const CREDENTIALS: &str = "keepass bitwarden 1password onepassword enpass protonpass nordpass lastpass dashlane \
    passwordsafe pwsafe qtpass gnomeworldsecrets seahorse kwallet ksecret keysmith otpclient authenticator \
    pinentry askpass polkit policykit gcrprompter systemprompter kdesu lxqtsudo authenticationprompt";

/// `names` are all that one application goes by.
fn denies(policy: &Policy, names: &[&str]) -> bool {
    let is_listed = |list: &[String]| list.iter().any(|entry| names.iter().any(|name| means(entry, name)));
    let is_all = |list: &[String]| list.iter().any(|entry| entry.trim() == "*");
    let holds_credentials = || {
        names
            .iter()
            .map(|name| letters(name))
            .any(|name| CREDENTIALS.split(' ').any(|part| name.contains(part)))
    };
    is_listed(&policy.deny)
        || (!is_listed(&policy.allow)
            && (is_all(&policy.deny)
                || !(policy.allow.is_empty() || is_all(&policy.allow))
                || (policy.deny_credentials && holds_credentials())))
}

/// Whether what is not named is denied, and with it panels, launchers and the desktop's own surfaces.
fn is_closed(policy: &Policy) -> bool {
    denies(policy, &[])
}

pub fn shows_denied(window: &Window) -> bool {
    window.denied && (window.visible || window.previewed)
}

/// The program, and for a script its own name too.
fn programs_of(pid: u32) -> Vec<String> {
    let program =
        std::fs::read_link(format!("/proc/{pid}/exe")).map(|path| path.to_string_lossy().into_owned());
    let names = [program, std::fs::read_to_string(format!("/proc/{pid}/comm"))].into_iter().flatten();
    names.map(|name| program_name(name.trim_end().trim_end_matches(" (deleted)")).into()).collect()
}

impl Call {
    /// A process is one application, whatever ids its other windows have.
    pub fn apply_policy(&self, windows: &mut [Window]) {
        let mut programs = self.engine.safety.programs.borrow_mut();
        programs.retain(|id, _| windows.iter().any(|window| window.id == *id));
        for window in windows.iter() {
            if let Some(pid) = window.pid {
                programs.entry(window.id).or_insert_with(|| programs_of(pid));
            }
        }
        let is_denied = |window: &Window| {
            let is_kin =
                |other: &&Window| other.id == window.id || (other.pid.is_some() && other.pid == window.pid);
            let ids = windows.iter().filter(is_kin).flat_map(|kin| [&kin.app_id, &kin.wm_class]).flatten();
            let mut names: Vec<_> =
                ids.chain(programs.get(&window.id).into_iter().flatten()).map(String::as_str).collect();
            names.sort_unstable();
            names.dedup();
            denies(&self.settings.policy, &names)
        };
        let verdicts: Vec<_> = windows.iter().map(is_denied).collect();
        windows.iter_mut().zip(verdicts).for_each(|(window, denied)| window.denied = denied);
        self.guards.saw_denied.update(|saw| saw || windows.iter().any(shows_denied));
    }

    /// A policy that names applications cannot be kept on a desktop that lists no windows.
    pub(super) async fn policed_windows(&self) -> Result<Rc<[Window]>> {
        let policy = &self.settings.policy;
        if !(policy.allow.is_empty() && policy.deny.is_empty()) {
            route(&self.capabilities.windows)?;
        }
        self.recent_windows().await
    }

    pub fn require_permitted(&self, window: &Window) -> Result<()> {
        if window.denied && !self.guards.is_persons.get() {
            let name = window
                .app_id
                .as_deref()
                .map_or(format!("window {}", window.id), |id| quoted(program_name(id)));
            bail!(Denied, "the policy keeps {name} from agents; leave it to the person");
        }
        Ok(())
    }

    pub fn require_launchable(&self, launcher: &Launcher) -> Result<()> {
        let names: Vec<_> = launcher.names().collect();
        if denies(&self.settings.policy, &names) {
            bail!(Denied, "the policy keeps {} from agents; leave it to the person", quoted(names[0]));
        }
        Ok(())
    }

    pub(super) async fn require_permitted_focus(&self) -> Result<()> {
        match self.policed_windows().await?.iter().find(|window| window.focused) {
            Some(window) => self.require_permitted(window),
            None if is_closed(&self.settings.policy) => {
                bail!(Denied, "no application that the policy allows has the focus")
            }
            None => Ok(()),
        }
    }

    pub async fn require_permitted_at(&self, points: &[Point]) -> Result<()> {
        let closed = is_closed(&self.settings.policy);
        if self.guards.is_persons.get() || !(closed || self.policed_windows().await?.iter().any(shows_denied))
        {
            return Ok(());
        }
        let windows = self.placed_windows().await?;
        let areas = self.denied_areas(&windows).await?;
        for point in points {
            if let Some((window, _)) = areas.iter().find(|(_, area)| area.contains(*point)) {
                self.require_permitted(window)?;
            }
            // A menu may stick out of its window.
            let subject = self
                .subject
                .borrow()
                .clone()
                .or_else(|| windows.iter().find(|window| window.focused).cloned());
            if closed
                && topmost_at(&windows, *point).is_none()
                && !if let Some(window) = subject { self.has_popup_at(&window, *point).await } else { false }
            {
                bail!(Denied, "{point} is on no application that the policy allows");
            }
        }
        Ok(())
    }

    pub(super) async fn require_permitted_under_pointer(&self) -> Result<()> {
        if !is_closed(&self.settings.policy) && !self.policed_windows().await?.iter().any(shows_denied) {
            return Ok(());
        }
        match self.pointer_position().await? {
            (Some(point), is_certain) if is_certain || self.guards.has_pointed.get() => {
                self.require_permitted_at(&[point]).await
            }
            _ => bail!(Denied, "the pointer could be over what the policy denies; give x and y"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(allow: &[&str], deny: &[&str]) -> Policy {
        let owned = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        Policy { allow: owned(allow), deny: owned(deny), ..Policy::default() }
    }

    #[test]
    fn credentials_are_denied_until_named() {
        for name in ["org.keepassxc.KeePassXC", "com.bitwarden.desktop", "pinentry-gtk-2", "gcr-prompter"] {
            assert!(denies(&policy(&[], &[]), &[name]) && denies(&policy(&["*"], &[]), &[name]), "{name}");
            assert!(!denies(&policy(&["*", name], &[]), &[name]), "{name}");
        }
        assert!(!denies(&policy(&[], &[]), &["firefox", "org.gnome.TextEditor"]));
    }

    #[test]
    fn a_denial_beats_an_allowance_and_an_allowance_shuts_out_the_rest() {
        assert!(denies(&policy(&["firefox"], &["Firefox"]), &["org.mozilla.firefox"]));
        assert!(denies(&policy(&["text editor"], &[]), &["firefox"]));
        assert!(!denies(&policy(&["text editor"], &["*"]), &["org.gnome.TextEditor"]));
        assert!(is_closed(&policy(&["firefox"], &[])) && !is_closed(&policy(&[], &["firefox"])));
    }
}
