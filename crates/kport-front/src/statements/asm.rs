//! Inline PTX. Common one-liners become built-in functions; the rest is for NVIDIA's compiler alone.

use kport_ir::{Asm, Scalar, Stmt};

use crate::expressions::value::{Category, Value};
use crate::*;

impl Front<'_> {
    pub(crate) fn asm(&mut self, written: &ast::Asm, at: At) -> Result<Stmt> {
        let mut asm = Asm {
            text: written.text.clone(),
            volatile: written.volatile,
            outputs: Vec::new(),
            inputs: Vec::new(),
            clobbers: written.clobbers.clone(),
            at,
        };
        for (constraint, operand) in &written.outputs {
            let target = self.value(operand)?;
            if target.category != Category::Lvalue || target.bits.is_some() {
                return fail(operand.at, "the output of `asm` must be a variable");
            }
            asm.outputs.push((constraint.clone(), self.c_lvalue(target.expr)?));
        }
        for (constraint, operand) in &written.inputs {
            let value = self.value(operand).and_then(|value| self.decay(value))?;
            asm.inputs
                .push((constraint.clone(), if constraint == "n" { self.c_constant(value)? } else { value }));
        }
        if self.unit.is_builtin(at) || self.unit.is_opencl {
            return Ok(Stmt::Asm(Box::new(asm)));
        }
        let instructions = without_comments(&asm.text);
        if instructions.trim().is_empty() {
            return Ok(Stmt::Block(Vec::new()));
        }
        if let Some(call) = self.portable_instruction(&instructions, &asm)? {
            return Ok(Stmt::Expr(call));
        }
        let opcode = instructions
            .split(|c: char| c.is_whitespace() || ";{}".contains(c))
            .find(|word| word.contains('.') && !word.starts_with('.'));
        let name = opcode
            .unwrap_or(instructions.trim())
            .chars()
            .filter(|c| !c.is_control() && !"\"\\".contains(*c))
            .take(60)
            .collect::<String>();
        let warning = Diagnostic::new(
            at,
            format!(
                "the PTX `{name}` has no OpenCL equivalent, so the output builds on NVIDIA's driver alone"
            ),
        );
        self.warn(*warning.help("write it in C, or guard it with `#ifndef __KPORT__`"));
        Ok(Stmt::IfPtx {
            with: vec![Stmt::Asm(Box::new(asm))],
            without: vec![Stmt::Refusal(symbol(format!(
                "the PTX instruction {name} needs an NVIDIA device"
            )))],
        })
    }

    /// `opcode.types d, a, b;` as a call of the prelude's `__ptx_opcode_types`, if there is one.
    fn portable_instruction(&mut self, text: &str, asm: &Asm) -> Result<Option<Expr>> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || ";{}".contains(c));
        let (opcode, operands) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let mut operands: Vec<_> =
            operands.split(',').map(str::trim).filter(|operand| !operand.is_empty()).collect();
        let mut name = opcode.to_owned();
        if let ["%0", register] = operands[..]
            && opcode.starts_with("mov.")
            && register.trim_start_matches('%').starts_with(char::is_alphabetic)
        {
            (name, operands) = (register.trim_start_matches('%').to_owned(), vec!["%0"]);
        }
        let name = format!("__ptx_{}", name.replace('.', "_"));
        let has_result = asm.outputs.len() == 1 && operands.first() == Some(&"%0");
        let function =
            self.own_entries(ScopeId::ROOT, symbol(&name)).first().map(|(_, entity)| entity.clone());
        let Some(Entity::Function(function)) =
            function.filter(|_| !text.contains(';') && (has_result || asm.outputs.is_empty()))
        else {
            return Ok(None);
        };
        let parameters = self.parameter_types(&function, function.scope)?;
        let arguments: Option<Vec<_>> = operands[usize::from(has_result)..]
            .iter()
            .map(|operand| instruction_operand(operand, asm))
            .collect();
        let Some(arguments) = arguments.filter(|arguments| arguments.len() == parameters.len()) else {
            return Ok(None);
        };
        // PTX registers have no types, but a conversion here would change the bits.
        let keeps_bits = |from: &Type, to: &Type| from.scalar().is_some() && from.is_float() == to.is_float();
        if !arguments.iter().zip(&parameters).all(|(argument, (ty, _))| keeps_bits(&argument.ty, ty)) {
            return Ok(None);
        }
        let result = self.call_builtin(&name, arguments, asm.at)?;
        let Some((_, target)) = asm.outputs.first() else { return Ok(Some(result.expr)) };
        if !keeps_bits(&target.ty, result.ty()) {
            return Ok(None);
        }
        Ok(Some(self.assignment(None, Value::lvalue(target.clone()), result.into(), asm.at)?.expr))
    }
}

fn without_comments(text: &str) -> String {
    let Some(start) = text.find("//").into_iter().chain(text.find("/*")).min() else { return text.into() };
    let (code, comment) = text.split_at(start);
    let end = if comment.starts_with("//") { "\n" } else { "*/" };
    format!("{code} {}", without_comments(comment[2..].split_once(end).map_or("", |(_, rest)| rest)))
}

fn instruction_operand(text: &str, asm: &Asm) -> Option<Expr> {
    match text.strip_prefix('%') {
        Some(index) => {
            asm.outputs.iter().chain(&asm.inputs).nth(index.parse().ok()?).map(|(_, operand)| operand.clone())
        }
        None if text.starts_with('-') => Some(Expr::integer(text.parse::<i32>().ok()?, Scalar::Int, asm.at)),
        None => literal::number(symbol(text), asm.at).ok(),
    }
}
