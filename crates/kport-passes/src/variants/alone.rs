//! A derived kernel for launchers that know nothing of its guards: it keeps its parameters, and checks for itself.

use kport_ir::*;
use kport_syntax::At;

use super::{AXES, Freedoms, macro_value, sums};

/// The parts that a variant needs. The others are left out, since people read the result.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub jams: bool,
    /// It has a path for the problem that was tuned, with constants and `restrict`.
    pub assumes: bool,
}

pub fn derive_alone(module: &mut Module, id: FunctionId, form: Form) -> Option<(FunctionId, Freedoms)> {
    let (mut kernel, mut freedoms) = super::unrolled(module, id)?;
    if !freedoms.reshapes {
        // A kernel with local memory cannot be called, so it has no second path.
        freedoms.integers.clear();
        return Some((super::add_kernel(module, kernel), freedoms));
    }
    let mut sized = kernel.clone();
    super::add_parameters(&mut sized, "kp_size");
    let mut work = sized.clone();
    freedoms.jams = super::reshape(module, &mut work, Form { assumes: false, ..form });
    let work = inner(module, work, "all");
    kernel.locals.truncate(kernel.parameter_count);
    let sizes = AXES.map(|axis| macro_value(module, &format!("KP_SIZE_{axis}")));
    let call = |callee, more: &[Expr]| {
        let own = (0..kernel.parameter_count as u32).map(|index| kernel.local(LocalId(index), At::END));
        let arguments = own.chain(more.iter().cloned()).collect();
        Stmt::Expr(Expr::new(ExprKind::Call(callee, arguments), Type::void(), At::END))
    };
    let mut body = vec![call(work, &sizes)];
    if form.assumes {
        let mut assuming = kernel.clone();
        super::restrict(&mut assuming, kernel.parameter_count);
        // Only then may the work itself differ when buffers do not overlap, and be worth a second copy.
        let differs =
            freedoms.jams && sums::may_apply(sized.statements()) && super::reshape(module, &mut sized, form);
        let work = if differs { inner(module, sized, "all_apart") } else { work };
        assuming.body = Some(vec![call(work, &sizes)]);
        super::fix_arguments(module, &mut assuming, freedoms.integers.iter().copied());
        let assuming = inner(module, assuming, "as_tuned");
        body = vec![Stmt::If(macro_value(module, "KP_IS_AS_TUNED"), vec![call(assuming, &[])], body)];
    }
    kernel.body = Some(body);
    Some((super::add_kernel(module, kernel), freedoms))
}

fn inner(module: &mut Module, mut function: Function, suffix: &str) -> FunctionId {
    super::make_inner(&mut function, suffix);
    module.add_function(function)
}
