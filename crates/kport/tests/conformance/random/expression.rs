//! Expressions with no side effects. Each knows a bound on its value, so that signed arithmetic never overflows.

use super::{Generator, Helper, Shape, Variable};

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub name: &'static str,
    pub bits: u32,
    pub is_signed: bool,
}

const fn ty(name: &'static str, bits: u32, is_signed: bool) -> Type {
    Type { name, bits, is_signed }
}

pub const TYPES: [Type; 12] = [
    Type::BOOL,
    ty("char", 8, true),
    ty("signed char", 8, true),
    ty("unsigned char", 8, false),
    ty("short", 16, true),
    ty("unsigned short", 16, false),
    Type::INT,
    Type::UNSIGNED,
    Type::LONG,
    Type::UNSIGNED_LONG,
    ty("long long", 64, true),
    ty("unsigned long long", 64, false),
];

pub const AXES: [&str; 4] = ["x", "y", "z", "w"];

const LITERALS: [(&str, Type, u32); 14] = [
    ("0", Type::INT, 1),
    ("true", Type::BOOL, 1),
    ("'\\377'", TYPES[1], 8),
    ("(-1)", Type::INT, 1),
    ("0377", Type::INT, 8),
    ("65535", Type::INT, 16),
    ("2147483647", Type::INT, 31),
    ("(-2147483647 - 1)", Type::INT, 32),
    ("0x80000000", Type::UNSIGNED, 32),
    ("3u", Type::UNSIGNED, 2),
    ("4294967295", Type::LONG, 32),
    ("(-5ll)", Type::LONG, 3),
    ("0xffffffffffffffff", Type::UNSIGNED_LONG, 64),
    ("sizeof(short)", Type::UNSIGNED_LONG, 2),
];

impl Type {
    const BOOL: Type = ty("bool", 1, false);
    pub const INT: Type = ty("int", 32, true);
    pub const UNSIGNED: Type = ty("unsigned", 32, false);
    const LONG: Type = ty("long", 64, true);
    const UNSIGNED_LONG: Type = ty("unsigned long", 64, false);

    pub fn promoted(self) -> Type {
        if self.bits < 32 { Type::INT } else { self }
    }

    fn common(self, other: Type) -> Type {
        std::cmp::max_by_key(self.promoted(), other.promoted(), |ty| (ty.bits, !ty.is_signed))
    }
}

pub struct Value {
    pub text: String,
    pub ty: Type,
    /// Its magnitude is below two to this power.
    bits: u32,
}

impl Value {
    pub fn any(text: String, ty: Type) -> Self {
        Value { text, ty, bits: ty.bits }
    }

    fn cast(&self, ty: Type) -> Self {
        Value::any(format!("(({}){})", ty.name, self.text), ty)
    }

    /// `None` if it could overflow.
    pub fn arithmetic(&self, op: &str, right: &Value) -> Option<Self> {
        let ty = self.ty.common(right.ty);
        let bits = if op == "*" { self.bits + right.bits } else { self.bits.max(right.bits) + 1 };
        let text = format!("({} {op} {})", self.text, right.text);
        if ty.is_signed {
            (bits < ty.bits).then_some(Value { text, ty, bits })
        } else {
            Some(Value::any(text, ty))
        }
    }
}

impl Generator {
    pub fn expression(&mut self, depth: u32) -> Value {
        if depth == 0 {
            return self.leaf();
        }
        let below = self.rng.u32(depth / 2..depth);
        let (left, right) = (self.expression(depth - 1), self.expression(below));
        let (a, b, common, promoted) =
            (&left.text, &right.text, left.ty.common(right.ty), left.ty.promoted());
        match self.rng.u8(..19) {
            0..=3 => {
                let (op, narrow) = (self.pick(&["+", "-", "*"]), self.pick(&TYPES[1..6]));
                (left.arithmetic(op, &right))
                    .or_else(|| left.cast(narrow).arithmetic(op, &right))
                    .or_else(|| left.cast(narrow).arithmetic(op, &right.cast(TYPES[2])))
                    .expect("16 bits and 8 fit in an int")
            }
            4 | 5 => Value::any(format!("({a} {} {b})", self.pick(&["&", "|", "^", "^"])), common),
            6 => Value::any(format!("({a} {} {})", self.pick(&["/", "%"]), self.divisor(b)), common),
            7 => Value::any(format!("({a} >> ({b} & {}))", promoted.bits - 1), promoted),
            8 if promoted.is_signed => {
                let operand =
                    if left.ty.bits < 32 && !left.ty.is_signed { a } else { &format!("({a} & 0xffff)") };
                Value::any(format!("({operand} << ({b} & {}))", promoted.bits / 2 - 1), promoted)
            }
            8 => Value::any(format!("({a} << ({b} & {}))", promoted.bits - 1), promoted),
            9 => {
                let op = self.pick(&["<", "<=", ">", ">=", "==", "!=", "&&", "||"]);
                Value::any(format!("({a} {op} {b})"), Type::BOOL)
            }
            10 => left.cast(self.ty()),
            11 => {
                let ty = self.ty();
                Value::any(format!("static_cast<{}>({a})", ty.name), ty)
            }
            12 => match self.rng.u8(..3) {
                0 => Value::any(format!("(!{a})"), Type::BOOL),
                1 if !promoted.is_signed || left.bits < promoted.bits => {
                    Value::any(format!("(-{a})"), promoted)
                }
                _ => Value::any(format!("(~{a})"), promoted),
            },
            // Two operands of one narrow type give that type, which behaves as its promotion does.
            13 => Value::any(format!("({} & 1 ? {a} : {b})", self.expression(below).text), common),
            _ if self.variables.is_empty() => left,
            14 => Value::any(format!("mix({a}, {b})"), left.ty),
            15 => self.constant(),
            16 => match self.pick(&["min", "max", "__umulhi", "__popc"]) {
                "__popc" => Value { text: format!("__popc((unsigned){a})"), ty: Type::INT, bits: 6 },
                name => Value::any(format!("{name}((unsigned){a}, (unsigned){b})"), Type::UNSIGNED),
            },
            _ => {
                let pure: Vec<_> = self.helpers.iter().filter(|helper| helper.is_pure).cloned().collect();
                if pure.is_empty() || self.rng.u8(..4) > 0 {
                    return left;
                }
                let helper = self.pick(&pure);
                self.call(&helper, a, b).unwrap_or(right)
            }
        }
    }

