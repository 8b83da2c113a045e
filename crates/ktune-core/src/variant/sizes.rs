//! The same problem at smaller sizes, for checking a variant where the tolerance hides less.
//!
//! A kernel may rely on what is true of the tuned size: that a tile divides it, that it is a power of two, or that it
//! is two more than one. A small size therefore leaves the same remainder as the tuned one, modulo a number that grows
//! from one size to the next. It is as awkward as the tuned size, and no more:
//!
//! | Tuned | Smaller sizes |
//! |---|---|
//! | 100003 | 35, 163, 675, 1699, 5795, ... |
//! | 4096 | 32, 64, 128, 256, ... |
//! | 1000000 | 80, 160, 320, 1600, 8000, ... |

use super::{Instance, Variant, size_values};
use crate::expression::Expression;
use crate::space::{Shard, Space};
use crate::spec::{Binding, Data};
use ktune_model::{Problem, Size};

const ODD_PRIMES: [i64; 5] = [3, 5, 7, 11, 13];
const LEAST_MODULUS: i64 = 32;

/// Whether a launch whose work-groups were all full when tuned may now be rounded up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Groups {
    AsTuned,
    MayBePartial,
}

impl<'a> Instance<'a> {
    /// The sizes that do not follow from others by their defaults.
    pub fn free_sizes(&self) -> Size {
        let mut free = self.problem.size.clone();
        for (name, _) in self.project.spec.sizes.iter().filter(|(_, default)| !default.names.is_empty()) {
            let mut without = free.clone();
            without.remove(name);
            if self.project.size(&without).is_ok_and(|size| size == self.problem.size) {
                free = without;
            }
        }
        free
    }

    /// Values for [`Instance::free_sizes`], in rising order. The tuned ones are not among them.
    pub fn smaller_sizes(&self) -> Vec<Size> {
        let values = self.project.spec.params.iter().flat_map(|param| &param.values);
        let values: Vec<i64> = values.filter_map(|value| value.as_i64()).filter(|&value| value > 0).collect();
        // A variant may work in threes or fives, whether or not they divide the tuned size.
        let tile_primes = [3, 5].into_iter().filter(|prime| values.iter().any(|value| value % prime == 0));
        let (tuned, tile_factor) = (self.free_sizes(), tile_primes.product());
        let mut sizes: Vec<Size> = (0..48)
            .map(|step| {
                tuned.iter().map(|(name, &n)| (name.clone(), smaller(n, tile_factor, step))).collect()
            })
            .take_while(|size| *size != tuned)
            .collect();
        sizes.dedup();
        sizes
    }

    /// This problem at other free sizes, unless the spec rules them out for the reference or for `point`. It does
    /// so by a constraint, or by a division that came out even when tuned and would not now.
    pub fn resized(&self, free_sizes: &Size, point: &[usize], groups: Groups) -> Option<Self> {
        let size = self.project.size(free_sizes).ok()?;
        let mut resized = Self {
            sizes: size_values(&size),
            problem: Problem { size, ..self.problem.clone() },
            baseline: Vec::new(),
            ..self.clone()
        };
        let stays_even = |point: &[usize]| {
            let [before, after] = [self, &resized].map(|instance| instance.even_divisions(point, groups));
            let mut pairs = before.into_iter().zip(after);
            pairs.all(|(was_even, is_even)| is_even || !was_even)
        };
        let is_allowed = stays_even(point)
            && stays_even(&vec![0; point.len()])
            && Space::new(&resized, Shard::WHOLE).is_ok_and(|space| space.allows(point));
        (is_allowed && resized.settle_baseline().is_ok()).then_some(resized)
    }

    /// The variant whose output counts as right.
    pub fn standard(&self) -> Option<Variant> {
        self.reference_kernel().ok()?.or_else(|| self.variant(&vec![0; self.values.len()]).ok())
    }

    /// For each division in the spec, whether it leaves no remainder.
    fn even_divisions(&self, point: &[usize], groups: Groups) -> Vec<bool> {
        let (spec, scope) = (&self.project.spec, self.scope(point));
        let mut expressions: Vec<&Expression> = Vec::new();
        let mut verdicts = Vec::new();
        for step in spec.steps.iter().chain(spec.reference.iter().map(|reference| &reference.step)) {
            for (range, local) in step
                .range
                .iter()
                .zip(&step.local)
                .filter(|_| !step.counts_groups && groups == Groups::AsTuned)
            {
                let counts = range.count(&scope, 1).ok().zip(local.count(&scope, 1).ok());
                verdicts.push(counts.is_some_and(|(range, local)| range % local == 0));
            }
            expressions.extend(&step.range);
            for (_, binding) in &step.bindings {
                expressions.extend(if let Binding::Value(fields) = binding { &fields[..] } else { &[] });
            }
        }
        for argument in &spec.arguments {
            match &argument.data {
                Data::Value(fields) => expressions.extend(fields),
                Data::Memory(memory) => expressions.extend(&memory.len),
                Data::Sampler(_) => {}
            }
        }
        expressions.extend(spec.sizes.iter().map(|(_, default)| default));
        verdicts.extend(expressions.into_iter().map(|expression| expression.divides_evenly(&scope)));
        verdicts
    }
}

/// The stand-in for `n` at one step of the ladder, or `n` itself once that is not much larger.
fn smaller(n: i64, tile_factor: i64, step: usize) -> i64 {
    if n < 2 * LEAST_MODULUS {
        return n;
    }
    let with_odd_primes = |modulus: i64| {
        let lacks = |modulus: i64, prime: i64| n % (prime * power_in(modulus, prime)) == 0;
        ODD_PRIMES.into_iter().fold(modulus, |m, prime| if lacks(m, prime) { m * prime } else { m })
    };
    // The odd primes of `n` join in at every other doubling, so that its small divisors come first.
    let mut modulus = with_odd_primes(16);
    modulus *= [3, 5].iter().filter(|&prime| tile_factor % prime == 0 && n % prime != 0).product::<i64>();
    modulus = modulus.max(LEAST_MODULUS);
    for doubling in 0..step {
        if modulus > n.min(1 << 40) {
            return n;
        }
        modulus = if doubling % 3 == 2 { with_odd_primes(modulus) } else { 2 * modulus };
    }
    let remainder = n % modulus;
    let small = if 2 * remainder < modulus { remainder + modulus } else { remainder };
    if small > n - n / 3 { n } else { small }
}

/// The largest power of `prime` that divides `number`.
fn power_in(number: i64, prime: i64) -> i64 {
    if number % prime == 0 { prime * power_in(number / prime, prime) } else { 1 }
}

#[test]
fn small_sizes_divide_as_the_tuned_one_does() {
    let ladder = |n: i64| {
        let mut sizes: Vec<_> =
            (0..48).map(|step| smaller(n, 1, step)).take_while(|&small| small != n).collect();
        sizes.dedup();
        sizes
    };
    assert_eq!(ladder(100003)[..5], [35, 163, 675, 1699, 5795]);
    assert_eq!(ladder(4096), [32, 64, 128, 256, 512, 1024, 2048]);
    assert_eq!(ladder(1_000_000)[..5], [80, 160, 320, 1600, 8000]);
    assert!(ladder(1026).iter().all(|small| small % 16 == 2));
    assert!(ladder(3 << 20).iter().all(|small| small % 48 == 0));
    assert!(ladder(7).is_empty() && ladder(i64::MAX).is_sorted());
}
