//! A recursive-descent parser for the C++ of device code.
//!
//! It tracks which names are types and templates, as C++'s grammar demands. Where it cannot know, it guesses, and
//! name resolution then rejects a wrong guess: a misreading is an error, never another meaning.

mod class;
mod constraint;
mod declaration;
mod declarator;
mod expression;
mod host_lambda;
mod name;
mod opencl;
mod outline;
mod primary;
mod scope;
mod specifier;
mod statement;
mod statement_expression;

use std::rc::Rc;

pub use host_lambda::host_lambda;
pub use scope::{Meaning, NameScope};

use crate::ast::{Body, Declaration, Expr, LazyBody, Pattern};
use crate::budget::Work;
use crate::preprocess::Unit;
use crate::{At, Diagnostic, Result, Symbol, Token, TokenKind};

const MAX_NESTING: usize = 2000;

/// A file's declarations, and the kernel names that `Config::epilogue` lists, each ended by `;`.
pub struct Parsed {
    pub declarations: Vec<Declaration>,
    pub requested: Vec<Expr>,
    pub names: Rc<NameScope>,
}

pub fn parse(unit: &Unit) -> Result<Parsed> {
    let mut parser = Parser::new(unit, At(0), NameScope::root());
    if unit.is_opencl {
        opencl::declare_builtin_types(&parser.scope);
    }
    let mut declarations = Vec::new();
    while parser.at() < unit.epilogue {
        if parser.is("}") {
            return Err(parser.error("this `}` closes nothing").help("remove it, or add the missing `{`"));
        }
        parser.tolerant_declaration(None, &mut declarations)?;
    }
    let mut requested = Vec::new();
    while parser.peek().kind != TokenKind::End {
        requested.push(parser.expression()?);
        parser.expect(";")?;
    }
    Ok(Parsed { declarations, requested, names: parser.scope })
}

impl LazyBody {
    pub fn parse(&self, unit: &Unit) -> Result<Rc<Body>> {
        let parse = || Parser::new(unit, self.tokens.start, self.scope.child()).body().map(Rc::new);
        self.parsed.get_or_init(parse).clone()
    }

    /// Parses a host function, leaving out the statements that cannot be read.
    pub fn parse_tolerantly(&self, unit: &Unit) -> Result<Body> {
        Parser { tolerant: true, ..Parser::new(unit, self.tokens.start, self.scope.child()) }.body()
    }
}

impl Pattern {
    pub fn tokens(self, unit: &Unit) -> &[Token] {
        &unit.tokens[self.start.index()..self.end.index()]
    }
}

struct Parser<'a> {
    unit: &'a Unit,
    next: usize,
    scope: Rc<NameScope>,
    /// Inside template arguments, where `>` closes the list.
    in_angles: bool,
    /// Inside a function, where an unknown name is a value rather than a type.
    in_block: bool,
    c_linkage: bool,
    tolerant: bool,
    depth: usize,
    /// Comments before this token have been placed.
    commented_until: At,
}

impl<'a> Parser<'a> {
    fn new(unit: &'a Unit, start: At, scope: Rc<NameScope>) -> Self {
        Parser {
            unit,
            next: start.index(),
            scope,
            in_angles: false,
            in_block: false,
            c_linkage: false,
            tolerant: false,
            depth: 0,
            commented_until: At(start.0 + 1),
        }
    }

    fn at(&self) -> At {
        At(self.next as u32)
    }

    /// Inside the names that the host compiler has spelled, where nothing is a comparison.
    fn in_epilogue(&self) -> bool {
        self.at() >= self.unit.epilogue
    }

    fn since(&self, start: At) -> Pattern {
        Pattern { start, end: self.at() }
    }

