//! Compiles real source, so these are skipped where NVRTC is not installed.

use ktune_nvrtc::{Error, compile};
use libtest_mimic::{Arguments, Trial};

const FILL: &str = "template <class T> __global__ void fill(T *out) { *out = 1; }";

fn main() {
    let tests: [(&str, fn()); 3] = [
        ("an_instance_is_created_and_its_symbol_reported", an_instance_is_created_and_its_symbol_reported),
        (
            "only_an_option_of_that_name_sets_the_architecture",
            only_an_option_of_that_name_sets_the_architecture,
        ),
        ("a_fault_in_the_source_comes_with_the_log", a_fault_in_the_source_comes_with_the_log),
    ];
    let is_skipped = ktune_nvrtc::version().is_err() && std::env::var_os("KPORT_REQUIRE_NVRTC").is_none();
    let trials = tests.map(|(name, test)| {
        let run = move || {
            test();
            Ok(())
        };
        Trial::test(name, run).with_ignored_flag(is_skipped)
    });
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit();
}

fn an_instance_is_created_and_its_symbol_reported() {
    let compiled = compile(FILL, &[], &["fill<float>".into()], "sm_80").unwrap();
    assert_eq!(compiled.entries, ["_Z4fillIfEvPT_"]);
    assert!(compiled.cubin.starts_with(b"\x7fELF"));
}

fn only_an_option_of_that_name_sets_the_architecture() {
    let cubin = |options: &[String], architecture| {
        compile(FILL, options, &["fill<float>".into()], architecture).unwrap().cubin
    };
    assert_eq!(cubin(&["-DNAME=multi-arch".into()], "sm_80"), cubin(&[], "sm_80"));
    assert_eq!(cubin(&["-arch=sm_90".into()], "sm_80"), cubin(&[], "sm_90"));
}

fn a_fault_in_the_source_comes_with_the_log() {
    let broken = compile("__global__ void k() { nothing; }", &[], &["k".into()], "sm_80");
    assert!(matches!(broken, Err(Error::Rejected(log)) if log.contains("nothing")));
}
