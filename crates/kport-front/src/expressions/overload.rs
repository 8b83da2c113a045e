//! Overload resolution.

use std::cmp::Ordering;

use crate::expressions::convert::{Cost, Rank};
use crate::expressions::value::{Operand, Value};
use crate::templates::deduce::Deduction;
use crate::templates::template::distribute;
use crate::*;

/// One declaration of a function.
#[derive(Clone)]
pub struct Callable {
    pub declaration: Rc<ast::Function>,
    pub scope: ScopeId,
}

impl Callable {
    pub fn head(&self) -> &[ast::TemplateParameter] {
        self.declaration.templates.last().map_or(&[], |head| head)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.declaration.name.last().name == name
    }

    fn has_pack(&self) -> bool {
        self.declaration.signature.parameters.iter().any(|parameter| parameter.pack.is_some())
    }

    pub fn has_body(&self) -> bool {
        matches!(self.declaration.definition, ast::Definition::Body(_))
    }

    /// `= default` or `= delete`
    pub fn is_implicit(&self) -> bool {
        matches!(self.declaration.definition, ast::Definition::Defaulted | ast::Definition::Deleted)
    }

    pub fn is_specialization(&self) -> bool {
        self.declaration.templates.last().is_some_and(|head| head.is_empty())
    }

    pub fn runs_on_device(&self) -> bool {
        let attributes = &self.declaration.attributes;
        attributes.device
            || attributes.kernel
            || attributes.is_constexpr
            || attributes.spelling.is_some()
            || self.is_implicit()
    }
}

#[derive(Clone)]
pub struct Overloads {
    pub name: Symbol,
    pub callables: Vec<Callable>,
    /// The template arguments that were written out.
    pub arguments: Option<Vec<Argument>>,
    pub qualified: bool,
}

impl Overloads {
    pub fn of(callables: Vec<Callable>) -> Self {
        let name = callables.first().map_or_else(Symbol::default, |first| first.declaration.name.last().name);
        Overloads { name, callables, arguments: None, qualified: true }
    }
}

/// A function with its template arguments settled.
#[derive(Clone)]
pub struct Candidate {
    pub callable: Callable,
    pub arguments: Vec<Argument>,
    /// Where its template parameters are bound.
    pub scope: ScopeId,
    /// Each parameter's type, and which written parameter it is or comes from.
    pub parameters: Vec<(Type, usize)>,
    /// One for the object, if there is one, and one for each argument.
    pub costs: Vec<Cost>,
    /// Why part of its signature is not known. The costs are then the least that they could be.
    pub doubt: Option<Box<Diagnostic>>,
}

