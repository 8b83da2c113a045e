//! Gives inline PTX a meaning on every device, if each of its instructions has one.
//!
//! An instruction is a call of a function in `ptx.h`. For `add.cc.u32 d, a, b;` that is `__ptx_add_cc_u32`, or else the
//! template `__ptx_add_cc` with the last type as its argument. Registers have no types, so each operand keeps its bits
//! on its way to a parameter. Loads, stores and `mov` with braces are lowered here, since they take lists.

use kport_ir::{Asm, BinaryOp, Scalar, Stmt};

use crate::expressions::overload::Candidate;
use crate::expressions::value::Value;
use crate::*;

/// Where memory is, how it is cached and who sees it. Only `shared` and the orders matter here.
#[rustfmt::skip]
const MEMORY_MODIFIERS: [&str; 23] = [
    "global", "shared", "shared::cta", "const", "local", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "weak", "volatile",
    "relaxed", "acquire", "release", "acq_rel", "sc", "cta", "gpu", "sys",
];

struct Instruction<'a> {
    /// The predicate after `@`.
    guard: Option<&'a str>,
    /// The opcode and its modifiers.
    words: Vec<&'a str>,
    operands: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    fn read(text: &'a str) -> Self {
        let first_word = |text: &'a str| {
            text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
        };
        let (guard, text) =
            text.strip_prefix('@').map(first_word).map_or((None, text), |(guard, rest)| (Some(guard), rest));
        let (opcode, rest) = first_word(text);
        let mut depth = 0;
        let operands = rest.split(|letter| {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            letter == ',' && depth == 0
        });
        let operands = operands.map(str::trim).filter(|operand| !operand.is_empty()).collect();
        Instruction { guard, words: opcode.split('.').collect(), operands }
    }

    fn has(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(word))
    }

    fn is_shared(&self) -> bool {
        self.has(&["shared", "shared::cta"])
    }

    fn last_type(&self) -> Option<Scalar> {
        register_type(self.words.last()?)
    }
}

fn register_type(word: &str) -> Option<Scalar> {
    Some(match word {
        "pred" => Scalar::Bool,
        "s8" => Scalar::SignedChar,
        "u8" | "b8" => Scalar::UChar,
        "s16" => Scalar::Short,
        "u16" | "b16" | "f16" | "bf16" => Scalar::UShort,
        "s32" => Scalar::Int,
        "u32" | "b32" | "f16x2" | "bf16x2" => Scalar::UInt,
        "s64" => Scalar::LongLong,
        "u64" | "b64" => Scalar::ULongLong,
        "f32" => Scalar::Float,
        "f64" => Scalar::Double,
        _ => return None,
    })
}

/// The elements of `{a, b}`, or the operand alone.
fn elements(operand: &str) -> Vec<&str> {
    operand.trim_matches(['{', '}']).split(',').map(str::trim).collect()
}

struct Registers<'a> {
    /// The operands by their numbers, and those that `.reg` declares by their names.
    named: HashMap<String, Expr>,
    asm: &'a Asm,
}

