//! Installed applications, from their desktop entries.

use std::collections::HashSet;
use std::path::PathBuf;

use freedesktop_desktop_entry::{DesktopEntry, Iter};
use model::{Result, Session, bail, error, letters, program_name, quoted};

pub struct Launcher {
    entry: DesktopEntry,
    /// The entry's command, with its field codes.
    words: Vec<String>,
    /// Its name, untranslated and in the user's language.
    titles: Vec<String>,
}

fn folders(session: &Session) -> Vec<PathBuf> {
    const USUAL: &str =
        "/usr/local/share:/usr/share:/run/current-system/sw/share:/var/lib/flatpak/exports/share";
    let own = [session.xdg_dir("XDG_DATA_HOME", ".local/share"), session.xdg_dir("", ".nix-profile/share")];
    let shared = std::env::split_paths(session.get("XDG_DATA_DIRS").unwrap_or(USUAL));
    own.into_iter().flatten().chain(shared).map(|folder| folder.join("applications")).collect()
}

impl Launcher {
    fn installed(session: &Session) -> Vec<Self> {
        let locales: Vec<_> =
            session.get("LANG").and_then(|locale| locale.split('.').next()).into_iter().collect();
        let mut seen = HashSet::new();
        // The first entry with an id overrides the later ones, even if only to hide them.
        let entries = Iter::new(folders(session).into_iter())
            .entries(Some(&locales))
            .filter(|entry| seen.insert(entry.id().to_owned()));
        let launchers = entries
            .filter(|entry| !entry.hidden() && entry.type_() == Some("Application"))
            .filter_map(|entry| {
                let titles = [entry.name::<&str>(&[]), entry.name(&locales)]
                    .into_iter()
                    .flatten()
                    .map(String::from)
                    .collect();
                Some(Self {
                    words: shlex::split(entry.exec()?).filter(|words| !words.is_empty())?,
                    titles,
                    entry,
                })
            });
        launchers.collect()
    }

    /// By its id, else its name or program, else a part of its name.
    pub fn find(session: &Session, wanted: &str) -> Result<Self> {
        let (id, name) = (wanted.trim().strip_suffix(".desktop").unwrap_or(wanted.trim()), letters(wanted));
        let rank = |launcher: &Self| {
            let is_listed = !launcher.entry.no_display();
            let ways = [
                launcher.entry.id().eq_ignore_ascii_case(id),
                is_listed && launcher.titles.iter().any(|title| letters(title) == name),
                is_listed && launcher.entry.id().rsplit('.').next().is_some_and(|end| letters(end) == name),
                is_listed && program_name(&launcher.words[0]) == wanted,
                is_listed && launcher.titles.iter().any(|title| letters(title).contains(&name)),
                is_listed && letters(launcher.entry.id()).contains(&name),
            ];
            ways.iter().position(|fits| *fits).filter(|_| !name.is_empty())
        };
        let mut all = Self::installed(session);
        let ids = |all: &[Self]| {
            all.iter()
                .filter(|one| !one.entry.no_display())
                .take(80)
                .map(|one| one.entry.id().to_owned())
                .collect::<Vec<_>>()
        };
        let Some(best) = all.iter().filter_map(rank).min() else {
            return Err(error!(NotFound, "no installed application is called {}", quoted(wanted))
                .with("installed", ids(&all)));
        };
        all.retain(|launcher| rank(launcher) == Some(best));
        if all.len() > 1 {
            return Err(error!(
                Ambiguous,
                "several applications are called {}; give one's id",
                quoted(wanted)
            )
            .with("candidates", ids(&all)));
        }
        Ok(all.remove(0))
    }

    /// What its windows may give as their application's id.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [self.entry.id(), program_name(&self.words[0])].into_iter().chain(self.entry.startup_wm_class())
    }

    pub fn folder(&self) -> Option<&str> {
        self.entry.path()
    }

    /// Each file is one argument of its own; nothing goes through a shell.
    pub fn command_line(&self, files: &[String]) -> Result<Vec<String>> {
        let id = quoted(self.entry.id());
        if self.entry.terminal() {
            bail!(Unsupported, "{id} runs in a terminal; launch a terminal and type its command");
        }
        let room = |codes: [&str; 2], count| {
            if self.words.iter().any(|word| codes.contains(&word.as_str())) { count } else { 0 }
        };
        let room = room(["%F", "%U"], usize::MAX).max(room(["%f", "%u"], 1));
        if files.len() > room {
            bail!(InvalidArgument, "{id} takes {} file", if room == 0 { "no" } else { "only one" });
        }
        let expanded = self.words.iter().flat_map(|word| match word.as_str() {
            "%f" | "%F" | "%u" | "%U" => files.to_vec(),
            "%c" => self.titles.iter().take(1).cloned().collect(),
            "%k" => vec![self.entry.path.display().to_string()],
            code if code.len() == 2 && code.starts_with('%') && code != "%%" => Vec::new(),
            word => vec![word.replace("%%", "%")],
        });
        let words: Vec<_> = expanded.collect();
        if words.is_empty() {
            bail!(Unsupported, "{id} has no command");
        }
        Ok(words)
    }
}
