//! How winners do on the devices that they did not win on.

use ktune_model::{Device, Problem, Status, Trial, Winner};
use std::collections::BTreeMap;

/// A variant that does not run on a device counts as this many times slower than its best.
const FAILURE_SLOWDOWN: f64 = 1000.0;

/// Puts first the winner with the least geometric mean slowdown over all devices and sizes.
/// Where it was not tried, it counts as the median variant there.
pub fn sort(winners: &mut [&Winner], trials: &[Trial]) {
    let mut searches: BTreeMap<(&Problem, &Device), Vec<&Trial>> = BTreeMap::new();
    for trial in trials.iter().filter(|trial| trial.problem.has_code_of(&winners[0].problem)) {
        searches.entry((&trial.problem, &trial.device)).or_default().push(trial);
    }
    winners.sort_by_cached_key(|winner| {
        let slowdowns = searches.values().filter_map(|trials| slowdown(winner, trials));
        // Rounded, so that the last bit of a logarithm cannot change a build.
        let score = (slowdowns.map(f64::ln).sum::<f64>() * 1e6).round() as i64;
        (score, winner.device.clone(), winner.problem.size.clone())
    });
}

/// The trials in which the winner's parameters gave a wrong result or crashed.
pub fn misbehaviour<'a>(winner: &'a Winner, trials: &'a [Trial]) -> impl Iterator<Item = &'a Trial> {
    trials.iter().filter(move |trial| {
        matches!(trial.status, Status::Wrong | Status::OutOfBounds | Status::Crash)
            && trial.problem.has_code_of(&winner.problem)
            && trial.params == winner.params
    })
}

fn slowdown(winner: &Winner, trials: &[&Trial]) -> Option<f64> {
    let mut times: Vec<f64> = trials.iter().filter_map(|trial| trial.time_ms).collect();
    times.sort_by(f64::total_cmp);
    let best = times.first()?.max(1e-9);
    Some(match trials.iter().find(|trial| trial.params == winner.params) {
        Some(trial) => trial.time_ms.map_or(FAILURE_SLOWDOWN, |time| time.max(best) / best),
        None => times[times.len() / 2].max(best) / best,
    })
}
