//! A wrong variant never wins, and a search outlives any variant.

use crate::harness::*;
use std::process::Command;

#[test]
fn each_fault_gets_its_status_and_the_search_goes_on() {
    let lab = lab!();
    lab.write("faulty.cl", example("faulty.cl").replace("65536", "32768"));
    assert_faults_are_told_apart(&lab, "faulty.cl");
    let shown = text(&lab.run(&format!("show faulty.cl FAULT=4 --device {}", lab.device)));
    assert_contains(&shown, "undeclared identifier");
    assert_contains(&shown, "#define FAULT 4");
    assert_contains(&shown, "reqd_work_group_size(64, 1, 1)");
}

#[test]
fn quiet_mistakes_are_caught() {
    let lab = lab!();
    let body = "float v = 2 * x[i];
        if (V == 1) return;
        if (V == 2 && i == 777) v *= 1.001f;
        if (V == 3 && i == 5) v = NAN;
        if (V == 4 && i == 9) x[i] = 0;
        if (V == 5 && i == 0) y[-1] = v;
        if (V == 6 && i == 0) y[n] += v;
        if (V == 7) v += y[i];
        if (V == 8) v *= 1.000002f;
        y[i] = v;";
    lab.write("k.cl", kernel("[0, 1, 2, 3, 4, 5, 6, 7, 8]", body));
    let search = lab.search("k.cl");
    assert_eq!(column(&search, "/status"), "ok wrong wrong wrong wrong out-of-bounds out-of-bounds wrong ok");
    for reason in ["y[777]", "y[5] is NaN", "changed the input `x`", "y[-1]", "y[1024]"] {
        assert_contains(&column(&search, "/reason"), reason);
    }
}

#[test]
fn buffers_are_reset_for_each_run_and_tolerances_can_be_set() {
    let lab = lab!();
    // On its own result it would write out of bounds, or loop for ever.
    let body = "while (((volatile __global float *)y)[i] > 1) {} y[i] += 5 + x[i] + V * 0.01f;";
    let source = kernel("[0, 1, 100]", body).replace("output = true", "output = true, fill = 1, rtol = 0.01");
    lab.write("k.cl", source);
    assert_eq!(column(&lab.search("k.cl"), "/status"), "ok ok wrong");
}

#[test]
fn an_output_that_is_accumulated_into_starts_as_zeros() {
    let lab = lab!();
    lab.write("k.cl", kernel("[1, 2]", "y[i] += V * x[i];"));
    let search = lab.search("k.cl");
    assert_eq!(column(&search, "/status"), "ok wrong");
    assert_contains(&search["warnings"].to_string(), "starts as zeros");
}

#[test]
fn poison_does_not_hide_an_integer_result_that_a_variant_leaves_out() {
    let lab = lab!();
    let with_integer = |body: &str| {
        let source = kernel("[0, 1]", body).replace("int n)", "__global int *m)");
        lab.write("k.cl", source.replace("[args]", "[args]\nm = { len = 1, output = true }"));
    };
    for (operation, is_zeroed) in [("max", true), ("add", true), ("min", false)] {
        with_integer(&format!("y[i] = x[i]; if (V == 0) atomic_{operation}(m, i + 1);"));
        let search = lab.search("k.cl");
        assert_eq!(column(&search, "/status"), "ok wrong", "{operation}");
        assert_eq!(search["warnings"].to_string().contains("starts as zeros"), is_zeroed, "{operation}");
    }
    with_integer("y[i] = x[i] + V;");
    assert_contains(&lab.search("k.cl")["warnings"].to_string(), "leaves `m` as it was");
    with_integer("y[atomic_inc(m) & 2047] = 1; y[1024] = 1;");
    assert_contains(&lab.refusal("k.cl"), "counts in `m`, give it `fill = 0`");
}

#[test]
fn a_reference_that_fails_or_shows_nothing_ends_the_search_without_a_winner() {
    let lab = lab!();
    let cases = [
        ("if (V) y[i] = x[i];", "any variant would pass"),
        ("y[i] = x[i]; x[i] = V;", "changed the input"),
        ("y[i + 1 - V] = x[i];", "out-of-bounds"),
        ("y[i] = nothing;", "undeclared identifier"),
    ];
    for (body, message) in cases {
        lab.write("k.cl", kernel("[0, 1]", body));
        let output = lab.search_command("k.cl").output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_contains(&errors(&output), "the reference configuration failed");
        assert_contains(&errors(&output), message);
        assert!(json(&output)["devices"][0]["best"].is_null());
    }
    assert_contains(&errors(&lab.run("best")), "no winner");
}

#[test]
fn another_kernel_can_be_the_reference_and_overrule_the_first_configuration() {
    let lab = lab!();
    let reference = "[reference]\nfile = \"plain.cl\"\nglobal = [\"n\"]\nargs = { result = \"y\" }\n[args]";
    lab.write("k.cl", kernel("[1, 3]", "y[i] = V * x[i];").replace("[args]", reference));
    let plain = "kernel void plain(global const float *x, global float *result) {
        result[get_global_id(0)] = 3 * x[get_global_id(0)];
    }";
    lab.write("plain.cl", plain);
    let search = lab.search("k.cl");
    assert_eq!(column(&search, "/status"), "wrong ok");
    assert_eq!(search["best"]["params"]["V"], 3);
}

