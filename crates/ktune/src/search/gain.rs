/// How far a variant must beat the reference to win in its place.
#[derive(Clone, Copy)]
pub struct LeastGain {
    pub speed_up: f64,
    pub saved_ms: f64,
}

impl LeastGain {
    pub fn is_met(self, reference_ms: f64, variant_ms: f64) -> bool {
        reference_ms >= self.speed_up * variant_ms && reference_ms - variant_ms >= self.saved_ms
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variant_must_gain_both_the_share_and_the_time() {
        let least = LeastGain { speed_up: 1.05, saved_ms: 0.001 };
        assert!(least.is_met(0.0139, 0.0121));
        assert!(!least.is_met(0.0060, 0.0055));
        assert!(!least.is_met(104.0, 100.0));
    }
}
