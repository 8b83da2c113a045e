//! Derives a kernel's variants, as one kernel whose macros choose among them. `headers/variants.cl` lists the macros.
//!
//! What is offered is legal for every input, or is guarded.

mod alone;
mod counters;
mod indices;
mod jam;
mod rounding;
mod sums;

use kport_ir::*;
use kport_syntax::At;

use crate::analysis::effects;
use crate::spelled;
pub use alone::{Form, derive_alone};

const UNROLL_MACRO: &str = "KP_UNROLL";
const ITEMS_MACRO: &str = "KP_ITEMS";
const LANES_MACRO: &str = "KP_LANES";
const RESTRICT_MACRO: &str = "KP_RESTRICT";
const AXES: [&str; 3] = ["X", "Y", "Z"];

/// The macros that may differ from their defaults.
#[derive(Clone, Debug, Default)]
pub struct Freedoms {
    /// The work-group's shape, the order of the axes, the items of each work-item, and `restrict`.
    pub reshapes: bool,
    pub jams: bool,
    pub unrolls: bool,
    /// The integer parameters, which can be made constants.
    pub integers: Vec<usize>,
    /// See `rounding`: on a branch that tuning may not take, other bits can come of another SIMD width, or of
    /// constant arguments and unrolled loops.
    pub rounds_by_width: bool,
    pub rounds_by_constants: bool,
}

/// For kport's runtime, which guards each launch. The derived kernel takes three more arguments: the original launch's
/// threads along each axis.
pub fn derive(module: &mut Module, id: FunctionId) -> Option<(FunctionId, Freedoms)> {
    let (mut kernel, mut freedoms) = unrolled(module, id)?;
    let count = kernel.parameter_count;
    add_parameters(&mut kernel, "kp_size");
    if freedoms.reshapes {
        restrict(&mut kernel, count);
        freedoms.jams = reshape(module, &mut kernel, Form { jams: true, assumes: true });
    }
    fix_arguments(module, &mut kernel, freedoms.integers.iter().copied().chain(count..count + 3));
    Some((add_kernel(module, kernel), freedoms))
}

fn add_kernel(module: &mut Module, kernel: Function) -> FunctionId {
    let id = module.add_function(kernel);
    // The copy's second body, if it has one, is still the original's.
    if module.kernel_mut(id).single_barrier.is_some() {
        crate::quirks::pocl::single_barrier::run(module, id, false);
    }
    crate::pipeline::finished("variants", module, &[id]);
    id
}

/// A printed kernel, with the macros that it shares with all derived ones.
pub fn with_macros(printed: &str, freedoms: &Freedoms) -> String {
    // Older compilers reject a count of 0.
    let guarded = |line: &str| match line.trim().strip_prefix("#pragma unroll ") {
        Some(count) if count.contains(UNROLL_MACRO) => format!("#if {UNROLL_MACRO}\n{line}#endif\n"),
        Some(LANES_MACRO) => {
            format!("#if {LANES_MACRO}\n#pragma clang loop vectorize_width({LANES_MACRO})\n#endif\n")
        }
        _ => line.to_owned(),
    };
    let macros = if freedoms.reshapes { include_str!("../../headers/variants.cl") } else { "" };
    printed.split_inclusive('\n').fold(macros.into(), |text: String, line| text + &guarded(line))
}

/// Whether each iteration of this loop does the work of another thread of the original kernel.
pub fn is_over_items(module: &Module, looping: &Loop) -> bool {
    let is_count = |expr: &Expr| matches!(expr.kind, ExprKind::Call(callee, _) if module[callee].spelling.is_some_and(|name| name == ITEMS_MACRO));
    looping.condition.as_ref().is_some_and(|condition| condition.any(is_count))
}

/// Whether items run it in step.
pub fn holds_items(module: &Module, looping: &Loop) -> bool {
    effects::has(&looping.body, |stmt| matches!(stmt, Stmt::Loop(inner) if is_over_items(module, inner)))
}

