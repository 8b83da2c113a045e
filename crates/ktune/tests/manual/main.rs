//! Runs the commands in the README and in `docs/`, each page in a folder of its own that `setup.sh` fills.

use libtest_mimic::{Arguments, Failed, Trial};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const KTUNE: &str = env!("CARGO_BIN_EXE_ktune");

/// Commands that build the checkout or test it. `tests/packages.sh` installs the programs.
const NOT_RUN: [&str; 2] = ["cargo install ", "cargo test "];

/// What a page says, and what runs in its place on a small machine with no GPU.
const STAND_INS: [(&str, &str); 6] = [
    ("--device gpu --device pocl", "--device pocl"),
    ("--device gpu", "--device cpu --budget 1"),
    ("--shards 16", "--shards 2"),
    ("--budget 50 --size n=512,1024,4096", "--size n=64"),
    ("python3 filter.py", "./filter"),
    ("~/", "./home/"),
];

fn main() {
    let docs = fs::read_dir(checkout().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> = docs.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    pages.sort();
    pages.insert(0, checkout().join("README.md"));
    build_kport();
    let devices = Command::new(KTUNE).arg("devices").output().unwrap().stdout;
    let has_pocl = String::from_utf8_lossy(&devices).contains("Portable Computing Language");
    let is_skipped = !has_pocl && env::var_os("KPORT_REQUIRE_OPENCL").is_none();
    let mut trials = Vec::new();
    for page in pages {
        let name = page.file_name().unwrap().display().to_string();
        let linking = page.clone();
        trials.push(Trial::test(format!("the links of {name} lead somewhere"), move || follow(&linking)));
        let commands = Trial::test(format!("the commands of {name} work"), move || run(&page));
        trials.push(commands.with_ignored_flag(is_skipped));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn programs() -> &'static Path {
    Path::new(KTUNE).parent().unwrap()
}

/// Testing the workspace builds kport beside ktune; testing this crate alone does not.
fn build_kport() {
    if !programs().join("kport").exists() {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "-p", "kport"]).args((!cfg!(debug_assertions)).then_some("--release"));
        assert!(cargo.status().unwrap().success());
    }
}

/// A fenced block, and the prose since the last one.
struct Block<'a> {
    before: &'a str,
    language: &'a str,
    text: &'a str,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let parts: Vec<_> = page.split("\n```").collect();
    let blocks = parts.chunks_exact(2).map(|pair| {
        let (language, text) = pair[1].split_once('\n').unwrap();
        Block { before: pair[0].trim_end(), language, text }
    });
    blocks.collect()
}

fn run(page: &Path) -> Result<(), Failed> {
    let (text, folder) = (fs::read_to_string(page)?, tempfile::tempdir()?);
    let shell = |script: &str| shell(folder.path(), script);
    shell(&format!("set_up {}", page.file_stem().unwrap().display()))?;
    for Block { before, language, text } in blocks(&text) {
        if let Some((_, name)) = before.rsplit_once("Save this as `") {
            fs::write(folder.path().join(name.trim_end_matches("`:")), text)?;
        } else if language == "console" {
            let (command, expected) = text.trim_start_matches("$ ").split_once('\n').unwrap();
            let printed = shell(&format!("{command} || true"))?;
            if printed.trim_end() != expected {
                return Err(format!("`{command}` prints:\n{printed}").into());
            }
        } else if language == "sh" && text.contains(" [-") {
            check_synopsis(text, shell)?;
        } else if language == "sh" {
            let lines = text.lines().filter(|line| !NOT_RUN.iter().any(|start| line.starts_with(start)));
            let script = lines.collect::<Vec<_>>().join("\n");
            shell(&STAND_INS.iter().fold(script, |script, (said, run)| script.replace(said, run)))?;
        }
    }
    Ok(())
}

/// A line such as `kport check FILE... [--std VERSION]` may name only flags that the command's help has.
fn check_synopsis(line: &str, shell: impl Fn(&str) -> Result<String, Failed>) -> Result<(), Failed> {
    let is_name = |word: &&str| word.starts_with(|first: char| first.is_ascii_lowercase());
    let command = line.split(' ').take_while(is_name).collect::<Vec<_>>().join(" ");
    let help = shell(&format!("{command} --help"))?;
    let known: Vec<_> = help.split([' ', ',', '\n']).collect();
    match line.split([' ', '[', ']']).find(|word| word.starts_with('-') && !known.contains(word)) {
        Some(flag) => Err(format!("`{command}` has no {flag}").into()),
        None => Ok(()),
    }
}

/// The standard output of a script in which every command succeeds.
fn shell(folder: &Path, script: &str) -> Result<String, Failed> {
    let output = Command::new("bash")
        .args(["-euc", &format!("{}\nset -x\n{script}", include_str!("setup.sh"))])
        .current_dir(folder)
        .envs([("CHECKOUT", checkout().as_path()), ("PROGRAMS", programs())])
        .env("KPORT_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("manual"))
        .env_remove("KTUNE_DB")
        .output()?;
    let [out, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if output.status.success() { Ok(out.into()) } else { Err(format!("{out}{errors}").into()) }
}

/// Each relative link must name a file, and a heading in it. The README must link each page.
fn follow(page: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(page)?;
    let prose = text.split("\n```").step_by(2).flat_map(|part| part.split('`').step_by(2));
    let links = prose.flat_map(|part| part.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
    for link in links.filter(|link| !link.contains("://")) {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { page.into() } else { page.with_file_name(file) };
        if !target.exists() || !anchor.is_empty() && !has_heading(&fs::read_to_string(target)?, anchor) {
            return Err(format!("nothing is at {link}").into());
        }
    }
    let name = page.file_name().unwrap().display().to_string();
    let readme = fs::read_to_string(checkout().join("README.md"))?;
    if name != "README.md" && !readme.contains(&format!("(docs/{name})")) {
        return Err("the README does not link this page".into());
    }
    Ok(())
}

fn has_heading(page: &str, anchor: &str) -> bool {
    let mut headings = page.lines().filter_map(|line| line.strip_prefix('#'));
    headings.any(|heading| {
        let heading = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        heading.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "") == anchor
    })
}
