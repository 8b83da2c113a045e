//! The helpers in `headers`, and the vector types that CUDA lacks. Only those that are used are printed.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use kport_ir::Scalar::*;
use kport_syntax::opencl::WIDTHS;

use kport_ir::vector::{Shape, cuda_scalar};

const FILES: [&str; 4] = [
    include_str!("../../headers/core.cuh"),
    include_str!("../../headers/numbers.cuh"),
    include_str!("../../headers/groups.cuh"),
    include_str!("../../headers/images.cuh"),
];

struct Library {
    /// Each after those that it uses.
    paragraphs: Vec<String>,
    /// A name is defined by the first paragraph that has it.
    homes: HashMap<String, usize>,
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut paragraphs: Vec<_> =
        FILES.iter().flat_map(|file| file.trim().split("\n\n").skip(1)).map(str::to_owned).collect();
    let lanes = [Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double];
    let shapes = lanes.into_iter().flat_map(|lane| WIDTHS.map(|width| Shape { lane, width }));
    paragraphs.extend(shapes.filter(|shape| !shape.is_native()).map(vector_type));
    let mut homes = HashMap::new();
    for (index, paragraph) in paragraphs.iter().enumerate() {
        for name in helper_names(paragraph) {
            homes.entry(name.to_owned()).or_insert(index);
        }
    }
    Library { paragraphs, homes }
});

fn vector_type(shape: Shape) -> String {
    let lanes: Vec<_> = (0..shape.width).map(|index| shape.lane_name(index)).collect();
    format!(
        "struct __align__({}) {} {{ {} {}; }};",
        shape.size(),
        shape.cuda_name(),
        cuda_scalar(shape.lane),
        lanes.join(", ")
    )
}

fn helper_names(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter(|line| !line.starts_with("//"));
    code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
        .filter(|word| word.starts_with("kp_"))
}

pub fn defines(name: &str) -> bool {
    LIBRARY.homes.contains_key(name)
}

pub fn needed_by(texts: &[&str]) -> String {
    let (mut needed, mut pending) = (BTreeSet::new(), texts.to_vec());
    while let Some(text) = pending.pop() {
        for &index in helper_names(text).filter_map(|name| LIBRARY.homes.get(name)) {
            pending.extend(needed.insert(index).then_some(LIBRARY.paragraphs[index].as_str()));
        }
    }
    needed.into_iter().map(|index| LIBRARY.paragraphs[index].as_str()).collect::<Vec<_>>().join("\n\n")
}
