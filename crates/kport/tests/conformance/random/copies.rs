//! Statements that copy structs and bytes, write bit-fields, and choose pointers.

use super::expression::{TYPES, Type, Value};
use super::{Generator, Shape};

impl Generator {
    pub fn copy(&mut self) -> Option<String> {
        let (target, value) = (self.place(true), self.value());
        let (a, size) = (&target.text, target.ty.bits / 8);
        Some(match self.rng.u8(..14) {
            0 => {
                let shape = self.pick(&[Shape::Record, Shape::Records(2)]);
                self.aggregate(shape)
            }
            1 => {
                let vectors = [(TYPES[3], 4), (TYPES[4], 2), (Type::UNSIGNED, 3)];
                let (ty, length) = self.pick(&vectors);
                self.aggregate(Shape::Vector(ty, length))
            }
            2..=6 => return self.copy_record(&value),
            7 | 8 => {
                let (record, (field, _)) =
                    (self.record_in_scope(true)?, self.rng.choice(&self.bit_fields)?.clone());
                let changes = [
                    format!(" = {value}"),
                    format!(" ^= {value}"),
                    format!(" += {value} & 255"),
                    "++".into(),
                ];
                format!("{record}.{field}{};\n", self.pick(&changes))
            }
            9 => {
                let other = self.place_of(target.ty)?;
                let (test, pointer) = (self.expression(1).text, self.name("p"));
                format!(
                    "{{\nauto *{pointer} = {test} & 1 ? &{a} : &{};\n*{pointer} ^= {value};\n}}\n",
                    other.text
                )
            }
            10 => format!("exchange({a}, {});\n", self.place_of(target.ty)?.text),
            // The bytes of a `bool` cannot hold every value.
            _ if size == 0 => return None,
            11 => {
                let byte = format!("((unsigned char *)&{a})[(unsigned){} % {size}]", self.expression(0).text);
                self.pick(&[format!("sum += {byte};\n"), format!("{byte} ^= {value};\n")])
            }
            _ => {
                let ty = self.pick(&TYPES[1..]);
                let bytes =
                    if ty.bits <= target.ty.bits { format!("sizeof({})", ty.name) } else { size.to_string() };
                let name = self.declare(Shape::Scalar(ty), true);
                let (to, from) = if self.rng.bool() { (&name, a) } else { (a, &name) };
                format!("{} {name} = {value};\nmemcpy(&{to}, &{from}, {bytes});\n", ty.name)
            }
        })
    }

    fn copy_record(&mut self, value: &str) -> Option<String> {
        let (a, b) = (self.record_in_scope(true)?, self.record_in_scope(true)?);
        Some(match self.rng.u8(..5) {
            0 => format!("{{\nS &a = {a}, &b = {b};\nS kept = a;\na = b;\nb = kept;\n}}\n"),
            1 => format!("exchange({a}, {b});\n"),
            2 => format!("{a} = either({value} & 1, {a}, {b});\n"),
            3 => format!(
                "{{\nS kept;\nmemcpy(&kept, &{b}, sizeof kept);\nsum ^= kept.step();\nmemcpy(&{a}, &kept, sizeof(S));\n}}\n"
            ),
            _ => {
                let copy = self.declare(Shape::Record, true);
                format!("S {copy} = {a};\nsum ^= {copy}.step();\nexchange({copy}, {a});\n")
            }
        })
    }

    /// A place of this type that may be written, if a few tries find one.
    fn place_of(&mut self, ty: Type) -> Option<Value> {
        (0..8).map(|_| self.place(true)).find(|place| place.ty == ty)
    }
}
