//! One operation on scalars, as C++. Both printers use it.

use kport_passes::simd::code::*;

pub fn type_name(ty: Ty) -> &'static str {
    match ty {
        Ty::Void => "void",
        Ty::Bool => "bool",
        Ty::I32 => "u32",
        Ty::I64 => "u64",
        Ty::F32 => "f32",
        Ty::F64 => "f64",
    }
}

pub fn signed_name(ty: Ty) -> &'static str {
    match ty {
        Ty::I32 => "i32",
        Ty::I64 => "i64",
        _ => type_name(ty),
    }
}

/// The type in memory of an access of this size.
pub fn stored_name(ty: Ty, bytes: u8) -> &'static str {
    match bytes {
        1 => "u8",
        2 => "u16",
        _ => type_name(ty),
    }
}

pub fn constant(ty: Ty, bits: u64) -> String {
    match ty {
        Ty::Bool => (bits != 0).to_string(),
        Ty::F32 if f32::from_bits(bits as u32).is_finite() => format!("({:e}f)", f32::from_bits(bits as u32)),
        Ty::F64 if f64::from_bits(bits).is_finite() => format!("({:e})", f64::from_bits(bits)),
        Ty::F32 | Ty::F64 => format!("kp::as<{}>({})", type_name(ty), constant(ty.integer(), bits)),
        Ty::I64 => format!("{bits}ul"),
        _ => format!("{bits}u"),
    }
}

pub fn symbol(op: Compare) -> &'static str {
    match op {
        Compare::Equal => "==",
        Compare::NotEqual => "!=",
        Compare::Less | Compare::UnsignedLess => "<",
        Compare::LessEqual | Compare::UnsignedLessEqual => "<=",
    }
}

pub fn is_signed(op: Compare) -> bool {
    matches!(op, Compare::Less | Compare::LessEqual)
}

/// `prefix` is `v` for vectors, and `constant` is the right operand's value if it has one.
pub fn binary(op: Binary, ty: Ty, prefix: &str, left: &str, right: &str, constant: Option<u64>) -> String {
    use Binary::*;
    let is_signed = matches!(op, Divide | Remainder | ShiftRight | Min | Max);
    let (plain, own) = (type_name(ty), if is_signed { signed_name(ty) } else { type_name(ty) });
    let is_safe = constant.filter(|&bits| match op {
        ShiftLeft | ShiftRight | UnsignedShiftRight => bits < ty.bits().into(),
        _ => bits != 0 && bits != ty.all_ones(),
    });
    let (operator, function) = match op {
        Add => ("+", None),
        Subtract => ("-", None),
        Multiply => ("*", None),
        And => ("&", None),
        Or => ("|", None),
        Xor => ("^", None),
        Divide if ty.is_float() => ("/", None),
        Divide | UnsignedDivide => ("/", Some("divide")),
        Remainder | UnsignedRemainder => ("%", Some("remainder_of")),
        ShiftLeft => ("<<", Some("shift_left")),
        ShiftRight | UnsignedShiftRight => (">>", Some("shift_right")),
        Min | UnsignedMin => ("", Some("least")),
        Max | UnsignedMax => ("", Some("greatest")),
    };
    match (function, is_safe.filter(|_| !operator.is_empty())) {
        (None, _) => format!("{left} {operator} {right}"),
        (_, Some(bits)) => format!("({prefix}{plain})(({prefix}{own}){left} {operator} ({own}){bits}u)"),
        (Some(name), _) => {
            format!("({prefix}{plain})kp::{name}(({prefix}{own}){left}, ({prefix}{own}){right})")
        }
    }
}

pub fn address(access: Access, operands: &[String]) -> String {
    match access.index {
        Some(Scale { bytes, is_signed }) => {
            format!(
                "{} + (u64)({}){} * {bytes}",
                operands[0],
                if is_signed { "i32" } else { "u32" },
                operands[1]
            )
        }
        None => operands[0].clone(),
    }
}

/// An operation that needs nothing but its operands' text. `None` for the others.
pub fn scalar(code: &Code, value: Value, operands: &[String]) -> Option<String> {
    let Instruction { op, ty, operands: values, .. } = &code[value];
    let (name, from) = (type_name(*ty), values.first().map_or(Ty::Void, |&first| code[first].ty));
    let first = operands.first()?;
    let place = |ty: Ty, access: Access| {
        let address = address(access, operands);
        format!(
            "*({}{} *)({address})",
            if access.is_volatile { "volatile " } else { "" },
            stored_name(ty, access.bytes)
        )
    };
    Some(match *op {
        Op::Binary(op) => binary(op, *ty, "", first, &operands[1], code.constant(values[1])),
        Op::Compare(op) => {
            let own = if is_signed(op) { signed_name(from) } else { type_name(from) };
            format!("({own}){first} {} ({own}){}", symbol(op), operands[1])
        }
        Op::Select => format!("{first} ? {} : {}", operands[1], operands[2]),
        Op::Convert { is_signed } if from.is_float() && !ty.is_float() => {
            format!("({name})kp::saturated<{}>({first})", if is_signed { signed_name(*ty) } else { name })
        }
        Op::Convert { is_signed: true } => format!("({name})({}){first}", signed_name(from)),
        Op::Convert { is_signed: false } => format!("({name}){first}"),
        Op::Reinterpret => format!("kp::as<{name}>({first})"),
        Op::FirstLane => first.clone(),
        Op::Rounded => format!("kp::rounded({first})"),
        Op::Math(math) => format!("kp::{}({})", math.name, operands.join(", ")),
        Op::ReadArgument(bytes) => place(*ty, Access::plain(bytes.into())),
        Op::Load(access) => place(*ty, access),
        Op::Store(access) => format!("{} = {}", place(code[*values.last()?].ty, access), operands.last()?),
        Op::Call(id) => format!("function{}(kp_thread, {})", id.0, operands.join(", ")),
        Op::Print => format!("__builtin_printf((const char *){})", operands.join(", ")),
        _ => return None,
    })
}

/// `is_private` is C++ for whether no other processor can reach the address, so that no lock is needed.
pub fn atomic(atomic: Atomic, ty: Ty, bytes: u8, is_private: &str, operands: &[String]) -> String {
    let stored = stored_name(ty, bytes);
    let name = match atomic {
        Atomic::Update(op) => format!("{op:?}"),
        _ => format!("{atomic:?}"),
    };
    let values: String = operands[1..].iter().map(|operand| format!(", ({stored}){operand}")).collect();
    format!("kp::atomic(kp::{name}(), {is_private}, ({stored} *)({}){values})", operands[0])
}
