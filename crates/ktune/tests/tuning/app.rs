//! `ktune app`, on a program that `kport cc` builds.

use crate::harness::{Lab, assert_contains, column, errors, json, lab, text, trust_case};
use ktune_db::{Database, Filter};
use std::process::Command;

fn build(lab: &Lab, source: &str) {
    let program = lab.path("program").display().to_string();
    kport_cc::build(&[source.into(), "-o".into(), program]).unwrap();
}

fn with_forms(lab: &Lab) {
    build(lab, &format!("{}/../../tests/app/forms.cu", env!("CARGO_MANIFEST_DIR")));
}

fn tune(lab: &Lab, arguments: &str) -> std::process::Output {
    let mut command = lab.command(&format!("app --json {arguments}"));
    command.env("KPORT_DEVICE", "cpu").env("KPORT_CACHE", lab.path("cache")).output().unwrap()
}

/// What the program prints, and whether it launched a winner.
fn run(lab: &Lab, arguments: &str, database: &str) -> (String, bool) {
    let mut command = Command::new(lab.path("program"));
    command.args(arguments.split(' ')).current_dir(lab.path("")).env("KPORT_CACHE", lab.path("cache"));
    let output = command
        .env("KPORT_DEVICE", "cpu")
        .env("KTUNE_DB", database)
        .env("KPORT_PROFILE", "trace.json")
        .output()
        .unwrap();
    (text(&output), std::fs::read_to_string(lab.path("trace.json")).unwrap().contains("(tuned)"))
}

/// Which variant wins depends on timing, so the test chooses.
fn impose(lab: &Lab, settings: &str) {
    let database = Database::open(&lab.path("ktune.db")).unwrap();
    for mut winner in database.winners(Filter::default()).unwrap() {
        for (name, value) in settings.split(' ').map(|setting| setting.split_once('=').unwrap()) {
            let old = winner
                .source
                .lines()
                .find(|line| line.starts_with(&format!("#define KP_{name} ")))
                .unwrap()
                .to_owned();
            winner.source = winner.source.replacen(&old, &format!("#define KP_{name} {value}"), 1);
            winner.params.insert(format!("KP_{name}"), value.parse::<u64>().unwrap().into());
        }
        winner.source = winner.source.replace("reqd_work_group_size", "work_group_size_hint");
        database.put_winner(&winner).unwrap();
    }
}

#[test]
fn every_derived_variant_gives_the_originals_bits() {
    let lab = lab!();
    with_forms(&lab);
    for form in ["0", "1", "2", "3", "4"] {
        let output = tune(&lab, &format!("--budget 4 -- ./program {form}"));
        let statuses = column(&json(&output)["devices"][0], "/status");
        assert_eq!(statuses, "ok ok ok ok", "form {form}: {}", errors(&output));
        assert_eq!(run(&lab, form, "ktune.db").0, run(&lab, form, "").0, "form {form}");
    }
}

#[test]
fn a_winner_runs_only_the_launches_that_its_guards_cover() {
    let lab = lab!();
    with_forms(&lab);
    text(&tune(&lab, "--budget 1 -- ./program 0"));
    impose(&lab, "DERIVED=1 X=4 Y=2 SWAP=1 ITEMS=8 STRIDED=1 JAM=1 LANES=8 RESTRICT=1 UNROLL=4 FIXED=1");
    for (arguments, is_covered) in [("0", true), ("0 149", false), ("0 150 aliased", false), ("1", false)] {
        assert_eq!(run(&lab, arguments, "ktune.db"), (run(&lab, arguments, "").0, is_covered), "{arguments}");
    }
    impose(&lab, "FIXED=0 STRIDED=0");
    assert_eq!(run(&lab, "0 149", "ktune.db"), (run(&lab, "0 149", "").0, true));

    let whole = std::fs::read(lab.path("ktune.db")).unwrap();
    lab.write("cut.db", &whole[..5000]);
    assert_eq!(run(&lab, "0", "cut.db"), run(&lab, "0", ""));
}

