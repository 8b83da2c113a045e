//! Turns preprocessed CUDA into the C++ that the host compiler gets.
//!
//! It works on tokens and keeps every line where it was, so the compiler's errors point at the user's own. Only
//! declarations with one of CUDA's keywords, and launches, have to be recognised.

mod declaration;
mod lambda;
mod launch;
mod locals;
mod stub;
mod tokens;
mod variable_template;

use std::collections::{HashMap, HashSet};

use kport_translate::program::{Definition, HostLambda, KernelRequest};

use crate::Result;
use crate::flags::Flags;
use crate::layout::VARIABLE_MARK;
use declaration::{Function, Shape};
pub use tokens::Tokens;
use variable_template::VariableTemplate;
pub use variable_template::index_function;

const KEYWORDS: [&str; 6] =
    ["__host__", "__device__", "__global__", "__shared__", "__constant__", "__managed__"];

pub struct HostKernel {
    pub definition: Definition,
    pub is_template: bool,
    /// Its file and line.
    pub place: String,
}

#[derive(Default)]
pub struct HostHalf {
    pub source: Vec<u8>,
    pub kernels: Vec<HostKernel>,
    /// The device variables that host code names.
    pub variables: Vec<Definition>,
    /// The indices of those that are `__managed__`.
    pub managed: Vec<usize>,
    /// The variable templates that it names, and once the host compiler has told, their instances.
    pub variable_templates: Vec<Definition>,
    pub variable_instances: Vec<KernelRequest>,
    pub lambdas: Vec<HostLambda>,
    pub has_texture_references: bool,
    /// Some that another file could call.
    pub has_device_functions: bool,
}

struct DeviceVariable {
    name: usize,
    /// The `;` of its declaration.
    end: usize,
    ordinal: usize,
    kind: &'static str,
    is_static: bool,
}

