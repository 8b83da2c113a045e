//! From the typed tree to [`Code`], naively: every variable is a slot, and calls are inlined.

mod builtin;
mod expression;
mod jumps;
mod objects;
mod statement;

use foldhash::{HashMap, HashSet};
use kport_ir::{Function, FunctionId, Intrinsic, Kind, LocalId, Module, Scalar, Type, walk_exprs};
use kport_syntax::{At, Diagnostic, Symbol};

use super::Options;
use super::builder::Builder;
use super::code::*;

/// Once a kernel has this many instructions, it calls the larger functions rather than inlining them.
const MAX_INLINING: usize = 60_000;
/// In nodes of the tree, with everything inlined.
const SMALL_FUNCTION: usize = 200;
const HUGE_FUNCTION: usize = 30_000;

/// What decides whether a call is inlined.
pub struct Calls {
    sizes: HashMap<FunctionId, usize>,
    pub recursive: HashSet<FunctionId>,
    /// Those that have, or call one that has, a barrier or a warp operation among jumps that a mask cannot follow.
    pub tangled: HashSet<FunctionId>,
    options: Options,
}

impl Calls {
    pub fn of(module: &Module, kernels: &[FunctionId], options: Options) -> Self {
        let mut calls = Calls {
            sizes: HashMap::default(),
            recursive: HashSet::default(),
            tangled: HashSet::default(),
            options,
        };
        let mut cooperating = HashSet::default();
        // Callees come first, so one without a size closes a cycle. Calling that one breaks the cycle.
        for id in module.reachable(kernels.iter().copied()) {
            let mut size = 0usize;
            walk_exprs(module[id].statements(), &mut |_| size += 1);
            for (callee, _) in module[id].calls() {
                match calls.sizes.get(&callee) {
                    Some(inlined) => size = size.saturating_add(*inlined),
                    None => drop(calls.recursive.insert(callee)),
                }
            }
            let calls_any =
                |set: &HashSet<FunctionId>| module[id].calls().iter().any(|(callee, _)| set.contains(callee));
            let cooperates = matches!(module[id].intrinsic, Some(Intrinsic::Barrier | Intrinsic::Warp(_)))
                || calls_any(&cooperating);
            cooperating.extend(cooperates.then_some(id));
            if calls_any(&calls.tangled) || cooperates && !jumps::are_structured(module[id].statements()) {
                calls.tangled.insert(id);
            }
            let is_inlined = builtin::find(&module[id]).is_none_or(|it| it == builtin::Builtin::Stop);
            calls.sizes.insert(id, if is_inlined { size } else { 1 });
        }
        calls
    }

    fn inlines(&self, id: FunctionId, function: &Function, instructions: usize) -> bool {
        let limit = if instructions > MAX_INLINING { SMALL_FUNCTION } else { HUGE_FUNCTION };
        !self.recursive.contains(&id)
            && self.sizes[&id] <= limit
            && (function.identity.builtin || !self.options.debugs)
    }
}

/// Whether it is a call that may see the thread's indices or the kernel's memory, as `printf` and `malloc` do not.
pub fn is_opaque_call(module: &Module, op: Op) -> bool {
    matches!(op, Op::Call(id) if builtin::find(&module[id]) != Some(builtin::Builtin::Called))
}

/// The function whose body is being lowered.
#[derive(Default)]
struct Frame {
    function: Option<FunctionId>,
    /// The address of each variable.
    locals: HashMap<LocalId, Value>,
    result: Option<Value>,
    exit: Option<Label>,
    breaks: Vec<Label>,
    continues: Vec<Label>,
    labels: HashMap<Symbol, Label>,
    seeking: Option<jumps::Seeking>,
}

struct Lowering<'a> {
    module: &'a Module,
    calls: &'a Calls,
    b: Builder,
    frame: Frame,
    /// The block whose end is the kernel's, unless a called function is being lowered.
    kernel_exit: Option<Label>,
    refusal: Option<Box<Diagnostic>>,
}

/// The type of the value that stands for an object. For a struct or an array, that is its address.
pub fn value_type(ty: &Type) -> Ty {
    match ty.scalar() {
        Some(Scalar::Bool) => Ty::Bool,
        Some(Scalar::Float) => Ty::F32,
        Some(Scalar::Double) => Ty::F64,
        Some(scalar) if scalar.size() <= 4 => Ty::I32,
        _ if ty.is_void() => Ty::Void,
        _ => Ty::I64,
    }
}

fn is_aggregate(ty: &Type) -> bool {
    matches!(ty.kind, Kind::Record(_) | Kind::Array(..))
}

/// A struct among the arguments is read where it is, unless `copies` says that each thread needs its own.
pub fn kernel(
    module: &Module,
    calls: &Calls,
    id: FunctionId,
    copies: impl Fn(usize) -> bool,
) -> kport_syntax::Result<Code> {
    let mut lowering = Lowering::new(module, calls, id);
    for (index, parameter) in module[id].parameters().iter().enumerate() {
        let (local, argument) = (LocalId(index as u32), lowering.b.leaf(Op::Argument(index as u32), Ty::I64));
        if is_aggregate(&parameter.ty) && !copies(index) {
            lowering.frame.locals.insert(local, argument);
        } else {
            let (own, value) = (lowering.declare(local), lowering.load(argument, &parameter.ty));
            lowering.store(own, &parameter.ty, value);
        }
    }
    lowering.block(|lowering, exit| {
        lowering.kernel_exit = Some(exit);
        lowering.body(&module[id]);
    });
    lowering.finish()
}

