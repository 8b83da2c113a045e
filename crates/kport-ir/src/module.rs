//! A translation unit and the things that it defines.

use std::ops::{Index, IndexMut};

use kport_syntax::{At, Symbol};
use serde::{Deserialize, Serialize};

use crate::{Block, Expr, Intrinsic, Layout, Spaces, Type};

/// Defines a handle to the items of one `Vec`, with the indexing and the method that adds one.
macro_rules! arena {
    ($id:ident, $owner:ident . $field:ident : $item:ident, $add:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl $owner {
            pub fn $add(&mut self, item: $item) -> $id {
                self.$field.push(item);
                $id(self.$field.len() as u32 - 1)
            }
        }

        impl Index<$id> for $owner {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }

        impl IndexMut<$id> for $owner {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.index()]
            }
        }
    };
}

arena!(RecordId, Module.records: Record, add_record);
arena!(FunctionId, Module.functions: Function, add_function);
arena!(GlobalId, Module.globals: Global, add_global);
arena!(ConstantId, Module.constants: Constant, add_constant);
arena!(AliasId, Module.aliases: Alias, add_alias);
arena!(LocalId, Function.locals: Local, add_local);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Module {
    pub records: Vec<Record>,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub constants: Vec<Constant>,
    pub aliases: Vec<Alias>,
}

/// How the source knows a definition.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Identity {
    /// A valid identifier, though not always a unique one.
    pub name: Symbol,
    /// Tells it from others of its name: template arguments, parameter types, address spaces.
    pub suffixes: Vec<Symbol>,
    pub comments: Vec<Symbol>,
    /// From one of kport's own headers.
    pub builtin: bool,
    pub at: At,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub identity: Identity,
    pub is_union: bool,
    pub fields: Vec<Field>,
    pub packed: bool,
    /// It is reached from a pointer to a base, so all its objects must hold their pointers in the same way.
    pub is_downcast_to: bool,
    pub alignment: Option<u64>,
    /// `None` while the record is incomplete.
    pub layout: Option<Layout>,
    /// The OpenCL vector type that has the same fields and layout.
    pub spelling: Option<Symbol>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub name: Symbol,
    pub ty: Type,
    pub alignment: Option<u64>,
    pub offset: u64,
    pub comments: Vec<Symbol>,
}

