//! Lines that start with `#`.

use std::rc::Rc;

use super::{Macro, MacroId, Preprocessor, require_readable, spell};
use crate::literal::{self, Number};
use crate::{Diagnostic, Result, Span, Symbol, Token, TokenKind};

pub struct Conditional {
    pub span: Span,
    taken: bool,
}

impl Preprocessor<'_> {
    pub(super) fn directive(&mut self) -> Result<()> {
        let (line, trailing_comments) = self.rest_of_line();
        trailing_comments.iter().try_for_each(|comment| self.require_same_line_end(comment))?;
        let Some((&name, rest)) = line.split_first() else { return Ok(()) };
        self.count_produced(line.len() + trailing_comments.len(), name.span)?;
        if !matches!(name.text.as_str(), "error" | "warning" | "pragma") {
            line.iter().try_for_each(require_readable)?;
        }
        match name.text.as_str() {
            "define" | "undef" if self.note_macro(&line) => Ok(()),
            "define" => self.define(name, rest, &trailing_comments),
            "undef" => {
                self.defined.remove(&macro_name(name, rest)?);
                Ok(())
            }
            "include" | "include_next" | "import" => self.include(name, rest),
            "if" | "ifdef" | "ifndef" => {
                self.conditionals().push(Conditional { span: name.span, taken: false });
                self.enter_branch(name, rest)
            }
            "elif" | "elifdef" | "elifndef" | "else" => self.enter_branch(name, rest),
            "endif" => self.conditionals().pop().map(drop).ok_or_else(|| unopened(name)),
            "pragma" => self.pragma(name.span, rest),
            "error" => Err(Diagnostic::new(name.span, format!("#error {}", spell(rest))).help(
                if self.unit.is_opencl {
                    "define what the condition above asks for with -D, or choose another --std"
                } else {
                    "define what the condition above asks for with -D, or choose another --arch"
                },
            )),
            "warning" | "ident" => Ok(()),
            "line" => self.renumber(name, rest),
            _ if name.kind == TokenKind::Number => self.renumber(name, &line),
            other => Err(Diagnostic::new(name.span, format!("`#{other}` is not a preprocessor directive"))),
        }
    }

    /// `#line` changes `__LINE__` and `__FILE__`. Errors still point at the real line.
    fn renumber(&mut self, directive: Token, operands: &[Token]) -> Result<()> {
        let operands = self.expand_all(operands.to_vec())?;
        let number = operands.first().and_then(|number| number.text.parse::<i64>().ok());
        let number =
            number.ok_or_else(|| Diagnostic::new(directive.span, "`#line` needs a line's number"))?;
        let next_line = self.unit.sources.line(directive.span) as i64 + 1;
        let file = self.files.last_mut().expect("a directive is in a file");
        file.line_shift = number.wrapping_sub(next_line);
        let name = operands.get(1).filter(|name| name.kind == TokenKind::String);
        file.presumed_name = name.map(|name| name.text).or(file.presumed_name);
        Ok(())
    }

    fn conditionals(&mut self) -> &mut Vec<Conditional> {
        &mut self.files.last_mut().expect("a directive is in a file").conditionals
    }

    /// The remaining tokens of the current line, and its comments.
    fn rest_of_line(&mut self) -> (Vec<Token>, Vec<Token>) {
        let file = self.files.last_mut().expect("a directive is in a file");
        let line = file.tokens[file.next..].iter().take_while(|token| !token.starts_line);
        let (comments, line): (Vec<Token>, _) = line.partition(|token| token.kind == TokenKind::Comment);
        file.next += comments.len() + line.len();
        (line, comments)
    }

    fn enter_branch(&mut self, name: Token, rest: &[Token]) -> Result<()> {
        let already_taken = self.conditionals().last().ok_or_else(|| unopened(name))?.taken;
        let take = !already_taken
            && match name.text.as_str() {
                "else" => true,
                "ifdef" | "elifdef" => self.test_defined(macro_name(name, rest)?)?,
                "ifndef" | "elifndef" => !self.test_defined(macro_name(name, rest)?)?,
                _ => self.condition(name.span, rest)?,
            };
        if !take {
            self.skip_branch();
        } else if let Some(open) = self.conditionals().last_mut() {
            open.taken = true;
        }
        Ok(())
    }

    pub(super) fn test_defined(&mut self, name: Symbol) -> Result<bool> {
        let defined = self.is_visible_to_conditionals(name)
            || matches!(
                name.as_str(),
                "__has_include" | "__has_include_next" | "__LINE__" | "__FILE__" | "__COUNTER__"
            )
            || is_feature_test(&name) && self.feature(name, None)? != 0;
        if !defined && self.is_in_users_file() {
            self.unit.tested_undefined.push((name, self.unit.next_at()));
        }
        Ok(defined)
    }

    /// The directives that follow in the current file, each with its position and how deeply it is nested
    /// in further conditionals.
    fn later_directives(&self) -> impl Iterator<Item = (usize, &'static str, i32)> {
        let file = self.files.last().expect("a directive is in a file");
        let starts = (file.next..file.tokens.len())
            .filter(|&at| file.tokens[at].starts_line && file.tokens[at].is("#"));
        starts.scan(0, |depth, at| {
            let mut line = file.tokens[at + 1..].iter().take_while(|token| !token.starts_line);
            let name =
                line.find(|token| token.kind != TokenKind::Comment).map_or("", |name| name.text.as_str());
            let change = i32::from(matches!(name, "if" | "ifdef" | "ifndef")) - i32::from(name == "endif");
            Some((at, name, std::mem::replace(depth, *depth + change)))
        })
    }

    /// Moves to the directive that ends the current branch.
    fn skip_branch(&mut self) {
        let ends_branch = |name| matches!(name, "endif" | "else" | "elif" | "elifdef" | "elifndef");
        let end = self.later_directives().find(|&(_, name, depth)| depth == 0 && ends_branch(name));
        let file = self.files.last_mut().expect("a directive is in a file");
        file.next = end.map_or(file.tokens.len(), |(at, ..)| at);
    }

    /// Whether the rest of the current conditional defines a macro or includes a file.
    pub(super) fn conditional_has_directives(&self) -> bool {
        let mut inside = self.later_directives().take_while(|&(_, name, depth)| depth > 0 || name != "endif");
        inside.any(|(_, name, _)| matches!(name, "define" | "undef" | "include"))
    }

    fn define(&mut self, directive: Token, line: &[Token], trailing_comments: &[Token]) -> Result<()> {
        let name = macro_name(directive, line)?;
        let (mut parameters, mut variadic, mut body) = (None, false, &line[1..]);
        if body.first().is_some_and(|open| open.is("(") && !open.space_before) {
            let close = body.iter().position(|token| token.is(")"));
            let close =
                close.ok_or_else(|| Diagnostic::new(body[0].span, "this parameter list is never closed"))?;
            let listed = &body[1..close];
            let mut names: Vec<_> =
                listed.iter().filter(|token| token.is_identifier()).map(|token| token.text).collect();
            variadic = listed.last().is_some_and(|last| last.is("..."));
            if variadic && !listed.iter().rev().nth(1).is_some_and(Token::is_identifier) {
                names.push("__VA_ARGS__".into());
            }
            (parameters, body) = (Some(names), &body[close + 1..]);
        }
        let mut comments = self.take_comments_above(directive.span);
        comments.extend(trailing_comments.iter().map(|comment| comment.text));
        self.defined.insert(name, MacroId(self.unit.macros.len() as u32));
        self.unit.macros.push(Rc::new(Macro {
            name,
            parameters,
            variadic,
            body: body.to_vec(),
            builtin: self.unit.sources.file(directive.span.file).builtin,
            is_built_in_header: self.built_in_headers.contains(&directive.span.file),
            at: self.unit.next_at(),
            comments,
        }));
        Ok(())
    }

    /// Takes the comments directly above a definition, which describe it rather than the code that follows.
    fn take_comments_above(&mut self, definition: Span) -> Vec<Symbol> {
        let text = &self.unit.sources.file(definition.file).text;
        let (mut below, mut taken) = (definition.start, Vec::new());
        while let Some(comment) = self.unit.comments.last() {
            let gap = text
                .get(comment.span.end as usize..below as usize)
                .filter(|_| comment.span.file == definition.file);
            let adjacent = gap.is_some_and(|gap| {
                gap.chars().all(|c| c.is_whitespace() || c == '#') && gap.matches('\n').count() == 1
            });
            if !adjacent || comment.trailing || comment.span.start == 0 {
                break;
            }
            below = comment.span.start;
            taken.push(comment.text);
            self.unit.comments.pop();
        }
        taken.reverse();
        taken
    }

    pub(super) fn pragma_operator(&mut self, keyword: Token) -> Result<()> {
        let (open, text, close) = (self.next_expanded()?, self.next_expanded()?, self.next_expanded()?);
        let well_formed = open.is_some_and(|token| token.is("(")) && close.is_some_and(|token| token.is(")"));
        let Some(text) = text.filter(|text| well_formed && text.kind == TokenKind::String) else {
            return Err(Diagnostic::new(keyword.span, "`_Pragma` takes one string in parentheses"));
        };
        let text = String::from_utf8_lossy(&literal::unescape(&text.text)).into_owned();
        let mut line = crate::lex::lex(&text, keyword.span.file).unwrap_or_default();
        line.iter_mut().for_each(|token| token.span = keyword.span);
        self.pragma(keyword.span, &line)
    }

    fn pragma(&mut self, span: Span, line: &[Token]) -> Result<()> {
        match line.first().map_or("", |name| name.text.as_str()) {
            "once" => {
                self.once.insert(span.file);
            }
            name @ ("unroll" | "nounroll") => {
                let count = match name {
                    "unroll" => self.expand_all(line[1..].to_vec())?,
                    _ => vec![Token::new(TokenKind::Number, "1", span)],
                };
                self.emit(Token::new(TokenKind::Unroll, "#pragma unroll", span));
                self.emit(Token::new(TokenKind::Punctuator, "(", span));
                count.into_iter().for_each(|token| self.emit(token));
                self.emit(Token::new(TokenKind::Punctuator, ")", span));
            }
            "OPENCL" => {
                let words = line[1..].iter().map(|word| word.text).collect();
                self.unit.opencl_pragmas.push((words, self.unit.next_at()))
            }
            "pack" => {
                let arguments = self.expand_all(line[1..].to_vec())?;
                self.pack(&arguments);
            }
            action @ ("push_macro" | "pop_macro") => {
                self.system.directives.extend(["#pragma ", &spell(line), "\n"]);
                let name = Symbol::from(line.get(2).map_or("", |name| name.text.trim_matches('"')));
                if action == "push_macro" {
                    self.pushed_macros.push((name, self.defined.get(&name).copied()));
                } else if let Some(index) = self.pushed_macros.iter().rposition(|(pushed, _)| *pushed == name)
                {
                    self.defined.remove(&name);
                    self.defined.extend(self.pushed_macros.remove(index).1.map(|id| (name, id)));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn pack(&mut self, arguments: &[Token]) {
        let current = self.unit.packing.last().and_then(|&(_, packing)| packing);
        let given = arguments.iter().find_map(|token| match literal::number(&token.text) {
            Some(Number::Integer { value, .. }) if value.is_power_of_two() => Some(value),
            _ => None,
        });
        let packing = if arguments.iter().any(|token| token.is("push")) {
            self.pack_stack.push(current);
            given.or(current)
        } else if arguments.iter().any(|token| token.is("pop")) {
            self.pack_stack.pop().flatten()
        } else {
            given
        };
        self.unit.packing.push((self.unit.next_at(), packing));
    }
}

/// Whether compilers may have a test of this name for `#if`, as they have `__has_builtin`.
pub(super) fn is_feature_test(name: &str) -> bool {
    name.starts_with("__has_") || name.starts_with("__is_")
}

fn macro_name(directive: Token, line: &[Token]) -> Result<Symbol> {
    let name = line.first().filter(|name| name.is_identifier()).map(|name| name.text);
    name.ok_or_else(|| {
        Diagnostic::new(directive.span, format!("`#{}` needs the name of a macro", directive.text))
    })
}

fn unopened(directive: Token) -> Box<Diagnostic> {
    Diagnostic::new(directive.span, format!("`#{}` has no `#if`", directive.text))
}
