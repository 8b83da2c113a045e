//! `ktune run`, and sub-devices.

use crate::harness::{Lab, assert_contains, devices, errors, example, json, lab, text};
use serde_json::Value;
use std::fs;

/// Records every id that a work-item can ask for, and adds to what was there.
const IDS: &str = r#"/* ktune
[size]
n = 1003
[params]
WG = [4, 3]
[launch]
global = [6, "n"]
local = [2, "WG"]
[args]
out = { len = "n * 6", output = true, fill = "range" }
in = { len = "n" }
[split]
rows = "n"
buffers = { out = 6, in = { row = 1, halo = [2, 0] } }
*/
uint ids(void) {
    const uint row = get_group_id(1) * get_local_size(1) + get_local_id(1);
    const uint spare = get_num_groups(1) * get_local_size(1) - get_global_size(1) + get_global_offset(1);
    return row + 7 * get_global_id(1) + 11 * spare + 13 * (get_global_size(1) >= 1003) + 17 * get_group_id(0);
}
__kernel void k(__global uint *out, __global const uint *in, int n) {
    const int row = get_global_id(1);
    if (row < n) out[row * 6 + get_global_id(0)] += ids() + in[max(row - 2, 0)] + FAULT;
}
"#;

/// Two halves of the lab's device, if it can be divided.
fn halves(lab: &Lab) -> Option<String> {
    let device = devices().iter().find(|device| device["id"] == *lab.device)?;
    (device["max_sub_devices"].as_u64() > Some(1)).then(|| format!("{}/2", lab.device))
}

fn sum(run: &Value, key: &str) -> u64 {
    run["devices"].as_array().unwrap().iter().map(|device| device[key].as_u64().unwrap()).sum()
}

#[test]
fn a_split_run_equals_the_whole_and_sees_true_ids() {
    let lab = lab!();
    lab.write("k.cl", IDS.replace("FAULT", "0"));
    let devices = halves(&lab).unwrap_or(lab.device.clone());
    let run =
        json(&lab.run(&format!("run k.cl --device {devices} --longest-launch 1e-9 --save pieces --json")));
    assert_eq!((sum(&run, "rows"), sum(&run, "chunks"), &run["checked"]), (1003, 251, &true.into()));
    text(&lab.run("run k.cl --device all --save all"));
    assert_eq!(fs::read(lab.path("pieces/out.npy")).unwrap(), fs::read(lab.path("all/out.npy")).unwrap());
}

#[test]
fn a_named_database_must_exist() {
    let lab = Lab::on("all");
    lab.write("k.cl", IDS);
    assert_contains(&errors(&lab.run("run k.cl --db typo.db")), "there is no database at typo.db");
}

#[test]
fn a_sub_device_is_tuned_and_runs_its_own_winner() {
    let lab = lab!();
    let Some(halves) = halves(&lab) else { return eprintln!("skipped: the CPU has one compute unit") };
    lab.write("blur.cu", example("blur.cu"));
    let search =
        json(&lab.run(&format!("search blur.cu --size n=200 --budget 2 --device {halves}.1 --json")));
    assert_contains(search["devices"][0]["name"].as_str().unwrap(), "-unit part)");
    let run = json(&lab.run(&format!("run blur.cu --size n=333 --device {halves} --json")));
    for (index, device) in run["devices"].as_array().unwrap().iter().enumerate() {
        assert_eq!((&device["id"], &device["tuned"]), (&format!("{halves}.{index}").into(), &true.into()));
        assert_eq!(device["params"], search["devices"][0]["best"]["params"]);
    }
    assert_contains(&errors(&lab.run(&format!("run blur.cu --device {halves}.2"))), "numbered from 0 to 1");
    assert_contains(
        &errors(&lab.run(&format!("run blur.cu --device {}/9999", lab.device))),
        "cannot be divided",
    );
}

