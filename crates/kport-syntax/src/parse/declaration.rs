//! Declarations in namespaces, classes and blocks.

use std::cell::OnceCell;
use std::rc::Rc;

use super::declarator::{Declarator, Naming};
use super::name::NameUse;
use super::scope::Meaning;
use super::specifier::Owner;
use super::{NameScope, Parser};
use crate::ast::*;
use crate::{At, Result, Symbol, TokenKind};

/// What the declarators of one declaration share.
struct Common<'a> {
    class: Option<Symbol>,
    templates: &'a [TemplateHead],
    home: &'a Rc<NameScope>,
    start: At,
}

impl Parser<'_> {
    /// Reads a declaration, or skips it if it cannot be read: host code never has to parse.
    pub(super) fn tolerant_declaration(
        &mut self,
        class: Option<Symbol>,
        into: &mut Vec<Declaration>,
    ) -> Result<()> {
        let (start, count) = (self.at(), into.len());
        let Err(error) = self.declaration(class, into) else { return Ok(()) };
        into.truncate(count);
        self.next = start.index();
        self.skip_item()?;
        let tokens = self.since(start);
        // A member's type that nothing uses is no error, and it must still hide its namesakes.
        if let Some(name) = class.and(name_of_alias(tokens.tokens(self.unit))) {
            self.scope.declare_member(name, Meaning::of_type(false));
            let ty = Type::Unread(error.into());
            into.push(Declaration::Alias(Rc::new(Alias {
                name,
                ty,
                template: None,
                alignment: Vec::new(),
                at: start,
            })));
            return Ok(());
        }
        let has = |word| tokens.tokens(self.unit).iter().any(|token| token.is(word));
        let is_for_device = (has("__device__") || has("constexpr")) && !has("__global__");
        let outline = is_for_device.then(|| self.outline(tokens, class, &error)).flatten();
        into.push(Declaration::Unparsed(Rc::new(Unparsed {
            outline,
            error,
            tokens,
            has_kernel: has("__global__"),
            has_device_code: has("__device__"),
            has_parameters: has("(")
                && (has("{") || has("operator") || has("friend") || has("__device__") || has("__host__")),
        })));
        Ok(())
    }

    pub(super) fn declaration(&mut self, class: Option<Symbol>, into: &mut Vec<Declaration>) -> Result<()> {
        let (start, home) = (self.at(), self.scope.clone());
        match (self.text(), self.ahead(1).text.as_str()) {
            (";", _) => self.expect(";"),
            ("namespace", _) | ("inline", "namespace") => self.namespace(into),
            ("static_assert", _) => self.static_assertion(into),
            ("_Static_assert", _) if !self.unit.is_opencl => self.static_assertion(into),
            ("extern", "template") => self.skip_item(),
            ("extern", linkage)
                if self.ahead(1).kind == TokenKind::String
                    && (self.ahead(2).is("{") || self.ahead(2).is("template")) =>
            {
                self.next += 2;
                let outer = std::mem::replace(&mut self.c_linkage, linkage == "\"C\"");
                let result =
                    if self.is("{") { self.braced_declarations(into) } else { self.declaration(class, into) };
                self.c_linkage = outer;
                result
            }
            ("template", "<") => self.scoped(|parser| {
                let mut templates = Vec::new();
                while parser.is("template") {
                    templates.push(parser.template_head()?);
                }
                parser.simple_declaration(&Common { class, templates: &templates, home: &home, start }, into)
            }),
            ("template", _) => self.instantiation(into),
            _ => self.simple_declaration(&Common { class, templates: &[], home: &home, start }, into),
        }
    }

    fn braced_declarations(&mut self, into: &mut Vec<Declaration>) -> Result<()> {
        self.enclosed("{", "}", |parser| {
            while !parser.is("}") && parser.peek().kind != TokenKind::End {
                parser.tolerant_declaration(None, into)?;
            }
            Ok(())
        })
    }

    fn namespace(&mut self, into: &mut Vec<Declaration>) -> Result<()> {
        let inline = self.eat("inline");
        self.expect("namespace")?;
        let path = if self.is("{") {
            Name::plain(Symbol::default(), self.at())
        } else {
            self.name(NameUse::Declared)?
        };
        if self.eat("=") {
            into.push(Declaration::NamespaceAlias(path.last().name, self.name(NameUse::Declared)?));
            return self.expect(";");
        }
        let mut members = Vec::new();
        let scope =
            path.segments.iter().fold(self.scope.clone(), |outer, segment| outer.namespace(segment.name));
        self.within(scope, |parser| parser.braced_declarations(&mut members))?;
        for Segment { name, .. } in path.segments.into_iter().rev() {
            members = vec![Declaration::Namespace {
                name,
                inline: inline || name.is_empty(),
                members,
                at: path.at,
            }];
        }
        into.append(&mut members);
        Ok(())
    }

    fn static_assertion(&mut self, into: &mut Vec<Declaration>) -> Result<()> {
        self.advance();
        into.push(self.enclosed("(", ")", |parser| {
            let condition = Rc::new(parser.assignment()?);
            let message = if parser.eat(",") {
                Some(String::from_utf8_lossy(&parser.string()?).into_owned())
            } else {
                None
            };
            Ok(Declaration::StaticAssert(condition, message))
        })?);
        self.expect(";")
    }

    fn instantiation(&mut self, into: &mut Vec<Declaration>) -> Result<()> {
        self.advance();
        if self.eat("class") || self.eat("struct") {
            into.push(Declaration::ClassInstantiation(self.name(NameUse::Declared)?));
            return self.expect(";");
        }
        let mut declared = Vec::new();
        self.nested(|parser| parser.declaration(None, &mut declared))?;
        if let Some(Declaration::Function(function)) = declared.pop() {
            into.push(Declaration::Instantiation(function));
        }
        Ok(())
    }

    fn using(&mut self, common: &Common) -> Result<Declaration> {
        if self.eat("namespace") || self.eat("enum") {
            return Ok(Declaration::UsingNamespace(self.name(NameUse::Declared)?));
        }
        let (is_type, start) = (self.eat("typename"), self.at());
        let name = self.name(NameUse::Declared)?;
        if name.last().name == CONVERSION {
            self.type_id()?;
        }
        let pattern = self.since(start);
        if self.eat("...") {
            return Ok(Declaration::UsingEach(name, pattern));
        }
        self.attributes(&mut Attributes::default())?;
        if !self.eat("=") {
            let meaning = if is_type { Meaning::of_type(false) } else { self.meaning(&name) };
            if meaning != Meaning::default() {
                common.home.declare_local(name.last().name, meaning);
            }
            return Ok(Declaration::Using(name));
        }
        let (ty, template) = (self.type_id()?, common.templates.last().cloned());
        self.declare(common, name.last().name, Meaning::of_type(template.is_some()));
        Ok(Declaration::Alias(Rc::new(Alias {
            name: name.last().name,
            ty,
            template,
            alignment: Vec::new(),
            at: name.at,
        })))
    }

    fn declare(&self, common: &Common, name: Symbol, meaning: Meaning) {
        if self.in_block {
            common.home.declare_local(name, meaning)
        } else {
            common.home.declare_member(name, meaning)
        }
    }

    fn simple_declaration(&mut self, common: &Common, into: &mut Vec<Declaration>) -> Result<()> {
        if self.eat("using") {
            into.push(self.using(common)?);
            while self.eat(",") {
                into.push(self.using(common)?);
            }
            return self.expect(";");
        }
        if let Some(declaration) = self.attempt(|parser| parser.concept_or_guide(common)).flatten() {
            into.push(declaration);
            return self.expect(";");
        }
        let owner = Owner { class: common.class, templates: common.templates, home: Some(common.home) };
        let specifiers = self.specifiers(Some(owner), into)?;
        let is_special_member = specifiers.ty.is_none();
        let base = specifiers.ty.unwrap_or(Type::Fundamental("void"));
        if self.eat(";") {
            if specifiers.unnamed_class {
                let variable = variable(
                    common,
                    Name::plain(Symbol::default(), common.start),
                    base,
                    specifiers.attributes,
                );
                into.push(Declaration::Variable(Rc::new(Variable { transparent: true, ..variable })));
            }
            return Ok(());
        }
        loop {
            let mut attributes = specifiers.attributes.clone();
            if self.in_block
                && let Some(bindings) = self.bindings(common.start, &base)?
            {
                into.push(bindings);
                return self.expect(";");
            }
            let naming = if self.is(":") { Naming::Optional } else { Naming::Required };
            let Declarator { name, ty, .. } = self.declarator(base.clone(), naming, &mut attributes)?;
            let mut name = name.unwrap_or_else(|| Name::plain(Symbol::default(), self.at()));
            self.attributes(&mut attributes)?;
            if is_special_member {
                name_special_member(&mut name, &ty)
                    .ok_or_else(|| crate::Diagnostic::new(name.at, "expected a type"))?;
            }
            let declaration = self.declared_entity(common, name, ty, attributes)?;
            let has_body = matches!(&declaration, Declaration::Function(function) if matches!(function.definition, Definition::Body(_)));
            into.push(declaration);
            if has_body {
                return Ok(());
            }
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    /// A concept is read as a variable template, and a deduction guide as a function.
    fn concept_or_guide(&mut self, common: &Common) -> Result<Option<Declaration>> {
        let (start, mut attributes) = (self.next, Attributes { device: true, ..Attributes::default() });
        if !common.templates.is_empty() && self.at_keyword_of_cpp20("concept") {
            self.advance();
            let name = self.name(NameUse::Declared)?;
            self.declare(common, name.last().name, Meaning { is_concept: true, ..Meaning::of_value(true) });
            let attributes = Attributes { is_concept: true, ..Attributes::default() };
            let concept = variable(common, name, Type::Fundamental("bool"), attributes);
            return Ok(Some(Declaration::Variable(Rc::new(Variable {
                initializer: self.initializer()?,
                ..concept
            }))));
        }
        self.attributes(&mut attributes)?;
        let (at, word) = (self.at(), self.peek().text);
        let meaning = self.scope.unqualified(word);
        if meaning.is_type
            && meaning.is_template
            && self.ahead(1).is("(")
            && common.class != Some(word)
            && !self.in_block
        {
            self.advance();
            let signature = Rc::new(self.scoped(|parser| parser.signature(Type::Auto, &mut attributes))?);
            let (name, templates) = (Name::plain(guide_name(word), at), common.templates.to_vec());
            let definition = Definition::Elsewhere;
            let guide = Function { name, templates, signature, attributes, definition, start: common.start };
            return Ok(Some(Declaration::Function(Rc::new(guide))));
        }
        self.next = start;
        Ok(None)
    }

    fn declared_entity(
        &mut self,
        common: &Common,
        name: Name,
        ty: Type,
        attributes: Attributes,
    ) -> Result<Declaration> {
        let word = name.last().name;
        if attributes.is_typedef {
            self.declare(common, word, Meaning { is_vector: self.is_vector(&ty), ..Meaning::of_type(false) });

            return Ok(Declaration::Alias(Rc::new(Alias {
                name: word,
                ty,
                template: None,
                alignment: attributes.alignment,
                at: name.at,
            })));
        }
        if !name.is_qualified() {
            self.declare(common, word, Meaning::of_value(!common.templates.is_empty()));
        }
        if let Type::Function(mut signature) = ty {
            let definition = self.definition(&signature)?;
            let (mut templates, mut invented) = (common.templates.to_vec(), Vec::new());
            super::primary::invent_template_parameters(Rc::make_mut(&mut signature), &mut invented);
            if !invented.is_empty() {
                // A head that belongs to a class in the name is not the function's own.

                let own = if templates.len() > name.outer_instances() { templates.pop() } else { None };
                templates.push([own.as_deref().unwrap_or_default(), &invented].concat().into());
                self.declare(common, word, Meaning::of_value(true));
            }
            return Ok(Declaration::Function(Rc::new(Function {
                name,
                templates,
                signature,
                attributes,
                definition,
                start: common.start,
            })));
        }
        let bit_width =
            if common.class.is_some() && self.eat(":") { Some(self.conditional()?) } else { None };
        let initializer = self.initializer()?;
        Ok(Declaration::Variable(Rc::new(Variable {
            initializer,
            bit_width,
            ..variable(common, name, ty, attributes)
        })))
    }

    /// `auto [a, b]` with its initializer, if that is what follows `base`.
    pub(super) fn bindings(&mut self, start: At, base: &Type) -> Result<Option<Declaration>> {
        if !(self.is("[") || matches!(self.text(), "&" | "&&") && self.ahead(1).is("[")) {
            return Ok(None);
        }
        let ty = self.pointers(base.clone(), &mut Attributes::default())?;
        let names = self.list("[", "]", Self::identifier)?;
        names.iter().for_each(|&name| self.scope.declare_local(name, Meaning::of_value(false)));
        let whole: Vec<_> = names.iter().map(Symbol::as_str).collect();
        let mut variable =
            local_variable(Name::plain(format!("{}_", whole.join("_")).as_str().into(), start), ty);
        variable.initializer = self.initializer()?;
        Ok(Some(Declaration::Bindings(Rc::new(variable), names)))
    }

    pub(super) fn initializer(&mut self) -> Result<Option<Initializer>> {
        Ok(Some(match self.text() {
            "=" => {
                self.advance();
                Initializer::Copy(self.argument()?)
            }
            "(" => Initializer::Direct(self.arguments()?),
            "{" => Initializer::Braced(self.argument()?),
            _ => return Ok(None),
        }))
    }

    /// Finds the end of a function's body, and leaves its tokens for later.
    pub(super) fn definition(&mut self, signature: &Signature) -> Result<Definition> {
        if self.eat("=") {
            return Ok(match self.advance().text.as_str() {
                "default" => Definition::Defaulted,
                "delete" => Definition::Deleted,
                _ => Definition::Elsewhere,
            });
        }
        if !self.is("{") && !self.is(":") {
            return Ok(Definition::Elsewhere);
        }
        let start = self.at();
        while self.eat(if self.at() == start { ":" } else { "," }) {
            self.name(NameUse::Declared)?;
            self.skip_group()?;
            self.eat("...");
        }
        if !self.is("{") {
            return Err(self.expected("`{`"));
        }
        self.skip_group()?;
        let scope = self.scope.child();
        for name in signature.parameters.iter().filter_map(|parameter| parameter.name) {
            scope.declare_local(name, Meaning::of_value(false));
        }
        Ok(Definition::Body(Rc::new(LazyBody { tokens: self.since(start), scope, parsed: OnceCell::new() })))
    }
}

/// The name in `using name = …;`, or in `typedef … name;` if that declares nothing else.
fn name_of_alias(tokens: &[crate::Token]) -> Option<Symbol> {
    match tokens {
        [first, name, equals, ..] if first.is("using") && equals.is("=") => Some(name.text),
        [first, ty @ .., name, _] if first.is("typedef") && name.is_identifier() => {
            let after_arguments = ty.rsplit(|token| token.text.ends_with('>')).next()?;
            let has_more = after_arguments.iter().any(|token| token.is(",") || token.is("}"));
            (!has_more).then_some(name.text)
        }
        _ => None,
    }
}

/// Gives a constructor its fixed name. `None` if the declarator is no special member after all.
fn name_special_member(name: &mut Name, ty: &Type) -> Option<()> {
    let last = name.segments.last_mut().filter(|_| matches!(ty, Type::Function(_)))?;
    if last.name != DESTRUCTOR && last.name != CONVERSION {
        *last = Segment { name: CONSTRUCTOR.into(), arguments: None };
    }
    Some(())
}

pub fn local_variable(name: Name, ty: Type) -> Variable {
    Variable {
        start: name.at,
        name,
        templates: Vec::new(),
        ty,
        attributes: Attributes::default(),
        initializer: None,
        bit_width: None,
        transparent: false,
    }
}

fn variable(common: &Common, name: Name, ty: Type, attributes: Attributes) -> Variable {
    Variable {
        templates: common.templates.to_vec(),
        attributes,
        start: common.start,
        ..local_variable(name, ty)
    }
}