impl Front<'_> {
    /// `None` if an instruction has no portable meaning.
    pub(crate) fn portable_ptx(&mut self, text: &str, asm: &Asm) -> Result<Option<Stmt>> {
        let statements = text.split(';').map(|statement| {
            statement.trim_start_matches(|letter: char| letter.is_whitespace() || "{}".contains(letter))
        });
        let instructions: Vec<_> = statements
            .filter(|text| !text.is_empty())
            .map(|text| Instruction::read(text.trim_end()))
            .collect();
        // An output may be written before the last instruction has read its inputs.
        let copies_inputs = instructions.len() > 1
            || text.contains('|')
            || instructions
                .iter()
                .any(|only| only.operands.first().is_some_and(|first| first.starts_with('{')));
        let (mut registers, mut steps) = (Registers { named: HashMap::new(), asm }, Vec::new());
        for (index, (constraint, operand)) in asm.outputs.iter().chain(&asm.inputs).enumerate() {
            let mut operand = operand.clone();
            if index < asm.outputs.len() && (copies_inputs || constraint.contains('+')) {
                let (before, repeatable) = self.stabilize(operand)?;
                steps.extend(before);
                operand = repeatable;
            } else if index >= asm.outputs.len()
                && constraint != "n"
                && (copies_inputs || text.matches(&format!("%{index}")).count() > 1)
            {
                let copy = self.temporary(&operand.ty, asm.at);
                steps.push(copy.clone().assign(std::mem::replace(&mut operand, copy)));
            }
            registers.named.insert(format!("%{index}"), operand);
        }
        let mut block: Vec<_> = steps.into_iter().map(Stmt::Expr).collect();
        for instruction in &instructions {
            let Some(steps) = viable(self.instruction(instruction, &mut registers))? else { return Ok(None) };
            let steps = steps.into_iter().map(Stmt::Expr);
            match instruction.guard.map(|guard| self.read_operand(guard, &Scalar::Bool.into(), &registers)) {
                Some(Ok(guard)) => block.push(Stmt::If(guard, steps.collect(), Vec::new())),
                Some(Err(_)) => return Ok(None),
                None => block.extend(steps),
            }
        }
        // The carry flag and the addresses of shared memory are the hardware's own on NVIDIA.
        let is_native = |one: &Instruction| one.is_shared() || one.has(&["cc", "addc", "subc", "madc", "cp"]);
        Ok(Some(match block.len() {
            _ if instructions.iter().any(is_native) => {
                Stmt::IfPtx { with: vec![Stmt::Asm(Box::new(asm.clone()))], without: block }
            }
            1 => block.remove(0),
            _ => Stmt::Block(block),
        }))
    }

    fn instruction(&mut self, instruction: &Instruction, registers: &mut Registers) -> Result<Vec<Expr>> {
        let at = registers.asm.at;
        let mut steps = match (instruction.words[0], &instruction.operands[..]) {
            ("", _) => return self.declare_registers(instruction, registers).map(|()| Vec::new()),
            ("ld" | "ldu", [to, address]) => self.transfer(instruction, to, address, registers)?,
            ("st", [address, from]) => self.transfer(instruction, from, address, registers)?,
            ("mov", [to, from]) if to.starts_with('{') || from.starts_with('{') => {
                self.move_parts(instruction, to, from, registers)?
            }
            ("mov", [to, from]) if from.starts_with('%') && !registers.named.contains_key(*from) => {
                let name = format!("__ptx_{}", from.trim_start_matches('%').replace('.', "_"));
                let value = self.call_builtin(&name, Vec::new(), at)?.expr;
                vec![self.write_operand(to, value, registers)?]
            }
            _ => self.instruction_call(instruction, registers)?,
        };
        for (orders, place) in [(["release", "acq_rel"], 0), (["acquire", "acq_rel"], usize::MAX)] {
            if instruction.has(&orders) && instruction.words[0] != "fence" {
                steps
                    .insert(place.min(steps.len()), self.call_builtin("__threadfence", Vec::new(), at)?.expr);
            }
        }
        Ok(steps)
    }

    /// `.reg .b32 a, b;` and `.reg .pred p<2>;`
    fn declare_registers(&mut self, declaration: &Instruction, registers: &mut Registers) -> Result<()> {
        let (text, at) =
            ([declaration.words.join(" "), declaration.operands.join(" ")].join(" "), registers.asm.at);
        let words: Vec<_> = text.split_whitespace().map(|word| word.trim_start_matches('.')).collect();
        let ["reg", ty, names @ ..] = &words[..] else { return fail(at, "expected `.reg`") };
        let ty = register_type(ty).ok_or_else(|| Diagnostic::new(at, "expected a register's type"))?;
        for name in names {
            let numbered = name
                .split_once('<')
                .and_then(|(stem, count)| Some((stem, count.trim_end_matches('>').parse::<u8>().ok()?)));
            let names = numbered.map_or_else(
                || vec![name.to_string()],
                |(stem, count)| (0..count).map(|index| format!("{stem}{index}")).collect(),
            );
            for name in names {
                if registers.named.insert(name, self.temporary(&ty.into(), at)).is_some() {
                    return fail(at, "a register is declared twice");
                }
            }
        }
        Ok(())
    }

    /// A load or a store of one value, or of a vector's.
    fn transfer(
        &mut self,
        instruction: &Instruction,
        values: &str,
        address: &str,
        registers: &Registers,
    ) -> Result<Vec<Expr>> {
        let (at, values) = (registers.asm.at, elements(values));
        let is_known = |word: &&str| {
            MEMORY_MODIFIERS.contains(word) || word.starts_with('L') || matches!(*word, "v2" | "v4")
        };
        let modifiers = instruction.words.get(1..instruction.words.len() - 1).unwrap_or_default();
        let Some(scalar) = instruction.last_type().filter(|_| modifiers.iter().all(is_known)) else {
            return fail(at, "this kind of load or store is not known");
        };
        let is_volatile = instruction.has(&["volatile", "relaxed", "acquire", "release", "cg", "cv"])
            && !instruction.has(&["nc"]);
        let ty = Type::from(scalar).qualified(kport_ir::Qualifiers { is_volatile, ..Default::default() });
        let (mut pointer, mut steps) =
            (self.read_address(instruction, address, &ty.pointer(), registers)?, Vec::new());
        if values.len() > 1 {
            let held = self.temporary(&pointer.ty, at);
            steps.push(held.clone().assign(std::mem::replace(&mut pointer, held)));
        }
        for (index, value) in (0..).zip(values) {
            let element = pointer.clone().index(Expr::integer(index, Scalar::Int, at));
            steps.push(match instruction.words[0] {
                "st" => element.assign(self.read_operand(value, &scalar.into(), registers)?),
                _ => self.write_operand(value, element, registers)?,
            });
        }
        Ok(steps)
    }

    /// Packs registers into one, or unpacks it.
    fn move_parts(
        &mut self,
        instruction: &Instruction,
        to: &str,
        from: &str,
        registers: &Registers,
    ) -> Result<Vec<Expr>> {
        let (at, parts) = (registers.asm.at, elements(if to.starts_with('{') { to } else { from }));
        let whole = instruction.last_type().and_then(|whole| Scalar::unsigned_of_size(whole.size()));
        let Some((whole, part)) = whole
            .and_then(|whole| Some((whole, Scalar::unsigned_of_size(whole.size() / parts.len() as u64)?)))
        else {
            return fail(at, "these parts do not make up a register");
        };
        let (wide, mut steps) = (whole.promoted(), Vec::new());
        let mut packed = Expr::integer(0, wide, at);
        for (index, name) in (0..).zip(parts) {
            let shift = Expr::integer(index * part.bits(), Scalar::Int, at);
            if to.starts_with('{') {
                let bits = self.read_operand(from, &whole.into(), registers)?.cast(wide);
                steps.push(self.write_operand(
                    name,
                    bits.binary(BinaryOp::ShiftRight, shift).cast(part),
                    registers,
                )?);
            } else {
                let bits = self.read_operand(name, &part.into(), registers)?.cast(wide);
                packed = packed.binary(BinaryOp::BitOr, bits.binary(BinaryOp::ShiftLeft, shift));
            }
        }
        if steps.is_empty() {
            steps.push(self.write_operand(to, packed.cast(whole), registers)?);
        }
        Ok(steps)
    }

    fn instruction_call(&mut self, instruction: &Instruction, registers: &Registers) -> Result<Vec<Expr>> {
        let mut words = instruction.words.clone();
        if matches!(words[0], "atom" | "red" | "cp" | "prefetch" | "fence") {
            words.retain(|word| !MEMORY_MODIFIERS.contains(word) && !word.starts_with('L'));
        }
        let function = self.ptx_function(&words, registers.asm.at)?;
        let has_result = !self.written_result_type(&function)?.is_void();
        let (to, operands) = match instruction.operands.split_first() {
            Some((to, operands)) if has_result => (*to, operands),
            _ => ("_", &instruction.operands[..]),
        };
        // The predicate after `|` has a function of its own.
        let mut calls = vec![(function, to)];
        if let Some((value, predicate)) = to.split_once('|') {
            let name = format!("{}_p", words[0]);
            calls[0].1 = value.trim();
            calls.insert(
                0,
                (
                    self.ptx_function(&[&[name.as_str()], &words[1..]].concat(), registers.asm.at)?,
                    predicate.trim(),
                ),
            );
        }
        let mut steps = Vec::new();
        for (function, to) in calls {
            let is_given = |(_, written): &(Type, usize)| {
                function.callable.declaration.signature.parameters[*written].default.is_none()
            };
            if operands.len() > function.parameters.len()
                || function.parameters[operands.len()..].iter().any(is_given)
            {
                return fail(registers.asm.at, "this instruction has other operands");
            }
            let mut arguments = Vec::new();
            for (index, (operand, (ty, _))) in operands.iter().zip(&function.parameters).enumerate() {
                let is_source_of_copy = words[0] == "cp" && index == 1;
                let plain = Instruction { guard: None, words: Vec::new(), operands: Vec::new() };
                arguments.push(
                    Value::prvalue(match operand.starts_with('[') {
                        true => self.read_address(
                            if is_source_of_copy { &plain } else { instruction },
                            operand,
                            ty,
                            registers,
                        )?,
                        // A predicate in place of a size means the opposite.
                        false
                            if registers.named.get(*operand).is_some_and(|it| it.ty.is_bool())
                                && words[0] == "cp" =>
                        {
                            return fail(registers.asm.at, "this copy has a predicate");
                        }
                        false => self.read_operand(operand, ty, registers)?,
                    })
                    .into(),
                );
            }
            let result = self.call(&function, None, arguments, registers.asm.at)?.expr;
            steps.push(self.write_operand(to, result, registers)?);
        }
        Ok(steps)
    }

    fn ptx_function(&mut self, words: &[&str], at: At) -> Result<Candidate> {
        let generic = words.split_last().and_then(|(last, rest)| {
            Some((rest, vec![Argument::Type(register_type(last).filter(|_| !last.contains("f16"))?.into())]))
        });
        for (words, arguments) in
            [(words, None)].into_iter().chain(generic.map(|(rest, ty)| (rest, Some(ty))))
        {
            let name = symbol(format!("__ptx_{}", words.join("_")));
            if let Some((_, Entity::Function(function))) =
                self.own_entries(ScopeId::ROOT, name).first().cloned()
                && let Some(candidate) = self.candidate(&function, arguments.as_deref(), &[])?
            {
                return Ok(candidate);
            }
        }
        fail(at, "this instruction has no portable meaning")
    }

    /// `[register + offset]`
    fn read_address(
        &mut self,
        instruction: &Instruction,
        text: &str,
        pointer: &Type,
        registers: &Registers,
    ) -> Result<Expr> {
        let (inside, at) = (text.trim_matches(['[', ']']), registers.asm.at);
        let (base, offset) =
            inside.split_once('+').map_or((inside, None), |(base, offset)| (base, Some(offset)));
        let mut address = match registers.named.get(base.trim()).cloned() {
            Some(number) if number.ty.pointee().is_none() && instruction.is_shared() => {
                self.call_builtin("__cvta_shared_to_generic", vec![number], at)?.expr
            }
            Some(address) if text.starts_with('[') && pointer.pointee().is_some() => address,
            _ => return fail(at, "expected an address"),
        };
        if let Some(offset) = offset {
            let offset = self.read_operand(offset.trim(), &Scalar::Long.into(), registers)?;
            address = address.cast(Type::from(Scalar::Char).pointer()).binary(BinaryOp::Add, offset);
        }
        Ok(address.cast(pointer.clone()))
    }

    fn read_operand(&mut self, text: &str, ty: &Type, registers: &Registers) -> Result<Expr> {
        let at = registers.asm.at;
        if let Some(negated) = text.strip_prefix('!') {
            return self.read_operand(negated.trim(), ty, registers).map(Expr::negated);
        }
        let float_bits = |prefixes: [&str; 2]| {
            u64::from_str_radix(prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))?, 16).ok()
        };
        let value = match (registers.named.get(text), float_bits(["0f", "0F"]), float_bits(["0d", "0D"])) {
            (Some(register), ..) => register.clone(),
            (_, Some(bits), _) => Expr::integer(bits, Scalar::UInt, at),
            (_, _, Some(bits)) => Expr::integer(bits, Scalar::ULongLong, at),
            _ => {
                let number = Value::prvalue(literal::number(symbol(text.trim_start_matches('-')), at)?);
                if number.ty().is_float() != ty.is_float() {
                    return fail(at, "this number is of another kind than its instruction");
                }
                let signed = if text.starts_with('-') {
                    self.unary(kport_ir::UnaryOp::Negate, number, at)?
                } else {
                    number
                };
                return self.convert(signed.into(), ty);
            }
        };
        self.with_bits_of(value, ty)
    }

    fn write_operand(&mut self, text: &str, value: Expr, registers: &Registers) -> Result<Expr> {
        let is_input = text
            .strip_prefix('%')
            .and_then(|index| index.parse::<usize>().ok())
            .is_some_and(|index| index >= registers.asm.outputs.len());
        match registers.named.get(text).filter(|_| !is_input) {
            Some(target) => Ok(target.clone().assign(self.with_bits_of(value, &target.ty.unqualified())?)),
            None if text == "_" => Ok(value),
            None => fail(value.at, "expected a register"),
        }
    }

    /// Integers are extended or cut, as a wider register's are.
    fn with_bits_of(&mut self, value: Expr, ty: &Type) -> Result<Expr> {
        let (from, at) = (value.ty.clone(), value.at);
        let reinterpret =
            match (from.scalar().filter(|_| from.is_float()), ty.scalar().filter(|_| ty.is_float())) {
                _ if from.record().is_some() || ty.record().is_some() => {
                    return fail(at, "expected a number");
                }
                (Some(own), Some(other)) if own != other => return fail(at, "these floats differ in size"),
                (Some(Scalar::Float), None) => "__float_as_uint",
                (Some(_), None) => "__double_as_longlong",
                (None, Some(Scalar::Float)) => "__uint_as_float",
                (None, Some(_)) => "__longlong_as_double",
                _ if from.pointee().is_some() != ty.pointee().is_some() => return Ok(value.cast(ty.clone())),
                _ => return Ok(convert::convert_scalar(value, ty)),
            };
        Ok(self.call_builtin(reinterpret, vec![value], at)?.expr.implicit_cast(ty.clone()))
    }
}
