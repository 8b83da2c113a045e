//! From files to variants, with no device.

use ktune_core::source::Dialect;
use ktune_core::strategy::{Domain, Kind};
use ktune_core::variant::{Translated, Translation};
use ktune_core::{Error, Instance, LoadOptions, Project, Shard, Space, Target, Variant};
use std::{io, path::Path};

const SPEC: &str = r#"/* ktune
constraints = ["WG <= n"]
[size]
n = 100
[params]
WG = [16, 32, 512]
[launch]
global = ["n"]
local = ["WG"]
[args]
y = { len = "n", output = true }
count = "n"
*/
"#;
const CODE: &str = "kernel void fill(global float *y, int count) { y[get_global_id(0)] = 1; }";

fn load(files: &[(&str, &str)]) -> Result<Project, Error> {
    let read = |path: &Path| {
        let file = files.iter().find(|(name, _)| Path::new(name) == path);
        file.map(|(name, text)| (name.into(), text.as_bytes().to_vec())).ok_or(io::ErrorKind::NotFound.into())
    };
    Project::load(Path::new(files[0].0), LoadOptions::default(), &read)
}

fn no_translator(_: &Translation) -> Translated {
    Err("the device speaks the kernel's language".into())
}

fn instance(project: &Project) -> Result<Instance<'_>, Error> {
    let target = Target {
        dialect: project.dialect(),
        max_work_group_size: 256,
        max_work_item_sizes: [256, 256, 64],
        max_groups: [65535; 3],
        local_mem_size: 48 << 10,
        max_alloc_size: 1 << 30,
        predefined: Vec::new(),
        predefined_in_translation: Vec::new(),
        properties: serde_json::json!({ "kind": "gpu", "compute_units": 8, "global_mem_size": 1_500_000_000 }),
    };
    Instance::new(project, &Default::default(), target, &no_translator)
}

fn variant(files: &[(&str, &str)], point: &[usize]) -> Result<Variant, Error> {
    let project = load(files)?;
    let instance = instance(&project)?;
    Space::new(&instance, Shard::WHOLE)?;
    Ok(instance.variant(point)?)
}

#[test]
fn spec_errors_point_at_their_line_in_the_kernel_file() {
    let cases = [
        ("[params]", "[parms]", "k.cl:6", "did you mean `params`?"),
        ("[\"WG\"]", "[\"wg\"]", "k.cl:10", "did you mean `WG`?"),
        ("output = true", "output = true, fil = 1", "k.cl:12", "did you mean `fill`?"),
        ("count =", "cuont =", "k.cl:13", "did you mean `count`"),
        ("count = \"n\"", "count = 5000000000", "k.cl:13", "does not fit"),
        ("count = \"n\"", "count = { len = 1 }", "k.cl:13", "not a pointer"),
        ("constraints", "kernel = \"fil\"\nconstraints", "k.cl:3", "did you mean `fill`?"),
        ("WG <= n", "WG > n", "k.cl:3", "the reference configuration breaks"),
        ("WG <= n", "WG && n", "k.cl:3", "`and`"),
        ("WG <= n", "WG < device.compute_unit", "k.cl:3", "did you mean `compute_units`?"),
        ("WG <= n", "WG == 16 or device.knd == 'gpu'", "k.cl:3", "did you mean `kind`?"),
        ("[16, 32, 512]", "[16, 32, 16]", "k.cl:7", "twice"),
        ("[16, 32, 512]", "[]", "k.cl:7", "a list of 1 to"),
        ("n = 100", "n = ", "k.cl:5", "not valid TOML"),
        ("global = [\"n\"]", "global = [\"n / 3\"]", "k.cl:9", "cdiv"),
        (", output = true", "", "k.cl:11", "no argument is an output"),
    ];
    for (old, new, place, help) in cases {
        let source = format!("// Licence\n{}{CODE}", SPEC.replace(old, new));
        let message = variant(&[("k.cl", &source)], &[0]).unwrap_err().to_string();
        assert!(message.contains(&format!("{place}\n")) && message.contains(help), "{new}: {message}");
    }
}

