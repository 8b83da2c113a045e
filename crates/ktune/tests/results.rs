//! The commands that read and write results, on made-up databases. They need no device.

use ktune_db::*;
use ktune_model::*;
use serde_json::{Value, json};
use std::{fs, path::PathBuf, process::Command};

const HOSTILE: &str = "=<script>alert(1)</script>\",'";

struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        Project(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Standard output if the command succeeds, and standard error if it exits with 1.
    fn ktune(&self, words: &str) -> Result<String, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ktune"));
        let output =
            command.args(words.split(' ')).current_dir(&self.0).env_remove("KTUNE_DB").output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(matches!(output.status.code(), Some(0 | 1)), "{stderr}");
        if output.status.success() { Ok(stdout) } else { Err(stderr) }
    }

    fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.ktune(words).unwrap()).unwrap()
    }

    /// A database of these trials, whose first is the winner.
    fn database(&self, name: &str, trials: &[Trial]) {
        let database = Database::open(&self.path(name)).unwrap();
        trials.iter().for_each(|trial| database.put_trial(trial).unwrap());
        let Trial { key, problem, device, params, time_ms, measured_at, .. } = trials[0].clone();
        let Some(time_ms) = time_ms else { return };
        let (source, binary, details) = ("a\r\n\nb".into(), vec![0, 255], Details::default());
        let winner = Winner {
            problem,
            device,
            trial: key,
            params,
            time_ms,
            source,
            binary,
            details,
            decided_at: measured_at,
        };
        database.put_winner(&winner).unwrap();
    }
}

fn trial(revision: i64, device: &str, group: u32, time_ms: Option<f64>) -> Trial {
    serde_json::from_value(json!({
        "key": format!("{revision} {device} {group}"),
        "problem": { "kernel": HOSTILE, "file": "k.cl", "revision": revision.to_string(), "size": { "n": 8 } },
        "device": { "api": "opencl", "vendor": "v", "name": device, "architecture": "", "kind": "cpu", "platform": HOSTILE, "driver": "1" },
        "params": { "WG": group, "MODE": HOSTILE },
        "is_reference": group == 1,
        "status": if time_ms.is_some() { "ok" } else { "wrong" },
        "reason": if time_ms.is_some() { "" } else { HOSTILE },
        "time_ms": time_ms, "runs": 3, "rematched": false, "code": "", "build_log": "",
        "tried_at": group, "measured_at": revision,
    }))
    .unwrap()
}

#[test]
fn merging_in_any_order_and_again_gives_the_same_database() {
    let project = Project::new();
    project.database("a", &[trial(2, "cpu", 1, Some(3.0))]);
    project.database("b", &[trial(2, "cpu", 2, Some(2.0)), trial(2, "cpu", 1, Some(3.1))]);
    project.database("c", &[trial(1, "cpu", 4, Some(0.1))]);
    let mut exports = Vec::new();
    for (into, order) in [("x", "a b c"), ("y", "c b a b"), ("z", "b c a z")] {
        for from in order.split(' ') {
            project.ktune(&format!("db merge {into} {from}")).unwrap();
        }
        exports.push(project.json(&format!("db export --db {into}")));
    }
    assert!(exports.iter().all(|export| *export == exports[0]));
    assert_eq!(exports[0]["trials"].as_array().unwrap().len(), 3);
    assert_eq!(exports[0]["winners"][0]["params"]["WG"], 2);
    assert!(project.ktune("db merge x a b c").unwrap().contains("0 trials and 0 winners"));

    assert_eq!(project.ktune("db prune --db x --dry-run").unwrap(), "would remove 1 trial and 0 winners\n");
    assert_eq!(project.ktune("db prune --db x").unwrap(), "removed 1 trial and 0 winners\n");
    assert_eq!(Contents::read(&project.path("x")).unwrap().trials.len(), 2);
}

