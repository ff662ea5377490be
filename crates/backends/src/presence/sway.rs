//! The halt shortcut as a binding of Sway's, which does nothing but tell us of itself.

use std::path::PathBuf;

use model::{Result, bail};

use super::Halt;
use super::shortcut::Shortcut;
use crate::i3_ipc::Ipc;

const COMMAND: &str = "nop computer-use halt";

/// Variables hide which modifiers a binding has, so any with Ctrl and Escape counts.
fn is_taken(configuration: &str) -> bool {
    let words = configuration
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(str::split_whitespace);
    words.map(str::to_lowercase).any(|word| {
        let has = |names: &[&str]| word.split('+').any(|key| names.contains(&key));
        has(&["escape"]) && has(&["ctrl", "control"]) && !has(&["shift"])
    })
}

async fn add_binding(ipc: &Ipc) -> Result<()> {
    if is_taken(&ipc.configuration().await?) {
        bail!(Busy, "the person has bound that shortcut");
    }
    // Left unnamed, the mode would be whichever the person is in at this moment.
    ipc.command(&format!("mode default bindsym --no-warn --locked --inhibited Mod4+Ctrl+Escape {COMMAND}"))
        .await
}

pub async fn bind(socket: PathBuf, halt: Halt) -> Result<Shortcut> {
    let ipc = Ipc::new(socket);
    let (events, binding) = tokio::join!(ipc.subscribe(&["binding", "workspace"]), add_binding(&ipc));
    let mut events = events?;
    Ok(Shortcut::kept_by("sway-ipc", binding.is_ok(), async move |is_bound| {
        while let Some(event) = events.next().await {
            if event["binding"]["command"] == COMMAND {
                halt();
            } else if event["change"] == "reload" {
                is_bound.send_replace(add_binding(&ipc).await.is_ok());
            }
        }
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_persons_own_binding_stays() {
        assert!(super::is_taken("bindsym $mod+Control+Escape exec htop"));
        assert!(!super::is_taken("# bindsym $mod+Ctrl+Escape exit\nbindsym Escape mode default"));
    }
}
