//! Kernel signatures, through tree-sitter.
//!
//! The grammars know neither macros nor OpenCL's qualifiers, so the text is preprocessed first, and
//! qualifiers, attributes and function bodies are lifted out of it.

use super::preprocess::{Hazards, preprocess};
use super::{Dialect, lex, types::Types};
use crate::data::Layout;
use cpu_time::ThreadTime;
use std::ops::{ControlFlow, Range};
use std::time::Duration;
use std::{borrow::Cow, collections::HashMap, path::Path, rc::Rc};
use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Tree};

const MAX_PROCESSOR_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct Kernel {
    /// With its namespaces.
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub is_template: bool,
    /// From `reqd_work_group_size`.
    pub required_group: Option<Vec<i64>>,
    /// The names of its attributes.
    pub attributes: Vec<String>,
    pub body: Vec<Rc<str>>,
    /// A `__constant__` variable that it reads and that only host code could have set.
    pub unset_constant: Option<String>,
    /// How many axes of the launch it reads, itself or through functions.
    pub axes: usize,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub passing: Passing,
    pub is_const: bool,
    /// Of the value or the pointee; else why it is unknown.
    pub layout: Result<Layout, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    Global,
    Local,
    /// With its number of axes.
    Image(u8),
    Sampler,
}

/// What was lifted out of the text at an offset: a qualifier, an attribute's tokens, or a body.
pub(super) struct Lifted {
    offset: usize,
    pub words: Vec<Rc<str>>,
}

pub struct Outline {
    pub hazards: Hazards,
    dialect: Dialect,
    text: String,
    lifted: Vec<Lifted>,
    tree: Option<Tree>,
}

const SIGNS: &str = "+-*/%^&|<>=";
const ATTRIBUTES: &[&str] = &[
    "__attribute__",
    "__attribute",
    "__launch_bounds__",
    "__maxnreg__",
    "__cluster_dims__",
    "__align__",
    "alignas",
    "__declspec",
    "_Pragma",
];
const QUALIFIERS: &[&str] = &[
    "__kernel",
    "__global",
    "__local",
    "__constant",
    "__private",
    "__read_only",
    "__write_only",
    "__read_write",
    "__global__",
    "__device__",
    "__host__",
    "__constant__",
    "__forceinline__",
    "__noinline__",
    "__grid_constant__",
    "__restrict__",
    "__restrict",
];
const OPENCL_QUALIFIERS: &[&str] = &[
    "kernel",
    "global",
    "local",
    "constant",
    "private",
    "read_only",
    "write_only",
    "read_write",
    "restrict",
];

impl Outline {
    pub fn new(source: &str, dialect: Dialect) -> Self {
        let (mut words, mut hazards) = preprocess(source);
        words.retain(|_| hazards.limit.is_none());
        let (text, lifted) = lift(&words, dialect);
        let language = match dialect {
            Dialect::Cuda => tree_sitter_cuda::LANGUAGE,
            Dialect::OpenCl => tree_sitter_c::LANGUAGE,
        };
        let tree = parse(&text, &language.into());
        if tree.is_none() {
            hazards.limit =
                Some("has too many syntax errors or declarations for its kernels to be found in 2 s".into());
        }
        Self { hazards, dialect, text, lifted, tree }
    }

    /// Fails if reading stopped at a limit, so that its kernels are not known.
    pub fn whole(self, path: &Path) -> crate::Result<Self> {
        let Some(limit) = &self.hazards.limit else { return Ok(self) };
        Err(crate::Error::new(format!("{} {limit}", path.display()))
            .help("look for a macro that doubles itself or a bracket that is missing, or split the file"))
    }

    /// Every kernel that is defined. `template_arguments` go to those that are templates.
    pub fn kernels(&self, template_arguments: &[&str]) -> Vec<Kernel> {
        let mut types = Types::new(self, self.dialect);
        let mut kernels = Vec::new();
        // Unset constants by their own name, and by that of each function that reads one.
        let mut unset: HashMap<&str, &str> = HashMap::new();
        let mut axes_by_function = HashMap::new();
        let mut pending: Vec<_> = self.tree.iter().map(|tree| (tree.root_node(), String::new())).collect();
        while let Some((node, mut prefix)) = pending.pop() {
            match node.kind() {
                "function_definition" => {
                    let words = self.lifted_in(node.byte_range()).flat_map(|lifted| &lifted.words);
                    let words: Vec<&str> = words.map(|word| &**word).collect();
                    let constant = words.iter().find_map(|word| unset.get(word).copied());
                    let axes = axes_read(&words, &axes_by_function);
                    axes_by_function.insert(self.declared_name(node), axes);
                    unset.extend(constant.map(|constant| (self.declared_name(node), constant)));
                    let kernel = self.kernel(node, &prefix, &types, template_arguments);
                    kernels.extend(kernel.map(|kernel| Kernel {
                        unset_constant: constant.map(String::from),
                        axes,
                        ..kernel
                    }));
                }
                "declaration" if self.is_unset_constant(node) => {
                    let declarators = children(node)
                        .into_iter()
                        .filter(|child| Some(*child) != node.child_by_field_name("type"));
                    unset.extend(
                        declarators.map(|declarator| self.declared_name(declarator)).map(|name| (name, name)),
                    );
                }
                "type_definition" | "alias_declaration" | "declaration" | "struct_specifier"
                | "class_specifier" | "enum_specifier" => types.declare(node),
                _ => {
                    if node.kind() == "namespace_definition"
                        && let Some(name) = node.child_by_field_name("name")
                    {
                        prefix += &format!("{}::", self.text_of(name).replace(' ', ""));
                    }
                    pending.extend(children(node).into_iter().rev().map(|child| (child, prefix.clone())));
                }
            }
        }
        kernels
    }

