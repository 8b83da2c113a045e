//! The outline of a declaration: enough to find its names, its parameters and its body.

use std::collections::HashSet;
use std::ops::Range;

use kport_syntax::TokenKind;

use super::KEYWORDS;
use super::tokens::Tokens;

/// Words whose parentheses are no parameter list.
const WITH_OPERAND: [&str; 9] = [
    "__attribute__",
    "__attribute",
    "alignas",
    "decltype",
    "__typeof__",
    "typeof",
    "noexcept",
    "asm",
    "__asm__",
];

#[rustfmt::skip]
const SPECIFIERS: [&str; 20] = [
    "const", "volatile", "__restrict__", "__restrict", "register", "static", "extern", "inline", "__inline__", "__inline",
    "__noinline__", "explicit", "virtual", "constexpr", "friend", "struct", "class", "union", "enum", "typename",
];

pub const TYPES: [&str; 12] = [
    "void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "auto",
    "wchar_t",
];

pub enum Shape {
    Function(Function),
    /// `end` is the `;`.
    Variables {
        names: Vec<usize>,
        end: usize,
    },
}

/// The ranges include their brackets.
pub struct Function {
    pub template_head: Option<Range<usize>>,
    /// With its qualifiers and template arguments.
    pub name: Range<usize>,
    pub word: usize,
    pub parameters: Range<usize>,
    pub body: Option<Range<usize>>,
    /// A constructor or a destructor.
    pub is_special_member: bool,
}

pub enum Declared {
    Named(usize),
    /// The name would follow this token.
    Unnamed(usize),
}

impl Tokens {
    pub fn opens_namespace(&self, brace: usize) -> bool {
        self.text(brace) == "{"
            && (self.kind(brace.wrapping_sub(1)) == TokenKind::String
                || self.has(self.start_of_declaration(brace)..brace, "namespace"))
    }

    /// The `{` of the lambda, if that is what the keyword at `keyword` belongs to.
    pub fn lambda_body(&self, keyword: usize) -> Option<usize> {
        let is_marked = matches!(self.text(keyword), "__host__" | "__device__");
        let close = keyword.checked_sub(1).filter(|&close| is_marked && self.text(close) == "]")?;
        let is_attribute = self.text(self.start_of_group(close) + 1) == "[";
        self.outermost(keyword..self.len()).find(|&at| self.text(at) == "{").filter(|_| !is_attribute)
    }

    /// Whether the keyword at `keyword` is followed by `Name(…) ->`.
    pub fn starts_deduction_guide(&self, keyword: usize) -> bool {
        let name = self.significant(keyword..self.len()).find(|&at| self.text(at) != "explicit");
        name.is_some_and(|name| self.text(name + 1) == "(" && self.text(self.after_group(name + 1)) == "->")
    }

