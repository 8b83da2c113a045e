//! The findings and the kernels, as text, JSON or SARIF.

use std::collections::BTreeMap;

use kport_translate::survey::{KernelFacts, Place};
use serde::Serialize;
use serde_json::{Value, json};

use super::rules::{self, Rule, Severity};
use super::target::{Target, version_name};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
}

#[derive(Clone)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub place: Place,
    pub message: String,
    pub help: Option<String>,
}

#[derive(Serialize)]
struct Kernel {
    name: String,
    file: String,
    line: usize,
    opencl_c: String,
    extensions: Vec<&'static str>,
    local_memory_bytes: u64,
    work_group_size: Vec<u64>,
    /// For CUDA: `translates`, `emulated` or `blocked`.
    translation: Option<&'static str>,
    blocked_by: Option<String>,
}

pub struct Report {
    targets: Vec<String>,
    /// In the order of the source, each once, with the targets that it holds for.
    findings: BTreeMap<(Place, Severity, String), (Finding, Vec<String>)>,
    kernels: BTreeMap<(Place, String), Kernel>,
}

impl Report {
    pub fn new(targets: &[Target]) -> Self {
        Report {
            targets: targets.iter().map(|target| target.name.clone()).collect(),
            findings: BTreeMap::new(),
            kernels: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, target: &Target, finding: Finding) {
        let key = (finding.place.clone(), finding.severity, finding.message.clone());
        let (_, targets) = self.findings.entry(key).or_insert((finding, Vec::new()));
        if !targets.contains(&target.name) {
            targets.push(target.name.clone());
        }
    }

    /// Where targets read a kernel differently, the first one's reading stands.
    pub fn add_kernel(&mut self, facts: &KernelFacts, is_cuda: bool) {
        let mut extensions: Vec<_> =
            facts.needs.iter().filter_map(|(feature, _)| feature.extensions.first().copied()).collect();
        extensions.sort();
        extensions.dedup();
        let translation = match (&facts.blocked_by, facts.emulated.is_empty()) {
            (Some(_), _) => "blocked",
            (None, false) => "emulated",
            (None, true) => "translates",
        };
        self.kernels.entry((facts.place.clone(), facts.name.clone())).or_insert(Kernel {
            name: facts.name.clone(),
            file: facts.place.file.display().to_string(),
            line: facts.place.line,
            opencl_c: version_name(
                facts.needs.iter().map(|(feature, _)| feature.version).max().unwrap_or(100),
            ),
            extensions,
            local_memory_bytes: facts.local_memory_bytes,
            work_group_size: facts.group_size.clone(),
            translation: is_cuda.then_some(translation),
            blocked_by: facts.blocked_by.clone(),
        });
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.values().filter(|(finding, _)| finding.severity == severity).count()
    }

    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => self.text(),
            Format::Json => format!("{:#}\n", self.json()),
            Format::Sarif => format!("{:#}\n", self.sarif()),
        }
    }

    fn text(&self) -> String {
        let mut lines = Vec::new();
        for (Finding { rule, severity, place, message, help }, targets) in self.findings.values() {
            lines.push(format!(
                "{}:{}:{}: {}[{}]: {message}",
                place.file.display(),
                place.line,
                place.column,
                severity.name(),
                rule.name
            ));
            lines.extend((!place.source_line.is_empty()).then(|| format!("  | {}", place.source_line)));
            lines.extend((self.targets.len() > 1).then(|| format!("  = on: {}", targets.join("; "))));
            lines.extend(help.iter().map(|help| format!("  = help: {help}")).chain([String::new()]));
        }
        lines.extend(
            self.kernels.values().map(|kernel| {
                format!("{}:{}: {}: {}", kernel.file, kernel.line, kernel.name, summary(kernel))
            }),
        );
        let with = |status| self.kernels.values().filter(|kernel| kernel.translation == Some(status)).count();
        let [plain, emulated, blocked] = ["translates", "emulated", "blocked"].map(with);
        if plain + emulated + blocked > 0 {
            lines.push(format!(
                "CUDA kernels: {plain} translate, {emulated} more with emulation, {blocked} blocked"
            ));
        }
        let (errors, warnings) = (self.count(Severity::Error), self.count(Severity::Warning));
        lines
            .push(format!("{errors} error(s) and {warnings} warning(s) against {}", self.targets.join("; ")));
        lines.join("\n") + "\n"
    }

    fn json(&self) -> Value {
        let findings = self.findings.values().map(|(Finding { rule, severity, place, message, help }, targets)| {
            json!({
                "rule": rule.name, "severity": severity.name(), "message": message, "help": help, "targets": targets,
                "file": place.file.display().to_string(), "line": place.line, "column": place.column,
            })
        });
        json!({ "targets": self.targets, "findings": findings.collect::<Vec<_>>(), "kernels": self.kernels.values().collect::<Vec<_>>() })
    }

    fn sarif(&self) -> Value {
        let described = rules::ALL
            .iter()
            .map(|rule| json!({ "id": rule.name, "shortDescription": { "text": rule.summary } }));
        let results =
            self.findings.values().map(|(Finding { rule, severity, place, message, help }, targets)| {
                let help = help.iter().map(|help| format!("; {help}")).collect::<String>();
                json!({
                    "ruleId": rule.name,
                    "level": severity.name(),
                    "message": { "text": format!("{message} ({}){help}", targets.join("; ")) },
                    "locations": [{ "physicalLocation": {
                        "artifactLocation": { "uri": uri(place) },
                        "region": { "startLine": place.line, "startColumn": place.column },
                    } }],
                })
            });
        let driver = json!({ "name": "kport", "version": env!("CARGO_PKG_VERSION"), "rules": described.collect::<Vec<_>>() });
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": results.collect::<Vec<_>>() }],
        })
    }
}

fn summary(kernel: &Kernel) -> String {
    if let Some(reason) = &kernel.blocked_by {
        return format!("blocked: {reason}");
    }
    let sizes: Vec<_> = kernel.work_group_size.iter().map(u64::to_string).collect();
    let mut parts: Vec<_> = kernel.translation.map(String::from).into_iter().collect();
    parts.push(format!("OpenCL C {}", kernel.opencl_c));
    parts.extend(kernel.extensions.iter().map(|name| name.to_string()));
    parts.extend(
        (kernel.local_memory_bytes > 0)
            .then(|| format!("{} bytes of local memory", kernel.local_memory_bytes)),
    );
    parts.extend((!sizes.is_empty()).then(|| format!("work-groups of {}", sizes.join(" x "))));
    parts.join(", ")
}

fn uri(place: &Place) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let scheme = if place.file.is_absolute() { "file://" } else { "" };
    scheme.to_owned() + &place.file.to_string_lossy().bytes().map(escape).collect::<String>()
}
