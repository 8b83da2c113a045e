//! Resolves the types in a signature to layouts.

use super::outline::{Outline, Parameter, Passing, children};
use super::{Dialect, condition, lex};
use crate::data::{Layout, Scalar};
use std::collections::HashMap;
use tree_sitter::Node;

#[derive(Clone)]
struct Type {
    layout: Result<Layout, String>,
    pointers: usize,
    is_const: bool,
    is_local: bool,
    /// For an image or a sampler.
    opaque: Option<Passing>,
}

impl From<Result<Layout, String>> for Type {
    fn from(layout: Result<Layout, String>) -> Self {
        Self { layout, pointers: 0, is_const: false, is_local: false, opaque: None }
    }
}

const MAX_NESTING: usize = 32;

/// The typedefs, structs and integer constants seen so far.
#[derive(Clone)]
pub(super) struct Types<'a> {
    outline: &'a Outline,
    dialect: Dialect,
    named: HashMap<String, Type>,
    constants: HashMap<String, i64>,
}

impl<'a> Types<'a> {
    pub fn new(outline: &'a Outline, dialect: Dialect) -> Self {
        Self { outline, dialect, named: HashMap::new(), constants: HashMap::new() }
    }

    pub fn declare(&mut self, node: Node) {
        let specifier = node.child_by_field_name("type").unwrap_or(node);
        if specifier.child_by_field_name("body").is_some()
            && let Some(tag) = specifier.child_by_field_name("name")
        {
            let name = self.outline.text_of(tag);
            self.define(name, self.specifier(specifier, 0));
        }
        if let ("alias_declaration", Some(name)) = (node.kind(), node.child_by_field_name("name")) {
            let (aliased, _) =
                self.declared(self.base(specifier, 0), specifier.child_by_field_name("declarator"));
            return self.define(self.outline.text_of(name), aliased);
        }
        let base = self.base(node, 0);
        for declarator in node.children_by_field_name("declarator", &mut node.walk()) {
            let (declared, name) = self.declared(base.clone(), Some(declarator));
            let value = declarator.child_by_field_name("value").and_then(|value| self.constant(value));
            match (node.kind(), value) {
                ("type_definition", _) => self.define(name, declared),
                (_, Some(value)) => drop(self.constants.insert(name.into(), value)),
                _ => {}
            }
        }
    }

    fn define(&mut self, name: &str, mut defined: Type) {
        if let Ok(layout) = &mut defined.layout
            && layout.name == "struct "
        {
            layout.name += name;
        }
        // Namespaces are not told apart, so a name with two meanings has none.
        if let (Some(Type { layout: Ok(old), .. }), Ok(new)) = (self.named.get(name), &defined.layout)
            && old.fields != new.fields
        {
            defined.layout = Err(format!("`{name}` has more than one definition"));
        }
        self.named.insert(name.into(), defined);
    }

    pub fn bind_template(&mut self, list: Node, arguments: &[&str]) {
        for (index, parameter) in children(list).into_iter().enumerate() {
            let parts = children(parameter);
            let default =
                parameter.child_by_field_name("default_type").map(|node| self.outline.text_of(node));
            if parameter.kind().contains("type_parameter")
                && let (Some(name), Some(argument)) =
                    (parts.first(), arguments.get(index).copied().or(default))
            {
                self.named.insert(self.outline.text_of(*name).into(), self.by_name(argument));
            }
        }
    }

    pub fn parameter(&self, node: Node, position: usize) -> Parameter {
        let mut declarator = node.child_by_field_name("declarator");
        let mut decays = false;
        if let Some(array) = declarator.filter(|declarator| declarator.kind().ends_with("array_declarator")) {
            // `float a[4][8]` points to floats, as far as a buffer is concerned.
            let inner = |array: &Node<'_>| array.kind().ends_with("array_declarator");
            let mut chain =
                std::iter::successors(Some(array), |array| array.child_by_field_name("declarator"));
            (declarator, decays) = (chain.find(|node| !inner(node)), true);
        }
        let (declared, name) = self.declared(self.base(node, 0), declarator);
        let pointers = declared.pointers + usize::from(decays);
        Parameter {
            name: if name.is_empty() { format!("arg{position}") } else { name.into() },
            passing: match (pointers, declared.is_local) {
                (0, _) => declared.opaque.unwrap_or(Passing::Value),
                (_, true) => Passing::Local,
                _ => Passing::Global,
            },
            is_const: declared.is_const,
            layout: if pointers > 1 { Err("it points to pointers".into()) } else { declared.layout },
        }
    }

