//! The names that a host function declares, and the function and class around a position.
//!
//! Host code is never parsed, so a declaration is told by its form: a type, then a name, then an initializer or the
//! end. The only expressions of that form are useless ones such as `a * b;`.

use std::ops::Range;

use super::declaration::{Declared, Function, Shape, TYPES};
use super::tokens::Tokens;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Variable,
    /// A variable that is declared `const` or `constexpr`, and so may be a constant.
    Constant,
    /// The same for a `static` variable, which no lambda captures.
    Static,
    Type,
    /// A template's parameter that is a value.
    Value,
    Template,
}

pub struct Local {
    pub name: usize,
    pub kind: Kind,
    pub is_pack: bool,
    /// Where its scope ends.
    pub end: usize,
}

/// The ranges include their brackets.
pub struct Lambda {
    pub captures: Range<usize>,
    pub body: Range<usize>,
}

/// The declaration at namespace or class scope in which a position lies.
#[derive(Default)]
pub struct Enclosing {
    /// The name of the class whose member it is.
    pub class: Option<usize>,
    pub has_this: bool,
    pub locals: Vec<Local>,
    pub lambdas: Vec<Lambda>,
}

#[rustfmt::skip]
const SPECIFIERS: [&str; 17] = [
    "const", "volatile", "constexpr", "static", "extern", "register", "thread_local", "typedef", "typename", "struct",
    "class", "union", "enum", "__restrict__", "__restrict", "__extension__", "inline",
];
#[rustfmt::skip]
const STATEMENTS: [&str; 16] = [
    "using",
    "return", "else", "do", "goto", "case", "delete", "new", "throw", "co_return", "co_await", "co_yield", "namespace",
    "sizeof", "operator", "try",
];
const HEADS: [&str; 6] = ["for", "if", "while", "switch", "catch", "constexpr"];

impl Tokens {
    pub fn enclosing(&self, position: usize) -> Enclosing {
        let (mut found, mut scope_start) = (Enclosing::default(), 0);
        loop {
            let (start, group) = self.declaration_around(scope_start, position);
            scope_start = group + 1;
            let is_brace = self.text(group) == "{";
            if is_brace && self.opens_namespace(group) {
                continue;
            }
            let head = self.template_heads(start, &mut found.locals);
            if let Some(name) = self.class_name(head..group).filter(|_| is_brace) {
                found.class = Some(name).filter(|&name| self.is_word(name));
                continue;
            }
            let mut end = self.after_group(group);
            if let Shape::Function(function) = self.shape(start) {
                end = function.body.as_ref().map_or(end, |body| body.end);
                self.add_function(head, &function, end, &mut found);
            }
            self.scan(group..end, &mut found);
            return found;
        }
    }

    /// The start of the declaration that holds `position`, and the bracket of it that does.
    fn declaration_around(&self, mut at: usize, position: usize) -> (usize, usize) {
        let mut start = at;
        loop {
            let text = self.text(at);
            let next = if matches!(text, "(" | "[" | "{") { self.after_group(at) } else { at + 1 };
            if next > position {
                return (start, at);
            }
            let is_label = text == ":" && matches!(self.before(at), "public" | "protected" | "private");
            if text == ";" || is_label || text == "{" && !matches!(self.text(next), "," | "{") {
                start = next;
            }
            at = next;
        }
    }

    /// Adds the parameters of each `template <…>` from `at` on, and gives the position after them.
    fn template_heads(&self, mut at: usize, locals: &mut Vec<Local>) -> usize {
        while self.text(at) == "template" && self.text(at + 1) == "<" {
            let end = self.after_group(at + 1);
            for part in self.separated(at + 2..end - 1) {
                if let (Declared::Named(name), kind) = self.template_parameter(part.clone()) {
                    locals.push(Local { name, kind, is_pack: self.is_pack(part), end: usize::MAX });
                }
            }
            at = end;
        }
        at
    }

    pub fn template_parameter(&self, part: Range<usize>) -> (Declared, Kind) {
        let keyword = self.outermost(part.clone()).find(|&at| matches!(self.text(at), "class" | "typename"));
        let keyword = keyword
            .filter(|keyword| (keyword + 1..part.end).filter(|&at| self.text(at) != "...").count() <= 1);
        let kind = match keyword {
            _ if self.text(part.start) == "template" => Kind::Template,
            Some(_) => Kind::Type,
            None => Kind::Value,
        };
        (self.declared(keyword.unwrap_or(part.start)..part.end, keyword.is_some()), kind)
    }

    pub fn is_pack(&self, part: Range<usize>) -> bool {
        self.outermost(part).any(|at| self.text(at) == "...")
    }

    /// The last word of the name, if `head` is what stands before the body of a class.
    fn class_name(&self, head: Range<usize>) -> Option<usize> {
        let first = head.start + usize::from(self.text(head.start) == "typedef");
        matches!(self.text(first), "struct" | "class" | "union").then_some(())?;
        let parts: Vec<_> = self.significant(head.clone()).take_while(|&at| self.text(at) != ":").collect();
        let name =
            parts.iter().rfind(|&&at| self.is_word(at) && !matches!(self.text(at), "final" | "typedef"));
        parts.iter().all(|&at| !matches!(self.text(at), "(" | "=")).then(|| name.copied().unwrap_or(head.end))
    }

