//! The results so far, and the part of them that the model learns from.

use crate::strategy::Point;
use nalgebra::DVector;

/// The model's cost is cubic in this, so a long search learns from a selection.
const MOST_LESSONS: usize = 112;
const RECENT_LESSONS: usize = 32;

#[derive(Clone)]
pub struct Outcome {
    pub point: Point,
    /// Runs per millisecond; 0 for a failure.
    pub speed: f64,
}

impl Outcome {
    pub fn new(point: &[usize], time_ms: Option<f64>) -> Self {
        let time_ms = time_ms.filter(|time| *time >= 0.0);
        Outcome { point: point.to_vec(), speed: time_ms.map_or(0.0, |time| 1.0 / time.max(1e-9)) }
    }
}

#[derive(Default)]
pub struct Results {
    outcomes: Vec<Outcome>,
    /// Indices of `outcomes`, fastest first.
    ranking: Vec<usize>,
}

impl Results {
    pub fn add(&mut self, outcome: Outcome) {
        let place = self.ranking.partition_point(|&i| self.outcomes[i].speed >= outcome.speed);
        self.ranking.insert(place, self.outcomes.len());
        self.outcomes.push(outcome);
    }

    pub fn len(&self) -> usize {
        self.outcomes.len()
    }

    pub fn points(&self) -> impl Iterator<Item = &Point> {
        self.outcomes.iter().map(|outcome| &outcome.point)
    }

    pub fn leaders(&self) -> impl Iterator<Item = &Point> {
        let ranked = self.ranking.iter().map(|&i| &self.outcomes[i]);
        ranked.take_while(|o| o.speed > 0.0).map(|o| &o.point)
    }

    /// The points to learn from, fastest first, and their standardised merits.
    pub fn lessons(&self) -> (Vec<Point>, DVector<f64>) {
        let mut chosen = self.ranking.clone();
        if self.len() > MOST_LESSONS {
            let ranks = spread_ranks(self.len(), MOST_LESSONS - RECENT_LESSONS);
            chosen = ranks.into_iter().map(|rank| self.ranking[rank]).collect();
            chosen.extend(self.len() - RECENT_LESSONS..self.len());
            let speed = |i: usize| self.outcomes[i].speed;
            chosen.sort_by(|&a, &b| speed(b).total_cmp(&speed(a)).then(a.cmp(&b)));
            chosen.dedup();
        }
        let speeds: Vec<f64> = chosen.iter().map(|&i| self.outcomes[i].speed).collect();
        let points = chosen.iter().map(|&i| self.outcomes[i].point.clone());
        (points.collect(), merits(&speeds))
    }
}

/// At most `most` of the ranks below `count`: the best ones, and an even sample of the rest.
pub fn spread_ranks(count: usize, most: usize) -> Vec<usize> {
    if count <= most {
        return (0..count).collect();
    }
    let (best, rest) = (most / 2, most - most / 2);
    let sample = (0..rest).map(|i| best + i * (count - best) / rest);
    (0..best).chain(sample).collect()
}

/// Ranks ignore how slow the slowest are, and speeds tell a near miss from a distant one.
fn merits(descending_speeds: &[f64]) -> DVector<f64> {
    let count = descending_speeds.len();
    let fastest = descending_speeds[0].max(f64::MIN_POSITIVE);
    let by_rank = descending_speeds.iter().map(|speed| {
        let place = descending_speeds.partition_point(|other| other > speed);
        -((place as f64 + 0.5) / count as f64 + 0.1).ln()
    });
    // A failure counts as the slowest success, so that it does not flatten the differences.
    let floor = descending_speeds.iter().copied().rfind(|speed| *speed > 0.0).unwrap_or(0.0);
    let by_speed = descending_speeds.iter().map(|speed| speed.max(floor) / fastest);
    let standard = |values: Vec<f64>| {
        let values = DVector::from_vec(values);
        values.add_scalar(-values.mean()) / values.variance().sqrt().max(1e-6)
    };
    (standard(by_rank.collect()) + standard(by_speed.collect())) / 2.0
}
