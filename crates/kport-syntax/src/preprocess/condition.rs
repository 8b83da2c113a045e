//! The expressions of `#if`.

use super::directive::is_feature_test;
use super::expand::closing_parenthesis;
use super::{Preprocessor, alternative_spelling};
use crate::ast::BinaryOp;
use crate::literal::{self, Number};
use crate::{Diagnostic, Result, Span, Token, TokenKind};

const MAX_TOKENS: usize = 20_000;

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, span: Span, line: &[Token]) -> Result<bool> {
        let line = self.answer_queries(line)?;
        self.is_in_condition = true;
        let line = self.expand_all(line);
        self.is_in_condition = false;
        let line = self.answer_queries(&line?)?;
        for token in &line {
            self.consume_expansion(token);
            if token.is_identifier()
                && !matches!(token.text.as_str(), "true" | "false")
                && alternative_spelling(&token.text).is_none()
            {
                self.test_defined(token.text)?;
            }
        }
        let is_char_unsigned = self.defined.contains_key(&"__CHAR_UNSIGNED__".into());
        let mut reader = Reader { rest: &line, is_char_unsigned, undefined_comparison: None };
        match reader.conditional(true) {
            Some(value) if reader.rest.is_empty() => {
                if let Some((name, is_other_side_unknown)) = reader.undefined_comparison {
                    self.doubt_comparison(name, is_other_side_unknown);
                }
                Ok(value.bits != 0)
            }
            _ => Err(Diagnostic::new(
                reader.rest.first().map_or(span, |token| token.span),
                "cannot evaluate this condition",
            )
            .help("#if takes an integer expression with no division by zero; define its macros with -D")),
        }
    }

    /// Replaces `defined` and the `__has_…` queries by their values.
    fn answer_queries(&mut self, line: &[Token]) -> Result<Vec<Token>> {
        if let Some(excess) = line.get(MAX_TOKENS) {
            let message = format!("this condition is longer than {MAX_TOKENS} tokens");
            return Err(Diagnostic::new(excess.span, message).help("split it into nested conditionals"));
        }
        let (mut answered, mut rest) = (Vec::new(), line);
        while let [first, tail @ ..] = rest {
            let is_query = first.is("defined")
                || is_feature_test(&first.text) && !self.defined.contains_key(&first.text);
            let (operand, after) = match is_query.then(|| closing_parenthesis(tail)).flatten() {
                Some(close) => (&tail[1..close], &tail[close + 1..]),
                None if first.is("defined") && !tail.is_empty() => tail.split_at(1),
                _ => {
                    answered.push(*first);
                    rest = tail;
                    continue;
                }
            };
            let value = match (first.text.as_str(), operand) {
                ("defined", [name]) => self.test_defined(name.text)?.into(),
                ("defined", _) => return Err(Diagnostic::new(first.span, "`defined` takes one name")),
                ("__has_include" | "__has_include_next", _) => self.has_header(*first, operand)?.into(),
                _ => self.feature(first.text, Some(operand))?,
            };
            answered.push(Token::new(TokenKind::Number, &value.to_string(), first.span));
            rest = after;
        }
        Ok(answered)
    }
}

#[derive(Clone, Copy)]
struct Integer {
    bits: i64,
    unsigned: bool,
    /// A name that is no macro, and whose 0 went into this value.
    undefined: Option<Token>,
}

impl Integer {
    fn new(bits: i64, unsigned: bool) -> Self {
        Integer { bits, unsigned, undefined: None }
    }
}

impl From<bool> for Integer {
    fn from(value: bool) -> Self {
        Integer::new(value.into(), false)
    }
}

struct Reader<'a> {
    rest: &'a [Token],
    is_char_unsigned: bool,
    /// The first name that is compared though it is no macro, and whether the other side has such a name too.
    undefined_comparison: Option<(Token, bool)>,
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
            unsigned: then.unsigned || otherwise.unsigned,
            ..if holds { then } else { otherwise }
        })
    }

    fn binary(&mut self, above: u8, live: bool) -> Option<Integer> {
        let mut left = self.unary(live)?;
        while let Some(op) = BinaryOp::from_spelling(self.peek()).filter(|op| op.precedence() > above) {
            self.rest = &self.rest[1..];
            let decided = op == BinaryOp::And && left.bits == 0 || op == BinaryOp::Or && left.bits != 0;
            let right = self.binary(op.precedence(), live && !decided)?;
            if live && op.gives_bool() && !matches!(op, BinaryOp::And | BinaryOp::Or) {
                let are_both = left.undefined.is_some() && right.undefined.is_some();
                let found = left.undefined.or(right.undefined).map(|name| (name, are_both));
                self.undefined_comparison = self.undefined_comparison.or(found);
            }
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
            ("true" | "false", _) => (text == "true").into(),
            (_, TokenKind::Identifier) => Integer { undefined: Some(*token), ..false.into() },
            (_, TokenKind::Character) => {
                let byte = *literal::unescape(text).first()?;
                Integer::new(if self.is_char_unsigned { byte.into() } else { (byte as i8).into() }, false)
            }
            (_, TokenKind::Number) => match literal::number(text)? {
                Number::Integer { value, unsigned, .. } => {
                    Integer::new(value as i64, unsigned || value > i64::MAX as u64)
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
    let undefined = left.undefined.or(right.undefined).filter(|_| !op.gives_bool());
    Some(Integer { bits, unsigned: unsigned && !op.gives_bool(), undefined })
}
