//! Macro expansion.

use super::{Expansion, Macro, MacroId, Preprocessor, spell};
use crate::{Diagnostic, Result, Span, Token, TokenKind};

pub(super) const MAX_PRODUCED_TOKENS: usize = 6_000_000;
const MAX_NESTING: usize = 1000;

/// Tokens waiting to be rescanned.
pub struct Context {
    tokens: std::vec::IntoIter<Token>,
    /// The macro that they came from, which is disabled until they are used up.
    of: Option<MacroId>,
    /// A macro argument or a directive's line: reading stops at its end.
    isolated: bool,
}

struct Call<'a> {
    definition: &'a Macro,
    span: Span,
    arguments: Vec<Vec<Token>>,
    expanded: Vec<Option<Vec<Token>>>,
}

impl Call<'_> {
    fn parameter(&self, token: &Token) -> Option<usize> {
        self.definition.parameters.as_ref()?.iter().position(|&name| name == token.text)
    }
}

impl Preprocessor<'_> {
    fn next_unexpanded(&mut self) -> Result<Option<Token>> {
        while let Some(context) = self.contexts.last_mut() {
            match context.tokens.next() {
                Some(mut token) => {
                    if token.is_identifier()
                        && let Some(&id) = self.defined.get(&token.text)
                    {
                        token.painted |= self.expanding.contains(&id);
                    }
                    return Ok(Some(token));
                }
                None if context.isolated => return Ok(None),
                None => {
                    _ = self
                        .contexts
                        .pop()
                        .and_then(|context| context.of)
                        .map(|id| self.expanding.remove(&id))
                }
            }
        }
        self.next_from_files()
    }

    pub(super) fn next_expanded(&mut self) -> Result<Option<Token>> {
        while let Some(token) = self.next_unexpanded()? {
            if !token.is_identifier() || token.painted {
                return Ok(Some(token));
            }
            let is_hidden = self.is_in_condition
                && self.defined.contains_key(&token.text)
                && !self.is_visible_to_conditionals(token.text);
            match self.defined.get(&token.text).copied().filter(|_| !is_hidden) {
                Some(id) if self.expand(token, id)? => {}
                _ => return Ok(Some(self.dynamic_macro(token).unwrap_or(token))),
            }
        }
        Ok(None)
    }

    pub(super) fn expand_all(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>> {
        self.depth += 1;
        self.contexts.push(Context { tokens: tokens.into_iter(), of: None, isolated: true });
        let mut expanded = Vec::new();
        while let Some(token) = self.next_expanded()? {
            expanded.push(token);
        }
        self.contexts.pop();
        self.depth -= 1;
        Ok(expanded)
    }

    fn dynamic_macro(&mut self, token: Token) -> Option<Token> {
        let (shift, name) = self.files.last().map_or((0, None), |file| (file.line_shift, file.presumed_name));
        let quoted_path = |file| quote(&self.unit.sources.file(file).path.to_string_lossy());
        let (kind, text) = match token.text.as_str() {
            "__LINE__" => {
                (TokenKind::Number, shift.wrapping_add(self.unit.sources.line(token.span) as i64).to_string())
            }
            "__FILE__" => (
                TokenKind::String,
                name.map_or_else(|| quoted_path(token.span.file), |name| name.to_string()),
            ),
            "__COUNTER__" => {
                self.counter += 1;
                (TokenKind::Number, (self.counter - 1).to_string())
            }
            _ => return None,
        };
        Some(Token { kind, text: text.as_str().into(), ..token })
    }

    pub(super) fn count_produced(&mut self, tokens: usize, span: Span) -> Result<()> {
        self.produced += tokens;
        if self.produced > MAX_PRODUCED_TOKENS {
            let message = format!(
                "the file, its macros and its includes expand to more than {MAX_PRODUCED_TOKENS} tokens"
            );
            return Err(Diagnostic::refusal(
                span,
                message,
                "look for a macro that doubles itself, or split the file",
            ));
        }
        if self.depth + self.contexts.len() > MAX_NESTING {
            let message = format!("macros nest deeper than {MAX_NESTING} levels");
            return Err(Diagnostic::new(span, message).help("flatten the macros"));
        }
        Ok(())
    }

    /// Replaces one use of a macro. False if it is function-like and no arguments follow.
    fn expand(&mut self, name: Token, id: MacroId) -> Result<bool> {
        let definition = self.unit.macros[id.0 as usize].clone();
        let mut arguments = Vec::new();
        if definition.parameters.is_some() {
            match self.next_unexpanded()? {
                Some(open) if open.is("(") => arguments = self.arguments(name, &definition)?,
                other => {
                    let tokens = Vec::from_iter(other).into_iter();
                    self.contexts.push(Context { tokens, of: None, isolated: false });
                    return Ok(false);
                }
            }
        }
        self.count_produced(1 + arguments.iter().map(Vec::len).sum::<usize>(), name.span)?;
        let mut call = Call {
            definition: &definition,
            span: name.span,
            expanded: vec![None; arguments.len()],
            arguments,
        };
        let mut tokens = self.substitute(&definition.body, &mut call)?;
        if let Some(first) = tokens.first_mut() {
            (first.space_before, first.blank_line_before) = (name.space_before, name.blank_line_before);
            if definition.parameters.is_none() && is_one_operand(&definition.body) {
                first.expansion = Some(self.unit.expansions.len() as u32);
                self.unit.expansions.push(Expansion { of: id, within: name.expansion });
            }
        }
        self.expanding.insert(id);
        self.contexts.push(Context { tokens: tokens.into_iter(), of: Some(id), isolated: false });
        Ok(true)
    }

    fn arguments(&mut self, name: Token, definition: &Macro) -> Result<Vec<Vec<Token>>> {
        let expected = definition.parameters.as_ref().map_or(0, Vec::len);
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let Some(token) = self.next_unexpanded()? else {
                let message = format!("the arguments of `{}` are never closed", name.text);
                return Err(Diagnostic::new(name.span, message).help("add the missing `)`"));
            };
            match token.text.as_str() {
                ")" if depth == 0 => break,
                "," if depth == 0 && !(definition.variadic && arguments.len() + 1 == expected) => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            current.push(token);
        }
        if expected > 0 || !current.is_empty() {
            arguments.push(current);
        }
        if definition.variadic && arguments.len() + 1 == expected {
            arguments.push(Vec::new());
        }
        if arguments.len() != expected {
            let message = format!("`{}` takes {expected} arguments, not {}", name.text, arguments.len());
            return Err(Diagnostic::new(name.span, message));
        }
        Ok(arguments)
    }

    fn substitute(&mut self, body: &[Token], call: &mut Call) -> Result<Vec<Token>> {
        let mut output: Vec<Token> = Vec::with_capacity(body.len());
        let (mut rest, mut pasting, mut left_is_empty) = (body, false, true);
        while let Some(first) = rest.first() {
            if first.is("##") {
                (pasting, rest) = (true, &rest[1..]);
                continue;
            }
            let is_variadic =
                call.definition.variadic && call.parameter(first) == Some(call.arguments.len() - 1);
            let mut piece = self.piece(&mut rest, pasting, call)?;
            // Long tokens and long parameter lists take time too.
            let bytes: usize = piece.iter().map(|token| token.text.len()).sum();
            self.count_produced(piece.len().max(1) + (bytes + call.arguments.len()) / 32, call.span)?;
            if let Some(start) = piece.first_mut() {
                start.space_before = first.space_before;
            }
            let is_empty = piece.is_empty();
            if pasting && is_variadic && output.last().is_some_and(|last| last.is(",")) {
                // GNU's `, ## __VA_ARGS__` drops the comma when there are no arguments.
                output.truncate(output.len() - usize::from(is_empty));
            } else if pasting && !left_is_empty && !is_empty {
                let left = output.pop().expect("the left operand was not empty");
                self.count_produced(left.text.len() / 8, call.span)?;
                output.extend(self.paste(left, piece.remove(0)));
            }
            left_is_empty = is_empty && (left_is_empty || !pasting);
            output.append(&mut piece);
            pasting = false;
        }
        Ok(output)
    }

    /// What the next element of a macro's body stands for.
    fn piece(&mut self, rest: &mut &[Token], pasted: bool, call: &mut Call) -> Result<Vec<Token>> {
        let first = rest[0];
        *rest = &rest[1..];
        if let Some(index) = rest.first().filter(|_| first.is("#")).and_then(|next| call.parameter(next)) {
            *rest = &rest[1..];
            call.arguments[index].iter().for_each(|token| self.consume_expansion(token));
            return Ok(vec![Token::new(
                TokenKind::String,
                &quote(&spell(&call.arguments[index])),
                call.span,
            )]);
        }
        if first.is("__VA_OPT__")
            && call.definition.variadic
            && let Some(close) = closing_parenthesis(rest)
        {
            let optional = &rest[1..close];
            *rest = &rest[close + 1..];
            if optional.iter().any(|token| token.is("__VA_OPT__")) {
                return Err(Diagnostic::new(first.span, "`__VA_OPT__` cannot stand inside another"));
            }
            let present = call.arguments.last().is_some_and(|arguments| !arguments.is_empty());
            return if present { self.substitute(optional, call) } else { Ok(Vec::new()) };
        }
        let Some(index) = call.parameter(&first) else { return Ok(vec![Token { span: call.span, ..first }]) };
        if pasted || rest.first().is_some_and(|next| next.is("##")) {
            return Ok(call.arguments[index].clone());
        }
        if call.expanded[index].is_none() {
            call.expanded[index] = Some(self.expand_all(call.arguments[index].clone())?);
        }
        Ok(call.expanded[index].clone().unwrap_or_default())
    }

    fn paste(&mut self, left: Token, right: Token) -> Vec<Token> {
        self.consume_expansion(&left);
        self.consume_expansion(&right);
        match crate::lex::lex(&format!("{}{}", left.text, right.text), left.span.file).as_deref() {
            Ok([one]) if one.kind != TokenKind::Comment => {
                vec![Token { kind: one.kind, text: one.text, painted: false, expansion: None, ..left }]
            }
            _ => vec![left, right],
        }
    }

    /// Records that the preprocessor itself used the value of the macro that `token` came from.
    pub(super) fn consume_expansion(&mut self, token: &Token) {
        let mut next = token.expansion;
        while let Some(index) = next {
            let expansion = self.unit.expansions[index as usize];
            self.unit.consumed_macros.insert(expansion.of);
            next = expansion.within;
        }
    }
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// The index of the `)` that closes the `(` at the start of `tokens`.
pub(super) fn closing_parenthesis(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.first().filter(|open| open.is("("))?;
    tokens.iter().position(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0
    })
}

/// Whether a body is one operand wherever it stands, so that the macro's name can stand for it.
fn is_one_operand(body: &[Token]) -> bool {
    match body {
        [only] => only.kind != TokenKind::Punctuator,
        [sign, number] => sign.is("-") && number.kind == TokenKind::Number,
        _ => closing_parenthesis(body).is_some_and(|close| close + 1 == body.len()),
    }
}
