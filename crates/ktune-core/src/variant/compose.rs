//! A variant's source: rendered, given its macros and headers, translated, and qualified.

use super::{Instance, Plan};
use crate::error::{Error, Result, did_you_mean};
use crate::expression::Scope;
use crate::project::Code;
use crate::source::outline::{Kernel, Outline};
use crate::source::{Dialect, edit, host, lex};
use crate::spec::{self, CUDA_FLAGS, OPENCL_FLAGS, VEC_TYPE_HINT, WORK_GROUP, macro_text};
use ktune_model::{Details, Params};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Turns CUDA into OpenCL C, or OpenCL C into CUDA.
pub type Translate<'a> = &'a (dyn Fn(&Translation) -> Translated + Sync);

#[derive(Debug)]
pub struct Translation<'a> {
    pub from: Dialect,
    pub path: &'a Path,
    pub source: &'a str,
    pub include_dirs: &'a [PathBuf],
    pub defines: &'a [(String, String)],
    pub kernels: &'a [String],
}

/// The source and, for each kernel asked for, its new name and whether a last parameter was added
/// for dynamic shared memory.
pub type Translated = std::result::Result<(String, Vec<(String, bool)>), String>;

/// A variant in the language that it was written in.
pub(super) struct Draft<'a> {
    pub code: &'a Code,
    pub scope: Arc<Scope>,
    /// Those that `when` allows; never empty.
    pub steps: Vec<Call<'a>>,
    pub params: Params,
    pub defines: Vec<(String, String)>,
    pub rendered: String,
    inlined: String,
}

pub(super) struct Call<'a> {
    pub step: &'a spec::Step,
    pub kernel: Kernel,
    /// With any template arguments.
    pub name: String,
}

pub fn define_lines<'a>(defines: impl IntoIterator<Item = &'a (String, String)>) -> String {
    defines.into_iter().map(|(name, value)| format!("#define {name} {value}\n")).collect()
}

