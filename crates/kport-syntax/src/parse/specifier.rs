//! The specifiers and attributes at the start of a declaration.

use std::rc::Rc;

use super::Parser;
use super::name::NameUse;
use crate::ast::*;
use crate::{Diagnostic, Result, Symbol, literal};

pub struct Specifiers {
    pub ty: Option<Type>,
    pub attributes: Attributes,
    /// They define a class that has no name.
    pub unnamed_class: bool,
    /// The one before `auto`.
    pub concept: Option<Name>,
}

impl Specifiers {
    pub(super) fn required_type(self, parser: &Parser) -> Result<Type> {
        self.ty.ok_or_else(|| parser.expected("a type"))
    }
}

pub fn is_fundamental(word: &str) -> bool {
    matches!(
        word,
        "void"
            | "bool"
            | "char"
            | "short"
            | "int"
            | "long"
            | "signed"
            | "unsigned"
            | "float"
            | "double"
            | "__int128"
    )
}

pub fn starts_type(word: &str) -> bool {
    is_fundamental(word)
        || matches!(word, "const" | "volatile" | "struct" | "class" | "union" | "enum" | "typename" | "auto")
        || matches!(
            word,
            "__global"
                | "__local"
                | "__constant"
                | "__private"
                | "__generic"
                | "__read_only"
                | "__write_only"
                | "__read_write"
        )
}

#[rustfmt::skip]
pub fn starts_declaration(word: &str) -> bool {
    matches!(
        word,
        "static" | "extern" | "typedef" | "constexpr" | "inline" | "register" | "mutable" | "virtual" | "explicit"
            | "friend" | "using" | "static_assert" | "namespace" | "template" | "thread_local" | "alignas"
            | "__attribute__" | "__declspec" | "__align__" | "__device__" | "__host__" | "__global__" | "__shared__"
            | "__constant__" | "__managed__" | "__grid_constant__" | "__forceinline__" | "__noinline__" | "__inline__"
            | "consteval" | "constinit" | "__inline" | "__launch_bounds__" | "__maxnreg__" | "__cluster_dims__" | "__opencl" | "__role"
    )
}

#[rustfmt::skip]
pub fn is_keyword(word: &str) -> bool {
    starts_type(word)
        || starts_declaration(word)
        || matches!(
            word,
            "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break" | "continue" | "return"
                | "goto" | "sizeof" | "alignof" | "__alignof__" | "operator" | "this" | "true" | "false" | "nullptr"
                | "new" | "delete" | "throw" | "try" | "catch" | "public" | "private" | "protected" | "decltype"
                | "noexcept" | "static_cast" | "reinterpret_cast" | "const_cast" | "dynamic_cast" | "asm" | "__asm__"
                | "__asm" | "__restrict__" | "__restrict"
        )
}

/// What a declaration is part of, as far as its specifiers care.
#[derive(Clone, Copy, Default)]
pub struct Owner<'a> {
    pub class: Option<Symbol>,
    pub templates: &'a [TemplateHead],
    /// The scope outside the template heads, which receives the declared name.
    pub home: Option<&'a Rc<super::NameScope>>,
}

