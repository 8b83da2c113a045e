//! Infers the address space of every pointer, and clones functions and structs for each way they are used.
//!
//! Each pointer in a type is a slot, and each slot a node of a flow graph. Functions are summarised from the
//! leaves up and then specialised from the kernels down. A pointer that several spaces reach becomes tagged.

mod constraints;
mod graph;
mod slots;
mod tagged;

use std::collections::HashMap;
use std::rc::Rc;

use crate::analysis::effects::space_of;
use kport_ir::*;
use kport_syntax::budget::Work;
use kport_syntax::{Diagnostic, Result};

use constraints::Constraints;
use slots::Slots;

pub struct Specializer<'a> {
    module: &'a mut Module,
    slots: Slots,
    analysed: HashMap<FunctionId, Rc<Constraints>>,
    clones: HashMap<(FunctionId, Vec<Spaces>), Result<FunctionId>>,
    tag_reader: FunctionId,
}

impl<'a> Specializer<'a> {
    pub fn new(module: &'a mut Module) -> Self {
        let tag_reader = crate::spelled(module, "($0 >> 56)", Scalar::ULong.into());
        let mut slots = Slots::default();
        // Any function may store into a global, so the pointers in one can point anywhere.
        for index in 0..module.globals.len() {
            let ty = module.globals[index].ty.clone();
            module.globals[index].ty = slots.erased(module, &ty);
            if let Some(mut initializer) = module.globals[index].initializer.take() {
                initializer.walk_mut(&mut |part| part.ty = slots.erased(module, &part.ty));
                module.globals[index].initializer = Some(initializer);
            }
        }
        Specializer { module, slots, analysed: HashMap::new(), clones: HashMap::new(), tag_reader }
    }

    /// Specialises a kernel, whose pointers all come from the host.
    pub fn root(&mut self, id: FunctionId) -> Result<FunctionId> {
        for function in self.module.reachable([id]) {
            if !self.analysed.contains_key(&function) && self.module[function].body.is_some() {
                let constraints = Constraints::of(self.module, function, &mut self.slots, &self.analysed);
                self.analysed.insert(function, Rc::new(constraints));
            }
        }
        let mut interface = Vec::new();
        for parameter in self.module[id].parameters() {
            let (first, count) = (interface.len(), self.slots.count(self.module, &parameter.ty));
            // OpenCL 1.2 allows a kernel no pointer inside a parameter, so those are held as integers.
            interface.resize(first + count, Spaces::GLOBAL.union(Spaces::OPAQUE));
            if let Some(pointee) = parameter.ty.pointee() {
                interface[first] = match pointee.qualifiers().space {
                    Some(Space::Local) => Spaces::LOCAL,
                    Some(Space::Constant) => Spaces::CONSTANT,
                    _ => Spaces::GLOBAL,
                };
            }
        }
        let clone = self.specialize(id, interface)?;
        if self.module[clone].kernel.is_some() {
            self.keep_parameters_global(clone);
        }
        Ok(clone)
    }

    /// A kernel may point a parameter elsewhere, but the host still passes a global pointer.
    fn keep_parameters_global(&mut self, kernel: FunctionId) {
        let function = &mut self.module[kernel];
        for index in 0..function.parameter_count {
            let (id, declared) = (LocalId(index as u32), function.locals[index].clone());
            let Some(pointee) = declared.ty.pointee().filter(|_| declared.ty.spaces().is_tagged()) else {
                continue;
            };
            function[id].ty = pointee.clone().pointer_in(Spaces::GLOBAL);
            let passed = function.local(id, function.identity.at).cast(declared.ty.unqualified());
            let copy = function.add_local(declared);
            let body = function.body.get_or_insert_default();
            walk_exprs_mut(body, &mut |expr| {
                if matches!(expr.kind, ExprKind::Local(local) if local == id) {
                    expr.kind = ExprKind::Local(copy);
                }
            });
            body.insert(0, Stmt::Declare(copy, Some(passed)));
        }
    }

    fn specialize(&mut self, id: FunctionId, interface: Vec<Spaces>) -> Result<FunctionId> {
        let key = (id, interface);
        if let Some(known) = self.clones.get(&key) {
            return known.clone();
        }
        let clone = self.build(id, &key.1).map(|function| self.module.add_function(function));
        if let Ok(clone) = clone {
            let tag_reader = self.tag_reader;
            crate::edit(self.module, clone, |module, function, body| {
                tagged::lower(module, function, body, tag_reader)
            });
        }
        self.clones.insert(key, clone.clone());
        clone
    }

