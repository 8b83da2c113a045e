//! What OpenCL C adds to the grammar.

use std::rc::Rc;

use super::Parser;
use super::expression::node;
use super::scope::{Meaning, NameScope};
use crate::ast::*;
use crate::opencl::{IMAGES, LANES, WIDTHS};
use crate::{At, Diagnostic, Result};

pub fn declare_builtin_types(scope: &NameScope) {
    for name in IMAGES.iter().chain(&["half", "sampler_t"]) {
        scope.declare_local((*name).into(), Meaning::of_type(false));
    }
    for (lane, width) in LANES.iter().flat_map(|lane| WIDTHS.map(|width| (lane, width))) {
        let meaning = Meaning { is_vector: true, ..Meaning::of_type(false) };
        scope.declare_local(format!("{lane}{width}").as_str().into(), meaning);
    }
}

/// C has no member types: a struct or an enum that is defined inside a struct belongs to the scope outside.
pub fn take_nested_types(class: &mut Class) -> Vec<Declaration> {
    let is_named_type = |member: &mut Declaration| match member {
        Declaration::Class(inner) => inner.stands_for.is_none(),
        other => matches!(other, Declaration::Enum(_)),
    };
    class
        .members
        .iter_mut()
        .flat_map(|members| members.extract_if(.., is_named_type).collect::<Vec<_>>())
        .collect()
}

impl Parser<'_> {
    pub(super) fn space(&self) -> Option<Space> {
        Some(match self.unit.is_opencl.then(|| self.text())? {
            "__global" => Space::Global,
            "__local" => Space::Local,
            "__constant" => Space::Constant,
            "__private" => Space::Private,
            "__generic" => Space::Generic,
            "__read_only" => Space::ReadOnly,
            "__write_only" => Space::WriteOnly,
            "__read_write" => Space::ReadWrite,
            _ => return None,
        })
    }

    pub(super) fn is_vector(&self, ty: &Type) -> bool {
        match ty {
            Type::Qualified(inner, _) => self.is_vector(inner),
            Type::Named(name) => self.meaning(name).is_vector,
            _ => false,
        }
    }

    /// After a cast to `ty`. Parentheses that hold a type are a second cast, as in `(float4)(float)n`.
    pub(super) fn at_vector_literal(&mut self, ty: &Type) -> bool {
        let start = self.next;
        let found = self.is("(")
            && self.is_vector(ty)
            && self.attempt(|parser| parser.enclosed("(", ")", Self::likely_type)).is_none();
        self.next = start;
        found
    }

    /// The parentheses after `(float4)`, which hold lanes and never a comma expression.
    pub(super) fn vector_literal(&mut self, ty: Type, at: At) -> Result<Expr> {
        let open = self.peek();
        let mut lanes = self.arguments()?;
        if lanes.len() == 1 {
            lanes = lanes.into_iter().map(|only| self.with_macro_names(only, open)).collect();
        }
        Ok(node(ExprKind::Construct(ty, Box::new(Initializer::Direct(lanes))), at))
    }

    /// An element of a list, after any chain of `.field` and `[index]`.
    pub(super) fn designated(&mut self) -> Result<Expr> {
        let at = self.at();
        let kind = if self.eat(".") {
            ExprKind::Designated(self.identifier()?, Box::new(self.nested(Self::designated)?))
        } else if self.is("[") {
            let index = self.enclosed("[", "]", Self::conditional)?;
            ExprKind::DesignatedIndex(Box::new(index), Box::new(self.nested(Self::designated)?))
        } else {
            self.eat("=");
            return self.argument();
        };
        Ok(node(kind, at))
    }

    /// Before 2.0 `pipe` is a free name, so it counts only where a type follows.
    pub(super) fn refuse_pipe(&self) -> Result<()> {
        let next = self.ahead(1).text;
        let starts_pipe = self.unit.is_opencl
            && self.is("pipe")
            && (super::specifier::starts_type(&next) || self.scope.unqualified(next).is_type);
        if !starts_pipe {
            return Ok(());
        }
        Err(self
            .error("`pipe` cannot be translated: it is part of pipes, which CUDA lacks")
            .help("use a buffer and an atomic counter"))
    }

    /// Names what compilers accept here and kport does not, which would otherwise read as a syntax error.
    pub(super) fn unsupported_syntax(&self) -> Option<Box<Diagnostic>> {
        let before = self.unit.tokens[self.next.checked_sub(1).filter(|_| self.unit.is_opencl)?].text;
        let (message, help) = match (before.as_str(), self.text()) {
            ("?", ":") => ("GNU's `a ?: b` is not supported", "write `a ? a : b`"),
            (_, "...") => ("GNU's ranges are not supported", "list each value"),
            ("(" | "," | "=", "^") => {
                ("a block cannot be translated: it is part of device-side enqueue", "use a function")
            }
            _ => return None,
        };
        Some(self.error(message).help(help))
    }

    pub(super) fn at_unroll_hint(&self) -> bool {
        self.is("__attribute__") && self.ahead(3).text.trim_matches('_') == "opencl_unroll_hint"
    }

    pub(super) fn unroll_hint(&mut self) -> Result<StatementKind> {
        self.next += 4;
        let count = if self.is("(") { self.arguments()?.pop() } else { None };
        self.expect(")")?;
        self.expect(")")?;
        Ok(StatementKind::Unroll(count, Box::new(self.statement()?)))
    }

    pub(super) fn attribute_arguments(&mut self) -> Result<Vec<Rc<Expr>>> {
        self.list("(", ")", |parser| parser.assignment().map(Rc::new))
    }
}
