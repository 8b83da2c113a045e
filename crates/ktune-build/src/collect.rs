//! Picks the winners to embed, and checks them against the files on disk.

use crate::{
    Builder, Error, portability,
    signature::{self, Parameter},
    variant,
};
use ktune_db::{Contents, names_file};
use ktune_model::{Api, Trial, Winner};
use ktune_runtime::internal::{Index, write_bundle};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Component, Path, PathBuf},
};

#[derive(Default)]
pub struct Collection {
    pub kernels: Vec<Kernel>,
    /// The files that the result depends on.
    pub inputs: BTreeSet<PathBuf>,
    pub warnings: Vec<String>,
}

pub struct Kernel {
    /// The kernel's name, as far as it is letters, digits and underscores.
    pub identifier: String,
    pub index: Index,
    pub blobs: Vec<u8>,
    pub opencl_parameters: Vec<Parameter>,
    pub cuda_parameters: Vec<Parameter>,
    pub native_parameters: Vec<Parameter>,
}

/// How a winner compares with the files on disk, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Freshness {
    Changed,
    Missing,
    Fresh,
}

pub fn collect(builder: &Builder) -> Result<Collection, Error> {
    let database = builder.database.display();
    let contents = Contents::read(&builder.database).map_err(unreadable)?;
    let mut groups: BTreeMap<(&str, &str), Vec<&Winner>> = BTreeMap::new();
    let files = || contents.winners.iter().map(|winner| winner.problem.file.as_str());
    let named = |file: &str| builder.kernels.iter().find(|path| names_file(path, file, files()));
    for winner in &contents.winners {
        if builder.kernels.is_empty() || named(&winner.problem.file).is_some() {
            groups.entry((&winner.problem.kernel, &winner.problem.file)).or_default().push(winner);
        }
    }
    let is_tuned = |path: &&PathBuf| groups.keys().any(|(_, file)| names_file(path, file, files()));
    if let Some(path) = builder.kernels.iter().find(|path| !is_tuned(path)) {
        let files = contents.winners.iter().map(|winner| &winner.problem.file);
        let near = kport_text::nearest(&path.file_name().unwrap_or_default().to_string_lossy(), files);
        let hint = near.map_or(String::new(), |near| format!(" did you mean `{near}`? Or"));
        let path = path.display();
        return Err(Error(format!("{database} holds no winner for {path};{hint} run `ktune search {path}`")));
    }
    if groups.is_empty() {
        return Err(Error(format!("{database} holds no winner; `ktune search FILE` finds one")));
    }
    let mut collection = Collection::default();
    collection.inputs.insert(builder.database.clone());
    for ((name, file), winners) in groups {
        let winners = collection.current(builder, named(file), winners)?;
        let kernel = collection.kernel(builder, winners, &contents.trials)?;
        if collection.kernels.iter().any(|other| other.identifier == kernel.identifier) {
            return Err(Error(format!(
                "{database} holds several kernels named like `{name}`, one in {file}; \
                 name the files to embed, and give each of these an output of its own"
            )));
        }
        collection.kernels.push(kernel);
    }
    Ok(collection)
}

/// A bundle of one variant at its own size, for `ktune run`.
pub fn bundle_of(winner: &Winner) -> Result<Vec<u8>, Error> {
    let kernel = Collection::default().kernel(&Builder::new(""), vec![winner], &[])?;
    Ok(write_bundle(&kernel.index, &kernel.blobs))
}

/// The database's own messages speak of `--db`, which a build script does not have.
fn unreadable(error: ktune_db::Error) -> Error {
    use ktune_db::Error::{Corrupt, Foreign, Missing, Newer};
    Error(match error {
        Missing(path) => format!("there is no database at {}; `ktune search` makes one", path.display()),
        Foreign(path) => format!("{} is neither a ktune database nor an export of one", path.display()),
        Corrupt(path, why) => format!("{} is damaged ({why}); restore it, or tune again", path.display()),
        Newer(path, format) => format!("{} has format {format}, from a newer ktune; upgrade", path.display()),
        other => other.to_string(),
    })
}

