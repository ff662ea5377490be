//! Writing and removing set-up files, unless Nix manages them.

use std::path::{Path, PathBuf};

use model::{Context, Result, Session, error};

/// Where a data file of the user's own goes.
pub fn in_data_home(session: &Session, file: &str) -> Result<PathBuf> {
    let home = session.xdg_dir("XDG_DATA_HOME", ".local/share");
    home.map(|home| home.join(file)).ok_or_else(|| error!(Unavailable, "HOME is not set"))
}

/// The copies of a data file that packages have installed.
pub fn packaged(session: &Session, file: &str) -> Vec<PathBuf> {
    let folders = session.get("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share").split(':');
    folders.map(|folder| Path::new(folder).join(file)).filter(|path| path.exists()).collect()
}

/// Whether the file, or a folder above it, is a link into the Nix store.
pub fn is_managed(path: &Path) -> bool {
    let store = std::env::var_os("NIX_STORE_DIR").unwrap_or("/nix/store".into());
    path.ancestors().any(|part| {
        [part.read_link(), part.canonicalize()].into_iter().flatten().any(|real| real.starts_with(&store))
    })
}

fn left_alone(path: &Path) -> String {
    format!("Left {} alone, since Nix manages it.", path.display())
}

pub fn install(path: &Path, content: &str) -> Result<String> {
    if is_managed(path) {
        return Ok(left_alone(path));
    }
    if std::fs::read_to_string(path).is_ok_and(|present| present == content) {
        return Ok(format!("{} is in place.", path.display()));
    }
    let written =
        path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, content));
    written.context(format_args!("writing {}", path.display()))?;
    Ok(format!("Wrote {}.", path.display()))
}

/// Nothing if there was no such file.
pub fn remove(path: &Path) -> Result<Option<String>> {
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    if is_managed(path) {
        return Ok(Some(left_alone(path)));
    }
    std::fs::remove_file(path).context(format_args!("removing {}", path.display()))?;
    Ok(Some(format!("Removed {}.", path.display())))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_link_into_the_store_is_neither_replaced_nor_removed() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("managed.conf");
        std::os::unix::fs::symlink("/nix/store/0000-home-files/managed.conf", &link).unwrap();
        assert!(super::install(&link, "new").unwrap().contains("Nix manages"));
        assert!(super::remove(&link).unwrap().unwrap().contains("Nix manages"));
        assert!(link.is_symlink());
    }
}
