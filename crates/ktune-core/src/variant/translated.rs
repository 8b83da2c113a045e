//! A variant in the device's language, where that is not the one it was written in.

use super::compose::{Draft, option_macros};
use super::{Argument, Instance, Plan, Translation};
use crate::error::{Error, Result};
use crate::source::{Dialect, edit};
use ktune_model::{ArgumentKind, Details};

impl Instance<'_> {
    fn translation(
        &self,
        draft: &Draft,
        (from, source): (Dialect, &str),
        defines: &[(String, String)],
        kernels: &[String],
    ) -> Result<(String, Vec<(String, bool)>)> {
        let translation = (self.translate)(&Translation {
            from,
            path: &draft.code.path,
            source,
            include_dirs: &self.project.options.include_dirs,
            defines,
            kernels,
        });
        let (source, translated) =
            translation.map_err(|log| Error::new(log.trim_start_matches("error: ")))?;
        // A spec beside the file is carried over, and would outdate a stored source as it changes.
        Ok((edit::split_spec(&source).map_or(source, |(_, code)| code.trim_start().into()), translated))
    }

    /// Whether each kernel of the reference configuration passes a test that reads its source.
    pub fn all_reference_kernels(&self, test: impl Fn(&Translation) -> bool) -> bool {
        let project = self.project;
        let Ok(draft) = self.draft(&project.code, &project.spec.steps, &vec![0; self.values.len()]) else {
            return false;
        };
        let defines = [option_macros(self.options(draft.code.dialect)), draft.defines.clone()].concat();
        draft.steps.iter().all(|call| {
            test(&Translation {
                from: draft.code.dialect,
                path: &draft.code.path,
                source: &draft.rendered,
                include_dirs: &project.options.include_dirs,
                defines: &defines,
                kernels: std::slice::from_ref(&call.name),
            })
        })
    }

    pub(super) fn translated_to_cuda(
        &self,
        draft: &Draft,
        source: &str,
        kernels: &mut [String],
        plan: &mut Plan,
        details: &mut Details,
    ) -> Result<String> {
        let given = [option_macros(self.options(Dialect::OpenCl)), draft.defines.clone()].concat();
        // A derived kernel's source has had its macros expanded. Its PTX is what the original's intrinsics were.
        let defines =
            if self.is_derived(draft) { vec![("__NV_CL_C_VERSION".into(), "120".into())] } else { given };
        let (mut source, translated) =
            self.translation(draft, (Dialect::OpenCl, source), &defines, kernels)?;
        kernels.iter_mut().zip(translated).for_each(|(kernel, (name, _))| *kernel = name);
        if source.contains("KP_WORK_DIM") {
            let axes = plan.steps[0].global.len();
            if plan.steps.iter().any(|step| step.global.len() != axes) {
                let error = Error::new("on CUDA, `get_work_dim` has one value for all steps");
                return Err(error.help("give each step as many axes, or pass the number as an argument"));
            }
            source.insert_str(0, &format!("#define KP_WORK_DIM {axes}\n"));
        }
        super::to_cuda::adapt(&mut plan.steps, details);
        Ok(source)
    }

    pub(super) fn translated(
        &self,
        draft: &Draft,
        kernels: &mut [String],
        plan: &mut Plan,
        details: &mut Details,
    ) -> Result<String> {
        let (source, translated) =
            self.translation(draft, (Dialect::Cuda, &draft.rendered), &draft.defines, kernels)?;
        self.adopt(draft, &translated, kernels, plan, details).map(|()| source)
    }

    /// Gives the kernels their names in OpenCL, and their launches any argument for dynamic shared memory.
    pub(super) fn adopt(
        &self,
        draft: &Draft,
        translated: &[(String, bool)],
        kernels: &mut [String],
        plan: &mut Plan,
        details: &mut Details,
    ) -> Result<()> {
        for ((step, launch), call) in plan.steps.iter_mut().zip(&mut details.launches).zip(&draft.steps) {
            let (name, has_shared) = &translated[step.kernel];
            // A CPU does not notice the overrun, so such a launch would pass and win.
            if *has_shared && call.step.shared.is_none() {
                let why = format!("`{}` has an `extern __shared__` array, and no size for it", call.name);
                let help = "give the launch its bytes, as in: shared = \"4 * BLOCK\"";
                return Err(call.step.place.place.error(why).help(help));
            }
            kernels[step.kernel] = name.clone();
            if *has_shared {
                // OpenCL refuses a local argument of no bytes.
                let bytes = step.shared_bytes.max(1);
                step.arguments.push(Argument::Local(bytes));
                launch.arguments.push(ktune_model::Argument {
                    name: "dynamic_shared".into(),
                    kind: ArgumentKind::Local,
                    type_name: "uchar".into(),
                    type_bytes: 1,
                    is_const: false,
                    buffer: None,
                    is_output: false,
                    is_scratch: false,
                    expression: if step.shared_bytes == 0 {
                        "1".into()
                    } else {
                        launch.shared_expression.clone()
                    },
                    bytes: bytes as u64,
                });
            }
        }
        Ok(())
    }
}
