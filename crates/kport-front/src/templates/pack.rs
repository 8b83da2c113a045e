//! Pack expansions and folds.

use crate::expressions::value::Value;
use crate::names::scope::{ScopeKind, Wanted};
use crate::*;

impl Front<'_> {
    fn pack(&self, name: Symbol, at: At) -> Option<Rc<[Entity]>> {
        if let Some(Entity::Pack(elements, _)) = self.find(name, Wanted::Anything, at).first() {
            Some(elements.clone())
        } else {
            None
        }
    }

    /// The packs that a pattern names, other than in `sizeof...` and in expansions of their own.
    fn packs_in(&self, pattern: ast::Pattern) -> Vec<(Symbol, Rc<[Entity]>)> {
        let tokens = pattern.tokens(self.unit);
        let counted =
            |index: usize| index >= 3 && tokens[index - 3].is("sizeof") && tokens[index - 2].is("...");
        let inner = inner_expansions(tokens);
        let names = tokens.iter().enumerate().filter(|&(index, token)| {
            token.is_identifier() && !counted(index) && !inner.iter().any(|range| range.contains(&index))
        });
        let invented = tokens.iter().any(|token| token.is("auto")).then(|| {
            (0..=tokens.len() as u32).map(|offset| ast::invented_name(At(pattern.start.0 + offset)))
        });
        let names = names.map(|(_, token)| token.text).chain(invented.into_iter().flatten());
        names.filter_map(|name| Some((name, self.pack(name, pattern.start)?))).collect()
    }

    /// Runs `each` once for every element of the packs in `pattern`.
    pub(crate) fn expand<T>(
        &mut self,
        pattern: ast::Pattern,
        mut each: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let packs = self.packs_in(pattern);
        let Some(length) = packs.first().map(|(_, elements)| elements.len()) else {
            return fail(pattern.start, "there is no pack here for `...` to expand");
        };
        if packs.iter().any(|(_, elements)| elements.len() != length) {
            return fail(pattern.start, "the packs expanded here differ in length");
        }
        Work::Lowering.spend(4 * length, pattern.start);
        let element = |index| {
            let scope = self.new_scope(ScopeKind::Template, self.scope);
            packs.iter().for_each(|(name, elements)| {
                self.bind(scope, *name, At(0), Entity::Pack(elements.clone(), Some(index)))
            });
            self.in_scope(scope, &mut each)
        };
        (0..length).map(element).collect()
    }

    pub(crate) fn pack_length(&mut self, name: Symbol, at: At) -> Result<Value> {
        let pack =
            self.pack(name, at).ok_or_else(|| Diagnostic::new(at, format!("`{name}` is not a pack")))?;
        Ok(Value::prvalue(Expr::integer(pack.len() as u64, kport_ir::Scalar::ULong, at)))
    }

    pub(crate) fn fold(&mut self, fold: &ast::Fold, at: At) -> Result<Value> {
        let from_right = fold.left.as_ref().is_some_and(|(_, pattern)| !self.packs_in(*pattern).is_empty());
        let mut operands = Vec::new();
        for (side, expands) in [(&fold.left, from_right), (&fold.right, !from_right)] {
            match side {
                Some((expr, pattern)) if expands => {
                    operands.extend(self.expand(*pattern, |front| front.value(expr))?)
                }
                Some((expr, _)) => operands.push(self.value(expr)?),
                None => {}
            }
        }
        if from_right {
            operands.reverse();
        }
        let mut operands = operands.into_iter();
        let Some(first) = operands.next() else {
            return match fold.op.as_str() {
                "&&" | "||" => Ok(Value::prvalue(Expr::integer(fold.op == "&&", kport_ir::Scalar::Bool, at))),
                "," => Ok(Value::prvalue(Expr::nothing(at))),
                _ => fail(at, "this fold of an empty pack has no value"),
            };
        };
        operands.try_fold(first, |folded, next| {
            let (left, right) = if from_right { (next, folded) } else { (folded, next) };
            match ast::BinaryOp::from_spelling(&fold.op) {
                Some(op) => self.binary(op, left, right, at),
                None if fold.op == "," => self.comma(left, right, at),
                None => self.assignment(
                    ast::BinaryOp::from_spelling(fold.op.trim_end_matches('=')),
                    left,
                    right.into(),
                    at,
                ),
            }
        })
    }
}

/// The patterns of the expansions and folds inside a pattern.
fn inner_expansions(tokens: &[kport_syntax::Token]) -> Vec<std::ops::Range<usize>> {
    // For each open bracket: what it is, where it stands, and where its current element starts.
    let (mut open, mut found, mut folds) = (Vec::<(&str, usize, usize)>::new(), Vec::new(), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| &tokens[before]);
        match token.text.as_str() {
            text @ ("(" | "[" | "{") => open.push((text, index, index + 1)),
            "<" if before.is_some_and(|before| before.is_identifier()) => open.push(("<", index, index + 1)),
            ">" => _ = open.pop_if(|(bracket, ..)| *bracket == "<"),
            ")" | "]" | "}" => {
                // A `<` that is still open was a comparison.
                while open.pop_if(|(bracket, ..)| *bracket == "<").is_some() {}
                found.extend(
                    open.pop()
                        .filter(|(_, start, _)| folds.contains(start))
                        .map(|(_, start, _)| start..index),
                );
            }
            "," | ";" => open.last_mut().into_iter().for_each(|(.., element)| *element = index + 1),
            "..." if before.is_some_and(|before| !before.is("sizeof")) => {
                let ends_operand = |token: &kport_syntax::Token| {
                    token.is_identifier() || matches!(token.text.as_str(), ")" | "]" | "}" | ">")
                };
                let is_in_angles = open.last().is_some_and(|(bracket, ..)| *bracket == "<");
                match (open.last(), before.is_some_and(ends_operand) || is_in_angles) {
                    (Some(&(_, _, element)), true) => found.push(element..index),
                    (Some(&(_, start, _)), false) => folds.push(start),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    found
}
