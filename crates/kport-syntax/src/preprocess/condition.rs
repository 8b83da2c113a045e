//! The expressions of `#if`.

use super::expand::closing_parenthesis;
use super::{Preprocessor, alternative_spelling};
use crate::ast::BinaryOp;
use crate::literal::{self, Number};
use crate::{Diagnostic, Result, Span, Token, TokenKind};

const MAX_TOKENS: usize = 20_000;

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, span: Span, line: &[Token]) -> Result<bool> {
        let line = self.answer_queries(line)?;
        let line = self.expand_all(line)?;
        let line = self.answer_queries(&line)?;
        for token in &line {
            self.consume_expansion(token);
            if token.is_identifier() && !matches!(token.text.as_str(), "true" | "false") {
                self.test_defined(token.text);
            }
        }
        let mut reader = Reader { rest: &line };
        match reader.conditional(true) {
            Some(value) if reader.rest.is_empty() => Ok(value.bits != 0),
            _ => Err(Diagnostic::new(
                reader.rest.first().map_or(span, |token| token.span),
                "cannot evaluate this condition",
            )
            .help("#if takes an integer expression with no division by zero; define its macros with -D")),
        }
    }

    /// Replaces `defined` and the `__has_…` queries by 0 or 1.
    fn answer_queries(&mut self, line: &[Token]) -> Result<Vec<Token>> {
        if let Some(excess) = line.get(MAX_TOKENS) {
            let message = format!("this condition is longer than {MAX_TOKENS} tokens");
            return Err(Diagnostic::new(excess.span, message).help("split it into nested conditionals"));
        }
        let (mut answered, mut rest) = (Vec::new(), line);
        while let [first, tail @ ..] = rest {
            let is_query = first.is("defined")
                || first.text.starts_with("__has_") && !self.defined.contains_key(&first.text);
            let (operand, after) = match is_query.then(|| closing_parenthesis(tail)).flatten() {
                Some(close) => (&tail[1..close], &tail[close + 1..]),
                None if first.is("defined") && !tail.is_empty() => tail.split_at(1),
                _ => {
                    answered.push(*first);
                    rest = tail;
                    continue;
                }
            };
            let yes = match (first.text.as_str(), operand) {
                ("defined", [name]) => self.test_defined(name.text),
                ("defined", _) => return Err(Diagnostic::new(first.span, "`defined` takes one name")),
                ("__has_include", _) => self.has_header(first.span, operand)?,
                _ => false,
            };
            answered.push(Token::new(TokenKind::Number, if yes { "1" } else { "0" }, first.span));
            rest = after;
        }
        Ok(answered)
    }
}

#[derive(Clone, Copy)]
struct Integer {
    bits: i64,
    unsigned: bool,
}

impl From<bool> for Integer {
    fn from(value: bool) -> Self {
        Integer { bits: value.into(), unsigned: false }
    }
}

struct Reader<'a> {
    rest: &'a [Token],
}

impl Reader<'_> {
    fn peek(&self) -> &'static str {
        let text = self.rest.first().map_or("", |token| token.text.as_str());
        alternative_spelling(text).unwrap_or(text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    /// `live` is false in an operand that short-circuiting skips, where dividing by zero is no error.
    fn conditional(&mut self, live: bool) -> Option<Integer> {
        let condition = self.binary(0, live)?;
        if !self.eat("?") {
            return Some(condition);
        }
        let holds = condition.bits != 0;
        let then = self.conditional(live && holds)?;
        self.eat(":").then_some(())?;
        let otherwise = self.conditional(live && !holds)?;
        Some(Integer {
            bits: if holds { then.bits } else { otherwise.bits },
            unsigned: then.unsigned || otherwise.unsigned,
        })
    }

    fn binary(&mut self, above: u8, live: bool) -> Option<Integer> {
        let mut left = self.unary(live)?;
        while let Some(op) = BinaryOp::from_spelling(self.peek()).filter(|op| op.precedence() > above) {
            self.rest = &self.rest[1..];
            let decided = op == BinaryOp::And && left.bits == 0 || op == BinaryOp::Or && left.bits != 0;
            let right = self.binary(op.precedence(), live && !decided)?;
            left = apply(op, left, right).or((!live).then_some(left))?;
        }
        Some(left)
    }

    fn unary(&mut self, live: bool) -> Option<Integer> {
        let (token, text) = (self.rest.first()?, self.peek());
        self.rest = &self.rest[1..];
        Some(match (text, token.kind) {
            ("(", _) => self.conditional(live).filter(|_| self.eat(")"))?,
            ("+", _) => self.unary(live)?,
            ("-", _) => self.unary(live).map(|value| Integer { bits: value.bits.wrapping_neg(), ..value })?,
            ("~", _) => self.unary(live).map(|value| Integer { bits: !value.bits, ..value })?,
            ("!", _) => (self.unary(live)?.bits == 0).into(),
            (_, TokenKind::Identifier) => (text == "true").into(),
            (_, TokenKind::Character) => {
                Integer { bits: (*literal::unescape(text).first()? as i8).into(), unsigned: false }
            }
            (_, TokenKind::Number) => match literal::number(text)? {
                Number::Integer { value, unsigned, .. } => {
                    Integer { bits: value as i64, unsigned: unsigned || value > i64::MAX as u64 }
                }
                Number::Float { .. } => return None,
            },
            _ => return None,
        })
    }
}

fn apply(op: BinaryOp, left: Integer, right: Integer) -> Option<Integer> {
    let unsigned = left.unsigned || right.unsigned && !op.is_shift();
    let widen =
        |value: Integer| if unsigned { i128::from(value.bits as u64) } else { i128::from(value.bits) };
    let bits = op.on_integers(widen(left), widen(right))? as i64;
    Some(Integer { bits, unsigned: unsigned && !op.gives_bool() })
}
