//! The kernel file and the spec for a captured launch.
//!
//! The reference configuration is the original kernel. Outputs are compared as integers, so a variant passes only if
//! it gives the same bits.

use super::Capture;
use anyhow::{Context, Result, anyhow};
use ktune_core::data::{Layout, Scalar, npy};
use ktune_core::strategy::Point;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

const AXES: [&str; 3] = ["X", "Y", "Z"];

/// What was written, and the configurations that are most often good.
pub struct Written {
    pub path: PathBuf,
    pub openings: Vec<Point>,
}

/// Each parameter with its values; the first is the original's.
struct Space(Vec<(String, Vec<u64>)>);

impl Space {
    fn new(capture: &Capture, global: [u64; 3], local: [u64; 3], has_constants: bool) -> Self {
        let (reshapes, mut space) = (capture.has("freedoms", "reshapes"), Space(Vec::new()));
        let mut add = |name: &str, first: u64, is_free: bool, others: &[u64]| {
            let others = others.iter().copied().filter(|&value| is_free && value != first);
            space.0.push((format!("KP_{name}"), std::iter::once(first).chain(others).collect()));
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
        add("JAM", 0, capture.has("freedoms", "jams"), &[1]);
        add("RESTRICT", 0, reshapes && capture.number("aliased") == 0, &[1]);
        add("UNROLL", 0, capture.has("freedoms", "unrolls"), &[4, 8, 16, 32]);
        add("FIXED", 0, has_constants, &[1]);
        space
    }

    /// A value that is not offered is left as the original's.
    fn point(&self, settings: &[(&str, u64)]) -> Point {
        let wanted = |name: &str| {
            [("DERIVED", 1), ("RESTRICT", 1), ("FIXED", 1)]
                .iter()
                .chain(settings)
                .rfind(|(known, _)| name[3..] == **known)
                .map(|(_, value)| *value)
        };
        self.0
            .iter()
            .map(|(name, values)| values.iter().position(|&value| Some(value) == wanted(name)).unwrap_or(0))
            .collect()
    }

    fn openings(&self, is_cpu: bool) -> Vec<Point> {
        let settings: &[&[(&str, u64)]] = match is_cpu {
            true => &[
                &[("X", 1), ("Y", 8), ("ITEMS", 64), ("JAM", 1)],
                &[("X", 1), ("Y", 8), ("ITEMS", 8), ("JAM", 1)],
                &[("X", 1), ("Y", 32), ("ITEMS", 256), ("JAM", 1)],
                &[],
            ],
            false => &[
                &[],
                &[("X", 32), ("UNROLL", 16)],
                &[("X", 32), ("Y", 4), ("SWAP", 1), ("UNROLL", 8)],
                &[("X", 8), ("UNROLL", 32)],
            ],
        };
        settings.iter().map(|settings| self.point(settings)).collect()
    }

    fn toml(&self) -> String {
        let is_original: Vec<_> =
            self.0.iter().map(|(name, values)| format!("{name} == {}", values[0])).collect();
        let rules = format!(
            "\"KP_DERIVED or ({})\", \"KP_ITEMS > 1 or not (KP_STRIDED or KP_JAM)\", \"KP_X * KP_ITEMS <= 8192\"",
            is_original.join(" and ")
        );
        let lines: String = self.0.iter().map(|(name, values)| format!("{name} = {values:?}\n")).collect();
        format!("constraints = [{rules}]\n\n[params]\n{lines}")
    }
}

fn signed(bytes: &[u8]) -> i64 {
    let sign = if bytes.last().is_some_and(|&byte| byte > 127) { 255 } else { 0 };
    i64::from_le_bytes(std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(sign)))
}

/// The lines of `[args]`.
#[derive(Default)]
struct Arguments {
    lines: String,
}

impl Arguments {
    fn value(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let plain = [(1, "char"), (2, "short"), (4, "int"), (8, "long")]
            .into_iter()
            .find(|(size, _)| *size == bytes.len());
        if let Some((_, scalar)) = plain {
            return Ok(writeln!(
                self.lines,
                "{name} = {{ value = {}, type = \"{scalar}\" }}",
                signed(bytes)
            )?);
        }
        Ok(writeln!(self.lines, "{name} = {{ value = {bytes:?}, type = \"uchar[{}]\" }}", bytes.len())?)
    }

