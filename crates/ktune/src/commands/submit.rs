use super::{DatabaseArg, db};
use crate::text;
use anyhow::{Context, Result, bail, ensure};
use std::{
    env, fs,
    num::NonZero,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// Search as a Slurm job array, with one database for each shard
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ktune submit gemm.cu --shards 16 --sbatch=--gpus=1 --wait -- --device gpu"
)]
pub struct Args {
    /// The kernel, at a path that the nodes see too
    file: PathBuf,
    #[arg(long, value_name = "N")]
    shards: NonZero<u32>,
    /// Where the job script and the shards' databases and logs go
    #[arg(long, value_name = "DIR", default_value = "ktune-shards")]
    directory: PathBuf,
    /// An option for sbatch; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Wait for the jobs, then merge their results into the database
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    database: DatabaseArg,
    /// Print the job script, and submit nothing
    #[arg(long, conflicts_with = "wait")]
    dry_run: bool,
    /// Options for `ktune search`
    #[arg(last = true)]
    search: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    ensure!(args.file.is_file(), "there is no kernel file at {}", args.file.display());
    let is_ours =
        |option: &&String| ["--db", "--shard"].contains(&option.split('=').next().unwrap_or_default());
    if let Some(option) = args.search.iter().find(is_ours) {
        bail!("`ktune submit` sets {option} for each job; leave it out after `--`");
    }
    let script = script(&args)?;
    if args.dry_run {
        return Ok(text::print(&script)?);
    }
    let (directory, path) = (args.directory.display(), args.directory.join("job.sh"));
    let written = fs::create_dir_all(&args.directory).and_then(|()| fs::write(&path, script));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    let succeeded = sbatch(&args, &path)?;
    if !args.wait {
        ensure!(succeeded, "sbatch refused the job");
        let merge =
            format!("ktune db merge {} {}/shard-*.db", quote(&args.database.db)?, quote(&args.directory)?);
        return Ok(text::print(&format!("When the jobs have ended, run: {merge}"))?);
    }
    let shards = (1..=args.shards.get()).map(|shard| args.directory.join(format!("shard-{shard}.db")));
    let finished: Vec<PathBuf> =
        shards.filter(|shard| shard.metadata().is_ok_and(|file| file.len() > 0)).collect();
    if !finished.is_empty() {
        db::merge(&args.database.db, &finished)?;
    }
    ensure!(succeeded, "not every shard succeeded; see {directory}/shard-*.log, and submit again to resume");
    Ok(())
}

fn script(args: &Args) -> Result<String> {
    let options = args.search.iter().map(|option| Ok(format!(" {}", quote(option)?)));
    Ok(format!(
        "#!/bin/sh\n\
         #SBATCH --job-name=ktune --array=1-{shards} --requeue --open-mode=append\n\
         exec {ktune} search {file} --shard \"$SLURM_ARRAY_TASK_ID/{shards}\" \
         --db {directory}/\"shard-$SLURM_ARRAY_TASK_ID.db\"{options}\n",
        shards = args.shards,
        ktune = quote(env::current_exe()?)?,
        file = quote(std::path::absolute(&args.file)?)?,
        directory = quote(std::path::absolute(&args.directory)?)?,
        options = options.collect::<Result<String>>()?,
    ))
}

fn sbatch(args: &Args, script: &Path) -> Result<bool> {
    let logs = args.directory.to_string_lossy().replace('%', "%%");
    let mut command = Command::new("sbatch");
    command.arg(format!("--output={logs}/shard-%a.log")).args(args.wait.then_some("--wait"));
    let status = command.args(&args.sbatch).arg(std::path::absolute(script)?).stdin(Stdio::null()).status();
    let hint = "cannot run sbatch; without Slurm, run `ktune search --shard K/N` on each machine and merge";
    Ok(status.context(hint)?.success())
}

fn quote(word: impl AsRef<Path>) -> Result<String> {
    let word = word.as_ref();
    let text = word.to_str().with_context(|| format!("{} is not UTF-8; rename it", word.display()))?;
    Ok(text::shell_word(text))
}
