//! Pins the translation of every conformance case, so that a change to the compiler shows what it changes.
//!
//! A snapshot proves nothing about being right: `crates/kport/tests/conformance` runs the same cases. After an intended
//! change, run this with `UPDATE_EXPECT=1` and read the difference in git.

use std::path::Path;

use kport_translate::{Error, Options, Translation, cuda_to_opencl, opencl_to_cuda, read_source};
use libtest_mimic::{Arguments, Trial};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/conformance");

type Translate = fn(&Path, &str, &Options) -> Result<Translation, Error>;

fn main() {
    let directions: [(&str, &str, &str, Translate); 2] =
        [("cuda", "cu", "cl", cuda_to_opencl), ("opencl", "cl", "cu", opencl_to_cuda)];
    let mut trials = Vec::new();
    for (folder, from, to, translate) in directions {
        let paths =
            std::fs::read_dir(Path::new(CASES).join(folder)).unwrap().map(|entry| entry.unwrap().path());
        for path in paths.filter(|path| path.extension().is_some_and(|suffix| suffix == from)) {
            let name = Path::new(folder).join(path.file_name().unwrap());
            let snapshot = Path::new(CASES).join("snapshots").join(&name).with_extension(to);
            trials.push(Trial::test(name.display().to_string(), move || {
                // The short name keeps this checkout's path out of `__FILE__`.
                let translation = translate(&name, &read_source(&path)?, &Options::default())?;
                expect_test::expect_file![snapshot].assert_eq(&translation.source);
                Ok(())
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
