//! Declarators: the pointers, arrays and parameter lists around a name.

use std::rc::Rc;

use super::Parser;
use super::name::NameUse;
use super::scope::Meaning;
use super::specifier::{qualified, starts_declaration, starts_type};
use crate::Result;
use crate::ast::*;

pub struct Declarator {
    pub name: Option<Name>,
    pub ty: Type,
    pub pack: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    Required,
    Optional,
    Forbidden,
}

impl Parser<'_> {
    pub(super) fn type_id(&mut self) -> Result<Type> {
        let base = self.specifiers(None, &mut Vec::new())?.required_type(self)?;
        Ok(self.declarator(base, Naming::Forbidden, &mut Attributes::default())?.ty)
    }

    /// A type, in a place where an expression could stand too.
    pub(super) fn likely_type(&mut self) -> Result<Type> {
        if starts_type(self.text()) || self.in_epilogue() && self.at_name() {
            return self.type_id();
        }
        let base = if self.is("decltype") {
            let ty = self.specifiers(None, &mut Vec::new())?.required_type(self)?;
            if matches!(&ty, Type::Named(name) if !self.meaning(name).is_type) {
                return Err(self.expected("a type"));
            }
            ty
        } else {
            let is_value = self.at_identifier()
                && !self.ahead(1).is("::")
                && self.scope.unqualified(self.peek().text).is_value;
            if is_value || !self.at_name() {
                return Err(self.expected("a type"));
            }
            let name = self.name(NameUse::Operand)?;
            let meaning = self.meaning(&name);
            let points = matches!(self.text(), "*" | "&" | "&&")
                && matches!(self.ahead(1).text.as_str(), ")" | ">" | "," | "*" | "const");
            if !(meaning.is_type && !meaning.is_value || points || self.is("const")) {
                return Err(self.expected("a type"));
            }
            let mut qualifiers = Qualifiers::default();
            while self.qualifier(&mut qualifiers) {}
            qualified(Type::Named(name), qualifiers)
        };
        Ok(self.declarator(base, Naming::Forbidden, &mut Attributes::default())?.ty)
    }

    pub(super) fn pointers(&mut self, mut ty: Type, attributes: &mut Attributes) -> Result<Type> {
        loop {
            ty = match self.text() {
                "*" => Type::Pointer(Box::new(ty)),
                text @ ("&" | "&&") => Type::Reference { to: Box::new(ty), rvalue: text == "&&" },
                _ => match self.class_before_star() {
                    Some(class) => Type::MemberPointer { member: Box::new(ty), class },
                    None => return Ok(ty),
                },
            };
            self.deeper()?;
            self.advance();
            let mut qualifiers = Qualifiers::default();
            self.attributes(attributes)?;
            while self.qualifier(&mut qualifiers) {
                self.attributes(attributes)?;
            }
            if !matches!(ty, Type::Reference { .. }) {
                ty = qualified(ty, qualifiers);
            }
        }
    }

    /// Reads the `Class::` of `Class::*`.
    fn class_before_star(&mut self) -> Option<Name> {
        let may_be =
            (self.at_identifier() || self.is("::")) && matches!(self.ahead(1).text.as_str(), "::" | "<");
        may_be.then_some(())?;
        self.attempt(|parser| {
            let class = parser.name(NameUse::Declared)?;
            parser.expect("::")?;
            if parser.is("*") { Ok(class) } else { Err(parser.expected("`*`")) }
        })
    }

    /// Whether a `(` encloses part of the declarator, as in `(*name)[4]` or `(min)(a, b)`.
    fn at_inner_declarator(&mut self, naming: Naming) -> bool {
        let start = self.next;
        let found = self.eat("(")
            && (matches!(self.text(), "*" | "&" | "&&")
                || self.class_before_star().is_some()
                || naming == Naming::Required
                    && self.at_name()
                    && self.attempt(|parser| parser.name(NameUse::Declared)).is_some()
                    && self.is(")"));
        self.next = start;
        found
    }

    pub(super) fn declarator(
        &mut self,
        base: Type,
        naming: Naming,
        attributes: &mut Attributes,
    ) -> Result<Declarator> {
        self.nested(|parser| {
            let mut ty = parser.pointers(base, attributes)?;
            if parser.at_inner_declarator(naming) {
                return parser.inner_declarator(ty, naming, attributes);
            }
            let pack = naming == Naming::Optional && parser.eat("...");
            let named = naming != Naming::Forbidden && (parser.at_name() || parser.is("~"));
            let name = if named { Some(parser.name(NameUse::Declared)?) } else { None };
            match &name {
                None if naming == Naming::Required => return Err(parser.expected("a name")),
                Some(name) if name.last().name == CONVERSION => {
                    let target = parser.specifiers(None, &mut Vec::new())?.required_type(parser)?;
                    ty = parser.pointers(target, attributes)?;
                }
                _ => {}
            }
            let ty = parser.suffixes(ty, naming, attributes)?;
            Ok(Declarator { name, ty, pack })
        })
    }

    /// In `T (*name)[4]` the suffixes bind first, so they are read before the part in parentheses.
    fn inner_declarator(
        &mut self,
        ty: Type,
        naming: Naming,
        attributes: &mut Attributes,
    ) -> Result<Declarator> {
        let open = self.next;
        self.skip_group()?;
        let ty = self.suffixes(ty, Naming::Optional, attributes)?;
        let end = std::mem::replace(&mut self.next, open);
        let declarator = self.enclosed("(", ")", |parser| parser.declarator(ty, naming, attributes))?;
        self.next = end;
        Ok(declarator)
    }

    fn suffixes(&mut self, ty: Type, naming: Naming, attributes: &mut Attributes) -> Result<Type> {
        if self.is("[") && !self.ahead(1).is("[") {
            let length = self.enclosed("[", "]", |parser| {
                // C allows `static` and qualifiers in the brackets of a parameter.
                while parser.unit.is_opencl
                    && (parser.eat("static") || parser.qualifier(&mut Qualifiers::default()))
                {
                }
                if parser.is("]") { Ok(None) } else { parser.expression().map(Some) }
            })?;
            let element = self.nested(|parser| parser.suffixes(ty, naming, attributes))?;
            return Ok(Type::Array(Box::new(element), length.map(Rc::new)));
        }
        if !self.is("(") || naming == Naming::Required && !self.opens_parameters() {
            return Ok(ty);
        }
        Ok(Type::Function(Rc::new(self.scoped(|parser| parser.signature(ty, attributes))?)))
    }

    /// Tells `T name(parameters)` from `T name(arguments)`.
    fn opens_parameters(&mut self) -> bool {
        if self.unit.is_opencl {
            return true;
        }
        let first = self.ahead(1);
        let is_typed = starts_type(&first.text) || starts_declaration(&first.text);
        // In a function, only `T name(int, …)` surely declares another.
        let is_prototype =
            is_typed && !matches!(self.ahead(2).text.as_str(), "(" | "{") && !first.is("typename");
        if is_prototype || first.is(")") || first.is("...") || first.is("[") && !self.in_block {
            return true;
        }
        if self.in_block || !first.is_identifier() && !first.is("::") {
            return false;
        }
        let is_value = self.scope.unqualified(first.text).is_value && !self.ahead(2).is_identifier();
        is_typed
            || first.is("decltype")
            || first.is("::")
            || !super::specifier::is_keyword(&first.text) && !is_value
    }

    /// A parameter list and what may follow it. The parameters are declared in the current scope.
    pub(super) fn signature(&mut self, result: Type, attributes: &mut Attributes) -> Result<Signature> {
        let mut signature = Signature::giving(result);
        if self.is("(") && self.ahead(1).is("void") && self.ahead(2).is(")") {
            self.skip_group()?;
        } else if self.is("(") {
            let parameters = self.list("(", ")", |parser| {
                signature.variadic = parser.eat("...");
                if signature.variadic { Ok(None) } else { parser.parameter().map(Some) }
            })?;
            signature.parameters = parameters.into_iter().flatten().collect();
        }
        loop {
            self.attributes(attributes)?;
            if self.is("noexcept") || self.is("throw") {
                signature.never_throws = Some(Rc::new(self.exception_specification()?));
            } else if self.eat("->") {
                signature.result = self.type_id()?;
            } else if matches!(self.text(), "&" | "&&") && signature.constraint.is_none() {
                signature.for_rvalues = Some(self.advance().is("&&"));
            } else if let Some(constraint) = self.requires_clause()? {
                signature.constraint = Some(constraint);
            } else if self.eat("override") {
                attributes.is_virtual = true;
            } else if !self.qualifier(&mut signature.qualifiers) && !self.eat("final") {
                return Ok(signature);
            }
        }
    }

    /// Whether the function never throws. A condition that cannot be read is an error only if it is asked for.
    fn exception_specification(&mut self) -> Result<Expr> {
        let (at, is_old) = (self.at(), self.advance().is("throw"));
        let mut kind = ExprKind::Bool(!is_old || self.ahead(1).is(")"));
        if self.is("(") {
            match (!is_old)
                .then(|| self.attempt(|parser| parser.enclosed("(", ")", Self::expression)))
                .flatten()
            {
                Some(condition) => return Ok(condition),
                None if !is_old => kind = ExprKind::HostOnly("noexcept"),
                None => {}
            }
            self.skip_group()?;
        }
        Ok(Expr { kind, at })
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let (start, mut specifiers) = (self.at(), self.specifiers(None, &mut Vec::new())?);
        let (concept, base) = (specifiers.concept.take(), specifiers.required_type(self)?);
        let Declarator { name, ty, pack } =
            self.declarator(base, Naming::Optional, &mut Attributes::default())?;
        let pack = pack.then(|| self.since(start));
        self.attributes(&mut Attributes::default())?;
        let default = if self.eat("=") { Some(Rc::new(self.argument()?)) } else { None };
        let (at, name) = (name.as_ref().map_or(start, |name| name.at), name.map(|name| name.last().name));
        if let Some(name) = name {
            self.scope.declare_local(name, Meaning::of_value(false));
        }
        Ok(Parameter { name, ty, default, pack, concept, at })
    }
}
