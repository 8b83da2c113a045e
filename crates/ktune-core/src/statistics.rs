//! How many runs a time needs, and how sure it is.

/// A variant's run times in milliseconds, kept sorted.
#[derive(Clone, Debug, Default)]
pub struct Samples(Vec<f64>);

/// When to stop timing.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The confidence interval's wanted half-width, as a share of the median.
    pub precision: f64,
    pub max_runs: usize,
    /// No more runs than three once they add up to this, and no more at all after 50 times as long.
    pub max_ms: f64,
}

impl Samples {
    pub fn extend(&mut self, times: impl IntoIterator<Item = f64>) {
        // A run below the timer's resolution still took time, and times are divided by.
        self.0.extend(times.into_iter().map(|time| time.max(1e-6)));
        self.0.sort_by(f64::total_cmp);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn median(&self) -> Option<f64> {
        Some((self.0.get(self.count().checked_sub(1)? / 2)? + self.0[self.count() / 2]) / 2.0)
    }

    /// The median's 95% confidence interval. It comes from order statistics, so it assumes nothing
    /// of the distribution, and needs six runs.
    pub fn interval(&self) -> Option<(f64, f64)> {
        let n = self.count();
        // The largest `k` with P(Binomial(n, 1/2) <= k) <= 2.5%; logarithms keep 2^-n in range.
        let (mut log_term, mut tail) = (-(n as f64) * 2f64.ln(), 0.0);
        let within = (0..n).take_while(|&k| {
            tail += log_term.exp();
            log_term += ((n - k) as f64 / (k + 1) as f64).ln();
            tail <= 0.025
        });
        within.last().map(|k| (self.0[k], self.0[n - 1 - k]))
    }

    /// Half the interval's width.
    pub fn error(&self) -> Option<f64> {
        self.interval().map(|(low, high)| (high - low) / 2.0)
    }

    pub fn is_precise(&self, precision: f64) -> bool {
        self.error().zip(self.median()).is_some_and(|(error, median)| error <= precision * median)
    }

    /// Noise only adds time, so the fastest run decides, with more margin the fewer there are.
    pub fn loses_to(&self, best_ms: f64) -> bool {
        match self.0[..] {
            [] => false,
            // One short run can be slow by a whole time slice of the scheduler.
            [fastest] | [fastest, _] => fastest > 3.0 * best_ms + 10.0,
            [fastest, ..] => fastest > 1.15 * best_ms,
        }
    }

    /// How many more runs to make in one go; 0 when there are enough.
    pub fn wanted(&self, effort: Effort, best_ms: Option<f64>) -> usize {
        let spent: f64 = self.0.iter().sum();
        let Some(median) = self.median() else { return 1 };
        if best_ms.is_some_and(|best| self.loses_to(best))
            || self.is_precise(effort.precision)
            || self.count() >= effort.max_runs
            || self.count() >= 3 && spent >= effort.max_ms
            || spent >= 50.0 * effort.max_ms
        {
            return 0;
        }
        batch(median, if self.count() < 3 { 3 - self.count() } else { 4 })
    }
}

/// As many of `wanted` runs as fit into 20 ms, so that a timeout or a watchdog still sees one run.
pub fn batch(run_ms: f64, wanted: usize) -> usize {
    ((20.0 / run_ms) as usize).clamp(1, wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    const EFFORT: Effort = Effort { precision: 0.01, max_runs: 31, max_ms: 1000.0 };

    fn samples(times: impl IntoIterator<Item = f64>) -> Samples {
        let mut samples = Samples::default();
        samples.extend(times);
        samples
    }

    fn runs_taken(time: impl Fn(usize) -> f64, best_ms: Option<f64>) -> usize {
        let mut taken = Samples::default();
        while let wanted @ 1.. = taken.wanted(EFFORT, best_ms) {
            taken.extend((taken.count()..taken.count() + wanted).map(&time));
        }
        taken.count()
    }

    #[test]
    fn intervals_are_those_of_the_sign_test() {
        let of = |n: u32| samples((1..=n).map(f64::from)).interval();
        assert_eq!(of(5), None);
        assert_eq!(of(6), Some((1.0, 6.0)));
        assert_eq!(of(20), Some((6.0, 15.0)));
        assert_eq!(of(100), Some((40.0, 61.0)));
        assert_eq!(of(2000), Some((956.0, 1045.0)));
    }

    #[test]
    fn noise_buys_more_runs_and_clear_losers_get_few() {
        assert_eq!(runs_taken(|_| 1.0, Some(1.0)), 7);
        assert_eq!(runs_taken(|run| 1.0 + 0.1 * (run % 5) as f64, Some(1.0)), 31);
        assert_eq!(runs_taken(|_| 2.0, Some(1.0)), 3);
        assert_eq!(runs_taken(|_| 50.0, Some(1.0)), 1);
    }

    #[test]
    fn one_slow_run_does_not_make_a_loser() {
        assert!(runs_taken(|run| if run == 0 { 8.0 } else { 1.0 }, Some(1.0)) >= 7);
        assert_eq!(samples([8.0, 1.0, 1.0]).median(), Some(1.0));
    }
}
