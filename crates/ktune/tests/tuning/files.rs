//! The temporary folder, the workers' surroundings, and kernel files of one name.

use crate::harness::*;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

fn temporaries(lab: &Lab) -> Vec<PathBuf> {
    fs::read_dir(lab.path("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn the_temporary_folder_is_private_and_goes_with_any_signal_that_ends_ktune() {
    let lab = Lab::on("");
    fs::create_dir(lab.path("tmp")).unwrap();
    // The program ends once ktune is gone, and not before.
    lab.write("wait.sh", "touch started; while kill -0 $PPID; do sleep 0.1; done");
    for signals in [&["INT", "INT"][..], &["TERM", "INT"]] {
        let mut command = lab.command("app -- sh wait.sh");
        let mut ktune = command.env("TMPDIR", lab.path("tmp")).stderr(Stdio::null()).spawn().unwrap();
        while fs::remove_file(lab.path("started")).is_err() {
            thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(temporaries(&lab)[0].metadata().unwrap().permissions().mode() & 0o777, 0o700);
        for signal in signals.iter().cycle() {
            Command::new("kill").args([format!("-{signal}"), ktune.id().to_string()]).status().unwrap();
            thread::sleep(Duration::from_millis(100));
            if ktune.try_wait().unwrap().is_some() {
                break;
            }
        }
        assert_eq!((ktune.wait().unwrap().code(), temporaries(&lab)), (Some(130), Vec::new()));
    }
}

#[test]
fn a_pipe_in_the_place_of_an_abandoned_folders_lock_is_left_alone() {
    let lab = lab!();
    let folder = lab.path("tmp/ktune-scratch-other");
    fs::create_dir_all(&folder).unwrap();
    assert!(Command::new("mkfifo").arg(folder.join("lock")).status().unwrap().success());
    text(&lab.command("devices").env("TMPDIR", lab.path("tmp")).output().unwrap());
    assert_eq!(temporaries(&lab), [folder]);
}

#[test]
fn workers_have_the_settings_that_programs_give_pocl() {
    let lab = lab!();
    lab.write("k.cl", kernel("[0]", "while (((volatile __global float *)x)[i] >= 0) {}"));
    let mut ktune =
        lab.search_command("k.cl --timeout 2").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let worker_environment = || {
        let threads = fs::read_dir(format!("/proc/{}/task", ktune.id())).ok()?.flatten();
        let children: String =
            threads.filter_map(|task| fs::read_to_string(task.path().join("children")).ok()).collect();
        let environment = fs::read(format!("/proc/{}/environ", children.split_whitespace().next()?)).ok()?;
        Some(String::from_utf8_lossy(&environment).into_owned())
            .filter(|text| text.contains("ktune-scratch-"))
    };
    let environment = (0..2000).find_map(|_| {
        worker_environment().or_else(|| {
            thread::sleep(Duration::from_millis(5));
            None
        })
    });
    ktune.wait().unwrap();
    let Some(environment) = environment else { return eprintln!("skipped: /proc shows no child processes") };
    assert_contains(&environment, "POCL_PREGION_VALUE_REMAT=0\0");
    assert_contains(&environment, "POCL_FORCE_PARALLEL_OUTER_LOOP=0\0");
}

#[test]
fn a_search_fits_in_two_gibibytes_of_address_space_or_of_data() {
    let lab = lab!();
    lab.write("k.cu", example("blur.cu"));
    for limit in ["v", "d"] {
        let search =
            format!("search k.cu --size n=64 --budget 2 --jobs 64 --db {limit}.db --device {}", lab.device);
        let script = format!("ulimit -{limit} 2097152 && exec \"$0\" {search}");
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_ktune")]).current_dir(lab.path(""));
        // The driver's own threads are not under test.
        assert_contains(&text(&command.env("POCL_MAX_PTHREAD_COUNT", "2").output().unwrap()), "BLOCK_X=");
    }
}

#[test]
fn two_files_of_one_name_keep_a_winner_each() {
    let lab = lab!();
    lab.write("a/k.cl", kernel("[1]", "y[i] = 2 * x[i];"));
    lab.write("b/k.cl", kernel("[1]", "y[i] = 3 * x[i];"));
    for arguments in ["a/k.cl", "b/k.cl", "a/k.cl --db first.db", "b/k.cl --db second.db"] {
        lab.search(arguments);
    }
    text(&lab.run("db merge merged.db first.db second.db"));
    for database in ["ktune.db", "merged.db"] {
        text(&lab.run(&format!("db prune --db {database}")));
        for (file, code) in [("a/k.cl", "2 * x[i]"), ("b/k.cl", "3 * x[i]")] {
            assert_contains(&text(&lab.run(&format!("best {file} --source --db {database}"))), code);
            assert_contains(
                &text(&lab.run(&format!("embed {file} --deny-stale --db {database}"))),
                "k_opencl",
            );
        }
    }
    // A project that moves keeps its results.
    fs::rename(lab.path("a"), lab.path("c")).unwrap();
    assert_eq!(
        [lab.search("c/k.cl"), lab.search("b/k.cl")].map(|search| column(&search, "/cached")),
        ["true"; 2]
    );
}
