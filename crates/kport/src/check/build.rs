//! Finds what would stop `kport cc`, by running it on each file and reading its errors.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use kport_translate::Options;
use kport_translate::survey::Place;

use super::report::Finding;
use super::rules::{self, Severity};

/// How one CUDA file is compiled.
pub struct Compilation {
    pub file: PathBuf,
    folder: PathBuf,
    flags: Vec<String>,
}

#[derive(serde::Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// The CUDA files of a `compile_commands.json`.
pub fn from_database(path: &Path) -> Result<Vec<Compilation>> {
    let text = kport_text::read_source(path).with_context(|| format!("cannot read {}", path.display()))?;
    let entries: Vec<Entry> = serde_json::from_str(&text).with_context(|| {
        format!(
            "{} is no compilation database; CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
            path.display()
        )
    })?;
    let mut compilations = Vec::new();
    for Entry { directory, file, command, arguments } in entries {
        let words = arguments.or_else(|| shlex::split(&command?));
        let words =
            words.with_context(|| format!("{}: {} has no command", path.display(), file.display()))?;
        let is_by_nvcc = words.first().is_some_and(|compiler| compiler.ends_with("nvcc_wrapper"));
        let is_cuda = file.extension().is_some_and(|suffix| suffix == "cu")
            || words.windows(2).any(|pair| pair == ["-x", "cu"]);
        let (folder, mut flags) = (path.with_file_name("").join(directory), Vec::new());
        let (file, mut words) =
            (folder.join(file), words.into_iter().skip_while(|word| !word.starts_with('-')));
        while let Some(word) = words.next() {
            match word.as_str() {
                "-o" | "-MF" | "-MT" | "-odir" | "-keep-dir" | "--keep-dir" => _ = words.next(),
                "-MD" | "-MMD" | "-keep" | "--keep" => {}
                _ if folder
                    .join(&word)
                    .canonicalize()
                    .is_ok_and(|named| file.canonicalize().is_ok_and(|own| own == named)) => {}
                _ => flags.push(word),
            }
        }
        compilations.extend((is_cuda || is_by_nvcc).then_some(Compilation { file, folder, flags }));
    }
    Ok(compilations)
}

impl Compilation {
    /// With the flags that let the most code through, since the project's own are not known.
    pub fn guessed(file: &Path, options: &Options) -> Self {
        let folders = options.include_dirs.iter().map(|folder| format!("-I{}", folder.display()));
        let defines = options.defines.iter().map(|(name, value)| format!("-D{name}={value}"));
        let flags = ["-dc", "--extended-lambda"]
            .map(String::from)
            .into_iter()
            .chain(folders)
            .chain(defines)
            .collect();
        Compilation { file: file.into(), folder: ".".into(), flags }
    }

    pub fn blockers(&self) -> Result<Vec<Finding>> {
        let (scratch, kport) = (tempfile::tempdir()?, std::env::current_exe()?);
        let mut compiler = Command::new(kport);
        compiler
            .current_dir(&self.folder)
            .env("LC_ALL", "C")
            .arg("cc")
            .args(&self.flags)
            .args(["-w", "-O0", "-x", "cu", "-c"]);
        compiler.arg(if self.folder == Path::new(".") {
            self.file.clone()
        } else {
            std::path::absolute(&self.file)?
        });
        let output = compiler.arg("-o").arg(scratch.path().join("checked.o")).output();
        let output = output.with_context(|| format!("cannot compile in {}", self.folder.display()))?;
        let messages = String::from_utf8_lossy(&output.stderr);
        let lines: Vec<_> = messages.lines().map(str::trim_start).collect();
        let mut findings: Vec<_> =
            (0..lines.len()).filter_map(|index| self.finding(&lines[index..])).collect();
        if findings.is_empty() && !output.status.success() {
            findings.push(self.at("", lines.last().unwrap_or(&"kport cc failed"), None));
        }
        Ok(findings)
    }

    /// The error that starts on the first of `lines`, in the host compiler's form or in one of kport's.
    fn finding(&self, lines: &[&str]) -> Option<Finding> {
        if let Some((place, message)) =
            lines[0].split_once(": error: ").filter(|(place, _)| split_place(place).is_some())
        {
            return Some(self.at(place, message, None));
        }
        let message = lines[0].strip_prefix("error: ").filter(|message| !message.ends_with(" failed"))?;
        let own =
            || lines[1..].iter().take_while(|line| !line.starts_with("error") && !line.starts_with("note"));
        let help = own().find_map(|line| line.trim_start_matches("= ").strip_prefix("help: "));
        Some(match message.split_once(": ").filter(|(place, _)| split_place(place).is_some()) {
            Some((place, message)) => self.at(place, message, help),
            None => {
                self.at(own().find_map(|line| line.strip_prefix("--> ")).unwrap_or_default(), message, help)
            }
        })
    }

    fn at(&self, place: &str, message: &str, help: Option<&str>) -> Finding {
        let (file, line, column) = match split_place(place) {
            Some((file, line, column)) if self.folder == Path::new(".") => (file.into(), line, column),
            Some((file, line, column)) => (self.folder.join(file), line, column),
            None => (self.file.clone(), 1, 1),
        };
        let text = kport_text::read_source(&file).unwrap_or_default();
        let source_line = text.lines().nth(line.saturating_sub(1)).unwrap_or_default().trim().into();
        let (place, help) = (Place { file, line, column, source_line }, help.map(String::from));
        Finding { rule: rules::BUILD, severity: Severity::Error, place, message: message.into(), help }
    }
}

/// `file:line` or `file:line:column`
fn split_place(place: &str) -> Option<(&str, usize, usize)> {
    fn last_number(text: &str) -> Option<(&str, usize)> {
        text.rsplit_once(':').and_then(|(rest, number)| Some((rest, number.parse().ok()?)))
    }
    let (rest, last) = last_number(place)?;
    Some(last_number(rest).map_or((rest, last, 1), |(file, line)| (file, line, last)))
}
