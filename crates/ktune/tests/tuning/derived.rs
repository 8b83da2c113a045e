//! The parameters that `ktune search` derives for a kernel that has none.

use crate::harness::{Lab, assert_contains, column, errors, json, lab, text};
use ktune_core::data::{Layout, Scalar, npy};
use std::path::{Path, PathBuf};
use std::{env, fs};

const PRODUCT: &str =
    "__kernel void k(__global const float *a, __global const float *b, __global float *c, const int n) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i >= n || j >= n) return;
    for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    c[i * n + j] += get_local_id(0) + get_group_id(1);
}";
const ARGUMENTS: &str = "[args]
a = { len = \"n * n\" }
b = { len = \"n * n\" }
c = { len = \"n * n\", fill = \"random\", output = true }
";
const EVERYTHING: &str = "KP_DERIVED=1 KP_X=4 KP_Y=2 KP_SWAP=1 KP_ITEMS=4 KP_STRIDED=1 KP_JAM=1 KP_RESTRICT=1 KP_UNROLL=4 KP_FIXED=1";

fn with_product(lab: &Lab, more: &str) {
    lab.write("k.cl", PRODUCT);
    lab.write(
        "k.toml",
        format!("[size]\nn = 48\n[launch]\nglobal = [\"n\", \"n\"]\nlocal = [8, 8]\n{ARGUMENTS}{more}"),
    );
}

#[test]
fn a_spec_without_params_gets_derived_ones_and_an_empty_table_none() {
    let lab = lab!();
    with_product(&lab, "");
    for size in [48, 37] {
        let search =
            lab.search(&format!("k.cl --size n={size} --budget 3 --try {}", EVERYTHING.replace(' ', ",")));
        assert_eq!(column(&search, "/status"), "ok ok ok");
        // The third is the first guess, which suits the driver's way of making vectors.
        let is_intel = search["platform"].as_str().unwrap().starts_with("Intel");
        assert_eq!(column(&search, "/params/KP_ITEMS"), if is_intel { "1 4 16" } else { "1 4 64" });
    }
    with_product(&lab, "[params]\n");
    assert_eq!(column(&lab.search("k.cl"), "/params"), "{}");
}

#[test]
fn a_kept_variant_is_right_at_another_size() {
    let lab = lab!();
    with_product(&lab, "");
    let kept = text(&lab.run(&format!("show k.cl {EVERYTHING} --device {}", lab.device)));
    assert_contains(&kept, "Launch k with global [48, 12] and local [2, 4]");
    let uneven = text(&lab.run(&format!("show k.cl {EVERYTHING} --size n=37 --device {}", lab.device)));
    assert_eq!([&kept, &uneven].map(|source| source.contains("right for no other")), [false, true]);
    lab.write("kept.cl", kept);
    let launches = "[launch]\nglobal = [\"n\", \"n // 4\"]\nlocal = [2, 4]\n\
        [reference]\nfile = \"k.cl\"\nglobal = [\"n\", \"n\"]\nlocal = [8, 8]";
    lab.write("kept.toml", format!("[params]\n[size]\nn = 32\n{launches}\n{ARGUMENTS}"));
    assert_eq!(column(&lab.search("kept.cl"), "/status"), "ok");
}

#[test]
fn a_kept_variant_is_right_on_buffers_that_overlap() {
    let lab = lab!();
    for qualifier in ["", "const"] {
        let body = "int i = get_global_id(0); for (int k = 0; k < 3; k++) ((__global float *)y)[i] += x[i];";
        lab.write(
            "k.cl",
            format!("__kernel void k(__global const float *x, {qualifier} __global float *y) {{ {body} }}"),
        );
        let (launch, output) =
            ("global = [64]\nlocal = [8]", "y = { len = 64, fill = \"random\", output = true }");
        lab.write("k.toml", format!("[launch]\n{launch}\n[args]\nx = {{ len = 64 }}\n{output}"));
        lab.write(
            "kept.cl",
            text(&lab.run(&format!("show k.cl KP_DERIVED=1 KP_RESTRICT=1 --device {}", lab.device))),
        );
        let aliased = format!("{launch}\nargs = {{ x = \"y\" }}");
        lab.write(
            "kept.toml",
            format!(
                "[params]\n[[step]]\n{aliased}\n[reference]\nfile = \"k.cl\"\n{aliased}\n[args]\n{output}"
            ),
        );
        assert_eq!(column(&lab.search("kept.cl"), "/status"), "ok", "{qualifier}");
    }
}

#[test]
fn threads_that_work_together_keep_their_work_group() {
    let lab = lab!();
    let bodies = [
        "__local float t[8]; t[get_local_id(0)] = c[i]; barrier(CLK_LOCAL_MEM_FENCE); for (int k = 0; k < 8; k++) c[i] += t[k];",
        "for (int axis = 0; axis < 2; axis++) c[i] += get_local_id(axis);",
    ];
    for body in bodies {
        lab.write(
            "k.cl",
            format!("__kernel void k(__global float *c) {{ int i = get_global_id(0); {body} }}"),
        );
        lab.write("k.toml", "[launch]\nglobal = [64]\nlocal = [8]\n[args]\nc = { len = 64, fill = \"random\", output = true }");
        let search = lab.search("k.cl --budget 2 --try KP_DERIVED=1,KP_UNROLL=4");
        assert_eq!(column(&search, "/status"), "ok ok");
        assert!(search["best"]["params"].get("KP_ITEMS").is_none(), "{body}");
    }
}

#[test]
fn threads_that_choose_between_their_variables_do_not_run_in_step() {
    let lab = lab!();
    with_product(&lab, "");
    for choice in [
        "*(is_odd ? &odd : &even) += k;",
        "if (is_odd) odd += k; else even += k;",
        "odd = (is_odd ? odd : even) + k, even += b[j];",
    ] {
        let sum = format!(
            "float odd = 0, even = 0; for (int k = 0; k < n; k++) {{ bool is_odd = a[i * n + k] > b[j]; {choice} }}"
        );
        lab.write(
            "k.cl",
            PRODUCT.replace("c[i * n + j] += get_local_id(0)", &format!("{sum} c[i * n + j] += odd")),
        );
        let search = lab.search("k.cl --budget 2 --try KP_ITEMS=8,KP_STRIDED=1");
        assert_eq!(column(&search, "/status"), "ok ok");
        assert!(search["best"]["params"].get("KP_JAM").is_none_or(|jams| jams == 0));
        assert!(!lab.run(&format!("show k.cl KP_ITEMS=8 KP_JAM=1 --device {}", lab.device)).status.success());
    }
}

#[test]
fn flags_that_change_rounding_are_offered_only_on_request() {
    let lab = lab!();
    with_product(&lab, "");
    let show = |more| {
        lab.run(&format!("show k.cl opencl_flags=-cl-fast-relaxed-math --device {} {more}", lab.device))
    };
    assert_contains(&errors(&show("")), "has no value -cl-fast-relaxed-math");
    assert_contains(&text(&show("--fast-math")), "// Options: -cl-fast-relaxed-math");
}

#[test]
fn a_drivers_macro_that_leaves_the_kernel_the_same_is_no_obstacle() {
    let lab = lab!();
    with_product(&lab, "");
    lab.write("k.cl", format!("#if __OPENCL_VERSION__ >= 200\n#define UNUSED 1\n#endif\n{PRODUCT}"));
    assert_eq!(column(&lab.search("k.cl --budget 2 --try KP_ITEMS=4"), "/status"), "ok ok");
}

#[test]
fn a_kernel_may_use_the_names_of_derived_parameters() {
    let lab = lab!();
    with_product(&lab, "");
    let names = "#define KP_X 0.5f\n__constant float KP_Y = 2;\ntypedef struct { float KP_Z; } Gains;\n";
    let uses = "0; Gains KP_STEP = { 3 }; c[i * n + j] += KP_X + KP_Y + KP_STEP.KP_Z";
    lab.write("k.cl", format!("{names}{}", PRODUCT.replace("get_group_id(1)", uses)));
    let search = lab.search(&format!("k.cl --budget 2 --try {}", EVERYTHING.replace(' ', ",")));
    assert_eq!(column(&search, "/status"), "ok ok");
}

#[test]
fn a_kernel_with_no_derived_variants_says_why() {
    let lab = lab!();
    with_product(&lab, "");
    for (source, why) in [
        (PRODUCT.replace("get_group_id(1)", "get_work_dim()"), "`get_work_dim`"),
        (format!("#pragma OPENCL FP_CONTRACT OFF\n{PRODUCT}"), "`FP_CONTRACT OFF`"),
        (
            format!("#if __OPENCL_VERSION__ >= 200\n#define get_local_id(axis) 0\n#endif\n{PRODUCT}"),
            "`__OPENCL_VERSION__`",
        ),
        (format!("#ifdef __clang__\n#define get_local_id(axis) 0\n#endif\n{PRODUCT}"), "`__clang__`"),
    ] {
        lab.write("k.cl", source);
        let output = lab.search_command("k.cl --budget 2").output().unwrap();
        assert_contains(&errors(&output), &format!("no variant can be derived: it uses {why}"));
        assert_eq!(column(&json(&output)["devices"][0], "/status"), "ok ok");
    }
}

/// Evenly spread cases of one folder, each with a number of variants to try. KTUNE_TEST_VARIANTS gives that number,
/// and asks for every case, or with KTUNE_TEST_SHARD=K/N for the Kth of each N.
pub fn cases(folder: &str, count: usize) -> Vec<(PathBuf, usize)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/conformance").join(folder);
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cu" || extension == "cl"));
    paths.sort();
    let shard = env::var("KTUNE_TEST_SHARD").unwrap_or("1/1".into());
    let (first, shards) = shard.split_once('/').unwrap();
    let (step, variants) = match env::var("KTUNE_TEST_VARIANTS") {
        Ok(variants) => (shards.parse().unwrap(), variants.parse().unwrap()),
        Err(_) => (paths.len().div_ceil(count), 3),
    };
    paths
        .into_iter()
        .skip(first.parse::<usize>().unwrap() - 1)
        .step_by(step)
        .map(|path| (path, variants))
        .collect()
}

/// The spec of a case as `tests/conformance/README.md` describes it, with its recorded result.
fn write_case(lab: &Lab, path: &Path, source: &str) {
    let array = |name: &str, scalar, bytes: &[u8]| {
        let mut file = fs::File::create(lab.path(&format!("{name}.npy"))).unwrap();
        npy::write(&Layout::vector(scalar, 1, 1, 4), bytes, &mut file).unwrap();
    };
    let hashed = |factor: u32| (1..=1024u32).map(move |index| index.wrapping_mul(factor));
    let integers = hashed(2654435761).flat_map(|hash| ((hash >> 7) % 2001).wrapping_sub(1000).to_le_bytes());
    let reals =
        hashed(2246822519).flat_map(|hash| ((((hash >> 9) % 2047) as f32 - 1023.0) / 256.0).to_le_bytes());
    let expected = fs::read(path.with_extension("expected")).unwrap();
    array("ii", Scalar::Signed(4), &integers.collect::<Vec<_>>());
    array("fi", Scalar::Float, &reals.collect::<Vec<_>>());
    array("io", Scalar::Signed(4), &expected[..4096]);
    array("fo", Scalar::Float, &expected[4096..]);
    let setting = |key: &str| source.split_once(key).and_then(|(_, rest)| rest.split_whitespace().next());
    let [grid, block, shared] = ["grid=", "block=", "shared="].map(|key| setting(key).unwrap());
    let (tolerance, options) =
        (setting("tolerance: ").unwrap_or("1e-5"), Vec::from_iter(setting("// options: ")));
    let spec = format!(
        "kernel = \"k\"\n[launch]\ngrid = [{grid}]\nblock = [{block}]\nshared = {shared}\n[build]\nopencl = {options:?}\n\
         [args]\nii = {{ fill = \"ii.npy\" }}\nfi = {{ fill = \"fi.npy\" }}\nio = {{ fill = 0, expect = \"io.npy\" }}\n\
         fo = {{ fill = 0, expect = \"fo.npy\", rtol = {tolerance}, atol = {tolerance} }}\n"
    );
    lab.write("case.toml", spec);
}

/// KTUNE_TEST_DEVICE chooses another device than the CPU.
#[test]
fn conformance_cases_give_their_recorded_result_under_a_seeded_sample_of_variants() {
    let mut lab = lab!();
    lab.device = env::var("KTUNE_TEST_DEVICE").unwrap_or(lab.device);
    let (mut faults, mut derived) = (Vec::new(), 0);
    for (seed, (path, variants)) in [cases("cuda", 4), cases("opencl", 4)].concat().into_iter().enumerate() {
        let (source, name) = (fs::read_to_string(&path).unwrap(), path.file_name().unwrap().display());
        // A spec cannot describe CUDA's textures.
        if source.contains("// texture:") || source.contains("// surface:") {
            continue;
        }
        let file = format!("case.{}", path.extension().unwrap().display());
        lab.write(&file, &source);
        write_case(&lab, &path, &source);
        let arguments = format!("{file} --strategy random --seed {seed} --budget {variants} --db {seed}.db");
        let output = lab.search_command(&arguments).output().unwrap();
        let search = serde_json::from_slice(&output.stdout).unwrap_or(serde_json::Value::Null);
        let trials = search["devices"][0]["trials"].as_array().cloned().unwrap_or_default();
        // The driver's own faults, on the kernel as written, are not the passes'.
        if trials.first().is_none_or(|original| original["status"] != "ok") {
            let reason = trials.first().map_or(errors(&output), |original| original["reason"].to_string());
            eprintln!("{name} does not pass as it is written: {reason}");
            continue;
        }
        derived += trials.iter().filter(|trial| trial["params"]["KP_DERIVED"] == 1).count();
        // A large work-group may not leave each item its registers.
        let ran = trials.iter().filter(|trial| !trial["reason"].to_string().contains("this kernel fits"));
        faults.extend(ran.filter(|trial| trial["status"] != "ok").map(|trial| format!("{name}: {trial}")));
    }
    eprintln!("{derived} derived variants ran");
    assert!(faults.is_empty() && derived > 0, "{}", faults.join("\n"));
}
