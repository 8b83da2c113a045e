//! The derived parameters, their values, and the configurations that are most often good.

use crate::spec::{CUDA_FLAGS, OPENCL_FLAGS, Param, VEC_TYPE_HINT, WORK_GROUP};
use crate::strategy::Point;
use ktune_model::{Device, DeviceKind};

pub const AXES: [&str; 3] = ["X", "Y", "Z"];
/// 0 is the kernel as it was written.
pub const SWITCH: &str = "KP_DERIVED";

/// What the translator found legal for a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Freedoms {
    /// Its threads do not work together.
    pub reshapes: bool,
    pub jams: bool,
    pub unrolls: bool,
    pub restricts: bool,
    pub has_constants: bool,
    /// A branch that tuning may not take rounds differently at another SIMD width, on Intel's CPU driver.
    pub rounds_by_width: bool,
    /// Or once its operands are constants.
    pub rounds_by_constants: bool,
}

/// Each parameter with its values; the first is the original's.
pub struct Choices(pub Vec<(String, Vec<u64>)>);

impl Choices {
    /// A parameter that cannot vary is still listed, since the derived source reads its macro.
    pub fn new(freedoms: Freedoms, global: [u64; 3], local: [u64; 3]) -> Self {
        let (Freedoms { reshapes, .. }, mut choices) = (freedoms, Vec::new());
        let mut add = |name: &str, first: u64, is_free: bool, others: &[u64]| {
            let others = others.iter().copied().filter(|&value| is_free && value != first);
            choices.push((format!("KP_{name}"), std::iter::once(first).chain(others).collect()));
        };
        add("DERIVED", 0, true, &[1]);
        let sizes: [&[u64]; 3] = [&[1, 4, 8, 16, 32, 64, 128, 256, 512], &[1, 2, 4, 8, 16, 32], &[1, 2, 4]];
        for axis in 0..3 {
            let fitting: Vec<_> = sizes[axis].iter().copied().filter(|&size| size <= global[axis]).collect();
            add(AXES[axis], local[axis], reshapes, &fitting);
        }
        add("SWAP", 0, reshapes && global[1] > 1, &[1]);
        add("ITEMS", 1, reshapes, &[2, 4, 8, 16, 32, 64, 128, 256]);
        add("STRIDED", 0, reshapes, &[1]);
        add("JAM", 0, freedoms.jams, &[1]);
        add("LANES", 0, freedoms.jams, &[8, 16]);
        add("RESTRICT", 0, freedoms.restricts, &[1]);
        add("UNROLL", 0, freedoms.unrolls && !freedoms.rounds_by_constants, &[4, 8, 16, 32]);
        add("FIXED", 0, freedoms.has_constants && !freedoms.rounds_by_constants, &[1]);
        Self(choices)
    }

    pub fn constraints(&self) -> Vec<String> {
        let has = |name: &str| self.0.iter().any(|(known, _)| known == name);
        let is_original: Vec<_> =
            self.0.iter().map(|(name, values)| format!("{name} == {}", values[0])).collect();
        let mut rules = vec![format!("{SWITCH} or ({})", is_original.join(" and "))];
        if has("KP_ITEMS") {
            rules.extend(
                ["KP_ITEMS > 1 or not (KP_STRIDED or KP_JAM)", "KP_X * KP_ITEMS <= 8192"].map(String::from),
            );
        }
        if has("KP_LANES") {
            rules.push("not KP_LANES or KP_JAM and KP_LANES <= KP_ITEMS and device.kind == 'cpu'".into());
        }
        rules
    }
}

/// The qualifiers and flags that any kernel may take, but for `work_group`'s first value.
pub fn qualifiers(changes_rounding: bool) -> [(&'static str, Vec<&'static str>); 4] {
    let flags = |safe: &[&'static str], fast: &[&'static str]| {
        [&["none"][..], safe, if changes_rounding { fast } else { &[] }].concat()
    };
    let opencl = flags(
        &["-cl-nv-maxrregcount=32", "-cl-nv-maxrregcount=64"],
        &["-cl-mad-enable -cl-no-signed-zeros", "-cl-fast-relaxed-math"],
    );
    [
        (WORK_GROUP, vec!["required", "hint", "none"]),
        (VEC_TYPE_HINT, vec!["none", "float4"]),
        (OPENCL_FLAGS, opencl),
        (CUDA_FLAGS, flags(&["--maxrregcount=32", "--maxrregcount=64"], &["--use_fast_math"])),
    ]
}