/// A copy of the kernel with its loops marked. `None` if it has a body for each kind of device.
fn unrolled(module: &mut Module, id: FunctionId) -> Option<(Function, Freedoms)> {
    let mut kernel = module[id].clone();
    if kernel.kernel.as_ref()?.has_divergent_barriers {
        return None;
    }
    let unroll = macro_value(module, UNROLL_MACRO);
    let unrolls = unroll_innermost(kernel.body.get_or_insert_default(), &unroll);
    let is_integer = |index: &usize| matches!(kernel.locals[*index].ty.scalar(), Some(scalar) if !scalar.is_float() && scalar.size() >= 4);
    let integers = (0..kernel.parameter_count).filter(is_integer).collect();
    let reshapes = indices::threads_are_independent(module, id);
    let rounding::Sensitivity { to_simd_width: rounds_by_width, to_constants: rounds_by_constants } =
        rounding::sensitivity(module, id);
    Some((
        kernel,
        Freedoms { integers, reshapes, unrolls, jams: false, rounds_by_width, rounds_by_constants },
    ))
}

fn restrict(function: &mut Function, count: usize) {
    let restricted = Qualifiers { is_restrict: true, ..Qualifiers::default() };
    function.locals[..count]
        .iter_mut()
        .for_each(|parameter| parameter.ty = parameter.ty.qualified(restricted));
}

/// `function` ends with the launch's sizes. Gives whether its items can run in step.
fn reshape(module: &mut Module, function: &mut Function, form: Form) -> bool {
    let item = indices::item_function(module, function);
    let are_apart = form.assumes.then(|| macro_value(module, RESTRICT_MACRO));
    // A sum's variable can be what keeps items from running in step.
    let mut attempts = are_apart.iter().map(Some).chain([None]).filter(|_| form.jams);
    let jammed = attempts.find_map(|are_apart| jam::jam(module, &item, are_apart));
    let jammed = jammed.map(|jammed| module.add_function(jammed));
    let item = module.add_function(item);
    function.locals.truncate(function.parameter_count);
    function.body = Some(driver(module, function, item, jammed));
    jammed.is_some()
}

fn fix_arguments(module: &mut Module, function: &mut Function, indices: impl Iterator<Item = usize>) {
    let mut fixed = Vec::new();
    for index in indices {
        let ty = function.locals[index].ty.with_const(false);
        function.locals[index].ty = ty.clone();
        let parameter = function.local(LocalId(index as u32), At::END);
        let constant = spelled(module, &format!("KP_ARGUMENT_{index}"), ty.clone());
        let value = parameter.clone().wrap(ty, |given| ExprKind::Call(constant, vec![*given]));
        fixed.push(Stmt::Expr(parameter.assign(value)));
    }
    function.body.get_or_insert_default().splice(..0, fixed);
}

/// Makes a copy of a kernel into a function that the kernel can call.
fn make_inner(function: &mut Function, suffix: &str) {
    (function.kernel, function.always_inline) = (None, true);
    function.identity.name = format!("{}_{suffix}", function.identity.name).as_str().into();
    function.identity.comments.clear();
}

fn macro_value(module: &mut Module, name: &str) -> Expr {
    Expr::new(ExprKind::Call(spelled(module, name, Scalar::Int.into()), Vec::new()), Scalar::Int, At::END)
}

/// Gives whether there was a loop to mark.
fn unroll_innermost(block: &mut Block, count: &Expr) -> bool {
    let mut found = false;
    for stmt in block {
        let mut has_inner = false;
        stmt.for_each_block_mut(|inner| has_inner |= unroll_innermost(inner, count));
        if let (Stmt::Loop(looping), false) = (&mut *stmt, has_inner) {
            has_inner = looping.unroll.is_none();
            looping.unroll.get_or_insert_with(|| Unroll::By(count.clone()));
        }
        found |= has_inner;
    }
    found
}