#[test]
fn pruning_keeps_the_revision_that_is_on_disk() {
    let project = Project::new();
    project.database("ktune.db", &[trial(1, "a", 1, Some(1.0))]);
    project.database("ktune.db", &[trial(2, "b", 1, Some(1.0))]);
    let database = Database::open(&project.path("ktune.db")).unwrap();
    let mut old = database.winners(Filter::default()).unwrap().remove(0);
    old.details.inputs.push(InputFile {
        role: InputRole::Kernel,
        path: "k.cl".into(),
        hash: content_hash(b"old"),
    });
    database.put_winner(&old).unwrap();
    for (source, removed) in [("old", "0 trials and 0 winners"), ("new", "1 trial and 1 winner")] {
        project.write("k.cl", source);
        assert_eq!(project.ktune("db prune").unwrap(), format!("removed {removed}\n"));
    }
}

fn tuned_from(project: &Project, database: &str, source: &str) {
    let database = Database::open(&project.path(database)).unwrap();
    let mut winner = database.winners(Filter::default()).unwrap().remove(0);
    let hash = content_hash(source.as_bytes());
    winner.details.inputs = vec![InputFile { role: InputRole::Kernel, path: "k.cl".into(), hash }];
    database.put_winner(&winner).unwrap();
}

#[test]
fn pruning_keeps_a_revision_that_an_edit_may_have_restored() {
    let project = Project::new();
    project.database("ktune.db", &[trial(1, "a", 1, Some(1.0))]);
    project.database("ktune.db", &[trial(2, "a", 1, Some(1.0))]);
    tuned_from(&project, "ktune.db", "experiment");
    for (source, removed) in [("restored", "0 trials"), ("experiment", "1 trial")] {
        project.write("k.cl", source);
        assert_eq!(project.ktune("db prune").unwrap(), format!("removed {removed} and 0 winners\n"));
    }
}

#[test]
fn a_faster_winner_of_an_earlier_spec_does_not_come_back() {
    let project = Project::new();
    project.database("old", &[trial(1, "a", 1, Some(1.0))]);
    project.database("new", &[Trial { measured_at: 2, ..trial(1, "a", 2, Some(5.0)) }]);
    tuned_from(&project, "old", "unconstrained");
    tuned_from(&project, "new", "constrained");
    for order in ["x old new", "y new old", "new old"] {
        project.ktune(&format!("db merge {order}")).unwrap();
        let merged = project.json(&format!("best --json --db {}", order.split(' ').next().unwrap()));
        assert_eq!(merged["winners"][0]["params"]["WG"], 2, "{order}");
    }
}

#[test]
fn a_merge_that_leaves_no_winner_says_so() {
    let project = Project::new();
    project.database("good", &[trial(1, "a", 1, Some(1.0)), trial(1, "a", 2, Some(2.0))]);
    project.database("bad", &[trial(1, "a", 1, None)]);
    let bad = Contents::read(&project.path("bad")).unwrap();
    let changes = Database::open(&project.path("good")).unwrap().merge(&bad).unwrap();
    assert!(changes.warnings.first().unwrap().contains("`ktune search k.cl` there picks the next"));
}

#[test]
fn an_output_replaces_only_its_own_kind() {
    let project = Project::new();
    project.database("ktune.db", &[trial(1, "a", 1, Some(1.0))]);
    for (command, name, own) in [
        ("db export", "package.json", "{\n}"),
        ("db export --format t4", "t4.json", "{\n}"),
        ("db export", "times.csv", "a,b"),
        ("report", "index.html", "<!doctype html>\n"),
        ("embed --cmake", "CMakeLists.txt", "project(mine)"),
    ] {
        let run = || project.ktune(&format!("{command} -o {name}"));
        run().and_then(|_| run()).unwrap();
        project.write(name, own);
        assert!(run().unwrap_err().contains("left untouched"), "{name}");
        assert_eq!(fs::read_to_string(project.path(name)).unwrap(), own);
    }
}

#[test]
fn pruning_keeps_warm_and_cold_times_of_the_same_code() {
    for (warm_at, cold_at) in [(1, 2), (2, 1)] {
        let project = Project::new();
        let (mut warm, mut cold) = (trial(1, "a", 1, Some(1.0)), trial(1, "a", 2, Some(2.0)));
        (warm.measured_at, cold.measured_at, cold.problem.revision) =
            (warm_at, cold_at, warm.problem.cold_revision());
        project.database("ktune.db", &[warm, cold]);
        assert_eq!(project.ktune("db prune").unwrap(), "removed 0 trials and 0 winners\n");
    }
}

