//! One file per subcommand, each with its `Args` and its `run`.

mod best;
mod convert;
mod db;
mod embed;
mod replay;
mod report;
mod submit;

use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Command {
    Best(best::Args),
    Convert(convert::Args),
    Db(db::Args),
    Embed(embed::Args),
    Replay(replay::Args),
    Report(report::Args),
    Submit(submit::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Command::Best(args) => best::run(args),
            Command::Convert(args) => convert::run(args),
            Command::Db(args) => db::run(args),
            Command::Embed(args) => embed::run(args),
            Command::Replay(args) => replay::run(args),
            Command::Report(args) => report::run(args),
            Command::Submit(args) => submit::run(args),
        }
    }
}

#[derive(clap::Args)]
pub struct DatabaseArg {
    /// The tuning database
    #[arg(long, value_name = "PATH", env = "KTUNE_DB", default_value = "ktune.db")]
    pub db: PathBuf,
}
