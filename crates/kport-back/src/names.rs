//! Gives everything a name that is legal in the output and as close to the source's as it can be.

use std::collections::HashMap;

use kport_ir::{GlobalId, Identity, LocalId, Module, RecordId};
use kport_syntax::{Symbol, SymbolMap, SymbolSet};

use crate::cuda;
use crate::inventory::{Definition, Inventory};
use crate::opencl::{library_symbols, reserved};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Output {
    #[default]
    OpenCl,
    /// For the runtime or a derived variant.
    OpenClUnderOwnMacros,
    Cuda,
    /// A CUDA program's kernels, for the runtime.
    CudaProgram,
}

#[derive(Default)]
pub struct Names {
    output: Output,
    assigned: HashMap<Definition, Symbol>,
    taken: SymbolSet,
    fields: HashMap<RecordId, Vec<Symbol>>,
}

/// OpenCL 1.2 promises nothing beyond ASCII in identifiers.
fn legal(name: &str) -> String {
    let escape = |c: char| {
        if c.is_ascii_alphanumeric() || c == '_' { c.to_string() } else { format!("u{:04x}", c as u32) }
    };
    if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        name.into()
    } else {
        name.chars().map(escape).collect()
    }
}

fn base_name(identity: &Identity) -> String {
    let name = legal(&identity.name);
    if !identity.builtin {
        return name;
    }
    let name = name.trim_start_matches('_');
    format!("kp_{}", name.strip_prefix("kp_").unwrap_or(name).trim_start_matches('_'))
}

/// `name`, or the first of `name_2`, `name_3`… that is free. `hint` is where to start counting.
fn first_free(
    name: &str,
    is_reserved: fn(&str) -> bool,
    is_taken: impl Fn(Symbol) -> bool,
    hint: &mut u32,
) -> Symbol {
    let plain = if is_reserved(name) { format!("{name}_") } else { name.to_owned() };
    let mut candidate = Symbol::from(&plain);
    while is_taken(candidate) {
        *hint = (*hint).max(1) + 1;
        candidate = Symbol::from(&format!("{}_{hint}", name.trim_end_matches('_')));
        if is_reserved(&candidate) {
            candidate = Symbol::from(&format!("{candidate}_"));
        }
    }
    candidate
}

impl Names {
    pub fn is_cuda(&self) -> bool {
        matches!(self.output, Output::Cuda | Output::CudaProgram)
    }

    pub fn is_program(&self) -> bool {
        self.output == Output::CudaProgram
    }

    fn is_reserved(&self) -> fn(&str) -> bool {
        match self.output {
            Output::OpenCl => reserved::is_reserved,
            Output::OpenClUnderOwnMacros => {
                |name| reserved::is_reserved(name) || reserved::is_own_macro(name)
            }
            Output::Cuda => cuda::reserved::is_reserved,
            Output::CudaProgram => {
                |name| cuda::reserved::is_reserved(name) || name.starts_with("get_") && name.ends_with("_id")
            }
        }
    }

    fn is_keyword(&self) -> fn(&str) -> bool {
        match self.output {
            Output::OpenCl => reserved::is_keyword,
            Output::OpenClUnderOwnMacros => |name| reserved::is_keyword(name) || reserved::is_own_macro(name),
            Output::Cuda | Output::CudaProgram => cuda::reserved::is_keyword,
        }
    }

    pub fn assign(module: &Module, inventory: &Inventory, output: Output) -> Self {
        let mut all: Vec<_> = inventory
            .definitions
            .iter()
            .copied()
            .chain(inventory.functions.iter().map(|&id| Definition::Function(id)))
            .collect();
        // Kernels and macros are named from outside, so they choose first.
        all.sort_by_key(|definition| match *definition {
            Definition::Function(id) => {
                module[id].kernel.as_ref().map_or(3, |kernel| u8::from(!kernel.c_linkage))
            }
            Definition::Constant(id) if module[id].is_macro => 2,
            _ => 3,
        });
        let mut namesakes = HashMap::<String, Vec<&Identity>>::new();
        all.iter()
            .map(|definition| definition.identity(module))
            .for_each(|identity| namesakes.entry(base_name(identity)).or_default().push(identity));
        let telling: HashMap<_, _> =
            namesakes.iter().map(|(name, group)| (name, telling_positions(group))).collect();

        let (mut names, mut hints) = (Names { output, ..Names::default() }, HashMap::<String, u32>::new());
        for definition in all {
            let identity = definition.identity(module);
            let mut name = base_name(identity);
            match definition {
                Definition::Constant(id) if identity.builtin && module[id].is_macro => {
                    names.assigned.insert(definition, identity.name);
                    continue;
                }
                Definition::Function(id)
                    if module[id].kernel.as_ref().is_some_and(|kernel| kernel.c_linkage) => {}
                Definition::Function(id) if module[id].kernel.is_some() && namesakes[&name].len() > 1 => {
                    name = identity
                        .suffixes
                        .iter()
                        .fold(name, |name, suffix| format!("{name}_{}", legal(suffix)));
                }
                _ => {
                    let suffixes =
                        telling[&name].iter().filter_map(|&position| identity.suffixes.get(position));
                    name = suffixes.fold(name.clone(), |name, suffix| format!("{name}_{}", legal(suffix)));
                }
            }
            // A macro would also replace the lane of a vector.
            let is_wide_lane =
                names.is_cuda() && matches!(name.as_bytes(), [b's', b'0'..=b'9' | b'a'..=b'f']);
            if matches!(definition, Definition::Constant(_))
                && (is_wide_lane || matches!(name.as_str(), "x" | "y" | "z" | "w"))
            {
                name.push('_');
            }
            let is_library_symbol = match definition {
                Definition::Function(id) if module[id].kernel.is_some() => {
                    library_symbols::clashes_with_kernel(&name)
                }
                Definition::Function(_) | Definition::Table(_) => library_symbols::clashes(&name),
                _ => false,
            };
            if is_library_symbol && !names.is_cuda() {
                name.push('_');
            }
            let name = first_free(
                &name,
                names.is_reserved(),
                |name| names.taken.contains(&name),
                hints.entry(name.clone()).or_default(),
            );
            names.taken.insert(name);
            names.assigned.insert(definition, name);
        }
        names.name_fields(module, inventory);
        names
    }