/// Adds an `int` for each axis after the parameters.
fn add_parameters(function: &mut Function, stem: &str) {
    fn renumber(block: &mut Block, shift: &impl Fn(&mut LocalId)) {
        for stmt in block {
            if let Stmt::Declare(id, _) = stmt {
                shift(id);
            }
            stmt.for_each_block_mut(|inner| renumber(inner, shift));
        }
    }
    let count = function.parameter_count;
    let shift = |id: &mut LocalId| id.0 += if id.index() < count { 0 } else { 3 };
    let body = function.body.get_or_insert_default();
    renumber(body, &shift);
    walk_exprs_mut(body, &mut |expr| {
        if let ExprKind::Local(id) = &mut expr.kind {
            shift(id)
        }
    });
    let added = AXES.map(|axis| Local {
        name: format!("{stem}_{}", axis.to_lowercase()).as_str().into(),
        ty: Scalar::Int.into(),
        alignment: None,
    });
    function.locals.splice(count..count, added);
    function.parameter_count += 3;
    function.parameter_comments.clear();
}

/// A loop over the items of one work-item, and the item's position along x.
struct Items {
    counter: LocalId,
    index: Expr,
    count: Expr,
    step: Expr,
    lanes: Expr,
}

impl Items {
    fn new(module: &mut Module, function: &mut Function) -> Self {
        let counter = function.add_variable("kp_item", Scalar::Int.into());
        Items {
            counter,
            index: function.local(counter, At::END),
            count: macro_value(module, ITEMS_MACRO),
            step: macro_value(module, "KP_STEP"),
            lanes: macro_value(module, LANES_MACRO),
        }
    }

    fn position(&self, first: &Expr, index: Expr) -> Expr {
        first.clone().binary(BinaryOp::Add, index.binary(BinaryOp::Multiply, self.step.clone()))
    }

    fn each(&self, body: Block) -> Stmt {
        Stmt::Loop(Box::new(self.looping(body)))
    }

    /// `with_macros` turns its count into a vector width, since PoCL 5 vectorises no loop unasked.
    fn each_in_lanes(&self, body: Block) -> Stmt {
        Stmt::Loop(Box::new(Loop { unroll: Some(Unroll::By(self.lanes.clone())), ..self.looping(body) }))
    }

    fn looping(&self, body: Block) -> Loop {
        Loop {
            init: vec![Stmt::Declare(self.counter, Some(Expr::integer(0, Scalar::Int, At::END)))],
            condition: Some(self.index.clone().binary(BinaryOp::Less, self.count.clone())),
            step: Some(self.index.clone().wrap(Scalar::Int, |target| ExprKind::Step {
                target,
                op: BinaryOp::Add,
                postfix: false,
            })),
            body,
            ..Loop::default()
        }
    }
}

/// The body that runs `item` for those of this work-item's positions that the original launch had.
fn driver(module: &mut Module, kernel: &mut Function, item: FunctionId, jammed: Option<FunctionId>) -> Block {
    let parameters: Vec<_> =
        (0..kernel.parameter_count as u32).map(|index| kernel.local(LocalId(index), At::END)).collect();
    let sizes = &parameters[parameters.len() - 3..];
    let [x, y, z] = AXES.map(|axis| macro_value(module, &format!("KP_FIRST_{axis}")));
    let items = Items::new(module, kernel);
    let within = |position: &Expr, axis: usize| position.clone().binary(BinaryOp::Less, sizes[axis].clone());
    let call = |callee, x: &Expr, ty: Type| {
        Expr::new(
            ExprKind::Call(callee, parameters.iter().chain([x, &y, &z]).cloned().collect()),
            ty,
            At::END,
        )
    };
    let position = items.position(&x, items.index.clone());
    let one_by_one = items.each(vec![Stmt::If(
        within(&position, 0),
        vec![Stmt::Expr(call(item, &position, Type::void()))],
        Vec::new(),
    )]);
    let last = items
        .position(&x, items.count.clone().binary(BinaryOp::Subtract, Expr::integer(1, Scalar::Int, At::END)));
    let together = jammed.map(|jammed| {
        let is_done = macro_value(module, "KP_JAM")
            .binary(BinaryOp::And, within(&last, 0))
            .binary(BinaryOp::And, call(jammed, &x, Scalar::Bool.into()));
        Stmt::If(is_done, vec![Stmt::Return(None)], Vec::new())
    });
    vec![Stmt::If(
        within(&y, 1).binary(BinaryOp::And, within(&z, 2)),
        together.into_iter().chain([one_by_one]).collect(),
        Vec::new(),
    )]
}
