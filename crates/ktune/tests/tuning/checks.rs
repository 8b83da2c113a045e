//! The checks beyond the timed problem: smaller sizes, other data, and a derived winner's other paths.

use crate::harness::*;
use ktune_db::{Database, Filter};
use ktune_model::Winner;
use std::process::Command;

fn winner(lab: &Lab) -> Winner {
    Database::open(&lab.path("ktune.db")).unwrap().winners(Filter::default()).unwrap().remove(0)
}

/// One thread folds `a` into `y[0]`, from `first` up to `end`.
fn fold(size: &str, values: &str, first: &str, end: &str, step: &str) -> String {
    format!(
        r#"/* ktune
        size = {{ n = {size} }}
        params = {{ V = {values} }}
        launch = {{ grid = [1], block = [1] }}
        args = {{ y = {{ len = 1, output = true }}, a = {{ len = "n" }} }}
        */
        __global__ void k(float *y, const float *a, int n) {{
            double s = 0;
            for (int i = {first}; i < {end}; i++) s = {step};
            *y = s;
        }}"#
    )
}

#[test]
fn an_error_that_the_tolerance_hides_at_the_tuned_size_is_found() {
    let lab = lab!();
    lab.write("k.cl", trust_case("dropped_tail.cl"));
    let search = lab.search("k.cl");
    assert_eq!(column(&search, "/status"), "ok wrong");
    assert_contains(&column(&search, "/reason"), "at n=35, y[0]");
    for source in [
        fold("1000000", "[1, 256]", "0", "n / V * V", "s + a[i] * a[i]"),
        fold("1048576", "[0, 1]", "V", "n", "s + a[i] * a[i]"),
        fold("100003", "[1, 4]", "0", "n / V * V", "fmax(s, (double)fabsf(a[i]))"),
        fold("1", "[0, 1]", "0", "200000 - V", "s + a[i] * a[i]").replace("len = \"n\"", "len = 200000"),
    ] {
        lab.write("k.cu", &source);
        assert_eq!(column(&lab.search("k.cu"), "/status"), "ok wrong", "{source}");
    }
}

#[test]
fn a_variant_that_needs_whole_tiles_is_right_and_ships_only_for_such_sizes() {
    let lab = lab!();
    for (size, tile) in [(65536, 4096), (1000000, 1000), (3 << 16, 3)] {
        lab.write(
            "k.cu",
            fold(&size.to_string(), "[0, 1]", "0", &format!("(V ? n / {tile} * {tile} : n)"), "s + a[i]"),
        );
        assert_eq!(column(&lab.search("k.cu"), "/status"), "ok ok", "{size}");
    }
    // The reference is made slow, so that it loses.
    let source =
        fold("60000", "[1, 8]", "0", "(V == 1 ? 50 * n : n / V * V)", "i < n ? s + a[i] : s * a[0] / a[0]");
    lab.write("slow.cu", source);
    let search = lab.search("slow.cu --db slow.db");
    assert_contains(&search["warnings"].to_string(), "only where n % 8 == 0");
    assert_contains(&text(&lab.run("best --source --db slow.db")), "// It is right only where n % 8 == 0");
    assert_contains(&text(&lab.run("embed --db slow.db")), "it is wrong unless n % 8 == 0");
}

#[test]
fn a_float_sum_that_absorbs_small_terms_does_not_condemn_a_better_one() {
    let lab = lab!();
    let source = trust_case("more_accurate.cl").replace("float s = 0;", "volatile float s = 0;");
    lab.write(
        "k.cl",
        source.replace("[size]\nn = 4194304\n", "").replace("\"2 * n\" }", "131072 }\nn = 65536"),
    );
    assert_eq!(column(&lab.search("k.cl"), "/status"), "ok ok");
}

#[test]
fn a_variant_that_is_wrong_for_negative_values_is_found_unless_the_fill_or_the_reference_rules_them_out() {
    let lab = lab!();
    let relu = trust_case("sign_bug.cl");
    let integers = relu
        .replace("float", "int")
        .replace("x[i] > 0 ? x[i] : 0.01f * expm1(x[i])", "x[i] / 2")
        .replace("y[i] = x[i];", "y[i] = x[i] >> 1;");
    let indices = integers.replace("x[i] / 2", "x[x[i]]").replace("x[i] >> 1", "x[x[i] & 255]");
    for (source, statuses) in [
        (relu.clone(), "ok wrong"),
        (integers, "ok wrong"),
        (indices, "ok ok"),
        (relu.replace("x = { len = \"n\"", "x = { fill = [0, 1], len = \"n\""), "ok ok"),
        (relu.replace("0.01f * expm1(x[i])", "sqrt(x[i])"), "ok ok"),
    ] {
        lab.write("k.cl", &source);
        assert_eq!(column(&lab.search("k.cl"), "/status"), statuses, "{source}");
    }
    // Only values that are all negative show that a maximum starts from 0.
    lab.write("k.cu", fold("4096", "[0, 1]", "0", "n", "i || V ? fmax(s, (double)a[i]) : a[0]"));
    assert_contains(&column(&lab.search("k.cu"), "/reason"), "with negative values in `a`");
}

