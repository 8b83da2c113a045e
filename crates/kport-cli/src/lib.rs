//! The `completions` and `man` commands of both programs.
//!
//! Internal to kport and ktune: nothing here is a stable API.

use std::io;
use std::path::PathBuf;

use clap::Command;

#[derive(clap::Subcommand)]
pub enum Manual {
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write a man page for each command
    Man {
        /// Made if it does not exist
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

/// Gives [`Manual`]'s commands their examples, which name the program.
fn with_examples(program: Command) -> Command {
    let name = program.get_name().to_owned();
    let completions = format!(
        "Examples:
  source <({name} completions bash)
  {name} completions fish > ~/.config/fish/completions/{name}.fish"
    );
    let man = format!("Example:\n  {name} man ~/.local/share/man/man1 && man {name}");
    program
        .mut_subcommand("completions", |command| command.after_help(completions))
        .mut_subcommand("man", |command| command.after_help(man))
}

/// The command line, parsed with those examples in its help.
pub fn parse<Cli: clap::Parser>() -> Cli {
    Cli::from_arg_matches(&with_examples(Cli::command()).get_matches()).unwrap_or_else(|error| error.exit())
}

impl Manual {
    pub fn run(self, program: Command) -> io::Result<()> {
        let mut program = with_examples(program);
        match self {
            Manual::Completions { shell } => {
                // The generator panics when a write fails, so it gets no pipe.
                let (name, mut script) = (program.get_name().to_owned(), Vec::new());
                clap_complete::generate(shell, &mut program, name, &mut script);
                kport_text::print(&script)
            }
            Manual::Man { folder } => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(program, &folder))
                .map_err(|error| io::Error::other(format!("cannot write to {}: {error}", folder.display()))),
        }
    }
}

/// For tests: the commands whose help shows no example, or one that does not parse.
pub fn bad_examples(program: Command) -> Vec<String> {
    let program = with_examples(program);
    let mut pending = vec![(program.get_name().to_owned(), &program)];
    let mut bad = Vec::new();
    while let Some((path, command)) = pending.pop() {
        let shown = command.get_subcommands().filter(|inner| !inner.is_hide_set());
        pending.extend(shown.map(|inner| (format!("{path} {}", inner.get_name()), inner)));
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let calls = help.lines().filter(|line| line.starts_with("  ")).flat_map(|line| line.split("&&"));
        let calls: Vec<_> = calls.map(str::trim).filter(|call| call.starts_with(&path)).collect();
        if calls.is_empty() {
            bad.push(format!("{path} has no example"));
        }
        for call in calls {
            let words = shlex::split(call).unwrap_or_default().into_iter().take_while(|word| word != ">");
            bad.extend(program.clone().try_get_matches_from(words).err().map(|why| format!("{call}: {why}")));
        }
    }
    bad
}
