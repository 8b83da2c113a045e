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
