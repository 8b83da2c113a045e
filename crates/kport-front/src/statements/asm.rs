//! Inline PTX. Common instructions get a portable meaning (`ptx.rs`); the rest is for NVIDIA's compiler alone.

use kport_ir::{Asm, Stmt};

use crate::expressions::value::Category;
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
        if let Some(portable) = self.portable_ptx(&instructions.replace("%%", "%"), &asm)? {
            return Ok(portable);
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
}

fn without_comments(text: &str) -> String {
    let Some(start) = text.find("//").into_iter().chain(text.find("/*")).min() else { return text.into() };
    let (code, comment) = text.split_at(start);
    let end = if comment.starts_with("//") { "\n" } else { "*/" };
    format!("{code} {}", without_comments(comment[2..].split_once(end).map_or("", |(_, rest)| rest)))
}
