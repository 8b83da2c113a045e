//! `kport` as a user meets it. The conformance tests check what translations compute.

mod check;
mod cl2cuda;
mod compiled;
mod errors;
mod files;
mod host_macros;
mod limits;
mod output;
mod shell;
mod targets;

use std::path::PathBuf;
use std::process::{Command, Output};

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        Folder(tempfile::tempdir().unwrap()).and(name, contents)
    }

    fn and(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.kport("cuda2cl", arguments)
    }

    fn kport(&self, command: &str, arguments: &[&str]) -> Output {
        Command::new(env!("CARGO_BIN_EXE_kport"))
            .arg(command)
            .args(arguments)
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    /// Gives the warnings.
    fn succeeds(&self, arguments: &[&str]) -> String {
        self.ends_with(0, arguments)
    }

    fn fails(&self, arguments: &[&str]) -> String {
        self.ends_with(1, arguments)
    }

    fn ends_with(&self, status: i32, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        let messages = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{messages}");
        messages
    }
}

fn translate(source: impl AsRef<[u8]>, flags: &[&str]) -> String {
    let folder = Folder::with("k.cu", source);
    folder.succeeds(&[&["k.cu"], flags].concat());
    folder.read("k.cl")
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
