//! Finds what the kernels use, in an order in which C can define it.

use std::collections::{BTreeSet, HashMap, HashSet};

use kport_ir::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    Constant(ConstantId),
    Alias(AliasId),
    Record(RecordId),
    /// A variable that the file defines.
    Table(GlobalId),
    Function(FunctionId),
}

impl Definition {
    pub fn identity(self, module: &Module) -> &Identity {
        match self {
            Definition::Constant(id) => &module[id].identity,
            Definition::Alias(id) => &module[id].identity,
            Definition::Record(id) => &module[id].identity,
            Definition::Table(id) => &module[id].identity,
            Definition::Function(id) => &module[id].identity,
        }
    }
}

#[derive(Default)]
pub struct Inventory {
    /// Everything but functions, each after what it depends on and otherwise in source order.
    pub definitions: Vec<Definition>,
    pub functions: Vec<FunctionId>,
    /// The shared variables and symbols that each function or its callees use. OpenCL passes them as parameters.
    pub passed: HashMap<FunctionId, BTreeSet<GlobalId>>,
    seen: HashSet<Definition>,
    /// The kinds of variable, besides tables, that are defined in the file rather than passed.
    defined: Vec<Storage>,
}

impl Inventory {
    pub fn of(module: &Module, kernels: &[FunctionId]) -> Self {
        Self::defining(module, kernels, |_| false)
    }

    /// For a language in which a file can define variables of these kinds.
    pub fn defining(module: &Module, kernels: &[FunctionId], is_defined: impl Fn(Storage) -> bool) -> Self {
        let kinds = [Storage::Shared, Storage::DynamicShared, Storage::ConstantSymbol, Storage::DeviceSymbol];
        let mut everything = module.reachable(module.with_other_bodies(kernels));
        everything.sort_by_key(|&id| (!module[id].identity.builtin, module[id].identity.at));
        let other_bodies: HashSet<_> =
            kernels.iter().filter_map(|&id| module[id].kernel.as_ref()?.other_body()).collect();
        let defined = kinds.into_iter().filter(|&kind| is_defined(kind)).collect();
        let mut inventory = Inventory { defined, ..Inventory::default() };
        // Built-in functions come first, so those that a portable body calls precede its kernel.
        for id in module.reachable(everything).into_iter().filter(|&id| module[id].body.is_some()) {
            inventory.function(module, id);
            inventory.functions.extend(Some(id).filter(|id| !other_bodies.contains(id)));
        }

        let mut used = std::mem::take(&mut inventory.definitions);
        used.sort_by_key(|definition| definition.identity(module).at);
        inventory.seen.clear();
        used.into_iter().for_each(|definition| inventory.require(module, definition));
        inventory
    }

    pub fn of_fields(module: &Module, fields: &[Field]) -> Self {
        let mut inventory = Inventory::default();
        fields.iter().for_each(|field| inventory.ty(module, &field.ty));
        inventory
    }

    pub fn defines(&self, storage: Storage) -> bool {
        storage == Storage::Table || self.defined.contains(&storage)
    }

    pub fn includes(&self, definition: Definition) -> bool {
        self.seen.contains(&definition)
    }

    fn function(&mut self, module: &Module, id: FunctionId) {
        let function = &module[id];
        function.locals[..function.parameter_count]
            .iter()
            .map(|local| &local.ty)
            .chain([&function.result])
            .for_each(|ty| self.ty(module, ty));
        let mut passed = BTreeSet::new();
        walk_stmts(function.statements(), &mut |stmt| match stmt {
            Stmt::Declare(local, _) => self.ty(module, &function[*local].ty),
            Stmt::Loop(looping) => looping.unroll.iter().for_each(|unroll| {
                if let Unroll::By(count) = unroll {
                    count.walk(&mut |part| self.expr(module, part))
                }
            }),
            _ => {}
        });
        walk_exprs(function.statements(), &mut |expr| {
            self.expr(module, expr);
            match expr.kind {
                ExprKind::Global(global) if !self.defines(module[global].storage) => passed.extend([global]),
                ExprKind::Call(callee, _) => passed.extend(self.passed.get(&callee).into_iter().flatten()),
                _ => {}
            }
        });
        self.passed.insert(id, passed);
    }

    pub fn expr(&mut self, module: &Module, expr: &Expr) {
        match &expr.kind {
            ExprKind::Constant(id) => self.require(module, Definition::Constant(*id)),
            ExprKind::Global(id) if self.defines(module[*id].storage) => {
                self.require(module, Definition::Table(*id))
            }
            ExprKind::Global(id) => self.ty(module, &module[*id].ty),
            ExprKind::SizeOf(ty) => self.ty(module, ty),
            ExprKind::Cast { .. }
            | ExprKind::Null
            | ExprKind::Aggregate(_)
            | ExprKind::AddressOf(_)
            | ExprKind::Decay(_)
            | ExprKind::Assign(..) => self.ty(module, &expr.ty),
            _ => expr.ty.alias.into_iter().for_each(|alias| self.require(module, Definition::Alias(alias))),
        }
    }

    fn ty(&mut self, module: &Module, ty: &Type) {
        ty.alias.into_iter().for_each(|alias| self.require(module, Definition::Alias(alias)));
        match &ty.kind {
            Kind::Pointer(pointee, spaces) if !spaces.is_tagged() => self.ty(module, pointee),
            Kind::Array(element, length) => {
                length.spelled.iter().for_each(|length| length.walk(&mut |part| self.expr(module, part)));
                self.ty(module, element);
            }
            Kind::Record(record) if module[*record].spelling.is_none() => {
                self.require(module, Definition::Record(*record))
            }
            _ => {}
        }
    }

    fn require(&mut self, module: &Module, definition: Definition) {
        if !self.seen.insert(definition) {
            return;
        }
        match definition {
            Definition::Constant(id) => module[id].value.walk(&mut |part| self.expr(module, part)),
            Definition::Record(id) => module[id].fields.iter().for_each(|field| self.ty(module, &field.ty)),
            Definition::Table(id) => {
                self.ty(module, &module[id].ty);
                module[id]
                    .initializer
                    .iter()
                    .for_each(|value| value.walk(&mut |part| self.expr(module, part)));
            }
            Definition::Alias(_) | Definition::Function(_) => {}
        }
        self.definitions.push(definition);
    }

    /// The extensions that these functions and their callees need.
    pub fn extensions(&self, module: &Module, roots: &[FunctionId]) -> Vec<&'static str> {
        let mut needed = BTreeSet::new();
        let mut seen = HashSet::new();
        let mut has_double = |ty: &Type| {
            let ty = ty.pointee().unwrap_or(ty);
            ty.scalar() == Some(Scalar::Double)
                || ty.record().is_some_and(|record| seen.insert(record))
                    && module.stores(ty, &mut |part| part.scalar() == Some(Scalar::Double))
        };
        for id in module.reachable(module.with_other_bodies(roots)) {
            let function = &module[id];
            let mut uses_double = function.locals.iter().any(|local| has_double(&local.ty));
            walk_exprs(function.statements(), &mut |expr| uses_double |= has_double(&expr.ty));
            needed.extend(uses_double.then_some("cl_khr_fp64"));
            needed.extend(function.spelling.and_then(|spelling| {
                spelling.strip_prefix("atom_").map(|operation| {
                    if ["add", "sub", "xchg", "cmpxchg"].iter().any(|base| operation.starts_with(base)) {
                        "cl_khr_int64_base_atomics"
                    } else {
                        "cl_khr_int64_extended_atomics"
                    }
                })
            }));
        }
        needed.into_iter().collect()
    }
}
