//! The header's arithmetic and its matching of devices must agree with ktune-runtime's.

use super::{RUNTIME, tables};
use ktune_runtime::internal::{Formula, Identity, Operator::*};
use std::{fs, process::Command};

/// Compiles a program that prints each of `conditions` that does not hold.
fn assert_hold_in_c(conditions: impl Iterator<Item = String>) {
    let directory = tempfile::tempdir().unwrap();
    let checks: String = conditions.map(|c| format!("if (!({c})) puts({});\n", tables::string(&c))).collect();
    fs::write(directory.path().join("a.c"), format!("{}\nint main(void) {{\n{checks}}}\n", RUNTIME[0]))
        .unwrap();
    assert!(Command::new("cc").arg("a.c").current_dir(&directory).status().unwrap().success());
    let output = Command::new(directory.path().join("a.out")).output().unwrap();
    assert!(output.status.success());
    assert_eq!(String::from_utf8_lossy(&output.stdout), "");
}

#[test]
fn formulas_have_the_same_values() {
    let operators = [
        Add,
        Subtract,
        Multiply,
        Divide,
        DivideDown,
        DivideUp,
        Remainder,
        Power,
        Min,
        Max,
        Equal,
        Less,
        LessOrEqual,
    ];
    let pairs = [(7.0, 2.0), (-7.0, 2.0), (7.0, 0.0), (0.0, 3.0), (7.5, 2.0), (6.0, 6.0), (4e15 + 1.0, 3.0)];
    assert_hold_in_c(operators.into_iter().flat_map(|operator| {
        pairs.map(|(a, b): (f64, f64)| {
            let value = Formula::constant(a).apply(operator, Formula::constant(b)).value(&[]);
            let value = value.map_or("KTUNE_FAULT_".into(), |value| format!("{value:?}"));
            let steps =
                format!("{{'n', {a:?}}}, {{'n', {b:?}}}, {{'{}', 0}}, {{0, 0}}", tables::symbol(operator));
            format!("ktune_value_((ktune_step_[]){{{steps}}}, 0) == {value}")
        })
    }));
}

#[test]
fn devices_are_as_alike() {
    let devices = [
        ["intel", "Intel(R) Xeon(R) E5", "x86_64", "cpu"],
        ["intel", "cpu-skylake-avx512-Intel(R) Xeon(R) E5", "x86_64", "cpu"],
        ["amd", "pthread-znver3-AMD EPYC", "x86_64", "cpu"],
        ["amd", "AMD Radeon Pro (radeonsi, LLVM 15)", "", "gpu"],
        ["amd", "Radeon PRO", "gfx1100", "gpu"],
        ["amd", "gfx1100", "gfx1100", "gpu"],
        ["arm", "Mali \"é\" ??/", "", "gpu"],
    ];
    let devices = devices.map(|fields| {
        let [vendor, name, architecture, kind] = fields.map(String::from);
        Identity { vendor, name, architecture, kind, ..Identity::default() }
    });
    assert_hold_in_c(devices.iter().flat_map(|a| {
        devices.iter().map(move |b| {
            let ([first, second], expected) = ([a, b].map(tables::device), a.likeness(b) as u8);
            format!("ktune_likeness_(&(ktune_device_){first}, &(ktune_device_){second}) == {expected}")
        })
    }));
}
