//! Finds the integers for which the size, or random values, would make a problem that means nothing.

use super::Model;
use super::formula::UNIT;
use kport_translate::indexing::{Bound, Polynomial, Variable};
use ktune_core::guess::{Guessed, Objection};

/// Corrects what the indices make plain, and objects to what only the user can know. Those arguments get a likely value.
pub fn settle(model: &mut Model) -> Vec<Objection> {
    let mut objections = Vec::new();
    for parameter in 0..model.guessed.len() {
        let (guessed, why) = match model.guessed[parameter] {
            Guessed::Size | Guessed::Integer(_) => model.judge_integer(parameter),
            Guessed::Buffer => model.judge_buffer(parameter),
            other => (other, None),
        };
        model.guessed[parameter] = guessed;
        objections.extend(why.map(|why| Objection { parameter, why }));
    }
    objections
}

type Verdict = (Guessed, Option<&'static str>);

fn is_position(variable: &Variable) -> bool {
    matches!(variable, Variable::Block(_))
}

impl Model<'_> {
    pub(super) fn is_size(&self, parameter: usize) -> bool {
        matches!(self.guessed[parameter], Guessed::Size | Guessed::SizeSquared)
    }

    fn judge_integer(&self, parameter: usize) -> Verdict {
        let is_own = |variable: &Variable| *variable == Variable::Argument(parameter);
        let is_other_size = |variable: &Variable| matches!(variable, Variable::Argument(other) if *other != parameter && self.is_size(*other));
        let facts = || self.accesses().flat_map(|access| &access.facts).filter(|fact| self.has(fact, is_own));
        let caps_position = |fact: &Polynomial| {
            fact.terms().any(|(factors, by)| {
                by < 0 && factors.iter().any(|&id| is_position(&self.indexing.variables[id]))
            })
        };
        let limits_threads = facts().any(|fact| caps_position(fact) && !self.has(fact, is_other_size));
        let is_size = self.is_size(parameter);
        if is_size && !limits_threads && self.is_window(&is_own) {
            return (
                Guessed::Integer(9),
                Some("is the width of a window, and as wide as the data it would mean nothing"),
            );
        }
        if is_size && self.makes_one_row(&is_own) {
            return (
                Guessed::Integer(1024),
                Some("divides a thread's index, and as large as the data it would leave one row"),
            );
        }
        let caps_thread = |fact: &Polynomial| {
            self.terms(fact).iter().all(|term| matches!(term.variable, Variable::Thread(_)))
        };
        let is_one_block =
            self.grid.iter().all(|groups| groups.at(UNIT) == 1) && self.indexing.loops.is_empty();
        if is_size && is_one_block && facts().any(|fact| caps_thread(fact) && !self.terms(fact).is_empty()) {
            return (
                Guessed::Integer(self.block[0] as i64),
                Some("counts the threads of a single block, and cannot be as large as a problem"),
            );
        }
        // A limit stands alone in its fact, as `n` does in `i * stride < n`.
        let is_limit = |fact: &Polynomial| {
            fact.terms().any(|(factors, by)| {
                by > 0
                    && self.is_product_of_arguments(factors)
                    && factors.iter().any(|&id| is_own(&self.indexing.variables[id]))
            })
        };
        if facts().any(|fact| self.indexing.parts(fact).into_iter().any(is_limit)) {
            return (self.guessed[parameter], None);
        }
        let is_named_stride = self.sketch.parameters[parameter].name.to_lowercase().contains("stride");
        match self.as_multiplier(parameter) {
            Multiplier::OfRows => (Guessed::Size, None),
            Multiplier::OfBytes(element) => (
                Guessed::Integer(1024 * element as i64),
                Some(
                    "is a row's pitch in bytes, and with a value as small as the size the rows would overlap",
                ),
            ),
            Multiplier::OfPlanes => (
                Guessed::SizeSquared,
                Some("is one of several strides in an index, which cannot all be the size"),
            ),
            Multiplier::OfElements if is_size => {
                (Guessed::Integer(1), Some("is a stride, and as large as the data it would mean nothing"))
            }
            Multiplier::OfElements => (Guessed::Integer(1), None),
            Multiplier::None if is_size && is_named_stride => {
                (Guessed::Integer(1), Some("is a stride, and as large as the data it would mean nothing"))
            }
            Multiplier::None => (self.guessed[parameter], None),
        }
    }

    fn is_product_of_arguments(&self, factors: &[usize]) -> bool {
        factors.iter().all(|&id| matches!(self.indexing.variables[id], Variable::Argument(_)))
    }

    /// Whether it ends a loop whose counter is added to the thread's position, as in `x[i + k]`.
    fn is_window(&self, is_own: &impl Fn(&Variable) -> bool) -> bool {
        let ends = |facts: &[Polynomial]| {
            facts.iter().any(|fact| self.has(fact, is_own) && !self.has(fact, is_position))
        };
        let mut loops = self.indexing.loops.iter().filter(|(_, facts)| ends(facts));
        loops.any(|&(iteration, _)| {
            self.indices().any(|index| {
                let terms = self.terms(index);
                let Some(own) = terms.iter().find(|term| term.id == iteration) else { return false };
                terms.iter().any(|term| {
                    is_position(term.variable) && term.digit == own.digit && term.stride > own.stride
                })
            })
        })
    }

    /// Whether a position that is divided by it is always below it.
    fn makes_one_row(&self, is_own: &impl Fn(&Variable) -> bool) -> bool {
        let launch = self.launch(UNIT);
        self.accesses().any(|access| {
            self.indexing.parts(&access.offset).into_iter().flat_map(Polynomial::variables).any(|id| {
                matches!(&self.indexing.variables[id], Variable::Quotient(of, by) if self.has(by, is_own) && self.has(of, is_position))
                    && self.indexing.maximum(&Polynomial::variable(id), &access.facts, &launch) == Bound::AtMost(0)
            })
        })
    }

    fn as_multiplier(&self, parameter: usize) -> Multiplier {
        let argument = |id: usize| {
            if let Variable::Argument(index) = self.indexing.variables[id] { Some(index) } else { None }
        };
        let launch = self.launch(UNIT);
        let uses = self.accesses().filter_map(|access| {
            let terms = self.terms(&access.offset);
            let has = |digit: &[usize], wanted: usize| digit.iter().any(|&id| argument(id) == Some(wanted));
            let own = terms.iter().filter(|term| has(&term.digit, parameter)).min_by_key(|term| term.digit.len())?;
            let within_row = access.offset.filter(|factors| factors.iter().all(|&id| argument(id).is_none()));
            let row_is_long = self.indexing.maximum(&within_row, &access.facts, &launch) >= Bound::AtMost(UNIT / 4);
            let has_earlier_stride = own.digit.len() == 1
                && terms.iter().any(|term| matches!(term.digit[..], [id] if argument(id).is_some_and(|other| other < parameter && self.is_size(other))));
            let counts_bytes = access.bytes > 1
                && terms.iter().any(|term| term.digit == own.digit && term.stride == 1)
                && terms.iter().all(|term| !term.digit.is_empty() || term.stride >= access.bytes.into());
            Some(match (row_is_long, has_earlier_stride) {
                (false, _) => Multiplier::OfElements,
                (true, _) if counts_bytes => Multiplier::OfBytes(access.bytes),
                (true, false) => Multiplier::OfRows,
                (true, true) => Multiplier::OfPlanes,
            })
        });
        uses.max().unwrap_or(Multiplier::None)
    }

    fn judge_buffer(&self, parameter: usize) -> Verdict {
        let is_own = |variable: &Variable| *variable == Variable::Loaded(parameter);
        if self.indexing.loops.iter().flat_map(|(_, facts)| facts).any(|fact| self.has(fact, is_own)) {
            return (
                Guessed::Indices,
                Some("holds offsets or counts for a loop, and random ones would mean nothing"),
            );
        }
        let indexed = || self.accesses().filter(|access| self.has(&access.offset, is_own));
        if indexed().any(|access| access.writes && !access.is_atomic) {
            return (
                Guessed::Indices,
                Some("says where to write, and with random values threads would overwrite each other"),
            );
        }
        let gathers =
            indexed().any(|access| !access.writes) && self.sketch.parameters[parameter].element_bytes >= 4;
        (if gathers { Guessed::Indices } else { Guessed::Buffer }, None)
    }
}

/// What an integer steps over in an index.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Multiplier {
    None,
    OfElements,
    OfRows,
    OfPlanes,
    /// The bytes of a row, whose elements have this size.
    OfBytes(u64),
}
