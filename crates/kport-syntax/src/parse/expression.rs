//! Operators, from the comma down to the postfix ones.

use super::Parser;
use super::name::NameUse;
use crate::ast::*;
use crate::{At, Result, TokenKind};

pub fn node(kind: ExprKind, at: At) -> Expr {
    Expr { kind, at }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| {
            let mut left = parser.assignment()?;
            while parser.is(",") && !parser.ahead(1).is("...") {
                let at = parser.at();
                parser.advance();
                parser.deeper()?;
                left = node(ExprKind::Comma(Box::new(left), Box::new(parser.assignment()?)), at);
            }
            Ok(left)
        })
    }

    pub(super) fn arguments(&mut self) -> Result<Vec<Expr>> {
        self.list("(", ")", Self::argument)
    }

    /// An expression or a braced list, perhaps followed by `...`.
    pub(super) fn argument(&mut self) -> Result<Expr> {
        let at = self.at();
        let argument = if self.is("{") {
            node(ExprKind::List(self.list("{", "}", Self::element)?), at)
        } else {
            self.assignment()?
        };
        let pattern = self.since(at);
        Ok(if self.eat("...") {
            node(ExprKind::Expansion(Box::new(argument), pattern), at)
        } else {
            argument
        })
    }

    fn element(&mut self) -> Result<Expr> {
        if self.unit.is_opencl {
            return self.designated();
        }
        let at = self.at();
        if !self.eat(".") {
            return self.argument();
        }
        let field = self.identifier()?;
        self.eat("=");
        Ok(node(ExprKind::Designated(field, Box::new(self.argument()?)), at))
    }

    /// The operator at the current position and how many tokens spell it.
    pub(super) fn operator(&self) -> (&'static str, usize) {
        match (self.text(), self.peek().joined) {
            (">", _) if self.in_angles || self.ends_launch_configuration() => ("", 0),
            (">", true) => (if self.ahead(1).is(">") { ">>" } else { ">>=" }, 2),
            (text, _) if self.peek().kind == TokenKind::Punctuator => (text, 1),
            _ => ("", 0),
        }
    }

    pub(super) fn assignment(&mut self) -> Result<Expr> {
        let target = self.conditional()?;
        let (at, (spelling, length)) = (self.at(), self.operator());
        let Some(op) = spelling.strip_suffix('=').filter(|_| !self.ahead(length).is("...")) else {
            return Ok(target);
        };
        self.next += length;
        let value =
            self.nested(|parser| if parser.is("{") { parser.argument() } else { parser.assignment() })?;
        Ok(node(ExprKind::Assign(BinaryOp::from_spelling(op), Box::new(target), Box::new(value)), at))
    }

    pub(super) fn conditional(&mut self) -> Result<Expr> {
        let condition = self.nested(|parser| parser.binary(0))?;
        let at = self.at();
        if !self.eat("?") {
            return Ok(condition);
        }
        // `>` is a comparison between `?` and `:`.
        let in_angles = std::mem::take(&mut self.in_angles);
        let then = self.expression();
        self.in_angles = in_angles;
        let then = then?;
        self.expect(":")?;
        let otherwise = self.nested(Self::assignment)?;
        Ok(node(ExprKind::Conditional(Box::new(condition), Box::new(then), Box::new(otherwise)), at))
    }

    fn binary(&mut self, above: u8) -> Result<Expr> {
        let mut left = self.pointed_member()?;
        loop {
            let (at, (spelling, length)) = (self.at(), self.operator());
            let op = BinaryOp::from_spelling(spelling).filter(|op| op.precedence() > above);
            let Some(op) = op.filter(|_| !self.ahead(length).is("...")) else { return Ok(left) };
            self.next += length;
            self.deeper()?;
            let right = self.nested(|parser| parser.binary(op.precedence()))?;
            left = node(ExprKind::Binary(op, Box::new(left), Box::new(right)), at);
        }
    }

    /// An operand with any `.*` and `->*` after it.
    fn pointed_member(&mut self) -> Result<Expr> {
        let mut object = self.unary()?;
        while self.is("->*") || self.is(".") && self.ahead(1).is("*") {
            let at = self.at();
            match self.advance().is("->*") {
                true => object = node(ExprKind::Deref(Box::new(object)), at),
                false => self.next += 1,
            }
            self.deeper()?;
            object = node(ExprKind::PointedMember(Box::new(object), Box::new(self.unary()?)), at);
        }
        Ok(object)
    }

    fn unary(&mut self) -> Result<Expr> {
        let (at, first) = (self.at(), self.peek());
        if first.is("(")
            && let Some(ty) = self.attempt(Self::cast_type)
        {
            if self.is("{") {
                let literal = ExprKind::Construct(ty, Box::new(Initializer::Braced(self.argument()?)));
                return self.postfix(node(literal, at));
            }
            if self.at_vector_literal(&ty) {
                let literal = self.vector_literal(ty, at)?;
                return self.postfix(literal);
            }
            return Ok(node(ExprKind::Cast(CastKind::CStyle, ty, Box::new(self.nested(Self::unary)?)), at));
        }
        let build: fn(Box<Expr>) -> ExprKind = match first.text.as_str() {
            "+" => |operand| ExprKind::Unary(UnaryOp::Plus, operand),
            "-" => |operand| ExprKind::Unary(UnaryOp::Negate, operand),
            "!" => |operand| ExprKind::Unary(UnaryOp::Not, operand),
            "~" => |operand| ExprKind::Unary(UnaryOp::Complement, operand),
            "++" => |operand| ExprKind::Step { operand, op: BinaryOp::Add, postfix: false },
            "--" => |operand| ExprKind::Step { operand, op: BinaryOp::Subtract, postfix: false },
            "*" => ExprKind::Deref,
            "&" => ExprKind::AddressOf,
            "sizeof" | "alignof" | "__alignof__" => return self.size_query(),
            "::" if matches!(self.ahead(1).text.as_str(), "new" | "delete") => {
                self.advance();
                return self.unary();
            }
            "new" | "delete" => return self.attempt(Self::allocation).map_or_else(|| self.host_only(), Ok),
            "throw" => return self.host_only(),
            _ => {
                let primary = self.primary()?;
                let primary = self.with_macro_names(primary, first);
                return self.postfix(primary);
            }
        };
        self.advance();
        let expr = node(build(Box::new(self.nested(Self::unary)?)), at);
        Ok(self.with_macro_names(expr, first))
    }

    /// Wraps an operand in the constant macros whose expansion it is.
    pub(super) fn with_macro_names(&self, mut operand: Expr, first: &crate::Token) -> Expr {
        let mut next =
            first.expansion.filter(|_| !first.is_identifier() || matches!(operand.kind, ExprKind::Bool(_)));
        while let Some(index) = next {
            let (expansion, at) = (self.unit.expansions[index as usize], operand.at);
            operand = node(ExprKind::Macro(expansion.of, Box::new(operand)), at);
            next = expansion.within;
        }
        operand
    }

    fn cast_type(&mut self) -> Result<Type> {
        let start = self.next;
        if let Some(ty) = self.attempt(|parser| parser.enclosed("(", ")", Self::likely_type)) {
            let is_call = matches!(ty, Type::Function(_));
            return if is_call { Err(self.expected("a type")) } else { Ok(ty) };
        }
        // `(name) operand` can only be a cast, even if the name is unknown.
        self.next = start;
        let name = self.enclosed("(", ")", |parser| parser.name(NameUse::Operand))?;
        let operand_follows = self.peek().is_identifier() || self.peek().kind == TokenKind::Number;
        if operand_follows { Ok(Type::Named(name)) } else { Err(self.expected("an operand")) }
    }

    fn size_query(&mut self) -> Result<Expr> {
        let at = self.at();
        let build = if self.advance().is("sizeof") { ExprKind::SizeOf } else { ExprKind::AlignOf };
        if self.eat("...") {
            return Ok(node(ExprKind::SizeOfPack(self.enclosed("(", ")", Self::identifier)?), at));
        }
        let operand = match self.attempt(|parser| parser.enclosed("(", ")", Self::likely_type)) {
            Some(ty) if !matches!(ty, Type::Function(_)) => TemplateArgument::Type(ty),
            _ => {
                self.next = at.index() + 1;
                TemplateArgument::Value(self.nested(Self::unary)?.into())
            }
        };
        Ok(node(build(Box::new(operand)), at))
    }

    fn allocation(&mut self) -> Result<Expr> {
        let at = self.at();
        if self.advance().is("delete") {
            let is_array = self.eat("[") && self.eat("]");
            return Ok(node(ExprKind::Delete(Box::new(self.nested(Self::unary)?), is_array), at));
        }
        let placement = if self.is("(") { self.arguments()? } else { Vec::new() };
        let base = self.specifiers(None, &mut Vec::new())?.required_type(self)?;
        let mut ty = self.pointers(base, &mut Attributes::default())?;
        let mut lengths = Vec::new();
        while self.is("[") {
            lengths.push(self.enclosed("[", "]", Self::expression)?);
        }
        while let Some(inner) = (lengths.len() > 1).then(|| lengths.pop()).flatten() {
            ty = Type::Array(Box::new(ty), Some(inner.into()));
        }
        let initializer = if self.is("=") { None } else { self.initializer()? };
        Ok(node(ExprKind::New(Box::new(New { placement, ty, length: lengths.pop(), initializer })), at))
    }

    fn host_only(&mut self) -> Result<Expr> {
        let (at, keyword) = (self.at(), self.text());
        while !matches!(self.text(), ";" | "," | ")" | "}") && self.peek().kind != TokenKind::End {
            if matches!(self.text(), "(" | "[" | "{") { self.skip_group()? } else { self.next += 1 }
        }
        Ok(node(ExprKind::HostOnly(keyword), at))
    }

    fn postfix(&mut self, mut operand: Expr) -> Result<Expr> {
        let depth = self.depth;
        loop {
            let (at, start) = (self.at(), operand.at);
            operand = match self.text() {
                "(" => node(ExprKind::Call(Box::new(operand), self.arguments()?), start),
                "[" => node(
                    ExprKind::Index(
                        Box::new(operand),
                        Box::new(self.enclosed("[", "]", |parser| {
                            if parser.is("{") { parser.argument() } else { parser.expression() }
                        })?),
                    ),
                    at,
                ),
                "." | "->" if !self.ahead(1).is("*") => {
                    let arrow = self.advance().is("->");
                    let name = self.name(NameUse::Member)?;
                    node(ExprKind::Member { object: Box::new(operand), arrow, name }, At(at.0 + 1))
                }
                "++" | "--" => {
                    let op = if self.advance().is("++") { BinaryOp::Add } else { BinaryOp::Subtract };
                    node(ExprKind::Step { operand: Box::new(operand), op, postfix: true }, at)
                }
                "<<" if self.ahead(1).is("<") => {
                    let configuration = self.attempt(Self::launch_configuration);
                    self.skip_launch_configuration()?;
                    let launch =
                        crate::ast::Launch { kernel: operand, configuration, arguments: self.arguments()? };
                    node(ExprKind::Launch(Box::new(launch)), start)
                }
                _ => {
                    self.depth = depth;
                    return Ok(operand);
                }
            };
            self.deeper()?;
        }
    }

    fn launch_configuration(&mut self) -> Result<Vec<Expr>> {
        self.next += 2;
        let mut sizes = vec![self.argument()?];
        while self.eat(",") {
            sizes.push(self.argument()?);
        }
        if self.ends_launch_configuration() { Ok(sizes) } else { Err(self.expected("`>>>`")) }
    }

    fn ends_launch_configuration(&self) -> bool {
        (0..3).all(|distance| self.ahead(distance).is(">")) && self.ahead(3).is("(")
    }

    fn skip_launch_configuration(&mut self) -> Result<()> {
        while !self.ends_launch_configuration() {
            if self.is(";") || self.advance().kind == TokenKind::End {
                return Err(self.expected("`>>>`"));
            }
        }
        self.next += 3;
        Ok(())
    }
}