    fn add_function(&self, head: usize, function: &Function, end: usize, found: &mut Enclosing) {
        self.add_parameters(function.parameters.clone(), end, found);
        let operator = (head..function.parameters.start).find(|&at| self.text(at) == "operator");
        let first = operator.unwrap_or(function.word - usize::from(self.before(function.word) == "~"));
        if self.before(first) != "::" {
            let has = |word| self.has(head..first, word);
            found.has_this = found.class.is_some() && !has("static") && !has("friend");
            return;
        }
        let qualifier =
            if self.text(first - 2) == ">" { self.start_of_group(first - 2) - 1 } else { first - 2 };
        let mut bodies = (0..head).filter(|&at| self.text(at) == self.text(qualifier)).filter_map(|name| {
            let start = self.start_of_declaration(name);
            let brace = self.outermost(name..head).find(|&at| matches!(self.text(at), "{" | ";" | "("))?;
            let class = self.class_name(self.template_heads(start, &mut Vec::new())..brace);
            (self.text(brace) == "{" && class == Some(name)).then(|| brace + 1..self.after_group(brace) - 1)
        });
        // A qualifier that names no class is a namespace.
        let Some(body) = bodies.next() else { return };
        let is_static = |at: usize| {
            self.text(at) == self.text(function.word)
                && self.text(at + 1) == "("
                && self.has(self.start_of_declaration(at)..at, "static")
        };
        found.class = Some(qualifier);
        found.has_this = operator.is_some() || !self.outermost(body).any(is_static);
    }

    fn add_parameters(&self, list: Range<usize>, end: usize, found: &mut Enclosing) {
        for part in self.separated(list.start + 1..list.end - 1) {
            if let Declared::Named(name) = self.declared(part.clone(), false) {
                found.locals.push(Local { name, kind: Kind::Variable, is_pack: self.is_pack(part), end });
            }
        }
    }

    /// The lambda whose `[` is at `open`, if that is no subscript and no attribute.
    pub fn lambda(&self, open: usize) -> Option<Lambda> {
        let before = self.before(open);
        let follows_operand = self.is_word(open.wrapping_sub(1)) && !STATEMENTS.contains(&before)
            || matches!(before, "]" | "[" | "operator" | "new" | "delete");
        if self.text(open) != "[" || self.text(open + 1) == "[" || follows_operand {
            return None;
        }
        let after = self.after_group(open);
        let brace = self
            .outermost(after..self.len())
            .find(|&at| matches!(self.text(at), "{" | ";" | "," | ")" | "]" | "}" | "=" | ":"))?;
        (self.text(brace) == "{")
            .then(|| Lambda { captures: open..after, body: brace..self.after_group(brace) })
    }

    /// The parts of a capture list, each with its initializer.
    pub fn captures(&self, lambda: &Lambda) -> Vec<Range<usize>> {
        self.between_commas(lambda.captures.start + 1..lambda.captures.end - 1)
    }

    fn scan(&self, range: Range<usize>, found: &mut Enclosing) {
        // For each open bracket, where the scope of a declaration in it ends.
        let mut ends = vec![range.end];
        let (mut starts_statement, mut in_label) = (false, false);
        for at in range {
            let (text, end) = (self.text(at), ends.last().copied().unwrap_or(at));
            if starts_statement {
                self.add_declared(at, end, found);
                in_label = matches!(text, "case" | "default") || self.is_word(at) && self.text(at + 1) == ":";
            }
            let is_head = text == "(" && HEADS.contains(&self.before(at));
            starts_statement = is_head || matches!(text, "{" | "}" | ";") || text == ":" && in_label;
            match text {
                "(" if is_head => ends.push(self.end_of_statement(at - 1)),
                "(" | "[" | "{" => ends.push(self.after_group(at)),
                ")" | "]" | "}" => _ = ends.pop(),
                _ => {}
            }
            if let Some(lambda) = self.lambda(at) {
                self.add_lambda(lambda, found);
            }
        }
    }

    fn add_lambda(&self, lambda: Lambda, found: &mut Enclosing) {
        let end = lambda.body.end;
        for part in self.captures(&lambda) {
            let name = part.start + usize::from(self.text(part.start) == "&");
            if self.is_word(name) && matches!(self.text(name + 1), "=" | "(" | "{") {
                found.locals.push(Local { name, kind: Kind::Variable, is_pack: false, end });
            }
        }
        if self.text(lambda.captures.end) == "<" {
            let head = lambda.captures.end;
            for part in self.separated(head + 1..self.after_group(head) - 1) {
                if let (Declared::Named(name), kind) = self.template_parameter(part.clone()) {
                    found.locals.push(Local { name, kind, is_pack: self.is_pack(part), end });
                }
            }
        }
        if let Some(open) =
            self.significant(lambda.captures.end..lambda.body.start).find(|&at| self.text(at) == "(")
        {
            self.add_parameters(open..self.after_group(open), end, found);
        }
        found.lambdas.push(lambda);
    }