    fn build(&mut self, id: FunctionId, interface: &[Spaces]) -> Result<Function> {
        let constraints = self.analysed[&id].clone();
        let solution =
            constraints.graph.solve(constraints.interface.iter().copied().zip(interface.iter().copied()));
        // The copy stays in memory, which solving alone does not pay for.
        Work::Copying.spend(solution.len(), None);
        let spaces_of = |nodes: &[graph::Node]| nodes.iter().map(|&node| solution[node]).collect::<Vec<_>>();
        // A kernel is specialised once and never called, so its original can go.
        let body = self.module[id].body.take();
        let mut function = self.module[id].clone();
        if function.kernel.is_some() {
            self.analysed.remove(&id);
        } else {
            self.module[id].body = body.clone();
        }
        function.body = body;
        for (local, nodes) in function.locals.iter_mut().zip(&constraints.locals) {
            local.ty = self.slots.concrete(self.module, &local.ty, &spaces_of(nodes));
        }
        function.result = self.slots.concrete(self.module, &function.result, &spaces_of(&constraints.result));
        function.identity.suffixes.extend(interface.iter().filter(|_| function.kernel.is_none()).map(
            |spaces| kport_syntax::Symbol::from(slots::settled(*spaces).without(Spaces::OPAQUE).name()),
        ));

        let (mut shapes, mut outcome, mut body) =
            (constraints.shapes.iter(), Ok(()), function.body.take().unwrap_or_default());
        walk_exprs_mut(&mut body, &mut |expr| {
            let shape = shapes.next().expect("constraints visit the expressions in this order");
            expr.ty = self.slots.concrete(self.module, &expr.ty, &spaces_of(&shape.slots));
            if let ExprKind::Call(callee, _) = &mut expr.kind
                && self.module[*callee].body.is_some()
            {
                match self.specialize(*callee, spaces_of(&shape.interface)) {
                    Ok(clone) => *callee = clone,
                    Err(error) => outcome = Err(error.note(expr.at, "called here")),
                }
            }
            if outcome.is_ok() {
                outcome = self.connect_operands(expr);
            }
        });
        outcome?;
        connect_statements(&mut body, &function)?;
        Ok(Function { body: Some(body), ..function })
    }

    /// Converts each pointer operand to the spaces of the place it goes to.
    fn connect_operands(&self, expr: &mut Expr) -> Result<()> {
        match &mut expr.kind {
            ExprKind::Assign(op, target, value) => {
                if space_of(self.module, target) == Spaces::CONSTANT {
                    return Err(Diagnostic::new(expr.at, "this writes to constant memory")
                        .help("declare the variable `__device__`, without `const`"));
                }
                if op.is_none() {
                    coerce(value, &target.ty);
                }
            }
            ExprKind::Conditional(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|arm| coerce(arm, &expr.ty))
            }
            ExprKind::Call(callee, arguments) if self.module[*callee].body.is_some() => {
                arguments
                    .iter_mut()
                    .zip(self.module[*callee].parameters())
                    .for_each(|(argument, parameter)| coerce(argument, &parameter.ty));
            }
            ExprKind::Call(callee, arguments)
                if self.module[*callee].is_atomic()
                    && !arguments[0].ty.spaces().includes(Spaces::GLOBAL.union(Spaces::LOCAL)) =>
            {
                return Err(Diagnostic::new(expr.at, "an atomic needs global or shared memory")
                    .help("use a plain assignment for a local variable"));
            }
            ExprKind::Aggregate(parts) => {
                for (index, part) in parts.iter_mut().enumerate() {
                    let field = expr.ty.record().map(|record| &self.module[record].fields[index].ty);
                    field.or(expr.ty.element()).into_iter().for_each(|ty| coerce(part, ty));
                }
            }
            ExprKind::Binary(op, left, right) if right.ty.pointee().is_some() && !op.is_logical() => {
                let common = match (&left.kind, &right.kind) {
                    (ExprKind::Null, _) => right.ty.spaces(),
                    (_, ExprKind::Null) => left.ty.spaces(),
                    _ => left.ty.spaces().union(right.ty.spaces()),
                };
                for side in [left, right] {
                    let ty = side.ty.pointee().cloned().unwrap_or_else(Type::void).pointer_in(common);
                    coerce(side, &ty);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn connect_statements(block: &mut Block, function: &Function) -> Result<()> {
    let mut outcome = Ok(());
    for stmt in block {
        match stmt {
            Stmt::Declare(id, Some(value)) => coerce(value, &function[*id].ty),
            Stmt::Return(Some(value)) => coerce(value, &function.result),
            Stmt::Asm(asm)
                if asm.inputs.iter().any(|(_, input)| {
                    input.ty.spaces().without(Spaces::OPAQUE.union(Spaces::GLOBAL)) != Spaces::UNKNOWN
                }) && !function.identity.builtin =>
            {
                return Err(Diagnostic::refusal(
                    asm.at,
                    "inline PTX can only be given pointers to global memory",
                    "write this access in C",
                ));
            }
            _ => stmt.for_each_block_mut(|inner| {
                outcome = outcome.clone().and_then(|()| connect_statements(inner, function))
            }),
        }
    }
    outcome
}

fn coerce(value: &mut Expr, to: &Type) {
    if to.pointee().is_some() && value.ty.spaces() != to.spaces() {
        let is_null = matches!(value.kind, ExprKind::Null);
        *value = if is_null { Expr::zero(to, value.at) } else { value.take().cast(to.unqualified()) };
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::testing::after;

    #[test]
    fn each_pointer_gets_the_space_that_it_points_into() {
        let source = "__global__ void k(int *o) { __shared__ int s[4]; int own, *a = o, *b = s, *c = &own; *a = *b + *c; }";
        let dump = after(source, |file| {
            file.kernels[0] = super::Specializer::new(&mut file.module).root(file.kernels[0]).unwrap();
        });
        expect![[r#"
            kernel k(o.0: global *int) -> void
                shared @s: [int; 4]
                let own.1: int
                let a.2: global *int = o.0
                let b.3: local *int = decay(@s)
                let c.4: private *int = &own.1
                *a.2 = (*b.3) + (*c.4)
        "#]]
        .assert_eq(&dump);
    }
}
