//! Tells apart kernel files of one name.
//!
//! Results are stored under a file's name alone, so that a project can move. If a database already knows another file
//! by that name, and that file still exists, the newcomer gets as many of its directories as set it apart: `v2/gemm.cl`.

use crate::Contents;
use ktune_model::{Problem, Winner};
use std::path::{Path, PathBuf};

/// The [`Problem::file`] for the kernel at `path`, in a database with these winners.
pub fn file_in(database: &Path, winners: &[Winner], path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let Ok(own) = path.canonicalize() else { return name };
    let namesakes = winners.iter().filter(|winner| winner.problem.file_name() == name);
    let known: Vec<_> =
        namesakes.filter_map(|winner| Some((&winner.problem.file, location(database, winner)?))).collect();
    if let Some((file, _)) = known.iter().find(|(_, location)| *location == own) {
        return file.to_string();
    }
    let (mut file, mut directories) = (name, own.iter().rev().skip(1));
    while known
        .iter()
        .any(|(taken, location)| **taken == file || file.contains('/') && location.ends_with(&file))
        && let Some(directory) = directories.next()
    {
        file = format!("{}/{file}", directory.to_string_lossy().trim_end_matches('/'));
    }
    file
}

/// Whether a path that the user gave means the stored `file`, and not another among `all`.
pub fn names_file<'a>(path: &Path, file: &str, mut all: impl Iterator<Item = &'a str>) -> bool {
    let whole = path.canonicalize().unwrap_or_else(|_| path.into());
    let fits = |file: &str| path.ends_with(file) || whole.ends_with(file);
    fits(file) && !all.any(|other| other.len() > file.len() && fits(other))
}

/// Where the winner's kernel file is, if it still exists.
fn location(database: &Path, winner: &Winner) -> Option<PathBuf> {
    database.with_file_name("").join(&winner.details.inputs.first()?.path).canonicalize().ok()
}

impl Contents {
    /// Renames the files whose results would replace another file's, when merged into a database with these winners.
    pub fn keep_files_apart(&mut self, database: &Path, known: &[Winner]) {
        // Shards of one search may have run in copies of the project.
        let is_new = |winner: &&Winner| !known.iter().any(|other| other.problem.has_code_of(&winner.problem));
        let renamings: Vec<(Problem, String)> = (self.winners.iter().filter(is_new))
            .filter_map(|winner| {
                Some((winner.problem.clone(), file_in(database, known, &location(database, winner)?)))
            })
            .filter(|(problem, file)| file.contains('/') && *file != problem.file)
            .collect();
        let of_trials = self.trials.iter_mut().map(|trial| &mut trial.problem);
        for problem in self.winners.iter_mut().map(|winner| &mut winner.problem).chain(of_trials) {
            if let Some((_, file)) = renamings.iter().find(|(old, _)| old.file == problem.file) {
                problem.file = file.clone();
            }
        }
    }
}
