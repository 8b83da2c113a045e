//! Statements. Every loop is short, and every variable reaches `sum` before its scope ends.

use super::expression::Value;
use super::{Generator, Shape};

impl Generator {
    /// `count` statements, which nest at most `depth` deep.
    pub fn block(&mut self, count: usize, depth: u32, is_in_loop: bool) -> String {
        let outer = self.variables.len();
        let mut text: String = (0..count).map(|_| self.statement(depth, is_in_loop)).collect();
        let observed = if count > 2 { 0 } else { outer };
        for variable in &self.variables[observed..] {
            text += &self.observe(&variable.name, &variable.shape);
        }
        self.variables.truncate(outer);
        text
    }

    fn observe(&self, name: &str, shape: &Shape) -> String {
        match shape {
            Shape::Scalar(_) => format!("sum = sum * 1000003 + {name};\n"),
            Shape::Array(..) => format!("for (auto element : {name}) sum = sum * 1000003 + element;\n"),
            Shape::Record => {
                self.fields.iter().map(|it| self.observe(&format!("{name}.{}", it.name), &it.shape)).collect()
            }
        }
    }

    fn statement(&mut self, depth: u32, is_in_loop: bool) -> String {
        let (value, ty) = (self.expression(3).text, self.ty());
        let inner = |this: &mut Self, is_in_loop| this.block(2, depth - 1, is_in_loop);
        match self.rng.u8(..if depth == 0 { 13 } else { 19 }) {
            0..=3 => self.assignment(),
            4 | 5 => format!("sum = sum * 31 + {value};\n"),
            6 => format!("{} {} = {value};\n", ty.name, self.declare(Shape::Scalar(ty), true)),
            7 => {
                let shapes = [Shape::Array(ty, self.rng.usize(1..5)), Shape::Record];
                let shape = self.pick(&shapes);
                self.aggregate(shape)
            }
            8 => {
                let target = self.place(true);
                format!("auto &{} = {};\n", self.declare(Shape::Scalar(target.ty), true), target.text)
            }
            9 => format!("blend({}, {value});\n", self.place(true).text),
            10 => match (self.record_in_scope(true), self.record_in_scope(false)) {
                (Some(to), Some(from)) => format!("{to} = {from};\nsum ^= {to}.step();\n"),
                _ => self.assignment(),
            },
            11 if is_in_loop => format!("if ({value} & 1) {};\n", self.pick(&["break", "continue"])),
            11 | 12 => self.writing_call(&value).unwrap_or_else(|| self.assignment()),
            13 | 14 => {
                format!(
                    "if ({value} & 1) {{\n{}}} else {{\n{}}}\n",
                    inner(self, is_in_loop),
                    inner(self, is_in_loop)
                )
            }
            15 => {
                let cases = ["case 0", "default", "case -1", "case 2"].map(|label| {
                    format!(
                        "{label}: {{\n{}}}\n{}",
                        self.block(1, 0, is_in_loop),
                        self.pick(&["", "break;\n"])
                    )
                });
                format!("switch ((int){value} % 3) {{\n{}}}\n", cases.concat())
            }
            kind => {
                let ty = if ty.bits == 1 { ty.promoted() } else { ty };
                let (ty, i) = (ty.name, self.declare(Shape::Scalar(ty), false));
                let body = inner(self, true);
                self.variables.pop();
                match kind {
                    16 => format!("for ({ty} {i} = {value} & 3; {i} < 4; ++{i}) {{\n{body}}}\n"),
                    17 => format!("{ty} {i} = {value} & 3;\nwhile ({i}-- > 0) {{\n{body}}}\n"),
                    _ => format!("{ty} {i} = {value} & 3;\ndo {{\n{body}}} while (++{i} < 3);\n"),
                }
            }
        }
    }

    pub fn assignment(&mut self) -> String {
        let (target, value) = (self.place(true), self.expression(2));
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
            _ => format!("S {name} = {values};\n"),
        }
    }

    fn initializer(&mut self, shape: &Shape) -> String {
        let parts = match shape {
            Shape::Scalar(ty) => return format!("({}){}", ty.name, self.expression(1).text),
            Shape::Array(ty, length) => vec![Shape::Scalar(*ty); self.rng.usize(..=*length)],
            Shape::Record => self.fields.iter().map(|field| field.shape.clone()).collect(),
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
