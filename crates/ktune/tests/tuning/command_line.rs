//! Usage, devices and refusals.

use crate::harness::*;

#[test]
fn without_a_driver_ktune_says_what_to_install() {
    let lab = Lab::on("opencl");
    lab.write("none/readme", "");
    lab.write("k.cl", kernel("[0]", "y[i] = x[i];"));
    let hidden = [("OCL_ICD_VENDORS", lab.path("none")), ("CUDA_VISIBLE_DEVICES", "".into())];
    let listing = lab.command("devices --json").envs(hidden.clone()).output().unwrap();
    // The processor needs no driver.
    assert_eq!(json(&listing)["devices"].as_array().unwrap().len(), 1);
    assert_contains(&errors(&listing), "pocl-opencl-icd");
    let search = lab.search_command("k.cl").envs(hidden).output().unwrap();
    assert_eq!(search.status.code(), Some(1));
    assert_contains(&errors(&search), "pocl-opencl-icd");
}

#[test]
fn wrong_usage_has_status_2() {
    let lab = Lab::on("all");
    for flags in [
        "--shard 0/2",
        "--shard 3/2",
        "--budget 0",
        "--timeout -1",
        "--timeout nan",
        "--size n",
        "--strategy x",
    ] {
        assert_eq!(lab.run(&format!("search k.cl {flags}")).status.code(), Some(2), "{flags}");
    }
}

#[test]
fn bad_input_is_refused_with_the_way_out() {
    let lab = lab!();
    lab.write("k.cl", kernel("[0]", "y[i] = x[i];"));
    assert_contains(&lab.refusal("absent.cl"), "there is no file absent.cl");
    assert_contains(&lab.refusal("k.cl --size N=4"), "did you mean `n`?");
    assert_contains(&lab.refusal("k.cl --size n=1000000000000"), "smaller --size");
    assert_contains(&lab.refusal("k.cl --device opencll"), "did you mean `opencl`?");
    lab.write("notes.db", "somebody's notes, which are not a database");
    assert_contains(&lab.refusal("k.cl --db notes.db"), "left untouched");
}

#[test]
fn files_from_other_editors_share_their_results() {
    let lab = lab!();
    let source = format!("{}#include \"é.h\"\n", kernel("[0]", "int größe = i; y[größe] = x[i];"));
    let (header, spaced) = ("// größe\n#define A \\\n 1\n", source.replace("[params]", "\u{c}\n[params]"));
    let utf16 = |text: &str| -> Vec<u8> {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let saves: [fn(&str) -> Vec<u8>; 3] =
        [|text| text.into(), utf16, |text| format!("\u{feff}{text}").into()];
    for (save, cached) in saves.into_iter().zip(["false", "true", "true"]) {
        lab.write("K.CL", save(&spaced));
        lab.write("é.h", save(header));
        let search = lab.search("K.CL");
        assert_eq!((column(&search, "/status"), column(&search, "/cached")), ("ok".into(), cached.into()));
    }
    lab.write("é.h", b"// gr\xf6\xdfe\n#define A 1 // \xe9\n");
    assert_eq!(column(&lab.search("K.CL"), "/status"), "ok");
    lab.write("é.h", b"\nint gr\xf6\xdfe;\n");
    let error = String::from_utf8(lab.search_command("K.CL").output().unwrap().stderr).unwrap();
    assert!(error.contains("é.h:2") && error.contains("save the file as UTF-8"), "{error}");
}

#[test]
fn each_size_that_is_given_is_tuned_once() {
    let lab = lab!();
    lab.write("k.cl", kernel("[0]", "y[i] = x[i];"));
    let searches = json(&lab.search_command("k.cl --size n=128,128 --size n=64").output().unwrap());
    let sizes: Vec<_> = searches["devices"].as_array().unwrap().iter().map(|it| &it["size"]["n"]).collect();
    assert_eq!(sizes, [128, 64]);
}

#[test]
fn show_does_not_call_a_variant_the_winner_once_a_constraint_forbids_it() {
    let lab = lab!();
    let body = "float v = x[i]; for (int k = 0; k < V; k++) v = v * v * 0.5f; y[i] = v + x[i];";
    let source = kernel("[8000, 50]", body);
    let shown = || text(&lab.run(&format!("show k.cl --device {}", lab.device)));
    lab.write("k.cl", &source);
    lab.search("k.cl");
    assert!(shown().starts_with("// The winner") && shown().contains("#define V 50\n"));
    lab.write("k.cl", source.replace("[size]", "constraints = [\"V > 50\"]\n[size]"));
    assert!(shown().starts_with("// A variant") && shown().contains("#define V 8000\n"));
}

#[test]
fn show_names_the_size_that_has_a_winner() {
    let lab = lab!();
    lab.write("k.cl", kernel("[1, 2]", "y[i] = x[i] + 0 * V;"));
    let warnings = |flags: &str| errors(&lab.run(&format!("show k.cl --device {} {flags}", lab.device)));
    assert_contains(&warnings(""), "this is the reference; `ktune search`");
    lab.search("k.cl --size n=512");
    assert_contains(&warnings(""), "there is one for `--size n=512`");
    assert_eq!(warnings("--size n=512"), "");
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let lab = Lab::on("all");
    assert_contains(&text(&lab.run("completions bash")), "--budget");
    text(&lab.run("man pages"));
    assert_contains(&std::fs::read_to_string(lab.path("pages/ktune-db-merge.1")).unwrap(), "INTO");
    assert!(!lab.path("pages/ktune-worker.1").exists());
}

#[test]
fn closed_pipes_change_no_status() {
    let lab = Lab::on("all");
    for (arguments, status) in
        [("--help", 0), ("completions zsh", 0), ("new", 0), ("embed --cmake", 0), ("best", 1)]
    {
        let (_, closed) = std::io::pipe().unwrap();
        let ended = lab.command(arguments).stdout(closed.try_clone().unwrap()).stderr(closed).status();
        assert_eq!(ended.unwrap().code(), Some(status), "{arguments}");
    }
}
