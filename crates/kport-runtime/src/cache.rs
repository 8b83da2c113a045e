//! Compiled kernels on disk.
//!
//! A file starts with the hash of the rest, since drivers crash on damaged binaries. A damaged one counts as missing,
//! and is replaced. When the folder passes its limit, the files that were used longest ago are removed.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use ktune_model::content_hash;

const DEFAULT_LIMIT_MIB: u64 = 1024;
/// The folder is measured at a process's first store, and again whenever it has added this share of the limit.
const MEASURED_EVERY: u64 = 16;

pub struct Entry(Option<PathBuf>);

impl Entry {
    /// `parts` must cover all that the compiler sees.
    pub fn of<'a>(device: &ktune_model::Device, parts: impl IntoIterator<Item = &'a str>) -> Self {
        let key = ktune_model::key_of([device.id().as_str(), &ktune_model::key_of(parts)]);
        Entry(kport_text::cache_folder().map(|folder| folder.join("kernels").join(key)))
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let path = self.0.as_ref()?;
        let mut hash = fs::read(path).ok()?;
        let binary = hash.split_off(content_hash(&[]).len().min(hash.len()));
        _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        (content_hash(&binary).as_bytes() == hash).then_some(binary)
    }

    /// A cache that cannot be written only costs time.
    pub fn store(&self, binary: &[u8]) {
        _ = self.0.as_deref().filter(|_| !binary.is_empty()).map(|path| store(path, binary));
    }
}

fn store(path: &Path, binary: &[u8]) -> io::Result<()> {
    static UNTIL_MEASURED: AtomicU64 = AtomicU64::new(0);
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&[content_hash(binary).as_bytes(), binary].concat())?;
    draft.persist(path)?;
    if UNTIL_MEASURED.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(binary.len() as u64)).is_err() {
        let limit = std::env::var("KPORT_CACHE_MIB").ok().and_then(|text| text.parse().ok());
        let limit = limit.unwrap_or(DEFAULT_LIMIT_MIB).saturating_mul(1 << 20);
        UNTIL_MEASURED.store(limit / MEASURED_EVERY, Relaxed);
        evict(folder, limit)?;
    }
    Ok(())
}

fn evict(folder: &Path, limit: u64) -> io::Result<()> {
    let describe = |entry: fs::DirEntry| {
        let file = entry.metadata().ok()?;
        Some((file.modified().ok()?, file.len(), entry.path()))
    };
    let mut files = Vec::from_iter(fs::read_dir(folder)?.flatten().filter_map(describe));
    files.sort();
    let mut kept = 0;
    for (_, bytes, path) in files.into_iter().rev() {
        kept += bytes;
        if kept > limit {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn the_files_that_were_used_longest_ago_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let entries = ["a", "b", "c"].map(|name| Entry(Some(folder.path().join(name))));
        for (age, entry) in [30, 20, 10].into_iter().zip(&entries) {
            entry.store(&[7; 100]);
            let file = File::open(entry.0.as_ref().unwrap()).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        assert_eq!(entries[0].load(), Some(vec![7; 100]));
        evict(folder.path(), 300).unwrap();
        assert_eq!(entries.map(|entry| entry.load().is_some()), [true, false, true]);
    }
}
