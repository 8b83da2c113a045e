//! From a configuration to the source that is compiled and the launches that run it.

mod bind;
mod buffers;
mod compose;
mod derived;
mod image;
mod plan;
mod sizes;
mod split;
mod to_cuda;
mod translated;

pub use compose::{Translate, Translated, Translation, option_macros};
pub(crate) use compose::{choose, define_lines};
pub use plan::{Argument, Buffer, Plan, Step};
pub use sizes::Groups;

use crate::error::{Error, Result, did_you_mean};
use crate::expression::{Expression, Scope};
use crate::project::{Code, Project};
use crate::source::Dialect;
use crate::spec;
use ktune_model::{Details, Params, Problem, Size};
use minijinja::value::{Serde, Value};
use std::collections::HashMap;
use std::sync::{Arc, atomic::Ordering};

/// What variants depend on of a device.
#[derive(Clone)]
pub struct Target {
    pub dialect: Dialect,
    pub max_work_group_size: u64,
    pub max_work_item_sizes: [u64; 3],
    pub max_groups: [u64; 3],
    pub local_mem_size: u64,
    pub max_alloc_size: u64,
    /// Macros that the device's compiler defines.
    pub predefined: Vec<(String, String)>,
    /// Those that the translator defines when it reads OpenCL C for a CUDA device.
    pub predefined_in_translation: Vec<(String, String)>,
    /// What expressions see as `device`.
    pub properties: serde_json::Value,
}

/// A project at one size on one device.
#[derive(Clone)]
pub struct Instance<'a> {
    pub project: &'a Project,
    pub problem: Problem,
    pub(crate) target: Target,
    translate: Translate<'a>,
    positions: Arc<HashMap<String, usize>>,
    values: Vec<Vec<Value>>,
    sizes: Arc<HashMap<String, Value>>,
    device: Value,
    /// The reference configuration's buffers, which every variant shares where it can.
    baseline: Vec<Option<Buffer>>,
    /// Derived variants always take the path that assumes nothing.
    falls_back: bool,
}

/// One configuration, ready to compile and run.
#[derive(Clone, Debug)]
pub struct Variant {
    /// In the device's language, and needing none of the project's files.
    pub source: String,
    /// The same, less what cannot change the compiler's output.
    pub essence: String,
    /// The names that [`Step::kernel`] indexes.
    pub kernels: Vec<String>,
    pub plan: Plan,
    /// For the database, should it win. Entries, inputs and the outcome are left to the caller.
    pub details: Details,
}

/// Why a configuration has no variant.
#[derive(Clone, Debug)]
pub enum Unfit {
    Source(Error),
    Launch(Error),
}

impl From<Unfit> for Error {
    fn from(unfit: Unfit) -> Self {
        let (Unfit::Source(error) | Unfit::Launch(error)) = unfit;
        error
    }
}

impl Project {
    /// The spec's sizes, with `overrides` in their place.
    pub fn size(&self, overrides: &Size) -> Result<Size> {
        let names = || self.spec.sizes.iter().map(|(name, _)| name);
        if let Some(name) = overrides.keys().find(|name| names().all(|known| known != *name)) {
            let error = Error::new(format!("{} has no size `{name}`", self.path().display()));
            return Err(error.help(did_you_mean(name, names())));
        }
        let mut size = overrides.clone();
        for (name, default) in self.spec.sizes.iter().filter(|(name, _)| !overrides.contains_key(name)) {
            let scope = Arc::new(Scope { sizes: size_values(&size), ..Scope::default() });
            let whole = default.number(&scope)?.whole().and_then(|whole| whole.try_into().ok());
            let error = || default.place.error(format!("`{}` must be a whole number", default.text));
            size.insert(name.clone(), whole.ok_or_else(error)?);
        }
        Ok(size)
    }
}

fn size_values(size: &Size) -> Arc<HashMap<String, Value>> {
    Arc::new(size.iter().map(|(name, value)| (name.clone(), Value::from(*value))).collect())
}

impl<'a> Instance<'a> {
    /// `overrides` replace the spec's sizes.
    pub fn new(
        project: &'a Project,
        overrides: &Size,
        target: Target,
        translate: Translate<'a>,
    ) -> Result<Self> {
        let size = project.size(overrides)?;
        let params = &project.spec.params;
        let mut instance = Self {
            project,
            positions: Arc::new(params.iter().map(|param| param.name.clone()).zip(0..).collect()),
            values: params
                .iter()
                .map(|param| param.values.iter().map(|value| Serde(value).into()).collect())
                .collect(),
            sizes: size_values(&size),
            device: Serde(&target.properties).into(),
            problem: Problem {
                kernel: String::new(),
                file: project.file.clone(),
                revision: project.revision.clone(),
                size,
            },
            target,
            translate,
            baseline: Vec::new(),
            falls_back: false,
        };
        instance.settle_baseline()?;
        Ok(instance)
    }

