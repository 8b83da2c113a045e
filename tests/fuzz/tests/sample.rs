//! The first cases of each fuzzer, which also keeps the fuzzers working.

use std::process::Command;

#[test]
fn a_sample_of_each_fuzzer_finds_nothing_and_gets_past_the_first_checks() {
    let findings = concat!("--findings=", env!("CARGO_TARGET_TMPDIR"));
    for (target, cases) in [("preprocessor", 1000), ("parser", 40), ("spec", 200), ("bundle", 2000)] {
        let mut fuzzer = Command::new(env!("CARGO_BIN_EXE_kport-fuzz"));
        let output = fuzzer.args([target, findings, &format!("--cases={cases}")]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let tally = String::from_utf8(output.stdout).unwrap();
        let counts: Vec<u32> = tally.split(' ').filter_map(|word| word.parse().ok()).collect();
        assert!(counts[0] == cases && counts[1] > 0, "{target}: {tally}");
    }
}