/// Leave out the qualifiers and flags that a device would refuse or ignore.
pub const QUALIFIER_RULES: [&str; 3] = [
    "'-cl-nv-' not in opencl_flags or 'cl_nv_compiler_options' in device.extensions",
    "(cuda_flags if device.api == 'opencl' else opencl_flags) == 'none'",
    "device.api == 'opencl' or work_group != 'hint' and vec_type_hint == 'none'",
];

/// For a kernel whose rounding depends on the SIMD width. Any change to it can change the width that the driver picks.
pub const SAME_WIDTH_RULE: &str =
    "device.kind != 'cpu' or 'Intel' not in device.platform or not KP_DERIVED and vec_type_hint == 'none'";
pub const SAME_WIDTH_WARNING: &str = "on Intel's CPU driver it gets no derived variants: it calls a function such as `rsqrt`, whose \
    last bits depend on the SIMD width there, on a branch that the tuning data may not take";

type Guess = &'static [(&'static str, u64)];

const GPU_GUESSES: &[Guess] = &[
    &[],
    &[("X", 32), ("UNROLL", 16)],
    &[("X", 32), ("Y", 4), ("SWAP", 1), ("UNROLL", 8)],
    &[("X", 8), ("UNROLL", 32)],
];
/// For a CPU driver that makes its vectors of a loop's steps.
const LOOP_GUESSES: &[Guess] = &[
    &[("X", 1), ("Y", 8), ("ITEMS", 64), ("JAM", 1), ("LANES", 8)],
    &[("X", 1), ("Y", 8), ("ITEMS", 8), ("JAM", 1)],
    &[("X", 1), ("Y", 32), ("ITEMS", 256), ("JAM", 1), ("LANES", 16)],
];
/// For one that makes them of work-items, as Intel's does.
const WORK_ITEM_GUESSES: &[Guess] = &[
    &[("X", 8), ("Y", 4), ("ITEMS", 16), ("STRIDED", 1), ("JAM", 1), ("LANES", 8)],
    &[("X", 8), ("Y", 16), ("ITEMS", 8), ("STRIDED", 1), ("JAM", 1), ("LANES", 8)],
    &[],
    &[("X", 1), ("SWAP", 1), ("ITEMS", 32), ("JAM", 1), ("LANES", 8)],
];
/// For threads that each walk a row: more rows in step can evict each other from one set of the cache.
const ROW_GUESSES: &[Guess] = &[&[("X", 1), ("Y", 32), ("ITEMS", 2), ("JAM", 1), ("UNROLL", 8)]];

/// What to try first, if the parameters are derived ones. A value that is not offered is left as the original's.
/// The order matters, since a slow kernel's time may run out after one.
pub fn openings(params: &[Param], device: &Device) -> Vec<Point> {
    let guesses = match device.kind {
        _ if params.iter().all(|param| param.name != SWITCH) => Vec::new(),
        DeviceKind::Cpu if device.platform.starts_with("Intel") => {
            [WORK_ITEM_GUESSES, ROW_GUESSES, LOOP_GUESSES].concat()
        }
        DeviceKind::Cpu => [LOOP_GUESSES, WORK_ITEM_GUESSES, ROW_GUESSES].concat(),
        _ => GPU_GUESSES.to_vec(),
    };
    let index = |param: &Param, guess: Guess| {
        let mut all = [("DERIVED", 1), ("RESTRICT", 1), ("FIXED", 1)].iter().chain(guess);
        let (_, wanted) = all.rfind(|(name, _)| param.name.strip_prefix("KP_") == Some(name))?;
        param.values.iter().position(|value| value == wanted)
    };
    let point = |guess: Guess| params.iter().map(|param| index(param, guess).unwrap_or(0)).collect();
    guesses.into_iter().map(point).collect()
}
