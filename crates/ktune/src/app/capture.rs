//! One kernel's folder, as ktune-capture writes it.

use anyhow::{Context, Result, anyhow};
use ktune_capture::{Facts, ORIGINAL, Origin, Saved};
use ktune_model::Api;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Capture {
    pub folder: PathBuf,
    pub facts: Facts,
    /// Covers the kernel's code and the device.
    pub key: String,
}

impl Capture {
    /// The kernels that took the most time come first.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let mut captures = Vec::new();
        for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
            captures.extend(Self::read(entry?.path()));
        }
        let sort =
            |captures: &mut [Self]| captures.sort_by(|a, b| b.facts.seconds.total_cmp(&a.facts.seconds));
        sort(&mut captures);
        // A script may have run the program several times, and a program may build a kernel again.
        let mut distinct: Vec<Self> = Vec::new();
        for capture in captures {
            match distinct.iter_mut().find(|known| known.key == capture.key) {
                Some(known) => {
                    known.facts.launches += capture.facts.launches;
                    known.facts.seconds += capture.facts.seconds;
                }
                None => distinct.push(capture),
            }
        }
        sort(&mut distinct);
        Ok(distinct)
    }

    fn read(folder: PathBuf) -> Option<Self> {
        let mut capture = Self { facts: Facts::read(&folder)?, folder, key: String::new() };
        let kernel = &capture.facts.kernel;
        capture.key = match &kernel.origin {
            Origin::Program { key, .. } => key.clone(),
            Origin::Application { options, .. } => {
                let source = capture.source().unwrap_or_default();
                ktune_model::key_of([&kernel.name, &kernel.device, &kernel.platform, options, &source])
            }
        };
        Some(capture)
    }

    /// Whether the program called OpenCL itself, and not through kport's runtime.
    pub fn is_opencl(&self) -> bool {
        matches!(self.facts.kernel.origin, Origin::Application { .. })
    }

    /// The error says why no launch was saved.
    pub fn saved(&self) -> Result<&Saved> {
        self.facts.saved.as_ref().map_err(|obstacle| anyhow!("{obstacle}"))
    }

    /// A database keeps one winner for each name of a file, and programs may share a kernel's.
    pub fn kernel_path(&self) -> PathBuf {
        let suffix = if self.facts.kernel.api == Api::Cuda { "cu" } else { "cl" };
        self.folder.join(format!("{}-{:.9}.{suffix}", self.facts.kernel.name, self.key))
    }

    pub fn argument(&self, index: usize) -> Result<Vec<u8>> {
        self.file(&index.to_string())
    }

    /// Without the line that PyOpenCL adds, which differs in each run.
    pub fn source(&self) -> Result<String> {
        let text = self.text(ORIGINAL)?;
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
            .with_context(|| format!("the capture of `{}` is not whole", self.facts.kernel.source_name))
    }
}