    /// Neither 0 nor -1, in the promoted type of `of`.
    pub fn divisor(&mut self, of: &str) -> String {
        if self.rng.bool() { format!("(({of} & 63) + 1)") } else { format!("(-2 - ({of} & 7))") }
    }

    /// `None` if no struct is in scope to pass.
    pub fn call(&mut self, helper: &Helper, value: &str, reference: &str) -> Option<Value> {
        let record = self.record_in_scope(!helper.is_pure)?;
        let text = format!("{}<{}>({value}, {reference}, {record})", helper.name, self.rng.i8(-1..2));
        Some(Value::any(text, helper.types[0]))
    }

    pub fn record_in_scope(&mut self, is_written: bool) -> Option<String> {
        let suits = |it: &&Variable| {
            matches!(it.shape, Shape::Record | Shape::Records(_)) && (it.is_mutable || !is_written)
        };
        let records: Vec<_> = self.variables.iter().filter(suits).cloned().collect();
        Some(match self.rng.choice(records)? {
            Variable { name, shape: Shape::Records(length), .. } => self.element(&name, length),
            record => record.name,
        })
    }

    fn element(&mut self, array: &str, length: usize) -> String {
        let index = if self.rng.u8(..5) < 2 { self.leaf().text } else { self.rng.u8(..).to_string() };
        let index = format!("(unsigned){index} % {length}");
        self.pick(&[format!("{array}[{index}]"), format!("(*({array} + {index}))")])
    }

    /// It is cast, because GCC 12 promotes an unsigned bit-field wrongly inside a template.
    fn bit_field(&mut self) -> Option<Value> {
        let (field, bits) = self.rng.choice(&self.bit_fields)?.clone();
        Some(Value { text: format!("((int){}.{field})", self.record_in_scope(false)?), ty: Type::INT, bits })
    }

    /// Computed by the translator itself, as a template's argument.
    fn constant(&mut self) -> Value {
        let variables = std::mem::take(&mut self.variables);
        let value = self.expression(3).text;
        self.variables = variables;
        Value::any(format!("folded<(long long){value}>()"), Type::LONG)
    }

    fn leaf(&mut self) -> Value {
        if !self.variables.is_empty() && self.rng.u8(..5) > 0 {
            let bit_field = if self.rng.u8(..6) == 0 { self.bit_field() } else { None };
            return bit_field.unwrap_or_else(|| self.place(false));
        }
        let (text, ty, bits) = self.pick(&LITERALS);
        let small = Value { text: self.rng.u8(..).to_string(), ty: Type::INT, bits: 8 };
        if self.rng.bool() { small } else { Value { text: text.into(), ty, bits } }
    }

    /// A variable, an element or a field.
    pub fn place(&mut self, is_written: bool) -> Value {
        let choices: Vec<_> =
            self.variables.iter().filter(|it| it.is_mutable || !is_written).cloned().collect();
        let Variable { mut name, mut shape, .. } = self.pick(&choices);
        loop {
            match shape {
                Shape::Scalar(ty) => return Value::any(name, ty),
                Shape::Array(ty, length) => return Value::any(self.element(&name, length), ty),
                Shape::Row(length) => return Value::any(self.element(&name, length), Type::UNSIGNED),
                Shape::Vector(ty, length) => {
                    return Value::any(format!("{name}.{}", self.pick(&AXES[..length])), ty);
                }
                Shape::Records(length) => (name, shape) = (self.element(&name, length), Shape::Record),
                Shape::Record => {
                    let field = self.pick(&self.fields.clone());
                    (name, shape) = (format!("{name}.{}", field.name), field.shape);
                }
            }
        }
    }

    /// An expression of `a` and `b` that is defined whatever their types.
    pub fn generic(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.pick(&["a", "b", "a", "b", "(T)b", "(U)a", "(int)sizeof(a ^ b)", "T(-1)"]).into();
        }
        let (left, right) = (self.generic(depth - 1), self.generic(depth - 1));
        match self.rng.u8(..5) {
            0 => format!("({left} < {right} ? ~a : b)"),
            1 => format!("({left} / 4 - {right} % 7)"),
            2 => format!("({left} >> ({right} & 15))"),
            _ => format!("({left} ^ {right})"),
        }
    }
}
