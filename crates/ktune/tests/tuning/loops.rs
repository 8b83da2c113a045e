//! Random nests of loops, whose threads must give the original's result when they run in step.

use crate::harness::{assert_contains, column, errors, lab, text};
use fastrand::Rng;
use std::env;

const NESTS: usize = 5;
const SPEC: &str = "[launch]\nglobal = [96]\nlocal = [8]\n[args]\nn = 9\nnone = 0
in = { len = 256, fill = [0, 7] }
out = { len = 3840, fill = [0, 7], output = true }";

/// `#` stands for the counter. Each loop ends within a few turns, and some take none. All threads share the first three.
const LOOPS: &[&str] = &[
    "for (# = 0; # < n - 5; #++)",
    "for (int # = 0; # < 3; #++)",
    "for (int # = 0; # < none; #++)",
    "for (# = id % 8; # < n; #++)",
    "for (int # = id % 11 + 1; # < n; ++#)",
    "for (uint # = id; # < 3 + id + id % 3; #++)",
    "for (int # = 0; # < id % 4; #++)",
    "for (# = 0; # < in[id]; # += 2)",
    "for (int # = id; # < 200; # += 96)",
    "for (# = id % 5; #-- > 0;)",
    "for (int # = id % 3; # != 5 && in[#] != 3; #++)",
    "for (# = in[id] % 3; turns++, # < 4; #++)",
];
/// `@` is the first of the eight places in `out` that the thread has in this nest.
const STATEMENTS: &[&str] = &[
    "out[@] += in[(# + id) & 255];",
    "out[@ + 1] ^= # * 5 + sum;",
    "out[@ + (# & 7)] += 3 + #;",
    "out[@] += out[@] >> 3;",
    "sum = sum * 3 + #;",
    "sum += out[@];",
    "turns++;",
    "if (# & 1) sum += turns;",
    "if (in[id] > 3) out[@ + 1] += 2;",
    "*(out + @) += 1;",
    "{ int twice = 2 * #; sum ^= twice; }",
];

fn nest(random: &mut Rng, depth: usize) -> String {
    let counter = ["i", "j", "k"][depth];
    let statements = |random: &mut Rng, least| -> String {
        (0..random.usize(least..3)).map(|_| *random.choice(STATEMENTS).unwrap()).collect()
    };
    let mut body = statements(random, 1);
    if depth == 0 || depth == 1 && random.u8(..4) == 0 {
        body += &(nest(random, depth + 1) + &statements(random, 0));
    }
    if random.u8(..40) == 0 {
        body += "if (sum % 7 == 0) break;";
    }
    let after = if depth == 0 && random.u8(..4) == 0 { "sum += #;" } else { "" };
    let loops = if depth > 0 && random.u8(..10) > 0 { &LOOPS[..3] } else { LOOPS };
    format!("\n{} {{ {body} }} {after}", random.choice(loops).unwrap()).replace('#', counter)
}

fn kernel(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let nests: String = (0..NESTS)
        .map(|index| {
            let nest = nest(&mut random, 0).replace('@', &format!("(id * {NESTS} + {index}) * 8"));
            format!("{{ int i = 0, j, k; {nest} }}\n")
        })
        .collect();
    format!(
        "__kernel void loops(__global const uint *in, __global uint *out, int n, int none) {{
            int id = get_global_id(0);
            uint sum = 1, turns = 0;
            {nests} out[id * {NESTS} * 8 + 7] += sum + 1000 * turns;
        }}"
    )
}