#[test]
fn a_spec_or_a_template_past_a_limit_is_refused_at_its_line() {
    let chain = format!("1{}", " + 1".repeat(100_000));
    let doubling =
        "{% set s = namespace(v='a') %}{% for i in range(60) %}{% set s.v = s.v ~ s.v %}{% endfor %}";
    let long = |len: &str| SPEC.replace("len = \"n\"", &format!("len = {len}"));
    let two_buffers = long("200000000").replace("count = \"n\"", "count = { len = 200000000 }");
    for (spec, code, cause) in [
        (SPEC.replace("WG <= n", &chain[..4001]), "", "more than 500 operators"),
        (SPEC.replace("WG <= n", &chain), "", "limit of 128 KiB"),
        (long("300000000"), "", "in one buffer"),
        (two_buffers, "{% set kind = 'global float *' %}", "need 1600000000 bytes"),
        (SPEC.into(), &format!("{{{{ {chain} }}}}"), "more than 500 operators"),
        (SPEC.into(), &format!("{{% if 0 %}}{}{{% endif %}}", "{% elif 0 %}".repeat(9999)), "500 `elif`s"),
        (SPEC.into(), doubling, "5 million steps"),
        (SPEC.into(), "{{ 'a' * 17000000 }}", "16 MiB"),
        (SPEC.into(), "{% import 'k.cl.j2' as a % b %}", "one name"),
        (SPEC.into(), "{% import 'k.cl.j2' as none %}", "one name"),
    ] {
        let source =
            format!("{spec}{code}{}", CODE.replace("int count", "{{ kind | default('int') }} count"));
        let message = variant(&[("k.cl.j2", &source)], &[0]).unwrap_err().to_string();
        assert!(
            message.contains(cause) && message.contains("k.cl.j2:") && message.contains("help"),
            "{message}"
        );
    }
    let unread =
        format!("{SPEC}{CODE}{{# {{{{ {chain} #}}// {{% raw %}}{{{{ {}{{% endraw %}}", &chain[..4001]);
    assert!(variant(&[("k.cl.j2", &unread)], &[0]).is_ok());
}

#[test]
fn a_template_that_doubles_a_list_is_refused_at_its_line() {
    let render = |doubled: &str, times: usize| {
        let code = format!(
            "{{% set s = namespace(v=[1]) %}}{{%+ for i in range({times}) +%}}{{% set s.v = {doubled} %}}{{% endfor %}}\n\
             // {{{{ s.v|length + 1e+1 }}}} {{{{ 'a+b' + 'c' }}}}\n"
        );
        variant(&[("k.cl.j2", &format!("{SPEC}{code}{CODE}"))], &[0])
    };
    for doubled in ["s.v + s.v", "[] + (s.v)[:] + s.v|list", "s.v|chain(s.v)", "[s.v, s.v]|sum(start=[])"] {
        assert!(render(doubled, 3).unwrap().source.contains("// 18 a+bc"), "{doubled}");
        let message = render(doubled, 60).unwrap_err().to_string();
        assert!(message.contains("100000 items") && message.contains(doubled), "{message}");
    }
}

