//! Writes a spec for a kernel that has none, from its signature and the indices that it uses.

mod inference;

pub use inference::{Guessed, Infer, Inference, Inferred, Objection, Sketch, Sketched};

use crate::data::Scalar;
use crate::error::{Error, Result};
use crate::project::{Code, LoadOptions};
use crate::source::include::Headers;
use crate::source::outline::{Kernel, Outline, Parameter, Passing};
use crate::source::{Dialect, lex};
use crate::variant::{choose, define_lines};
use std::path::Path;

/// Integers whose names hold one of these are not sizes.
const SMALL_INTEGERS: &[&str] =
    &["iter", "step", "radius", "shift", "seed", "repeat", "round", "mode", "flag"];
const ZERO_INTEGERS: &[&str] = &["offset", "start", "begin"];
const GROUP_SIZES: [&[&[i64]]; 3] = [
    &[&[64, 16, 32, 128, 256, 512, 1024]],
    &[&[8, 16, 32, 64, 128], &[8, 1, 2, 4, 16]],
    &[&[4, 8, 16, 32], &[4, 1, 2, 8], &[4, 1, 2]],
];
const AXES: [&str; 3] = ["X", "Y", "Z"];

/// A spec that ktune wrote.
pub struct Guess {
    pub text: String,
    /// Why its problem means nothing, each with the line to correct.
    pub objections: Vec<(String, String)>,
    /// The outputs in which an unchanged element need not be an unwritten one.
    pub updated_in_place: Vec<String>,
    /// Whether the kernel stays within every length, whatever its buffers hold.
    pub(crate) knows_lengths: bool,
}

impl Guess {
    /// Fails if the problem means nothing.
    pub fn check(&self, kernel: &Path) -> Result<()> {
        if self.objections.is_empty() {
            return Ok(());
        }
        let (reasons, lines): (Vec<&str>, Vec<&str>) =
            self.objections.iter().map(|(why, line)| (&**why, &**line)).unzip();
        let error =
            Error::new(format!("cannot guess a spec for {}: {}", kernel.display(), reasons.join("; ")));
        Err(error.help(advice(kernel, &lines)))
    }

    /// What to do about a reference that failed for this reason.
    pub fn help(&self, kernel: &Path, reason: &str) -> String {
        let is_suspect = |key: &str| {
            ["global", "grid", "local"].contains(&key)
                || [format!("`{key}`"), format!("{key}[")].iter().any(|name| reason.contains(name))
        };
        let lines = self
            .text
            .lines()
            .filter(|line| line.split_once(" = ").is_some_and(|(key, _)| is_suspect(key.trim_matches('"'))));
        advice(kernel, &lines.map(|line| line.split("  #").next().unwrap_or(line)).collect::<Vec<_>>())
    }
}

fn advice(kernel: &Path, lines: &[&str]) -> String {
    let (path, spec) = (kernel.display(), crate::Project::spec_path(kernel));
    format!(
        "the spec was guessed; run `ktune init {path}`, and correct this in {}:\n    {}",
        spec.display(),
        lines.join("\n    ")
    )
}

pub(crate) fn spec(code: &Code, headers: &Headers, options: &LoadOptions) -> Result<Guess> {
    let path = code.path.display();
    let refusal = |why: String| {
        let help = format!(
            "write one in a `/* ktune ... */` comment or in {}",
            crate::Project::spec_path(&code.path).display()
        );
        Error::new(format!("{path} has no spec, and ktune cannot guess one: {why}")).help(help)
    };
    if code.template.is_some() {
        return Err(refusal("it is a template".into()));
    }
    let (kernel, source) = kernel(code, headers, options)?;
    let is_derived =
        crate::derived::freedoms(code, options, Some(&kernel.name), &[]).is_ok_and(|found| found.reshapes);
    let guesser = Guesser::new(&kernel, &source);
    let inference = options.infer.and_then(|infer| {
        crate::derived::with_request(code, options, Some(&kernel.name), &[], |request| {
            infer(request, &guesser.sketch())
        })
    });
    guesser.write(is_derived, inference.as_ref()).map_err(refusal)
}