#[test]
fn reals_that_index_an_array_stay_positive_unless_the_index_is_clamped() {
    let lab = lab!();
    for (bin, statuses) in [("x[i] * 3.9f", "ok ok"), ("max((int)(x[i] * 3.9f), 0)", "ok wrong")] {
        let body = format!(
            "local float table[64];
            table[get_local_id(0) % 64] = get_local_id(0) % 64;
            barrier(CLK_LOCAL_MEM_FENCE);
            int bin = {bin};
            y[i] = V ? (int)(x[i] * 3.9f) : table[bin];"
        );
        lab.write("k.cl", kernel("[0, 1]", &body));
        assert_eq!(column(&lab.search("k.cl"), "/status"), statuses, "{bin}");
    }
}

#[test]
fn a_winner_is_tried_where_only_its_own_work_groups_are_full_and_on_oblongs() {
    let lab = lab!();
    // The reference is made slow, so that it loses.
    let source = r#"/* ktune
        size = { w = 256, h = 256 }
        params = { V = [1, 4] }
        launch = { global = ["cdiv(w, V)", "h"], local = [8, 1] }
        args = { y = { len = "w * h", output = true }, x = { len = "w * h" } }
        */
        kernel void k(global float *y, global const float *x, int w, int h) {
            int c = get_global_id(0) * V, r = get_global_id(1);
            for (volatile int delay = 0; V == 1 && delay < 200; delay++) {}
            for (int v = 0; v < V; v++) if (GUARD) y[(c + v) * ROWS + r] = x[r * w + c + v];
        }"#;
    for (guard, rows, condition) in [
        ("c + V <= w", "h", "only where w % 4 == 0:"),
        ("c + v < w", "(V == 1 ? h : w)", "only where h == 256 and w == 256:"),
        ("(V == 1 ? c < w : ((c + v) & (w - 1)) == c + v)", "h", "only where w is a power of two"),
    ] {
        lab.write("k.cl", source.replace("GUARD", guard).replace("ROWS", rows));
        assert_contains(&lab.search("k.cl")["warnings"].to_string(), condition);
    }
}

