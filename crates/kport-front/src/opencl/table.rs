//! Reads `builtins.txt`, whose heading describes the columns.

use std::collections::HashMap;
use std::sync::LazyLock;

use kport_ir::Scalar;

#[derive(Clone, Copy)]
pub struct Row {
    pub lanes: &'static str,
    pub result: char,
    pub parameters: &'static str,
    pub spelling: &'static str,
    pub is_lanewise: bool,
    pub has_effect: bool,
}

/// What a name such as `vstore_half4_rtz` says besides the function.
pub struct Suffixes {
    pub width: Option<usize>,
    /// An index into `ROUNDING`.
    pub rounding: usize,
}

pub const ROUNDING: [&str; 4] = ["_rte", "_rtz", "_rtp", "_rtn"];

static ROWS: LazyLock<HashMap<&str, Vec<Row>>> = LazyLock::new(|| {
    let mut rows = HashMap::<_, Vec<_>>::new();
    let lines = include_str!("../../headers/opencl/builtins.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let [names, lanes, types, cuda] = line.splitn(4, " | ").collect::<Vec<_>>()[..] else {
            unreachable!("each row has four columns");
        };
        let row = Row {
            lanes,
            result: types.as_bytes()[0].into(),
            parameters: types[1..].trim(),
            spelling: cuda.trim_start_matches(['=', '!', ' ']),
            is_lanewise: !cuda.starts_with('='),
            has_effect: cuda.starts_with("=!"),
        };
        names.split(' ').for_each(|name| rows.entry(name).or_default().push(row));
    }
    rows
});

pub fn find(name: &str) -> Option<(&'static [Row], Suffixes)> {
    if let Some(rows) = ROWS.get(name) {
        return Some((rows, Suffixes { width: None, rounding: 0 }));
    }
    let (rest, rounding) = without_rounding(name);
    let (stem, width) = without_width(rest)?;
    let plain = ROWS.get(format!("{stem}#").as_str()).filter(|_| rounding.is_none());
    let rows = plain.or_else(|| ROWS.get(format!("{stem}#~").as_str()))?;
    Some((rows, Suffixes { width: Some(width), rounding: rounding.unwrap_or(0) }))
}

impl super::Program {
    /// For a built-in function of numbers alone: which arguments share the type `T`, and the types that it may be.
    pub fn builtin_overloads(name: &str) -> Option<(Vec<usize>, Vec<Scalar>)> {
        let rows = ROWS.get(name)?;
        let parameters =
            Some(rows[0].parameters).filter(|letters| !letters.contains(['P', 'Q', 'A', 'X']))?;
        let shared = parameters.match_indices('T').map(|(index, _)| index);
        Some((shared.collect(), rows.iter().flat_map(|row| lanes(row.lanes)).collect()))
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    ROWS.keys().copied()
}

pub fn without_rounding(name: &str) -> (&str, Option<usize>) {
    let mode = ROUNDING.iter().position(|suffix| name.ends_with(suffix));
    (mode.map_or(name, |_| &name[..name.len() - 4]), mode)
}

/// A name that ends in no number has a width of 1.
pub fn without_width(name: &str) -> Option<(&str, usize)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    match &name[stem.len()..] {
        "" => Some((stem, 1)),
        digits => digits
            .parse()
            .ok()
            .filter(|width| kport_syntax::opencl::WIDTHS.contains(width))
            .map(|width| (stem, width)),
    }
}

/// The lane types that the letters name, in their order.
pub fn lanes(letters: &str) -> impl Iterator<Item = Scalar> {
    use Scalar::*;
    letters.chars().flat_map(|letter| match letter {
        'Z' => vec![Int, UInt, Long, ULong, Char, UChar, Short, UShort],
        _ => {
            let index = "cCsSiIlLhfd".find(letter);
            index
                .map(|index| [Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double][index])
                .into_iter()
                .collect()
        }
    })
}