impl Front<'_> {
    /// The best function for these arguments, or `None` if none fits.
    pub(crate) fn choose(
        &mut self,
        overloads: &Overloads,
        object: Option<&Value>,
        operands: &[Operand],
        allow_user: bool,
        at: At,
    ) -> Result<Option<Candidate>> {
        let mut candidates = Vec::new();
        self.gather(overloads, object, operands, allow_user, &mut candidates)?;
        self.best(candidates, overloads.name, at)
    }

    pub(crate) fn gather(
        &mut self,
        overloads: &Overloads,
        object: Option<&Value>,
        operands: &[Operand],
        allow_user: bool,
        into: &mut Vec<Candidate>,
    ) -> Result<()> {
        for callable in &overloads.callables {
            let name = callable.declaration.name.last().name;
            let substituted = self.while_substituting(Some(name), |front| {
                front.substitute(callable, overloads.arguments.as_deref(), operands)
            });
            let Some(mut candidate) = substituted? else { continue };
            if self.price(&mut candidate, object, operands, allow_user)?.is_some() {
                into.push(candidate);
            }
        }
        Ok(())
    }

    /// The function with these template arguments, if all of its signature is known.
    pub(crate) fn candidate(
        &mut self,
        callable: &Callable,
        written: Option<&[Argument]>,
        operands: &[Operand],
    ) -> Result<Option<Candidate>> {
        Ok(self.substitute(callable, written, operands)?.filter(|candidate| candidate.doubt.is_none()))
    }

    /// Deduces and substitutes the template arguments.
    fn substitute(
        &mut self,
        callable: &Callable,
        written: Option<&[Argument]>,
        operands: &[Operand],
    ) -> Result<Option<Candidate>> {
        let (signature, head, at) =
            (&callable.declaration.signature, callable.head(), callable.declaration.name.at);
        let unread = if let ast::Type::Unread(error) = &signature.result { Some(error) } else { None };
        if operands.len() > signature.parameters.len() && !signature.variadic && !callable.has_pack()
            || head.is_empty() && written.is_some() && unread.is_none()
        {
            return Ok(None);
        }
        let mut candidate = Candidate {
            callable: callable.clone(),
            arguments: Vec::new(),
            scope: callable.scope,
            parameters: Vec::new(),
            costs: Vec::new(),
            doubt: None,
        };
        let mut deduced = Vec::new();
        if !head.is_empty() {
            let Some(given) = distribute(head, written.unwrap_or_default().to_vec()) else { return Ok(None) };
            let mut deduction = Deduction::starting_from(head, callable.scope, given);
            if !self.deduce_from_call(signature, operands, &mut deduction) {
                return Ok(None);
            }
            deduced = deduction.found;
        }
        let mut resolve = || -> Result<()> {
            if !head.is_empty() {
                (candidate.scope, candidate.arguments) =
                    self.bind_arguments(head, callable.scope, std::mem::take(&mut deduced), at)?;
            }
            candidate.parameters = self.parameter_types(callable, candidate.scope)?;
            if let Some(constraint) = &signature.constraint {
                self.in_signature(&candidate, |front| front.require_constraints([constraint]))?;
            }
            if unread.is_some() || !head.is_empty() && !deduce::is_deduced(&signature.result) {
                self.written_result_type(&candidate)?;
            }
            Ok(())
        };
        Ok(match resolve() {
            Ok(()) => Some(candidate),
            Err(error) if error.fatal && callable.declaration.attributes.kernel && !head.is_empty() => {
                return Err(error);
            }
            Err(error)
                if (error.fatal || error.doubtful) && callable.runs_on_device() && !self.frame.on_host =>
            {
                Some(self.doubtful_candidate(candidate, error))
            }
            Err(_) => None,
        })
    }

    pub(crate) fn deduce_from_call(
        &mut self,
        signature: &ast::Signature,
        operands: &[Operand],
        deduction: &mut Deduction,
    ) -> bool {
        signature.parameters.iter().enumerate().all(|(index, parameter)| match operands.get(index) {
            Some(_) if parameter.pack.is_some() => {
                self.deduce_pack(&operands[index..], deduction, |front, operand, deduction| {
                    front.deduce_from_operand(&parameter.ty, operand, deduction)
                })
            }
            Some(operand) => self.deduce_from_operand(&parameter.ty, operand, deduction),
            None => true,
        })
    }

    pub(crate) fn parameter_types(
        &mut self,
        callable: &Callable,
        scope: ScopeId,
    ) -> Result<Vec<(Type, usize)>> {
        let key = (callable.declaration.name.at, scope);
        if let Some(known) = self.parameter_types.get(&key) {
            return Ok(known.clone());
        }
        // Host functions take types from headers that were skipped.
        let is_tolerant = !callable.runs_on_device() && (self.frame.on_host || callable.head().is_empty());
        let types = self.parameter_types_or_void(callable, scope, is_tolerant)?;
        if scope == callable.scope {
            self.parameter_types.insert(key, types.clone());
        }
        Ok(types)
    }

    /// With `tolerant`, `void` stands for each type that does not resolve.
    pub(crate) fn parameter_types_or_void(
        &mut self,
        callable: &Callable,
        scope: ScopeId,
        tolerant: bool,
    ) -> Result<Vec<(Type, usize)>> {
        self.detached(scope, callable.declaration.name.at, |front| {
            let mut types = Vec::new();
            for (index, parameter) in callable.declaration.signature.parameters.iter().enumerate() {
                let one = |front: &mut Self| {
                    let ty = front
                        .resolve_type(&parameter.ty, parameter.at)
                        .or_else(|error| if tolerant { Ok(Type::void()) } else { Err(error) })?;
                    Ok((if ty.is_array() { ty.decayed() } else { ty }, index))
                };
                match parameter.pack {
                    Some(pattern) => types.extend(front.expand(pattern, one)?),
                    None => types.push(one(front)?),
                }
            }
            Ok(types)
        })
    }

    pub(crate) fn is_explicit(&mut self, candidate: &Candidate) -> bool {
        let attributes = &candidate.callable.declaration.attributes;
        let holds = |condition: &Rc<ast::Expr>| {
            self.detached(candidate.scope, condition.at, |front| front.constant_condition(condition))
                .unwrap_or(true)
        };
        attributes.is_explicit || attributes.explicit_if.as_ref().is_some_and(holds)
    }

    /// Fills in the costs; `None` if an argument does not fit.
    fn price(
        &mut self,
        candidate: &mut Candidate,
        object: Option<&Value>,
        operands: &[Operand],
        allow_user: bool,
    ) -> Result<Option<()>> {
        let signature = candidate.callable.declaration.signature.clone();
        let is_open = candidate.doubt.is_some() && candidate.callable.has_pack();
        let missing = candidate
            .parameters
            .get(operands.len())
            .is_some_and(|(_, written)| signature.parameters[*written].default.is_none());
        if (missing || operands.len() > candidate.parameters.len() && !signature.variadic) && !is_open {
            return Ok(None);
        }
        if let Some(object) = object {
            let (has, takes) = (object.ty().qualifiers(), signature.qualifiers);
            let is_method = self.receiver_of(&candidate.callable).is_some();
            let is_lvalue = object.category == value::Category::Lvalue;
            let suits = signature
                .for_rvalues
                .is_none_or(|rvalues| if is_lvalue { !rvalues } else { rvalues || takes.is_const });
            if is_method && (has.is_const && !takes.is_const || !suits) {
                return Ok(None);
            }
            let takes = if matches!(signature.result, ast::Type::Unread(_)) { has } else { takes };
            let binding = is_method.then_some(
                4 * u8::from(!is_lvalue && signature.for_rvalues == Some(false))
                    + u8::from(takes.is_const != has.is_const)
                    + u8::from(takes.is_volatile != has.is_volatile),
            );
            candidate.costs.push(Cost { binding, ..Cost::new(Rank::Exact, 0) });
        }
        for (index, operand) in operands.iter().enumerate() {
            let cost = match candidate.parameters.get(index) {
                Some((ty, written)) if ty.is_void() && candidate.doubt.is_some() => {
                    let least = self.least_cost(operand, &signature.parameters[*written].ty, candidate.scope);
                    least.filter(|least| allow_user || least.rank != Rank::User)
                }
                None if candidate.doubt.is_some() => Some(Cost::new(Rank::Exact, 0)),
                Some((ty, _)) => self.cost(operand, ty, allow_user)?,
                None => Some(Cost::new(Rank::Ellipsis, 0)),
            };
            let Some(cost) = cost else { return Ok(None) };
            candidate.costs.push(cost);
        }
        Ok(Some(()))
    }

    pub(crate) fn best(
        &mut self,
        mut candidates: Vec<Candidate>,
        name: Symbol,
        at: At,
    ) -> Result<Option<Candidate>> {
        // An operand that is never evaluated may choose a host function, unless that repeats a built-in one.
        let hides_host = |Candidate { callable, .. }: &Candidate| {
            callable.runs_on_device()
                && (!self.frame.unevaluated || self.unit.is_builtin(callable.declaration.start))
        };
        if !self.frame.on_host && candidates.iter().any(hides_host) {
            candidates.retain(|candidate| candidate.callable.runs_on_device());
        }
        let doubtful = candidates.extract_if(.., |candidate| candidate.doubt.is_some()).collect();
        let mut best = 0;
        for index in 1..candidates.len() {
            if self.is_better(&candidates[index], &candidates[best]) {
                best = index;
            }
        }
        self.rule_out(doubtful, candidates.get(best), at)?;
        for (index, rival) in candidates.iter().enumerate() {
            if index != best
                && !self.is_better(&candidates[best], rival)
                && !is_redeclaration(&candidates[best], rival)
            {
                let error = Diagnostic::new(at, format!("this use of `{name}` is ambiguous"))
                    .help("cast the arguments to the types that are meant");
                let declared = |candidate: &Candidate| candidate.callable.declaration.name.at;
                return Err(error
                    .note(declared(&candidates[best]), "it could be this one")
                    .note(declared(rival), "or this one"));
            }
        }
        Ok((!candidates.is_empty()).then(|| candidates.swap_remove(best)))
    }

    fn is_better(&mut self, candidate: &Candidate, rival: &Candidate) -> bool {
        let orders: Vec<_> =
            candidate.costs.iter().zip(&rival.costs).map(|(own, other)| own.compare(*other)).collect();
        if orders.iter().any(|order| order.is_ne()) {
            return !orders.contains(&Ordering::Greater);
        }
        let (own, other) = (&candidate.callable, &rival.callable);
        match (own.head().is_empty(), other.head().is_empty()) {
            (true, false) => true,
            (false, true) => false,
            (false, false) if self.is_as_special(own, other) != self.is_as_special(other, own) => {
                self.is_as_special(own, other)
            }
            // The user's own version of a built-in function replaces it, and a class's constructor an inherited one.
            _ => {
                let is_builtin = |callable: &Callable| self.unit.is_builtin(callable.declaration.start);
                let derives =
                    self.receiver_of(own).zip(self.receiver_of(other)).filter(|(own, other)| own != other);
                let constraints = [own, other].map(|callable| {
                    let trailing = callable.declaration.signature.constraint.clone();
                    (
                        constraint::of_head(callable.head()).into_iter().chain(trailing).collect::<Vec<_>>(),
                        callable.scope,
                    )
                });
                let (replaces, [constraints, others]) =
                    (!is_builtin(own) && is_builtin(other) && own.has_body(), constraints);
                replaces
                    || self.is_more_constrained(constraints, others)
                    || derives.is_some_and(|(own, other)| self.path_to_base(own, other).is_some())
            }
        }
    }

    /// Whether every call that fits `own` would fit `other` too.
    fn is_as_special(&mut self, own: &Callable, other: &Callable) -> bool {
        if own.has_pack() && !other.has_pack() {
            return false;
        }
        let scope = self.bind_placeholders(own.head(), own.scope, own.declaration.name.at);
        let outer = std::mem::replace(&mut self.is_ordering, true);
        // A type that is looked up in a parameter cannot be known for a made-up argument.
        let types = self.parameter_types_or_void(own, scope, true);
        self.is_ordering = outer;
        let Ok(types) = types else { return false };
        let (mut deduction, written) =
            (Deduction::new(other.head(), other.scope), &own.declaration.signature.parameters);
        other.declaration.signature.parameters.iter().zip(&types).all(|(parameter, (ty, index))| {
            let mut pattern = &parameter.ty;
            let mut is_const = false;
            while let ast::Type::Reference { to: inner, .. } | ast::Type::Qualified(inner, _) = pattern {
                is_const |= matches!(pattern, ast::Type::Qualified(..))
                    && matches!(parameter.ty, ast::Type::Reference { .. });
                pattern = inner;
            }
            let actual = ty.without_reference();
            let is_concrete = match pattern {
                ast::Type::Fundamental(_) => actual.scalar().is_some(),
                ast::Type::Named(name) if !deduction.mentions_parameter(name) => {
                    actual.record().is_none_or(|record| !self.module[record].identity.name.is_empty())
                }
                _ => true,
            };
            (parameter.pack.is_some() || written[*index].pack.is_none())
                && is_concrete
                && (!is_const
                    || !ty.is_reference()
                    || actual.is_const()
                    || actual.record().is_none_or(|record| !self.module[record].identity.name.is_empty()))
                && self.deduce(pattern, &actual.unqualified(), false, &mut deduction)
        })
    }

    pub(crate) fn no_match(
        &mut self,
        overloads: &Overloads,
        operands: &[Operand],
        at: At,
    ) -> Box<Diagnostic> {
        // A parameter type that cannot be resolved says more than a mismatch does.
        for callable in overloads
            .callables
            .iter()
            .filter(|callable| callable.head().is_empty() && callable.runs_on_device())
        {
            if let Err(error) = self.parameter_types(callable, callable.scope) {
                return error.note(at, format!("`{}` is called here", overloads.name));
            }
        }
        let types: Vec<_> = operands
            .iter()
            .map(|operand| operand.value().map_or_else(|| "{…}".into(), |value| self.describe(value.ty())))
            .collect();
        let mut error = Diagnostic::new(at, format!("no `{}` takes ({})", overloads.name, types.join(", ")));
        if let [only] = overloads.callables.as_slice() {
            error = error.note(only.declaration.name.at, "it is declared here");
        }
        error.help("check the number and the types of the arguments")
    }
}

/// A prototype and its definition, or one function reached in two ways.
fn is_redeclaration(first: &Candidate, second: &Candidate) -> bool {
    let same_entity = Rc::ptr_eq(&first.callable.declaration, &second.callable.declaration)
        || !first.callable.has_body()
        || !second.callable.has_body();
    same_entity
        && first.arguments == second.arguments
        && same_parameters(&first.parameters, &second.parameters)
}

pub fn same_parameters(first: &[(Type, usize)], second: &[(Type, usize)]) -> bool {
    first.len() == second.len()
        && first.iter().zip(second).all(|((a, _), (b, _))| a.unqualified() == b.unqualified())
}