#[test]
fn a_device_that_crashes_hands_its_chunk_back() {
    let lab = lab!();
    let Some(halves) = halves(&lab) else { return eprintln!("skipped: the CPU has one compute unit") };
    let fault = "{% if 'part' in device.name %}(*(volatile __global uint *)8 = 1){% else %}0{% endif %}";
    lab.write("k.cl.j2", IDS.replace("FAULT", fault));
    let both = format!("--device {0} --device {halves}.0 --longest-launch 1e-9", lab.device);
    let run = json(&lab.run(&format!("run k.cl.j2 {both} --json")));
    assert_eq!((&run["devices"][0]["rows"], &run["checked"]), (&1003.into(), &true.into()));
    assert_contains(run["devices"][1]["error"].as_str().unwrap(), "died");
    assert_contains(
        &errors(&lab.run(&format!("run k.cl.j2 --device {halves} --no-check"))),
        "no device can run k",
    );
}

#[test]
fn a_wrong_split_is_refused() {
    let lab = lab!();
    let kernel = IDS.replace("FAULT", "0");
    for (old, new, complaint) in [
        ("halo = [2, 0]", "halo = 0", "the split result is not the reference's"),
        ("out = 6,", "", "does not say how to cut the output `out`"),
        ("out = 6,", "out = 5,", "6018 elements, which is not 1003 rows of 5"),
        ("out = 6,", "out = { row = 6, halo = 1 },", "only an input can have a halo"),
        ("in = { row", "inn = { row", "did you mean `in`"),
        ("rows = \"n\"", "rows = \"n\"\ngroup_rows = 1", "not 1003 rows at 1 each"),
        ("rows = \"n\"", "rows = \"n\"\naxis = 2", "from 0 to 1"),
        ("[split]\nrows = \"n\"\nbuffers", "#", "does not say how to share its launch"),
    ] {
        // The halo is missed only by a device that did not run the rows before.
        let devices = halves(&lab).or((!new.contains("halo = 0")).then(|| lab.device.clone()));
        let Some(devices) = devices else { continue };
        lab.write("k.cl", kernel.replace(old, new));
        let output = lab.run(&format!("run k.cl --device {devices} --longest-launch 1e-9"));
        assert_eq!(output.status.code(), Some(1), "{new}");
        assert_contains(&errors(&output), complaint);
    }
}

#[test]
fn an_unchecked_run_adds_to_zeros_as_a_checked_one_does() {
    let lab = lab!();
    lab.write("k.cl", IDS.replace("FAULT", "0").replace(", fill = \"range\"", ""));
    text(&lab.run(&format!("run k.cl --device {} --save checked", lab.device)));
    text(&lab.run(&format!("run k.cl --device {} --save unchecked --no-check", lab.device)));
    let saved = |directory: &str| fs::read(lab.path(directory).join("out.npy")).unwrap();
    assert!(saved("checked") == saved("unchecked"));
}

#[test]
fn a_winner_that_was_wrong_at_another_size_runs_at_its_own_size_only() {
    let lab = lab!();
    let body = "for (int j = 0; j < (V ? 0 : 300); j++) ((volatile __global float *)y)[i] = j;
        y[i] = x[i] + (V && n != 1024);";
    let split = "[split]\nrows = \"n\"\nbuffers = { y = 1 }\n*/";
    lab.write("k.cl", crate::harness::kernel("[0, 1]", body).replace("*/", split));
    assert_eq!(lab.search("k.cl")["best"]["params"]["V"], 1);
    assert_eq!(lab.search("k.cl --size n=64")["best"]["params"]["V"], 0);
    for (n, expected) in [(1024, 1), (960, 0)] {
        let run = json(&lab.run(&format!("run k.cl --device {} --size n={n} --no-check --json", lab.device)));
        assert_eq!(run["devices"][0]["params"]["V"], expected, "n={n}");
    }
}

#[test]
fn a_winner_timed_with_cold_caches_is_used() {
    let lab = lab!();
    lab.write("k.cl", IDS.replace("FAULT", "0"));
    lab.search("k.cl --cold-cache --budget 1");
    let run = json(&lab.run(&format!("run k.cl --device {} --no-check --json", lab.device)));
    assert_eq!(run["devices"][0]["tuned"], true);
}
