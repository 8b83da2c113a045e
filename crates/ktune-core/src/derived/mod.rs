//! Parameters for a kernel that has none. The translator derives one OpenCL kernel, and they are its macros.

pub mod choices;

use crate::error::Result;
use crate::expression::{Expression, Scope};
use crate::project::{Code, LoadOptions};
use crate::source::Dialect;
use crate::spec::{Param, Spec, Step};
use crate::variant::{Translation, option_macros};
use choices::{Choices, Freedoms, SWITCH};
use std::sync::Arc;

/// What a variant needs of the derived kernel.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub jams: bool,
    /// A path for the problem that was tuned, with constants and `restrict`.
    pub assumes: bool,
}

#[derive(Clone)]
pub struct Derived {
    /// OpenCL C, which takes the arguments that a translation of the original would.
    pub source: String,
    pub name: String,
    pub has_dynamic_shared: bool,
    pub parameter_names: Vec<String>,
    /// The parameters that can be made constants.
    pub integers: Vec<usize>,
    pub freedoms: Freedoms,
}

/// With no kernel named, it is the file's only one. An error says why there are no variants.
pub type Derive = fn(&Translation, Form) -> std::result::Result<Derived, String>;

pub(crate) struct Derivation {
    pub freedoms: Freedoms,
    /// The launches of a reshaped kernel: in the order of the original's axes, and with x and y exchanged.
    pub steps: Vec<Step>,
}

/// On no device in particular.
pub(crate) fn freedoms(
    code: &Code,
    options: &LoadOptions,
    kernel: Option<&str>,
    compiler_options: &[String],
) -> std::result::Result<Freedoms, String> {
    let derive = options.derive.ok_or("there is no translator")?;
    let derived = with_request(code, options, kernel, compiler_options, |request| {
        derive(request, Form { jams: true, assumes: true })
    });
    derived.map(|derived| derived.freedoms)
}

/// Gives `ask` the kernel as no device in particular would read it.
pub(crate) fn with_request<T>(
    code: &Code,
    options: &LoadOptions,
    kernel: Option<&str>,
    compiler_options: &[String],
    ask: impl FnOnce(&Translation) -> T,
) -> T {
    let common = ["cl_khr_fp64", "cl_khr_fp16"].map(|name| (name.to_owned(), "1".to_owned()));
    let common = common.into_iter().filter(|_| code.dialect == Dialect::OpenCl);
    let defines: Vec<_> =
        common.chain(option_macros(compiler_options)).chain(options.defines.clone()).collect();
    let request = Translation {
        from: code.dialect,
        path: &code.path,
        source: &code.text,
        include_dirs: &options.include_dirs,
        defines: &defines,
        kernels: &Vec::from_iter(kernel.map(String::from)),
    };
    ask(&request)
}

