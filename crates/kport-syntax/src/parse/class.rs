//! Classes and enums.

use std::rc::Rc;

use super::Parser;
use super::name::NameUse;
use super::scope::Meaning;
use super::specifier::{Owner, Specifiers};
use crate::ast::*;
use crate::{At, Result, Symbol};

impl Parser<'_> {
    fn made_up_name(&self) -> Symbol {
        format!("(unnamed {})", self.next).as_str().into()
    }

    pub(super) fn class(
        &mut self,
        owner: Owner,
        start: At,
        found: &mut Specifiers,
        defined: &mut Vec<Declaration>,
    ) -> Result<Type> {
        let keyword = self.advance();
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let unnamed = !self.at_name();
        let name =
            if unnamed { Name::plain(self.made_up_name(), self.at()) } else { self.name(NameUse::Declared)? };
        if matches!(self.ahead(1).text.as_str(), "{" | ":") {
            self.eat("final");
        }
        let has_body = self.is("{") || self.is(":");
        let is_declaration = has_body || self.is(";") && !found.attributes.is_friend;
        let is_of_outer = name.last().arguments.is_none() && owner.templates.len() <= name.outer_instances();
        let (outer_templates, own) =
            owner.templates.split_at(owner.templates.len().saturating_sub(usize::from(!is_of_outer)));
        let meaning = Meaning::of_type(is_declaration && !own.is_empty());
        // In C a tag alone names nothing.
        if !self.unit.is_opencl && (is_declaration || self.meaning(&name) == Meaning::default()) {
            owner.home.unwrap_or(&self.scope).declare_member(name.last().name, meaning);
        }
        if !is_declaration {
            return Ok(Type::Tagged(name));
        }
        let mut class = Class {
            name: name.clone(),
            stands_for: None,
            is_union: keyword.is("union"),
            template: own.first().cloned(),
            outer_templates: outer_templates.to_vec(),
            attributes,
            bases: Vec::new(),
            members: None,
            hides_data: false,
            access: Vec::new(),
            friends: Vec::new(),
            start,
        };
        if has_body {
            let unstated = if keyword.is("class") { Access::Private } else { Access::Public };
            self.bases(&mut class, unstated)?;
            class.access.push((self.at(), unstated));
            self.scoped(|parser| parser.members(&mut class))?;
            while self.is("__attribute__") || self.is("__align__") {
                self.attributes(&mut class.attributes)?;
            }
        }
        let typedef = found.attributes.is_typedef && self.at_identifier();
        class.stands_for = unnamed.then(|| if typedef { self.peek().text } else { Symbol::default() });
        found.unnamed_class = unnamed;
        if self.unit.is_opencl {
            defined.extend(super::opencl::take_nested_types(&mut class));
        }
        defined.push(Declaration::Class(Rc::new(class)));
        Ok(Type::Tagged(name))
    }

    fn access(&mut self) -> Option<Access> {
        let words =
            [("public", Access::Public), ("protected", Access::Protected), ("private", Access::Private)];
        words.into_iter().find(|(word, _)| self.eat(word)).map(|(_, access)| access)
    }

    fn bases(&mut self, class: &mut Class, unstated: Access) -> Result<()> {
        while self.eat(if class.bases.is_empty() { ":" } else { "," }) {
            class.attributes.is_virtual |= self.eat("virtual");
            class.access.push((self.at(), self.access().unwrap_or(unstated)));
            class.attributes.is_virtual |= self.eat("virtual");
            let start = self.at();
            let base = TemplateArgument::Type(self.specifiers(None, &mut Vec::new())?.required_type(self)?);
            let pattern = self.since(start);
            class.bases.push(if self.eat("...") {
                TemplateArgument::Expansion(Box::new(base), pattern)
            } else {
                base
            });
        }
        Ok(())
    }

    fn members(&mut self, class: &mut Class) -> Result<()> {
        let in_block = std::mem::replace(&mut self.in_block, false);
        let members = self.enclosed("{", "}", |parser| {
            let mut members = Vec::new();
            while !parser.is("}") && parser.peek().kind != crate::TokenKind::End {
                if let Some(access) = parser.access() {
                    class.access.push((parser.at(), access));
                    parser.expect(":")?;
                    continue;
                }
                let start = parser.at();
                parser.tolerant_declaration(Some(class.name.last().name), &mut members)?;
                let head = parser.since(start).tokens(parser.unit).iter().take_while(|token| !token.is("(") && !token.is("{"));
                class.friends.extend(head.skip_while(|token| !token.is("friend")).filter(|token| token.is_identifier()).map(|token| token.text));
                class.hides_data |= class.access_at(start) != Access::Public
                    && matches!(members.last(), Some(Declaration::Variable(field)) if !field.attributes.is_static);
            }
            Ok(members)
        });
        self.in_block = in_block;
        class.members = Some(members?);
        Ok(())
    }

    pub(super) fn enumeration(&mut self, defined: &mut Vec<Declaration>) -> Result<Type> {
        self.expect("enum")?;
        let scoped = self.eat("class") || self.eat("struct");
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let name = if self.at_name() {
            self.name(NameUse::Declared)?
        } else {
            Name::plain(self.made_up_name(), self.at())
        };
        let underlying = if self.eat(":") {
            Some(self.specifiers(None, &mut Vec::new())?.required_type(self)?)
        } else {
            None
        };
        if !self.unit.is_opencl {
            self.scope.declare_member(name.last().name, Meaning::of_type(false));
        }
        if !self.is("{") {
            return Ok(Type::Tagged(name));
        }
        let scope = if scoped { self.scope.child() } else { self.scope.clone() };
        let enumerators = self.within(scope, |parser| parser.list("{", "}", Self::enumerator))?;
        while self.is("__attribute__") {
            self.attributes(&mut attributes)?;
        }
        if attributes.packed || !attributes.alignment.is_empty() {
            return Err(self
                .error("packing and alignment are not supported on an enum")
                .help("give it an underlying type instead"));
        }
        defined.push(Declaration::Enum(Rc::new(Enum {
            name: name.last().name,
            scoped,
            underlying,
            enumerators,
            at: name.at,
        })));
        Ok(Type::Tagged(name))
    }

    fn enumerator(&mut self) -> Result<(Symbol, Option<Expr>, At)> {
        let (at, name) = (self.at(), self.identifier()?);
        self.attributes(&mut Attributes::default())?;
        let value = if self.eat("=") { Some(self.assignment()?) } else { None };
        self.scope.declare_member(name, Meaning::of_value(false));
        Ok((name, value, at))
    }
}
