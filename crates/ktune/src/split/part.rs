//! Which devices take part in a run, and with which variants.

use super::Job;
use crate::{devices::Found, kernel};
use anyhow::{Context, Result};
use ktune_core::{Shard, Space, Variant};
use ktune_db::{Database, Filter};
use ktune_model::{Device, Params, Problem, Size, Status, Winner};

pub struct Part {
    pub device: Found,
    pub problem: Problem,
    pub params: Params,
    /// Whether the variant won on this device, or else is the reference configuration.
    pub is_tuned: bool,
    /// How long it took when it won at this very size.
    time_ms: Option<f64>,
    pub variant: Variant,
}

/// Never empty.
pub fn choose(job: &Job, devices: Vec<Found>, is_named: impl Fn(&Found) -> bool) -> Result<Vec<Part>> {
    let database = job.database.exists().then(|| Database::open_read_only(job.database)).transpose()?;
    let parts = devices.into_iter().map(|device| {
        let label = device.label();
        Part::new(job, device, database.as_ref()).with_context(|| label)
    });
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    let preference =
        |part: &Part| (!is_named(&part.device), !part.is_tuned, part.time_ms.unwrap_or(f64::MAX).to_bits());
    parts.sort_by_key(preference);
    let driver =
        |part: &Part| (part.device.info.identity.platform.clone(), part.device.info.identity.driver.clone());
    let mut chosen: Vec<Part> = Vec::new();
    for part in parts {
        let info = &part.device.info;
        // Sub-devices, and equal cards without ids, seem to share hardware; but they share a driver too.
        let is_twin =
            |other: &Part| other.device.info.shares_hardware_with(info) && driver(other) != driver(&part);
        if is_named(&part.device) || !chosen.iter().any(is_twin) {
            chosen.push(part);
        }
    }
    chosen.sort_by(|a, b| a.device.id.cmp(&b.device.id));
    Ok(chosen)
}

impl Part {
    /// Takes the device's winner at the nearest size, or the whole device's for a sub-device.
    fn new(job: &Job, device: Found, database: Option<&Database>) -> Result<Self> {
        let instance = kernel::instance(job.project, &job.size, &device.info)?;
        let (space, problem, identity) =
            (Space::new(&instance, Shard::WHOLE)?, &instance.problem, &device.info.identity);
        let filter = Filter { kernel: Some(&problem.kernel), ..Filter::default() };
        let (winners, mut faults) = match database {
            Some(database) => (database.winners(filter)?, database.trials(filter)?),
            None => Default::default(),
        };
        // Results of other code do not count.
        let is_ours = |of: &Problem, on: &Device| {
            of.has_code_of(problem)
                && (on.api, &on.platform) == (identity.api, &identity.platform)
                && [&identity.name[..], device.info.name_of_whole()].contains(&&on.name[..])
        };
        faults.retain(|trial| {
            matches!(trial.status, Status::Wrong | Status::OutOfBounds | Status::Crash)
                && is_ours(&trial.problem, &trial.device)
        });
        // One that misbehaved here runs only as it was checked.
        let is_sound = |winner: &Winner| {
            (&winner.problem.size, &winner.device) == (&job.size, identity)
                || faults.iter().all(|trial| trial.params != winner.params)
        };
        let mut winners: Vec<_> = winners
            .iter()
            .filter(|winner| is_ours(&winner.problem, &winner.device) && is_sound(winner))
            .collect();
        winners.sort_by_key(|winner| {
            (winner.device != *identity, size_ratio(&winner.problem.size, &job.size).to_bits())
        });
        let won = winners.into_iter().find_map(|winner| {
            let point = space.point_of(&winner.params).filter(|point| space.allows(point))?;
            Some((winner, instance.variant(&point).ok()?, point))
        });
        let (is_tuned, time_ms) = (
            won.is_some(),
            won.as_ref().filter(|won| won.0.problem.size == job.size).map(|won| won.0.time_ms),
        );
        let (variant, point) = match won {
            Some((_, variant, point)) => (variant, point),
            None => {
                (instance.variant(&space.reference()).map_err(ktune_core::Error::from)?, space.reference())
            }
        };
        Ok(Part {
            problem: problem.clone(),
            params: instance.params(&point),
            device,
            is_tuned,
            time_ms,
            variant,
        })
    }
}

fn size_ratio(a: &Size, b: &Size) -> f64 {
    a.values().zip(b.values()).map(|(&a, &b)| a.max(b).max(1) as f64 / a.min(b).max(1) as f64).product()
}
