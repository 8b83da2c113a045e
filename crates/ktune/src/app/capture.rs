//! One kernel's folder, as `kport-cc/runtime/capture.cpp` writes it.

use anyhow::{Context, Result};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Capture {
    pub folder: PathBuf,
    facts: HashMap<String, String>,
}

impl Capture {
    /// The kernels that took the most time come first.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let mut captures = Vec::new();
        for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let folder = entry?.path();
            let Ok(text) = fs::read_to_string(folder.join("launch")) else { continue };
            let facts = text.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
            captures.push(Self {
                folder,
                facts: facts.map(|(name, value)| (name.into(), value.into())).collect(),
            });
        }
        captures.sort_by_key(|capture| std::cmp::Reverse(capture.number("microseconds")));
        // A script may have run the program several times.
        let mut seen = std::collections::HashSet::new();
        captures.retain(|capture| seen.insert(capture.fact("key").to_owned()));
        Ok(captures)
    }

    pub fn fact(&self, name: &str) -> &str {
        self.facts.get(name).map_or("", String::as_str)
    }

    pub fn has(&self, name: &str, word: &str) -> bool {
        self.fact(name).split(' ').any(|known| known == word)
    }

    pub fn numbers(&self, name: &str) -> Vec<u64> {
        self.fact(name).split(' ').filter_map(|word| word.parse().ok()).collect()
    }

    pub fn number(&self, name: &str) -> u64 {
        self.numbers(name).first().copied().unwrap_or(0)
    }

    pub fn file(&self, name: &str) -> Result<Vec<u8>> {
        fs::read(self.folder.join(name))
            .with_context(|| format!("the capture of `{}` is not whole", self.fact("source_name")))
    }
}
