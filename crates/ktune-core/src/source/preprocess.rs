//! Conditionals and macros, as far as signatures need them. Its output is never compiled, so unlike
//! kport's preprocessor it accepts anything and passes over what it cannot follow.

use super::condition;
use super::lex::{self, Kind, Token};
use std::{collections::HashMap, rc::Rc};

type Word = Rc<str>;

/// Tokens that the text and its macros may come to.
const MAX_TOKENS: usize = 3_000_000;
/// Past this depth macros are left as they are.
const MAX_DEPTH: usize = 200;

struct Macro {
    parameters: Option<Vec<Word>>,
    body: Vec<Word>,
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taking,
    Seeking,
    Done,
}

#[derive(Default)]
struct Preprocessor {
    macros: HashMap<Word, Rc<Macro>>,
    branches: Vec<Branch>,
    expanding: Vec<Word>,
    expanded: usize,
    hazards: Hazards,
    /// The alignment that `#pragma pack` has set, and those that it has pushed.
    pack: Option<Word>,
    pushed_packs: Vec<Option<Word>>,
}

/// An attribute that stands for `#pragma pack(N)` on each struct under it.
pub const PACK: &str = "ktune_pack";

/// Directives that a compiler accepts, and that would make results mean something else.
#[derive(Default)]
pub struct Hazards {
    /// Macros that were defined again with no `#undef`.
    pub redefined: Vec<Word>,
    /// The macro of an `#include MACRO`.
    pub computed_include: Option<Word>,
    /// The limit at which reading stopped.
    pub limit: Option<String>,
}

pub fn preprocess(text: &str) -> (Vec<Word>, Hazards) {
    let mut state = Preprocessor::default();
    let (mut output, mut pending) = (Vec::new(), Vec::new());
    for token in lex::tokens(text) {
        if !state.spend(1 + token.text.len() / 8) {
            break;
        }
        if token.kind == Kind::Directive {
            output.extend(state.expand(&std::mem::take(&mut pending)));
            state.directive(&lex::directive_tokens(&token).collect::<Vec<_>>());
        } else if state.is_active() {
            pending.push(token.text.into());
            if let ("struct" | "class", Some(bytes)) = (token.text, &state.pack) {
                pending.extend(["__attribute__", "(", "(", PACK, "(", bytes, ")", ")", ")"].map(Word::from));
            }
        }
    }
    output.extend(state.expand(&pending));
    (output, state.hazards)
}

impl Preprocessor {
    /// False once the limit is passed.
    fn spend(&mut self, tokens: usize) -> bool {
        self.expanded += tokens;
        if self.expanded > MAX_TOKENS {
            self.hazards.limit.get_or_insert_with(|| format!("expands to more than {MAX_TOKENS} tokens"));
        }
        self.hazards.limit.is_none()
    }

    fn is_active(&self) -> bool {
        self.branches.last().is_none_or(|&branch| branch == Branch::Taking)
    }

    fn directive(&mut self, tokens: &[Token]) {
        let Some((name, rest)) = tokens.split_first() else { return };
        let is_defined = rest.first().is_some_and(|name| self.macros.contains_key(name.text));
        let branch = |taken| if taken { Branch::Taking } else { Branch::Seeking };
        let next = match name.text {
            "if" | "ifdef" | "ifndef" if !self.is_active() => Branch::Done,
            "if" => branch(self.holds(rest)),
            "ifdef" => branch(is_defined),
            "ifndef" => branch(!is_defined),
            "elif" | "else" => match self.branches.pop() {
                Some(Branch::Seeking) => branch(name.text == "else" || self.holds(rest)),
                Some(_) => Branch::Done,
                None => return,
            },
            "endif" => return self.branches.truncate(self.branches.len().saturating_sub(1)),
            "define" if self.is_active() => return self.define(rest),
            "include" if self.is_active() && is_defined => {
                return self.hazards.computed_include = Some(rest[0].text.into());
            }
            "pragma" if self.is_active() => return self.pragma(rest),
            "undef" if self.is_active() && is_defined => return drop(self.macros.remove(rest[0].text)),
            _ => return,
        };
        self.branches.push(next);
    }

    fn pragma(&mut self, tokens: &[Token]) {
        let words: Vec<_> = tokens.iter().map(|token| token.text).collect();
        match words[..] {
            ["pack", "(", ")"] => self.pack = None,
            ["pack", "(", "pop", ..] => self.pack = self.pushed_packs.pop().flatten(),
            ["pack", "(", "push", ")"] => self.pushed_packs.push(self.pack.clone()),
            ["pack", "(", "push", .., bytes, ")"] => self.pushed_packs.push(self.pack.replace(bytes.into())),
            ["pack", "(", bytes, ")"] => self.pack = Some(bytes.into()),
            _ => {}
        }
    }

