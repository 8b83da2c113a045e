//! Turns a winner's expressions into formulas, and works out at which other sizes it may run.

use crate::{
    expression,
    signature::{self, Parameter, Passing},
    variant::Context,
};
use ktune_model::{Argument, ArgumentKind, Count, Launch, Origin, Winner};
use ktune_runtime::internal::{self as rt, Binding, Formula, Number, Operator, Requirement, Slot, Step};

const UNEVEN: &str = "this size does not divide evenly, and the kernel was never checked at such \
    a size; tune it at one, or embed it with `any_size` (--any-size) if it handles the remainder";

pub struct Sizing {
    names: Vec<String>,
    has_guessed_lengths: bool,
    pub tuned: Vec<i64>,
    pub requirements: Vec<Requirement>,
    pub unreadable: Option<String>,
}

impl Sizing {
    /// Starts with what the spec and the template demand.
    pub fn new(winner: &Winner) -> Self {
        let (names, tuned) = winner.problem.size.clone().into_iter().unzip();
        let mut sizing = Sizing {
            names,
            has_guessed_lengths: winner.details.has_guessed_lengths,
            tuned,
            requirements: Vec::new(),
            unreadable: None,
        };
        if winner.details.size_specific {
            sizing.forbid("its template wrote the tuned size into the source".into());
        }
        let specified = winner.details.constraints.iter().map(|rule| (rule, "its spec requires"));
        let found = winner.details.valid_sizes.iter().flatten().map(|rule| (rule, "it is wrong unless"));
        for (constraint, why) in specified.chain(found) {
            match expression::parse(constraint, &sizing.names) {
                Some(parsed) => sizing.require(parsed.formula, format!("{why} {constraint}")),
                None => sizing.cannot_evaluate(constraint),
            }
        }
        sizing
    }

    fn require(&mut self, holds: Formula, otherwise: String) {
        self.requirements.push(Requirement { holds, otherwise });
    }

    pub fn forbid(&mut self, why: String) {
        self.require(Formula::constant(0.0), why);
    }

    fn cannot_evaluate(&mut self, text: &str) {
        self.forbid(format!("the runtime cannot evaluate `{text}`"));
        self.unreadable = Some(text.into());
    }

    /// `text` times `factor`, trusted only if, rounded up to a `multiple`, it gives what the
    /// tuner got. Otherwise that number serves, at the tuned size alone.
    fn formula(&mut self, text: &str, factor: u64, when_tuned: u64, multiple: u64) -> Formula {
        let scale = |formula: Formula| match factor {
            1 => formula,
            _ => formula.apply(Operator::Multiply, Formula::constant(factor as f64)),
        };
        let parsed = expression::parse(text, &self.names).map(|parsed| scale(parsed.formula));
        let rounded = |formula: &Formula| formula.count(&self.tuned)?.checked_next_multiple_of(multiple);
        parsed.filter(|formula| rounded(formula) == Some(when_tuned)).unwrap_or_else(|| {
            if !(text.is_empty() && when_tuned == 0) {
                self.cannot_evaluate(text);
            }
            Formula::constant(when_tuned as f64)
        })
    }

    fn global(&mut self, launch: &Launch, any_size: bool) -> Vec<Formula> {
        let mut formulas = Vec::new();
        for (axis, &when_tuned) in launch.global.iter().enumerate() {
            let text = launch.global_expressions.get(axis).map_or("", String::as_str);
            let local = launch.local.get(axis).copied().unwrap_or(1);
            let formula = self.formula(text, 1, when_tuned, local);
            if !any_size {
                self.keep_divisions_even(text);
                self.keep_even(formula.clone().apply(Operator::Remainder, Formula::constant(local as f64)));
            }
            formulas.push(formula);
        }
        formulas
    }

    fn keep_divisions_even(&mut self, text: &str) {
        for remainder in expression::parse(text, &self.names).map_or(Vec::new(), |parsed| parsed.remainders) {
            self.keep_even(remainder);
        }
    }

    /// A division that came out even when tuned has not shown that the kernel handles a remainder.
    fn keep_even(&mut self, remainder: Formula) {
        if remainder.value(&self.tuned) == Some(0.0) {
            self.require(remainder.apply(Operator::Equal, Formula::constant(0.0)), UNEVEN.into());
        }
    }

    pub fn slot(&mut self, argument: &Argument, context: &Context) -> Slot {
        let name = argument.name.clone();
        if argument.kind == ArgumentKind::Scalar {
            return Slot::Scalar { name, expected: self.expected(argument, context) };
        }
        let bytes = if self.has_guessed_lengths { Formula::constant(0.0) } else { self.bytes(argument) };
        Slot::Buffer { name, bytes }
    }