#[test]
fn kernels_that_share_a_winner_keep_their_own_variables() {
    let lab = lab!();
    let header = "#include <cstdio>
        static __constant__ int gain;
        static __global__ void scale(int *c) { c[threadIdx.x] = gain * threadIdx.x; }
        static void show(int value) {
            int *c;
            cudaMallocManaged(&c, 4 * 64), cudaMemset(c, 0, 4 * 64), cudaMemcpyToSymbol(gain, &value, 4);
            scale<<<1, 64>>>(c);
            cudaDeviceSynchronize(), printf(\"%d \", c[5]);
        }";
    lab.write("one.cu", format!("{header} void two(); int main() {{ show(1), two(); }}"));
    lab.write("two.cu", format!("{header} void two() {{ show(2); }}"));
    let [one, two, program] =
        ["one.cu", "two.cu", "program"].map(|name| lab.path(name).display().to_string());
    kport_cc::build(&[one, two, "-o".into(), program]).unwrap();
    text(&tune(&lab, "--budget 1 -- ./program"));
    impose(&lab, "DERIVED=1");
    assert_eq!(run(&lab, "", "ktune.db"), ("5 10 ".into(), true));
}

#[test]
fn buffers_are_tuned_at_the_distance_in_a_page_that_the_program_gave_them() {
    let lab = lab!();
    // At any other distance the launch changes nothing, and is refused.
    let source = "__global__ void mark(char *a, const char *b, size_t distance) {
            if ((size_t(a) - size_t(b)) % 4096 == distance) a[threadIdx.x] = 1;
        }
        int main() {
            char *a, *b;
            cudaMalloc(&a, 64 << 20), cudaMalloc(&b, 64 << 20), cudaMemset(a, 0, 64);
            mark<<<1, 64>>>(a, b, (size_t(a) - size_t(b)) % 4096);
            return cudaDeviceSynchronize() || size_t(a) % 4096 == size_t(b) % 4096;
        }";
    lab.write("mark.cu", source);
    build(&lab, lab.path("mark.cu").to_str().unwrap());
    let output = tune(&lab, "--budget 2 -- ./program");
    assert_eq!(column(&json(&output)["devices"][0], "/status"), "ok ok", "{}", errors(&output));
}

