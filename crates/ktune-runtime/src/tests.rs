use crate::{
    Choice, Error, Match,
    format::*,
    plan::{self, Value},
    select::{self, Code},
};

fn device(vendor: &str, name: &str, architecture: &str, driver: &str) -> Identity {
    Identity {
        api: Api::OpenCl,
        vendor: vendor.into(),
        name: name.into(),
        architecture: architecture.into(),
        kind: if architecture == "x86_64" { "cpu" } else { "gpu" }.into(),
        platform: vendor.into(),
        driver: driver.into(),
    }
}

fn h100() -> Identity {
    device("nvidia", "NVIDIA H100", "sm_90", "580")
}

fn variant(tag: &str, device: Identity, size: i64) -> Variant {
    let n = || Formula(vec![Step::Size(0)]);
    Variant {
        device,
        size: vec![size],
        params: vec![("TAG".into(), tag.into())],
        launches: vec![Launch {
            global: vec![n()],
            local: vec![8],
            shared_bytes: Formula::constant(0.0),
            bindings: vec![Binding::Passed(0), Binding::Local(Formula::constant(32.0)), Binding::Passed(1)],
            ..Launch::default()
        }],
        slots: vec![
            Slot::Buffer { name: "out".into(), bytes: n().apply(Operator::Multiply, Formula::constant(4.0)) },
            Slot::Scalar { name: "n".into(), expected: Some(n()) },
        ],
        ..Variant::default()
    }
}

fn bundle(mut variants: Vec<Variant>) -> Vec<u8> {
    let mut blobs = Vec::new();
    for variant in &mut variants {
        variant.source = Blob::append(&mut blobs, b"source");
        variant.binary = Blob::append(&mut blobs, b"binary");
    }
    write_bundle(&Index { kernel: "k".into(), size_names: vec!["n".into()], variants }, &blobs)
}

fn choose(bundle: &[u8], device: &Identity, size: usize) -> Result<Choice, Error> {
    select::load(bundle, device, &[size], |_, _, _| Ok(())).map(|((), choice)| choice)
}

#[test]
fn the_choice_falls_back_in_order() {
    let mut variants = vec![
        variant("portable", device("intel", "Xeon", "x86_64", "1"), 64),
        variant("also foreign", device("amd", "gfx1100", "gfx1100", "1"), 64),
        variant("vendor", device("nvidia", "NVIDIA A100", "sm_80", "580"), 64),
        variant("architecture", device("nvidia", "NVIDIA H200", "sm_90", "580"), 64),
        variant("device", device("nvidia", "H100", "sm_90", "535"), 64),
        variant("exact", h100(), 4096),
    ];
    for (tag, matched) in [
        ("exact", Match::DeviceAndDriver),
        ("device", Match::Device),
        ("architecture", Match::Architecture),
        ("vendor", Match::VendorAndKind),
        ("portable", Match::BestAcrossDevices),
    ] {
        let choice = choose(&bundle(variants.clone()), &h100(), 64).unwrap();
        assert_eq!((choice.param("TAG"), choice.matched()), (Some(tag), matched));
        assert_eq!(choice.is_from_binary(), tag == "exact");
        variants.pop();
    }
}

#[test]
fn a_renamed_device_is_the_same_device() {
    let cpu = |name| device("intel", name, "x86_64", name);
    let intel = cpu("Intel(R) Xeon(R) E5-2680 v4");
    for name in
        ["pthread-broadwell-Intel(R) Xeon(R) E5-2680 v4", "cpu-skylake-avx512-Intel(R) Xeon(R) E5-2680 v4"]
    {
        assert_eq!(intel.likeness(&cpu(name)), Match::Device, "{name}");
    }
    assert_eq!(intel.likeness(&cpu("Intel(R) Xeon(R) E5-2690 v4")), Match::Architecture);
}

#[test]
fn the_nearest_size_is_by_ratio_and_the_launch_follows_the_size() {
    let bundle = bundle(vec![variant("small", h100(), 100), variant("large", h100(), 1000)]);
    assert_eq!(choose(&bundle, &h100(), 300).unwrap().param("TAG"), Some("small"));
    let choice = choose(&bundle, &h100(), 401).unwrap();
    assert_eq!(choice.param("TAG"), Some("large"));
    assert_eq!((choice.global(), choice.local()), (&[408][..], &[8][..]));
    assert_eq!(choice.buffer_bytes("out"), Some(1604));
    for size in [0, usize::MAX] {
        assert!(matches!(choose(&bundle, &h100(), size), Err(Error::NoVariant(_))));
    }
}

#[test]
fn a_refused_binary_gives_way_to_source_and_then_to_the_next_variant() {
    let bundle = bundle(vec![variant("first", h100(), 64), variant("second", h100(), 128)]);
    let ((), choice) = select::load(&bundle, &h100(), &[64], |variant, _, code| match code {
        Code::Source(_) if variant.size == [128] => Ok(()),
        _ => Err("no".into()),
    })
    .unwrap();
    let expected = "\
k: [TAG=second] tuned on NVIDIA H100 at n=128 (this device and driver), from source
  passed over the binary of [TAG=first] tuned on NVIDIA H100 at n=64: no
  passed over the source of [TAG=first] tuned on NVIDIA H100 at n=64: no
  passed over the binary of [TAG=second] tuned on NVIDIA H100 at n=128: no";
    assert_eq!(choice.to_string(), expected);
}