    /// What a declaration's declarators share. Finding it once for each would double the time with each nested struct.
    fn base(&self, node: Node, depth: usize) -> Type {
        let specifier = node.child_by_field_name("type");
        let mut declared =
            specifier.map_or(Err("it has no type".into()).into(), |node| self.specifier(node, depth));
        let lifted = self.outline.lifted_in(node.byte_range()).flat_map(|lifted| &lifted.words);
        let qualifiers = children(node).into_iter().filter(|child| child.kind() == "type_qualifier");
        let words = lifted.map(|word| &**word).chain(qualifiers.map(|node| self.outline.text_of(node)));
        for word in words.map(|word| word.trim_start_matches('_')) {
            declared.is_local |= word == "local";
            declared.is_const |= word == "constant" || word == "const" && declared.pointers == 0;
        }
        declared
    }

    /// The type and name that `declarator` gives.
    fn declared(&self, mut declared: Type, mut declarator: Option<Node>) -> (Type, &'a str) {
        while let Some(node) = declarator {
            match node.kind().trim_start_matches("abstract_") {
                "pointer_declarator" => declared.pointers += 1,
                "array_declarator" => {
                    let length = node.child_by_field_name("size").and_then(|size| self.constant(size));
                    declared.layout = declared.layout.and_then(|element| element.repeated(length));
                }
                "init_declarator" | "parenthesized_declarator" => {}
                "reference_declarator" | "function_declarator" => {
                    declared.layout = Err("it is not plain data".into())
                }
                _ => return (declared, self.outline.text_of(node)),
            }
            let wraps = matches!(node.kind(), "parenthesized_declarator" | "reference_declarator");
            declarator = node.child_by_field_name("declarator").or(node.named_child(0).filter(|_| wraps));
        }
        (declared, "")
    }

    fn specifier(&self, node: Node, depth: usize) -> Type {
        let name = node.child_by_field_name("name").map_or("", |name| self.outline.text_of(name));
        match (node.kind(), node.child_by_field_name("body")) {
            ("enum_specifier", Some(_)) => self
                .by_name(node.child_by_field_name("base").map_or("int", |base| self.outline.text_of(base))),
            ("struct_specifier" | "class_specifier", Some(body)) => {
                self.structure(node, body, name, depth).into()
            }
            ("struct_specifier" | "class_specifier" | "enum_specifier", None) => self.by_name(name),
            ("union_specifier", _) => Err("it is a union".into()).into(),
            _ => self.by_name(self.outline.text_of(node)),
        }
    }

    fn by_name(&self, name: &str) -> Type {
        let name = name.rsplit("::").next().unwrap_or(name).trim();
        let opaque = match name {
            _ if self.dialect == Dialect::Cuda => None,
            "image1d_t" => Some(Passing::Image(1)),
            "image2d_t" => Some(Passing::Image(2)),
            "image3d_t" => Some(Passing::Image(3)),
            "sampler_t" => Some(Passing::Sampler),
            _ => None,
        };
        // An image's texels are `float4` unless the spec gives their `type`.
        let known = opaque.map_or(name, |opaque| if opaque == Passing::Sampler { "int" } else { "float4" });
        let builtin =
            || builtin(known, self.dialect).ok_or_else(|| format!("ktune does not know the type `{name}`"));
        self.named.get(name).cloned().unwrap_or_else(|| Type { opaque, ..builtin().into() })
    }

    fn structure(&self, node: Node, body: Node, name: &str, depth: usize) -> Result<Layout, String> {
        let words_in =
            |range| self.outline.lifted_in(range).flat_map(|lifted| &lifted.words).map(|word| &**word);
        let outside = words_in(node.start_byte()..body.start_byte())
            .chain(words_in(body.end_byte()..body.end_byte() + 1));
        let outside: Vec<&str> = outside.collect();
        let is_unusual = |word: &str| word.contains("packed") || word.contains("align");
        if depth > MAX_NESTING
            || outside.iter().any(|word| word.contains("packed"))
            || words_in(body.byte_range()).any(is_unusual)
            || children(node).iter().any(|child| child.kind() == "base_class_clause")
        {
            let what = if name.is_empty() { "its struct".into() } else { format!("`{name}`") };
            return Err(format!("{what} is packed, derived, too deep, or has aligned members"));
        }
        let mut members = Vec::new();
        for field in children(body).into_iter().filter(|field| field.kind() == "field_declaration") {
            members.extend(self.members(field, depth)?);
        }
        if let Some(&[bytes @ 1..=4096]) = self.attribute_values(&outside, super::preprocess::PACK).as_deref()
        {
            members.iter_mut().for_each(|member| member.pack(bytes as usize));
        }
        let alignment = ["aligned", "__aligned__", "__align__", "alignas"];
        let alignment = alignment.iter().find_map(|name| self.attribute_values(&outside, name)?.pop());
        Layout::structure(name, &members, alignment.unwrap_or(1).clamp(1, 4096) as usize)
    }

