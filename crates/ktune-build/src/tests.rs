use crate::{Builder, collect::collect, expression::parse, rust};
use ktune_db::*;
use ktune_model::*;
use std::{fs, path::Path};

fn argument(name: &str, kind: ArgumentKind, type_name: &str, expression: &str, bytes: u64) -> Argument {
    Argument {
        name: name.into(),
        kind,
        type_name: type_name.into(),
        type_bytes: if type_name.ends_with('4') { 16 } else { 4 },
        is_const: name == "in",
        buffer: None,
        is_output: false,
        is_scratch: false,
        expression: expression.into(),
        bytes,
    }
}

fn winner(device: &str, source: &str, group: u64) -> Winner {
    let launch = Launch {
        kernel: "scale".into(),
        entry: "scale".into(),
        arguments: vec![
            argument("out", ArgumentKind::Buffer, "float4", "n // 4", 4096),
            argument("in", ArgumentKind::Buffer, "float", "n", 4096),
            argument("tile", ArgumentKind::Local, "float", "64", 256),
            argument("by", ArgumentKind::Scalar, "float4", "2", 16),
            argument("n", ArgumentKind::Scalar, "int", "n", 4),
        ],
        local: vec![group],
        global: vec![256],
        global_expressions: vec!["n // 4".into()],
        ..Launch::default()
    };
    let input =
        InputFile { role: InputRole::Kernel, path: "scale.cl".into(), hash: content_hash(source.as_bytes()) };
    Winner {
        problem: Problem {
            kernel: "scale".into(),
            file: "scale.cl".into(),
            revision: source.into(),
            size: [("n".into(), 1024)].into(),
        },
        device: Device {
            api: Api::OpenCl,
            vendor: "intel".into(),
            name: device.into(),
            architecture: "x86_64".into(),
            kind: DeviceKind::Cpu,
            platform: "p".into(),
            driver: "1".into(),
        },
        trial: format!("{device}{group}"),
        params: [("WG".into(), group.into())].into_iter().collect(),
        time_ms: 1.0,
        source: source.into(),
        binary: vec![1, 2, 3],
        details: Details { launches: vec![launch], inputs: vec![input], ..Details::default() },
        decided_at: 1,
    }
}

fn trial(device: &str, group: u64, time_ms: Option<f64>) -> Trial {
    let Winner { trial: key, problem, device, params, .. } = winner(device, "v1", group);
    Trial {
        key,
        problem,
        device,
        params,
        is_reference: false,
        status: if time_ms.is_some() { Status::Ok } else { Status::Wrong },
        reason: String::new(),
        time_ms,
        error_ms: None,
        runs: 1,
        rematched: false,
        limit_s: None,
        code: String::new(),
        build_log: String::new(),
        tried_at: 1,
        measured_at: 1,
    }
}

/// A project whose kernel file holds `v1`.
fn project(directory: &Path, winners: Vec<Winner>, trials: Vec<Trial>) -> Builder {
    fs::write(directory.join("scale.cl"), "v1").unwrap();
    fs::write(directory.join("tuned.json"), Contents { winners, trials }.to_text().unwrap()).unwrap();
    Builder::new(directory.join("tuned.json"))
}

#[test]
fn expressions_keep_their_meaning() {
    for (text, expected) in [
        ("(n + 63) // 64 * 64", Some(128.0)),
        ("n / 8 - -2 ** 2", Some(8.5)),
        ("cdiv(n, 7) + round_up(n, 7) + min(n, 3, 5) + max(1, n % 7)", Some(125.0)),
        ("1 if n > 100 else 2 if n >= 100 else 3", Some(2.0)),
        ("n // 0 if false else 1_0", Some(10.0)),
        ("not n != 100 and (0 or n)", Some(100.0)),
        ("'a' == \"a\" and 'a' != 'b' and n <= 100", Some(1.0)),
        ("n // 0", None),
        ("n ** 9", None),
        ("1 < n < 3", None),
        ("n | int", None),
        ("m", None),
        ("inf", None),
        ("'", None),
        ("", None),
        (&"(".repeat(100_000), None),
        (&format!("n{}", " or n".repeat(100)), None),
    ] {
        let value = parse(text, &["n".into()]).and_then(|parsed| parsed.formula.value(&[100]));
        assert_eq!(value, expected, "{text}");
    }
}

