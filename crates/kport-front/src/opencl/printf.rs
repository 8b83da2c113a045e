//! `printf`: vectors are printed lane by lane, and sizes are spelled as CUDA wants them.

use kport_ir::Intrinsic;

use super::*;
use kport_ir::vector::integer_of_size;

const MAX_CUDA_ARGUMENTS: usize = 32;

impl Front<'_> {
    pub(super) fn c_printf(&mut self, given: &[Expr], at: At) -> Result<Expr> {
        let Some((Expr { kind: ExprKind::String(format), .. }, values)) = given.split_first() else {
            return refuse(
                at,
                "`printf` needs its format to be a string literal",
                "write the format in the call",
            );
        };
        let (mut rest, mut values) = (&format[..], values.iter());
        let (mut rewritten, mut arguments, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
            let span = |from: usize, bytes: &[u8]| {
                from + rest[from..].iter().take_while(|byte| bytes.contains(byte)).count()
            };
            let flags_end = span(start + 1, b"-+ #0123456789.");
            let end = span(flags_end, b"v0123456789hlzjt");
            let &conversion =
                rest.get(end).ok_or_else(|| Diagnostic::new(at, "this format ends inside a `%`"))?;
            let (flags, size) = (&rest[start..flags_end], &rest[flags_end..end]);
            rewritten.extend(&rest[..start]);
            rest = &rest[end + 1..];
            if conversion == b'%' {
                rewritten.extend(b"%%");
                continue;
            }
            let value = values
                .next()
                .ok_or_else(|| Diagnostic::new(at, "this format has more conversions than arguments"))?;
            for (index, lane) in
                self.lanes_to_print(value, size.starts_with(b"v"), &mut steps)?.into_iter().enumerate()
            {
                let argument = self.printed_as(lane, conversion, size)?;
                let is_wide = argument.ty.is_integer() && self.module.size_of(&argument.ty) == 8;
                rewritten.extend((index > 0).then_some(b','));
                rewritten
                    .extend(flags.iter().chain(if is_wide { &b"ll"[..] } else { &[] }).chain([&conversion]));
                arguments.push(argument);
            }
        }
        if arguments.len() > MAX_CUDA_ARGUMENTS {
            return refuse(
                at,
                format!("CUDA's `printf` takes at most {MAX_CUDA_ARGUMENTS} values"),
                "split the call",
            );
        }
        rewritten.extend(rest);
        steps.extend(values.filter(|unused| !unused.is_pure(&self.module)).cloned());
        arguments.insert(0, self.decay(literal::string(&rewritten, self.plain_char, at))?);
        let call = self.spelled_call("printf", "printf", Scalar::Int.into(), arguments, at);
        steps.push(self.with_intrinsic(call, Intrinsic::Printf));
        // OpenCL's result is 0, and CUDA's the number of values.
        Ok(sequence(steps, Expr::integer(0, Scalar::Int, at)))
    }

    fn lanes_to_print(
        &mut self,
        value: &Expr,
        wants_vector: bool,
        steps: &mut Vec<Expr>,
    ) -> Result<Vec<Expr>> {
        match (self.vector(&value.ty), wants_vector) {
            (None, false) => Ok(vec![value.clone()]),
            (Some(shape), true) => {
                let held = self.temporary(&value.ty, value.at);
                steps.push(held.clone().assign(value.clone()));
                Ok((0..shape.width).map(|lane| held.clone().field(lane, &self.module)).collect())
            }
            _ => refuse(
                value.at,
                "this argument does not match its conversion",
                "print a vector as in `%v4hlf`",
            ),
        }
    }

    fn printed_as(&mut self, value: Expr, conversion: u8, size: &[u8]) -> Result<Expr> {
        let bytes = match size {
            [.., b'h', b'h'] => 1,
            [.., b'h'] => 2,
            [.., b'h', b'l'] => 4,
            [.., b'l' | b'z' | b'j' | b't'] => 8,
            [b'v', ..] => self.module.size_of(&value.ty),
            _ => 4,
        };
        match conversion {
            b'd' | b'i' | b'c' | b'u' | b'o' | b'x' | b'X' if value.ty.is_integer() => {
                Ok(member::widened(value, integer_of_size(bytes, !b"dic".contains(&conversion))))
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' if value.ty.is_float() => {
                Ok(if value.ty.scalar() == Some(Scalar::Half) { value.cast(Scalar::Float) } else { value })
            }
            b'p' | b's' if value.ty.pointee().is_some() => Ok(value),
            _ => refuse(
                value.at,
                format!("`%{}` cannot print a `{}`", char::from(conversion), self.describe(&value.ty)),
                "cast the argument, or change the format",
            ),
        }
    }
}
