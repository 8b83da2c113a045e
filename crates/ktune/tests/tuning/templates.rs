//! The shipped templates, at sizes that divide no tile.

use crate::harness::{Lab, assert_contains, column, devices, errors, json, lab, text};
use std::fs;

/// Each template's awkward sizes. The second lets it use aligned vectors, where that differs.
const SIZES: [(&str, &[&str]); 9] = [
    ("gemm", &["n=131 m=67 k=45", "n=136 m=141 k=172"]),
    ("convolution", &["n=301 m=77"]),
    ("stencil", &["n=67 m=37 k=21", "n=80 m=19 k=35"]),
    ("reduce", &["n=100003"]),
    ("scan", &["n=300007"]),
    ("transpose", &["n=131 m=267", "n=272 m=304"]),
    ("histogram", &["n=1000003"]),
    ("nbody", &["n=1031"]),
    ("mersenne", &["n=37 count=1501"]),
];

fn options(size: &str) -> String {
    size.split(' ').map(|pair| format!(" --size {pair}")).collect()
}

/// The first row of each device and size in the template's results, as its platform and `NAME=V,...`.
fn shipped_winners(name: &str) -> Vec<(String, String)> {
    let path = format!("{}/measured/{name}.csv", env!("CARGO_MANIFEST_DIR"));
    let mut table = csv::Reader::from_path(path).unwrap();
    let header = table.headers().unwrap().clone();
    let mut rows: Vec<_> = table.records().map(Result::unwrap).collect();
    rows.dedup_by_key(|row| row.iter().take(6).collect::<String>());
    let winner = |row: &csv::StringRecord| {
        let params = header.iter().zip(row).skip(7).map(|(name, value)| format!("{name}={value}"));
        (row[3].to_owned(), params.collect::<Vec<_>>().join(","))
    };
    rows.iter().map(winner).collect()
}

/// Checks the winners of some platforms against the plain kernel.
fn check_winners(lab: &Lab, is_wanted: fn(&str) -> bool) {
    for (name, sizes) in SIZES {
        text(&lab.run(&format!("new {name}")));
        let mut winners = shipped_winners(name);
        winners.retain(|(platform, _)| is_wanted(platform));
        assert!(!winners.is_empty(), "{name} has no winner");
        for size in sizes {
            let tries: Vec<_> = winners.iter().map(|(_, params)| format!(" --try {params}")).collect();
            let arguments = format!("{}{} --budget {}", options(size), tries.concat(), tries.len() + 1);
            let search = lab.search(&format!("{name}.cl.j2{arguments} --strategy exhaustive"));
            assert!(
                column(&search, "/status").split(' ').all(|status| status == "ok"),
                "{name} {size}: {search}"
            );
            // A winner may need more local memory than another device has.
            let warnings = search["warnings"].as_array().unwrap();
            assert!(
                warnings.iter().all(|warning| warning.as_str().unwrap().contains("was not tried")),
                "{search}"
            );
        }
    }
}

#[test]
fn each_template_is_right_at_awkward_sizes() {
    check_winners(&lab!(), |platform| platform.starts_with("Portable"));
}

#[test]
#[ignore = "takes minutes"]
fn every_shipped_winner_is_right_on_every_device() {
    assert!(!devices().is_empty());
    for device in devices() {
        check_winners(&Lab::on(device["id"].as_str().unwrap()), |_| true);
    }
}

#[test]
fn a_search_opens_with_a_shipped_winner_and_shows_the_peak() {
    let lab = lab!();
    text(&lab.run("new nbody"));
    let output =
        text(&lab.run(&format!("search nbody.cl.j2 --size n=99 --budget 2 --device {}", lab.device)));
    assert_contains(&output, "% of peak");
    let search = lab.search("nbody.cl.j2 --size n=99 --budget 2");
    let params = search["trials"][1]["params"].as_object().unwrap().iter();
    let tried =
        params.map(|(name, value)| format!("{name}={value}").replace('"', "")).collect::<Vec<_>>().join(",");
    assert!(shipped_winners("nbody").iter().any(|(_, params)| *params == tried), "{tried}");
    assert!(search["gflops"].as_f64().unwrap() > 0.0);
}

#[test]
fn the_twister_gives_the_standard_sequence() {
    let lab = lab!();
    text(&lab.run("new mersenne"));
    let template = fs::read_to_string(lab.path("mersenne.cl.j2")).unwrap();
    lab.write("mersenne.cl.j2", template.replace("fill = [0, 4294967296]", "fill = 5489"));
    let run =
        format!("run mersenne.cl.j2 --size n=3 --size count=10000 --save . --json --device {}", lab.device);
    assert_eq!(json(&lab.run(&run))["checked"], true);
    let file = fs::read(lab.path("out.npy")).unwrap();
    let words: Vec<_> = file[128..].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    // The C++ standard gives the 10000th number for this seed.
    assert_eq!([words[0], words[9999], words[29999]], [3_499_211_612, 4_123_659_995, 4_123_659_995]);
}

#[test]
fn new_copies_a_template_and_overwrites_nothing() {
    let lab = Lab::on("");
    assert_eq!(text(&lab.run("new")).lines().count(), 1 + SIZES.len());
    assert_contains(&errors(&lab.run("new gem")), "did you mean `gemm`");
    text(&lab.run("new gemm kernels"));
    text(&lab.run("new scan kernels"));
    lab.write("kernels/macros.j2", "edited");
    assert_contains(&errors(&lab.run("new nbody kernels")), "macros.j2 exists, and differs");
    assert_eq!(fs::read_dir(lab.path("kernels")).unwrap().count(), 5);
    assert_eq!(fs::read(lab.path("kernels/macros.j2")).unwrap(), b"edited");
}

#[test]
fn a_size_follows_the_one_that_it_names() {
    let lab = lab!();
    text(&lab.run("new transpose"));
    let search = lab.search("transpose.cl.j2 --size n=33 --budget 1");
    assert_eq!(search["size"].to_string(), r#"{"m":33,"n":33}"#);
    assert_contains(&lab.refusal("transpose.cl.j2 --try WG=7"), "`WG` has no value 7");
}
