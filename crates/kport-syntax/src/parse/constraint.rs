//! C++20's constraints: `requires` clauses and expressions, and the concepts that stand for `typename` or before `auto`.

use std::rc::Rc;

use super::Parser;
use super::expression::node;
use super::name::NameUse;
use crate::ast::*;
use crate::{At, Result, Symbol};

impl Parser<'_> {
    /// Before C++20, `requires` and `concept` are free names.
    pub(super) fn at_keyword_of_cpp20(&self, word: &str) -> bool {
        self.is(word) && !self.unit.is_opencl && self.scope.unqualified(word.into()) == Default::default()
    }

    /// A `requires` clause, if one follows.
    pub(super) fn requires_clause(&mut self) -> Result<Option<Rc<Expr>>> {
        if !self.at_keyword_of_cpp20("requires") {
            return Ok(None);
        }
        self.advance();
        self.constraint(BinaryOp::Or).map(|constraint| Some(Rc::new(constraint)))
    }

    /// Its operands are primary expressions, so that the `(` or `{` of the declaration is not taken for theirs.
    fn constraint(&mut self, op: BinaryOp) -> Result<Expr> {
        let operand = |parser: &mut Self| match op {
            BinaryOp::Or => parser.constraint(BinaryOp::And),
            _ if parser.at_name() && !parser.is("requires") => {
                let at = parser.at();
                Ok(node(ExprKind::Name(parser.name(NameUse::Declared)?), at))
            }
            _ => parser.primary(),
        };
        let mut left = operand(self)?;
        while self.eat(op.spelling()) {
            let at = left.at;
            left = node(ExprKind::Binary(op, Box::new(left), Box::new(operand(self)?)), at);
        }
        Ok(left)
    }

    /// `requires (parameters) { requirements }`
    pub(super) fn requires_expression(&mut self) -> Result<ExprKind> {
        let at = self.at();
        self.advance();
        let signature = Rc::new(self.signature(Type::Fundamental("void"), &mut Attributes::default())?);
        let requirements = self.enclosed("{", "}", |parser| {
            let mut requirements = Vec::new();
            while !parser.is("}") {
                let requirement = parser.requirement(&mut requirements)?;
                requirements.push(requirement);
                parser.expect(";")?;
            }
            Ok(requirements)
        })?;
        let function = Function {
            name: Name::plain("requires".into(), at),
            templates: Vec::new(),
            signature,
            attributes: Attributes { device: true, ..Attributes::default() },
            definition: Definition::Elsewhere,
            start: at,
        };
        Ok(ExprKind::Requires(Rc::new(function), requirements))
    }

    /// One with `noexcept` also adds that condition to `requirements`.
    fn requirement(&mut self, requirements: &mut Vec<Requirement>) -> Result<Requirement> {
        if self.eat("requires") {
            return self.expression().map(Requirement::Holds);
        }
        if self.is("typename")
            && let Some(ty) = self.attempt(|parser| {
                let ty = parser.specifiers(None, &mut Vec::new())?.required_type(parser)?;
                if parser.is(";") { Ok(ty) } else { Err(parser.expected("`;`")) }
            })
        {
            return Ok(Requirement::Type(ty));
        }
        if !self.is("{") {
            return self.expression().map(Requirement::Valid);
        }
        let start = self.next;
        let operand = self.enclosed("{", "}", Self::expression)?;
        if self.eat("noexcept") {
            let (end, at) = (std::mem::replace(&mut self.next, start), operand.at);
            let again = self.enclosed("{", "}", Self::expression)?;
            self.next = end;
            requirements.push(Requirement::Holds(node(ExprKind::Noexcept(Box::new(again)), at)));
        }
        if !self.eat("->") {
            return Ok(Requirement::Valid(operand));
        }
        let at = operand.at;
        let ty = Type::Decltype(Rc::new(node(ExprKind::Parenthesized(Box::new(operand)), at)));
        Ok(Requirement::Holds(applied(self.name(NameUse::Declared)?, ty)))
    }
}

/// `Concept<ty, its own arguments…>`
fn applied(mut concept: Name, ty: Type) -> Expr {
    let (at, last) = (concept.at, concept.segments.len() - 1);
    concept.segments[last].arguments.get_or_insert_default().insert(0, TemplateArgument::Type(ty));
    node(ExprKind::Name(concept), at)
}

/// The parameter `Concept name`. A pack's `pattern` holds its name.
pub fn constrained_parameter(
    concept: Option<Name>,
    name: Symbol,
    pack: Option<Pattern>,
    at: At,
) -> TemplateParameter {
    let one = concept.map(|concept| applied(concept, Type::Named(Name::plain(name, at))));
    let constraint = one.map(|one| match pack {
        Some(pattern) => node(
            ExprKind::Fold(Box::new(Fold { op: "&&".into(), left: Some((one, pattern)), right: None })),
            at,
        ),
        None => one,
    });
    let constraints = constraint.into_iter().map(Rc::new).collect();
    TemplateParameter {
        name,
        kind: TemplateParameterKind::Type,
        default: None,
        pack: pack.is_some(),
        constraints,
    }
}
