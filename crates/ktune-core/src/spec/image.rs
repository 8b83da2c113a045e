//! Images and samplers in `[args]`.

use super::table::Item;
use crate::error::{Result, did_you_mean};
use crate::expression::Expression;

#[derive(Debug)]
pub(crate) struct Image {
    /// In texels, along one to three axes.
    pub size: Vec<Expression>,
    /// Whether integer channels are read and written as floats from 0 or -1 to 1.
    pub is_normalized: bool,
}

/// OpenCL C's flags, with their values.
const SAMPLER_FLAGS: [(&str, u32); 9] = [
    ("CLK_NORMALIZED_COORDS_FALSE", 0),
    ("CLK_NORMALIZED_COORDS_TRUE", 1),
    ("CLK_ADDRESS_NONE", 0),
    ("CLK_ADDRESS_CLAMP_TO_EDGE", 2),
    ("CLK_ADDRESS_CLAMP", 4),
    ("CLK_ADDRESS_REPEAT", 6),
    ("CLK_ADDRESS_MIRRORED_REPEAT", 8),
    ("CLK_FILTER_NEAREST", 0x10),
    ("CLK_FILTER_LINEAR", 0x20),
];

/// The image that an argument's table describes, if any, and its number of texels.
pub(super) fn image(table: Item, known: &[String]) -> Result<Option<(Image, Expression)>> {
    let Some(item) = table.get("image") else {
        return table
            .get("normalized")
            .map_or(Ok(None), |key| Err(key.error("`normalized` applies to an `image`")));
    };
    let size = item.expressions(known)?;
    if !(1..=3).contains(&size.len()) {
        return Err(item.must_be("one to three sizes, as in [\"width\", \"height\"]"));
    }
    if let Some(len) = table.get("len") {
        return Err(len.error("an image has a size, and so no `len`"));
    }
    let factors: Vec<_> = size.iter().map(|length| format!("({})", length.text)).collect();
    let texels = Expression::new(&factors.join(" * "), item.place(), known)?;
    Ok(Some((Image { size, is_normalized: table.read("normalized", Item::flag)? == Some(true) }, texels)))
}

pub(super) fn sampler(item: Item) -> Result<u32> {
    let (text, mut flags, mut groups) = (item.string()?.value, 0, Vec::new());
    for word in text.split('|').map(str::trim) {
        let unknown = || {
            item.error(format!("`{word}` is not a sampler's flag"))
                .help(did_you_mean(word, SAMPLER_FLAGS.map(|(name, _)| name)))
        };
        flags |= SAMPLER_FLAGS.iter().find(|(name, _)| *name == word).ok_or_else(unknown)?.1;
        let group = word.split('_').nth(1);
        if groups.contains(&group) {
            return Err(item.error(format!("`{word}` contradicts an earlier flag")));
        }
        groups.push(group);
    }
    if matches!(flags & 15, 6 | 8) {
        return Err(item
            .error("repeating needs normalised coordinates")
            .help("add CLK_NORMALIZED_COORDS_TRUE"));
    }
    Ok(flags)
}
