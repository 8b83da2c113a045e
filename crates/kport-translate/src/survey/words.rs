//! Words that need a newer OpenCL C wherever they stand in a file, and that the IR does not keep.

use kport_syntax::preprocess::Unit;
use kport_syntax::{At, SymbolSet, Token};

use super::needs::{Feature, core};

const MACROS: [(u32, &str); 2] = [
    (110, "CLK_ADDRESS_MIRRORED_REPEAT CLK_Rx CLK_RGx CLK_RGBx"),
    (200, "CLK_IMAGE_MEM_FENCE CLK_sRGB CLK_sRGBx CLK_sRGBA CLK_sBGRA CLK_ABGR"),
];
const C11_TYPES: &str = "atomic_int atomic_uint atomic_long atomic_ulong atomic_float atomic_double atomic_flag \
    atomic_intptr_t atomic_uintptr_t atomic_size_t atomic_ptrdiff_t memory_order memory_scope";

pub struct Words {
    storage_classes: Vec<(Feature, At)>,
    newer_names: Vec<(Feature, At)>,
}

impl Words {
    pub fn of(unit: &Unit) -> Self {
        Words { storage_classes: storage_classes(unit), newer_names: newer_names(unit).collect() }
    }

    /// A name is left out where the kernel needs its version anyway.
    pub fn add_to(&self, needs: &mut Vec<(Feature, At)>) {
        needs.extend_from_slice(&self.storage_classes);
        let needed = needs.iter().map(|(feature, _)| feature.version).max().unwrap_or(0);
        needs.extend(self.newer_names.iter().filter(|(name, _)| name.version > needed).cloned());
    }
}

fn own_tokens(unit: &Unit) -> impl Iterator<Item = (&Token, At)> {
    unit.tokens.iter().zip((0..).map(At)).filter(|(_, at)| !unit.is_builtin(*at))
}

/// `static` and `extern` came with 1.2, and `static` inside a function with 2.0.
fn storage_classes(unit: &Unit) -> Vec<(Feature, At)> {
    let (mut first, mut inner, mut depth) = (None, None, 0);
    for (word, at) in own_tokens(unit) {
        depth += i32::from(word.is("{")) - i32::from(word.is("}"));
        let is_in_bound = unit.tokens[..at.index()].last().is_some_and(|before| before.is("["));
        if word.is("static") && depth > 0 {
            inner.get_or_insert_with(|| (core("`static` inside a function", 200), at));
        } else if (word.is("static") || word.is("extern")) && !is_in_bound {
            first.get_or_insert_with(|| (core(format!("`{}`", word.text), 120), at));
        }
    }
    first.into_iter().chain(inner).collect()
}

/// The first use of each predefined macro and type that 1.0 lacks.
fn newer_names(unit: &Unit) -> impl Iterator<Item = (Feature, At)> {
    let (mut seen, is_among) =
        (SymbolSet::default(), |list: &str, name: &str| list.split_whitespace().any(|known| known == name));
    own_tokens(unit).filter_map(move |(token, at)| {
        let expanded =
            token.expansion.map(|index| &unit.macros[unit.expansions[index as usize].of.0 as usize]);
        let name =
            expanded.filter(|definition| definition.builtin).map_or(token.text, |definition| definition.name);
        if !seen.insert(name) {
            return None;
        }
        // Older code may have a variable of such a name, and then declares it first.
        let is_type =
            unit.tokens.get(at.index() + 1).is_some_and(|next| next.is_identifier() || next.is("*"));
        let version = match expanded {
            Some(_) => MACROS.iter().find(|(_, names)| is_among(names, &name))?.0,
            None => (is_type && is_among(C11_TYPES, &name)).then_some(200)?,
        };
        Some((core(format!("`{name}`"), version), at))
    })
}
