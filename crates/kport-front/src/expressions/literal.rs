//! Literals and their types.

use kport_ir::{ExprKind, Scalar};
use kport_syntax::literal::{self, Number};

use crate::expressions::value::Value;
use crate::*;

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

        None => fail(at, format!("`{spelling}` is not a number that fits in 64 bits")),
    }
}

/// `ty` is the host's plain `char`.
pub fn character(spelling: Symbol, ty: Scalar, at: At) -> Result<Expr> {
    match literal::unescape(&spelling)[..] {
        // OpenCL would read the spelling of a large character as a negative number.
        [byte] if ty.is_unsigned() && !byte.is_ascii() => Ok(Expr::integer(byte, ty, at)),
        [byte] => Ok(Expr::new(ExprKind::Integer(ty.wrap(byte.into()), Some(spelling)), ty, at)),
        _ => refuse(at, format!("{spelling} is not one byte"), "write its value as a number"),
    }
}

pub fn string(bytes: &[u8], character: Scalar, at: At) -> Value {
    let ty = Type::from(character).with_const(true).array(bytes.len() as u64 + 1);
    Value::lvalue(Expr::new(ExprKind::String(bytes.into()), ty, at))
}
