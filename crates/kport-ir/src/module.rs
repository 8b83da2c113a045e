//! A translation unit and the things that it defines.

use std::ops::{Index, IndexMut};

use kport_syntax::{At, Symbol};

use crate::{Block, Expr, Layout, Spaces, Type};

/// Defines a handle to the items of one `Vec`, with the indexing and the method that adds one.
macro_rules! arena {
    ($id:ident, $owner:ident . $field:ident : $item:ident, $add:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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

#[derive(Default)]
pub struct Module {
    pub records: Vec<Record>,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub constants: Vec<Constant>,
    pub aliases: Vec<Alias>,
}

/// How the source knows a definition.
#[derive(Clone, Debug, Default)]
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

#[derive(Clone, Debug, Default)]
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

#[derive(Clone, Debug)]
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

#[derive(Clone, Debug)]
pub struct Alias {
    pub identity: Identity,
    pub ty: Type,
}

/// A named scalar constant: a macro, an enumerator or a `constexpr` variable.
#[derive(Clone, Debug)]
pub struct Constant {
    pub identity: Identity,
    pub value: Expr,
    pub is_macro: bool,
    /// The translation depends on its value, so it must not be overridden.
    pub pinned: bool,
}

/// A variable that outlives a call: `__shared__`, `__constant__`, `__device__` or a constant table.
#[derive(Clone, Debug)]
pub struct Global {
    pub identity: Identity,
    pub ty: Type,
    pub storage: Storage,
    pub initializer: Option<Expr>,
    pub alignment: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Symbol,
    pub ty: Type,
    pub alignment: Option<u64>,
}

/// What the passes must know about a built-in function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Waits for the block.
    Barrier,
    /// Publishes a value to the block, and waits for it.
    BlockExchange,
    /// Publishes a value to the lanes in a mask, and waits for them.
    WarpExchange,
    /// The lanes that took part in the last exchange.
    Arrived,
    /// Gives each thread its own result, with no side effect.
    ThreadIndex,
    Atomic,
    /// Has a side effect, and no other property of note.
    Effect,
    Printf,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    /// The C++ name, with its template arguments.
    pub source_name: String,
    pub c_linkage: bool,
    pub max_threads: Option<u64>,
    /// The body for devices other than NVIDIA's, where it differs.
    pub portable: Option<FunctionId>,
    /// The body for PoCL, where it differs. A kernel has at most one of the two.
    pub one_barrier: Option<FunctionId>,
    /// PoCL must neither reorder its accesses nor add barriers to its loops.
    pub restrains_pocl: bool,
}

impl Kernel {
    pub fn other_body(&self) -> Option<FunctionId> {
        self.portable.or(self.one_barrier)
    }
}

#[derive(Clone, Debug)]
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
    pub role: Option<Role>,
    pub kernel: Option<Kernel>,
    pub force_inline: bool,
    /// Printed with the attribute, for a function whose callers give it constants.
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
            role: None,
            kernel: None,
            force_inline: false,
            always_inline: false,
            parameter_comments: Vec::new(),
        }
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