    fn members(&self, field: Node, depth: usize) -> Result<Vec<Layout>, String> {
        let text = self.outline.text_of(field);
        let declarators: Vec<_> = field.children_by_field_name("declarator", &mut field.walk()).collect();
        if text.starts_with("static ") || declarators.iter().any(|node| node.kind() == "function_declarator")
        {
            return Ok(Vec::new());
        }
        if declarators.is_empty() || children(field).iter().any(|child| child.kind() == "bitfield_clause") {
            return Err("it has a bit field or a member without a name".into());
        }
        let base = self.base(field, depth + 1);
        let members =
            declarators.into_iter().map(|declarator| match self.declared(base.clone(), Some(declarator)) {
                (Type { pointers: 0, layout, .. }, _) => layout,
                (_, name) => Err(format!("its member `{name}` is a pointer")),
            });
        members.collect()
    }

    fn constant(&self, node: Node) -> Option<i64> {
        self.evaluate(&self.outline.text_of(node).split_whitespace().collect::<Vec<_>>())
    }

    fn evaluate(&self, words: &[&str]) -> Option<i64> {
        condition::evaluate(words, &|name| self.constants.get(name).copied())
    }

    /// The integers in `name(...)`.
    pub fn attribute_values(&self, words: &[&str], name: &str) -> Option<Vec<i64>> {
        let open = words.iter().position(|word| *word == name)? + 1;
        let inside = words.get(open + 1..lex::closing(words.iter().copied(), open)?)?;
        inside.split(|word| *word == ",").map(|value| self.evaluate(value)).collect()
    }
}

/// A scalar or vector type that the language itself has.
pub fn builtin(name: &str, dialect: Dialect) -> Option<Layout> {
    if let Some(scalar) = scalar(name) {
        return Some(Layout::vector(scalar, 1, 1, 1));
    }
    let name = if name == "dim3" { "uint3" } else { name };
    let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let (scalar, lanes) = match name.strip_suffix("bfloat162") {
        Some(_) => (Scalar::BFloat16, 2),
        None => (scalar(element)?, name[element.len()..].parse().ok()?),
    };
    match (dialect, lanes) {
        (Dialect::OpenCl, 3) => Some(Layout::vector(scalar, 3, 4, 4)),
        (Dialect::Cuda, 1 | 3) => Some(Layout::vector(scalar, lanes, lanes, 1)),
        (Dialect::Cuda, 2 | 4) => Some(Layout::vector(scalar, lanes, lanes, lanes.min(16 / scalar.bytes()))),
        (Dialect::OpenCl, 2 | 4 | 8 | 16) => Some(Layout::vector(scalar, lanes, lanes, lanes)),
        _ => None,
    }
}

fn scalar(name: &str) -> Option<Scalar> {
    let words: Vec<_> = name.split_whitespace().collect();
    let is_integer_word = |word: &&str| ["unsigned", "signed", "char", "short", "int", "long"].contains(word);
    if !words.is_empty() && words.iter().all(is_integer_word) {
        let width = ["char", "short", "long"].into_iter().find(|width| words.contains(width));
        let sign = if words.contains(&"unsigned") { "u" } else { "" };
        return Scalar::from_name(&format!("{sign}{}", width.unwrap_or("int")));
    }
    Scalar::from_name(match name.trim_start_matches("atomic_") {
        "int8_t" => "char",
        "uint8_t" => "uchar",
        "int16_t" => "short",
        "uint16_t" => "ushort",
        "int32_t" => "int",
        "uint32_t" => "uint",
        "int64_t" | "longlong" | "ptrdiff_t" | "intptr_t" | "ssize_t" => "long",
        "uint64_t" | "ulonglong" | "size_t" | "uintptr_t" => "ulong",
        "__half" => "half",
        "__nv_bfloat16" | "nv_bfloat16" => "bfloat16",
        other => other,
    })
}