    fn buffer(&mut self, capture: &Capture, name: &str, index: usize) -> Result<()> {
        let (raw, bytes) = (capture.folder.join(index.to_string()), capture.file(&index.to_string())?);
        let element = Scalar::Unsigned(if bytes.len() % 4 == 0 { 4 } else { 1 });
        fs::remove_file(&raw)?;
        let layout = Layout::vector(element, 1, 1, element.bytes());
        npy::write(&layout, &bytes, &mut fs::File::create(raw.with_extension("npy"))?)?;
        let scalar = element.name();
        let role = if capture.has("freedoms", &format!("const{index}")) { "" } else { ", output = true" };
        Ok(writeln!(self.lines, "{name} = {{ fill = \"{index}.npy\", type = \"{scalar}\"{role} }}")?)
    }
}

pub fn write_project(capture: &Capture, is_cpu: bool) -> Result<Written> {
    let triple = |name| {
        <[u64; 3]>::try_from(capture.numbers(name)).map_err(|_| anyhow!("the capture has no `{name}`"))
    };
    let (global, local, name) = (triple("global")?, triple("local")?, capture.fact("name"));
    let kinds: Vec<_> = capture.fact("kinds").split_whitespace().collect();
    let own = kinds.iter().filter(|kind| matches!(**kind, "value" | "buffer")).count();
    let mut names = capture.fact("freedoms").split(' ').filter_map(|word| word.strip_prefix("name="));
    let (mut arguments, mut constants) = (Arguments::default(), Vec::new());
    for (index, kind) in kinds.iter().enumerate() {
        let name = names.next().context("the capture names too few arguments")?;
        match *kind {
            "value" => arguments.value(name, &capture.file(&index.to_string())?)?,
            "local" => writeln!(
                arguments.lines,
                "{name} = {{ len = {} }}",
                capture.number("shared").div_ceil(16).max(1)
            )?,
            _ => arguments.buffer(capture, name, index)?,
        }
        if capture.has("freedoms", &format!("integer{index}")) {
            constants.push((index, signed(&capture.file(&index.to_string())?)));
        }
    }
    let mut head = format!("#define KP_TUNED_FOR {}\n", capture.fact("key"));
    for (axis, letter) in AXES.iter().enumerate() {
        writeln!(arguments.lines, "kp_size_{} = {}", letter.to_lowercase(), global[axis])?;
        writeln!(
            head,
            "#define KP_BLOCK_{letter} {}\n#define KP_SIZE_{letter} {}",
            local[axis], global[axis]
        )?;
        constants.push((own + axis, global[axis] as i64));
    }
    let is_constant = |index: usize| capture.has("constant", &index.to_string());
    for &(index, value) in &constants {
        head += &match is_constant(index) {
            true => format!(
                "#define KP_VALUE_{index} {value}\n#define KP_ARGUMENT_{index}(given) (KP_FIXED ? KP_VALUE_{index} : given)\n"
            ),
            false => format!("#define KP_ARGUMENT_{index}(given) given\n"),
        };
    }
    let space = Space::new(capture, global, local, constants.iter().any(|(index, _)| is_constant(*index)));
    let (x, y, z) = (format!("cdiv({}, KP_ITEMS)", global[0]), global[1], global[2]);
    let spec = format!(
        "kernel = \"{name}\"\n{}\n[qualifiers]\nwork_group = [\"none\", \"required\"]\n\n[launch]\n\
         global = [\"{y} if KP_SWAP else {x}\", \"{x} if KP_SWAP else {y}\", {z}]\n\
         local = [\"KP_Y if KP_SWAP else KP_X\", \"KP_X if KP_SWAP else KP_Y\", \"KP_Z\"]\n\n[build]\nopencl = {:?}\n\n[args]\n{}",
        space.toml(),
        capture.fact("options").split_whitespace().chain(["-w"]).collect::<Vec<_>>(),
        arguments.lines
    );
    let source = |file| capture.file(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let code =
        format!("{head}#if KP_DERIVED\n{}#else\n{}#endif\n", source("derived.cl")?, source("original.cl")?);
    // A database keeps one winner for each name of a file, and programs may share a kernel's.
    let path = capture.folder.join(format!("{name}-{:.9}.cl", capture.fact("key")));
    fs::write(path.with_extension("toml"), spec)?;
    fs::write(&path, code)?;
    let openings = space.openings(is_cpu).into_iter().map(|point| [point, vec![0]].concat()).collect();
    Ok(Written { path, openings })
}
