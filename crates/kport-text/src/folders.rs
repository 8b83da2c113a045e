//! Where kport keeps what it can make again.

use std::path::PathBuf;

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// It may be deleted at any time.
pub fn cache_folder() -> Option<PathBuf> {
    let usual = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    std::path::absolute(variable("KPORT_CACHE").or_else(|| Some(usual()?.join("kport")))?).ok()
}

/// For what other programs remember the place of.
pub fn data_folder() -> Option<PathBuf> {
    let usual = variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share")));
    std::path::absolute(usual?.join("kport")).ok()
}
