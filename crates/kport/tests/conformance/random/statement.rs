//! Blocks, and the statements of plain arithmetic. Every variable reaches `sum` before its scope ends.

use super::expression::{AXES, Value};
use super::{Generator, Place, Shape, Topic};

impl Generator {
    pub fn block(&mut self, count: usize, place: Place) -> String {
        let outer = self.variables.len();
        let mut text: String = (0..count).map(|_| self.statement(place)).collect();
        let observed = if count > 2 { 0 } else { outer };
        for variable in &self.variables[observed..] {
            text += &self.observe(&variable.name, &variable.shape);
        }
        self.variables.truncate(outer);
        text
    }

    fn observe(&self, name: &str, shape: &Shape) -> String {
        let scalar = |name: String| format!("sum = sum * 1000003 + {name};\n");
        match *shape {
            Shape::Scalar(_) => scalar(name.into()),
            Shape::Array(..) => format!("for (auto element : {name}) {}", scalar("element".into())),
            Shape::Row(length) => (0..length).map(|index| scalar(format!("{name}[{index}]"))).collect(),
            Shape::Vector(_, length) => {
                AXES[..length].iter().map(|axis| scalar(format!("{name}.{axis}"))).collect()
            }
            Shape::Record => {
                let fields =
                    self.fields.iter().map(|it| self.observe(&format!("{name}.{}", it.name), &it.shape));
                fields
                    .chain(self.bit_fields.iter().map(|(field, _)| scalar(format!("{name}.{field}"))))
                    .collect()
            }
            Shape::Records(length) => {
                (0..length).map(|index| self.observe(&format!("{name}[{index}]"), &Shape::Record)).collect()
            }
        }
    }

    fn statement(&mut self, place: Place) -> String {
        let statement = match self.pick(self.family.topics) {
            Topic::Arithmetic => self.arithmetic(),
            Topic::Control => self.control(place),
            Topic::Copies => self.copy(),
            Topic::Barriers => self.barrier(place),
            Topic::Warps => self.warp_function(place),
            Topic::LockStep => self.lock_step(place),
        };
        statement.unwrap_or_else(|| self.assignment())
    }

    fn arithmetic(&mut self) -> Option<String> {
        let (value, ty) = (self.value(), self.ty());
        Some(match self.rng.u8(..12) {
            0..=3 => self.assignment(),
            4 | 5 => format!("sum = sum * 31 + {value};\n"),
            6 => format!("{} {} = {value};\n", ty.name, self.declare(Shape::Scalar(ty), true)),
            7 => {
                let shape = Shape::Array(ty, self.rng.usize(1..5));
                self.aggregate(shape)
            }
            8 => {
                let target = self.place(true);
                format!("auto &{} = {};\n", self.declare(Shape::Scalar(target.ty), true), target.text)
            }
            9 => format!("blend({}, {value});\n", self.place(true).text),
            10 => {
                let (to, from) = (self.record_in_scope(true)?, self.record_in_scope(false)?);
                format!("{to} = {from};\nsum ^= {to}.step();\n")
            }
            _ => self.writing_call(&value)?,
        })
    }

    pub fn assignment(&mut self) -> String {
        let (target, value) = (self.place(true), self.expression(self.family.depth.min(2)));
        let (a, b, bits) = (&target.text, &value.text, target.ty.promoted().bits);
        let wraps = target.ty.bits > 1 && (target.ty.bits < 32 || !target.ty.is_signed);
        let op = self.pick(&["+", "-", "*"]);
        match self.rng.u8(..8) {
            0..=2 if target.arithmetic(op, &value).is_some() => format!("{a} {op}= {b};\n"),
            3 if wraps => self.pick(&[format!("sum += {a}++;\n"), format!("sum += --{a};\n")]),
            4 => format!("{a} {}= {};\n", self.pick(&["/", "%"]), self.divisor(b)),
            5 if target.ty.bits >= 32 && wraps => format!("{a} <<= {b} & {};\n", bits - 1),
            5 => format!("{a} >>= {b} & {};\n", bits - 1),
            _ => format!("{a} {} {b};\n", self.pick(&["=", "^=", "^=", "|=", "&="])),
        }
    }

    /// Declares an array or a struct. The elements that its initialiser leaves out are zero.
    pub fn aggregate(&mut self, shape: Shape) -> String {
        let values = self.initializer(&shape);
        let name = self.declare(shape.clone(), true);
        match shape {
            Shape::Array(ty, length) => format!("{} {name}[{length}] = {values};\n", ty.name),
            Shape::Vector(_, length) => {
                format!("{} {name} = {values};\n", ["short2", "uint3", "uchar4"][length - 2])
            }
            Shape::Records(length) => format!("S {name}[{length}] = {values};\n"),
            _ => format!("S {name} = {values};\n"),
        }
    }

    fn initializer(&mut self, shape: &Shape) -> String {
        let parts = match shape {
            Shape::Scalar(ty) => return format!("({}){}", ty.name, self.expression(1).text),
            Shape::Array(ty, length) => vec![Shape::Scalar(*ty); self.rng.usize(..=*length)],
            Shape::Vector(ty, length) => vec![Shape::Scalar(*ty); *length],
            Shape::Record => self.fields.iter().map(|field| field.shape.clone()).collect(),
            Shape::Records(length) => vec![Shape::Record; *length],
            Shape::Row(_) => unreachable!("only the kernel's frame declares rows"),
        };
        format!("{{{}}}", parts.iter().map(|part| self.initializer(part)).collect::<Vec<_>>().join(", "))
    }

    /// Calls the helper that writes through its references.
    fn writing_call(&mut self, value: &str) -> Option<String> {
        let helper = self.helpers.iter().find(|helper| !helper.is_pure)?.clone();
        let (ty, first) = (helper.types[2], self.expression(1).text);
        self.record_in_scope(true)?;
        let name = self.declare(Shape::Scalar(ty), true);
        let Value { text: call, .. } = self.call(&helper, value, &name)?;
        Some(format!("{} {name} = {first};\nsum += {call};\n", ty.name))
    }
}
