//! What a shell expects of a program: completions, man pages, pipes and no colour.

use std::process::Command;

use crate::{Folder, assert_holds};

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let folder = Folder::with("a file", "");
    for shell in ["bash", "zsh", "fish"] {
        let script = String::from_utf8(folder.kport("completions", &[shell]).stdout).unwrap();
        assert_holds(&script, &["cuda2cl", "keep-going"]);
    }
    assert!(folder.kport("man", &["man/man1"]).status.success());
    assert_holds(&folder.read("man/man1/kport.1"), &[".TH kport 1", "kport\\-check(1)"]);
    assert_holds(&folder.read("man/man1/kport-cuda2cl.1"), &["instantiate", "kport cuda2cl blur.cu"]);
    let refusal = folder.kport("man", &["a file"]);
    assert_eq!(refusal.status.code(), Some(1));
    assert_holds(&String::from_utf8_lossy(&refusal.stderr), &["cannot write to a file"]);
}

#[test]
fn closed_pipes_change_no_status() {
    let folder = Folder::with("good.cu", "__global__ void k(int *o) { *o = 1; }")
        .and("bad.cu", "__global__ void k(int *o) { *o = missing; }");
    for (arguments, status) in [
        ("--help", 0),
        ("completions bash", 0),
        ("cc --version", 0),
        ("cuda2cl good.cu -o -", 0),
        ("check good.cu", 0),
        ("cuda2cl bad.cu", 1),
        ("cc absent.cu", 1),
        ("cc", 2),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut kport = Command::new(env!("CARGO_BIN_EXE_kport"));
        kport.args(arguments.split(' ')).current_dir(&folder.0).stdout(closed.try_clone().unwrap());
        assert_eq!(kport.stderr(closed).status().unwrap().code(), Some(status), "{arguments}");
    }
}

#[test]
fn no_color_reaches_the_help_and_the_host_compiler() {
    let folder = Folder::with("empty.cpp", "");
    let said = |arguments: &str, no_color: &str| {
        let mut kport = Command::new(env!("CARGO_BIN_EXE_kport"));
        kport.args(arguments.split(' ')).current_dir(&folder.0).env("KPORT_CACHE", folder.path("cache"));
        let output = kport.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert!(said("--help", "").contains('\x1b') && !said("--help", "1").contains('\x1b'));
    assert_holds(&said("cc -v -c empty.cpp", "1"), &["-fdiagnostics-color=never"]);
}

#[test]
fn a_file_that_is_named_twice_is_checked_once() {
    let folder = Folder::with("a.cl", "kernel void k(global double *o) { *o = 1; }");
    let once = folder.kport("check", &["a.cl"]).stdout;
    assert_holds(&String::from_utf8_lossy(&once), &["a.cl:1"]);
    assert_eq!(folder.kport("check", &["a.cl", "./a.cl", "."]).stdout, once);
}