#[test]
fn only_a_division_that_rounds_down_can_drop_work() {
    let drops = |text| !parse(text, &["n".into()]).unwrap().remainders.is_empty();
    assert!(drops("n // 64") && drops("(n + 2) // 64") && drops("n * n // 4"));
    assert!(!drops("(n + 64 - 1) // 64") && !drops("(n - 1) // 64 + 1") && !drops("cdiv(n, 64)"));
}

#[test]
fn a_database_and_its_export_give_the_same_typed_code() {
    let directory = tempfile::tempdir().unwrap();
    let text = project(directory.path(), vec![winner("b", "v1", 8), winner("a", "v1", 16)], vec![]);
    let other = tempfile::tempdir().unwrap();
    let database = other.path().join("ktune.db");
    Database::open(&database).unwrap().merge(&Contents::read(&text.database).unwrap()).unwrap();
    let files = |builder: &Builder| rust::files(&collect(builder).unwrap().kernels, "k.rs");
    assert_eq!(files(&text), files(&Builder::new(database)));

    let code = String::from_utf8(files(&text).pop().unwrap().1).unwrap();
    let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
    let expected = "out: &mut rt::opencl3::memory::Buffer<f32>, \
        in_: &rt::opencl3::memory::Buffer<f32>, by: [f32; 4], n: i32, )";
    assert!(code.contains(expected), "{code}");
}

#[test]
fn an_edited_kernel_warns_or_fails() {
    let directory = tempfile::tempdir().unwrap();
    let builder = project(directory.path(), vec![winner("a", "v1", 8)], vec![]);
    let fresh = collect(&builder).unwrap();
    assert_eq!((fresh.warnings.len(), fresh.inputs.len()), (0, 2));

    fs::create_dir(directory.path().join("moved")).unwrap();
    fs::write(directory.path().join("moved/scale.cl"), "v2").unwrap();
    let builder = builder.kernel(directory.path().join("moved/scale.cl"));
    assert!(collect(&builder).unwrap().warnings[0].contains("moved/scale.cl has changed"));
    assert!(collect(&builder.clone().deny_stale(true)).is_err());
    let error = collect(&builder.kernel("other.cl")).err().unwrap();
    assert!(error.to_string().ends_with("run `ktune search other.cl`"));
}

#[test]
fn a_winner_of_another_revision_is_left_out() {
    let directory = tempfile::tempdir().unwrap();
    let newer = Winner { decided_at: 9, ..winner("b", "v2", 8) };
    let collection = collect(&project(directory.path(), vec![winner("a", "v1", 8), newer], vec![])).unwrap();
    let variants = &collection.kernels[0].index.variants;
    assert_eq!((variants.len(), &*variants[0].device.name), (1, "a"));
    assert!(collection.warnings[0].contains("the winner on b (n=1024) is stale"));
}

#[test]
fn the_winner_that_travels_best_comes_first() {
    let directory = tempfile::tempdir().unwrap();
    let winners = vec![winner("a", "v1", 8), winner("b", "v1", 16), winner("c", "v1", 32)];
    let trials = vec![
        trial("a", 8, Some(1.0)),
        trial("a", 16, Some(1.1)),
        trial("a", 32, None),
        trial("b", 8, Some(9.0)),
        trial("b", 16, Some(3.0)),
    ];
    let collection = collect(&project(directory.path(), winners, trials)).unwrap();
    let variants = collection.kernels[0].index.variants.iter();
    let order: Vec<_> = variants.map(|v| (v.launches[0].local[0], v.misbehaved_on.len())).collect();
    assert_eq!(order, [(16, 0), (8, 0), (32, 1)]);
}

