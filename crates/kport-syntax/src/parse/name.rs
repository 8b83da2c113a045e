//! Qualified names, template arguments and template parameters.

use std::rc::Rc;

use super::Parser;
use super::constraint::constrained_parameter;
use super::declarator::Naming;
use super::scope::Meaning;
use crate::ast::*;
use crate::{Result, Symbol};

/// Where a name stands, which decides whether a `<` after it opens template arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum NameUse {
    /// In a type or a declarator, where `<` is never a comparison.
    Declared,
    Operand,
    /// After `.` or `->`.
    Member,
}

impl Parser<'_> {
    pub(super) fn at_name(&self) -> bool {
        self.at_identifier() || self.is("::") || self.is("operator")
    }

    pub(super) fn name(&mut self, usage: NameUse) -> Result<Name> {
        let mut name = Name { at: self.at(), rooted: self.eat("::"), of_type: None, segments: Vec::new() };
        if self.eat("decltype") {
            name.of_type = Some(Rc::new(self.enclosed("(", ")", Self::expression)?));
            self.expect("::")?;
        }
        loop {
            let qualified = name.is_qualified() || !name.segments.is_empty() || usage == NameUse::Member;
            let announced = self.eat("template");
            let word = self.segment_name()?;
            let meaning = if qualified { self.scope.member(word) } else { self.scope.unqualified(word) };
            let arguments = if !self.is("<") {
                None
            } else if announced
                || self.in_epilogue()
                || usage == NameUse::Declared
                || meaning == Meaning::default()
                    && self.in_angles
                    && name.segments.first().is_some_and(|first| first.name == "std")
                || meaning == Meaning::default() && word.starts_with("is_") && word.ends_with("_v")
                || meaning.is_template && !qualified && !meaning.is_value
            {
                Some(self.template_arguments()?)
            } else if meaning.is_template || meaning == Meaning::default() && usage != NameUse::Member {
                self.attempt(|parser| {
                    parser.plausible_template_arguments(meaning.is_template && usage != NameUse::Member)
                })
            } else {
                None
            };
            name.segments.push(Segment { name: word, arguments });
            let next = self.ahead(1);
            if !(self.is("::") && (next.is_identifier() || next.is("~"))) {
                return Ok(name);
            }
            self.advance();
        }
    }

    /// Template arguments after a name that may also be a variable or unknown.
    fn plausible_template_arguments(&mut self, known: bool) -> Result<Vec<TemplateArgument>> {
        let arguments = self.template_arguments()?;
        let fits = matches!(self.text(), "(" | "::" | "{" | "<<")
            || known && self.peek().kind != crate::TokenKind::Number;
        if fits { Ok(arguments) } else { Err(self.expected("`(`")) }
    }

    fn segment_name(&mut self) -> Result<Symbol> {
        if self.eat("~") {
            self.identifier()?;
            if self.is("<") {
                self.template_arguments()?;
            }
            return Ok(DESTRUCTOR.into());
        }
        if !self.eat("operator") {
            return self.identifier();
        }
        if self.is("new") || self.is("delete") {
            return Err(self.error("device code cannot allocate"));
        }
        if self.peek().is_identifier() || self.is("::") {
            return Ok(CONVERSION.into());
        }
        if self.eat("\"\"") {
            return Ok(format!("operator\"\"{}", self.advance().text).as_str().into());
        }
        let mut spelling = format!("operator{}", self.text());
        let first = self.advance();
        if first.joined || first.is("(") || first.is("[") {
            spelling.push_str(&self.advance().text);
        }
        Ok(spelling.as_str().into())
    }

    pub(super) fn meaning(&self, name: &Name) -> Meaning {
        if name.is_qualified() {
            self.scope.member(name.last().name)
        } else {
            self.scope.unqualified(name.last().name)
        }
    }

    pub(super) fn template_arguments(&mut self) -> Result<Vec<TemplateArgument>> {
        self.list("<", ">", Self::expandable_argument)
    }

    pub(super) fn expandable_argument(&mut self) -> Result<TemplateArgument> {
        let start = self.at();
        let argument = self.type_or_value()?;
        let pattern = self.since(start);
        Ok(if self.eat("...") { TemplateArgument::Expansion(Box::new(argument), pattern) } else { argument })
    }

    pub(super) fn type_or_value(&mut self) -> Result<TemplateArgument> {
        let ty = self.attempt(|parser| {
            let ty = parser.likely_type()?;
            let ends = matches!(parser.text(), "," | ">" | ")" | "...") && parser.is_surely_type(&ty);
            if ends { Ok(ty) } else { Err(parser.expected("`>`")) }
        });
        match ty {
            Some(ty) => Ok(TemplateArgument::Type(ty)),
            None => Ok(TemplateArgument::Value(Rc::new(self.assignment()?))),
        }
    }

    /// `T(U)` is a function's type, but `T(value)` is a cast.
    fn is_surely_type(&self, ty: &Type) -> bool {
        let Type::Function(signature) = ty else { return true };
        signature.parameters.iter().all(|parameter| match (parameter.ty.innermost(), &parameter.ty) {
            _ if self.in_epilogue() => true,
            (_, Type::Function(_) | Type::Array(..)) => false,
            (Type::Named(name), _) => {
                let (meaning, before) = (self.meaning(name), self.unit.tokens[name.at.index() - 1].text);
                matches!(before.as_str(), "typename" | "const")
                    || meaning.is_type
                        && !meaning.is_value
                        && (parameter.name.is_none() || !name.is_qualified())
            }
            _ => true,
        })
    }

    /// `template <…>`, whose parameters are declared in the current scope.
    pub(super) fn template_head(&mut self) -> Result<TemplateHead> {
        self.expect("template")?;
        let mut head = self.template_parameters()?;
        let clause = self.requires_clause()?;
        head.last_mut().into_iter().for_each(|last| last.constraints.extend(clause.clone()));
        Ok(head.into())
    }

    pub(super) fn template_parameters(&mut self) -> Result<Vec<TemplateParameter>> {
        self.list("<", ">", Self::template_parameter)
    }

    fn template_parameter(&mut self) -> Result<TemplateParameter> {
        let unnamed = Symbol::from(&format!("({})", self.next));
        let takes_template = self.is("template");
        if takes_template {
            self.scoped(Self::template_head)?;
        }
        let after_name = self.ahead(if self.ahead(1).is_identifier() { 2 } else { 1 });
        let takes_type = matches!(self.text(), "typename" | "class")
            && matches!(after_name.text.as_str(), "," | ">" | "=" | "...");
        let start = self.at();
        let concept = self.attempt(|parser| match parser.name(NameUse::Declared)? {
            name if parser.meaning(&name).is_concept && !parser.is("auto") => Ok(name),
            _ => Err(parser.expected("a concept")),
        });
        if concept.is_some() {
            let (pack, name) = (self.eat("..."), self.identifier().unwrap_or(unnamed));
            self.scope.declare_local(name, Meaning::of_type(false));
            let parameter = constrained_parameter(concept, name, pack.then(|| self.since(start)), start);
            let default = if self.eat("=") { Some(TemplateArgument::Type(self.type_id()?)) } else { None };
            return Ok(TemplateParameter { default, ..parameter });
        }
        let (name, kind, pack) = if takes_type {
            self.advance();
            let pack = self.eat("...");
            let name = self.identifier().unwrap_or(unnamed);
            self.scope.declare_local(name, Meaning::of_type(takes_template));
            (
                name,
                if takes_template { TemplateParameterKind::Template } else { TemplateParameterKind::Type },
                pack,
            )
        } else {
            let base = self.specifiers(None, &mut Vec::new())?.required_type(self)?;
            let declarator = self.declarator(base, Naming::Optional, &mut Attributes::default())?;
            let name = declarator.name.map_or(unnamed, |name| name.last().name);
            self.scope.declare_local(name, Meaning::of_value(false));
            (name, TemplateParameterKind::Value(declarator.ty), declarator.pack)
        };
        let default = match (self.eat("="), &kind) {
            (false, _) => None,
            (true, TemplateParameterKind::Value(_)) => {
                Some(TemplateArgument::Value(Rc::new(self.assignment()?)))
            }
            (true, _) => Some(TemplateArgument::Type(self.type_id()?)),
        };
        Ok(TemplateParameter { name, kind, default, pack, constraints: Vec::new() })
    }
}