    fn is_unset_constant(&self, declaration: Node) -> bool {
        let mut words = self
            .lifted_in(declaration.byte_range().start..declaration.end_byte() - 1)
            .flat_map(|lifted| &lifted.words);
        words.any(|word| &**word == "__constant__") && !self.text_of(declaration).contains(['=', '{'])
    }

    fn declared_name(&self, node: Node) -> &str {
        let declarators = std::iter::successors(Some(node), |node| node.child_by_field_name("declarator"));
        declarators.last().filter(|name| name.kind() == "identifier").map_or("", |name| self.text_of(name))
    }

    fn kernel(&self, node: Node, prefix: &str, types: &Types, arguments: &[&str]) -> Option<Kernel> {
        let declarator = node.child_by_field_name("declarator")?;
        let (name, list) =
            (declarator.child_by_field_name("declarator")?, declarator.child_by_field_name("parameters")?);
        let body = node.child_by_field_name("body")?;
        let head = self.lifted_in(node.start_byte()..body.start_byte());
        let words: Vec<&str> = head.flat_map(|lifted| &lifted.words).map(|word| &**word).collect();
        if !words.iter().any(|word| matches!(*word, "__kernel" | "kernel" | "__global__"))
            || name.kind() != "identifier"
        {
            return None;
        }
        let template = node.parent().filter(|parent| parent.kind() == "template_declaration");
        let mut types = Cow::Borrowed(types);
        if let Some(list) = template.and_then(|template| template.child_by_field_name("parameters")) {
            types.to_mut().bind_template(list, arguments);
        }
        let parameters = children(list).into_iter().filter(|parameter| self.text_of(*parameter) != "void");
        let statements = self.lifted_in(body.start_byte() + 1..body.end_byte() - 1).next();
        Some(Kernel {
            name: format!("{prefix}{}", self.text_of(name)),
            parameters: parameters
                .zip(1..)
                .map(|(parameter, position)| types.parameter(parameter, position))
                .collect(),
            is_template: template.is_some(),
            unset_constant: None,
            axes: 0,
            required_group: types.attribute_values(&words, "reqd_work_group_size"),
            attributes: words.iter().map(|&word| word.into()).collect(),
            body: statements.map_or(Vec::new(), |lifted| lifted.words.clone()),
        })
    }

    pub(super) fn text_of(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or("")
    }

    /// Includes both ends: what stood just before a node has the node's own offset.
    pub(super) fn lifted_in(&self, range: Range<usize>) -> impl Iterator<Item = &Lifted> {
        let first = self.lifted.partition_point(|lifted| lifted.offset < range.start);
        self.lifted[first..].iter().take_while(move |lifted| lifted.offset <= range.end)
    }
}

/// `None` if it takes too long. Recovering from errors may take the square of their number, in few steps.
fn parse(text: &str, language: &Language) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(language).ok()?;
    let start = ThreadTime::now();
    let mut watch = |_: &ParseState| match start.elapsed() > MAX_PROCESSOR_TIME {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut watch)))
}

pub(super) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn axes_read(words: &[&str], by_function: &HashMap<&str, usize>) -> usize {
    let counts = words.windows(3).filter_map(|words| match words {
        ["get_global_id" | "get_group_id" | "get_local_id", "(", axis] => {
            axis.trim_end_matches(['u', 'U']).parse().ok().map(|axis: usize| axis.min(2) + 1)
        }
        ["threadIdx" | "blockIdx", ".", axis] => "xyz".find(axis).map(|axis| axis + 1),
        [function, "(", _] => by_function.get(function).copied(),
        _ => None,
    });
    counts.max().unwrap_or(0)
}

fn is_sign(word: &str) -> bool {
    word.chars().all(|c| SIGNS.contains(c))
}

fn lift(mut words: &[Rc<str>], dialect: Dialect) -> (String, Vec<Lifted>) {
    let (mut text, mut lifted) = (String::new(), Vec::new());
    let closing = |words: &[Rc<str>], open| lex::closing(words.iter().map(|word| &**word), open);
    while let Some(word) = words.first().map(|word| &**word) {
        let is_qualifier =
            QUALIFIERS.contains(&word) || dialect == Dialect::OpenCl && OPENCL_QUALIFIERS.contains(&word);
        let is_body = word == "{" && [") ", ") const ", ") noexcept "].iter().any(|end| text.ends_with(end));
        let last = match word {
            _ if is_qualifier => Some(0),
            _ if is_body => closing(words, 0),
            _ if ATTRIBUTES.contains(&word) => closing(words, 1),
            _ => None,
        };
        let Some(last) = last else {
            // The lexer splits `+=` and the like, which the grammar needs whole in an operator's name.
            if is_sign(word)
                && text
                    .rsplit(' ')
                    .nth(1)
                    .is_some_and(|last| last.trim_end_matches(|c| SIGNS.contains(c)) == "operator")
            {
                text.pop();
            }
            text.extend([word, " "]);
            words = &words[1..];
            continue;
        };
        text += if is_body { "{ " } else { "" };
        lifted.push(Lifted { offset: text.len(), words: words[..=last].to_vec() });
        text += if is_body { "}\n" } else { "" };
        words = &words[last + 1..];
    }
    (text, lifted)
}