/// A function that is called. If it has a result, its last parameter is the address to store that at.
pub fn function(module: &Module, calls: &Calls, id: FunctionId) -> kport_syntax::Result<Code> {
    let (mut lowering, function) = (Lowering::new(module, calls, id), &module[id]);
    for (index, parameter) in function.parameters().iter().enumerate() {
        let given = lowering.b.leaf(Op::Parameter(index as u32), value_type(&parameter.ty));
        let own = lowering.declare(LocalId(index as u32));
        lowering.store(own, &parameter.ty, given);
    }
    lowering.frame.result = Some(lowering.b.leaf(Op::Parameter(function.parameter_count as u32), Ty::I64));
    lowering.body(function);
    lowering.finish()
}

impl<'a> Lowering<'a> {
    fn new(module: &'a Module, calls: &'a Calls, id: FunctionId) -> Self {
        let frame = Frame { function: Some(id), ..Frame::default() };
        let mut b = Builder::default();
        b.at = module[id].identity.at;
        Lowering { module, calls, b, frame, kernel_exit: None, refusal: None }
    }

    fn finish(self) -> kport_syntax::Result<Code> {
        self.refusal.map_or_else(|| Ok(self.b.finish()), Err)
    }

    fn function(&self) -> &'a Function {
        &self.module[self.frame.function.expect("a function is being lowered")]
    }

    fn refuse(&mut self, message: String, help: &str) {
        self.refusal.get_or_insert_with(|| Diagnostic::refusal(self.b.at, message, help));
    }

    fn locate(&mut self, at: At) {
        if !self.function().identity.builtin && at != At::END {
            self.b.at = at;
        }
    }

    fn void(&mut self) -> Value {
        self.b.leaf(Op::Undefined, Ty::Void)
    }

    fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Statements {
        let outer = self.b.open();
        build(self);
        self.b.close(outer)
    }

    fn block(&mut self, build: impl FnOnce(&mut Self, Label)) {
        let label = self.b.label();
        let body = self.nested(|lowering| build(lowering, label));
        self.b.out.push(Statement::Block(label, body));
    }

    /// A loop, which ends by a break to the label that `build` is given.
    fn repeat(&mut self, build: impl FnOnce(&mut Self, Label)) {
        self.block(|lowering, exit| {
            let (label, body) = (lowering.b.label(), lowering.nested(|lowering| build(lowering, exit)));
            lowering.b.out.push(Statement::Loop(label, body));
        });
    }

    fn branch(&mut self, condition: Value, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (label, then, otherwise) = (self.b.label(), self.nested(then), self.nested(otherwise));
        self.b.out.push(Statement::If(label, condition, then, otherwise));
    }

    fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.branch(condition, then, |_| {});
    }

    fn leave(&mut self, label: Label) {
        self.b.out.push(Statement::Break(label));
    }

    fn call(&mut self, id: FunctionId, arguments: &[kport_ir::Expr], ty: &Type) -> Value {
        let callee = &self.module[id];
        let builtin = builtin::find(callee);
        if let Some(result) = builtin.and_then(|builtin| self.builtin(builtin, callee, arguments)) {
            return result;
        }
        if callee.body.is_none() {
            let message = format!("the device `native` lacks `{}`", callee.identity.name);
            self.refuse(message, "run the program on another device, with KPORT_DEVICE");
            return self.b.leaf(Op::Undefined, value_type(ty));
        }
        let mut values = self.arguments(callee, arguments);
        let result = (!callee.result.is_void()).then(|| self.temporary(&callee.result));
        if builtin != Some(builtin::Builtin::Called)
            && self.calls.inlines(id, callee, self.b.code.instructions.len())
        {
            let at = self.b.at;
            let caller =
                std::mem::replace(&mut self.frame, Frame { function: Some(id), result, ..Frame::default() });
            for (index, (parameter, value)) in callee.parameters().iter().zip(values).enumerate() {
                let local = LocalId(index as u32);
                if is_aggregate(&parameter.ty) {
                    self.frame.locals.insert(local, value);
                } else {
                    let own = self.declare(local);
                    self.store(own, &parameter.ty, value);
                }
            }
            self.body(callee);
            (self.frame, self.b.at) = (caller, at);
        } else {
            values.extend(result);
            self.b.emit(Op::Call(id), Ty::Void, &values);
        }
        if builtin == Some(builtin::Builtin::Stop) {
            self.stop();
        }
        match result {
            Some(result) => self.load(result, &callee.result),
            None => self.void(),
        }
    }

    /// A struct is copied at once, since a later argument may change it.
    fn arguments(&mut self, callee: &Function, arguments: &[kport_ir::Expr]) -> Vec<Value> {
        let mut values = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let ty = callee.parameters().get(index).map_or(&argument.ty, |parameter| &parameter.ty);
            let mut value = self.value_as(argument, ty);
            if is_aggregate(ty) {
                let copy = self.temporary(ty);
                self.store(copy, ty, std::mem::replace(&mut value, copy));
            }
            values.push(value);
        }
        values
    }

    fn stop(&mut self) {
        match self.kernel_exit {
            Some(exit) => self.leave(exit),
            None => drop(self.b.emit(Op::Stop, Ty::Void, &[])),
        }
    }
}
