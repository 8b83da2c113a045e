//! Chooses among the overloads of a built-in function, and spells the call in CUDA.

use kport_ir::{Function, Intrinsic, Scalar};

use super::table::{self, Row, Suffixes};
use super::*;
use kport_ir::vector::{cuda_scalar, integer_of_size};

impl Front<'_> {
    /// A call of a function that has no body in the IR. The arguments already have its parameters' types.
    pub(super) fn spelled_call(
        &mut self,
        name: &str,
        spelling: &str,
        result: Type,
        arguments: Vec<Expr>,
        at: At,
    ) -> Expr {
        let types =
            std::iter::once(result.clone()).chain(arguments.iter().map(|argument| argument.ty.unqualified()));
        let key = (name.to_owned(), spelling.to_owned(), types.collect::<Vec<_>>());
        let id = *self.opencl.builtins.entry(key).or_insert_with_key(|(_, _, types)| {
            let identity = Identity { name: name.into(), builtin: true, ..Identity::default() };
            let mut function = Function::new(identity, result.clone());
            for ty in &types[1..] {
                function.add_variable("", ty.clone());
            }
            self.module.add_function(Function {
                spelling: Some(spelling.into()),
                parameter_count: arguments.len(),
                ..function
            })
        });
        Expr::new(ExprKind::Call(id, arguments), result, at)
    }

    pub(super) fn with_intrinsic(&mut self, call: Expr, intrinsic: impl Into<Option<Intrinsic>>) -> Expr {
        if let ExprKind::Call(id, _) = call.kind {
            self.module[id].intrinsic = intrinsic.into();
        }
        call
    }

    /// A call of the helper `kp_{name}`, which the back end writes for these types.
    pub(super) fn lanewise_call(
        &mut self,
        name: &str,
        how: Lanewise,
        result: Shape,
        arguments: Vec<Expr>,
        at: At,
    ) -> Expr {
        let call = self.spelled_call(name, &format!("kp_{name}"), self.type_of(result), arguments, at);
        if let ExprKind::Call(id, _) = call.kind {
            self.opencl.lanewise.insert(id, how);
        }
        call
    }

    /// `spelling` for a scalar, and for each lane of a vector.
    pub(super) fn mapped_call(
        &mut self,
        name: &str,
        spelling: String,
        result: Shape,
        arguments: Vec<Expr>,
        at: At,
    ) -> Expr {
        match result.width {
            1 => self.spelled_call(name, &spelling, result.lane.into(), arguments, at),
            _ => self.lanewise_call(name, Lanewise::Map(spelling), result, arguments, at),
        }
    }

    /// `None` if the table has no such function.
    pub(super) fn table_call(&mut self, name: &str, arguments: &[Expr], at: At) -> Result<Option<Expr>> {
        let Some((rows, suffixes)) = table::find(name) else { return Ok(None) };
        let rows = || rows.iter().filter(|row| row.parameters.len() == arguments.len());
        let exact = rows().map(|row| (row, self.natural_shape(row, arguments, &suffixes)));
        let exact = exact.filter(|(row, shape)| {
            row.lanes == "-" || table::lanes(row.lanes).any(|lane| lane == shape.lane)
        });
        // Scalars also convert: to the type of one of them, or else to the row's first. No float becomes an integer.
        let converted =
            [true, false].into_iter().flat_map(|wants_own| rows().map(move |row| (row, wants_own)));
        let converted = converted.filter_map(|(row, wants_own)| {
            let natural = self.natural_shape(row, arguments, &suffixes);
            let is_own = |lane: &Scalar| arguments.iter().any(|argument| argument.ty.scalar() == Some(*lane));
            let lane = table::lanes(row.lanes).find(|lane| !wants_own || is_own(lane))?;
            (lane.is_float() || !natural.lane.is_float()).then_some((row, natural.with_lane(lane)))
        });
        let chosen = exact.chain(converted).find_map(|(row, shape)| {
            let types = row
                .parameters
                .chars()
                .zip(arguments)
                .map(|(letter, argument)| self.parameter(row, letter, shape, &argument.ty));
            Some((row, shape, types.collect::<Option<Vec<_>>>()?))
        });
        let Some((row, shape, types)) = chosen else { return Err(self.no_overload(name, arguments, at)) };
        let arguments = arguments
            .iter()
            .zip(&types)
            .map(|(argument, ty)| self.convert(Value::prvalue(argument.clone()).into(), ty));
        let (mut arguments, mut steps) = (arguments.collect::<Result<Vec<_>>>()?, Vec::new());
        if !row.spelling.contains("$0") {
            // CUDA has no use for a barrier's flags.
            steps.extend(arguments.drain(..).filter(|unused| !unused.is_pure(&self.module)));
        }
        Ok(Some(sequence(steps, self.row_call(name, row, shape, suffixes.rounding, arguments, at))))
    }

    pub(super) fn no_overload(&self, name: &str, arguments: &[Expr], at: At) -> Box<Diagnostic> {
        let types: Vec<_> = arguments.iter().map(|argument| self.describe(&argument.ty)).collect();
        Diagnostic::new(at, format!("no `{name}` takes ({})", types.join(", ")))
            .help("check the number and the types of the arguments; vectors convert only with convert_…")
    }

    /// What the arguments make of `T`: a pointer or a vector decides, and scalars meet in their common type.
    fn natural_shape(&self, row: &Row, arguments: &[Expr], suffixes: &Suffixes) -> Shape {
        let shapes = |letters: &'static str| {
            let named = row.parameters.chars().zip(arguments).filter(|(letter, _)| letters.contains(*letter));
            named.filter_map(|(_, argument)| self.shape(argument.ty.pointee().unwrap_or(&argument.ty)))
        };
        let width =
            suffixes.width.or_else(|| shapes("TP").map(|shape| shape.width).max().filter(|width| *width > 1));
        let width = width
            .or_else(|| shapes(if row.is_lanewise { "IUQM" } else { "" }).map(|shape| shape.width).max());
        let decided = shapes("PAC").next().or_else(|| shapes("T").find(|shape| shape.width > 1));
        let lanes =
            shapes("TS").map(|shape| if shape.lane == Scalar::Bool { Scalar::Int } else { shape.lane });
        let common = lanes.reduce(|first, second| if first == second { first } else { first.common(second) });
        let of_bits =
            || shapes("U").find_map(|bits| table::lanes("fdh").find(|lane| lane.size() == bits.lane.size()));
        let lane = decided.map(|shape| shape.lane).or(common).or_else(of_bits).unwrap_or(Scalar::Float);
        Shape { lane, width: width.unwrap_or(1) }
    }

    fn lettered(&self, letter: char, shape: Shape) -> Type {
        let (lane, size) = (Type::from(shape.lane), shape.lane.size());
        match letter {
            'T' => self.type_of(shape),
            'I' => self.type_of(shape.with_lane(Scalar::Int)),
            'U' => self.type_of(shape.with_lane(integer_of_size(size, true))),
            'W' => self.type_of(shape.with_lane(integer_of_size(2 * size, shape.lane.is_unsigned()))),
            'R' => self.type_of(shape.truth()),
            'P' => self.lettered('T', shape).pointer(),
            'Q' => self.lettered('I', shape).pointer(),
            'S' => lane,
            'A' => lane.pointer(),
            'C' => lane.with_const(true).pointer(),
            'H' | 'K' => Type::from(Scalar::Half).with_const(letter == 'H').pointer(),
            'X' => Type::void()
                .qualified(kport_ir::Qualifiers { is_const: true, is_volatile: true, ..Default::default() })
                .pointer(),
            'i' => Scalar::Int.into(),
            'u' => Scalar::UInt.into(),
            'z' => Scalar::ULong.into(),
            'b' => Scalar::Bool.into(),
            _ => Type::void(),
        }
    }

    /// The type that an argument is converted to; `None` if it does not fit.
    fn parameter(&self, row: &Row, letter: char, shape: Shape, given: &Type) -> Option<Type> {
        if letter == 'M' {
            let mask = self.shape(given).filter(|mask| !mask.lane.is_float())?;
            let fits =
                mask.lane.size() == shape.lane.size() && (!row.is_lanewise || mask.width == shape.width);
            return match mask.width {
                1 if shape.width > 1 => row.is_lanewise.then(|| shape.truth().lane.into()),
                1 => row.is_lanewise.then(|| mask.lane.promoted().into()),
                _ => fits.then(|| self.type_of(mask)),
            };
        }
        let wanted = self.lettered(letter, shape);
        match (wanted.pointee(), given.pointee(), self.shape(given)) {
            (Some(target), Some(source), _) => {
                let is_loose = "XHK".contains(letter) || source.is_void();
                (is_loose || self.shape(target) == self.shape(source)).then_some(wanted)
            }
            (None, None, Some(Shape { width: 1, .. })) if row.is_lanewise => {
                Some(self.shape(&wanted)?.lane.into())
            }
            (None, None, Some(own)) => (own.width == 1 || Some(own) == self.shape(&wanted)).then_some(wanted),
            _ => None,
        }
    }

    fn row_call(
        &mut self,
        name: &str,
        row: &Row,
        shape: Shape,
        rounding: usize,
        arguments: Vec<Expr>,
        at: At,
    ) -> Expr {
        let result = match (row.result, arguments.last().and_then(|mask| self.shape(&mask.ty))) {
            ('N', Some(mask)) => self.type_of(mask.with_lane(shape.lane)),
            (letter, _) => self.lettered(letter, shape),
        };
        let result_shape = self.shape(&result);
        let spelled_result =
            result_shape.map(|own| if row.is_lanewise { Shape { width: 1, ..own } } else { own });
        let computed = shape.lane.max(if shape.lane.is_float() { Scalar::Float } else { shape.lane });
        let mut spelling = row.spelling.replace('@', name);
        for (variable, text) in [
            ("$L", cuda_scalar(shape.lane).to_owned()),
            ("$T", cuda_scalar(computed).to_owned()),
            ("$f", if computed == Scalar::Float { "f" } else { "" }.to_owned()),
            ("$N + ($N == 3)", shape.width.next_power_of_two().to_string()),
            ("$N", shape.width.to_string()),
            ("$V", shape.cuda_name()),
            ("$R", spelled_result.map(Shape::cuda_name).unwrap_or_default()),
            ("$M", rounding.to_string()),
        ] {
            spelling = spelling.replace(variable, &text);
        }
        let computes_in_float = row.spelling.contains("$T") || row.spelling.contains("$f");
        if row.result == 'R' {
            spelling = format!("{}({spelling})", if shape.width == 1 { "(int)" } else { "-" });
        } else if computes_in_float
            && spelled_result == Some(Shape { lane: Scalar::Half, width: 1 })
            && (row.is_lanewise || row.result == 'S')
        {
            spelling = format!("kp_to_half({spelling})");
        }
        let call = match result_shape.filter(|_| row.is_lanewise) {
            Some(result) => self.mapped_call(name, spelling, result, arguments, at),
            None => self.spelled_call(name, &spelling, result, arguments, at),
        };
        self.with_intrinsic(call, intrinsic(name, row))
    }
}