    fn end_of_statement(&self, mut at: usize) -> usize {
        let mut open_ifs = 0;
        loop {
            while HEADS.contains(&self.text(at)) && self.text(at + 1) == "(" || self.text(at) == "if" {
                let open = at + 1 + usize::from(self.text(at + 1) == "constexpr");
                open_ifs += usize::from(matches!(self.text(at), "if" | "constexpr"));
                at = self.after_group(open);
            }
            at = match self.text(at) {
                "{" => self.after_group(at),
                _ => {
                    self.outermost(at..self.len()).find(|&at| self.text(at) == ";").unwrap_or(self.len()) + 1
                }
            };
            if open_ifs == 0 || self.text(at) != "else" {
                return at;
            }
            (open_ifs, at) = (open_ifs - 1, at + 1);
        }
    }

    /// The position after any specifiers and attributes.
    fn after_specifiers(&self, mut at: usize) -> usize {
        loop {
            at = match (self.text(at), self.text(at + 1)) {
                ("[", "[") => self.after_group(at),
                ("alignas" | "__attribute__", "(") => self.after_group(at + 1),
                (word, _) if SPECIFIERS.contains(&word) || super::KEYWORDS.contains(&word) => at + 1,
                _ => return at,
            }
        }
    }

    /// The position after the type that starts at `at`.
    fn after_type(&self, mut at: usize) -> Option<usize> {
        if TYPES.contains(&self.text(at)) {
            while TYPES.contains(&self.text(at)) {
                at = self.after_specifiers(at + 1);
            }
            return Some(at);
        }
        at += usize::from(self.text(at) == "::");
        loop {
            at += usize::from(self.text(at) == "template");
            (self.is_word(at) && !STATEMENTS.contains(&self.text(at))).then_some(())?;
            let has_group =
                self.text(at + 1) == "<" || matches!(self.text(at), "decltype" | "__typeof__" | "typeof");
            at = if has_group { self.after_group(at + 1) } else { at + 1 };
            match self.text(at) {
                "::" => at += 1,
                _ if has_group && self.before(at) == "<" => return None,
                _ => return Some(self.after_specifiers(at)),
            }
        }
    }

    /// Adds what the statement at `start` declares, if it is a declaration.
    fn add_declared(&self, start: usize, end: usize, found: &mut Enclosing) {
        let mut add = |name, kind| found.locals.push(Local { name, kind, is_pack: false, end });
        if self.text(start) == "using" && self.text(start + 2) == "=" {
            return add(start + 1, Kind::Type);
        }
        let Some(first) = self.after_type(self.after_specifiers(start)) else { return };
        let is_last = |&at: &usize| matches!(self.text(at), ";" | ")" | "}");
        let last = self.outermost(first..self.len()).find(is_last).unwrap_or(first);
        let has = |word| self.outermost(start..first).any(|at| self.text(at) == word);
        let kind = match has("const") || has("constexpr") {
            _ if has("typedef") => Kind::Type,
            _ if has("static") || has("extern") || has("thread_local") => Kind::Static,
            true => Kind::Constant,
            false => Kind::Variable,
        };
        // In `if (a & b)` and in the list `{a * b, c}`, nothing is declared.
        let followers: &[_] = match self.text(last) {
            ";" => &["=", ";", ",", "(", "{", "[", "__attribute__"],
            ")" if self.text(start - 2) == "catch" => &[")"],
            ")" if self.text(start - 2) == "for" => &[":"],
            ")" => &["=", "{"],
            _ => return,
        };
        for part in self.between_commas(first..last) {
            let is_nested = self.text(part.start) == "(" && matches!(self.text(part.start + 1), "*" | "&");
            // With another type before it, `(n)` may be the arguments of a call.
            let is_enclosed = self.text(part.start) == "("
                && self.text(part.start + 2) == ")"
                && self.outermost(start..first).any(|at| TYPES.contains(&self.text(at)))
                && followers.contains(&self.text(part.start + 3));
            let mut name = part.start + usize::from(is_nested || is_enclosed);
            while matches!(self.text(name), "*" | "&" | "&&") {
                name = self.after_specifiers(name + 1);
            }
            let is_declared = match is_nested {
                true => self.text(name + 1) == ")" && matches!(self.text(name + 2), "[" | "("),
                false => is_enclosed || followers.contains(&self.text(name + 1)),
            };
            match self.text(name) {
                "[" if has("auto") => (name..self.after_group(name))
                    .filter(|&at| self.is_word(at))
                    .for_each(|at| add(at, Kind::Variable)),
                _ if self.is_word(name) && is_declared => add(name, kind),
                _ => return,
            }
        }
    }
}

impl Enclosing {
    /// The declaration that the word at `at` refers to, if it is local.
    pub fn find(&self, tokens: &Tokens, at: usize) -> Option<&Local> {
        let is_it =
            |local: &&Local| local.name <= at && at < local.end && tokens.text(local.name) == tokens.text(at);
        self.locals.iter().filter(is_it).max_by_key(|local| local.name)
    }
}
