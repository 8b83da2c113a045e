//! Calls: of the file's own functions, kernels included, and of the built-in ones.

use kport_ir::{Intrinsic, Space};

use super::super::scope::{Wanted, functions_among};
use super::super::value::Operand;
use super::*;

/// For a part of OpenCL that CUDA cannot express: what it is, and the way out.
pub fn unsupported(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "pipe" | "reserve_id_t" => ("part of pipes, which CUDA lacks", "use a buffer and an atomic counter"),
        _ if name.ends_with("_pipe") => return unsupported("pipe"),
        "enqueue_kernel" | "enqueue_marker" | "get_default_queue" | "queue_t" | "ndrange_t"
        | "clk_event_t" => ("part of device-side enqueue", "launch from the host"),
        "get_fence" => ("a query of the generic address space", "name the fence's flags"),
        _ if [
            "sub_group_",
            "get_sub_group_",
            "work_group_",
            "bitfield_",
            "dot_acc_sat",
            "dot_4x8",
            "clock_read_",
        ]
        .iter()
        .any(|prefix| name.starts_with(prefix))
            && table::names().all(|known| strsim::osa_distance(known, name) > 1) =>
        {
            (
                "a function of an extension that kport lacks",
                "guard it with `#ifndef __KPORT__`, and write the other branch without it",
            )
        }
        _ if name.starts_with("image") && (name.contains("depth") || name.contains("msaa")) => {
            ("a depth or multisample image", "use an image2d_t with one channel")
        }
        _ if ["intel_", "amd_", "arm_", "qcom_", "__builtin_"]
            .iter()
            .any(|prefix| name.starts_with(prefix)) =>
        {
            (
                "one vendor's extension",
                "guard it with `#ifndef __KPORT__`, and write the other branch in standard OpenCL C",
            )
        }
        _ => return None,
    })
}