#[test]
fn an_export_does_not_overwrite_a_tuned_kernel() {
    let project = Project::new();
    project.database("ktune.db", &[trial(1, "a", 1, Some(1.0))]);
    let database = Database::open(&project.path("ktune.db")).unwrap();
    let mut winner = database.winners(Filter::default()).unwrap().remove(0);
    winner.details.inputs.push(InputFile {
        role: InputRole::Kernel,
        path: "k.cl".into(),
        hash: String::new(),
    });
    database.put_winner(&winner).unwrap();
    project.write("k.cl", "source");
    assert!(project.ktune("db export -o k.cl").unwrap_err().contains("left untouched"));
    assert!(project.ktune("report -o k.cl").unwrap_err().contains("left untouched"));
    assert_eq!(fs::read_to_string(project.path("k.cl")).unwrap(), "source");
}

#[test]
fn a_variant_that_was_wrong_on_one_machine_does_not_win_the_merge() {
    let project = Project::new();
    project.database("a", &[trial(1, "cpu", 2, Some(1.0))]);
    project.database("b", &[trial(1, "cpu", 1, Some(3.0)), trial(1, "cpu", 2, None)]);
    project.ktune("db merge a b").unwrap();
    assert_eq!(project.json("db export --db a")["winners"][0]["params"]["WG"], 1);
}