impl Instance<'_> {
    pub(super) fn draft<'a>(
        &self,
        code: &'a Code,
        steps: &'a [spec::Step],
        point: &[usize],
    ) -> Result<Draft<'a>> {
        let (project, scope, params) = (self.project, self.scope(point), self.params(point));
        let macros = project.spec.params.iter().filter(|param| !param.is_qualifier && !project.is_derived());
        let macros = macros.map(|param| (param.name.clone(), macro_text(&params[&param.name])));
        let given = project.options.defines.iter().filter(|(name, _)| !params.contains_key(name));
        let defines: Vec<_> = given.cloned().chain(macros).collect();
        let rendered =
            code.template.as_ref().map_or(Ok(code.text.clone()), |template| template.render(&scope))?;
        let inlined = project.headers.inline(&code.path, &rendered)?;
        let seen = define_lines(self.predefined(code.dialect).iter().chain(&defines)) + &inlined;
        let outline = Outline::new(&seen, code.dialect).whole(&code.path)?;
        self.refuse_hazards(code, &outline)?;
        let mut calls = Vec::new();
        for step in steps {
            // A scope of its own, so that the draft's shows only whether the template read a size.
            if step.when.as_ref().map_or(Ok(true), |when| when.is_true(&self.scope(point)))? {
                calls.push(call(step, &outline, &defines, &code.path)?);
            }
        }
        if calls.is_empty() {
            return Err(steps[0].place.place.error("no step's `when` holds, so nothing would run"));
        }
        Ok(Draft { code, scope, steps: calls, params, defines, rendered, inlined })
    }

    fn refuse_hazards(&self, code: &Code, outline: &Outline) -> Result<()> {
        let (path, hazards) = (code.path.display(), &outline.hazards);
        if let Some(name) = &hazards.computed_include {
            let why =
                format!("{path} has `#include {name}`, and ktune could not tell when that header changes");
            return Err(Error::new(why).help("spell out the file's name; `#if` can choose among several"));
        }
        // A template may write `#define TILE {{ TILE }}`, and a plain reference kernel has its own constants.
        let is_overridden = |name: &&str| {
            self.positions.contains_key(*name)
                && std::ptr::eq(code, &self.project.code)
                && !code.template.as_ref().is_some_and(|template| template.reads(name))
        };
        hazards.redefined.iter().map(|name| &**name).find(is_overridden).map_or(Ok(()), |name| {
            let why = format!("a `#define {name}` in {path} or its headers overrides the parameter `{name}`");
            Err(Error::new(why).help(format!("remove it, or put it between `#ifndef {name}` and `#endif`")))
        })
    }

    pub(super) fn options(&self, dialect: Dialect) -> &[String] {
        match dialect {
            Dialect::Cuda => &self.project.spec.cuda_options,
            Dialect::OpenCl => &self.project.spec.opencl_options,
        }
    }

    /// The macros that the compiler has before it reads the source.
    pub(super) fn predefined(&self, dialect: Dialect) -> Vec<(String, String)> {
        if dialect == Dialect::Cuda && self.target.dialect == Dialect::OpenCl {
            return [("__CUDACC__", "1"), ("__CUDA_ARCH__", "800")]
                .map(|(name, value)| (name.into(), value.into()))
                .into();
        }
        let given = option_macros(self.options(dialect));
        match dialect == self.target.dialect {
            true => self.target.predefined.iter().cloned().chain(given).collect(),
            false => self.target.predefined_in_translation.iter().cloned().chain(given).collect(),
        }
    }

    /// Returns the final source, its essence, and the kernels' names in it.
    pub(super) fn finish(
        &self,
        draft: &Draft,
        plan: &mut Plan,
        details: &mut Details,
    ) -> Result<(String, String, Vec<String>)> {
        let mut kernels: Vec<String> = Vec::new();
        for (call, step) in draft.steps.iter().zip(&mut plan.steps) {
            step.kernel = kernels.iter().position(|name| *name == call.name).unwrap_or(kernels.len());
            if step.kernel == kernels.len() {
                kernels.push(call.name.clone());
            }
        }
        details.options = self.options(self.target.dialect).into();
        let flags = self
            .qualifier(draft, if self.target.dialect == Dialect::Cuda { CUDA_FLAGS } else { OPENCL_FLAGS });
        let flags = flags.filter(|flags| *flags != "none");
        details.options.extend(flags.unwrap_or("").split_whitespace().map(String::from));
        let (mut body, defines) = match (draft.code.dialect, self.target.dialect) {
            _ if self.is_derived(draft) => {
                (self.derived_source(draft, &mut kernels, plan, details)?, &[][..])
            }
            (Dialect::OpenCl, Dialect::OpenCl) => (draft.inlined.clone(), &draft.defines[..]),
            (Dialect::Cuda, Dialect::Cuda) => {
                let names: Vec<_> = kernels.iter().map(|name| bare_name(name)).collect();
                details.options.push(host::NVRTC_OPTION.into());
                (host::for_nvrtc(&draft.inlined, &names), &draft.defines[..])
            }
            (Dialect::Cuda, Dialect::OpenCl) => {
                (self.translated(draft, &mut kernels, plan, details)?, &[][..])
            }
            (Dialect::OpenCl, Dialect::Cuda) => {
                (self.translated_to_cuda(draft, &draft.rendered, &mut kernels, plan, details)?, &[][..])
            }
        };
        for (index, name) in kernels.iter().enumerate() {
            let attributes = self.attributes(draft, plan, index);
            if !attributes.is_empty() {
                body = edit::qualify(&body, bare_name(name), &attributes).unwrap_or(body);
            }
        }
        // kport's runtime reads nothing of a winner but its source.
        let note = flags.map_or(String::new(), |flags| format!("// Build with {flags}\n"));
        Ok((define_lines(defines) + &note + &body, essence(defines, &body), kernels))
    }

    fn qualifier<'d>(&self, draft: &'d Draft, name: &str) -> Option<&'d str> {
        let is_qualifier =
            self.project.spec.params.iter().any(|param| param.is_qualifier && param.name == name);
        draft.params.get(name).filter(|_| is_qualifier)?.as_str()
    }

    /// The qualifiers for one kernel, less those that its author already gave it.
    fn attributes(&self, draft: &Draft, plan: &Plan, kernel: usize) -> String {
        let uses: Vec<_> =
            draft.steps.iter().zip(&plan.steps).filter(|(_, step)| step.kernel == kernel).collect();
        let (call, first) = uses[0];
        let has = |name: &str| call.kernel.attributes.iter().any(|word| word == name);
        let qualifier = |name: &str| self.qualifier(draft, name);
        // Instances of one template share their declaration, unless they were translated.
        let shares_text = |other: &Call| other.kernel.name == call.kernel.name;
        let mut sharers = draft.steps.iter().zip(&plan.steps).filter(|(other, _)| shares_text(other));
        let is_fixed = !first.local.is_empty() && sharers.all(|(_, step)| step.local == first.local);
        let work_group = if is_fixed { qualifier(WORK_GROUP).unwrap_or("required") } else { "none" };
        let [x, y, z] = [0, 1, 2].map(|axis| first.local.get(axis).copied().unwrap_or(1));
        if self.target.dialect == Dialect::Cuda {
            let is_wanted = work_group == "required"
                && !["__launch_bounds__", "__maxnreg__", "reqd_work_group_size"].into_iter().any(has);
            return if is_wanted { format!("__launch_bounds__({})", x * y * z) } else { String::new() };
        }
        let wanted = [
            ("reqd_work_group_size", (work_group == "required").then(|| format!("{x}, {y}, {z}"))),
            ("work_group_size_hint", (work_group == "hint").then(|| format!("{x}, {y}, {z}"))),
            ("vec_type_hint", qualifier(VEC_TYPE_HINT).filter(|hint| *hint != "none").map(String::from)),
        ];
        let wanted = wanted.into_iter().filter(|(name, _)| !has(name));
        let written = wanted.filter_map(|(name, value)| Some(format!("__attribute__(({name}({})))", value?)));
        written.collect::<Vec<_>>().join(" ")
    }
}

