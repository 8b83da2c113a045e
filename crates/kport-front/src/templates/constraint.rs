//! Concepts and `requires`: whether a constraint holds, and which of two templates is the more constrained.

use kport_ir::{BinaryOp, Scalar};

use crate::expressions::value::Value;
use crate::names::scope::Wanted;
use crate::*;
use ast::{ExprKind as Written, Requirement};

impl Front<'_> {
    /// An operand of `&&` or `||` that is ill-formed is false.
    pub(crate) fn satisfies(&mut self, constraint: &ast::Expr) -> Result<bool> {
        match &constraint.kind {
            Written::Parenthesized(inner) => self.satisfies(inner),
            Written::Binary(BinaryOp::And, left, right) => {
                Ok(self.satisfies(left)? && self.satisfies(right)?)
            }
            Written::Binary(BinaryOp::Or, left, right) => Ok(self.satisfies(left)? || self.satisfies(right)?),
            _ => Ok(self.substituted(|front| front.constant_condition(constraint))? == Some(true)),
        }
    }

    fn substituted<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let template = self.substituting.unwrap_or_default();
        well_formed(self.while_substituting(Some(template), |front| front.unevaluated(work)))
    }

    pub(crate) fn require_constraints<'c>(
        &mut self,
        constraints: impl IntoIterator<Item = &'c Rc<ast::Expr>>,
    ) -> Result<()> {
        for constraint in constraints {
            if !self.satisfies(constraint)? {
                return fail(constraint.at, "these template arguments do not satisfy this constraint");
            }
        }
        Ok(())
    }

    pub(crate) fn requires_expression(
        &mut self,
        parameters: &Rc<ast::Function>,
        requirements: &[Requirement],
        at: At,
    ) -> Result<Value> {
        let callable = Callable { declaration: parameters.clone(), scope: self.scope };
        let holds = self.substituted(|front| {
            let candidate = front.plain_candidate(&callable)?;
            front.in_signature(&candidate, |front| {
                requirements.iter().try_for_each(|requirement| front.require(requirement, at))
            })
        })?;
        Ok(Value::prvalue(Expr::integer(holds.is_some(), Scalar::Bool, at)))
    }

    fn require(&mut self, requirement: &Requirement, at: At) -> Result<()> {
        match requirement {
            Requirement::Type(ty) => self.resolve_type(ty, at).map(drop),
            Requirement::Valid(expr) => self.value(expr).map(drop),
            Requirement::Holds(constraint) if self.satisfies(constraint)? => Ok(()),
            Requirement::Holds(constraint) => fail(constraint.at, "this does not hold"),
        }
    }

    /// Whether `own` implies `other`, but not the reverse. Each is a conjunction, with the scope of its names.
    pub(crate) fn is_more_constrained(
        &mut self,
        own: (Vec<Rc<ast::Expr>>, ScopeId),
        other: (Vec<Rc<ast::Expr>>, ScopeId),
    ) -> bool {
        let [own, other] = [own, other].map(|(constraints, scope)| {
            let forms: Vec<_> =
                constraints.iter().map(|constraint| self.normal_form(constraint, scope, 0)).collect();
            forms.into_iter().fold(vec![Vec::new()], conjunction)
        });
        let implies = |from: &Alternatives, to: &Alternatives| {
            from.iter().all(|given| to.iter().any(|needed| needed.iter().all(|atom| given.contains(atom))))
        };
        implies(&own, &other) && !implies(&other, &own)
    }

    fn normal_form(&mut self, constraint: &ast::Expr, scope: ScopeId, depth: usize) -> Alternatives {
        Work::Lowering.spend(1, constraint.at);
        match &constraint.kind {
            Written::Parenthesized(inner) => return self.normal_form(inner, scope, depth),
            Written::Binary(op, left, right) if op.is_logical() => {
                let [left, right] = [left, right].map(|side| self.normal_form(side, scope, depth));
                return if *op == BinaryOp::And { conjunction(left, right) } else { [left, right].concat() };
            }
            Written::Name(name) if depth < MAX_DEPTH => {
                if let Some(Entity::Variable(concept, home)) =
                    self.in_scope(scope, |front| front.unresolved(name, Wanted::Anything))
                    && let (true, Some(ast::Initializer::Copy(body))) =
                        (concept.attributes.is_concept, &concept.initializer)
                {
                    return self.normal_form(body, home, depth + 1);
                }
            }
            _ => {}
        }
        vec![vec![constraint.at]]
    }
}

/// A disjunction of conjunctions of atomic constraints, each known by its position.
type Alternatives = Vec<Vec<At>>;

fn conjunction(left: Alternatives, right: Alternatives) -> Alternatives {
    Work::Lowering.spend(left.len() * right.len(), None);
    left.iter().flat_map(|left| right.iter().map(move |right| [&left[..], right].concat())).collect()
}

pub fn of_head(head: &[ast::TemplateParameter]) -> Vec<Rc<ast::Expr>> {
    head.iter().flat_map(|parameter| parameter.constraints.clone()).collect()
}