    /// The words that follow an `extern` in its declaration. Of brackets, only a declarator's such as `(*name)` count.
    pub fn words_of_extern_declarations(&self) -> HashSet<&'static str> {
        let starts = (0..self.len()).filter(|&at| self.text(at) == "extern");
        let parts = starts.flat_map(|start| {
            self.outermost(start..self.len()).take_while(|&at| !matches!(self.text(at), ";" | "{" | "}"))
        });
        let words = parts.flat_map(|at| match (self.text(at), self.text(at + 1)) {
            ("(", "*" | "&") => at..self.after_group(at),
            _ => at..at + 1,
        });
        words.map(|at| self.text(at)).collect()
    }

    pub fn start_of_declaration(&self, mut at: usize) -> usize {
        loop {
            match self.before(at) {
                "" | ";" | "{" | "}" | ":" | "(" => return at,
                ")" | "]" => at = self.start_of_group(at - 1),
                _ => at -= 1,
            }
        }
    }

    /// The positions that say something of the type or the name.
    pub fn significant(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        self.outermost(range).filter(|&at| {
            let (text, is_attribute) =
                (self.text(at), |word| WITH_OPERAND.contains(&word) && !word.contains("type"));
            let is_decoration = is_attribute(text)
                || text == "(" && is_attribute(self.before(at))
                || text == "[" && self.text(at + 1) == "[";
            !is_decoration
                && !KEYWORDS.contains(&text)
                && !SPECIFIERS.contains(&text)
                && self.kind(at) != TokenKind::String
        })
    }

    pub fn shape(&self, mut start: usize) -> Shape {
        let mut template_head = None;
        while let Some(word) = self
            .significant(start..self.len())
            .next()
            .filter(|&word| self.text(word) == "template" && self.text(word + 1) == "<")
        {
            start = self.after_group(word + 1);
            template_head = Some(word + 1..start);
        }
        let ends_head = |&at: &usize| {
            matches!(self.text(at), "operator" | "=" | ";" | "," | "[" | "}")
                || self.text(at) == "(" && !WITH_OPERAND.contains(&self.before(at))
        };
        let stop = self.significant(start..self.len()).find(ends_head).unwrap_or(self.len());
        let open = match (self.text(stop), self.text(stop + 1)) {
            ("operator", _) => (stop + 2..self.len()).find(|&at| self.text(at) == "("),
            ("(", "*" | "&") => {
                self.outermost(stop + 1..self.after_group(stop)).find(|&at| self.text(at) == "(")
            }
            ("(", _) if self.kind(stop + 1) != TokenKind::Number => Some(stop),
            _ => None,
        };
        let Some(open) = open else { return self.variables(start) };
        let word = if self.before(open) == ">" && open == stop {
            self.start_of_group(open - 1) - 1
        } else {
            open - 1
        };
        let name = self.start_of_name(open)..open;
        let is_special_member = open == stop
            && (self.before(word) == "~" || self.significant(start..name.start).next().is_none());
        Shape::Function(Function {
            template_head,
            name,
            word,
            parameters: open..self.after_group(open),
            body: self.body(stop),
            is_special_member,
        })
    }

    /// Where the qualified name that ends before `end` starts.
    pub fn start_of_name(&self, end: usize) -> usize {
        let mut at = end;
        loop {
            if self.before(at) == ">" {
                at = self.start_of_group(at - 1);
            }
            at = at.saturating_sub(1);
            let qualifier = at - usize::from(self.before(at) == "template");
            if self.before(qualifier) != "::" {
                return at;
            }
            at = qualifier - 1;
            let word = self.before(at);
            if word != ">"
                && (!self.is_word(at.wrapping_sub(1))
                    || TYPES.contains(&word)
                    || matches!(word, "else" | "return" | "do"))
            {
                return at;
            }
        }
    }

    fn body(&self, from: usize) -> Option<Range<usize>> {
        let parameters = (from..self.len()).find(|&at| self.text(at) == "(")?;
        let mut in_initializers = false;
        for at in self.outermost(parameters..self.len()) {
            match self.text(at) {
                ":" => in_initializers = true,
                "{" if !in_initializers || matches!(self.before(at), ")" | "}" | "...") => {
                    return Some(at..self.after_group(at));
                }
                ";" | "=" | "}" => break,
                _ => {}
            }
        }
        None
    }

    fn variables(&self, start: usize) -> Shape {
        let end = self
            .outermost(start..self.len())
            .find(|&at| matches!(self.text(at), ";" | "}"))
            .unwrap_or(self.len());
        let names = self.separated(start..end).into_iter().enumerate().filter_map(|(index, part)| match self
            .declared(part, index > 0)
        {
            Declared::Named(name) if self.before(name) != "::" => Some(name),
            _ => None,
        });
        Shape::Variables { names: names.collect(), end }
    }

    pub fn between_commas(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let ends: Vec<_> =
            self.outermost(range.clone()).filter(|&at| self.text(at) == ",").chain([range.end]).collect();
        let starts = std::iter::once(range.start).chain(ends.iter().map(|end| end + 1));
        starts.zip(&ends).map(|(start, &end)| start..end).filter(|part| !part.is_empty()).collect()
    }

    /// The parts between the commas, without their initializers or defaults.
    pub fn separated(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let parts = self.between_commas(range).into_iter().map(|part| {
            part.start..self.outermost(part.clone()).find(|&at| self.text(at) == "=").unwrap_or(part.end)
        });
        parts.filter(|part| !part.is_empty()).collect()
    }

    /// The name that `part` declares. `has_type` says that an earlier part has given the type.
    pub fn declared(&self, part: Range<usize>, mut has_type: bool) -> Declared {
        let mut last = part.end - 1;
        for at in self.significant(part.clone()) {
            let text = self.text(at);
            match text {
                "(" if WITH_OPERAND.contains(&self.before(at)) => {}
                "(" => return self.declared(at + 1..self.after_group(at) - 1, true),
                "[" => {
                    last = at - 1;
                    break;
                }
                "{" => has_type = true,
                _ if !self.is_word(at) || text == "template" => {}
                _ if has_type
                    && self.text(self.after(at)) != "::"
                    && !TYPES.contains(&text)
                    && !matches!(self.before(at), "::" | "template") =>
                {
                    return Declared::Named(at);
                }
                _ => has_type = true,
            }
        }
        Declared::Unnamed(last)
    }
}
