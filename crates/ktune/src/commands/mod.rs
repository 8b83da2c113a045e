//! One file per subcommand, each with its `Args` and its `run`. `selection` and `values` are what several share.

mod app;
mod best;
mod convert;
mod db;
mod devices;
mod embed;
mod init;
mod new;
mod replay;
mod report;
mod run;
mod search;
mod selection;
mod show;
mod submit;
mod values;

use clap::CommandFactory;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Command {
    Devices(devices::Args),
    Init(init::Args),
    New(new::Args),
    Search(search::Args),
    App(app::Args),
    Run(run::Args),
    #[command(after_help = "Examples:
  ktune best
  ktune best gemm --db gemm.db --json")]
    Best(best::Args),
    Convert(convert::Args),
    Show(show::Args),
    Db(db::Args),
    Embed(embed::Args),
    Replay(replay::Args),
    Report(report::Args),
    Submit(submit::Args),
    #[command(flatten)]
    Manual(kport_cli::Manual),
    /// What ktune starts itself as, to load a driver
    #[command(hide = true)]
    Worker,
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Command::Devices(args) => devices::run(args),
            Command::Init(args) => init::run(args),
            Command::New(args) => new::run(args),
            Command::Search(args) => search::run(args),
            Command::App(args) => app::run(args),
            Command::Run(args) => run::run(args),
            Command::Best(args) => best::run(args),
            Command::Convert(args) => convert::run(args),
            Command::Show(args) => show::run(args),
            Command::Db(args) => db::run(args),
            Command::Embed(args) => embed::run(args),
            Command::Replay(args) => replay::run(args),
            Command::Report(args) => report::run(args),
            Command::Submit(args) => submit::run(args),
            Command::Manual(manual) => Ok(manual.run(crate::Cli::command())?),
            Command::Worker => crate::worker::serve(),
        }
    }
}

#[derive(clap::Args)]
pub struct DatabaseArg {
    /// The tuning database
    #[arg(long, value_name = "PATH", env = "KTUNE_DB", default_value = "ktune.db")]
    pub db: PathBuf,
}
