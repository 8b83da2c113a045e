//! The calls into the translator.

use kport_translate::{Kernel, Options, ParameterKind, indexing, variants};
use ktune_core::derived::choices::Freedoms;
use ktune_core::derived::{Derived, Form};
use ktune_core::source::Dialect;
use ktune_core::variant::{Translated, Translation};
use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

/// The latest results. A variant is made again for each size that it is checked at, mostly from the same text.
struct Recent<T>(Mutex<VecDeque<(String, T)>>);

impl<T: Clone> Recent<T> {
    const CAPACITY: usize = 64;

    fn get_or(&self, request: &Translation, form: Option<Form>, make: impl FnOnce() -> T) -> T {
        let key = ktune_model::key_of([format!("{request:?} {form:?}")]);
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = entries().iter().find(|(known, _)| *known == key) {
            return known.clone();
        }
        let made = in_turn(make);
        let mut entries = entries();
        entries.truncate(Self::CAPACITY - 1);
        entries.push_front((key, made.clone()));
        made
    }
}

/// Each translation reserves a large stack, so under a limit on memory only one runs at a time.
fn in_turn<T>(translate: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = crate::unix::memory_limit().map(|_| TURN.lock());
    translate()
}

pub fn translate(request: &Translation) -> Translated {
    static RECENT: Recent<Translated> = Recent(Mutex::new(VecDeque::new()));
    RECENT.get_or(request, None, || translate_anew(request))
}

pub fn derive(request: &Translation, form: Form) -> Result<Derived, String> {
    static RECENT: Recent<Result<Derived, String>> = Recent(Mutex::new(VecDeque::new()));
    RECENT.get_or(request, Some(form), || derive_anew(request, form))
}

fn translate_anew(request: &Translation) -> Translated {
    let translate = if request.from == Dialect::Cuda {
        kport_translate::cuda_to_opencl
    } else {
        kport_translate::opencl_to_cuda
    };
    let translation = translate(request.path, request.source, &options(request));
    let translation = translation.map_err(|error| error.to_string())?;
    let kernels = request.kernels.iter().map(|name| {
        let kernel = find(&translation.kernels, name)?;
        refuse_symbols(kernel)?;
        let name = match request.from {
            Dialect::OpenCl => format!("{}::{}", kport_translate::CUDA_NAMESPACE, kernel.name),
            Dialect::Cuda => kernel.name.clone(),
        };
        Ok::<_, String>((name, kernel.dynamic_shared))
    });
    let kernels = kernels.collect::<Result<_, _>>()?;
    Ok((translation.source, kernels))
}

fn derive_anew(request: &Translation, Form { jams, assumes }: Form) -> Result<Derived, String> {
    let (is_opencl, form) = (request.from == Dialect::OpenCl, variants::Form { jams, assumes });
    let derived = variants::derive(request.path, request.source, is_opencl, &options(request), form);
    let variants::Derived { source, kernel, parameter_names, freedoms } =
        derived.map_err(|error| error.to_string())?;
    refuse_symbols(&kernel)?;
    let variants::Freedoms { reshapes, jams, unrolls, integers, rounds_by_width, rounds_by_constants } =
        freedoms;
    Ok(Derived {
        source,
        name: kernel.name,
        has_dynamic_shared: kernel.dynamic_shared,
        parameter_names,
        freedoms: Freedoms {
            reshapes,
            jams,
            unrolls,
            restricts: reshapes,
            has_constants: !integers.is_empty(),
            rounds_by_width,
            rounds_by_constants,
        },
        integers,
    })
}

/// `None` if the kernel cannot be read.
pub fn indexing(request: &Translation) -> Option<indexing::Indexing> {
    in_turn(|| {
        indexing::analyse(request.path, request.source, request.from == Dialect::OpenCl, &options(request))
            .ok()
    })
}

fn options(request: &Translation) -> Options {
    Options { include_dirs: request.include_dirs.into(), ..choosing(request.kernels, request.defines) }
}

pub fn choosing(kernels: &[String], defines: &[(String, String)]) -> Options {
    Options {
        defines: defines.into(),
        instantiate: kernels.iter().filter(|name| name.contains('<')).cloned().collect(),
        kernels: kernels.iter().map(|name| selector(name).into()).collect(),
        ..Options::default()
    }
}

fn refuse_symbols(kernel: &Kernel) -> Result<(), String> {
    let symbol = kernel.parameters.iter().find(|parameter| parameter.kind == ParameterKind::Symbol);
    symbol.map_or(Ok(()), |symbol| {
        Err(format!(
            "error: on OpenCL the variable `{}` becomes an argument, which a spec cannot give; \
         make it `const`, or pass it to the kernel",
            symbol.name
        ))
    })
}

fn find<'a>(kernels: &'a [Kernel], name: &str) -> Result<&'a Kernel, String> {
    let names = Vec::from_iter(kernels.iter().map(|kernel| kernel.source_name.as_str()));
    position(&names, name).map(|index| &kernels[index])
}

/// The translator spells template arguments in its own way, so an only instance is taken as it is.
pub fn position(names: &[&str], name: &str) -> Result<usize, String> {
    let mut named =
        (0..names.len()).filter(|&index| without_arguments(names[index]) == without_arguments(name));
    let is_exact = |&index: &usize| names[index].replace(' ', "") == name.replace(' ', "");
    let only = named.clone().next().filter(|_| named.clone().count() == 1);
    named.find(is_exact).or(only).ok_or_else(|| {
        format!("error: `{name}` is not among the translated kernels; write one of: {}", names.join("; "))
    })
}

/// The translator knows a template's instances by their arguments, or by its name without namespaces.
fn selector(name: &str) -> &str {
    name.split_once('<').map_or(name, |(template, _)| template.rsplit("::").next().unwrap_or(template))
}

fn without_arguments(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}
