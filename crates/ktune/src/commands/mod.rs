//! One file per subcommand, each with its `Args` and its `run`.

mod best;

use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Command {
    Best(best::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Command::Best(args) => best::run(args),
        }
    }
}

#[derive(clap::Args)]
pub struct DatabaseArg {
    /// The tuning database
    #[arg(
        long,
        value_name = "PATH",
        env = "KTUNE_DB",
        default_value = "ktune.db"
    )]
    pub db: PathBuf,
}
