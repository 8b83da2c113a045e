//! A derived variant's source: the translator's kernel, under the macros of one configuration and one problem.

use super::compose::{Draft, option_macros};
use super::{Argument, Instance, Plan, Translation, Variant, define_lines};
use crate::data::signed;
use crate::derived::choices::{AXES, SWITCH};
use crate::derived::{self, Derived, Form};
use crate::error::{Error, Result};
use crate::source::Dialect;
use crate::spec::Role;
use ktune_model::Details;

type Macros = Vec<(String, String)>;

const APART: &str = "#define KP_APART(a, a_bytes, b, b_bytes) \
    ((ulong)(a) + (a_bytes) <= (ulong)(b) || (ulong)(b) + (b_bytes) <= (ulong)(a))\n";

impl Draft<'_> {
    /// 0 for a parameter that the kernel was not given.
    fn setting(&self, name: &str) -> u64 {
        self.params.get(name).and_then(serde_json::Value::as_u64).unwrap_or(0)
    }
}

impl Instance<'_> {
    pub(super) fn is_derived(&self, draft: &Draft) -> bool {
        self.project.derivation.is_some() && draft.setting(SWITCH) == 1
    }

    /// Whether the configuration is the translator's kernel, and not the one that was written.
    pub fn is_derived_at(&self, point: &[usize]) -> bool {
        self.project.is_derived() && self.params(point).get(SWITCH).is_some_and(|switch| switch == 1)
    }

    /// The variant with its test for the tuned problem made to fail, if it has such a test.
    pub fn fallback(&self, point: &[usize], variant: &Variant) -> Option<Variant> {
        let forced = self.is_derived_at(point).then(|| Self { falls_back: true, ..self.clone() })?;
        forced.variant(point).ok().filter(|forced| forced.essence != variant.essence)
    }

    /// In the device's language.
    pub(super) fn derived_source(
        &self,
        draft: &Draft,
        kernels: &mut [String],
        plan: &mut Plan,
        details: &mut Details,
    ) -> Result<String> {
        let assumes = draft.setting("KP_FIXED") + draft.setting("KP_RESTRICT") > 0;
        let derived = self.derive(draft, kernels, Form { jams: draft.setting("KP_JAM") == 1, assumes })?;
        let settings = draft.params.iter().filter(|(name, _)| name.starts_with("KP_") && *name != SWITCH);
        let mut macros: Macros = settings.map(|(name, value)| (name.clone(), value.to_string())).collect();
        let mut head = String::new();
        if derived.freedoms.reshapes {
            let threads = self.describe_launch(draft, &mut macros, details)?;
            if assumes {
                head += if draft.setting("KP_RESTRICT") == 1 { APART } else { "" };
                let test = describe_problem(draft, &derived, plan, &threads, &mut macros);
                macros.push(("KP_IS_AS_TUNED".into(), if self.falls_back { "0".into() } else { test }));
            }
        }
        let source = format!("{}{head}\n{}", define_lines(&macros), derived.source);
        self.adopt(draft, &[(derived.name, derived.has_dynamic_shared)], kernels, plan, details)?;
        match self.target.dialect {
            Dialect::OpenCl => Ok(source),
            Dialect::Cuda => self.translated_to_cuda(draft, &source, kernels, plan, details),
        }
    }

    fn derive(&self, draft: &Draft, kernels: &[String], form: Form) -> Result<Derived> {
        let (project, from) = (self.project, draft.code.dialect);
        let mut defines = match from {
            Dialect::OpenCl => self.predefined(from),
            Dialect::Cuda if self.target.dialect == from => option_macros(self.options(from)),
            Dialect::Cuda => Vec::new(),
        };
        defines.retain(|(name, _)| !name.starts_with("__OPENCL_") && !name.starts_with("CL_VERSION_"));
        defines.extend(draft.defines.iter().cloned());
        let request = Translation {
            from,
            path: &draft.code.path,
            source: &draft.rendered,
            include_dirs: &project.options.include_dirs,
            defines: &defines,
            kernels,
        };
        let (derive, derivation) =
            project.options.derive.zip(project.derivation.as_ref()).expect("it is derived");
        let derived = derive(&request, form).map_err(|log| Error::new(log.trim_start_matches("error: ")))?;
        if derived.freedoms.reshapes != derivation.freedoms.reshapes {
            return Err(Error::new("this device's macros change whether the kernel's threads work together"));
        }
        Ok(derived)
    }

    /// Adds the original launch's sizes, and gives its threads along each axis. Where the variant's own launch covers
    /// them exactly, they are read from that, and so it also serves other sizes.
    fn describe_launch(&self, draft: &Draft, macros: &mut Macros, details: &mut Details) -> Result<Vec<u64>> {
        let (step, scope, mut all) = (&self.project.spec.steps[0], &draft.scope, Vec::new());
        let required = draft.steps[0].kernel.required_group.as_deref().unwrap_or_default();
        for (axis, letter) in AXES.iter().enumerate() {
            let (range, local) = (step.range.get(axis), step.local.get(axis));
            let otherwise = required.get(axis).map_or(1, |&size| size.max(1) as u64);
            let block = local.map_or(Ok(otherwise), |local| local.count(scope, 1))?;
            let count = range.map_or(Ok(1), |range| range.count(scope, 1))?;
            let unit = if step.counts_groups { block } else { 1 };
            let threads = count.saturating_mul(unit).next_multiple_of(block);
            if threads > 1 << 30 {
                return Err(Error::new("a derived variant has at most 2^30 threads along an axis"));
            }
            let items = if axis == 0 { draft.setting("KP_ITEMS") } else { 1 };
            let tile = items * draft.setting(&format!("KP_{letter}"));
            let is_even = threads == count * unit && threads % tile == 0;
            let follows_sizes = |size: &&crate::expression::Expression| {
                size.names.iter().any(|name| self.sizes.contains_key(name))
            };
            details.size_specific |= !is_even || local.filter(follows_sizes).is_some();
            if let Some(range) = range.filter(|range| is_even && follows_sizes(range)) {
                let text = range.in_sizes(scope);
                details
                    .constraints
                    .extend([block, tile].map(|part| format!("({text}) * {unit} % {part} == 0")));
            }
            let launched = if draft.setting("KP_SWAP") == 1 && axis < 2 { 1 - axis } else { axis };
            let size = match items {
                _ if !is_even || axis >= derived::rank(step) => threads.to_string(),
                1 => format!("(int)get_global_size({launched})"),
                _ => format!("((int)get_global_size({launched}) * KP_ITEMS)"),
            };
            macros.extend([
                (format!("KP_BLOCK_{letter}"), block.to_string()),
                (format!("KP_SIZE_{letter}"), size),
            ]);
            all.push(if is_even && axis < derived::rank(step) { threads } else { 0 });
        }
        Ok(all)
    }
}

