//! What is fuzzed: each target's samples, its words, and the call into the product.

mod bundle;
mod parser;
mod preprocessor;
mod spec;

use std::io;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::mutate::mutate;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Target {
    Preprocessor,
    Parser,
    Spec,
    Bundle,
}

pub struct File {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl Target {
    pub fn samples(self) -> io::Result<Vec<File>> {
        let (folders, suffixes): (&[&str], &[&str]) = match self {
            Target::Preprocessor => (&["tests/fuzz/samples"], &["h"]),
            Target::Parser => (&["tests/conformance/cuda", "tests/conformance/opencl"], &["cu", "cl"]),
            Target::Spec => (&["tests/fuzz/samples", "templates", "kernels"], &["cu", "cl", "j2"]),
            Target::Bundle => (&["crates/ktune-runtime/fixtures"], &["ktune"]),
        };
        let mut samples = Vec::new();
        for folder in folders {
            for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder).read_dir()? {
                let path = entry?.path();
                if suffixes.iter().any(|suffix| path.extension() == Some(suffix.as_ref())) {
                    samples.push(File { bytes: std::fs::read(&path)?, path });
                }
            }
        }
        samples.retain(|file| !matches!(self, Target::Spec) || file.bytes.starts_with(b"/* ktune"));
        samples.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(samples)
    }

    pub fn case(self, samples: &[File], number: u64) -> File {
        let rng = &mut Rng::with_seed(number);
        let [sample, donor] = [(); 2].map(|()| &samples[rng.usize(..samples.len())]);
        let [text, donated] = [sample, donor].map(|file| String::from_utf8_lossy(&file.bytes));
        let bytes = match self {
            Target::Preprocessor => mutate(rng, &text, &donated, preprocessor::WORDS).into(),
            Target::Parser => mutate(rng, &text, &donated, parser::WORDS).into(),
            Target::Spec => spec::mutated(rng, &text, &donated).into(),
            Target::Bundle => bundle::mutated(rng, &sample.bytes),
        };
        File { path: sample.path.clone(), bytes }
    }

    /// Whether the input was accepted.
    pub fn run(self, case: &File) -> bool {
        let text = String::from_utf8_lossy(&case.bytes);
        match self {
            Target::Preprocessor => preprocessor::run(&case.path, &text),
            Target::Parser => parser::run(&case.path, &text),
            Target::Spec => spec::run(case).map_err(|error| error.to_string()).is_ok(),
            Target::Bundle => bundle::run(&case.bytes),
        }
    }
}