    fn define(&mut self, tokens: &[Token]) {
        let Some((name, mut body)) = tokens.split_first() else { return };
        let mut parameters = None;
        if body.first().is_some_and(|open| open.text == "(" && open.start == name.end()) {
            let Some(close) = body.iter().position(|token| token.text == ")") else { return };
            let names = body[1..close].iter().filter(|token| token.text != ",");
            parameters = Some(names.map(|name| name.text.replace("...", "__VA_ARGS__").into()).collect());
            body = &body[close + 1..];
        }
        let body = body.iter().map(|token| token.text.into()).collect();
        if self.macros.insert(name.text.into(), Rc::new(Macro { parameters, body })).is_some() {
            self.hazards.redefined.push(name.text.into());
        }
    }

    fn holds(&mut self, mut tokens: &[Token]) -> bool {
        let mut words: Vec<Word> = Vec::new();
        while let Some(token) = tokens.split_off_first() {
            if token.text != "defined" {
                words.push(token.text.into());
                continue;
            }
            let bracketed = tokens.first().is_some_and(|open| open.text == "(");
            let Some(operand) = tokens.split_off(..if bracketed { 3 } else { 1 }) else { return false };
            let is_defined = self.macros.contains_key(operand[usize::from(bracketed)].text);
            words.push(if is_defined { "1" } else { "0" }.into());
        }
        let words = self.expand(&words);
        let words: Vec<&str> = words.iter().map(|word| &**word).collect();
        condition::evaluate(&words, &|_| Some(0)).is_some_and(|value| value != 0)
    }

    fn expand(&mut self, mut input: &[Word]) -> Vec<Word> {
        let mut output = Vec::new();
        while let Some(word) = input.split_off_first() {
            output.push(word.clone());
            // An expansion may end in the name of a macro whose arguments follow it.
            while let Some(name) = output.last().cloned()
                && let Some(replacement) = self.invoke(&name, &mut input)
            {
                output.pop();
                output.extend(replacement);
                if input.first().is_none_or(|next| &**next != "(") || output.last() == Some(&name) {
                    break;
                }
            }
        }
        output
    }

    fn invoke(&mut self, name: &Word, input: &mut &[Word]) -> Option<Vec<Word>> {
        let definition = self.macros.get(name)?.clone();
        if self.expanding.contains(name) || self.expanding.len() > MAX_DEPTH || !self.spend(1) {
            return None;
        }
        let arguments = match &definition.parameters {
            Some(parameters) => {
                let (before, arguments) = (input.len(), take_arguments(input, parameters.len()));
                let is_unclosed = arguments.is_none() && input.first().is_some_and(|open| &**open == "(");
                self.spend(if is_unclosed { before } else { before - input.len() } / 8);
                arguments?
            }
            None => Vec::new(),
        };
        // The empty name only counts the depth: a macro may be used in its own arguments.
        self.expanding.push("".into());
        let body = self.substitute(&definition, &arguments);
        self.expanding.pop();
        self.expanding.push(name.clone());
        let replacement = self.expand(&body);
        self.expanding.pop();
        Some(replacement)
    }

    fn substitute(&mut self, definition: &Macro, arguments: &[&[Word]]) -> Vec<Word> {
        let mut output: Vec<Word> = Vec::new();
        let neighbour = |index: usize| definition.body.get(index).map_or("", |word| &**word);
        for (index, word) in definition.body.iter().enumerate() {
            let (before, after) = (neighbour(index.wrapping_sub(1)), neighbour(index + 1));
            let position = definition.parameters.iter().flatten().position(|name| name == word);
            let mut words = match position.map(|position| arguments.get(position).copied().unwrap_or(&[])) {
                None if matches!(&**word, "#" | "##") => continue,
                None => vec![word.clone()],
                Some(_) if before == "#" => vec!["\"\"".into()],
                Some([]) if after == "##" => vec!["".into()],
                Some(argument) if before == "##" || after == "##" => argument.to_vec(),
                Some(argument) => self.expand(argument),
            };
            if let ("##", Some(left), Some(right)) = (before, output.last(), words.first_mut()) {
                *right = format!("{left}{right}").into();
                output.pop();
            }
            if !self
                .spend(1 + arguments.len() / 8 + words.iter().map(|word| 1 + word.len() / 8).sum::<usize>())
            {
                return Vec::new();
            }
            output.extend(words);
        }
        output.retain(|word| !word.is_empty());
        output
    }
}

/// The last of `count` arguments takes any further commas.
fn take_arguments<'a>(input: &mut &'a [Word], count: usize) -> Option<Vec<&'a [Word]>> {
    input.first().filter(|open| &***open == "(")?;
    let (mut arguments, mut start, mut depth) = (Vec::new(), 1, 0);
    for (index, word) in input.iter().enumerate() {
        match &**word {
            "(" => depth += 1,
            "," if depth == 1 && arguments.len() + 1 < count => {
                arguments.push(&input[start..index]);
                start = index + 1;
            }
            ")" if depth == 1 => {
                arguments.push(&input[start..index]);
                *input = &input[index + 1..];
                return Some(arguments);
            }
            ")" => depth -= 1,
            _ => {}
        }
    }
    None
}