#[test]
fn a_variant_that_misbehaved_stays_on_its_own_device() {
    let mut risky = variant("risky", h100(), 64);
    risky.misbehaved_on.push(device("intel", "Xeon", "x86_64", "1"));
    let bundle = bundle(vec![risky]);
    assert!(choose(&bundle, &device("nvidia", "NVIDIA H100", "sm_90", "600"), 64).is_ok());
    let error = choose(&bundle, &device("amd", "gfx1100", "gfx1100", "1"), 64).unwrap_err();
    assert!(error.to_string().ends_with("it misbehaved on Xeon"), "{error}");
}

#[test]
fn a_short_buffer_and_a_contradictory_size_are_refused() {
    let plan = choose(&bundle(vec![variant("a", h100(), 64)]), &h100(), 64).unwrap().plan;
    let check = |bytes, n| plan::check("k", &plan.settings, [bytes, n].into_iter());
    assert_eq!(check(256.0, 64.0), Ok(()));
    assert!(check(255.0, 64.0).unwrap_err().to_string().contains("`out` holds 255 bytes"));
    assert!(check(256.0, 65.0).unwrap_err().to_string().contains("`n` is 65, and must be 64"));
}

#[test]
fn no_damaged_byte_reaches_the_driver() {
    let whole = bundle(vec![variant("a", h100(), 64)]);
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 0x40;
        for damaged in [&flipped[..], &whole[..at]] {
            let loaded = select::load(damaged, &h100(), &[64], |_, _, code| {
                assert!(matches!(code, Code::Binary(b"binary") | Code::Source("source")));
                Ok(())
            });
            let one_blob_is_whole = damaged.len() >= whole.len() - 6 && at >= whole.len() - 12;
            assert_eq!(loaded.is_ok(), one_blob_is_whole, "byte {at}");
        }
    }
}

/// A fixture was written when its format was current, and must never be regenerated.
#[test]
fn a_bundle_of_format_2_still_loads() {
    let (n, number) = (|| Formula(vec![Step::Size(0)]), Formula::constant);
    let mut split = variant("split", h100(), 64);
    let cut = Cut { argument: 0, is_output: true, row_bytes: number(4.0), halo: [number(0.0), number(1.0)] };
    split.split = Some(Split { axis: 0, rows: n(), group_rows: number(8.0), cuts: vec![cut] });
    let holds = n().apply(Operator::Remainder, number(8.0)).apply(Operator::Equal, number(0.0));
    split.requirements.push(Requirement { holds, otherwise: "8 does not divide n".into() });
    let mut pipeline = variant("pipeline", Identity { api: Api::Cuda, ..h100() }, 64);
    pipeline.options.push("--use_fast_math".into());
    pipeline.misbehaved_on.push(device("intel", "Xeon", "x86_64", "1"));
    pipeline.launches.push(Launch {
        name: "sum<int>".into(),
        entry: "_Z3sumIiEvv".into(),
        global: vec![Formula(vec![Step::Number(2.0), Step::Size(0), Step::Number(1.0), Step::Choose]), n()],
        local: Vec::new(),
        shared_bytes: n(),
        bindings: vec![Binding::Constant(vec![1, 2]), Binding::Computed(n(), Number::Signed(2))],
    });

    let fixture = include_bytes!("../fixtures/format-2.ktune");
    assert_eq!(read_bundle(fixture), read_bundle(&bundle(vec![split, pipeline.clone()])));
    let choice = choose(fixture, &pipeline.device, 100).unwrap();
    assert_eq!(choice.plan.launches[1].values, [Value::Bytes(vec![1, 2]), Value::Bytes(vec![100, 0])]);
    assert!(select::load_split(fixture, &h100(), &[128], |_, _, _| Ok(())).is_ok());
}

#[test]
fn a_bundle_of_a_newer_format_is_refused() {
    let mut newer = bundle(vec![variant("a", h100(), 64)]);
    newer[8] += 1;
    assert!(choose(&newer, &h100(), 64).unwrap_err().to_string().contains("use the same version"));
}

#[test]
fn a_computed_argument_must_fit_its_type() {
    assert_eq!(Number::Signed(2).encode(-2.0), Some(vec![254, 255]));
    assert_eq!(Number::Unsigned(1).encode(255.0), Some(vec![255]));
    assert_eq!(Number::Real(4).encode(0.1), Some(0.1f32.to_le_bytes().into()));
    for (number, value) in [(Number::Signed(1), 128.0), (Number::Unsigned(4), -1.0), (Number::Signed(4), 0.5)]
    {
        assert_eq!(number.encode(value), None);
    }
}
