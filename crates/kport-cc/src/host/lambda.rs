//! Extended lambdas: those of host code that are marked `__device__`, and so may be passed to kernels.
//!
//! Device code must build the same closure, but it cannot read the host function around the lambda. So the host
//! compiler is made to describe the closure in its type:
//!
//! 1. The words of the lambda are looked up among the function's local names (`locals.rs`).
//! 2. Each implicit capture is written out. Compilers lay explicit captures out in order, as a struct's members.
//! 3. The lambda is wrapped in a class whose template arguments say what each of those names means.
//!
//! In `template <class T> void scale(T *v, T by)`, the lambda `[=] __device__(int i) { v[i] *= T(by); }` becomes
//!
//! ```text
//! __kport::extend<0, false, void, Variable<decltype(v)>, T, Variable<decltype(by)>>([v, by](int i) { … })
//! ```
//!
//! That type reaches the kernel through any depth of templates, and is then spelled in the kernel's key like any other
//! (`instances.rs`). The names themselves go to the translator in a `HostLambda`, at the index that the type holds.

use std::ops::Range;

use kport_translate::program::{HostLambda, LambdaName, NameUse};

use super::locals::{Enclosing, Kind, Lambda, Local};
use super::tokens::Tokens;
use crate::{Error, Result};

/// The `]` of each extended lambda in the file.
pub fn all(tokens: &Tokens) -> Vec<usize> {
    (0..tokens.len()).filter(|&at| tokens.lambda_body(at + 1).is_some()).collect()
}

/// Rewrites the lambda whose `]` is at `close`. Gives nothing for one that no kernel could take.
pub fn extend(tokens: &mut Tokens, close: usize, index: usize, all: &[usize]) -> Result<Option<HostLambda>> {
    let open = tokens.start_of_group(close);
    let enclosing = tokens.enclosing(open);
    let Some(lambda) = enclosing.lambdas.iter().find(|lambda| lambda.captures.start == open) else {
        return Ok(None);
    };
    let runs_on_host = tokens.has(close..lambda.body.start, "__host__");
    let is_nested = |outer: &Lambda| outer.body.contains(&open) && all.contains(&(outer.captures.end - 1));
    let by_reference = tokens.captures(lambda).iter().any(|part| tokens.text(part.start) == "&");
    let closure = match by_reference || enclosing.lambdas.iter().any(is_nested) {
        true => None,
        false => Some(Closure::of(tokens, lambda, &enclosing)?),
    };
    if !runs_on_host {
        tokens.remove(lambda.body.start + 1..lambda.body.end - 1);
        tokens.append(lambda.body.start, "::__kport_device_only(\"a lambda\");");
    }
    let Some(Closure { names, meanings, added }) = closure else { return Ok(None) };

    let written = tokens.captures(lambda);
    if written.first().is_some_and(|first| tokens.text(first.start) == "=") {
        tokens.remove(open + 1..written.get(1).map_or(close, |second| second.start));
    }
    let has_written = written.iter().any(|part| tokens.text(part.start) != "=");
    let separator = if has_written && !added.is_empty() { ", " } else { "" };
    tokens.prepend(close, &format!("{separator}{}", added.join(", ")));
    let class = enclosing.class.map_or("void", |name| tokens.text(name));
    let meanings: String = meanings.iter().map(|meaning| format!(", {meaning}")).collect();
    tokens.prepend(open, &format!(" ::__kport::extend<{index}, {runs_on_host}, {class}{meanings} >("));
    tokens.append(lambda.body.end - 1, ")");

    let is_visible = |local: &&Local| local.name < open && open < local.end;
    let hidden = enclosing.locals.iter().filter(is_visible).map(|local| tokens.name(local.name)).collect();
    let ordinal = all.partition_point(|&other| other < close);
    Ok(Some(HostLambda { ordinal, count: all.len(), place: tokens.place(close), names, hidden }))
}

/// What a lambda takes from the function around it. The captures among the names are in the order of their members.
#[derive(Default)]
struct Closure {
    names: Vec<LambdaName>,
    /// For each name, the template argument that describes it.
    meanings: Vec<String>,
    /// The captures that were implicit.
    added: Vec<&'static str>,
}

