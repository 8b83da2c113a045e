//! What can still be told of a function whose declaration cannot be read.

use std::rc::Rc;

use super::Parser;
use super::specifier::is_keyword;
use crate::ast::*;
use crate::{At, Diagnostic, Symbol, Token};

impl Parser<'_> {
    /// A function with the same name and as many parameters, whose types all give `error`.
    pub(super) fn outline(
        &self,
        tokens: Pattern,
        class: Option<Symbol>,
        error: &Diagnostic,
    ) -> Option<Rc<Function>> {
        let all = tokens.tokens(self.unit);
        let (index, open) = name_and_parenthesis(all)?;
        if index > 0 && matches!(all[index - 1].text.as_str(), "::" | "~") {
            return None;
        }
        let word: String = all[index..open].iter().map(|token| token.text.as_str()).collect();
        let word = if class.is_some_and(|class| class == word.as_str()) { CONSTRUCTOR } else { &word };
        let (at, unread) = (At(tokens.start.0 + index as u32), Type::Unread(Rc::new(error.clone())));
        let inside = &all[open + 1..];
        let mut parameters: Vec<Parameter> = Vec::new();
        let (mut variadic, mut is_new) = (false, true);
        for (_, token) in outermost(inside).take_while(|(_, token)| !token.is(")")) {
            if std::mem::replace(&mut is_new, token.is(",")) {
                parameters.push(Parameter::of_type(unread.clone(), at));
            }
            variadic |= token.is("...");
            if token.is("=") || token.is("...") {
                parameters.last_mut()?.default = Some(Rc::new(Expr { kind: ExprKind::Null, at }));
            }
        }
        let has = |word| all[..index].iter().any(|token| token.is(word));
        let qualifiers = Qualifiers { is_const: true, ..Qualifiers::default() };
        Some(Rc::new(Function {
            name: Name::plain(word.into(), at),
            templates: Vec::new(),
            signature: Rc::new(Signature { parameters, variadic, qualifiers, ..Signature::giving(unread) }),
            attributes: Attributes {
                device: true,
                is_friend: has("friend"),
                is_explicit: has("explicit"),
                ..Attributes::default()
            },
            definition: Definition::Elsewhere,
            start: tokens.start,
        }))
    }
}

/// Where the function's name starts, and where its parameters do.
fn name_and_parenthesis(all: &[Token]) -> Option<(usize, usize)> {
    let ends = |token: &Token| matches!(token.text.as_str(), "{" | "=" | ";" | "typedef" | "using");
    let is_attribute =
        |word: &str| word.starts_with("__") && word.ends_with("__") || matches!(word, "alignas" | "requires");
    outermost(all).take_while(|(_, token)| !ends(token)).find_map(|(index, token)| {
        if token.is("operator") {
            return Some((index, (index + 2..all.len()).find(|&open| all[open].is("("))?));
        }
        let is_name = token.is_identifier() && !is_keyword(&token.text) && !is_attribute(&token.text);
        (is_name && all.get(index + 1)?.is("(")).then_some((index, index + 1))
    })
}

/// The tokens that no brackets enclose.
fn outermost(tokens: &[Token]) -> impl Iterator<Item = (usize, &Token)> {
    let (mut brackets, mut angles) = (0, 0);
    tokens.iter().enumerate().filter(move |(_, token)| {
        let is_outside = brackets == 0 && (angles == 0 || token.is(")"));
        match token.text.as_str() {
            "(" | "[" | "{" => brackets += 1,
            ")" | "]" | "}" => brackets -= 1,
            "<" if brackets == 0 => angles += 1,
            ">" if brackets == 0 && angles > 0 => angles -= 1,
            _ => {}
        }
        is_outside
    })
}