#[test]
fn an_export_imports_whole_or_not_at_all() {
    let project = Project::new();
    project.database("ktune.db", &[trial(1, "cpu", 1, Some(0.1 + 0.2)), trial(1, "cpu", 2, None)]);
    let text = project.ktune("db export").unwrap();
    project.write("windows.json", &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    for (bad, complaint) in [
        (text[..text.len() / 2].to_owned(), "at line"),
        (text.replace("AP8=", "AP4="), "has changed"),
        (text.replace("\"ktune_export\": 1", "\"ktune_export\": 2"), "newer ktune"),
    ] {
        project.write("bad.json", &bad);
        let error = project.ktune("db import windows.json bad.json --db copy").unwrap_err();
        assert!(error.contains("bad.json") && error.contains(complaint), "{error}");
        assert!(!project.path("copy").exists());
    }
    project.ktune("db import windows.json --db copy").unwrap();
    assert!(project.ktune("db export -o copy").unwrap_err().contains("left untouched"));
    let [original, copy] = ["ktune.db", "copy"].map(|name| Contents::read(&project.path(name)).unwrap());
    assert_eq!(original, copy);
}

#[test]
fn tables_hold_each_trial_and_names_stay_text() {
    let project = Project::new();
    project.database(
        "ktune.db",
        &[trial(1, "cpu", 1, Some(2.0)), trial(1, "cpu", 2, None), trial(1, "other", 1, Some(1.0))],
    );
    assert!(project.ktune("db export --format t4").unwrap_err().contains("--device"));
    let t4 = project.json("db export --format t4 --device OTHER");
    assert_eq!(t4["results"][0]["measurements"], json!([{ "name": "time", "value": 1.0, "unit": "ms" }]));

    project.ktune("db export -o all.csv").unwrap();
    let rows: Vec<_> = csv::Reader::from_path(project.path("all.csv")).unwrap().records().flatten().collect();
    let inert = format!("'{HOSTILE}");
    assert_eq!(rows[2].iter().take(7).collect::<Vec<_>>(), ["2", &inert, "", "", "3", "wrong", &inert]);
    project.ktune("db export -o one.csv --device other").unwrap();
    assert_eq!(project.json("replay one.csv --budget 9 --seeds 1 --json")["runs"][0]["rows"], json!([0]));
}

#[test]
fn the_report_compares_devices_and_escapes_names() {
    let project = Project::new();
    let on_a = [trial(1, "a", 2, Some(1.0)), trial(1, "a", 1, Some(4.0)), trial(1, "a", 4, None)];
    project
        .database("ktune.db", &[&on_a[..], &[trial(1, "b", 1, Some(2.0)), trial(1, "c", 2, None)]].concat());
    let page = project.ktune("report -o -").unwrap();
    for expected in ["4.00x", "<td>25%", "not tried", "every variant failed", "&lt;script&gt;", "<polyline"] {
        assert!(page.contains(expected), "{expected}");
    }
    assert!(!page.contains("<script") && !page.contains("src="));
}

#[test]
fn a_misspelt_kernel_or_device_gets_the_nearest() {
    let project = Project::new();
    project.database("ktune.db", &[trial(1, "Radeon Pro", 1, Some(1.0))]);
    for command in ["best", "report", "db export --kernel", "embed"] {
        let message = project.ktune(&format!("{command} kk.cl")).unwrap_err();
        assert!(message.contains("did you mean `k.cl`?"), "{message}");
    }
    for command in ["best", "db export"] {
        let message = project.ktune(&format!("{command} --device raedon")).unwrap_err();
        assert!(message.contains("did you mean `Radeon`?"), "{message}");
        project.ktune(&format!("{command} --device cpu")).unwrap();
    }
}

#[test]
fn replay_counts_data_rows_from_zero_and_skips_absent_combinations() {
    let project = Project::new();
    project.write("s.csv", "\u{feff}a,b,time_ms,compile_ms\r\n2,x,,1\r\n1,y,3.5,1\r\n1,x,2,1");
    project.write("prior.csv", "b,a,time_ms\ny,1,1\nx,1,5\nx,7,0.1\n");
    let rows = |options| project.json(&format!("replay s.csv --seeds 2 --json {options}"))["runs"][1].clone();
    assert_eq!(rows("--budget 9 --strategy exhaustive"), json!({ "seed": 1, "rows": [2, 1, 0] }));
    assert_eq!(rows("--budget 1 --prior prior.csv")["rows"], json!([1]));
    for (bad, complaint) in [
        ("a,time_ms\n1,2\n2,fast\n", "line 3"),
        ("a,time_ms\n1,2\n2\n", "line 3"),
        ("a,time_ms\n1,2\n1.0,3\n", "same parameters"),
        ("a,time_ms\n", "no data rows"),
        ("", "time_ms"),
    ] {
        project.write("bad.csv", bad);
        let error = project.ktune("replay bad.csv --budget 1").unwrap_err();
        assert!(error.contains("bad.csv") && error.contains(complaint), "{error}");
    }
}

#[test]
fn a_recorded_space_reads_the_same_however_it_was_saved() {
    let (project, plain) = (Project::new(), "é,b,time_ms\n2,x,\n1,y,3.5\n1,x,2\n");
    project.write("prior.csv", "é,b,time_ms\n1,y,1\n1,x,5\n");
    let utf16 = format!("\u{feff}{}", plain.replace(',', "\t").replace('\n', "\r\n"));
    for saved in [
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("A title\n{}", plain.replace(',', ";").replace("\n1", "\n;;\n\u{c}\n1")).into_bytes(),
    ] {
        fs::write(project.path("l'été.CSV"), saved).unwrap();
        let rows =
            |options| project.json(&format!("replay l'été.CSV --json {options}"))["runs"][0]["rows"].take();
        assert_eq!(rows("--budget 9 --strategy exhaustive"), json!([2, 1, 0]));
        assert_eq!(rows("--budget 1 --prior prior.csv"), json!([1]));
    }
}

#[test]
fn a_merge_names_no_flag_that_it_lacks() {
    let project = Project::new();
    project.write("notes", "not a database");
    for from in ["absent", "notes"] {
        let error = project.ktune(&format!("db merge into {from}")).unwrap_err();
        assert!(error.contains(from) && !error.contains("--db"), "{error}");
    }
}

#[test]
fn an_interrupted_cache_of_kernel_tuners_is_read() {
    let project = Project::new();
    let cache = r#"{"device_name": "NVIDIA A100", "kernel_name": "add", "problem_size": [64, 2],
        "tune_params_keys": ["bx"], "tune_params": {"bx": [8, 16, 32]}, "objective": "time", "cache": {
        "32": {"bx": 32, "time": 0.5, "times": [0.4, 0.6], "GB/s": NaN},
        "16": {"bx": 16, "__error__": "CompilationFailedConfig"},
        "8": {"bx": 8, "time": "RuntimeFailedConfig"},"#;
    project.write("cache.json", cache);
    let replay = project.json("replay cache.json --budget 9 --strategy exhaustive --json");
    assert_eq!(replay["runs"][0]["rows"], json!([2, 1, 0]));
    project.ktune("db import cache.json").unwrap();
    let Contents { winners, trials } = Contents::read(&project.path("ktune.db")).unwrap();
    let outcomes: Vec<_> = trials.iter().map(|trial| (trial.status, trial.time_ms)).collect();
    assert_eq!(outcomes, [(Status::Ok, Some(0.5)), (Status::BuildError, None), (Status::LaunchError, None)]);
    assert_eq!((winners.len(), trials[0].problem.size_text()), (0, "x=64 y=2".into()));
}

#[test]
fn a_job_script_quotes_what_it_is_given() {
    let project = Project::new();
    project.write("it's.cl", "");
    let script = project.ktune("submit it's.cl --shards 3 --dry-run -- --device $(gpu)").unwrap();
    for expected in ["--array=1-3", r#"it'\''s.cl' --shard "$SLURM_ARRAY_TASK_ID/3""#, "--device '$(gpu)'"] {
        assert!(script.contains(expected), "{script}");
    }
    assert!(project.ktune("submit it's.cl --shards 3 -- --db=x").unwrap_err().contains("--db"));
}

#[test]
fn a_t1_problem_becomes_a_spec() {
    let project = Project::new();
    let mut problem = json!({
        "ConfigurationSpace": {
            "TuningParameters": [{ "Name": "WG", "Type": "int", "Values": "[2**i for i in range(3, 6)]", "Default": 16 }],
            "Conditions": [{ "Parameters": ["WG"], "Expression": "8 < WG <= 32" }],
        },
        "KernelSpecification": {
            "Language": "OpenCL", "KernelName": "fill", "KernelFile": "fill.cl",
            "GlobalSize": { "X": "1" }, "LocalSize": { "X": "WG", "Y": "1" }, "ProblemSize": [100],
            "Arguments": [
                { "Name": "out", "Type": "uint32", "MemoryType": "Vector", "AccessType": "WriteOnly",
                  "Size": "ProblemSize[0] + max(WG)", "FillType": "Constant", "FillValue": 0 },
                { "Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 100 },
            ],
        },
    });
    project.write("fill.cl", "");
    project.write("t1.json", &problem.to_string());
    project.ktune("convert t1.json").unwrap();
    let expected = r#"kernel = "fill"
constraints = [
    "8 < WG <= 32",
]

[size]
problem_size_x = 100

[params]
WG = [16, 8, 32]
kernel_tuner = [1]

[launch]
grid = ["cdiv(problem_size_x, WG)"]
block = ["WG"]

[args]
out = { len = "problem_size_x + (32)", type = "uint", output = true, fill = 0 }
n = 100
"#;
    assert_eq!(fs::read_to_string(project.path("fill.toml")).unwrap(), expected);
    assert!(project.ktune("convert t1.json").unwrap_err().contains("left untouched"));

    problem["KernelSpecification"]["Arguments"][0]["MemType"] = "Constant".into();
    project.write("t1.json", &problem.to_string());
    assert_eq!(project.ktune("convert t1.json -o -").unwrap(), expected);
    project.write("fill.cl", "__constant__ float out[9];");
    assert!(project.ktune("convert t1.json -o -").unwrap_err().contains("`out` is a global symbol"));

    project.write("fill.cl", "");
    problem["KernelSpecification"]["Arguments"][0]["FillType"] = "Random".into();
    for (value, fill) in [(20.5, "fill = [0, 20.5]"), (-3.0, "fill = [-3.0, 0]"), (0.0, "fill = \"random\"")]
    {
        problem["KernelSpecification"]["Arguments"][0]["FillValue"] = value.into();
        project.write("t1.json", &problem.to_string());
        assert!(project.ktune("convert t1.json -o -").unwrap().contains(fill), "{fill}");
    }
    problem["KernelSpecification"]["Arguments"][0]["FillType"] = "Script".into();
    project.write("t1.json", &problem.to_string());
    let error = project.ktune("convert t1.json -o -").unwrap_err();
    assert!(error.contains("t1.json: the argument `out`: the fill `Script`"), "{error}");
}
