//! Writes a spec for a kernel that has none, from its signature and the indices that it uses.

use crate::data::Scalar;
use crate::error::{Error, Result};
use crate::project::{Code, LoadOptions};
use crate::source::include::Headers;
use crate::source::outline::{Kernel, Outline, Parameter, Passing};
use crate::source::{Dialect, lex};
use crate::variant::{choose, define_lines};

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

pub fn spec(code: &Code, headers: &Headers, options: &LoadOptions) -> Result<String> {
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
    Guess::new(&kernel, &source).write(is_derived).map_err(refusal)
}

/// The kernel that `options` names, or the only one, and the source with its headers.
pub fn kernel(code: &Code, headers: &Headers, options: &LoadOptions) -> Result<(Kernel, String)> {
    let compiler = if code.dialect == Dialect::Cuda { "__CUDACC__" } else { "__OPENCL_VERSION__" };
    let source = format!("#define {compiler} 120\n")
        + &define_lines(&options.defines)
        + &headers.inline(&code.path, &code.text)?;
    let kernels = Outline::new(&source, code.dialect).whole(&code.path)?.kernels(&[]);
    let kernel = choose(kernels, options.kernel.as_deref(), &code.path)
        .map_err(|(why, help)| Error::new(why).help(help))?;
    Ok((kernel, source))
}

struct Guess<'a> {
    kernel: &'a Kernel,
    body: Vec<&'a str>,
    source: &'a str,
    /// The dimensions of the launch.
    rank: usize,
}

impl<'a> Guess<'a> {
    fn new(kernel: &'a Kernel, source: &'a str) -> Self {
        let body: Vec<&str> = kernel.body.iter().map(|word| &**word).collect();
        Self { kernel, body, source, rank: kernel.axes.max(1) }
    }

    /// If `is_derived`, the work-group is varied along with much else, and needs no parameters here.
    fn write(&self, is_derived: bool) -> std::result::Result<String, String> {
        if self.kernel.is_template {
            return Err(format!("`{}` is a template", self.kernel.name));
        }
        let (size, data_rank) = (self.size_name(), self.data_rank());
        let fixed = self.fixed_group()?;
        let mut text = format!(
            "kernel = \"{}\"\n\n[size]\n{size} = {}\n",
            self.kernel.name,
            [1 << 20, 1024, 128][data_rank - 1]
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
        let global = vec![format!("\"{size}\""); self.rank].join(", ");
        text += &format!("\n[launch]\nglobal = [{global}]\nlocal = [{}]", local.join(", "));
        text += match (&fixed, is_derived) {
            (_, true) => "  # with no [params], ktune derives other work-group sizes, and more\n",
            (Some(_), _) => "  # fixed by the kernel's attribute or its local arrays\n",
            (None, _) => "\n",
        };
        let items = local.join(" * ").replace('"', "");
        if self.source.contains("extern __shared__") {
            text += &format!("shared = \"8 * {items}\"\n");
        }
        text += "\n[args]\n";
        let len = vec![size; data_rank].join(" * ");
        for parameter in &self.kernel.parameters {
            let name = &parameter.name;
            let key = if name.is_ascii() { name.clone() } else { format!("\"{name}\"") };
            text += &format!("{key} = {}\n", self.argument(parameter, size, &len, &items)?);
        }
        if text.contains("output = true") {
            Ok(text)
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
        size: &str,
        len: &str,
        items: &str,
    ) -> std::result::Result<String, String> {
        let name = &parameter.name;
        let layout = parameter.layout.as_ref().map_err(|why| format!("for `{name}`, {why}"))?;
        Ok(match (parameter.passing, &layout.fields[..]) {
            (Passing::Image(_) | Passing::Sampler, _) => {
                return Err(format!("`{name}` is an image or a sampler"));
            }
            (Passing::Local, _) => format!("{{ len = \"{items}\" }}"),
            (Passing::Global, _) if parameter.is_const || self.only_reads(name) => {
                format!("{{ len = \"{len}\", fill = \"random\" }}")
            }
            (Passing::Global, _) => format!("{{ len = \"{len}\", fill = \"random\", output = true }}"),
            _ if self.is_size(parameter) => format!("\"{size}\""),
            (_, [(_, Scalar::Bool)]) => "true".into(),
            (_, [(_, scalar)]) if scalar.is_real() => "0.75".into(),
            (_, [_]) if ZERO_INTEGERS.iter().any(|word| name.to_lowercase().contains(word)) => "0".into(),
            (_, [_]) => "3".into(),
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
