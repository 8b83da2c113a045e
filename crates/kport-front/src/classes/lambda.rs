//! Lambdas: a struct of the captures, with the body as its `operator()`.

use kport_ir::{ExprKind, Field};

use crate::expressions::value::Value;
use crate::names::scope::{ScopeKind, Wanted};
use crate::statements::local::LocalVariable;
use crate::*;

pub struct Captured {
    /// `None` is `this`.
    pub variable: Option<Rc<LocalVariable>>,
    pub by_reference: bool,
}

impl Front<'_> {
    pub(crate) fn closure_class(&mut self, name: &str, at: At, fields: Vec<Field>) -> RecordId {
        let record = self.new_class(Identity { comments: Vec::new(), ..self.identity(name, at) }, self.scope);
        let mut definition = kport_ir::Record { fields, ..self.module[record].clone() };
        self.module.lay_out(&mut definition);
        self.module[record] = definition;
        let scope = self.new_scope(ScopeKind::Class(record), self.scope);
        let class = &mut self.classes[record.index()];
        (class.scope, class.completion) = (Some(Ok(scope)), Some(Ok(())));
        record
    }

    pub(crate) fn lambda(&mut self, lambda: &ast::Lambda, at: At) -> Result<Value> {
        let own_names = self.new_scope(ScopeKind::Block, self.scope);
        let mut captures = Vec::new();
        for capture in &lambda.captures {
            let (variable, value) = match &capture.value {
                _ if capture.name == "this" => (None, self.this(capture.at)?),
                Some(written) => {
                    let value = self.value(written)?;
                    let value = if capture.by_reference {
                        value
                    } else {
                        Value { category: value.category, ..Value::lvalue(self.decay(value)?) }
                    };
                    let variable = Rc::new(LocalVariable {
                        owner: local::NO_FRAME,
                        declared: value.ty().clone(),
                        object: value.clone(),
                        constant: None,
                    });
                    self.bind(own_names, capture.name, At(0), Entity::Local(variable.clone()));
                    (Some(variable), value)
                }
                None => {
                    let variable = self.local_named(capture.name, capture.at).ok_or_else(|| {
                        Diagnostic::new(capture.at, format!("`{}` is not a local variable", capture.name))
                    })?;
                    (Some(variable.clone()), self.use_local(&variable, capture.at)?)
                }
            };
            captures.push((capture.name, Captured { variable, by_reference: capture.by_reference }, value));
        }
        if let Some(by_reference) = lambda.default_by_reference {
            self.implicit_captures(lambda, by_reference, &mut captures, at);
        }

        let (mut fields, mut parts, mut captured) = (Vec::new(), Vec::new(), Vec::new());
        for (name, capture, value) in captures {
            let part = if capture.by_reference { self.address_of_value(value)? } else { self.copy(value)? };
            fields
                .push(Field::new(if name == "this" { symbol("self") } else { name }, part.ty.unqualified()));
            parts.push(part);
            captured.push(capture);
        }
        let record = self.in_scope(own_names, |front| front.lambda_class(lambda, fields, captured, at))?;
        Ok(Value::prvalue(Expr::new(ExprKind::Aggregate(parts), record, at)))
    }

    /// The closure's class, with one field for each capture.
    pub(crate) fn lambda_class(
        &mut self,
        lambda: &ast::Lambda,
        fields: Vec<Field>,
        captured: Vec<Captured>,
        at: At,
    ) -> Result<RecordId> {
        let name = format!(
            "{}_lambda",
            if self.frame.name.contains(|c: char| c.is_ascii_punctuation() && c != '_') {
                "inner"
            } else {
                &self.frame.name
            }
        );
        let record = self.closure_class(&name, at, fields);
        self.classes[record.index()].captures = captured;
        let scope = self.class_scope(record, at)?;
        self.bind(
            scope,
            symbol("operator()"),
            at,
            Entity::Function(Callable { declaration: lambda.function.clone(), scope }),
        );
        Ok(record)
    }

    /// Captures whatever the body's words could mean, since a generic body cannot be resolved yet.
    fn implicit_captures(
        &mut self,
        lambda: &ast::Lambda,
        by_reference: bool,
        captures: &mut Vec<(Symbol, Captured, Value)>,
        at: At,
    ) {
        let ast::Definition::Body(body) = &lambda.function.definition else { return };
        let words = body
            .tokens
            .tokens(self.unit)
            .windows(2)
            .filter(|pair| pair[1].is_identifier() && !matches!(pair[0].text.as_str(), "." | "->"));
        let mut seen: Vec<_> = captures
            .iter()
            .map(|(name, ..)| *name)
            .chain(lambda.function.signature.parameters.iter().filter_map(|parameter| parameter.name))
            .collect();
        for word in words.map(|pair| pair[1].text) {
            let found = self.find(word, Wanted::Anything, at);
            let is_member = |entity: &Entity| {
                matches!(entity, Entity::Field(..))
                    || matches!(entity, Entity::Function(method) if self.receiver_of(method).is_some())
            };
            let name = if found.iter().any(is_member) { symbol("this") } else { word };
            if seen.contains(&name) {
                continue;
            }
            seen.push(name);
            if name == "this" {
                captures.extend(
                    self.this(at)
                        .ok()
                        .map(|object| (name, Captured { variable: None, by_reference: true }, object)),
                );
            }
            let variables = found.first().map_or(&[][..], |entity| {
                if let Entity::Pack(elements, _) = entity { elements } else { std::slice::from_ref(entity) }
            });
            for entity in variables {
                if let Entity::Local(variable) = entity
                    && (variable.constant.is_none() || variable.declared.scalar().is_none())
                    && let Ok(value) = self.use_local(variable, at)
                {
                    captures.push((name, Captured { variable: Some(variable.clone()), by_reference }, value));
                }
            }
        }
    }

    fn captured(&self, closure: &Expr, is_wanted: impl Fn(&Captured) -> bool) -> Option<Expr> {
        let captures = &self.classes[closure.ty.record()?.index()].captures;
        let index = captures.iter().position(is_wanted)?;
        let field = closure.clone().field(index, &self.module);
        Some(if captures[index].by_reference { field.dereferenced() } else { field })
    }

    pub(crate) fn captured_this(&self, closure: &Expr) -> Option<Expr> {
        self.captured(closure, |capture| capture.variable.is_none())
    }

    pub(crate) fn use_local(&self, variable: &Rc<LocalVariable>, at: At) -> Result<Value> {
        if variable.owner == self.frame.id {
            return Ok(variable.object.clone());
        }
        let is_it = |capture: &Captured| {
            capture.variable.as_ref().is_some_and(|captured| Rc::ptr_eq(captured, variable))
        };
        let captured = self.frame.closure.as_ref().and_then(|closure| self.captured(closure, is_it));
        match (&variable.constant, captured) {
            (Some(constant), captured) if captured.is_none() || variable.declared.scalar().is_some() => {
                Ok(Value::lvalue(Expr { ty: constant.ty.with_const(true), ..constant.clone() }))
            }
            (_, Some(captured)) => Ok(Value::lvalue(captured)),
            _ if self.frame.unevaluated => Ok(Value::lvalue(Expr::new(
                ExprKind::Deref(Box::new(Expr::zero(&variable.object.ty().clone().pointer(), at))),
                variable.object.ty().clone(),
                at,
            ))),
            _ if variable.owner == local::NO_FRAME => {
                Err(Diagnostic::new(at, "this variable is used in its own initializer")
                    .help("declare it first, and then assign to it"))
            }
            _ => Err(Diagnostic::new(at, "this variable belongs to the function outside")
                .help("capture it in the lambda's `[]`")),
        }
    }
}