    fn name_fields(&mut self, module: &Module, inventory: &Inventory) {
        let is_constant = |(definition, _): &(&Definition, &Symbol)| matches!(definition, Definition::Constant(id) if !crate::definition::is_enumerator(&module[*id]));
        let macros: SymbolSet = self.assigned.iter().filter(is_constant).map(|(_, name)| *name).collect();
        for definition in &inventory.definitions {
            let Definition::Record(record) = *definition else { continue };
            let (mut names, hidden) = (Vec::<Symbol>::new(), self.hidden_by_fields(module, record));
            for field in &module[record].fields {
                let name = first_free(
                    &legal(&field.name),
                    self.is_keyword(),
                    |name| macros.contains(&name) || names.contains(&name) || hidden.contains(&name),
                    &mut 0,
                );
                names.push(name);
            }
            self.fields.insert(record, names);
        }
    }

    /// The names that the record's fields are declared with. In C++ a field would hide its namesake among them.
    fn hidden_by_fields(&self, module: &Module, record: RecordId) -> SymbolSet {
        if !self.is_cuda() {
            return SymbolSet::default();
        }
        let fields = &module[record].fields;
        let types = fields
            .iter()
            .flat_map(|field| std::iter::successors(Some(&field.ty), |ty| ty.pointee().or(ty.element())));
        let mut hidden: SymbolSet = types.filter_map(|ty| module[ty.record()?].spelling).collect();
        if fields.iter().any(|field| self.taken.contains(&field.name)) {
            let used = Inventory::of_fields(module, fields).definitions;
            hidden.extend(used.iter().filter_map(|definition| self.assigned.get(definition)));
        }
        hidden
    }

    pub fn of(&self, definition: Definition) -> Symbol {
        self.assigned[&definition]
    }

    pub fn field(&self, module: &Module, record: RecordId, index: usize) -> Symbol {
        self.fields.get(&record).map_or(module[record].fields[index].name, |names| names[index])
    }

    pub fn label(&self, label: Symbol) -> Symbol {
        first_free(&legal(&label), self.is_reserved(), |name| self.taken.contains(&name), &mut 0)
    }
}

/// The positions at which the suffixes of namesakes differ.
fn telling_positions(group: &[&Identity]) -> Vec<usize> {
    let longest = group.iter().map(|identity| identity.suffixes.len()).max().unwrap_or(0);
    (0..longest)
        .filter(|&position| {
            group.iter().any(|identity| identity.suffixes.get(position) != group[0].suffixes.get(position))
        })
        .collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    Local(LocalId),
    Global(GlobalId),
    /// The kernel's parameter for dynamic shared memory.
    DynamicShared,
    /// What nothing looks up again, such as the memory behind a shared variable's pointer.
    Storage,
}

/// The variables in sight. None hides another, so code that a pass has moved keeps its meaning.
#[derive(Default)]
pub struct Scopes {
    names: HashMap<Variable, Symbol>,
    visible: SymbolSet,
    declared: Vec<Symbol>,
    hints: SymbolMap<u32>,
}

impl Scopes {
    pub fn declare(&mut self, variable: Variable, name: &str, global: &Names) -> Symbol {
        let hint = self.hints.entry(name.into()).or_default();
        let name = first_free(
            &legal(name),
            global.is_reserved(),
            |name| self.visible.contains(&name) || global.taken.contains(&name),
            hint,
        );
        self.names.insert(variable, name);
        self.visible.insert(name);
        self.declared.push(name);
        name
    }

    pub fn declare_global(&mut self, id: GlobalId, module: &Module, global: &Names) -> Symbol {
        self.declare(Variable::Global(id), &base_name(&module[id].identity), global)
    }

    pub fn name(&self, variable: Variable) -> Option<Symbol> {
        self.names.get(&variable).copied()
    }

    pub fn mark(&self) -> usize {
        self.declared.len()
    }

    pub fn leave(&mut self, mark: usize) {
        for name in self.declared.drain(mark..) {
            self.visible.remove(&name);
        }
    }
}