/// The kernel that `options` names, or the only one, and the source with its headers.
pub(crate) fn kernel(code: &Code, headers: &Headers, options: &LoadOptions) -> Result<(Kernel, String)> {
    let compiler = if code.dialect == Dialect::Cuda { "__CUDACC__" } else { "__OPENCL_VERSION__" };
    let source = format!("#define {compiler} 120\n")
        + &define_lines(&options.defines)
        + &headers.inline(&code.path, &code.text)?;
    let kernels = Outline::new(&source, code.dialect).whole(&code.path)?.kernels(&[]);
    let kernel = choose(kernels, options.kernel.as_deref(), &code.path)
        .map_err(|(why, help)| Error::new(why).help(help))?;
    Ok((kernel, source))
}

struct Guesser<'a> {
    kernel: &'a Kernel,
    body: Vec<&'a str>,
    source: &'a str,
    /// The dimensions of the launch.
    rank: usize,
}

impl<'a> Guesser<'a> {
    fn new(kernel: &'a Kernel, source: &'a str) -> Self {
        let body: Vec<&str> = kernel.body.iter().map(|word| &**word).collect();
        Self { kernel, body, source, rank: kernel.axes.max(1) }
    }

    fn sketch(&self) -> Sketch {
        let sketched = |parameter: &Parameter| Sketched {
            name: parameter.name.clone(),
            guessed: self.guessed(parameter),
            element_bytes: parameter.layout.as_ref().map_or(1, |layout| layout.bytes),
        };
        Sketch {
            size_name: self.size_name().into(),
            parameters: self.kernel.parameters.iter().map(sketched).collect(),
            usual_block: GROUP_SIZES[self.rank - 1].iter().map(|sizes| sizes[0]).collect(),
            required_block: self.kernel.required_group.as_ref().and(self.fixed_group().ok().flatten()),
            local_array_shape: self.fixed_group().ok().flatten(),
            data_rank: self.data_rank(),
        }
    }

    fn guessed(&self, parameter: &Parameter) -> Guessed {
        match (parameter.passing, parameter.layout.as_ref().map(|layout| &layout.fields[..])) {
            (Passing::Global, _) => Guessed::Buffer,
            _ if self.is_size(parameter) => Guessed::Size,
            (Passing::Value, Ok([(_, Scalar::Signed(_) | Scalar::Unsigned(_))])) => Guessed::Integer(
                if ZERO_INTEGERS.iter().any(|word| parameter.name.to_lowercase().contains(word)) {
                    0
                } else {
                    3
                },
            ),
            _ => Guessed::Other,
        }
    }

    /// If `is_derived`, the work-group is varied along with much else, and needs no parameters here.
    fn write(&self, is_derived: bool, inference: Option<&Inference>) -> std::result::Result<Guess, String> {
        if self.kernel.is_template {
            return Err(format!("`{}` is a template", self.kernel.name));
        }
        let (size, data_rank) = (self.size_name(), self.data_rank());
        let fixed = match inference {
            Some(inference) if inference.is_block_required => inference.block.clone(),
            _ => self.fixed_group()?.or(inference.and_then(|inference| inference.block.clone())),
        };
        let mut text = format!(
            "kernel = \"{}\"\n\n[size]\n{size} = {}\n",
            self.kernel.name,
            inference.map_or([1 << 20, 1024, 128][data_rank - 1], |inference| inference.default_size)
        );
        let local: Vec<String> = match &fixed {
            Some(sizes) => sizes.iter().map(i64::to_string).collect(),
            None if is_derived => {
                GROUP_SIZES[self.rank - 1].iter().map(|sizes| sizes[0].to_string()).collect()
            }
            None => AXES[..self.rank].iter().map(|axis| format!("\"{}{axis}\"", self.prefix())).collect(),
        };
        if fixed.is_none() && !is_derived {
            text += "\n[params]  # the first value of each is the reference configuration\n";
            let lines = local.iter().zip(GROUP_SIZES[self.rank - 1]);
            text.extend(lines.map(|(name, values)| format!("{} = {values:?}\n", name.trim_matches('"'))));
        }
        text += "\n[qualifiers]\nwork_group = [\"required\", \"hint\", \"none\"]\n";
        if let Some(scalar) = self.kernel.parameters.iter().find_map(hinted_scalar) {
            text += &format!("vec_type_hint = [\"none\", \"{}4\"]\n", scalar.name());
        }
        let range = inference.map_or(vec![size.to_owned(); self.rank], |inference| inference.range.clone());
        let key = if inference.is_some_and(|inference| inference.counts_groups) { "grid" } else { "global" };
        text += &format!("\n[launch]\n{key} = {range:?}\nlocal = [{}]", local.join(", "));
        text += match (&fixed, is_derived) {
            (_, true) => "  # with no [params], ktune derives other work-group sizes, and more\n",
            (Some(_), _) => "  # fixed by the kernel's attribute, its indices or its local arrays\n",
            (None, _) => "\n",
        };
        let items = local.join(" * ").replace('"', "");
        if self.source.contains("extern __shared__") {
            text += &format!("shared = \"8 * {items}\"\n");
        }
        text += "\n[args]\n";
        let len = vec![size; data_rank].join(" * ");
        let mut guess =
            Guess { text, objections: Vec::new(), updated_in_place: Vec::new(), knows_lengths: true };
        for (index, parameter) in self.kernel.parameters.iter().enumerate() {
            let (name, inferred) = (&parameter.name, inference.map(|inference| &inference.arguments[index]));
            let key = if name.is_ascii() { name.clone() } else { format!("\"{name}\"") };
            let len = inferred.and_then(|inferred| inferred.len.as_ref()).unwrap_or(&len);
            let mut line = format!("{key} = {}", self.argument(parameter, inferred, len, &items)?);
            let mut objections = inference.iter().flat_map(|inference| &inference.objections);
            if let Some(Objection { why, .. }) = objections.find(|objection| objection.parameter == index) {
                let example = line.replace(&format!("[0, \"{size}\"]"), &format!("\"{name}.npy\""));
                guess.objections.push((format!("`{name}` {why}"), example));
                line += "  # only you can know this";
            }
            guess.text += &(line + "\n");
            guess
                .updated_in_place
                .extend(inferred.filter(|inferred| inferred.is_updated_in_place).map(|_| name.clone()));
            guess.knows_lengths &= parameter.passing != Passing::Global
                || inferred.is_some_and(|inferred| inferred.is_len_certain);
        }
        if guess.text.contains("output = true") {
            Ok(guess)
        } else {
            Err("it writes to none of its arguments".into())
        }
    }

