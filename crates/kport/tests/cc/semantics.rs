//! C++'s finer rules. Each program in `semantics/` makes its checks on the host and on the device.

use crate::{Folder, PLATFORMS, require_device};

#[track_caller]
fn assert_passes(source: &str) {
    assert_passes_with("", source);
}

#[track_caller]
fn assert_passes_with(flags: &str, source: &str) {
    require_device!();
    let folder = Folder::with(&[("check.h", include_str!("semantics/check.h")), ("program.cu", source)]);
    assert_eq!(folder.output(&format!("kport cc {flags} program.cu && ./a.out")), "host\ndevice\n");
}

#[test]
fn members_are_initialized_in_their_object_and_reached_as_under_nvcc() {
    assert_passes(include_str!("semantics/members.cu"));
}

#[test]
fn objects_move_where_cpp_moves_them() {
    for standard in ["-std=c++17", "-std=c++20"] {
        assert_passes_with(standard, include_str!("semantics/moves.cu"));
    }
}

#[test]
fn overloads_and_specialisations_are_those_that_cpp_chooses() {
    assert_passes(include_str!("semantics/choices.cu"));
}

#[test]
fn operands_are_evaluated_in_order_around_waits_and_recursion() {
    require_device!();
    let folder = Folder::with(&[
        ("check.h", include_str!("semantics/check.h")),
        ("program.cu", include_str!("semantics/order.cu")),
    ]);
    folder.output("kport cc program.cu");
    for platform in PLATFORMS.iter() {
        assert_eq!(
            folder.output(&format!("KPORT_DEVICE='{platform}' ./a.out")),
            "host\ndevice\n",
            "{platform}"
        );
    }
}

#[test]
fn the_library_agrees_with_the_hosts() {
    assert_passes(include_str!("semantics/library.cu"));
}

#[test]
fn a_lone_file_sees_the_headers_and_the_machine_that_nvcc_does() {
    let source = "#include <cuda.h>
#if !__has_include(<optional>) || __has_include(<no_such_header.h>) || !__cpp_if_constexpr
#error
#elif __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ || UINTPTR_MAX <= UINT_MAX
#error
#endif
__global__ void k() {}
";
    Folder::with(&[("k.cu", source)]).output("kport cuda2cl k.cu");
}