/// Gives the spec its parameters. A template, a pipeline or a split kernel was prepared by its author, and gets none.
pub(crate) fn extend(
    spec: &mut Spec,
    code: &Code,
    options: &LoadOptions,
    knows_lengths: bool,
    warnings: &mut Vec<String>,
) -> Result<Option<Derivation>> {
    let is_prepared = spec.has_params || code.template.is_some() || spec.steps.len() > 1 || spec.can_split();
    if is_prepared || options.derive.is_none() {
        if options.changes_rounding {
            warnings
                .push("--fast-math is for derived parameters; list flags under [qualifiers] instead".into());
        }
        return Ok(None);
    }
    let kernel = spec.steps[0].kernel.as_ref().map(|kernel| kernel.value.as_str());
    let given = if code.dialect == Dialect::OpenCl { &spec.opencl_options[..] } else { &[] };
    let mut freedoms = freedoms(code, options, kernel, given).unwrap_or_else(|why| {
        let why = why.lines().next().unwrap_or_default().trim_start_matches("error: ");
        warnings
            .push(format!("only qualifiers and flags are searched, since no variant can be derived: {why}"));
        Freedoms::default()
    });
    // A winner tests that its buffers do not overlap, by their lengths.
    freedoms.restricts &= knows_lengths;
    let mut rules: Vec<String> = choices::QUALIFIER_RULES.map(String::from).into();
    for (name, values) in choices::qualifiers(options.changes_rounding) {
        if spec.params.iter().any(|param| param.name == name) {
            rules.retain(|rule| !rule.contains(name));
        } else {
            let values = values.into_iter().map(Into::into).collect();
            spec.params.push(Param { name: name.into(), values, is_qualifier: true });
        }
    }
    if freedoms.reshapes || freedoms.unrolls {
        let mut choices = Choices::new(freedoms, spans(&spec.steps[0]), nominal_group(spec));
        choices.0.retain(|(name, values)| freedoms.reshapes || values.len() > 1 || name == "KP_UNROLL");
        if freedoms.rounds_by_width {
            rules.push(choices::SAME_WIDTH_RULE.into());
        }
        rules.extend(choices.constraints());
        if !freedoms.reshapes && code.dialect == Dialect::Cuda {
            // By way of OpenCL, its warps would be emulated.
            rules.push(format!("not {SWITCH} or device.api != 'cuda'"));
        }
        let param = |(name, values): (String, Vec<u64>)| Param {
            name,
            values: values.into_iter().map(Into::into).collect(),
            is_qualifier: false,
        };
        spec.params.splice(..0, choices.0.into_iter().map(param));
    }
    let names = spec.sizes.iter().map(|(name, _)| name).chain(spec.params.iter().map(|param| &param.name));
    let known: Vec<_> = names.cloned().chain(["device".into()]).collect();
    let original = &spec.steps[0];
    let expression = |text: &str| Expression::new(text, original.place.place.clone(), &known);
    let orders = [false, true].into_iter().take(if freedoms.reshapes { rank(original).min(2) } else { 0 });
    let steps = orders.map(|swaps| reshaped(original, swaps, &expression)).collect::<Result<_>>()?;
    let rules = rules.iter().map(|rule| expression(rule)).collect::<Result<Vec<_>>>()?;
    spec.constraints.extend(rules);
    Ok(Some(Derivation { freedoms, steps }))
}

pub(crate) fn rank(step: &Step) -> usize {
    step.range.len().max(step.local.len())
}

/// The same parameters must serve every size, so each axis in use counts as long.
fn spans(step: &Step) -> [u64; 3] {
    [0, 1, 2].map(|axis| if axis < rank(step) { u64::MAX } else { 1 })
}

/// The original keeps its own launch, so this only names it.
fn nominal_group(spec: &Spec) -> [u64; 3] {
    let size = |axis: usize| spec.steps[0].local.get(axis)?.count(&Arc::new(Scope::default()), 1).ok();
    [0, 1, 2].map(|axis| size(axis).unwrap_or(if axis == 0 { 64 } else { 1 }))
}

/// The original launch's threads along an axis.
fn threads(step: &Step, axis: usize) -> String {
    let range = step.range.get(axis).map_or("1", |range| &range.text);
    match step.local.get(axis) {
        None => format!("({range})"),
        Some(local) if step.counts_groups => format!("({range}) * ({})", local.text),
        Some(local) => format!("round_up({range}, {})", local.text),
    }
}

fn reshaped(original: &Step, swaps: bool, expression: &dyn Fn(&str) -> Result<Expression>) -> Result<Step> {
    let axes = (0..rank(original)).map(|axis| if swaps && axis < 2 { 1 - axis } else { axis });
    let range = |axis| match axis {
        0 => format!("cdiv({}, KP_ITEMS)", threads(original, 0)),
        _ => threads(original, axis),
    };
    Ok(Step {
        range: axes.clone().map(|axis| expression(&range(axis))).collect::<Result<_>>()?,
        counts_groups: false,
        local: axes.map(|axis| expression(&format!("KP_{}", choices::AXES[axis]))).collect::<Result<_>>()?,
        when: Some(expression(&format!("{SWITCH} and KP_SWAP == {}", u8::from(swaps)))?),
        ..original.clone()
    })
}
