//! Operands: literals, names, casts, folds and lambdas.

use std::rc::Rc;

use super::Parser;
use super::constraint::constrained_parameter;
use super::expression::node;
use super::name::NameUse;
use super::scope::Meaning;
use super::specifier::{fundamental, is_fundamental};
use crate::ast::*;
use crate::{At, Result, Symbol, TokenKind};

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Result<Expr> {
        let at = self.at();
        let kind = match (self.peek().kind, self.text()) {
            (TokenKind::Number, _) => ExprKind::Number(self.advance().text),
            (TokenKind::Character, _) => ExprKind::Character(self.literal()?),
            (TokenKind::String, _) => ExprKind::String(self.string()?),
            (_, "true" | "false") => ExprKind::Bool(self.advance().is("true")),
            (_, "this" | "nullptr") => {
                if self.advance().is("this") {
                    ExprKind::This
                } else {
                    ExprKind::Null
                }
            }
            (_, "(") => self.enclosed("(", ")", Self::parenthesized)?,
            (_, "[") => self.scoped(Self::lambda)?,
            (_, "static_cast" | "reinterpret_cast" | "const_cast") => {
                let kind =
                    if self.advance().is("static_cast") { CastKind::Static } else { CastKind::Reinterpret };
                let ty = self.enclosed("<", ">", Self::type_id)?;
                ExprKind::Cast(kind, ty, Box::new(self.enclosed("(", ")", Self::expression)?))
            }
            (_, "requires") if self.at_keyword_of_cpp20("requires") => {
                self.scoped(Self::requires_expression)?
            }
            (_, "noexcept") => {
                self.advance();
                ExprKind::Noexcept(Box::new(self.enclosed("(", ")", Self::expression)?))
            }
            (_, "__builtin_offsetof") => self.offset_of()?,
            (_, word)
                if word.starts_with("__kport_") && self.ahead(1).is("(")
                    || word == "vec_step" && self.unit.is_opencl =>
            {
                ExprKind::Trait(self.advance().text, self.list("(", ")", Self::expandable_argument)?)
            }
            (_, word) if is_fundamental(word) => {
                let ty = fundamental(&[self.advance().text.as_str()]).unwrap_or(word);
                self.construction(Type::Fundamental(ty))?
            }
            (_, "typename" | "decltype") => {
                match self.specifiers(None, &mut Vec::new())?.required_type(self)? {
                    Type::Named(name) if !self.is("{") => ExprKind::Name(name),
                    ty => self.construction(ty)?,
                }
            }
            _ if self.at_name() => match self.name(NameUse::Operand)? {
                name if self.is("{") => self.construction(Type::Named(name))?,
                name => ExprKind::Name(name),
            },
            _ => return Err(self.expected("an expression")),
        };
        Ok(node(kind, at))
    }

    fn construction(&mut self, ty: Type) -> Result<ExprKind> {
        let initializer = if self.is("=") { None } else { self.initializer()? };
        Ok(ExprKind::Construct(ty, Box::new(initializer.ok_or_else(|| self.expected("`(`"))?)))
    }

    fn offset_of(&mut self) -> Result<ExprKind> {
        let keyword = self.advance().text;
        self.enclosed("(", ")", |parser| {
            let class = TemplateArgument::Type(parser.type_id()?);
            parser.expect(",")?;
            Ok(ExprKind::Trait(keyword, vec![class, TemplateArgument::Value(Rc::new(parser.assignment()?))]))
        })
    }

    fn parenthesized(&mut self) -> Result<ExprKind> {
        if self.is("{") {
            return match (self.in_block, self.unit.is_opencl) {
                (true, true) => self.block().map(ExprKind::Statements),
                (true, false) => self.statement_expression(),
                (false, _) => Err(self.error("a statement expression can stand only inside a function")),
            };
        }
        let (mut left, mut op) = (None, Symbol::default());
        if !self.is("...") {
            let operand = self.fold_operand()?;
            if self.is(")") || !self.ahead(self.operator().1).is("...") {
                return Ok(ExprKind::Parenthesized(Box::new(operand.0)));
            }
            (left, op) = (Some(operand), self.fold_operator());
        }
        self.expect("...")?;
        let mut right = None;
        if !self.is(")") {
            op = self.fold_operator();
            right = Some(self.fold_operand()?);
        }
        Ok(ExprKind::Fold(Box::new(Fold { op, left, right })))
    }

    fn fold_operator(&mut self) -> Symbol {
        let (spelling, length) = self.operator();
        self.next += length;
        spelling.into()
    }

    fn fold_operand(&mut self) -> Result<(Expr, Pattern)> {
        let start = self.at();
        Ok((self.expression()?, self.since(start)))
    }

    fn lambda(&mut self) -> Result<ExprKind> {
        let (at, mut default_by_reference) = (self.at(), None);
        let captures = self.list("[", "]", |parser| {
            if matches!(parser.text(), "=" | "&") && matches!(parser.ahead(1).text.as_str(), "," | "]") {
                default_by_reference = Some(parser.advance().is("&"));
                return Ok(None);
            }
            parser.capture().map(Some)
        })?;
        let function = self.lambda_function(at)?;
        let captures = captures.into_iter().flatten().collect();
        Ok(ExprKind::Lambda(Box::new(Lambda { default_by_reference, captures, function })))
    }

    /// What follows a lambda's captures.
    pub(super) fn lambda_function(&mut self, at: At) -> Result<Rc<Function>> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let mut head = if self.is("<") { self.template_parameters()? } else { Vec::new() };
        self.attributes(&mut attributes)?;
        let mut signature = self.signature(Type::Auto, &mut attributes)?;
        signature.qualifiers.is_const = !attributes.is_mutable;
        attributes.device = true;
        invent_template_parameters(&mut signature, &mut head);
        let templates = if head.is_empty() { Vec::new() } else { vec![head.into()] };
        if !self.is("{") {
            return Err(self.expected("`{`"));
        }
        let definition = self.definition(&signature)?;
        let (name, signature) = (Name::plain("operator()".into(), at), Rc::new(signature));
        Ok(Rc::new(Function { name, templates, signature, attributes, definition, start: at }))
    }

    fn capture(&mut self) -> Result<Capture> {
        let (copied, by_reference, at) = (self.eat("*"), self.eat("&"), self.at());
        if self.is("this") {
            return Ok(Capture { name: self.advance().text, by_reference: !copied, value: None, at });
        }
        let name = self.identifier()?;
        self.eat("...");
        let value = match self.initializer()? {
            Some(Initializer::Copy(value)) => Some(value),
            Some(
                Initializer::Direct(mut only)
                | Initializer::Braced(Expr { kind: ExprKind::List(mut only), .. }),
            ) => only.pop(),
            _ => None,
        };
        self.scope.declare_local(name, Meaning::of_value(false));
        Ok(Capture { name, by_reference, value, at })
    }
}

/// Turns each `auto` parameter of a generic lambda into a template parameter.
pub fn invent_template_parameters(signature: &mut Signature, invented: &mut Vec<TemplateParameter>) {
    for parameter in &mut signature.parameters {
        let name = invented_name(parameter.at);
        if parameter.ty.replace_auto(&Name::plain(name, parameter.at)) {
            invented.push(constrained_parameter(
                parameter.concept.take(),
                name,
                parameter.pack,
                parameter.at,
            ));
        }
    }
}