impl Field {
    pub fn new(name: Symbol, ty: Type) -> Self {
        Field { name, ty, alignment: None, offset: 0, comments: Vec::new() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alias {
    pub identity: Identity,
    pub ty: Type,
}

/// A named scalar constant: a macro, an enumerator or a `constexpr` variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constant {
    pub identity: Identity,
    pub value: Expr,
    pub is_macro: bool,
    /// The translation depends on its value, so it must not be overridden.
    pub pinned: bool,
}

/// A variable that outlives a call: `__shared__`, `__constant__`, `__device__` or a constant table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Global {
    pub identity: Identity,
    pub ty: Type,
    pub storage: Storage,
    pub initializer: Option<Expr>,
    pub alignment: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Storage {
    Shared,
    /// `extern __shared__`
    DynamicShared,
    /// Never written, so it can be defined in the program.
    Table,
    /// Written by the host alone; passed to the kernel.
    ConstantSymbol,
    /// Written by the host or the device; passed to the kernel.
    DeviceSymbol,
}

impl Storage {
    pub fn space(self) -> Spaces {
        match self {
            Storage::Shared | Storage::DynamicShared => Spaces::LOCAL,
            Storage::Table | Storage::ConstantSymbol => Spaces::CONSTANT,
            Storage::DeviceSymbol => Spaces::GLOBAL,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Local {
    pub name: Symbol,
    pub ty: Type,
    pub alignment: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Kernel {
    /// The C++ name, with its template arguments.
    pub source_name: String,
    pub c_linkage: bool,
    pub max_threads: Option<u64>,
    /// The second of its launch bounds: the blocks that a multiprocessor should have room for.
    pub min_blocks: Option<u64>,
    /// How device code names it, if it launches it.
    pub child_number: Option<u64>,
    /// Its threads may reach different barriers or warp operations, which is emulated.
    pub has_divergent_barriers: bool,
    /// The body that emulates them, where the output must also serve a target with PTX.
    pub without_ptx: Option<FunctionId>,
    /// A body whose only barrier is in no branch, for a driver that needs one. A kernel has at most one of these two.
    pub single_barrier: Option<FunctionId>,
    /// Threads of one warp pass values through memory with no barrier between.
    pub relies_on_lock_step: bool,
    /// A thread comes back to memory that it reaches with a stride between threads.
    pub revisits_strided_memory: bool,
    /// A driver that runs threads as a loop must not treat its iterations as free to reorder.
    pub forbids_reordering: bool,
}

impl Kernel {
    pub fn other_body(&self) -> Option<FunctionId> {
        self.without_ptx.or(self.single_barrier)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub identity: Identity,
    pub result: Type,
    /// The first so many locals are the parameters.
    pub parameter_count: usize,
    pub locals: Vec<Local>,
    /// `None` for a function that has a `spelling`, and while the body is being built.
    pub body: Option<Block>,
    /// The OpenCL expression that a call prints as, with `$0`, `$1`… for the arguments.
    pub spelling: Option<Symbol>,
    pub intrinsic: Option<Intrinsic>,
    pub kernel: Option<Kernel>,
    pub force_inline: bool,
    /// Printed with the attribute, for a function whose callers give it constants, or that a driver must not keep.
    pub always_inline: bool,
    /// Comments in the parameter list, each with the parameter that it follows.
    pub parameter_comments: Vec<(LocalId, Symbol)>,
}

impl Function {
    pub fn new(identity: Identity, result: Type) -> Self {
        Function {
            identity,
            result,
            parameter_count: 0,
            locals: Vec::new(),
            body: None,
            spelling: None,
            intrinsic: None,
            kernel: None,
            force_inline: false,
            always_inline: false,
            parameter_comments: Vec::new(),
        }
    }

    pub fn is_block_barrier(&self) -> bool {
        self.intrinsic.is_some_and(Intrinsic::is_block_barrier)
    }

    pub fn is_atomic(&self) -> bool {
        matches!(self.intrinsic, Some(Intrinsic::Atomic(_)))
    }

    pub fn is_thread_index(&self) -> bool {
        self.intrinsic.is_some_and(Intrinsic::is_thread_index)
    }

    pub fn has_hidden_effect(&self) -> bool {
        self.intrinsic.is_some_and(Intrinsic::has_hidden_effect)
    }

    /// Whether threads that give it the same arguments may still get different results.
    pub fn depends_on_thread(&self) -> bool {
        self.is_thread_index() || self.has_hidden_effect()
    }

    pub fn parameters(&self) -> &[Local] {
        &self.locals[..self.parameter_count]
    }

    pub fn statements(&self) -> &[crate::Stmt] {
        self.body.as_deref().unwrap_or_default()
    }

    pub fn add_variable(&mut self, name: &str, ty: Type) -> LocalId {
        self.add_local(Local { name: name.into(), ty, alignment: None })
    }

    pub fn local(&self, id: LocalId, at: At) -> Expr {
        Expr::new(crate::ExprKind::Local(id), self[id].ty.clone(), at)
    }

    /// The calls in the body, with where each stands.
    pub fn calls(&self) -> Vec<(FunctionId, At)> {
        let mut calls = Vec::new();
        crate::walk_exprs(self.statements(), &mut |expr| {
            if let crate::ExprKind::Call(callee, _) = expr.kind {
                calls.push((callee, expr.at));
            }
        });
        calls
    }
}

impl Module {
    pub fn kernel_mut(&mut self, id: FunctionId) -> &mut Kernel {
        self[id].kernel.as_mut().expect("the function is a kernel")
    }

    /// Each kernel, followed by its second body if it has one.
    pub fn with_other_bodies(&self, kernels: &[FunctionId]) -> Vec<FunctionId> {
        let other = |id: FunctionId| self[id].kernel.as_ref().and_then(Kernel::other_body);
        kernels.iter().flat_map(|&id| [Some(id), other(id)]).flatten().collect()
    }

    /// The functions that `roots` reach, callees before their callers.
    pub fn reachable(&self, roots: impl IntoIterator<Item = FunctionId>) -> Vec<FunctionId> {
        fn visit(
            module: &Module,
            id: FunctionId,
            seen: &mut std::collections::HashSet<FunctionId>,
            order: &mut Vec<FunctionId>,
        ) {
            if seen.insert(id) {
                module[id].calls().into_iter().for_each(|(callee, _)| visit(module, callee, seen, order));
                order.push(id);
            }
        }
        let (mut seen, mut order) = (std::collections::HashSet::new(), Vec::new());
        roots.into_iter().for_each(|root| visit(self, root, &mut seen, &mut order));
        order
    }
}