#[test]
fn a_pipeline_of_templates_that_read_their_size_is_checked_at_other_sizes() {
    let lab = lab!();
    let source = r#"/* ktune
        size = { n = 250007 }
        params = { V = [0, 1, 2] }
        step = [{ kernel = "parts", global = [4], local = [1] }, { kernel = "total", global = [1], local = [1] }]
        args = { y = { len = 1, output = true }, a = { len = "n" }, part = { len = 4, scratch = true } }
        */
        kernel void parts(global double *part, global const float *a) {
            double s = 0;
            for (int i = get_global_id(0); i < {{ n // 4 * 4 if V == 1 else n }}; i += 4) s += a[i] * a[i] + 0 * {{ V }};
            part[get_global_id(0)] = s;
        }
        kernel void total(global float *y, global const double *part) { *y = part[0] + part[1] + part[2] + part[3]; }"#;
    lab.write("k.cl.j2", source);
    assert_eq!(column(&lab.search("k.cl.j2"), "/status"), "ok wrong ok");
}

#[test]
fn a_variant_is_not_wrong_for_being_more_accurate_than_a_drifting_reference() {
    let lab = lab!();
    let source = trust_case("more_accurate.cl");
    lab.write("k.cl", &source);
    assert_eq!(column(&lab.search("k.cl"), "/status"), "ok ok");
    // `volatile` makes the reference drift on every driver. A fault that only large sizes meet is no drift.
    let drifting = source.replace("float s = 0;", "volatile float s = 0;");
    lab.write("k.cl", &drifting);
    let search = lab.search("k.cl");
    assert_eq!(column(&search, "/status"), "ok ok");
    assert_contains(&search["warnings"].to_string(), "set `rtol`, or give the right output with `expect`");
    lab.write(
        "k.cl",
        kernel("[0, 1]", "y[i] = x[i] * (V && i > 200000 ? 1.002f : 1);").replace("n = 1024", "n = 262144"),
    );
    let search = lab.search("k.cl");
    assert_eq!(column(&search, "/status"), "ok wrong");
    assert_contains(&column(&search, "/reason"), "set `rtol`, or give the right output with `expect`");
}

#[test]
fn a_winner_that_was_checked_on_the_timed_problem_alone_is_checked_again() {
    let lab = lab!();
    lab.write("k.cl", kernel("[0]", "y[i] = x[i];"));
    lab.search("k.cl");
    let mut old = winner(&lab);
    old.details.valid_sizes = None;
    Database::open(&lab.path("ktune.db")).unwrap().put_winner(&old).unwrap();
    assert_eq!(column(&lab.search("k.cl"), "/cached"), "true");
    assert_eq!(winner(&lab).details.valid_sizes, Some(Vec::new()));
}

#[test]
fn a_derived_winner_must_be_right_on_its_fall_back_path() {
    let lab = lab!();
    // The option stands in for a driver's fault: it drops what follows an `else`, as that path does.
    let source = r#"/* ktune
        launch = { global = [64], local = [8] }
        args = { y = { len = 64, fill = "random", output = true }, step = 3 }
        qualifiers = { opencl_flags = ["-w"] }
        build = { opencl = ["-Delse=;if(0)"] }
        */
        kernel void k(global float *y, int step) { y[get_global_id(0)] += step; }"#;
    lab.write("k.cl", source);
    // In the shard that owns it, it has no rival.
    let reasons = [1, 2].map(|shard| {
        let mut command = lab
            .search_command(&format!("k.cl --budget 1 --try KP_FIXED=1 --shard {shard}/2 --db {shard}.db"));
        column(&json(&command.output().unwrap())["devices"][0], "/reason")
    });
    assert_contains(&reasons.concat(), "on its fall-back path, y[0]");
}

#[test]
fn a_guessed_winner_takes_short_buffers_and_gives_way_to_its_original_at_other_sizes() {
    let lab = lab!();
    lab.write("mv.cl", trust_case("guess_lengths.cl"));
    // A shard that does not own the reference must choose a derived winner.
    let variant = "KP_X=8,KP_ITEMS=8,KP_RESTRICT=1,KP_FIXED=1";
    let is_derived = |shard| {
        let search = lab.search(&format!(
            "mv.cl --size n=256 --budget 1 --shard {shard}/2 --try {variant} --db {shard}.db"
        ));
        search["best"]["params"]["KP_DERIVED"] == 1
    };
    let shard = [1, 2].into_iter().find(|&shard| is_derived(shard)).unwrap();
    let shown = text(&lab.run(&format!(
        "show mv.cl {} --size n=256 --device {}",
        variant.replace(',', " "),
        lab.device
    )));
    assert_contains(&shown, "KP_APART(y, 1024, x, 1024)");
    text(&lab.run(&format!("embed --db {shard}.db -o mv.h")));
    let program = format!("{}/../../tests/trust/guess_lengths.c", env!("CARGO_MANIFEST_DIR"));
    let mut compile = Command::new("cc");
    text(
        &compile
            .args([&program, "-I.", "-lOpenCL", "-lm", "-o", "mv"])
            .current_dir(lab.path(""))
            .output()
            .unwrap(),
    );
    let run = |n: &str| text(&Command::new(lab.path("mv")).arg(n).output().unwrap());
    assert_eq!([run("256"), run("101")], ["derived 1, wrong 0\n", "derived 0, wrong 0\n"]);
}

#[test]
fn what_could_round_differently_on_an_untaken_branch_is_not_offered() {
    let lab = lab!();
    for (value, is_offered) in [
        ("x[i] < 0 ? sin(0.1f * n) : x[i]", false),
        ("n == 7 ? pow(x[i], (float)n) : x[i]", false),
        ("x[i] < 0 ? sin(x[i]) : x[i]", true),
        ("i < n ? sin(0.1f * n) : x[i]", true),
    ] {
        lab.write("k.cl", kernel("[0]", &format!("y[i] = {value};")).replace("[params]\nV = [0]\n", ""));
        let shown = lab.run(&format!("show k.cl KP_FIXED=1 --device {}", lab.device));
        assert_eq!(shown.status.success(), is_offered, "{value}: {}", errors(&shown));
    }
}