/// Adds the constants, and gives the test that a launch is of this problem. Only then are the buffers' lengths known.
/// `threads` has 0 for an axis whose size is fixed anyway.
fn describe_problem(
    draft: &Draft,
    derived: &Derived,
    plan: &Plan,
    threads: &[u64],
    macros: &mut Macros,
) -> String {
    let (names, arguments) = (&derived.parameter_names, &plan.steps[0].arguments);
    let sizes = AXES.iter().zip(threads).filter(|(_, threads)| **threads > 0);
    let mut tests: Vec<_> = sizes.map(|(letter, threads)| format!("KP_SIZE_{letter} == {threads}")).collect();
    for &index in &derived.integers {
        let Argument::Value(bytes) = &arguments[index] else { continue };
        let value = format!("{}{}", signed(bytes), if bytes.len() == 8 { "L" } else { "" });
        tests.push(format!("{} == {value}", names[index]));
        let constant = if draft.setting("KP_FIXED") == 1 { value } else { "given".into() };
        macros.push((format!("KP_ARGUMENT_{index}(given)"), constant));
    }
    let buffers = arguments.iter().zip(names).zip(&draft.steps[0].kernel.parameters);
    let buffers = buffers.filter_map(|((argument, name), parameter)| match argument {
        Argument::Buffer(index) => {
            let buffer = plan.buffers[*index].as_ref()?;
            // A kernel may cast `const` away.
            Some((name, buffer.bytes, parameter.is_const && buffer.role == Role::Input))
        }
        _ => None,
    });
    let buffers: Vec<_> = buffers.filter(|_| draft.setting("KP_RESTRICT") == 1).collect();
    for (position, (a, a_bytes, is_const)) in buffers.iter().enumerate() {
        let others = buffers[..position].iter().filter(|other| !(*is_const && other.2));
        tests.extend(others.map(|(b, b_bytes, _)| format!("KP_APART({a}, {a_bytes}, {b}, {b_bytes})")));
    }
    tests.extend(tests.is_empty().then(|| "1".into()));
    format!("({})", tests.join(" && \\\n    "))
}
