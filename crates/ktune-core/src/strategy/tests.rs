use super::*;
use std::collections::HashSet;

/// A grid of `1..=size` per dimension, whose rule judges prefixes and whole points alike.
struct Grid(Vec<Dimension>, fn(&[usize]) -> bool);

fn grid(sizes: &[usize], rule: fn(&[usize]) -> bool) -> Grid {
    let dimension = |(i, &size): (usize, &usize)| Dimension {
        name: format!("p{i}"),
        values: (1..=size).map(|v| Level::Number(v as f64)).collect(),
    };
    Grid(sizes.iter().enumerate().map(dimension).collect(), rule)
}

impl Domain for Grid {
    fn dimensions(&self) -> &[Dimension] {
        &self.0
    }
    fn is_valid(&self, point: &[usize]) -> bool {
        self.1(point)
    }
    fn allows_prefix(&self, prefix: &[usize]) -> bool {
        self.1(prefix)
    }
}

/// Slower the farther from index 3; some points fail.
fn bowl(point: &[usize]) -> Option<f64> {
    let distance: usize = point.iter().map(|&i| i.abs_diff(3).pow(2)).sum();
    (distance % 7 != 5).then_some(1.0 + distance as f64)
}

/// Asks in batches, and tells each only after asking for the next.
fn search(strategy: &mut dyn Strategy, batch: usize, budget: usize) -> Vec<Point> {
    let (mut tried, mut told) = (Vec::new(), 0);
    while tried.len() < budget && !strategy.is_exhausted() {
        let before = tried.len();
        tried.extend(strategy.ask(batch.min(budget - before)));
        for point in &tried[told..before] {
            strategy.tell(point, bowl(point));
        }
        told = before;
    }
    tried
}

#[test]
fn exhaustive_order_is_fixed() {
    let domain = grid(&[2, 3], |p| p != [0, 1]);
    let tried = search(&mut *Kind::Exhaustive.start(&domain, 7, &[]), 2, 99);
    assert_eq!(tried, [[0, 0], [0, 2], [1, 0], [1, 1], [1, 2]]);
}

#[test]
fn every_strategy_tries_each_valid_point_once_and_skips_cached_ones() {
    let domain = grid(&[4, 1, 5, 3], |p| p.len() < 3 || p[0] != p[2]);
    for (kind, batch) in Kind::ALL.iter().flat_map(|k| [(k, 1), (k, 7)]) {
        let mut strategy = kind.start(&domain, 1, &[]);
        strategy.tell(&[0, 0, 1, 0], Some(2.0));
        let tried = search(&mut *strategy, batch, 999);
        let distinct: HashSet<_> = tried.iter().filter(|p| domain.is_valid(p)).collect();
        assert_eq!((tried.len(), distinct.len()), (47, 47), "{kind}");
        assert!(!distinct.contains(&vec![0, 0, 1, 0]), "{kind}");
    }
}

#[test]
fn ten_valid_points_among_a_billion_are_all_found() {
    let domain = grid(&[10; 9], |p| p.windows(2).all(|pair| pair[0] == pair[1]));
    for kind in Kind::ALL {
        let tried = search(&mut *kind.start(&domain, 1, &[]), 4, 999);
        assert_eq!(tried.len(), 10, "{kind}");
    }
}

#[test]
fn degenerate_domains_end() {
    for kind in Kind::ALL {
        let count = |domain: Grid| search(&mut *kind.start(&domain, 1, &[]), 3, 9).len();
        assert_eq!(count(grid(&[], |_| true)), 1, "{kind}");
        assert_eq!(count(grid(&[1, 1], |_| true)), 1, "{kind}");
        assert_eq!(count(grid(&[3, 0], |_| true)), 0, "{kind}");
        assert_eq!(count(grid(&[3, 3], |_| false)), 0, "{kind}");
    }
}

#[test]
fn a_seed_fixes_the_search() {
    let domain = grid(&[8; 4], |_| true);
    for kind in Kind::ALL {
        let run = |seed| search(&mut *kind.start(&domain, seed, &[]), 3, 24);
        assert_eq!(run(5), run(5), "{kind}");
        assert_eq!(run(5) == run(6), *kind == Kind::Exhaustive, "{kind}");
    }
}

#[test]
fn an_unknown_name_lists_the_strategies() {
    let message = "best".parse::<Kind>().unwrap_err().to_string();
    assert!(message.contains("`best`") && message.contains("exhaustive, random"));
}

fn median_best(kind: Kind, domain: &Grid, budget: usize) -> f64 {
    let best = |seed| {
        let tried = search(&mut *kind.start(domain, seed, &[]), 2, budget);
        tried.iter().filter_map(|point| bowl(point)).fold(f64::INFINITY, f64::min)
    };
    let mut found = [0, 1, 2].map(best);
    found.sort_by(f64::total_cmp);
    found[1]
}

#[test]
fn guided_strategies_beat_random() {
    let domain = grid(&[12; 5], |_| true);
    for (kind, budget) in [(Kind::Model, 30), (Kind::Annealing, 200), (Kind::Swarm, 200)] {
        assert!(median_best(kind, &domain, budget) < median_best(Kind::Random, &domain, budget), "{kind}");
    }
}

#[test]
fn the_model_starts_from_the_best_valid_point_of_a_prior() {
    let domain = grid(&[8; 3], |p| p != [3, 3, 3]);
    let points = [[3, 3, 3], [3, 3, 4], [0, 0, 0], [7, 7, 7], [99, 0, 0]];
    let results = points.map(|point| (point.to_vec(), bowl(&point))).to_vec();
    let all_failed = Prior { results: vec![(vec![1, 1, 1], None)] };
    let priors = [Prior { results }, all_failed, Prior::default()];
    let tried = search(&mut *Kind::Model.start(&domain, 0, &priors), 1, 8);
    assert_eq!((&tried[0], tried.len()), (&vec![3, 3, 4], 8));
}

#[test]
fn odd_times_and_values_do_not_stop_a_search() {
    let mut domain = grid(&[4, 4], |_| true);
    domain.0[0].values = [0.0, -1e308, 1e308, 0.5].map(Level::Number).to_vec();
    domain.0[1].values[..2].clone_from_slice(&[Level::Text("a".into()), Level::Bool(true)]);
    let times = [None, Some(0.0), Some(f64::NAN), Some(f64::INFINITY), Some(1.0)];
    for (kind, time) in Kind::ALL.iter().flat_map(|kind| times.map(|time| (kind, time))) {
        let (mut strategy, mut tried) = (kind.start(&domain, 0, &[]), 0);
        while !strategy.is_exhausted() {
            for point in strategy.ask(3) {
                strategy.tell(&point, time);
                tried += 1;
            }
        }
        assert_eq!(tried, 16, "{kind} {time:?}");
    }
}

#[test]
fn late_in_a_long_search_the_model_still_knows_the_leaders() {
    let domain = grid(&[12; 3], |_| true);
    let mut strategy = Kind::Model.start(&domain, 0, &[]);
    let everything = search(&mut *Kind::Exhaustive.start(&domain, 0, &[]), 64, 9999);
    for point in everything.iter().filter(|point| **point != [3, 3, 3] && point[2] < 9) {
        strategy.tell(point, bowl(point));
    }
    assert!(strategy.ask(4).contains(&vec![3, 3, 3]));
}