impl Front<'_> {
    pub(super) fn c_call(&mut self, callee: &ast::Expr, written: &[ast::Expr], at: At) -> Result<Expr> {
        let name = match &callee.kind {
            ast::ExprKind::Parenthesized(inner) => return self.c_call(inner, written, at),
            ast::ExprKind::Name(name) => name,
            _ => return types::function_pointer(at),
        };
        let word = name.last().name;
        let mut arguments = Vec::new();
        for argument in written {
            arguments.push(self.value(argument).and_then(|value| self.decay(value))?);
        }
        let declared = functions_among(&self.find_in(ScopeId::ROOT, word, Wanted::Anything, At::END));
        let defined: Vec<_> = declared.iter().filter(|function| function.has_body()).cloned().collect();
        let defined = self.fitting_spaces(defined, &arguments)?;
        let operands: Vec<Operand> =
            arguments.iter().map(|argument| Value::prvalue(self.c_typed(argument.clone())).into()).collect();
        // The file's own overload of a built-in function is meant only if it fits exactly.
        let chosen = match defined.as_slice() {
            [only] if table::find(&word).is_none() => Some(self.plain_candidate(only)?),
            _ => self.choose(&Overloads::of(defined.clone()), None, &operands, false, at)?,
        };
        let is_exact = chosen
            .as_ref()
            .is_some_and(|chosen| chosen.costs.iter().all(|cost| cost.rank == convert::Rank::Exact));
        if !is_exact {
            match self.builtin_call(&word, &arguments, at) {
                Ok(Some(call)) => return Ok(call),
                Err(error) if chosen.is_none() => return Err(error),
                _ => {}
            }
        }
        let chosen = match (chosen, declared.first()) {
            (Some(chosen), _) => chosen,
            (None, Some(prototype)) if defined.is_empty() => self.plain_candidate(prototype)?,
            (None, Some(_)) => return Err(self.no_match(&Overloads::of(defined), &operands, at)),
            (None, None) => return Err(self.unknown_function(name)),
        };
        if chosen.parameters.len() != operands.len() {
            return Err(self.no_match(&Overloads::of(vec![chosen.callable]), &operands, at));
        }
        let instance = self
            .instance(&chosen, at)
            .map_err(|error| error.note(at, format!("in `{word}`, called here")))?;
        let arguments =
            operands.into_iter().zip(&chosen.parameters).map(|(operand, (ty, _))| self.convert(operand, ty));
        let arguments = arguments.collect::<Result<_>>()?;
        Ok(Expr::new(
            instance.id.map_or(ExprKind::Null, |id| ExprKind::Call(id, arguments)),
            instance.result.unqualified(),
            at,
        ))
    }

    /// C++'s ranks know no address spaces, so those choose first: the argument's own, or else the generic one.
    fn fitting_spaces(&mut self, overloads: Vec<Callable>, arguments: &[Expr]) -> Result<Vec<Callable>> {
        if overloads.len() < 2 {
            return Ok(overloads);
        }
        let space = |ty: &Type| {
            let space = ty.decayed().pointee()?.qualifiers().space;
            Some(space.filter(|space| !matches!(space, Space::Private | Space::Generic)))
        };
        let (mut own, mut generic) = (Vec::new(), Vec::new());
        for overload in &overloads {
            let parameters = self.plain_candidate(overload)?.parameters;
            let pairs = || {
                let pairs = parameters.iter().zip(arguments);
                pairs.filter_map(|((ty, _), argument)| space(ty).zip(space(&argument.ty)))
            };
            if pairs().all(|(wanted, given)| wanted == given || wanted.is_none()) {
                generic.push(overload.clone());
            }
            if pairs().all(|(wanted, given)| wanted == given) {
                own.push(overload.clone());
            }
        }
        let (operands, at): (Vec<Operand>, _) = match arguments.first() {
            Some(first) => {
                (arguments.iter().map(|given| Value::prvalue(given.clone()).into()).collect(), first.at)
            }
            None => return Ok(overloads),
        };
        for fitting in [own, generic] {
            if !matches!(self.choose(&Overloads::of(fitting.clone()), None, &operands, false, at), Ok(None)) {
                return Ok(fitting);
            }
        }
        Ok(overloads)
    }

    fn unknown_function(&self, name: &ast::Name) -> Box<Diagnostic> {
        let (word, error) = (name.last().name, self.undeclared(name.last().name, name));
        match table::names().filter(|known| word.len() > 3 && strsim::osa_distance(known, &word) == 1).min() {
            Some(known) => error.help(format!("did you mean `{known}`?")),
            None => error,
        }
    }

    /// `None` if no built-in function has this name.
    fn builtin_call(&mut self, name: &str, arguments: &[Expr], at: At) -> Result<Option<Expr>> {
        match name.split('_').next().unwrap_or_default() {
            "printf" if name == "printf" => self.c_printf(arguments, at).map(Some),
            "dot"
                if name == "dot"
                    && arguments.iter().all(|argument| {
                        self.vector(&argument.ty).is_some_and(|shape| shape.size() == 4 && shape.width == 4)
                    })
                    && arguments.len() == 2 =>
            {
                refuse(
                    at,
                    "`dot` of integers is not supported",
                    "use `dot_4x8packed_ss_int` or `dot_4x8packed_uu_uint`",
                )
            }
            "convert" | "as" => self.conversion(name, arguments, at),
            "atomic" => self.atomic(name, arguments, at),
            _ if name.contains("_image") => self.image_call(name, arguments, at),
            "get" => self.work_item_query(name, arguments, at),
            _ => self.table_call(name, arguments, at),
        }
    }

    /// With a literal axis, most are CUDA's own variables.
    fn work_item_query(&mut self, name: &str, arguments: &[Expr], at: At) -> Result<Option<Expr>> {
        let variable = match name {
            "get_global_id" => "kp_global_#()",
            "get_local_id" => "(kp_ulong)threadIdx.#",
            "get_local_size" => "(kp_ulong)blockDim.#",
            "get_group_id" => "(kp_ulong)blockIdx.#",
            "get_num_groups" => "(kp_ulong)gridDim.#",
            "get_work_dim" => {
                let message = "a CUDA launch always has three axes, so `get_work_dim` leaves out trailing ones of size 1";
                self.warn(
                    *Diagnostic::new(at, message)
                        .help("build the output with -DKP_WORK_DIM=N to fix the number"),
                );
                return self.table_call(name, arguments, at);
            }
            _ => return self.table_call(name, arguments, at),
        };
        let [axis @ Expr { kind: ExprKind::Integer(index @ 0..3, _), .. }] = arguments else {
            return self.table_call(name, arguments, at);
        };
        let spelling = variable.replace('#', ["x", "y", "z"][*index as usize]);
        let call = self.spelled_call(name, &spelling, Scalar::ULong.into(), vec![axis.clone()], at);
        Ok(Some(self.with_intrinsic(call, super::builtin::launch_query(name))))
    }

    /// C11's atomics take an order, and default to the strongest. CUDA's are relaxed, at the scope of the device.
    fn atomic(&mut self, name: &str, arguments: &[Expr], at: At) -> Result<Option<Expr>> {
        let plain = name.strip_suffix("_explicit").unwrap_or(name);
        let operands = match plain.split('_').nth(1).unwrap_or_default() {
            "load" | "flag" => 1,
            "fetch" | "exchange" | "store" => 2,
            "compare" => 3,
            _ => return self.table_call(name, arguments, at),
        };
        let (operands, orders) = arguments.split_at(operands.min(arguments.len()));
        let Some(call) = self.table_call(plain, operands, at)? else { return Ok(None) };
        let mut steps: Vec<_> = orders.iter().filter(|order| !order.is_pure(&self.module)).cloned().collect();
        if orders.first().is_some_and(|order| self.pinned_integer(order.clone()).ok() == Some(0)) {
            return Ok(Some(sequence(steps, call)));
        }
        let fence = self.spelled_call("(fence)", "__threadfence", Type::void(), Vec::new(), at);
        steps.push(self.with_intrinsic(fence, Intrinsic::Effect));
        if call.ty.is_void() {
            let fence = steps[steps.len() - 1].clone();
            return Ok(Some(sequence(steps, call).then(fence)));
        }
        // An argument is evaluated before its call, so the first fence cannot be moved behind the operation.
        let fenced =
            self.spelled_call("(fence)", "kp_then_fence", call.ty.clone(), vec![sequence(steps, call)], at);
        Ok(Some(self.with_intrinsic(fenced, Intrinsic::Effect)))
    }
}
