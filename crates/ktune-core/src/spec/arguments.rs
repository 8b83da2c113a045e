//! Reads a spec's `[args]` and `[check]`.

use super::table::Item;
use super::{Argument, Data, FillSpec, Memory, Role, image};
use crate::data::Tolerance;
use crate::error::Result;

const MEMORY_KEYS: &[&str] =
    &["len", "output", "scratch", "fill", "expect", "rtol", "atol", "type", "image", "normalized"];
const FILLS: &str = "a fill is \"random\", \"range\", a number, [low, high], or a .npy file";

pub fn read(root: Item, known: &[String]) -> Result<Vec<Argument>> {
    let check =
        root.read("check", |table| tolerance(table.only(&["rtol", "atol"])?, Tolerance::default()))?;
    let items = root.section("args")?.into_iter();
    let arguments =
        items.map(|item| argument(item, known, check.unwrap_or_default())).collect::<Result<Vec<_>>>()?;
    let is_output =
        |argument: &Argument| matches!(&argument.data, Data::Memory(memory) if memory.role == Role::Output);
    if !arguments.iter().any(is_output) {
        let error =
            root.get("args").unwrap_or(root).error("no argument is an output, so variants cannot be checked");
        return Err(error.help("under [args], write one as: out = { len = \"n\", output = true }"));
    }
    Ok(arguments)
}

fn argument(item: Item, known: &[String], check: Tolerance) -> Result<Argument> {
    let data = match item.get("value") {
        _ if !item.value.is_table() => Data::Value(item.expressions(known)?),
        Some(value) => item.only(&["value", "type"]).and(value.expressions(known)).map(Data::Value)?,
        None => match item.get("sampler") {
            Some(flags) => item.only(&["sampler"]).and(image::sampler(flags)).map(Data::Sampler)?,
            None => Data::Memory(Box::new(memory(item.only(MEMORY_KEYS)?, known, check)?)),
        },
    };
    Ok(Argument { name: item.located(item.key.into()), type_name: item.read("type", Item::string)?, data })
}

fn memory(item: Item, known: &[String], check: Tolerance) -> Result<Memory> {
    let expect = item.read("expect", Item::string)?;
    let is_set = |key| item.read(key, Item::flag).map(|flag| flag == Some(true));
    let role = match (is_set("output")? || expect.is_some(), is_set("scratch")?) {
        (true, true) => return Err(item.must_be("an output or scratch, not both")),
        (true, false) => Role::Output,
        (false, true) => Role::Scratch,
        (false, false) => Role::Input,
    };
    let default = if role == Role::Input { FillSpec::Random } else { FillSpec::Poison };
    let fill = item.read("fill", |item| fill(item, known))?.unwrap_or(default);
    let (image, texels) = image::image(item, known)?.unzip();
    let len = item.read("len", |item| item.expression(known))?.or(texels);
    if len.is_none() && expect.is_none() && !matches!(fill, FillSpec::File(_)) {
        let error = item.error(format!("`{}` has no `len`", item.key));
        return Err(error.help("give its length in elements, as in: len = \"n\""));
    }
    Ok(Memory { image, len, role, fill, expect, tolerance: tolerance(item, check)? })
}

fn fill(item: Item, known: &[String]) -> Result<FillSpec> {
    let expression = |item: Item| item.expression(known).map_err(|error| error.help(FILLS));
    Ok(match (item.value.as_str(), &item.elements()[..]) {
        (Some("random"), _) => FillSpec::Random,
        (Some("range"), _) => FillSpec::Counting,
        (Some(name), _) if name.to_lowercase().ends_with(".npy") => FillSpec::File(item.string()?),
        (_, &[low, high]) => FillSpec::Between(expression(low)?, expression(high)?),
        _ => FillSpec::Constant(expression(item)?),
    })
}

fn tolerance(table: Item, inherited: Tolerance) -> Result<Tolerance> {
    let bound = |item: Item| {
        let bound = item.scalar()?.as_f64().filter(|bound| *bound >= 0.0);
        bound.ok_or_else(|| item.must_be("a number that is not negative"))
    };
    Ok(Tolerance {
        rtol: table.read("rtol", bound)?.or(inherited.rtol),
        atol: table.read("atol", bound)?.or(inherited.atol),
        covers_integers: table.get("rtol").or(table.get("atol")).is_some(),
    })
}
