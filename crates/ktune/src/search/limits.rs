//! How long a variant may take.

use super::Settings;
use crate::worker::COMPILE_TIMEOUT_FLAG;
use ktune_model::Trial;
use std::time::Duration;

/// Under Windows' two seconds, the shortest watchdog that drivers have.
const UNDER_WATCHDOG: Duration = Duration::from_millis(1500);
const BEFORE_ANY_TIME: Duration = Duration::from_secs(60);
const LEAST_DEFAULT: Duration = Duration::from_secs(5);

/// The limit on one run. By default it ends only what cannot possibly win.
pub fn run_limit(timeout: Option<Duration>, best_ms: Option<f64>, has_watchdog: bool) -> Duration {
    let default =
        best_ms.map_or(BEFORE_ANY_TIME, |best| Duration::from_secs_f64(best / 1e3 * 20.0).max(LEAST_DEFAULT));
    let limit = timeout.unwrap_or(default);
    if has_watchdog { limit.min(UNDER_WATCHDOG) } else { limit }
}

/// Whether an earlier run's timeout was under a shorter limit than it would get now.
pub fn deserves_more_time(trial: &Trial, settings: &Settings, has_watchdog: bool) -> bool {
    let limit = match trial.reason.contains(COMPILE_TIMEOUT_FLAG) {
        true => settings.compile_timeout,
        false => run_limit(settings.timeout, Some(0.0), has_watchdog),
    };
    trial.limit_s.is_some_and(|earlier| earlier < limit.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_display_gpu_is_stopped_before_its_watchdog_whatever_the_timeout() {
        let seconds = Duration::from_secs;
        assert_eq!(run_limit(Some(seconds(30)), None, true), UNDER_WATCHDOG);
        assert_eq!(run_limit(None, Some(1.0), true), UNDER_WATCHDOG);
        assert_eq!(run_limit(Some(seconds(1)), None, true), seconds(1));
        assert_eq!(run_limit(Some(seconds(30)), Some(1.0), false), seconds(30));
        assert_eq!(run_limit(None, Some(1.0), false), seconds(5));
        assert_eq!(run_limit(None, Some(1000.0), false), seconds(20));
    }
}