struct Splitter {
    tokens: Tokens,
    /// The `]` of each extended lambda.
    lambdas: Vec<usize>,
    half: HostHalf,
    variables: Vec<DeviceVariable>,
    /// Those that can change.
    variable_templates: Vec<VariableTemplate>,
    /// The start and the names of each definition of device variables that states no linkage.
    unshared: Vec<(usize, Vec<usize>)>,
    /// How many kernels (true) or variables of each name have been defined.
    defined: HashMap<(bool, &'static str), usize>,
}

pub fn split(preprocessed: &[u8], flags: &Flags) -> Result<HostHalf> {
    let tokens = Tokens::read(preprocessed)?;
    let mut splitter = Splitter {
        lambdas: lambda::all(&tokens),
        tokens,
        half: HostHalf::default(),
        variables: Vec::new(),
        variable_templates: Vec::new(),
        unshared: Vec::new(),
        defined: HashMap::new(),
    };
    splitter.run()?;
    splitter.half.variable_templates =
        variable_template::rewrite(&mut splitter.tokens, &splitter.variable_templates);
    splitter.hide_variable_templates();
    if !splitter.variables.is_empty() {
        let externs = splitter.tokens.words_of_extern_declarations();
        if !flags.relocatable {
            splitter.hide_unshared_variables(&externs);
        }
        splitter.register_variables(&externs, flags.relocatable);
    }
    let mut source = splitter.tokens.write();
    // Devices report the newest architecture in the program. A file that names none counts only if it has kernels.
    if !flags.architectures.is_empty() || !splitter.half.kernels.is_empty() {
        let call = format!("::__kport_add_architecture({})", flags.arch());
        source.extend(
            format!("\n__attribute__((constructor(101))) static void __kport_start() {{ {call}; }}\n")
                .bytes(),
        );
    }
    Ok(HostHalf { source, ..splitter.half })
}

impl Splitter {
    fn run(&mut self) -> Result<()> {
        // For each open bracket, whether it is a namespace's.
        let (mut open, mut declared_until, mut is_hidden) = (Vec::new(), 0, HashSet::new());
        for at in 0..self.tokens.len() {
            let (text, in_namespace) = (self.tokens.text(at), open.iter().all(|&is_namespace| is_namespace));
            match text {
                "{" | "(" | "[" => open.push(in_namespace && self.tokens.opens_namespace(at)),
                "}" | ")" | "]" => _ = open.pop(),
                _ if self.tokens.is_removed(at) => {}
                "<<" if self.tokens.text(at + 1) == "<" && self.tokens.before(at) != "operator" => {
                    launch::rewrite(&mut self.tokens, at)?
                }
                // The C++ library uses this word as an attribute.
                "__noinline__" if !matches!(self.tokens.before(at), "(" | "," | "::") => {
                    self.tokens.remove(at..at + 1)
                }
                "texture" | "surface" if matches!(self.tokens.before(at), "struct" | "class" | "using") => {
                    _ = is_hidden.insert(text)
                }
                "texture" | "surface"
                    if in_namespace && self.tokens.text(at + 1) == "<" && !is_hidden.contains(text) =>
                {
                    self.reference(at)
                }
                _ if KEYWORDS.contains(&text) => {
                    if at >= declared_until {
                        declared_until = self.declaration(at, in_namespace)?;
                    }
                    // What only device code uses is unused here.
                    let is_declaration =
                        text != "__host__" && in_namespace && !self.tokens.starts_deduction_guide(at);
                    self.tokens
                        .replace(at, if is_declaration { "__attribute__((unused))" } else { "" }.into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn next_ordinal(&mut self, is_kernel: bool, name: &'static str) -> usize {
        let count = self.defined.entry((is_kernel, name)).or_default();
        std::mem::replace(count, *count + 1)
    }

    /// Handles the declaration that has a keyword at `keyword`. Gives the end of its head.
    fn declaration(&mut self, keyword: usize, in_namespace: bool) -> Result<usize> {
        if let Some(body) = self.tokens.lambda_body(keyword) {
            let extended =
                lambda::extend(&mut self.tokens, keyword - 1, self.half.lambdas.len(), &self.lambdas)?;
            self.half.lambdas.extend(extended);
            return Ok(body);
        }
        let start = self.tokens.start_of_declaration(keyword);
        match self.tokens.shape(start) {
            Shape::Function(function) => {
                self.function(start, &function);
                Ok(function.body.map_or(function.parameters.end, |body| body.start))
            }
            Shape::Variables { names, end } => {
                let has = |word| self.tokens.has(start..names.first().copied().unwrap_or(end), word);
                let kind = if has("__managed__") { "managed_symbol" } else { "plain_symbol" };
                let is_symbol =
                    ["__device__", "__constant__", "__managed__"].into_iter().any(has) && !has("__shared__");
                let is_definition = !has("extern") || self.tokens.has(start..end, "=");
                if is_symbol && has("template") {
                    self.variable_templates.extend(
                        names
                            .first()
                            .filter(|_| in_namespace && !has("const") && !has("constexpr"))
                            .map(|&name| VariableTemplate { start, name, end }),
                    );
                } else if in_namespace && is_symbol && is_definition && !has("typedef") {
                    if !["static", "extern", "inline"].into_iter().any(has) {
                        self.unshared.push((start, names.clone()));
                    }
                    self.add_variables(&names, end, kind);
                } else if in_namespace && kind == "managed_symbol" && !is_definition {
                    // It names the reference that `register_variables` makes.
                    names.iter().for_each(|&name| {
                        self.tokens.replace(name, format!("(&{})", self.tokens.text(name)))
                    });
                }
                Ok(end)
            }
        }
    }

    fn add_variables(&mut self, names: &[usize], end: usize, kind: &'static str) {
        for &name in names {
            let ordinal = self.next_ordinal(false, self.tokens.text(name));
            let is_static = self.tokens.has(self.tokens.start_of_declaration(name)..name, "static");
            self.variables.push(DeviceVariable { name, end, ordinal, kind, is_static });
        }
    }

    fn reference(&mut self, at: usize) {
        let (word, start) = (self.tokens.text(at), self.tokens.start_of_declaration(at));
        self.tokens.replace(at, format!("__kport_{word}"));
        self.half.has_texture_references = true;
        if let Shape::Variables { names, end } = self.tokens.shape(start)
            && !["extern", "typedef", "using"].iter().any(|word| self.tokens.has(start..at, word))
        {
            self.add_variables(
                &names,
                end,
                if word == "texture" { "texture_reference" } else { "surface_reference" },
            );
        }
    }

    fn function(&mut self, start: usize, function: &Function) {
        let Some(body) = function.body.clone() else { return };
        let has = |word| self.tokens.has(start..function.parameters.start, word);
        self.half.has_device_functions |= has("__device__") && !has("inline") && !has("static");
        let replacement = if has("__global__") {
            let name = self.tokens.text(function.word);
            let (definition, place) = (
                Definition { name: self.tokens.name(function.word), ordinal: self.next_ordinal(true, name) },
                self.tokens.place(function.word),
            );
            let stub = stub::write(&mut self.tokens, function, self.half.kernels.len());
            self.half.kernels.push(HostKernel { definition, is_template: stub.is_template, place });
            stub.body
        } else if has("__host__") || has("constexpr") || !has("__device__") {
            return;
        } else if function.is_special_member {
            // The host's copy of a device variable is constructed too.
            String::new()
        } else {
            "::__kport_device_only(__func__);".into()
        };
        self.tokens.remove(body.start + 1..body.end - 1);
        self.tokens.append(body.start, &replacement);
    }

    /// Each file registers its own instances, so each has its own copies of them.
    fn hide_variable_templates(&mut self) {
        for template in &self.variable_templates {
            let (after_head, is_primary) =
                (self.tokens.after_group(template.start + 1), self.tokens.text(template.name + 1) != "<");
            if is_primary
                && !["static", "extern"].iter().any(|word| self.tokens.has(after_head..template.name, word))
            {
                self.tokens.append(after_head - 1, " static ");
            }
        }
    }

    /// Without `-rdc` each file has its own device variables, so a header may define one.
    fn hide_unshared_variables(&mut self, externs: &HashSet<&str>) {
        for (start, names) in std::mem::take(&mut self.unshared) {
            if !names.iter().any(|&name| externs.contains(self.tokens.text(name))) {
                self.tokens.prepend(start, "static ");
            }
        }
    }

    fn register_variables(&mut self, externs: &HashSet<&str>, is_relocatable: bool) {
        let mut last_use = HashMap::new();
        for at in self.variables.first().map_or(0..0, |first| first.name..self.tokens.len()) {
            if !self.tokens.is_removed(at) {
                last_use.insert(self.tokens.text(at), at);
            }
        }
        let is_named = |variable: &DeviceVariable| {
            let name = self.tokens.text(variable.name);
            let is_shared = is_relocatable && !variable.is_static;
            variable.kind != "plain_symbol"
                || is_shared
                || last_use[name] > variable.name
                || externs.contains(name)
        };
        self.variables.retain(is_named);
        for (index, variable) in self.variables.iter().enumerate() {
            let (name, kind) = (self.tokens.text(variable.name), variable.kind);
            let is_managed = kind == "managed_symbol";
            let copy = if is_managed { format!("__kport_copy_of_{name}") } else { name.into() };
            let call = format!(
                "::__kport_add_symbol(__kport_module, {index}, __builtin_addressof({copy}), sizeof {copy}, ::__kport::{kind})"
            );
            let registration = match is_managed {
                // As under nvcc, its name becomes a reference to managed memory, which has one address on every side.
                true => {
                    let is_shared = !variable.is_static && (is_relocatable || externs.contains(name));
                    let linkage = if is_shared { "" } else { "static" };
                    self.tokens.replace(variable.name, copy.clone());
                    self.half.managed.push(index);
                    format!(
                        " {linkage} __typeof__({copy}) &{name} __attribute__((unused)) = *(__typeof__({copy}) *){call};"
                    )
                }
                false => {
                    format!(" static const bool __kport_symbol_{index} __attribute__((unused)) = {call};")
                }
            };
            self.tokens.append(variable.end, &registration);
            // A texture reference is another thing on each side.
            if kind.ends_with("symbol") {
                let marker =
                    format!(" static __typeof__({name}) *{VARIABLE_MARK}{index} __attribute__((used));");
                self.tokens.append(variable.end, &marker);
            }
            self.half
                .variables
                .push(Definition { name: self.tokens.name(variable.name), ordinal: variable.ordinal });
        }
    }
}