#[test]
fn npy_files_give_inputs_and_the_right_output() {
    let lab = lab!();
    let npy = |scale: f64| {
        let header = format!("{:117}\n", "{'descr': '<f8', 'fortran_order': False, 'shape': (32, 32), }");
        let data = (0..1024).flat_map(|index| (scale * f64::from(index)).to_le_bytes());
        b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.bytes()).chain(data).collect::<Vec<u8>>()
    };
    lab.write("x.npy", npy(1.0));
    lab.write("y.npy", npy(3.0));
    let source = kernel("[1, 3]", "y[i] = V * x[i];").replace("\"random\"", "\"x.npy\"");
    lab.write("k.cl", source.replace("output = true", "expect = \"y.npy\""));
    assert_eq!(column(&lab.search("k.cl"), "/status"), "wrong ok");
    lab.write("y.npy", npy(5.0));
    assert_contains(&lab.refusal("k.cl"), "every variant failed");
    assert_contains(&lab.refusal("k.cl --size n=512"), "has 1024 values");
}

#[test]
fn link_and_launch_failures_and_endless_compiles_are_recorded() {
    let lab = lab!();
    // Nobody writes to this pipe, so a compiler that includes it waits for ever.
    let pipe = lab.path("pipe.h");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let body = format!(
        "y[i] = x[i];
        #if V == 1
        float missing(float); y[i] = missing(x[i]);
        #elif V == 2
        __local float huge[1 << 24]; huge[i % 64] = x[i]; barrier(CLK_LOCAL_MEM_FENCE); y[i] = huge[n - 1024];
        #elif V == 3
        #include \"{}\"
        #endif",
        pipe.display()
    );
    lab.write("k.cl", kernel("[0, 1, 2, 3]", &body));
    let search = lab.search("k.cl --strategy exhaustive --budget 3");
    // Drivers differ in when they find that local memory is short.
    let allowed = ["ok build-error launch-error", "ok build-error build-error"];
    assert!(allowed.contains(&column(&search, "/status").as_str()), "{search}");
    let endless = &lab.search("k.cl --compile-timeout 1")["trials"][3];
    assert_eq!(endless["status"], "timeout");
    assert_contains(&endless["reason"].to_string(), "to compile");
}

#[test]
fn the_faster_variant_wins_a_rematch_with_a_stated_confidence() {
    let lab = lab!();
    let body = "float v = x[i]; for (int k = 0; k < V; k++) v = v * v * 0.5f; y[i] = v + x[i];";
    lab.write("k.cl", kernel("[8000, 50, 4000]", body));
    let search = lab.search("k.cl");
    let best = &search["best"];
    assert_eq!((&best["params"]["V"], &best["rematched"]), (&50.into(), &true.into()));
    assert!(best["error_ms"].is_number() && best["runs"].as_u64() >= Some(6), "{best}");
}

#[test]
fn cold_times_are_never_mixed_with_warm_ones() {
    let lab = lab!();
    lab.write("k.cl", kernel("[0]", "y[i] = x[i];"));
    assert_eq!(column(&lab.search("k.cl"), "/cached"), "false");
    let cold = lab.search("k.cl --cold-cache");
    assert_eq!((column(&cold, "/cached"), column(&cold, "/status")), ("false".into(), "ok".into()));
}

#[test]
fn what_a_kernel_prints_stays_out_of_the_json_and_twins_share_one_measurement() {
    let lab = lab!();
    lab.write("k.cl", kernel("[0, 1, 2]", "if (i == 0) printf(\"hello\\n\"); y[i] = x[i];"));
    let search = lab.search("k.cl");
    assert_eq!(column(&search, "/params/V"), "0 1 2");
    assert_eq!(column(&search, "/time_ms"), vec![search["best"]["time_ms"].to_string(); 3].join(" "));
}

#[test]
fn devices_that_disagree_are_reported() {
    let mut lab = lab!();
    lab.device = "cpu".into();
    // PoCL then has two devices, so that it alone is enough.
    let run = |mut command: Command| command.env("POCL_DEVICES", "basic pthread").output().unwrap();
    let listing = json(&run(lab.command("devices --json")));
    let cpus = listing["devices"].as_array().unwrap().iter().filter(|device| device["kind"] == "cpu");
    let [first, _, ..] = cpus.collect::<Vec<_>>()[..] else {
        assert!(!is_opencl_required(), "no two devices in {listing}");
        return eprintln!("skipped: one device cannot disagree with itself");
    };
    let is_first = format!("[device.name, device.driver] == [{}, {}]", first["name"], first["driver"]);
    lab.write("k.cl.j2", kernel("[0]", &format!("y[i] = x[i] + {{{{ {is_first} }}}};")));
    assert_contains(&errors(&run(lab.search_command("k.cl.j2"))), "devices disagree");

    let alone =
        run(lab.command(&format!("search k.cl.j2 --db b.db --device {}", first["id"].as_str().unwrap())));
    assert!(alone.status.success(), "{}", errors(&alone));
    let together = run(lab.search_command("k.cl.j2 --db b.db"));
    assert_eq!(column(&json(&together)["devices"][0], "/cached"), "true");
    assert_contains(&errors(&together), "devices disagree");
}
