//! What is reused, what is not, and what survives the end of a process.

use crate::harness::*;
use ktune_db::{Database, Filter};
use ktune_model::Trial;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const COPY: &str = "y[i] = x[i] + V * 1e-9f;";
/// V = 9 never ends.
const HANGS: &str = "while (V == 9 && ((volatile __global float *)x)[i] < 2) {} y[i] = x[i];";

fn stored(lab: &Lab) -> Vec<Trial> {
    let database = Database::open_read_only(&lab.path("ktune.db"));
    database.and_then(|database| database.trials(Filter::default())).unwrap_or_default()
}

fn wait_until(what: &str, is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A process may have ended meanwhile, so the status says nothing.
fn signal(name: &str, processes: &[String]) {
    Command::new("sh").args(["-c", &format!("kill -{name} {}", processes.join(" "))]).output().unwrap();
}

/// Starts a search, and returns once two variants are done and the third hangs.
fn stuck_search(lab: &Lab) -> Child {
    lab.write("k.cl", kernel("[0, 1, 9]", HANGS));
    let mut command = lab.search_command("k.cl --timeout 200 --jobs 1");
    let child =
        command.env("TMPDIR", lab.path("")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("two trials are stored", || stored(lab).len() == 2);
    child
}

#[test]
fn only_what_is_new_or_edited_is_measured() {
    let lab = lab!();
    let write = |values: &str| {
        lab.write("k.cl", kernel(values, "\n#include \"lib/outer.h\"\ny[i] = x[i] + V * TINY;"))
    };
    lab.write("lib/outer.h", "#include \"inner.h\"\n");
    lab.write("lib/inner.h", "#define TINY 1e-9f\n");
    write("[0, 1]");
    let (first, second) = (lab.search("k.cl"), lab.search("k.cl"));
    assert_eq!(column(&second, "/cached"), "true true");
    assert_eq!(column(&second, "/time_ms"), column(&first, "/time_ms"));
    assert_eq!(second["best"]["params"], first["best"]["params"]);

    write("[\n0,\n2, # one more\n1]");
    assert_eq!(column(&lab.search("k.cl"), "/cached"), "true false true");

    lab.write("lib/inner.h", "#define TINY 1\n");
    assert_contains(&text(&lab.run("best")), "stale: lib/inner.h");
    let edited = lab.search("k.cl");
    assert_eq!(column(&edited, "/cached"), "false false false");
    assert_eq!(column(&edited, "/status"), "ok wrong wrong");
    assert_eq!(json(&lab.run("best --json"))["winners"][0]["params"]["V"], 0);
}

#[test]
fn a_budget_counts_cached_variants_for_the_default_strategy_too() {
    let lab = lab!();
    lab.write("k.cl", kernel("\"range(100)\"", COPY));
    let first = lab.search("k.cl --budget 3");
    let second = lab.search("k.cl --budget 4 --seed 7");
    assert_eq!(column(&second, "/cached"), "true true true false");
    assert!(column(&second, "/params/V").starts_with(&column(&first, "/params/V")));
}

#[test]
fn a_time_budget_ends_a_search_that_would_not_end() {
    let lab = lab!();
    lab.write("k.cl", kernel("\"range(100000)\"", COPY));
    assert_eq!(lab.search("k.cl --budget 0.5s")["best"]["status"], "ok");
}

#[test]
fn two_shards_share_a_database_and_list_every_variant_once() {
    let lab = lab!();
    lab.write("k.cl", kernel("[0, 1, 2, 3]", COPY));
    let shards = std::thread::scope(|scope| {
        let lab = &lab;
        [1, 2]
            .map(|shard| scope.spawn(move || lab.search(&format!("k.cl --shard {shard}/2"))))
            .map(|t| t.join().unwrap())
    });
    let listed = shards.each_ref().map(|shard| column(shard, "/params/V")).join(" ");
    let mut listed: Vec<_> = listed.split(' ').collect();
    listed.sort();
    assert_eq!(listed, ["0", "1", "2", "3"]);
    assert!(shards.iter().all(|shard| shard["reference"]["status"] == "ok"));
    assert_eq!(stored(&lab).len(), 4);
}

#[test]
fn ctrl_c_prints_the_best_so_far_and_the_next_run_resumes() {
    let lab = lab!();
    let child = stuck_search(&lab);
    signal("INT", &[child.id().to_string()]);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert_eq!(json(&output)["devices"][0]["best"]["status"], "ok");
    let resumed = lab.search("k.cl --timeout 0.5");
    assert_eq!(column(&resumed, "/cached"), "true true false");
    assert_eq!(column(&lab.search("k.cl --timeout 0.5"), "/cached"), "true true true");
    assert_eq!(column(&lab.search("k.cl --timeout 0.6"), "/cached"), "true true false");
}

/// The ids of processes whose working directory is a scratch directory inside the lab.
#[cfg(target_os = "linux")]
fn workers(lab: &Lab) -> Vec<String> {
    let root = lab.path("").canonicalize().unwrap();
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let ours = processes
        .filter(|entry| entry.path().join("cwd").read_link().is_ok_and(|cwd| cwd.parent() == Some(&root)));
    ours.map(|entry| entry.file_name().to_string_lossy().into()).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_from_outside_is_not_held_against_a_variant() {
    let lab = lab!();
    let child = stuck_search(&lab);
    let killed = workers(&lab);
    signal("KILL", &killed);
    wait_until("another worker takes over", || workers(&lab).iter().any(|worker| !killed.contains(worker)));
    // As a batch system ends a job.
    signal("TERM", &[workers(&lab), vec![child.id().to_string()]].concat());
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
    assert_eq!(stored(&lab).len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn kill_9_loses_nothing_finished_and_leaves_no_worker() {
    let lab = lab!();
    let mut child = stuck_search(&lab);
    assert!(!workers(&lab).is_empty());
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until("no worker lives", || workers(&lab).is_empty());
    assert_contains(&text(&lab.run("best")), "unfinished");

    let output = lab.search_command("k.cl --budget 2").env("TMPDIR", lab.path("")).output().unwrap();
    assert_eq!(column(&json(&output)["devices"][0], "/cached"), "true true");
    let names = std::fs::read_dir(lab.path("")).unwrap().flatten().map(|entry| entry.file_name());
    assert_eq!(names.filter(|name| name.to_string_lossy().starts_with("ktune-scratch")).count(), 0);
}

#[test]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let lab = lab!();
    lab.write("k.cl", kernel("[0, 1]", COPY));
    lab.search("k.cl --budget 1");
    // The limit on file sizes, in blocks of 512 bytes, leaves the drivers room and the database none.
    let (database, mut ballast) = (Database::open(&lab.path("ktune.db")).unwrap(), stored(&lab).remove(0));
    (ballast.key, ballast.problem.kernel, ballast.build_log) =
        ("0".into(), "other".into(), "x".repeat(16 << 20));
    database.put_trial(&ballast).unwrap();
    lab.write(
        "k.cl",
        kernel("[0, 1]", COPY).replace("[0, 1]", &format!("[0, \"1{}\"]", " ".repeat(100_000))),
    );
    let script = format!("ulimit -f 16384; exec \"$0\" search k.cl --device {}", lab.device);
    let mut limited = Command::new("sh");
    let output = limited
        .args(["-c", &script, env!("CARGO_BIN_EXE_ktune")])
        .current_dir(lab.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1), "{}", errors(&output));
    assert_contains(&errors(&output), "make room");
    assert_eq!(column(&lab.search("k.cl"), "/cached"), "true false");
}

#[test]
fn a_search_of_merged_shards_times_the_leaders_again_once() {
    let lab = lab!();
    lab.write("k.cl", kernel("[0, 1, 2, 3]", COPY));
    for shard in [1, 2] {
        lab.search(&format!("k.cl --shard {shard}/2 --db {shard}.db"));
    }
    text(&lab.run("db merge ktune.db 1.db 2.db"));
    let last_measured = || stored(&lab).iter().map(|trial| trial.measured_at).max();
    let merged = last_measured();
    assert_eq!(column(&lab.search("k.cl"), "/cached"), "true true true true");
    let decided = last_measured();
    assert!(decided > merged);
    lab.search("k.cl");
    assert_eq!(last_measured(), decided);
}