fn intrinsic(name: &str, row: &Row) -> Option<Intrinsic> {
    use kport_ir::{Atomic, IntegerFunction};
    let is_swap = ["xchg", "exchange", "test_and_set"].iter().any(|word| name.contains(word));
    Some(match name {
        "barrier" | "work_group_barrier" => Intrinsic::Barrier,
        "wait_group_events" => Intrinsic::BlockCollective,
        "get_global_linear_id" | "get_local_linear_id" | "get_sub_group_id" | "get_sub_group_local_id" => {
            Intrinsic::OtherThreadIndex
        }
        "min" => Intrinsic::Integer(IntegerFunction::Min),
        "max" => Intrinsic::Integer(IntegerFunction::Max),
        "abs" => Intrinsic::Integer(IntegerFunction::Abs),
        "mul24" => Intrinsic::Integer(IntegerFunction::Multiply24),
        "mad24" => Intrinsic::Integer(IntegerFunction::MultiplyAdd24),
        "popcount" => Intrinsic::Integer(IntegerFunction::PopCount),
        "clz" => Intrinsic::Integer(IntegerFunction::LeadingZeros),
        _ if name.starts_with("work_group_") => Intrinsic::BlockCollective,
        _ if name.starts_with("sub_group_") => Intrinsic::WarpCollective,
        _ if name.starts_with("atom") => {
            Intrinsic::Atomic(if is_swap { Atomic::Swap } else { Atomic::Other })
        }
        _ if name.starts_with("vstore") => Intrinsic::Store,
        _ => return launch_query(name).or(row.has_effect.then_some(Intrinsic::Effect)),
    })
}

pub(super) fn launch_query(name: &str) -> Option<Intrinsic> {
    use kport_ir::Query;
    Some(Intrinsic::Launch(match name {
        "get_local_id" => Query::ThreadIndex,
        "get_group_id" => Query::BlockIndex,
        "get_local_size" => Query::BlockSize,
        "get_num_groups" => Query::GridSize,
        "get_global_id" => Query::GlobalIndex,
        "get_global_size" => Query::GlobalSize,
        _ => return None,
    }))
}