    fn bytes(&mut self, argument: &Argument) -> Formula {
        self.formula(&argument.expression, argument.type_bytes, argument.bytes, 1)
    }

    pub fn launch(
        &mut self,
        winner: &Winner,
        launch: &Launch,
        passed: &[Argument],
        any_size: bool,
    ) -> Result<rt::Launch, String> {
        let mut bindings = Vec::new();
        for argument in &launch.arguments {
            if argument.kind == ArgumentKind::Scalar && !any_size {
                self.keep_divisions_even(&argument.expression);
            }
            let name = signature::passed_as(winner, launch, argument);
            let index = passed.iter().position(|known| Some(&known.name) == name);
            bindings.push(match (index, launch.scalars.get(&argument.name)) {
                (Some(index), _)
                    if argument.kind == ArgumentKind::Scalar
                        && passed[index].type_name != argument.type_name =>
                {
                    let Argument { name, type_name, .. } = &passed[index];
                    return Err(format!(
                        "its steps take `{name}` as both `{type_name}` and `{}`; give it one type",
                        argument.type_name
                    ));
                }
                (Some(index), _) => Binding::Passed(index),
                (None, Some(Origin::Step(when_tuned))) => self.computed(argument, when_tuned),
                _ if argument.kind == ArgumentKind::Local => Binding::Local(self.bytes(argument)),
                _ => return Err(format!("nothing gives its step's `{}` a value", argument.name)),
            });
        }
        Ok(rt::Launch {
            name: launch.kernel.clone(),
            entry: launch.entry.clone(),
            global: self.global(launch, any_size),
            local: launch.local.clone(),
            shared_bytes: self.formula(&launch.shared_expression, 1, launch.shared_bytes, 1),
            bindings,
        })
    }

    /// A step's own scalar. Its formula is trusted only if it gives the bytes that the tuner got.
    fn computed(&mut self, argument: &Argument, when_tuned: &[u8]) -> Binding {
        let mut words = argument.expression.split(|c: char| !c.is_alphanumeric() && c != '_');
        if words.any(|word| self.names.iter().any(|name| name == word)) {
            let scalar = Parameter::of(argument).filter(|parameter| parameter.passing == Passing::Scalar);
            let number =
                scalar.and_then(|parameter| parameter.element).map(|element| match element.is_integer {
                    true if element.rust.starts_with('i') => Number::Signed(element.bytes as u8),
                    true => Number::Unsigned(element.bytes as u8),
                    false => Number::Real(element.bytes as u8),
                });
            if let (Some(number), Some(parsed)) =
                (number, expression::parse(&argument.expression, &self.names))
                && parsed.formula.value(&self.tuned).and_then(|value| number.encode(value)).as_deref()
                    == Some(when_tuned)
            {
                return Binding::Computed(parsed.formula, number);
            }
            self.cannot_evaluate(&argument.expression);
        }
        Binding::Constant(when_tuned.into())
    }

    pub fn split(&mut self, split: &ktune_model::Split, passed: &[Argument]) -> rt::Split {
        let mut count = |count: &Count, factor: u64| {
            self.formula(&count.expression, factor, count.value.saturating_mul(factor), 1)
        };
        let mut cuts = Vec::new();
        for cut in &split.cuts {
            for (index, argument) in passed
                .iter()
                .enumerate()
                .filter(|(_, argument)| argument.buffer.as_ref() == Some(&cut.buffer))
            {
                let (row_bytes, halo) =
                    (count(&cut.row, cut.element_bytes), cut.halo.each_ref().map(|rows| count(rows, 1)));
                cuts.push(rt::Cut { argument: index, is_output: argument.is_output, row_bytes, halo });
            }
        }
        rt::Split {
            axis: split.axis,
            rows: count(&split.rows, 1),
            group_rows: count(&split.group_rows, 1),
            cuts,
        }
    }

    /// The value of an integer that the application may not choose freely.
    fn expected(&self, argument: &Argument, context: &Context) -> Option<Formula> {
        Parameter::of(argument).filter(Parameter::is_integer)?;
        let formula = expression::parse(&argument.expression, &self.names)?.formula;
        formula.value(&self.tuned).filter(|value| value.fract() == 0.0)?;
        let mut others = context.rivals.iter().flat_map(|winner| signature::passed(winner));
        let varies =
            others.any(|other| other.name == argument.name && other.expression != argument.expression);
        (varies || formula.0.iter().any(|step| matches!(step, Step::Size(_)))).then_some(formula)
    }
}
