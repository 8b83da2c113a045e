//! Turns a winner into a bundle's variant, and works out at which other sizes it may run.

use crate::{expression, portability, signature::Parameter};
use ktune_db::{Argument, ArgumentKind, Device, Launch, Trial, Winner};
use ktune_runtime::internal::{Api, Blob, Formula, Identity, Operator, Requirement, Slot, Step, Variant};

const UNEVEN: &str = "this size does not divide evenly, and the kernel was never checked at such \
    a size; tune it at one, or embed it with `any_size` (--any-size) if it handles the remainder";

pub struct Context<'a> {
    /// All the kernel's winners.
    pub rivals: &'a [&'a Winner],
    pub trials: &'a [Trial],
    pub any_size: bool,
}

pub fn convert(
    winner: &Winner,
    context: &Context,
    blobs: &mut Vec<u8>,
    warnings: &mut Vec<String>,
) -> Result<Variant, String> {
    let [launch] = &winner.details.launches[..] else {
        return Err("pipelines are not supported; name only the other kernels' files".into());
    };
    let mut sizing = Sizing::new(winner);
    let (here, elsewhere): (Vec<&Trial>, _) =
        portability::misbehaviour(winner, context.trials).partition(|trial| trial.device == winner.device);
    if let Some(size) = here.iter().map(|trial| trial.problem.size_text()).min() {
        sizing.forbid(format!("it misbehaved at {size}"));
    }
    let global = sizing.global(launch, context.any_size);
    let shared_bytes = sizing.formula(&launch.shared_expression, 1, launch.shared_bytes, 1);
    let slots = launch.arguments.iter().map(|argument| sizing.slot(argument, context)).collect();
    if let Some(text) = sizing.unreadable {
        warnings.push(format!(
            "{}: the winner on {} runs at {} only, because the runtime cannot evaluate `{text}`",
            winner.problem.kernel,
            winner.device.name,
            winner.problem.size_text()
        ));
    }
    let mut misbehaved_on: Vec<&Device> = elsewhere.iter().map(|trial| &trial.device).collect();
    misbehaved_on.sort();
    misbehaved_on.dedup();
    let params = winner
        .params
        .iter()
        .map(|(name, value)| (name.clone(), value.as_str().map_or_else(|| value.to_string(), String::from)));
    Ok(Variant {
        device: identity(&winner.device),
        size: sizing.tuned,
        params: params.collect(),
        misbehaved_on: misbehaved_on.into_iter().map(identity).collect(),
        requirements: sizing.requirements,
        source: Blob::append(blobs, winner.source.as_bytes()),
        binary: Blob::append(blobs, &winner.binary),
        options: winner.details.options.clone(),
        name: launch.kernel.clone(),
        entry: launch.entry.clone(),
        global,
        local: launch.local.clone(),
        shared_bytes,
        slots,
    })
}

fn identity(device: &Device) -> Identity {
    let (api, driver) = match device.api {
        ktune_db::Api::OpenCl => (Api::OpenCl, &*device.driver),
        // The versions of the kernel module and NVRTC follow, which an application cannot ask for.
        ktune_db::Api::Cuda => (Api::Cuda, device.driver.split(',').next().unwrap_or_default()),
    };
    Identity {
        api,
        vendor: device.vendor.clone(),
        name: device.name.clone(),
        architecture: device.architecture.clone(),
        kind: device.kind.name().into(),
        platform: device.platform.clone(),
        driver: driver.into(),
    }
}

struct Sizing {
    names: Vec<String>,
    tuned: Vec<i64>,
    requirements: Vec<Requirement>,
    unreadable: Option<String>,
}