    fn ahead(&self, distance: usize) -> &'a Token {
        let tokens = &self.unit.tokens;
        &tokens[(self.next + distance).min(tokens.len() - 1)]
    }

    fn peek(&self) -> &'a Token {
        self.ahead(0)
    }

    fn text(&self) -> &'static str {
        self.peek().text.as_str()
    }

    fn is(&self, text: &str) -> bool {
        self.text() == text
    }

    fn advance(&mut self) -> &'a Token {
        let token = self.peek();
        self.next += usize::from(token.kind != TokenKind::End);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            return Ok(());
        }
        let mut error = self.expected(&format!("`{text}`"));
        if text == ";" && self.peek().starts_line {
            error.origin = At(self.next as u32 - 1).into();
        }
        Err(error)
    }

    fn error(&self, message: &str) -> Box<Diagnostic> {
        Diagnostic::new(self.at(), message)
    }

    fn expected(&self, what: &str) -> Box<Diagnostic> {
        self.unsupported_syntax().unwrap_or_else(|| {
            let error = self.error(&format!("expected {what}, found `{}`", self.text()));
            match self.misspelt_qualifier() {
                Some((written, meant)) => error.help(format!("for `{written}`, did you mean `{meant}`?")),
                None => error,
            }
        })
    }

    /// An unknown word before a type is taken for the type, so the error shows one word late.
    fn misspelt_qualifier(&self) -> Option<(Symbol, &'static str)> {
        let before = self.unit.tokens.get(self.next.checked_sub(1)?)?;
        if !before.is_identifier() || !specifier::starts_type(self.text()) {
            return None;
        }
        let written = before.text;
        let known = "kernel __kernel global __global local __local constant __constant const static inline \
                     volatile unsigned __global__ __device__ __host__ __shared__ __constant__ __forceinline__";
        let meant = kport_text::nearest(written.as_str(), known.split(' '))?;
        (written != meant).then_some((written, meant))
    }

    fn at_identifier(&self) -> bool {
        self.peek().is_identifier() && !specifier::is_keyword(self.text()) && self.space().is_none()
    }

    fn identifier(&mut self) -> Result<Symbol> {
        if self.at_identifier() { Ok(self.advance().text) } else { Err(self.expected("a name")) }
    }

    /// Tries one reading, and rewinds if it does not fit.
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let saved = (self.next, self.scope.clone(), self.in_angles, self.depth);
        let result = rule(self).ok();
        if result.is_none() {
            Work::Rereading.spend(8 + self.next.saturating_sub(saved.0), At(saved.0 as u32));
            (self.next, self.scope, self.in_angles, self.depth) = saved;
        }
        result
    }

    fn deeper(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let message = format!("code nests deeper than {MAX_NESTING} levels");
            return Err(Diagnostic::refusal(
                self.at(),
                message,
                "split it into several statements or functions",
            ));
        }
        Ok(())
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        let result = self.deeper().and_then(|()| rule(self));
        self.depth = depth;
        result
    }

    fn within<T>(&mut self, scope: Rc<NameScope>, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = self.nested(rule);
        self.scope = outer;
        result
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.within(self.scope.child(), rule)
    }

    fn enclosed<T>(
        &mut self,
        open: &str,
        close: &str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect(open)?;
        let outer = std::mem::replace(&mut self.in_angles, open == "<");
        let result = self.nested(rule);
        self.in_angles = outer;
        let result = result?;
        self.expect(close)?;
        Ok(result)
    }

    /// A list with commas between its elements, and perhaps one after the last.
    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut element: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.enclosed(open, close, |parser| {
            let mut elements = Vec::new();
            while !parser.is(close) {
                elements.push(element(parser)?);
                if !parser.eat(",") {
                    break;
                }
            }
            Ok(elements)
        })
    }

    /// Skips from an opening bracket to just after its partner.
    fn skip_group(&mut self) -> Result<()> {
        let (start, open) = (self.at(), self.text());
        let close = match open {
            "(" => ")",
            "[" => "]",
            _ => "}",
        };
        let mut depth = 0;
        loop {
            let token = self.advance();
            if token.kind == TokenKind::End {
                return Err(Diagnostic::refusal(
                    start,
                    format!("this `{open}` is never closed"),
                    format!("add `{close}`"),
                ));
            }
            depth += i32::from(token.is(open)) - i32::from(token.is(close));
            if depth <= 0 {
                return Ok(());
            }
        }
    }

    /// Skips a declaration or a statement: up to a `;`, or past a closing `}`.
    fn skip_item(&mut self) -> Result<()> {
        while self.peek().kind != TokenKind::End && !self.is("}") && !self.eat(";") {
            match self.text() {
                "{" => {
                    self.skip_group()?;
                    if !self.is(",") && !self.is("{") {
                        self.eat(";");
                        break;
                    }
                }
                "(" | "[" => self.skip_group()?,
                _ => drop(self.advance()),
            }
        }
        Ok(())
    }
}
