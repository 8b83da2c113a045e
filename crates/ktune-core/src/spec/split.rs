//! A spec's `[split]`: how one launch is shared among devices.

use super::table::Item;
use super::{Argument, Data, Located, Role, Step};
use crate::error::{Result, did_you_mean};
use crate::expression::Expression;

pub(crate) struct Split {
    pub axis: usize,
    pub rows: Expression,
    /// How many rows one work-group covers.
    pub group_rows: Expression,
    pub cuts: Vec<Cut>,
    pub place: Located<()>,
}

/// A buffer that is a sequence of rows.
pub(crate) struct Cut {
    /// An index into the spec's arguments.
    pub argument: usize,
    /// In elements.
    pub row: Expression,
    /// The rows before and after its own that a chunk reads.
    pub halo: Option<[Expression; 2]>,
}

pub fn read(table: Item, steps: &[Step], arguments: &[Argument], known: &[String]) -> Result<Split> {
    let table = table.only(&["axis", "rows", "group_rows", "buffers"])?;
    let [step] = steps else { return Err(table.error("only a single launch can be split, not a pipeline")) };
    let axes = step.range.len().min(step.local.len());
    let last =
        axes.checked_sub(1).ok_or_else(|| table.error("a launch that is split needs `local` or `block`"))?;
    let axis = table.read("axis", |item| {
        let axis = item.scalar()?.as_u64().map(|axis| axis as usize).filter(|&axis| axis <= last);
        axis.ok_or_else(|| item.must_be(&format!("one of the launch's axes, from 0 to {last}")))
    })?;
    let axis = axis.unwrap_or(last);
    let rows = table.get("rows").ok_or_else(|| table.must_be("a table with `rows`, as in: rows = \"n\""))?;
    let cuts = table.section("buffers")?.into_iter().map(|item| cut(item, arguments, known));
    let cuts = cuts.collect::<Result<Vec<_>>>()?;
    let is_uncut = |&(index, argument): &(usize, &Argument)| {
        role(argument) == Some(Role::Output) && cuts.iter().all(|cut| cut.argument != index)
    };
    if let Some((_, Argument { name, .. })) = arguments.iter().enumerate().find(is_uncut) {
        let help =
            format!("give the elements in each of its rows, as in: buffers = {{ {} = \"n\" }}", name.value);
        return Err(table
            .error(format!("[split] does not say how to cut the output `{}`", name.value))
            .help(help));
    }
    Ok(Split {
        axis,
        rows: rows.expression(known)?,
        group_rows: table
            .read("group_rows", |item| item.expression(known))?
            .unwrap_or(step.local[axis].clone()),
        cuts,
        place: table.located(()),
    })
}

fn cut(item: Item, arguments: &[Argument], known: &[String]) -> Result<Cut> {
    let is_named = |argument: &Argument| argument.name.value == item.key && role(argument).is_some();
    let argument = arguments.iter().position(is_named).ok_or_else(|| {
        let buffers = arguments.iter().filter(|argument| role(argument).is_some());
        let help = did_you_mean(item.key, buffers.map(|argument| &argument.name.value));
        item.error(format!("[args] has no buffer `{}`", item.key)).help(help)
    })?;
    if !item.value.is_table() {
        return Ok(Cut { argument, row: item.expression(known)?, halo: None });
    }
    let row = item.only(&["row", "halo"])?.get("row").ok_or_else(|| item.must_be("a table with `row`"))?;
    let halo = item.read("halo", |halo| match &halo.expressions(known)?[..] {
        _ if role(&arguments[argument]) != Some(Role::Input) => {
            Err(halo.error("only an input can have a halo, since another device may be writing those rows"))
        }
        [both] => Ok([both.clone(), both.clone()]),
        [before, after] => Ok([before.clone(), after.clone()]),
        _ => Err(halo.must_be("a number of rows, or [before, after]")),
    })?;
    Ok(Cut { argument, row: row.expression(known)?, halo })
}

fn role(argument: &Argument) -> Option<Role> {
    match &argument.data {
        Data::Memory(memory) => Some(memory.role),
        Data::Value(_) | Data::Sampler(_) => None,
    }
}
