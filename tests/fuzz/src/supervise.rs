//! Runs cases in worker processes, so that a crash or a hang ends only one of them.

use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use clap::ValueEnum;

use crate::Args;

/// Long enough for an unoptimised build on a busy machine.
const HANG: Duration = Duration::from_secs(60);
/// Interned names are never freed, so a worker is replaced now and then.
const CASES_PER_WORKER: u64 = 20_000;

#[derive(Default)]
pub struct Tally {
    pub executions: u64,
    pub accepted: u64,
    pub findings: u64,
}

pub fn run(args: &Args) -> io::Result<Tally> {
    let deadline = Instant::now() + Duration::from_secs(60 * args.minutes);
    let name = args.target.to_possible_value().expect("no target is hidden");
    let (samples, mut tally) = (args.target.samples()?, Tally::default());
    while tally.executions < args.cases && Instant::now() < deadline {
        let from = args.from + tally.executions;
        let cases = from..args.range().end.min(from + CASES_PER_WORKER);
        let Some(fault) = watch(name.get_name(), cases, deadline, &mut tally)? else { continue };
        let number = args.from + tally.executions;
        let case = args.target.case(&samples, number);
        let file_name = case.path.file_name().unwrap_or_default().display();
        let path = args.findings.join(format!("{}-{number}-{file_name}", name.get_name()));
        std::fs::create_dir_all(&args.findings)?;
        std::fs::write(&path, &case.bytes)?;
        eprintln!("case {number} {fault}: {}", path.display());
        tally.executions += 1;
        tally.findings += 1;
    }
    Ok(tally)
}

/// Says what became of the first case that did not end.
fn watch(
    target: &str,
    cases: Range<u64>,
    deadline: Instant,
    tally: &mut Tally,
) -> io::Result<Option<String>> {
    let mut worker = Command::new(std::env::current_exe()?)
        .args([target, "--worker", &format!("--from={}", cases.start)])
        .arg(format!("--cases={}", cases.end - cases.start))
        .stdout(Stdio::piped())
        .spawn()?;
    let output = BufReader::new(worker.stdout.take().expect("it was piped"));
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || output.lines().map_while(Result::ok).for_each(|line| drop(sender.send(line))));
    let fault = loop {
        match lines.recv_timeout(HANG) {
            Ok(line) => {
                tally.executions += 1;
                tally.accepted += u64::from(line == "true");
                if Instant::now() >= deadline {
                    break None;
                }
            }
            Err(RecvTimeoutError::Timeout) => break Some("hung".into()),
            Err(RecvTimeoutError::Disconnected) => {
                let status = worker.wait()?;
                return Ok((!status.success()).then(|| format!("ended with {status}")));
            }
        }
    };
    worker.kill()?;
    worker.wait()?;
    Ok(fault)
}