#[test]
fn an_expression_past_a_limit_is_told_which() {
    for (expression, cause) in [("range(200000)", "100000 values"), ("'a' * 10**10", "5000000 steps")] {
        let source = SPEC.replace("[params]", &format!("[params]\nMANY = \"{expression}\"")) + CODE;
        let message = variant(&[("k.cl", &source)], &[0, 0]).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_source_past_a_limit_is_refused_by_name() {
    let doubled = format!("#define C(x) x##x\n#define D(x) C(x)\n{}a{}", "D(".repeat(40), ")".repeat(40));
    for (code, cause) in
        [(doubled, "k.cl expands to more than"), ("x =}\n".repeat(30_000), "k.cl has too many syntax")]
    {
        let message = variant(&[("k.cl", &format!("{SPEC}{code}\n{CODE}"))], &[0]).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn only_templates_are_rendered_and_they_print_numbers_as_c_does() {
    let plain = variant(&[("k.cl", &format!("{SPEC}{CODE} int a[1][1] = {{{{1}}}};"))], &[1]).unwrap();
    assert!(plain.source.contains("= {{1}};") && plain.source.contains("#define WG 32\n"));
    let template =
        format!("{SPEC}{CODE} /* {{{{ WG / 2 }}}} {{{{ WG > 1 }}}} {{{{ 0.5 }}}} {{{{ device.kind }}}} */");
    let rendered = variant(&[("k.cl.j2", &template)], &[1]).unwrap();
    assert!(rendered.source.contains("/* 16 1 0.5 gpu */") && !rendered.details.size_specific);
    assert!(
        variant(&[("k.cl.j2", &format!("{SPEC}{CODE} // {{{{ n }}}}"))], &[0]).unwrap().details.size_specific
    );
    let braces = load(&[("k.cl.j2", &format!("{SPEC}{CODE} int a[1][1] = {{{{1}}}};"))]).unwrap();
    assert!(braces.warnings[0].starts_with("k.cl.j2:14:"));
    let undefined =
        variant(&[("k.cl.j2", &format!("{SPEC}{CODE}\n{{{{ WGG }}}}"))], &[0]).unwrap_err().to_string();
    assert!(undefined.contains("k.cl.j2:15") && undefined.contains("did you mean `WG`?"), "{undefined}");
}

#[test]
fn a_variant_holds_its_headers_and_expressions_in_sizes_alone() {
    let source = format!("{SPEC}#include \"a.h\"\n#include \"a.h\"\n{}", CODE.replace("float", "real"));
    let source = source.replace("global = [\"n\"]", "grid = [\"min(n // WG, device.compute_units)\"]");
    let variant =
        variant(&[("k.cl", &source), ("a.h", "#pragma once\n#include \"a.h\"\ntypedef double real;")], &[1])
            .unwrap();
    assert!(!variant.source.contains("#include") && variant.source.contains("#line 16 \"k.cl\"\nkernel"));
    let launch = &variant.details.launches[0];
    assert_eq!(
        (&launch.global[..], &launch.global_expressions[0][..]),
        (&[96][..], "(min(n // 32, 8)) * 32")
    );
    assert_eq!((&launch.arguments[0].type_name[..], launch.arguments[0].bytes), ("double", 800));
    assert_eq!(variant.details.constraints, ["32 <= n"]);
}

#[test]
fn vector_width_may_vary_but_the_data_s_type_may_not() {
    let source = SPEC.replace("[params]", "[params]\nT = [\"float\", \"float4\", \"double\"]")
        + &CODE.replace("float", "T");
    let bytes = |index| {
        variant(&[("k.cl", &source)], &[index, 0])
            .map(|variant| variant.plan.buffers[0].clone().unwrap().bytes)
    };
    assert_eq!((bytes(0).unwrap(), bytes(1).unwrap()), (400, 400));
    assert!(bytes(2).unwrap_err().to_string().contains("holds `double` here"));
}

#[test]
fn shards_divide_the_valid_points_evenly() {
    let source = SPEC.replace("[params]", "[params]\nA = \"range(50)\"").replace("WG <= n", "A != 7") + CODE;
    let project = load(&[("k.cl", &source)]).unwrap();
    let instance = instance(&project).unwrap();
    let points = |shard: &str| {
        let space = Space::new(&instance, shard.parse().unwrap()).unwrap();
        Kind::Exhaustive.start(&space, 0, &[]).ask(1000)
    };
    let shards = ["1/3", "2/3", "3/3"].map(points);
    assert!(shards.iter().all(|shard| shard.len() > 20));
    let mut all = shards.concat();
    all.sort();
    // A work-group of 512 is past the device's limit.
    assert_eq!((all.len(), &all), (49 * 2, &points("1/1")));
}

#[test]
fn a_space_of_a_trillion_points_is_searched_without_listing_it() {
    let params: String = (0..12).map(|index| format!("\nP{index} = \"range(10)\"")).collect();
    let source =
        SPEC.replace("[params]", &format!("[params]{params}")).replace("WG <= n", "(P0 + P11) % 7 == 0")
            + CODE;
    let project = load(&[("k.cl", &source)]).unwrap();
    let instance = instance(&project).unwrap();
    let space = Space::new(&instance, Shard::WHOLE).unwrap();
    for kind in Kind::ALL {
        let points = kind.start(&space, 1, &[]).ask(4);
        assert!(
            !points.is_empty()
                && points.iter().all(|point| space.is_valid(point) && (point[0] + point[11]) % 7 == 0)
        );
    }
}

#[test]
fn guesses_follow_the_kernel_s_indices_and_local_arrays() {
    let guess = |source: &str| {
        load(&[("k.cu", source)]).map(|project| (project.dialect(), project.guess.unwrap().text))
    };
    let (dialect, tiled) = guess(
        "__global__ void t(float *out, float *in, int width, int height, int iterations) {
            __shared__ float tile[8][32 + 1];
            out[threadIdx.y * width + threadIdx.x] = in[0] * 2;
        }",
    )
    .unwrap();
    assert_eq!(dialect, Dialect::Cuda);
    for line in
        ["local = [32, 8]", "in = { len = \"n * n\", fill = \"random\" }", "height = \"n\"", "iterations = 3"]
    {
        assert!(tiled.contains(line), "{tiled}");
    }
    let bound = "__global__ void b(float *x, float *y) { const float &r = x[0]; float &w = y[0]; w += r; }";
    let bound = guess(bound).unwrap().1;
    let outputs = bound.lines().filter(|line| line.contains("output = true"));
    assert_eq!(outputs.map(|line| &line[..1]).collect::<String>(), "y");
    let helpers = "__device__ int row() { return blockIdx.y; }
        __device__ int unused() { return blockIdx.z; }
        __device__ int at(int n) { return row() * n + threadIdx.x; }
        __global__ void a(float *x, int n) { x[at(n)] = 1; }";
    assert!(guess(helpers).unwrap().1.contains("global = [\"n\", \"n\"]\n"));
    for (source, why) in [
        ("__global__ void a(float *x) {} __global__ void b(float *x) {}", "--kernel a"),
        ("__global__ void a(float **x) {}", "points to pointers"),
        ("__global__ void a(float *x) { __shared__ float s[4][4]; x[threadIdx.x] = 1; }", "work-group size"),
    ] {
        assert!(guess(source).unwrap_err().to_string().contains(why), "{source}");
    }
}

#[test]
fn files_cut_anywhere_give_errors_and_never_panic() {
    let source =
        format!("{SPEC}#define F(x) x##é 'a\\' \"\n#if defined(\n#endif\nstruct s {{ int a[2]; }};\n{CODE}");
    let cuts = (0..=source.len()).filter(|&at| source.is_char_boundary(at));
    let halves = cuts.flat_map(|at| [source[..at].to_owned(), format!("{SPEC}{}", &source[at..])]);
    let outcomes: Vec<_> = halves
        .flat_map(|text| ["k.cl", "k.cu"].map(|name| variant(&[(name, &text)], &[0]).is_ok()))
        .collect();
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn a_kernel_that_reads_constants_that_nothing_sets_is_refused() {
    let source = |declaration: &str| {
        format!(
            "{SPEC}__constant__ float unused[2]; {declaration}
            __device__ float tap(int i) {{ return taps[i]; }}
            __global__ void fill(float *y, int count) {{ y[0] = tap(1); }}"
        )
    };
    assert!(variant(&[("k.cu", &source("__constant__ float taps[2] = {1, 2};"))], &[0]).is_ok());
    let error = variant(&[("k.cu", &source("__constant__ float other, taps[2];"))], &[0]).unwrap_err();
    assert!(error.to_string().contains("`__constant__ taps`"), "{error}");
}

#[test]
fn a_shared_tolerance_leaves_integers_exact() {
    let passes = |spec: String| {
        let variant = variant(&[("k.cl", &(spec + &CODE.replace("float", "uchar")))], &[0]).unwrap();
        let buffer = variant.plan.buffers[0].clone().unwrap();
        ktune_core::data::Expected::new(vec![9], &buffer.element, buffer.tolerance)
            .difference("y", &[10])
            .is_none()
    };
    assert!(!passes(SPEC.replace("[args]", "[check]\natol = 1\n[args]")));
    assert!(passes(SPEC.replace("output = true", "output = true, atol = 1")));
}

#[test]
fn shared_sizes_a_local_pointer_that_the_arguments_leave_out() {
    let spec = SPEC.replace("[args]", "shared = \"4 * WG\"\n[args]").replace("ktune\n", "ktune ");
    let variant =
        variant(&[("k.cl", &(spec + &CODE.replace("count", "count, local uchar *tile")))], &[1]).unwrap();
    assert_eq!(variant.plan.steps[0].arguments[2], ktune_core::variant::Argument::Local(128));
}

#[test]
fn a_variant_whose_steps_depend_on_a_size_is_for_that_size_alone() {
    let details = |when: &str| {
        let steps = format!("[[step]]\nglobal = [1]\nwhen = \"{when}\"\n[[step]]");
        variant(&[("k.cl", &(SPEC.replace("[launch]", &steps) + CODE))], &[0]).unwrap().details
    };
    let found = ["n > 1024", "n > 1", "WG > 16"].map(details).map(|it| (it.launches.len(), it.size_specific));
    assert_eq!(found, [(1, true), (2, true), (1, false)]);
}

#[test]
fn a_define_that_overrides_a_parameter_and_a_computed_include_are_refused() {
    let outcome = |file: &str, lines: &str| {
        let files = [(file, &format!("{SPEC}{lines}\n{CODE}")[..]), ("a.h", "#define WG 16")];
        variant(&files, &[1]).map(drop).map_err(|error| error.to_string())
    };
    for (file, lines, why) in [
        ("k.cl", "#define WG 16", "overrides the parameter `WG`"),
        ("k.cl", "#include \"a.h\"", "overrides the parameter `WG`"),
        ("k.cl.j2", "#define WG 16", "overrides the parameter `WG`"),
        ("k.cl", "#define HEADER \"a.h\"\n#include HEADER", "`#include HEADER`"),
    ] {
        assert!(outcome(file, lines).unwrap_err().contains(why), "{lines}");
    }
    for (file, lines) in [
        ("k.cl", "#ifndef WG\n#define WG 16\n#endif"),
        ("k.cl", "#if WG > 16\n#undef WG\n#define WG 16\n#endif"),
        ("k.cl", "#ifdef HEADER\n#include HEADER\n#endif"),
        ("k.cl.j2", "#define WG {{ WG }}"),
    ] {
        assert_eq!(outcome(file, lines), Ok(()), "{lines}");
    }
}

#[test]
fn a_parameter_that_nothing_uses_gets_a_warning() {
    let spec = SPEC.replace("[params]", "[params]\nUNROL = [1, 2]\nIN_HEADER = [1]\nIN_IMPORT = [1]");
    let source = format!("{spec}#include \"a.h\"\n{{% include \"b.j2\" %}}\n{CODE}");
    let files =
        [("k.cl.j2", &source[..]), ("a.h", "int a[IN_HEADER], b[UNROLL];"), ("b.j2", "{{ IN_IMPORT }}")];
    let warnings = load(&files).unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.contains("the parameter `UNROL`")), "{warnings:?}");
}

#[test]
fn a_fill_s_range_must_fit_the_type() {
    let fits = |range: &str| {
        let spec = SPEC.replace("output = true", &format!("output = true, fill = {range}"));
        variant(&[("k.cl", &(spec + &CODE.replace("float", "uchar")))], &[0]).is_ok()
    };
    assert_eq!(["[0, 256]", "[0, 257]", "[-1, 1]"].map(fits), [true, false, false]);
}