impl Closure {
    fn of(tokens: &Tokens, lambda: &Lambda, enclosing: &Enclosing) -> Result<Self> {
        let (mut closure, open) = (Closure::default(), lambda.captures.start);
        for part in tokens.captures(lambda) {
            closure.add_written(tokens, part, enclosing)?;
        }
        // Only a constant can be used in a lambda that does not capture it.
        let outer: Vec<_> = enclosing.lambdas.iter().filter(|outer| outer.body.contains(&open)).collect();
        let can_reach = |word: &str, declared: usize| {
            outer.iter().filter(|outer| declared < outer.captures.start).all(|outer| {
                let is_default = |part: &Range<usize>| part.len() == 1 && !tokens.is_word(part.start);
                tokens
                    .captures(outer)
                    .iter()
                    .any(|part| is_default(part) || tokens.text(part.end - 1) == word)
            })
        };
        let has_default = tokens.text(open + 1) == "=";
        for at in (lambda.captures.end..lambda.body.end).filter(|&at| tokens.is_word(at)) {
            let is_member = matches!(tokens.before(at), "." | "->" | "::");
            let local = enclosing.find(tokens, at).filter(|local| local.name < open && !is_member);
            let Some(local) = local.filter(|_| !closure.has(&tokens.name(at))) else { continue };
            let is_captured = matches!(local.kind, Kind::Variable | Kind::Constant)
                && has_default
                && can_reach(tokens.text(at), local.name);
            closure.add_local(tokens, local, is_captured)?;
            closure.added.extend(is_captured.then(|| tokens.text(at)));
        }
        // Any other word may be a member.
        if has_default && enclosing.has_this && !closure.has("this") && can_reach("this", 0) {
            closure.add("this".into(), NameUse::Captured, variable("this"));
            closure.added.push("this");
        }
        Ok(closure)
    }

    fn has(&self, word: &str) -> bool {
        self.names.iter().any(|known| known.name == word)
    }

    fn add(&mut self, name: String, used: NameUse, meaning: String) {
        self.names.push(LambdaName { name, used });
        self.meanings.push(meaning);
    }

    fn add_written(&mut self, tokens: &Tokens, part: Range<usize>, enclosing: &Enclosing) -> Result<()> {
        let (first, name) = (tokens.text(part.start), tokens.name(part.start));
        match (first, tokens.text(part.start + 1), enclosing.find(tokens, part.start)) {
            ("=", ..) => {}
            ("*", ..) => self.add("this".into(), NameUse::Captured, variable("*this")),
            (_, opening @ ("=" | "(" | "{"), _) => {
                let value = tokens.spell(part.start + 2..part.end - usize::from(opening != "="));
                self.add(name, NameUse::Captured, variable(&format!("::__kport::unqualified({value})")));
            }
            (.., Some(local)) => self.add_local(tokens, local, true)?,
            _ => self.add(name, NameUse::Captured, variable(first)),
        }
        Ok(())
    }

    fn add_local(&mut self, tokens: &Tokens, local: &Local, is_captured: bool) -> Result<()> {
        let word = tokens.text(local.name);
        let as_variable = if is_captured { NameUse::Captured } else { NameUse::Variable };
        let (used, meaning) = match local.kind {
            Kind::Variable if local.is_pack && is_captured => {
                return Err(Error::Input(format!(
                    "{}: an extended lambda cannot capture the pack `{word}`; capture a tuple of it",
                    tokens.place(local.name)
                )));
            }
            Kind::Variable => (as_variable, variable(word)),
            Kind::Constant | Kind::Static => {
                let bits =
                    format!("::__kport::bits(static_cast< ::__kport::Operand<decltype({word})> >({word}))");
                let is_known = format!("__builtin_constant_p({bits})");
                (
                    as_variable,
                    format!("::__kport::Variable<decltype({word}), {is_known}, ({is_known} ? {bits} : 0)>"),
                )
            }
            Kind::Type => (NameUse::Type, word.into()),
            Kind::Value => (NameUse::Value, super::stub::describe(word, local.kind)),
            Kind::Template => (NameUse::Template, super::stub::describe(word, local.kind)),
        };
        let meaning = if local.is_pack { format!("::__kport::Pack<{meaning}...>") } else { meaning };
        self.add(tokens.name(local.name), used, meaning);
        Ok(())
    }
}

fn variable(expression: &str) -> String {
    format!("::__kport::Variable<decltype({expression}), false, 0>")
}