#[test]
fn other_sizes_must_divide_as_the_tuned_one_did_and_meet_the_constraints() {
    let directory = tempfile::tempdir().unwrap();
    let mut tuned = winner("a", "v1", 8);
    tuned.details.constraints.push("n >= 64".into());
    let builder = project(directory.path(), vec![tuned], vec![]);
    let allowed = |builder: &Builder| {
        let collection = collect(builder).unwrap();
        let requirements = &collection.kernels[0].index.variants[0].requirements;
        [2048, 1025, 1028, 32].map(|n| requirements.iter().all(|r| r.holds.value(&[n]) == Some(1.0)))
    };
    assert_eq!(allowed(&builder), [true, false, false, false]);
    assert_eq!(allowed(&builder.any_size(true)), [true, true, true, false]);
}

#[test]
fn a_division_in_an_argument_must_stay_even_too() {
    let directory = tempfile::tempdir().unwrap();
    let mut tuned = winner("a", "v1", 8);
    tuned.details.launches[0].global_expressions[0] = "cdiv(n, 32) * 8".into();
    tuned.details.launches[0].arguments[4].expression = "n // 4".into();
    let collection = collect(&project(directory.path(), vec![tuned], vec![])).unwrap();
    let requirements = &collection.kernels[0].index.variants[0].requirements;
    let allowed = [1020, 1023].map(|n| requirements.iter().all(|r| r.holds.value(&[n]) == Some(1.0)));
    assert_eq!(allowed, [true, false]);
}

#[test]
fn a_winner_tuned_with_other_options_is_not_called_stale() {
    let directory = tempfile::tempdir().unwrap();
    let mut other = Winner { decided_at: 0, ..winner("b", "v1", 8) };
    other.problem.revision = "with -D".into();
    let collection = collect(&project(directory.path(), vec![winner("a", "v1", 8), other], vec![])).unwrap();
    assert!(collection.warnings[0].contains("the winner on b (n=1024) was tuned with other -D"));
}

#[test]
fn an_export_whose_source_was_edited_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let builder = project(directory.path(), vec![winner("a", "y = 2 * x", 8)], vec![]);
    let text = fs::read_to_string(&builder.database).unwrap();
    fs::write(&builder.database, text.replace("2 * x", "3 * x")).unwrap();
    assert!(collect(&builder).err().unwrap().to_string().contains("the source of scale for a has changed"));
}

#[test]
fn an_expression_that_disagrees_with_the_tuner_is_not_trusted() {
    let directory = tempfile::tempdir().unwrap();
    let mut tuned = winner("a", "v1", 8);
    tuned.details.launches[0].global_expressions[0] = "n // 2".into();
    let collection = collect(&project(directory.path(), vec![tuned], vec![])).unwrap();
    let variant = &collection.kernels[0].index.variants[0];
    assert_eq!(variant.launches[0].global[0].count(&[1024]), Some(256));
    assert_eq!(variant.requirements[0].holds.value(&[2048]), Some(0.0));
    assert!(collection.warnings[0].contains("runs at n=1024 only"));
}

#[test]
fn results_with_cold_caches_are_of_the_same_revision() {
    let directory = tempfile::tempdir().unwrap();
    let (mut cold, mut wrong) = (winner("b", "v1", 8), trial("c", 8, None));
    cold.problem.revision = cold.problem.cold_revision();
    wrong.problem.revision = wrong.problem.cold_revision();
    let winners = vec![winner("a", "v1", 8), cold];
    let collection = collect(&project(directory.path(), winners, vec![wrong])).unwrap();
    let variants = collection.kernels[0].index.variants.iter();
    assert_eq!(variants.map(|variant| variant.misbehaved_on.len()).collect::<Vec<_>>(), [1, 1]);
    assert_eq!(collection.warnings, [""; 0]);
}