impl Sizing {
    /// Starts with what the spec and the template demand.
    fn new(winner: &Winner) -> Self {
        let (names, tuned) = winner.problem.size.clone().into_iter().unzip();
        let mut sizing = Sizing { names, tuned, requirements: Vec::new(), unreadable: None };
        if winner.details.size_specific {
            sizing.forbid("its template wrote the tuned size into the source".into());
        }
        for constraint in &winner.details.constraints {
            match expression::parse(constraint, &sizing.names) {
                Some(parsed) => sizing.require(parsed.formula, format!("its spec requires {constraint}")),
                None => sizing.cannot_evaluate(constraint),
            }
        }
        sizing
    }

    fn require(&mut self, holds: Formula, otherwise: String) {
        self.requirements.push(Requirement { holds, otherwise });
    }

    fn forbid(&mut self, why: String) {
        self.require(Formula::constant(0.0), why);
    }

    fn cannot_evaluate(&mut self, text: &str) {
        self.forbid(format!("the runtime cannot evaluate `{text}`"));
        self.unreadable = Some(text.into());
    }

    /// `text` times `factor`, trusted only if, rounded up to a `multiple`, it gives what the
    /// tuner got. Otherwise that number serves, at the tuned size alone.
    fn formula(&mut self, text: &str, factor: u64, when_tuned: u64, multiple: u64) -> Formula {
        let scale = |formula: Formula| match factor {
            1 => formula,
            _ => formula.apply(Operator::Multiply, Formula::constant(factor as f64)),
        };
        let parsed = expression::parse(text, &self.names).map(|parsed| scale(parsed.formula));
        let rounded = |formula: &Formula| formula.count(&self.tuned)?.checked_next_multiple_of(multiple);
        parsed.filter(|formula| rounded(formula) == Some(when_tuned)).unwrap_or_else(|| {
            if !(text.is_empty() && when_tuned == 0) {
                self.cannot_evaluate(text);
            }
            Formula::constant(when_tuned as f64)
        })
    }

    /// A division that came out even when tuned has not shown that the kernel handles a remainder.
    fn global(&mut self, launch: &Launch, any_size: bool) -> Vec<Formula> {
        let mut formulas = Vec::new();
        for (axis, &when_tuned) in launch.global.iter().enumerate() {
            let text = launch.global_expressions.get(axis).map_or("", String::as_str);
            let local = launch.local.get(axis).copied().unwrap_or(1);
            let formula = self.formula(text, 1, when_tuned, local);
            let mut remainders = expression::parse(text, &self.names).map_or(Vec::new(), |p| p.remainders);
            remainders.push(formula.clone().apply(Operator::Remainder, Formula::constant(local as f64)));
            for remainder in remainders {
                if !any_size && remainder.value(&self.tuned) == Some(0.0) {
                    self.require(remainder.apply(Operator::Equal, Formula::constant(0.0)), UNEVEN.into());
                }
            }
            formulas.push(formula);
        }
        formulas
    }

    fn slot(&mut self, argument: &Argument, context: &Context) -> Slot {
        let name = argument.name.clone();
        if argument.kind == ArgumentKind::Scalar {
            return Slot::Scalar { name, expected: self.expected(argument, context) };
        }
        let bytes = self.formula(&argument.expression, argument.type_bytes, argument.bytes, 1);
        match argument.kind {
            ArgumentKind::Local => Slot::Local { bytes },
            _ => Slot::Buffer { name, bytes },
        }
    }

    /// The value of an integer that the application may not choose freely.
    fn expected(&self, argument: &Argument, context: &Context) -> Option<Formula> {
        Parameter::of(argument).filter(Parameter::is_integer)?;
        let formula = expression::parse(&argument.expression, &self.names)?.formula;
        formula.value(&self.tuned).filter(|value| value.fract() == 0.0)?;
        let launches = context.rivals.iter().flat_map(|winner| &winner.details.launches);
        let mut others = launches.flat_map(|launch| &launch.arguments);
        let varies =
            others.any(|other| other.name == argument.name && other.expression != argument.expression);
        (varies || formula.0.iter().any(|step| matches!(step, Step::Size(_)))).then_some(formula)
    }
}
