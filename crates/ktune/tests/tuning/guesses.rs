//! The spec that ktune guesses for a kernel that has none, and when it refuses to.

use crate::harness::*;
use std::{fs, path::Path};

/// The kernels of tests/trust/guesses that have comments with this mark, each with what those say.
fn cases(mark: &str) -> Vec<(String, String, Vec<String>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/trust/guesses");
    let cases = fs::read_dir(folder).unwrap().map(|entry| {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let source = trust_case(&format!("guesses/{name}"));
        let lines = source.lines().filter_map(|line| line.strip_prefix(mark)).map(String::from).collect();
        (name, source, lines)
    });
    let cases: Vec<_> = cases.filter(|case: &(_, _, Vec<_>)| !case.2.is_empty()).collect();
    assert!(!cases.is_empty());
    cases
}

#[test]
fn blocks_launches_and_lengths_follow_from_the_indices() {
    let lab = Lab::on("");
    for (name, source, lines) in cases("// guess: ") {
        lab.write(&name, source);
        text(&lab.run(&format!("init {name}")));
        let spec = fs::read_to_string(lab.path(&name).with_extension("toml")).unwrap();
        lines.iter().for_each(|line| assert_contains(&spec, line));
    }
}

#[test]
fn a_guess_that_means_nothing_ends_the_search_with_the_line_to_write() {
    let lab = lab!();
    for (name, source, lines) in cases("// refusal: ") {
        lab.write(&name, source);
        let refusal = lab.refusal(&format!("{name} --budget 1"));
        let (_, help) = refusal.split_once(&format!("run `ktune init {name}`")).expect(&refusal);
        lines.iter().for_each(|line| assert_contains(help, line));
    }
    assert_contains(&errors(&lab.run("best")), "no winner");
}

#[test]
fn a_block_that_is_a_macro_is_launched_and_a_border_may_stay_unwritten() {
    let lab = lab!();
    lab.write("twice.cu", trust_case("guess_block_macro.cu"));
    assert_eq!(lab.search("twice.cu --size n=4096 --budget 1")["best"]["params"]["KP_X"], 256);
    let source = "kernel void k(global float *y, global const float *x, global float *z, int n) {
        int i = get_global_id(0);
        if (i < n && z[i] < 0) z[i] = 0;
        if (i > 0 && i < n - 1) y[i] = x[i - 1] + x[i + 1];
    }";
    lab.write("k.cl", source);
    assert_eq!(column(&lab.search("k.cl --size n=4096 --budget 1"), "/status"), "ok");
}

#[test]
fn a_length_that_depends_on_data_is_never_assumed_by_a_variant() {
    let lab = lab!();
    lab.write("k.cl", trust_case("guesses/gather.cl"));
    assert_contains(
        &errors(&lab.run(&format!("show k.cl KP_RESTRICT=1 --device {}", lab.device))),
        "has no value 1",
    );
}