    /// Named as the kernel names it, if it takes just one.
    fn size_name(&self) -> &str {
        let sizes: Vec<_> =
            self.kernel.parameters.iter().filter(|parameter| self.is_size(parameter)).collect();
        match sizes[..] {
            [only] if only.name.is_ascii() && only.name != "device" => &only.name,
            _ => "n",
        }
    }

    /// Parameters become macros, so their names must not be in use.
    fn prefix(&self) -> &str {
        if AXES.iter().any(|axis| self.source.contains(&format!("WG_{axis}"))) { "KTUNE_WG_" } else { "WG_" }
    }

    fn is_size(&self, parameter: &Parameter) -> bool {
        let name = parameter.name.to_lowercase();
        let is_wide_integer = |layout: &crate::data::Layout| {
            matches!(layout.fields[..], [(_, Scalar::Signed(4 | 8) | Scalar::Unsigned(4 | 8))])
        };
        let compares =
            |pair: &[&str]| matches!(pair, ["<" | ">=" | "<=" | ">", other] if *other == parameter.name);
        let sounds_like_one = [
            "size", "len", "count", "num", "width", "height", "depth", "row", "col", "dim", "stride", "pitch",
        ]
        .iter()
        .any(|word| name.contains(word))
            || name.len() <= 3 && (name.starts_with(['n', 'm', 'w', 'h']) || name.starts_with("ld"));
        parameter.passing == Passing::Value
            && parameter.layout.as_ref().is_ok_and(is_wide_integer)
            && !SMALL_INTEGERS.iter().chain(ZERO_INTEGERS).any(|word| name.contains(word))
            && (sounds_like_one || self.body.windows(2).any(compares))
    }

    /// A one-dimensional launch that multiplies by a size walks a matrix.
    fn data_rank(&self) -> usize {
        let is_size = |word: &str| self.kernel.parameters.iter().any(|p| p.name == word && self.is_size(p));
        let multiplies =
            self.body.windows(2).any(|pair| matches!(pair, ["*", word] | [word, "*"] if is_size(word)));
        self.rank.max(1 + usize::from(multiplies))
    }

