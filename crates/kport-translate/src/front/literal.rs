//! Literals and their types.

use kport_ir::{ExprKind, Scalar};
use kport_syntax::literal::{self, Number};

use super::value::Value;
use super::*;

pub fn number(spelling: Symbol, at: At) -> Result<Expr> {
    match literal::number(&spelling) {
        Some(Number::Float { value, single }) => Ok(Expr::new(
            ExprKind::Float(value, Some(spelling)),
            if single { Scalar::Float } else { Scalar::Double },
            at,
        )),
        Some(Number::Integer { value, decimal, unsigned, longs }) => {
            let ranks =
                [Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong, Scalar::LongLong, Scalar::ULongLong];
            let allowed = |ty: &&Scalar| if ty.is_unsigned() { unsigned || !decimal } else { !unsigned };
            let fitting = ranks[2 * usize::from(longs)..]
                .iter()
                .filter(allowed)
                .find(|ty| ty.wrap(value.into()) == i128::from(value));
            Ok(Expr::new(
                ExprKind::Integer(value.into(), Some(spelling)),
                *fitting.unwrap_or(&Scalar::ULongLong),
                at,
            ))
        }
        None if spelling.contains('_') => {
            refuse(at, "user-defined literals are not supported", "call a `constexpr` function instead")
        }
        None => fail(at, format!("`{spelling}` is not a number that fits in 64 bits")),
    }
}

pub fn character(spelling: Symbol, at: At) -> Result<Expr> {
    match literal::unescape(&spelling)[..] {
        [byte] => Ok(Expr::new(ExprKind::Integer((byte as i8).into(), Some(spelling)), Scalar::Char, at)),
        _ => refuse(at, format!("{spelling} is not one byte"), "write its value as a number"),
    }
}

pub fn string(bytes: &[u8], at: At) -> Value {
    let ty = Type::from(Scalar::Char).with_const(true).array(bytes.len() as u64 + 1);
    Value::lvalue(Expr::new(ExprKind::String(bytes.into()), ty, at))
}