/// The macros that `-D` gives among a compiler's options.
pub fn option_macros(options: &[String]) -> Vec<(String, String)> {
    let options = options.join(" ").replace("-D ", "-D");
    let given = options.split(' ').filter_map(|option| option.strip_prefix("-D"));
    given
        .map(|text| text.split_once('=').unwrap_or((text, "1")))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

fn call<'a>(
    step: &'a spec::Step,
    outline: &Outline,
    defines: &[(String, String)],
    path: &Path,
) -> Result<Call<'a>> {
    let value_of = |word: &str| defines.iter().find(|(name, _)| name == word).map(|(_, value)| value.clone());
    let wanted = step.kernel.as_ref().map(|kernel| edit::replace_words(&kernel.value, value_of));
    let (plain, arguments) = wanted.as_deref().map_or((None, ""), |name| {
        name.split_once('<')
            .map_or((Some(name), ""), |(name, rest)| (Some(name.trim()), rest.trim_end_matches('>')))
    });
    let arguments: Vec<_> =
        arguments.split(',').map(str::trim).filter(|argument| !argument.is_empty()).collect();
    let place = step.kernel.as_ref().map_or(&step.place.place, |kernel| &kernel.place);
    let kernel = choose(outline.kernels(&arguments), plain, path)
        .map_err(|(why, help)| place.error(why).help(help))?;
    if let Some(constant) = &kernel.unset_constant {
        let why = format!(
            "`{}` reads `__constant__ {constant}`, which would be all zeros, so wrong variants could pass",
            kernel.name
        );
        return Err(place
            .error(why)
            .help("give the variable an initialiser, or pass the data as an argument"));
    }
    let brackets = wanted.as_deref().and_then(|name| name.find('<').map(|open| &name[open..]));
    if kernel.is_template && brackets.is_none() {
        let help = format!("name an instance, as in: kernel = \"{}<float>\"", kernel.name);
        return Err(place.error(format!("`{}` is a template", kernel.name)).help(help));
    }
    Ok(Call { step, name: format!("{}{}", kernel.name, brackets.unwrap_or("")), kernel })
}

/// The kernel of that name, or the only one. An error is what is wrong, and the way out.
pub fn choose(
    mut kernels: Vec<Kernel>,
    name: Option<&str>,
    path: &Path,
) -> std::result::Result<Kernel, (String, String)> {
    let (path, all) = (path.display(), kernels.iter().map(|kernel| kernel.name.clone()).collect::<Vec<_>>());
    kernels.retain(|kernel| name.is_none_or(|name| kernel.name == name || bare_name(&kernel.name) == name));
    match (kernels.pop(), kernels.is_empty(), name) {
        (Some(kernel), true, _) => Ok(kernel),
        (None, ..) if all.is_empty() => Err((
            format!("found no kernel in {path}"),
            "a kernel is a `__kernel` or `__global__` function; check its braces, and give -I or -D if it needs them".into(),
        )),
        (None, _, Some(name)) => Err((format!("{path} has no kernel `{name}`"), did_you_mean(name, all))),
        (_, _, Some(name)) => Err((format!("{path} has several kernels named `{name}`"), "rename one".into())),
        (_, _, None) => Err((
            format!("{path} has several kernels: {}", all.join(", ")),
            format!("choose one with kernel = \"{0}\" at the top of a spec or, with no spec, --kernel {0}", all[0]),
        )),
    }
}

/// Without namespaces and template arguments.
fn bare_name(name: &str) -> &str {
    let name = name.split('<').next().unwrap_or(name);
    name.rsplit("::").next().unwrap_or(name)
}

/// Leaves out comments and line marks, which change with the spec and the file's path, and macros
/// that nothing can use.
fn essence(defines: &[(String, String)], body: &str) -> String {
    let (mut code, mut end) = (String::new(), 0);
    for token in lex::tokens(body).filter(|token| !token.text.starts_with("#line ")) {
        code.extend([if token.start > end { "\n" } else { "" }, token.text]);
        end = token.end();
    }
    let may_use_any = code.contains("##") || code.contains("include");
    let is_used = |(name, _): &&(String, String)| {
        let mut texts = defines.iter().map(|(_, value)| value.as_str()).chain([code.as_str()]);
        may_use_any || texts.any(|text| text.split(|c| !lex::is_word(c)).any(|word| word == name))
    };
    define_lines(defines.iter().filter(is_used)) + code.trim_start()
}
