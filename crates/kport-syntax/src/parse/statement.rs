//! Statements.

use std::rc::Rc;

use super::Parser;
use super::declaration::local_variable;
use super::declarator::Naming;
use super::name::NameUse;
use super::scope::Meaning;
use super::specifier::{starts_declaration, starts_type};
use crate::ast::*;
use crate::{At, Result, TokenKind};

impl Parser<'_> {
    pub(super) fn body(&mut self) -> Result<Body> {
        self.in_block = true;
        let mut member_initializers = Vec::new();
        while self.eat(if member_initializers.is_empty() { ":" } else { "," }) {
            let (start, name) = (self.at(), self.name(NameUse::Declared)?);
            let initializer = self.initializer()?.ok_or_else(|| self.expected("`(`"))?;
            let pack = Some(self.since(start)).filter(|_| self.eat("..."));
            member_initializers.push(MemberInitializer { name, initializer, pack });
        }
        Ok(Body { member_initializers, statements: self.block()? })
    }

    pub(super) fn block(&mut self) -> Result<Vec<Statement>> {
        self.scoped(|parser| {
            parser.enclosed("{", "}", |parser| {
                let mut statements = Vec::new();
                loop {
                    parser.comments(&mut statements);
                    if parser.is("}") {
                        return Ok(statements);
                    }
                    if parser.peek().blank_line_before {
                        statements.push(Statement { kind: StatementKind::BlankLine, at: parser.at() });
                    }
                    let start = parser.next;
                    match parser.statement() {
                        Ok(statement) => statements.push(statement),
                        Err(_) if parser.tolerant && parser.peek().kind != TokenKind::End => {
                            parser.next = start;
                            parser.skip_item()?;
                        }
                        Err(error) => return Err(error),
                    }
                }
            })
        })
    }

    /// Adds the comments that have been passed since the last call.
    fn comments(&mut self, statements: &mut Vec<Statement>) {
        let at = self.at();
        for comment in self.unit.comments_before(self.commented_until, at) {
            if comment.blank_line_before {
                statements.push(Statement { kind: StatementKind::BlankLine, at });
            }
            statements.push(Statement {
                kind: StatementKind::Comment { text: comment.text, trailing: comment.trailing },
                at,
            });
        }
        self.commented_until = self.commented_until.max(At(at.0 + 1));
    }

    /// The body of an `if` or a loop, with the labels and comments before it.
    fn substatement(&mut self) -> Result<Box<Statement>> {
        let (at, mut statements) = (self.at(), Vec::new());
        if self.is("{") {
            return self.statement().map(Box::new);
        }
        self.comments(&mut statements);
        while statements.last().is_none_or(|last| {
            matches!(
                last.kind,
                StatementKind::Comment { .. } | StatementKind::Label(_) | StatementKind::Case(_)
            )
        }) {
            statements.push(self.scoped(Self::statement)?);
        }
        Ok(Box::new(Statement { kind: StatementKind::Block(statements), at }))
    }

    pub(super) fn statement(&mut self) -> Result<Statement> {
        while self.is("[") && self.ahead(1).is("[") {
            self.skip_group()?;
        }
        let at = self.at();
        let kind = match self.text() {
            "{" => StatementKind::Block(self.block()?),
            "if" => self.scoped(Self::if_statement)?,
            "for" => self.scoped(Self::for_statement)?,
            "while" | "switch" => self.scoped(|parser| {
                let build =
                    if parser.advance().is("while") { StatementKind::While } else { StatementKind::Switch };
                Ok(build(parser.head()?, parser.substatement()?))
            })?,
            "case" | "default" => {
                let value = if self.advance().is("case") { Some(self.conditional()?) } else { None };
                self.expect(":")?;
                StatementKind::Case(value)
            }
            "try" if self.tolerant => {
                self.advance();
                StatementKind::Block(self.block()?)
            }
            _ if self.at_unroll_hint() => self.nested(Self::unroll_hint)?,
            _ if self.peek().kind == TokenKind::Unroll => self.nested(Self::unrolled_loop)?,
            _ if self.at_identifier() && self.ahead(1).is(":") => {
                let label = self.identifier()?;
                self.advance();
                StatementKind::Label(label)
            }
            _ if self.at_declaration() => {
                let mut declarations = Vec::new();
                self.declaration(None, &mut declarations)?;
                StatementKind::Declarations(declarations)
            }
            _ => {
                let kind = self.statement_before_semicolon()?;
                self.expect(";")?;
                kind
            }
        };
        Ok(Statement { kind, at })
    }

    fn statement_before_semicolon(&mut self) -> Result<StatementKind> {
        let start = self.next;
        Ok(match self.advance().text.as_str() {
            "break" => StatementKind::Break,
            "continue" => StatementKind::Continue,
            "goto" => StatementKind::Goto(self.identifier()?),
            "return" if self.is(";") => StatementKind::Return(None),
            "return" => {
                StatementKind::Return(Some(if self.is("{") { self.argument()? } else { self.expression()? }))
            }
            "asm" | "__asm__" | "__asm" => StatementKind::Asm(self.asm()?),
            "do" => {
                let body = self.substatement()?;
                self.expect("while")?;
                StatementKind::DoWhile(body, self.enclosed("(", ")", Self::expression)?)
            }
            first => {
                self.next = start;
                if first == ";" { StatementKind::Empty } else { StatementKind::Expr(self.expression()?) }
            }
        })
    }

    fn at_declaration(&mut self) -> bool {
        if starts_declaration(self.text()) || starts_type(self.text()) || self.is("decltype") {
            return !self.ahead(1).is("(")
                || !starts_type(self.text())
                || matches!(self.ahead(2).text.as_str(), "*" | "&")
                || self.ahead(3).is("::") && self.ahead(4).is("*");
        }
        if !self.at_identifier() && !self.is("::") {
            return false;
        }
        let first = self.scope.unqualified(self.peek().text);
        let may_be_instance = first.is_type && first.is_template && self.ahead(1).is("<");
        if first.is_value && !first.is_concept && !may_be_instance && !self.ahead(1).is("::") {
            return first.is_type && self.ahead(1).is_identifier();
        }
        let start = self.next;
        let found = self.attempt(|parser| parser.name(NameUse::Declared)).is_some_and(|name| {
            let meaning = self.meaning(&name);
            let points = matches!(self.text(), "*" | "&" | "&&") && (meaning.is_type || !meaning.is_value);
            let is_parenthesized = meaning.is_type && self.at_parenthesized_declarator();
            self.peek().is_identifier() || points || is_parenthesized
        });
        self.next = start;
        found
    }

    /// `(*name)[` or `(*name)(`, where the name may have a bound of its own.
    fn at_parenthesized_declarator(&self) -> bool {
        let name = 2 + usize::from(self.ahead(2).is("const"));
        let close = if self.ahead(name + 1).is("[") {
            name + 3 + usize::from(!self.ahead(name + 2).is("]"))
        } else {
            name + 1
        };
        self.is("(")
            && matches!(self.ahead(1).text.as_str(), "*" | "&")
            && !self.ahead(name).is("this")
            && self.ahead(close).is(")")
            && matches!(self.ahead(close + 1).text.as_str(), "[" | "(")
    }

    fn if_statement(&mut self) -> Result<StatementKind> {
        self.advance();
        let is_constexpr = self.eat("constexpr");
        let (head, then) = (self.head()?, self.substatement()?);
        let otherwise = if self.eat("else") { Some(self.substatement()?) } else { None };
        Ok(StatementKind::If { is_constexpr, head, then, otherwise })
    }

    fn head(&mut self) -> Result<Head> {
        self.enclosed("(", ")", |parser| {
            let mut setup = Vec::new();
            if parser.semicolon_is_ahead() {
                setup.push(parser.statement()?);
            }
            let at = parser.at();
            let declared = parser.at_declaration().then(|| {
                parser.attempt(|parser| {
                    let mut variable = parser.single_variable()?;
                    variable.initializer = Some(parser.initializer()?.ok_or_else(|| parser.expected("`=`"))?);
                    Ok(variable)
                })
            });
            let Some(variable) = declared.flatten() else {
                return Ok(Head { setup, condition: parser.expression()? });
            };
            parser.scope.declare_local(variable.name.last().name, Meaning::of_value(false));
            let condition =
                Expr { kind: ExprKind::Name(Name { at: parser.at(), ..variable.name.clone() }), at };
            setup.push(Statement {
                kind: StatementKind::Declarations(vec![Declaration::Variable(Rc::new(variable))]),
                at,
            });
            Ok(Head { setup, condition })
        })
    }

    /// Whether a `;` comes before the current parentheses close.
    fn semicolon_is_ahead(&self) -> bool {
        let mut depth = 0;
        for token in &self.unit.tokens[self.next..] {
            match token.text.as_str() {
                ";" | ")" | "}" if depth == 0 => return token.is(";"),
                "(" | "{" => depth += 1,
                ")" | "}" => depth -= 1,
                _ => {}
            }
        }
        false
    }

    fn single_variable(&mut self) -> Result<Variable> {
        let base = self.specifiers(None, &mut Vec::new())?.required_type(self)?;
        let declarator = self.declarator(base, Naming::Required, &mut Attributes::default())?;
        Ok(local_variable(declarator.name.ok_or_else(|| self.expected("a name"))?, declarator.ty))
    }

    fn for_statement(&mut self) -> Result<StatementKind> {
        self.advance();
        self.expect("(")?;
        if !self.semicolon_is_ahead() {
            return self.range_for();
        }
        let init = Box::new(self.statement()?);
        if !self.semicolon_is_ahead() {
            let looping = Statement { at: self.at(), kind: self.range_for()? };
            return Ok(StatementKind::Block(vec![*init, looping]));
        }
        let mut clause = |end: &str| -> Result<Option<Expr>> {
            let clause = if self.is(end) { None } else { Some(self.expression()?) };
            self.expect(end).map(|()| clause)
        };
        let (condition, step) = (clause(";")?, clause(")")?);
        Ok(StatementKind::For { init, condition, step, body: self.substatement()? })
    }

    fn range_for(&mut self) -> Result<StatementKind> {
        let start = self.at();
        let base = self.specifiers(None, &mut Vec::new())?.required_type(self)?;
        let variable = match self.bindings(start, &base)? {
            Some(bindings) => bindings,
            None => {
                self.next = start.index();
                let variable = self.single_variable()?;
                self.scope.declare_local(variable.name.last().name, Meaning::of_value(false));
                Declaration::Variable(Rc::new(variable))
            }
        };
        self.expect(":")?;
        let range = self.argument()?;
        self.expect(")")?;
        Ok(StatementKind::RangeFor { variable, range, body: self.substatement()? })
    }

    fn unrolled_loop(&mut self) -> Result<StatementKind> {
        self.advance();
        let count =
            self.enclosed(
                "(",
                ")",
                |parser| if parser.is(")") { Ok(None) } else { parser.expression().map(Some) },
            )?;
        if self.is("}") {
            return Ok(StatementKind::Empty);
        }
        Ok(StatementKind::Unroll(count, Box::new(self.statement()?)))
    }

    fn asm(&mut self) -> Result<Asm> {
        let volatile = self.eat("volatile") || self.eat("__volatile__") || self.eat("__volatile");
        self.enclosed("(", ")", |parser| {
            let text = parser.text_literal()?;
            let mut asm =
                Asm { text, volatile, outputs: Vec::new(), inputs: Vec::new(), clobbers: Vec::new() };
            let mut section = 0;
            while !parser.is(")") {
                match (parser.text(), section) {
                    (":" | "::", _) => section += parser.advance().text.len(),
                    (",", _) => drop(parser.advance()),
                    (_, 1 | 2) => {
                        let operand = (parser.text_literal()?, parser.enclosed("(", ")", Self::expression)?);
                        if section == 1 { asm.outputs.push(operand) } else { asm.inputs.push(operand) }
                    }
                    _ => asm.clobbers.push(parser.text_literal()?),
                }
            }
            Ok(asm)
        })
    }

    fn text_literal(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }
}
