//! How one variant's work and buffers divide into rows, at one size.

use crate::format::{Cut, Variant};
use crate::plan::{Plan, Setting, count};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shape {
    /// The variant, for people.
    pub choice: String,
    pub(crate) settings: Vec<Setting>,
    pub(crate) axis: usize,
    pub(crate) rows: usize,
    /// The rows that one work-group covers.
    pub(crate) group_rows: usize,
    /// The work-groups that share one place along the axis.
    pub(crate) groups_abreast: usize,
    pub(crate) compute_units: usize,
    pub(crate) cuts: Vec<Cut<usize>>,
}

impl Shape {
    /// The shape, or why the variant cannot be split at this size.
    pub(crate) fn new(variant: &Variant, plan: &Plan) -> Result<Self, String> {
        let (Some(split), [launch]) = (&variant.split, &plan.launches[..]) else {
            return Err("its spec had no [split]; add one, and run `ktune search` again".into());
        };
        let count = |formula| count(formula, &plan.size);
        let mut cuts = Vec::new();
        for Cut { argument, is_output, row_bytes, halo: [before, after] } in &split.cuts {
            let (row_bytes, halo) = (count(row_bytes)?, [count(before)?, count(after)?]);
            cuts.push(Cut { argument: *argument, is_output: *is_output, row_bytes, halo });
        }
        let (axis, rows, group_rows) = (split.axis, count(&split.rows)?, count(&split.group_rows)?);
        let others = launch.global.iter().zip(&launch.local).enumerate().filter(|(other, _)| *other != axis);
        let groups_abreast =
            others.fold(1usize, |groups, (_, (global, local))| groups.saturating_mul(global / local));
        let shape = Shape {
            groups_abreast,
            compute_units: 1,
            choice: String::new(),
            settings: plan.settings.clone(),
            axis,
            rows,
            group_rows,
            cuts,
        };
        let groups = launch.local.get(axis).map(|local| launch.global[axis] / local);
        let is_covered = |cut: &Cut<usize>| {
            let length = shape.buffer_bytes(cut.argument);
            length.is_some() && (!cut.is_output || length == rows.checked_mul(cut.row_bytes))
        };
        if group_rows == 0 || groups != Some(rows.div_ceil(group_rows)) || !shape.cuts.iter().all(is_covered)
        {
            return Err("its [split] does not match its launch and outputs at this size".into());
        }
        Ok(shape)
    }

    /// The rows that give each compute unit a work-group.
    pub(super) fn wave_rows(&self) -> usize {
        self.compute_units.div_ceil(self.groups_abreast.max(1)).saturating_mul(self.group_rows)
    }

    /// `None` for a scalar.
    pub(crate) fn buffer_bytes(&self, argument: usize) -> Option<usize> {
        match self.settings.get(argument)? {
            Setting::Buffer { bytes, .. } => Some(*bytes),
            Setting::Scalar { .. } => None,
        }
    }

    /// What every device needs of an argument, whichever rows it takes.
    pub(super) fn uncut_bytes(&self, argument: usize, length: usize) -> Range<usize> {
        let is_cut = self.cuts.iter().any(|cut| cut.argument == argument);
        0..if is_cut { 0 } else { self.buffer_bytes(argument).unwrap_or(length) }
    }

    /// What these rows need of a buffer. The last also get whatever follows them.
    pub(super) fn cut_bytes(&self, cut: &Cut<usize>, rows: &Range<usize>) -> Range<usize> {
        let length = self.buffer_bytes(cut.argument).unwrap_or(0);
        let at = |row: usize| row.saturating_mul(cut.row_bytes).min(length);
        let end = rows.end.saturating_add(cut.halo[1]);
        at(rows.start.saturating_sub(cut.halo[0]))..if end >= self.rows { length } else { at(end) }
    }
}