#[test]
fn a_pointer_to_an_allocations_end_is_an_alias_of_it() {
    let lab = lab!();
    let source = "#include <cstdio>
        __global__ void add(int *sum, const int *end) { for (int k = 0; k < 4; k++) sum[threadIdx.x] += end[(int)threadIdx.x - 64] + 1; }
        int main(int, char **words) {
            alignas(256) static int host[2][64];
            int *a = host[0], *b = host[1], last;
            if (*words[1] == 'r') cudaHostRegister(a, 256, 0), cudaHostRegister(b, 256, 0);
            else cudaMalloc(&a, 256), cudaMalloc(&b, 512), cudaMemset(a, 0, 256), cudaMemset(b, 0, 512);
            add<<<1, 64>>>(a, *words[1] == 'a' ? b + 64 : a + 64);
            cudaMemcpy(&last, a + 63, 4, cudaMemcpyDefault), printf(\"%d\", last);
        }";
    lab.write("ends.cu", source);
    build(&lab, lab.path("ends.cu").to_str().unwrap());
    text(&tune(&lab, "--budget 1 -- ./program apart"));
    impose(&lab, "DERIVED=1 RESTRICT=1");
    assert_eq!(run(&lab, "apart", "ktune.db"), ("4".into(), true));
    assert_eq!(run(&lab, "end", "ktune.db"), ("15".into(), false));
    assert!(!run(&lab, "registered", "ktune.db").1);
}

#[test]
fn a_winner_keeps_a_sums_order_and_a_damaged_one_is_not_launched() {
    let lab = lab!();
    let source = "#include <cstdio>
        #include <cstdlib>
        __global__ void sum(float *out, const float *in, int m) {
            float s = 0;
            for (int k = 0; k < m; k++) s += in[threadIdx.x * m + k];
            out[threadIdx.x] = s;
        }
        int main(int, char **words) {
            float *in, *out;
            cudaMallocManaged(&in, 64 * 64 * 4), cudaMallocManaged(&out, 64 * 4);
            for (int i = 0; i < 64 * 64; i++) in[i] = (i * 37 % 201 - 100) * atof(words[1]);
            sum<<<1, 64>>>(out, in, 64), cudaDeviceSynchronize();
            int wrong = 0;
            for (int i = 0; i < 64; i++) {
                float s = 0;
                for (int k = 0; k < 64; k++) s += in[i * 64 + k];
                wrong += s != out[i];
            }
            printf(\"%d\", wrong);
        }";
    lab.write("sum.cu", source);
    build(&lab, lab.path("sum.cu").to_str().unwrap());
    // Whole numbers give the same sum in any order.
    assert_eq!(json(&tune(&lab, "--budget 1 -- ./program 1"))["devices"][0]["kernel"], "sum");
    impose(&lab, "DERIVED=1 X=1 ITEMS=4 RESTRICT=1");
    assert_eq!(run(&lab, "0.137", "ktune.db"), ("0".into(), true));

    let mut bytes = std::fs::read(lab.path("ktune.db")).unwrap();
    for at in 0..bytes.len() {
        if bytes[at..].starts_with(b"+= in[") {
            bytes[at] = b'-';
        }
    }
    lab.write("damaged.db", bytes);
    assert_eq!(run(&lab, "0.137", "damaged.db"), ("0".into(), false));
    assert_contains(&errors(&lab.run("best --db damaged.db")), "checksum");
}

#[test]
fn a_launch_that_changes_its_data_is_found_among_idle_ones() {
    let lab = lab!();
    let source = "__global__ void add(int *x, int n) { x[threadIdx.x] += n; }
        int main() {
            int *x;
            cudaMalloc(&x, 256), cudaMemset(x, 0, 256);
            for (int round = 0; round < 12; round++) add<<<1, 64>>>(x, round % 3);
            return cudaDeviceSynchronize();
        }";
    lab.write("add.cu", source);
    build(&lab, lab.path("add.cu").to_str().unwrap());
    assert_eq!(column(&json(&tune(&lab, "--budget 2 -- ./program"))["devices"][0], "/status"), "ok ok");
}

#[test]
fn a_kernel_that_cannot_be_checked_is_named_with_the_cause() {
    let lab = lab!();
    let source = "__global__ void idle(int *x) { if (*x) *x = 2; }
        struct View { int *x; };
        __global__ void indirect(View view) { *view.x += 1; }
        int main(int count, char **) {
            int *x;
            cudaMalloc(&x, 4), cudaMemset(x, 0, 4);
            if (count > 1) indirect<<<1, 1>>>(View{x}); else idle<<<1, 1>>>(x);
            return cudaDeviceSynchronize();
        }";
    lab.write("idle.cu", source);
    build(&lab, lab.path("idle.cu").to_str().unwrap());
    let warning = "idle stays as it is: its saved launch changes nothing";
    assert_contains(&errors(&tune(&lab, "--budget 2 -- ./program")), warning);
    assert_contains(
        &errors(&tune(&lab, "--budget 2 -- ./program 1")),
        "a pointer that is stored in a struct",
    );
}

#[test]
fn a_launch_on_zeros_is_tuned_on_random_values_if_all_its_zeros_are_reals() {
    let lab = lab!();
    let source = "template <class T> __global__ void add(double *to, const T *from, const float *scale) {
            if (*scale == 2) to[threadIdx.x] += from[threadIdx.x];
        }
        __global__ void same(float *x) { x[threadIdx.x] = fabsf(x[threadIdx.x]); }
        __global__ void endless(volatile float *x) { while (x[threadIdx.x] > 0) x[threadIdx.x] *= 1.5f; }
        int main(int, char **words) {
            float *all[3], two = 2;
            for (float *&buffer : all) cudaMalloc(&buffer, 516), cudaMemset(buffer, 0, 516);
            cudaMemcpy(all[2], &two, 4, cudaMemcpyHostToDevice);
            if (*words[1] == 'r') add<<<1, 64>>>((double *)all[0], all[1], all[2]);
            if (*words[1] == 'i') add<<<1, 64>>>((double *)all[0], (int *)all[1], all[2]);
            if (*words[1] == 's') same<<<1, 64>>>(all[0]);
            if (*words[1] == 'e') endless<<<1, 64>>>(all[0]);
            return cudaDeviceSynchronize();
        }";
    lab.write("zeros.cu", source);
    build(&lab, lab.path("zeros.cu").to_str().unwrap());
    let output = tune(&lab, "--budget 2 -- ./program reals");
    assert_contains(&errors(&output), "random values replace the zeros in `to`, `from`\n");
    assert_eq!(column(&json(&output)["devices"][0], "/status"), "ok ok");
    let unchanged = "stays as it is: its saved launch changes nothing";
    for (form, warning) in
        [("integers", unchanged), ("same", unchanged), ("endless", "does not end on random values")]
    {
        assert_contains(&errors(&tune(&lab, &format!("--budget 2 -- ./program {form}"))), warning);
    }
}

#[test]
fn the_launch_that_is_saved_is_a_large_one_that_changes_its_data() {
    let lab = lab!();
    let main = "float *c; cudaMalloc(&c, 4 * 64 * 64); cudaMemset(c, 0, 4 * 64 * 64);
        for (int round = 0; round < 20; round++) fill<<<round % 3 == 1 ? 64 : 1, 64>>>(c, round == 15);";
    let kernel = "__global__ void fill(float *c, int more) { c[blockIdx.x * 64 + threadIdx.x] = 1 + more * (blockIdx.x == 0); }";
    lab.write("fill.cu", format!("{kernel}\nint main() {{ {main} }}"));
    build(&lab, lab.path("fill.cu").to_str().unwrap());
    assert_eq!(column(&json(&tune(&lab, "--budget 2 -- ./program"))["devices"][0], "/status"), "ok ok");
    assert_contains(&text(&lab.run("best fill --source")), "#define KP_SIZE_X 4096");
}

#[test]
fn what_cannot_be_tuned_is_explained() {
    let lab = lab!();
    assert_contains(&errors(&tune(&lab, "-- true")), "build it with `kport cc`");
    assert_contains(&errors(&tune(&lab, "-- false")), "nothing was tuned");
    lab.write("talk.cu", "#include <cstdio>\n__global__ void talk() { printf(\"hello\\n\"); }\nint main() { talk<<<1, 1>>>(); }");
    build(&lab, lab.path("talk.cu").to_str().unwrap());
    let output = tune(&lab, "-- ./program");
    assert!(output.status.success());
    assert_contains(&errors(&output), "talk stays as it is");
    with_forms(&lab);
    assert_contains(&errors(&tune(&lab, "--budget 0.0001s -- ./program 0")), "leaves no time for a variant");
}

#[test]
fn an_opencl_application_is_captured_by_a_preloaded_library_and_by_a_layer() {
    let lab = lab!();
    let source = format!("{}/../../tests/app/blur.c", env!("CARGO_MANIFEST_DIR"));
    text(&Command::new("cc").args([&source, "-lOpenCL", "-o"]).arg(lab.path("blur")).output().unwrap());
    let digest = text(&Command::new(lab.path("blur")).output().unwrap());
    for route in ["./blur gated", "env -u LD_PRELOAD ./blur", "env -u OPENCL_LAYERS ./blur"] {
        let output = tune(&lab, &format!("--budget 3 -- {route}"));
        assert_contains(&errors(&output), &format!("{digest}blur: 5 launches"));
        let search = &json(&output)["devices"][0];
        assert_eq!(column(search, "/status"), "ok ok ok", "{route}: {}", errors(&output));
        assert_eq!(column(search, "/params/KP_JAM"), "0 1 1");
    }
    let kept = text(&lab.run("best blur --source"));
    assert_contains(&kept, "// Launch blur with global [");
    assert_contains(&kept, "// Options: -cl-denorms-are-zero");
    assert_contains(&kept, "#define RADIUS 4");
    let embedded = lab.run("embed -o blur.h");
    assert!(embedded.status.success() && !errors(&embedded).contains("stale"), "{}", errors(&embedded));
    let restricts = |mode: &str| {
        let output = tune(&lab, &format!("--budget 4 --db {mode}.db -- ./blur {mode}"));
        column(&json(&output)["devices"][0], "/params/KP_RESTRICT")
    };
    assert_contains(&restricts("apart"), "1");
    assert_eq!(restricts("aliased"), "0 0 0 0");
}

#[test]
fn a_winner_keeps_the_originals_bits_on_a_branch_that_tuning_never_took() {
    let lab = lab!();
    lab.write("p.cu", trust_case("app_untaken_branch.cu").replace("n = 8192", "n = 1024"));
    build(&lab, lab.path("p.cu").to_str().unwrap());
    let output = tune(&lab, "--budget 3 -- ./program positive");
    let search = &json(&output)["devices"][0];
    let is_intel = search["platform"].as_str().unwrap().starts_with("Intel");
    assert_eq!(
        column(search, "/params/KP_DERIVED"),
        if is_intel { "0" } else { "0 1 1" },
        "{}",
        errors(&output)
    );
    assert_eq!(errors(&output).contains("depend on the SIMD width"), is_intel);
    let print = |database: &str| {
        let mut command = Command::new(lab.path("program"));
        command.current_dir(lab.path("")).env("KPORT_CACHE", lab.path("cache")).env("KPORT_DEVICE", "cpu");
        text(&command.env("KTUNE_DB", database).output().unwrap())
    };
    assert_eq!(print("ktune.db"), print(""));
}

#[test]
fn compiling_a_kernel_is_not_counted_as_its_time() {
    let lab = lab!();
    lab.write("p.cu", trust_case("app_cold_cache.cu"));
    build(&lab, lab.path("p.cu").to_str().unwrap());
    let mut command = lab.command("app --json --budget 1 -- ./program");
    command
        .env("KPORT_DEVICE", "cpu")
        .env("KPORT_CACHE", lab.path("cache"))
        .env("POCL_CACHE_DIR", lab.path("pocl"));
    let output = command.output().unwrap();
    assert_contains(&column_of_kernels(&output), "hot");
}

fn column_of_kernels(output: &std::process::Output) -> String {
    json(output)["devices"].as_array().unwrap().iter().map(|search| search["kernel"].to_string()).collect()
}

#[test]
fn a_database_or_a_temporary_folder_that_cannot_be_written_is_a_failure() {
    let lab = lab!();
    with_forms(&lab);
    // A trigger refuses what a full disk would, but only once there is something to store.
    drop(Database::open(&lab.path("ktune.db")).unwrap());
    let refuse = "CREATE TRIGGER full BEFORE INSERT ON trials BEGIN SELECT RAISE(FAIL, 'no room'); END";
    rusqlite::Connection::open(lab.path("ktune.db")).unwrap().execute_batch(refuse).unwrap();
    let output = tune(&lab, "--budget 1 -- ./program 0");
    assert_eq!(output.status.code(), Some(1), "{}", errors(&output));
    assert_contains(&errors(&output), "ktune.db: no room");

    lab.write("limited.sh", "trap '' XFSZ; ulimit -f 32; exec ./program 0");
    lab.write("small/empty", "");
    let mut command = lab.command("app --db other.db -- sh limited.sh");
    command.env("KPORT_DEVICE", "cpu").env("KPORT_CACHE", lab.path("cache")).env("TMPDIR", lab.path("small"));
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{}", errors(&output));
    assert_contains(&errors(&output), &format!("temporary folder {}", lab.path("small").display()));
}

/// Two of them, or with KTUNE_TEST_VARIANTS all, with that many variants of each kernel.
#[test]
fn conformance_programs_print_the_same_once_tuned() {
    let lab = lab!();
    for (path, variants) in crate::derived::cases("programs", 2) {
        let expected = std::fs::read_to_string(path.with_extension("expected")).unwrap();
        build(&lab, path.to_str().unwrap());
        let output = tune(&lab, &format!("--budget {variants} -- ./program"));
        assert_contains(&errors(&output), &expected);
        assert_eq!(run(&lab, "", "ktune.db").0, expected, "{}", path.display());
    }
}