    /// A kernel with a local array is written for one shape of work-group: in another, even the
    /// reference could be wrong. The array's shape, less any halo or padding, is taken for it.
    fn fixed_group(&self) -> std::result::Result<Option<Vec<i64>>, String> {
        if let Some(required) = &self.kernel.required_group {
            return Ok(Some(required.iter().copied().take(self.rank).collect()));
        }
        let statements = self.body.split(|word| *word == ";");
        let is_local = |word: &&str| matches!(*word, "__local" | "local" | "__shared__");
        let mut arrays = statements.filter(|words| {
            words.iter().any(is_local)
                && words.contains(&"[")
                && !words.contains(&"=")
                && !words.contains(&"extern")
        });
        let Some(mut words) = arrays.next() else { return Ok(None) };
        words = &words[words.iter().position(|word| *word == "[").unwrap_or(0)..];
        let mut shape = Vec::new();
        while let (Some(&"["), Some(close)) = (words.first(), lex::closing(words.iter().copied(), 0)) {
            let extent =
                crate::source::condition::evaluate(&words[1..close], &|_| None).filter(|extent| *extent > 0);
            shape.insert(0, extent.map(|extent| 1i64 << extent.ilog2()));
            words = &words[close + 1..];
        }
        let shape: Option<Vec<i64>> = shape.into_iter().collect();
        let fits = |shape: &Vec<i64>| {
            shape.len() == self.rank && shape.iter().fold(1i64, |n, &e| n.saturating_mul(e)) <= 1024
        };
        shape
            .filter(fits)
            .map(Some)
            .ok_or("its local memory does not show which work-group size it was written for".into())
    }

    fn argument(
        &self,
        parameter: &Parameter,
        inferred: Option<&Inferred>,
        len: &str,
        items: &str,
    ) -> std::result::Result<String, String> {
        let name = &parameter.name;
        let layout = parameter.layout.as_ref().map_err(|why| format!("for `{name}`, {why}"))?;
        let (size, guessed) =
            (self.size_name(), inferred.map_or(self.guessed(parameter), |inferred| inferred.guessed));
        Ok(match (parameter.passing, &layout.fields[..]) {
            (Passing::Image(_) | Passing::Sampler, _) => {
                return Err(format!("`{name}` is an image or a sampler"));
            }
            (Passing::Local, _) => format!("{{ len = \"{items}\" }}"),
            (Passing::Global, _) => {
                let is_written = inferred.and_then(|inferred| inferred.is_written);
                let is_output = !parameter.is_const && is_written.unwrap_or_else(|| !self.only_reads(name));
                let fill = if guessed == Guessed::Indices {
                    format!("[0, \"{size}\"]")
                } else {
                    "\"random\"".into()
                };
                format!(
                    "{{ len = \"{len}\", fill = {fill}{} }}",
                    if is_output { ", output = true" } else { "" }
                )
            }
            (_, [(_, Scalar::Bool)]) => "true".into(),
            (_, [(_, scalar)]) if scalar.is_real() => "0.75".into(),
            (_, [_]) => match guessed {
                Guessed::Integer(value) => value.to_string(),
                Guessed::SizeSquared => format!("\"{size} * {size}\""),
                _ => format!("\"{size}\""),
            },
            (_, fields) if fields.iter().all(|field| field.1.is_real()) => {
                format!("[{}]", vec!["0.75"; fields.len()].join(", "))
            }
            _ => return Err(format!("`{name}` is a `{}`", layout.name)),
        })
    }

    /// Whether every use is `name[...]` on the right of an assignment, with no address or reference taken.
    fn only_reads(&self, name: &str) -> bool {
        let mut uses = (1..self.body.len()).filter(|&at| self.body[at] == name);
        uses.all(|at| {
            let close = lex::closing(self.body.iter().copied(), at + 1)
                .filter(|_| self.body.get(at + 1) == Some(&"["));
            let after = close.map_or(&[][..], |close| &self.body[close + 1..]);
            let is_written = matches!(
                after,
                [] | ["=" | "." | "[" | "<<" | ">>", ..] | [_, "=", ..] | ["+", "+", ..] | ["-", "-", ..]
            );
            let is_bound = matches!(self.body[..at], [.., first, _, "&", _, "="] if first != "const");
            !is_written
                && !is_bound
                && !matches!(self.body[..at], [.., "&"] | [.., "+", "+"] | [.., "-", "-"])
        })
    }
}

fn hinted_scalar(parameter: &Parameter) -> Option<Scalar> {
    let scalar =
        parameter.layout.as_ref().ok().filter(|_| parameter.passing == Passing::Global)?.uniform()?;
    (!matches!(scalar, Scalar::Bool | Scalar::Half | Scalar::BFloat16)).then_some(scalar)
}