/// KTUNE_TEST_SEEDS asks for more kernels, and KTUNE_TEST_DEVICE for another device than the CPU.
#[test]
fn threads_in_step_give_the_result_of_threads_alone() {
    let mut lab = lab!();
    lab.device = env::var("KTUNE_TEST_DEVICE").unwrap_or(lab.device);
    lab.write("loops.toml", SPEC);
    let (neighbours, strided) =
        ("KP_X=1,KP_ITEMS=8,KP_JAM=1,KP_RESTRICT=1", "KP_X=8,KP_ITEMS=4,KP_JAM=1,KP_STRIDED=1,KP_FIXED=1");
    let show = format!("show loops.cl {} --device {}", neighbours.replace(',', " "), lab.device);
    let count = env::var("KTUNE_TEST_SEEDS").map_or(6, |count| count.parse().unwrap());
    let in_step = (0..20 * count).filter_map(|seed| {
        lab.write("loops.cl", kernel(seed as u64));
        let shown = lab.run(&show);
        (!errors(&shown).contains("`KP_JAM` has no value 1")).then(|| {
            let search = lab.search(&format!("loops.cl --budget 3 --try {neighbours} --try {strided}"));
            assert_eq!(column(&search, "/status"), "ok ok ok", "{}\n{search}", kernel(seed as u64));
            text(&shown)
        })
    });
    let derived: Vec<_> = in_step.take(count).collect();
    assert_eq!(derived.len(), count);
    assert_contains(&derived.concat(), "kp_is_active");
    assert_contains(&derived.concat(), "kp_sum");
}

#[test]
fn a_loop_that_a_thread_runs_alone_must_keep_to_its_own_variables() {
    let lab = lab!();
    lab.write("loops.toml", SPEC);
    for (statement, is_in_step) in [("last = k;", false), ("out[id] += k;", true)] {
        let source = format!(
            "__kernel void loops(__global const uint *in, __global uint *out, int n, int none) {{
                int id = get_global_id(0), last = 1;
                for (int j = 0; j < n; j++) for (int k = 0; k < in[id]; k += 2) {statement}
                out[id] += last;
            }}"
        );
        lab.write("loops.cl", source);
        let shown =
            lab.run(&format!("show loops.cl KP_ITEMS=8 KP_JAM=1 KP_RESTRICT=1 --device {}", lab.device));
        assert_eq!(shown.status.success(), is_in_step, "{statement}");
    }
}

#[test]
fn a_long_index_is_added_up_in_64_bits_and_keeps_each_terms_sign() {
    let mut lab = lab!();
    lab.device = env::var("KTUNE_TEST_DEVICE").unwrap_or(lab.device);
    lab.write("loops.toml", SPEC);
    lab.write(
        "loops.cl",
        "__kernel void loops(__global const uint *in, __global uint *out, int n, int none) {
            int id = get_global_id(0), below = id - 120u, narrowed = id + (1l << 32);
            for (int j = id + 1; j < id + 2 + id % 3; j++)
                for (int k = 0; k < n; k++)
                    out[id * 8 + (j - id)] += in[k * 2 + j] + 3 * in[id + below + 120 - (id - k)]
                        + 5 * in[narrowed + id - id + k] + 7 * in[150 - j + k + (k > 2)];
        }",
    );
    let variant = "KP_X=8,KP_ITEMS=4,KP_JAM=1,KP_STRIDED=1,KP_RESTRICT=1";
    let show = format!("show loops.cl {} --device opencl:0", variant.replace(',', " "));
    assert_contains(&text(&lab.run(&show)), "in[(long)(k * 2) + kp_at_x + kp_item * KP_STEP + 1 + (int)j]");
    assert_eq!(column(&lab.search(&format!("loops.cl --budget 2 --try {variant}")), "/status"), "ok ok");
}

#[test]
fn a_narrow_counter_of_a_goto_loop_is_pinned_in_a_variant_of_opencl() {
    let lab = lab!();
    let source = "__kernel void loops(__global const uint *in, __global uint *out, int n, int none) {
            uchar k = 0;
            again: if (k < n) { out[get_global_id(0)] += in[k]; k++; goto again; }
        }";
    lab.write("loops.toml", SPEC);
    lab.write("loops.cl", source);
    let shown = text(&lab.run(&format!("show loops.cl KP_ITEMS=2 --device {}", lab.device)));
    assert_contains(&shown, "volatile uchar k");
    assert_eq!(column(&lab.search("loops.cl --budget 2 --try KP_ITEMS=2"), "/status"), "ok ok");
}
