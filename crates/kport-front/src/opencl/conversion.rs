//! C's implicit conversions, casts, `convert_…` and `as_…`.

use super::super::convert::convert_scalar;
use super::super::scope::Wanted;
use super::*;
use kport_ir::vector::cuda_scalar;

/// In the order of `table::ROUNDING`: how CUDA's intrinsics end, and the function that rounds to an integer.
const MODES: [(&str, &str); 4] = [("rn", "rint"), ("rz", "trunc"), ("ru", "ceil"), ("rd", "floor")];

impl Front<'_> {
    /// The conversions that C makes and C++ does not. `None` for the others.
    pub(crate) fn c_conversion(&mut self, value: &Value, to: &Type) -> Result<Option<Expr>> {
        let (from, to) = (value.ty().decayed(), to.unqualified());
        if let Some(shape) = self.vector(&to).filter(|_| from.scalar().is_some()) {
            return self.splat(value.expr.clone(), shape).map(Some);
        }
        let is_zero = || {
            from.is_integer()
                && self.try_evaluate(&value.expr).and_then(|datum| datum.as_integer()) == Some(0)
        };
        Ok(match (&from.kind, &to.kind) {
            (Kind::Scalar(_) | Kind::Enum(..), Kind::Enum(..)) => {
                Some(convert_scalar(value.expr.clone(), &to))
            }
            (_, Kind::Pointer(..)) if is_zero() => Some(Expr::zero(&to, value.expr.at)),
            (Kind::Pointer(..), Kind::Pointer(..)) if self.standard_cost(value, &to).is_none() => {
                Some(self.decay(value.clone())?.cast(to))
            }
            _ => None,
        })
    }

    pub(super) fn c_cast(&mut self, value: Value, to: &Type, at: At) -> Result<Expr> {
        if to.record().is_some() {
            return self.convert(value.into(), to);
        }
        let cast = self.cast(ast::CastKind::CStyle, value, to, at)?.expr;
        // A cast to `bool` becomes a comparison, which must not pass for an `int`.
        Ok(if self.is_truth(&cast) { cast.cast(Scalar::Bool) } else { cast })
    }

    pub(super) fn conversion(&mut self, name: &str, arguments: &[Expr], at: At) -> Result<Option<Expr>> {
        let (rest, rounding) = table::without_rounding(name);
        let (rest, saturates) = rest.strip_suffix("_sat").map_or((rest, false), |rest| (rest, true));
        let Some((kind, target)) = rest.split_once('_') else { return Ok(None) };
        let ty = match kport_ir::Scalar::from_cpp_name(target) {
            Some(scalar) => Some(scalar.into()),
            None => match self.find_in(ScopeId::ROOT, symbol(target), Wanted::Type, At::END).first() {
                Some(Entity::Alias(alias, _)) if !self.unit.is_builtin(alias.at) => None,
                Some(_) => {
                    self.resolve_type(&ast::Type::Named(ast::Name::plain(symbol(target), at)), at).ok()
                }
                None => None,
            },
        };
        let Some(to) = ty.and_then(|ty| self.shape(&ty)) else { return Ok(None) };
        let from = match arguments {
            [only] => self.shape(&only.ty).map(|shape| {
                shape.with_lane(if shape.lane == Scalar::Bool { Scalar::Int } else { shape.lane })
            }),
            _ => None,
        };
        let fits = |from: &Shape| {
            if kind == "as" { from.size() == to.size() && rest == name } else { from.width == to.width }
        };
        let from = from.filter(fits).ok_or_else(|| self.no_overload(name, arguments, at))?;
        let operand = arguments[0].clone().implicit_cast(self.type_of(from));
        Ok(Some(if from == to && from.width > 1 {
            operand
        } else if kind == "as" {
            self.spelled_call(name, &reinterpreted(from, to), self.type_of(to), vec![operand], at)
        } else {
            self.mapped_call(name, converted(from.lane, to.lane, saturates, rounding), to, vec![operand], at)
        }))
    }
}

fn reinterpreted(from: Shape, to: Shape) -> String {
    match (from.lane, to.lane, from.width.max(to.width)) {
        (Scalar::Float, Scalar::Int | Scalar::UInt, 1) | (Scalar::Int | Scalar::UInt, Scalar::Float, 1) => {
            format!("__{}_as_{}", from.lane.opencl_name(), to.lane.opencl_name())
        }
        (_, _, 1) if !from.lane.is_float() && !to.lane.is_float() => format!("({})$0", to.cuda_name()),
        _ => format!("kp_as<{}>($0)", to.cuda_name()),
    }
}

fn converted(from: Scalar, to: Scalar, saturates: bool, rounding: Option<usize>) -> String {
    let name = cuda_scalar(to);
    let (from, operand) = if from == Scalar::Half { (Scalar::Float, "(float)$0") } else { (from, "$0") };
    if !to.is_float() {
        let rounded = match rounding.filter(|&mode| from.is_float() && MODES[mode].1 != "trunc") {
            Some(mode) => {
                format!("{}{}({operand})", MODES[mode].1, if from == Scalar::Float { "f" } else { "" })
            }
            None => operand.to_owned(),
        };
        return if saturates {
            format!("kp_saturate<{name}>({rounded})")
        } else {
            format!("({name}){rounded}")
        };
    }
    let source = match (from, to) {
        (Scalar::Int, Scalar::Float) => Some("int"),
        (Scalar::UInt, Scalar::Float) => Some("uint"),
        (Scalar::Double, Scalar::Float) => Some("double"),
        (Scalar::Long, _) => Some("ll"),
        (Scalar::ULong, _) => Some("ull"),
        // The others are exact.
        _ => None,
    };
    match (rounding.filter(|&mode| mode > 0), source) {
        (None, _) if to == Scalar::Half => format!("kp_to_half({operand})"),
        (Some(mode), _) if to == Scalar::Half => format!("kp_round_to_half<{mode}>({operand})"),
        (Some(mode), Some(source)) => format!("__{source}2{name}_{}({operand})", MODES[mode].0),
        _ => format!("({name}){operand}"),
    }
}