impl Collection {
    /// The winners of one revision, so that every device computes the same thing.
    fn current<'a>(
        &mut self,
        builder: &Builder,
        named: Option<&PathBuf>,
        mut winners: Vec<&'a Winner>,
    ) -> Result<Vec<&'a Winner>, Error> {
        let judged = winners.iter().map(|&w| (self.freshness(builder, named, w), w));
        let latest = judged.max_by_key(|((freshness, _), winner)| (*freshness, winner.decided_at));
        let Some(((freshness, path), latest)) = latest else { return Ok(winners) };
        let (kernel, file, path) = (&latest.problem.kernel, &latest.problem.file, path.display());
        let complaint = match freshness {
            Freshness::Fresh => None,
            Freshness::Missing => Some(format!(
                "{kernel} may be stale: {path} was not found; name the kernel's file to have it checked"
            )),
            Freshness::Changed => Some(format!(
                "{kernel} is stale: {path} has changed since it was tuned, and the winners hold the \
                 old code; run `ktune search` on {file} again"
            )),
        };
        match complaint {
            Some(complaint) if builder.deny_stale => return Err(Error(complaint)),
            complaint => self.warnings.extend(complaint),
        }
        let is_old = |winner: &mut &Winner| {
            !winner.problem.has_code_of(&latest.problem)
                || !winner.problem.size.keys().eq(latest.problem.size.keys())
        };
        for winner in winners.extract_if(.., is_old) {
            let (device, size) = (&winner.device.name, winner.problem.size_text());
            let why = match self.freshness(builder, named, winner).0 {
                Freshness::Fresh => "was tuned with other -D options than the latest, and was left out; \
                                     give each set of options its own database"
                    .into(),
                _ => format!("is stale and was left out; run `ktune search` on {file} there again"),
            };
            self.warnings.push(format!("{kernel}: the winner on {device} ({size}) {why}"));
        }
        Ok(winners)
    }

    /// The worst verdict on any of the winner's files, and that file.
    fn freshness(
        &mut self,
        builder: &Builder,
        named: Option<&PathBuf>,
        winner: &Winner,
    ) -> (Freshness, PathBuf) {
        let inputs = &winner.details.inputs;
        let verdicts = inputs.iter().map(|input| {
            let moved = named.and_then(|kernel| moved_with(kernel, &inputs[0].path, &input.path));
            let path = moved.unwrap_or_else(|| builder.database.with_file_name("").join(&input.path));
            let Ok(bytes) = fs::read(&path) else {
                return (Freshness::Missing, path);
            };
            self.inputs.insert(path.clone());
            (if input.matches(&bytes) { Freshness::Fresh } else { Freshness::Changed }, path)
        });
        verdicts.min().unwrap_or((Freshness::Fresh, PathBuf::new()))
    }

    fn kernel(
        &mut self,
        builder: &Builder,
        mut winners: Vec<&Winner>,
        trials: &[Trial],
    ) -> Result<Kernel, Error> {
        portability::sort(&mut winners, trials);
        let problem = &winners[0].problem;
        let refuse =
            |why: String| Error(format!("cannot embed {} of {}: {why}", problem.kernel, problem.file));
        let (mut blobs, mut variants) = (Vec::new(), Vec::new());
        let context = variant::Context { rivals: &winners, trials, any_size: builder.any_size };
        // The runtime takes equally near variants in this order, so an original serves only where its winner cannot.
        let originals: Vec<_> = winners.iter().filter_map(|winner| winner.original()).collect();
        for winner in winners.iter().copied().chain(&originals) {
            variants
                .push(variant::convert(winner, &context, &mut blobs, &mut self.warnings).map_err(refuse)?);
        }
        let size_names = problem.size.keys().cloned().collect();
        Ok(Kernel {
            identifier: signature::identifier(&problem.kernel),
            index: Index { kernel: problem.kernel.clone(), size_names, variants },
            blobs,
            opencl_parameters: signature::of(&winners, Api::OpenCl).map_err(refuse)?,
            cuda_parameters: signature::of(&winners, Api::Cuda).map_err(refuse)?,
            native_parameters: signature::of(&winners, Api::Native).map_err(refuse)?,
        })
    }
}

/// Where an input is now, given where the kernel is now and the recorded paths of both.
fn moved_with(kernel: &Path, recorded_kernel: &str, recorded_input: &str) -> Option<PathBuf> {
    let from: Vec<_> = Path::new(recorded_kernel).parent()?.components().collect();
    let to: Vec<_> = Path::new(recorded_input).components().collect();
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let can_climb = from[shared..].iter().all(|part| matches!(part, Component::Normal(_)));
    let climb = from[shared..].iter().map(|_| Component::ParentDir);
    let relative: PathBuf = climb.chain(to[shared..].iter().copied()).collect();
    can_climb.then(|| kernel.with_file_name("").join(relative))
}
