//! The halt shortcut as a binding of Sway's, which does nothing but tell us of itself.

use std::path::PathBuf;

use model::{Result, bail};

use super::Halt;
use crate::i3_ipc::Ipc;
use crate::task::Task;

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

pub async fn bind(socket: PathBuf, halt: Halt) -> Result<Task> {
    let ipc = Ipc::new(socket);
    let (mut events, ()) = tokio::try_join!(ipc.subscribe(&["binding", "workspace"]), add_binding(&ipc))?;
    Ok(Task::spawn(async move {
        while let Some(event) = events.next().await {
            if event["binding"]["command"] == COMMAND {
                halt();
            } else if event["change"] == "reload" {
                let _ = add_binding(&ipc).await;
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