    /// Binds the reference configuration, so that a faulty spec is one error and not one per variant.
    fn settle_baseline(&mut self) -> Result<()> {
        let (project, point) = (self.project, vec![0; self.values.len()]);
        let draft = self.draft(&project.code, &project.spec.steps, &point)?;
        let (plan, _) = self.bind(&draft)?;
        project
            .spec
            .split
            .iter()
            .try_for_each(|split| split::evaluate(split, &plan, &draft.scope).map(drop))?;
        let stem = self.problem.file_name().split('.').next().unwrap_or_default();
        self.problem.kernel = match (&project.spec.name, project.spec.steps.len()) {
            (Some(name), _) => name.clone(),
            (None, 1) => draft.steps[0].kernel.name.clone(),
            (None, _) => stem.into(),
        };
        self.baseline = plan.buffers;
        Ok(())
    }

    pub fn params(&self, point: &[usize]) -> Params {
        let params = self.project.spec.params.iter().zip(point);
        params.map(|(param, &index)| (param.name.clone(), param.values[index].clone())).collect()
    }

    pub fn variant(&self, point: &[usize]) -> std::result::Result<Variant, Unfit> {
        let reshaped = self.project.derivation.as_ref().map_or(&[][..], |derivation| &derivation.steps);
        // The first of the derived parameters says whether the kernel is the derived one.
        let steps = if !reshaped.is_empty() && point[0] == 1 { reshaped } else { &self.project.spec.steps };
        self.make(&self.project.code, steps, point)
    }

    /// The spec's `[reference]` kernel, if it has one.
    pub fn reference_kernel(&self) -> Result<Option<Variant>> {
        let Some(reference) = &self.project.spec.reference else { return Ok(None) };
        let code = self.project.reference_code.as_ref().unwrap_or(&self.project.code);
        Ok(Some(self.make(code, std::slice::from_ref(&reference.step), &vec![0; self.values.len()])?))
    }

    /// One for each of the spec's arguments that is a buffer in the reference configuration.
    pub fn buffers(&self) -> &[Option<Buffer>] {
        &self.baseline
    }

    fn make(
        &self,
        code: &Code,
        steps: &[spec::Step],
        point: &[usize],
    ) -> std::result::Result<Variant, Unfit> {
        let draft = self.draft(code, steps, point).map_err(Unfit::Source)?;
        let mentions_size = |rule: &&Expression| rule.names.iter().any(|name| self.sizes.contains_key(name));
        // Only the steps that ran are recorded, and at another size others might.
        let size_chose_steps = steps.iter().flat_map(|step| &step.when).any(|when| mentions_size(&when));
        let size_specific = size_chose_steps || draft.scope.size_was_read.load(Ordering::Relaxed);
        let (mut plan, launches) = self.bind(&draft).map_err(Unfit::Launch)?;
        let spec = &self.project.spec;
        let count = |work: &Option<Expression>| {
            work.as_ref().map(|work| Ok(work.number(&draft.scope)?.real())).transpose().map_err(Unfit::Launch)
        };
        let is_reference_kernel = !std::ptr::eq(steps, &spec.steps[..]);
        let split = spec.split.as_ref().filter(|_| !is_reference_kernel);
        let split = split.map(|split| split::evaluate(split, &plan, &draft.scope));
        let mut details = Details {
            launches,
            split: split.transpose().map_err(Unfit::Launch)?,
            size_specific,
            has_guessed_lengths: self.project.guess.is_some(),
            constraints: spec
                .constraints
                .iter()
                .filter(mentions_size)
                .map(|rule| rule.in_sizes(&draft.scope))
                .collect(),
            flops: count(&spec.flops)?,
            bytes: count(&spec.bytes)?,
            ..Details::default()
        };
        let (source, essence, kernels) =
            self.finish(&draft, &mut plan, &mut details).map_err(Unfit::Source)?;
        Ok(Variant { source, essence, kernels, plan, details })
    }

    /// `point` may be a prefix.
    pub(crate) fn scope(&self, point: &[usize]) -> Arc<Scope> {
        Arc::new(Scope {
            positions: self.positions.clone(),
            params: self.values.iter().zip(point).map(|(values, &index)| values[index].clone()).collect(),
            sizes: self.sizes.clone(),
            device: self.device.clone(),
            size_was_read: false.into(),
        })
    }
}
