//! Compares the reference's outputs between devices. Each device's variants are checked against
//! its own, so a kernel that is wrong on one device in every variant would otherwise pass.

use super::Report;
use crate::worker::expected_path;
use ktune_core::data::Expected;
use std::fs;

/// Devices' maths libraries differ by more than one compiler's variants do.
const SLACK: f64 = 10.0;

pub fn warn_of_disagreement(reports: &mut [Report]) {
    let has_run = |report: &Report| report.search.error.is_none();
    for index in 0..reports.len() {
        let (earlier, report) = (&reports[..index], &reports[index]);
        let peers = earlier
            .iter()
            .filter(|other| has_run(other) && has_run(report) && other.problem == report.problem);
        let warning = peers.into_iter().find_map(|other| {
            let difference = difference(other, report)?;
            Some(format!(
                "devices disagree: its reference output differs from that of {}: {difference}",
                other.device.label()
            ))
        });
        reports[index].search.warnings.extend(warning);
    }
}

fn difference(theirs: &Report, ours: &Report) -> Option<String> {
    ours.buffers.iter().enumerate().find_map(|(index, buffer)| {
        let buffer = buffer.as_ref()?;
        let read = |report: &Report| fs::read(expected_path(&report.directory, index)).ok();
        let expected = Expected::new(read(theirs)?, &buffer.element, buffer.tolerance).loosened(SLACK);
        expected.difference(&buffer.name, &read(ours)?)
    })
}