impl Parser<'_> {
    /// Classes and enums that the specifiers define are added to `defined`.
    pub(super) fn specifiers(
        &mut self,
        owner: Option<Owner>,
        defined: &mut Vec<Declaration>,
    ) -> Result<Specifiers> {
        let mut found =
            Specifiers { ty: None, attributes: Attributes::default(), unnamed_class: false, concept: None };
        found.attributes.c_linkage = self.c_linkage;
        found.attributes.device = self.unit.is_opencl;
        let (mut qualifiers, mut words, start) = (Qualifiers::default(), Vec::new(), self.at());
        loop {
            if self.qualifier(&mut qualifiers) || self.attribute(&mut found.attributes)? {
                continue;
            }
            if is_fundamental(self.text()) && found.ty.is_none() {
                words.push(self.advance().text.as_str());
                continue;
            }
            if self.is("auto")
                && let Some(Type::Named(concept)) = found.ty.take_if(|ty| matches!(ty, Type::Named(_)))
            {
                found.concept = Some(concept);
            }
            if found.ty.is_some() || !words.is_empty() {
                break;
            }
            found.ty = Some(match self.text() {
                "struct" | "class" | "union" => {
                    self.class(owner.unwrap_or_default(), start, &mut found, defined)?
                }
                "enum" => self.enumeration(defined)?,
                _ => match self.named_type(owner)? {
                    Some(ty) => ty,
                    None => break,
                },
            });
        }
        if !words.is_empty() {
            let spelling = fundamental(&words)
                .ok_or_else(|| Diagnostic::new(start, format!("`{}` is not a type", words.join(" "))))?;
            found.ty = Some(Type::Fundamental(spelling));
        }
        found.ty = found.ty.map(|ty| qualified(ty, qualifiers));
        Ok(found)
    }

    fn named_type(&mut self, owner: Option<Owner>) -> Result<Option<Type>> {
        if self.eat("auto") {
            return Ok(Some(Type::Auto));
        }
        self.refuse_pipe()?;
        self.eat("typename");
        let start = self.next;
        if self.eat("decltype") {
            if self.ahead(1).is("auto") {
                return self.skip_group().map(|()| Some(Type::DecltypeAuto));
            }
            let operand = self.enclosed("(", ")", Self::expression)?;
            if !self.is("::") {
                return Ok(Some(Type::Decltype(Rc::new(operand))));
            }
            self.next = start;
        } else if !self.at_identifier() && !self.is("::") {
            return Ok(None);
        }
        let name = self.name(NameUse::Declared)?;
        if owner.is_some_and(|owner| self.names_special_member(&name, owner.class)) {
            self.next = start;
            return Ok(None);
        }
        Ok(Some(Type::Named(name)))
    }

    /// Whether `name`, just read, declares a constructor, destructor or conversion, which have no result type.
    fn names_special_member(&self, name: &Name, class: Option<Symbol>) -> bool {
        let last = name.last().name;
        let class = name.segments.iter().rev().nth(1).map(|segment| segment.name).or(class);
        let opens_parameters = self.is("(") && !matches!(self.ahead(1).text.as_str(), "*" | "&");
        last == DESTRUCTOR || last == CONVERSION || Some(last) == class && opens_parameters
    }

    pub(super) fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> bool {
        match self.text() {
            "const" => qualifiers.is_const = true,
            "volatile" => qualifiers.is_volatile = true,
            "__restrict__" | "__restrict" => qualifiers.is_restrict = true,
            _ if self.space().is_some() => {
                qualifiers.space = self.space();
                qualifiers.is_const |= qualifiers.space == Some(Space::Constant);
            }
            _ => return false,
        }
        self.advance();
        true
    }

    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        while self.attribute(attributes)? {}
        Ok(())
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<bool> {
        let flag = match self.text() {
            "__device__" | "__managed__" => &mut attributes.device,
            "__host__" => &mut attributes.host,
            "__global__" => &mut attributes.kernel,
            "__shared__" => &mut attributes.shared,
            "__constant__" => &mut attributes.constant,
            "__forceinline__" => &mut attributes.force_inline,
            "static" => &mut attributes.is_static,
            "extern" => &mut attributes.is_extern,
            "constexpr" | "consteval" => &mut attributes.is_constexpr,
            "typedef" => &mut attributes.is_typedef,
            "virtual" => &mut attributes.is_virtual,
            "explicit" if self.ahead(1).is("(") => {
                self.advance();
                attributes.explicit_if = Some(Rc::new(self.enclosed("(", ")", Self::expression)?));
                return Ok(true);
            }
            "explicit" => &mut attributes.is_explicit,
            "friend" => &mut attributes.is_friend,
            "mutable" => &mut attributes.is_mutable,
            "inline" | "__inline__" | "__inline" => &mut attributes.is_inline,
            "__noinline__" | "__inline_hint__" | "constinit" | "register" | "thread_local"
            | "__grid_constant__" => &mut false,
            _ => return self.attribute_with_arguments(attributes),
        };
        *flag = true;
        if self.advance().is("extern") && self.peek().kind == crate::TokenKind::String {
            attributes.c_linkage = self.advance().is("\"C\"");
        }
        Ok(true)
    }

    fn attribute_with_arguments(&mut self, attributes: &mut Attributes) -> Result<bool> {
        if self.is("[") && self.ahead(1).is("[") {
            self.enclosed("[", "]", |parser| {
                parser.list("[", "]", |parser| parser.standard_attribute(attributes))
            })?;
            return Ok(true);
        }
        let (word, start) = (self.text(), self.next);
        self.advance();
        match word {
            "alignas" | "__align__" => {
                attributes.alignment.push(self.enclosed("(", ")", Self::type_or_value)?)
            }
            "__launch_bounds__" => attributes.launch_bounds = self.attribute_arguments()?,
            "__attribute__" => drop(self.enclosed("(", ")", |parser| {
                parser.list("(", ")", |parser| parser.gnu_attribute(attributes))
            })?),
            "__declspec" | "__maxnreg__" => self.skip_group()?,
            "__role" => attributes.role = Some(self.enclosed("(", ")", Self::identifier)?),
            "__opencl" => {
                let text = self.enclosed("(", ")", Self::string)?;
                attributes.spelling = Some(String::from_utf8_lossy(&text).as_ref().into());
            }
            _ => {
                self.next = start;
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn standard_attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        if matches!(self.text(), "gnu" | "__gnu__") && self.ahead(1).is("::") {
            self.next += 2;
            return self.gnu_attribute(attributes);
        }
        attributes.shares_address |= self.text().trim_matches('_') == "no_unique_address";
        while !self.is(",") && !self.is("]") && self.peek().kind != crate::TokenKind::End {
            if self.is("(") { self.skip_group()? } else { self.next += 1 }
        }
        Ok(())
    }

    fn gnu_attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let at = self.at();
        match self.advance().text.as_str().trim_matches('_') {
            // With no argument compilers take 16 bytes, as the host's does, though `long16` needs more.
            "aligned" if !self.is("(") => {
                attributes.alignment.push(TemplateArgument::Type(Type::Named(Name::plain("int4".into(), at))))
            }
            "aligned" => attributes.alignment.push(self.enclosed("(", ")", Self::type_or_value)?),
            "packed" => attributes.packed = true,
            "reqd_work_group_size" => attributes.work_group_size = self.attribute_arguments()?,
            "intel_reqd_sub_group_size" => attributes.sub_group_size = self.attribute_arguments()?.pop(),
            "device" => attributes.device = true,
            "host" => attributes.host = true,
            "global" => attributes.kernel = true,
            "shared" => attributes.shared = true,
            "constant" => attributes.constant = true,
            word @ ("vector_size" | "ext_vector_type" | "mode" | "cleanup") => {
                return Err(Diagnostic::new(at, format!("the attribute `{word}` is not supported"))
                    .help("use a struct"));
            }
            _ if self.is("(") => self.skip_group()?,
            _ => {}
        }
        Ok(())
    }

    /// Adjacent string literals, joined.
    pub(super) fn string(&mut self) -> Result<Vec<u8>> {
        if self.peek().kind != crate::TokenKind::String {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        while self.peek().kind == crate::TokenKind::String {
            bytes.extend(literal::unescape(&self.literal()?));
        }
        Ok(bytes)
    }

    /// The spelling of the next token, which is a string or a character.
    pub(super) fn literal(&mut self) -> Result<Symbol> {
        match self.peek().text.contains(char::REPLACEMENT_CHARACTER) {
            true => Err(Diagnostic::not_utf8(self.at())),
            false => Ok(self.advance().text),
        }
    }
}

pub fn qualified(ty: Type, qualifiers: Qualifiers) -> Type {
    if qualifiers == Qualifiers::default() { ty } else { Type::Qualified(Box::new(ty), qualifiers) }
}

pub fn fundamental(words: &[&'static str]) -> Option<&'static str> {
    let count = |word: &str| words.iter().filter(|&&found| found == word).count();
    let (unsigned, signed) = (count("unsigned") > 0, count("signed") > 0);
    let mut bases = words.iter().filter(|word| !matches!(**word, "signed" | "unsigned" | "long" | "int"));
    let (base, second) = (bases.next().copied(), bases.next());
    let pick = |plain, with_unsigned| Some(if unsigned { with_unsigned } else { plain });
    match (base, count("long")) {
        _ if second.is_some() || count("int") > 1 || unsigned && signed => None,
        (None, 0) => pick("int", "unsigned int"),
        (None, 1) => pick("long", "unsigned long"),
        (None, 2) => pick("long long", "unsigned long long"),
        (Some("short"), 0) => pick("short", "unsigned short"),
        (Some("char"), 0) => pick(if signed { "signed char" } else { "char" }, "unsigned char"),
        (Some("double"), 1) => Some("long double"),
        (Some("__int128"), 0) => base,
        _ => base.filter(|_| words.len() == 1),
    }
}
