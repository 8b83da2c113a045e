//! One kernel's folder, as `kport-cc/runtime/capture.cpp` or `ktune-device/capture/launches.c` writes it.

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
            let mut capture =
                Self { folder, facts: facts.map(|(name, value)| (name.into(), value.into())).collect() };
            if capture.is_opencl() {
                let (source, facts) =
                    (capture.source().unwrap_or_default(), ["name", "device", "platform", "options"]);
                let key = ktune_model::key_of(
                    facts.map(|name| capture.fact(name)).into_iter().chain([source.as_str()]),
                );
                capture.facts.insert("key".into(), key);
            }
            captures.push(capture);
        }
        captures.sort_by_key(|capture| std::cmp::Reverse(capture.number("microseconds")));
        // A script may have run the program several times, and a program may build a kernel again.
        let mut distinct: Vec<Self> = Vec::new();
        for capture in captures {
            match distinct.iter_mut().find(|known| known.fact("key") == capture.fact("key")) {
                Some(known) => known.count_also(&capture),
                None => distinct.push(capture),
            }
        }
        distinct.sort_by_key(|capture| std::cmp::Reverse(capture.number("microseconds")));
        Ok(distinct)
    }

    fn count_also(&mut self, other: &Self) {
        for name in ["launches", "microseconds"] {
            self.facts.insert(name.into(), (self.number(name) + other.number(name)).to_string());
        }
    }

    /// Whether the program called OpenCL itself, and not through kport's runtime.
    pub fn is_opencl(&self) -> bool {
        self.fact("api") == "opencl"
    }

    /// A database keeps one winner for each name of a file, and programs may share a kernel's.
    pub fn kernel_path(&self) -> PathBuf {
        self.folder.join(format!("{}-{:.9}.cl", self.fact("name"), self.fact("key")))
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

    pub fn argument(&self, index: usize) -> Result<Vec<u8>> {
        self.file(&index.to_string())
    }

    /// Without the line that PyOpenCL adds, which differs in each run.
    pub fn source(&self) -> Result<String> {
        let text = self.text("original.cl")?;
        Ok(text
            .rsplit_once("\n\n__constant int pyopencl_defeat_cache_")
            .map_or(&text[..], |(own, _)| own)
            .into())
    }

    pub fn text(&self, name: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.file(name)?).into_owned())
    }

    fn file(&self, name: &str) -> Result<Vec<u8>> {
        fs::read(self.folder.join(name))
            .with_context(|| format!("the capture of `{}` is not whole", self.fact("source_name")))
    }
}
