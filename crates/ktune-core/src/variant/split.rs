//! Evaluates `[split]` for one variant, and checks it against the launch and the outputs.

use super::Plan;
use crate::error::Result;
use crate::expression::{Expression, Scope};
use crate::spec::{Role, split::Split};
use ktune_model::{Count, Cut};
use std::sync::Arc;

pub(super) fn evaluate(split: &Split, plan: &Plan, scope: &Arc<Scope>) -> Result<ktune_model::Split> {
    let count = |expression: &Expression, least| -> Result<Count> {
        Ok(Count { value: expression.count(scope, least)?, expression: expression.in_sizes(scope) })
    };
    let (rows, group_rows, step) = (count(&split.rows, 1)?, count(&split.group_rows, 1)?, &plan.steps[0]);
    let groups = (step.global[split.axis] / step.local[split.axis]) as u64;
    if groups != rows.value.div_ceil(group_rows.value) {
        let (axis, rows, each) = (split.axis, rows.value, group_rows.value);
        let why = format!(
            "the launch has {groups} work-groups along axis {axis}, which is not {rows} rows at {each} each"
        );
        return Err(split
            .place
            .place
            .error(why)
            .help("`group_rows` is the number of rows that one work-group covers"));
    }
    let mut cuts = Vec::new();
    for cut in &split.cuts {
        let Some(buffer) = &plan.buffers[cut.argument] else { continue };
        let (row, element_bytes) = (count(&cut.row, 1)?, buffer.element.bytes as u64);
        let length = buffer.bytes as u64 / element_bytes;
        if buffer.role == Role::Output && rows.value.checked_mul(row.value) != Some(length) {
            let why = format!(
                "`{}` has {length} elements, which is not {} rows of {}",
                buffer.name, rows.value, row.value
            );
            return Err(cut.row.place.error(why));
        }
        let none = || Ok(Count { expression: "0".into(), value: 0 });
        let [before, after] =
            [0, 1].map(|side| cut.halo.as_ref().map_or_else(none, |halo| count(&halo[side], 0)));
        cuts.push(Cut { buffer: buffer.name.clone(), element_bytes, row, halo: [before?, after?] });
    }
    Ok(ktune_model::Split { axis: split.axis, rows, group_rows, cuts })
}
