//! Turns slots into variables, where every access is at a constant offset.
//!
//! A slot is cut at each end of each access, and each piece becomes a variable. An access that covers several
//! pieces, as happens with unions and casts, is put together from them with shifts.

use std::collections::BTreeMap;

use super::builder::Builder;
use super::code::*;

/// How the code uses a slot.
#[derive(Clone, Default)]
pub struct Usage {
    /// Its address is used for more than a load or a store.
    pub escapes: bool,
    /// The address of each access, with its size and type.
    pub accesses: Vec<(Value, u8, Ty)>,
    pub is_written: bool,
}

/// The usage of each object for which `number` gives an index below `count`.
pub fn usages(code: &Code, count: usize, number: impl Fn(Op) -> Option<usize>) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); count];
    let mut objects: Vec<_> = code.instructions.iter().map(|instruction| number(instruction.op)).collect();
    walk(&code.body, &mut |statement| {
        let result = if let Statement::Let(value) = statement { Some(*value) } else { None };
        for (position, &operand) in code.operands(statement).iter().enumerate() {
            let Some(object) = objects[operand.index()] else { continue };
            let usage = &mut usages[object];
            match result.filter(|_| position == 0).map(|value| (value, &code[value])) {
                Some((value, Instruction { op: Op::Binary(Binary::Add), .. })) => {
                    objects[value.index()] = Some(object)
                }
                Some((_, Instruction { op: Op::Load(access), ty, .. })) => {
                    usage.accesses.push((operand, access.bytes, *ty))
                }
                Some((_, Instruction { op: Op::Store(access), operands, .. })) => {
                    usage.is_written = true;
                    usage.accesses.push((operand, access.bytes, code[operands[1]].ty))
                }
                Some((_, Instruction { op: Op::ReadArgument(_), .. })) => {}
                _ => usage.escapes = true,
            }
        }
    });
    usages
}

pub fn slot_usages(code: &Code) -> Vec<Usage> {
    usages(code, code.slots.len(), |op| if let Op::Slot(slot) = op { Some(slot.index()) } else { None })
}

/// The size and the variable of each piece, by its offset.
type Pieces = BTreeMap<u64, (u64, Variable)>;

/// A piece within an access: its position and width in bits, and its variable.
type Covered = (u64, u32, Variable);

/// Gives `None` if no slot can be promoted.
pub fn run(old: &Code) -> Option<Code> {
    let mut new = Builder::replacing(old);
    (new.code.variables, new.code.labels) = (old.variables.clone(), old.labels);
    let usages = slot_usages(old);
    let pieces: Vec<_> = usages.iter().map(|usage| cut(old, usage, &mut new)).collect();
    pieces.iter().flatten().find(|pieces| !pieces.is_empty())?;
    let mut pass = Pass { old, new, pieces, values: vec![None; old.instructions.len()] };
    pass.list(&old.body);
    Some(pass.new.finish())
}

fn cut(code: &Code, usage: &Usage, new: &mut Builder) -> Option<Pieces> {
    let mut accesses = Vec::new();
    for &(address, bytes, ty) in &usage.accesses {
        let (base, offset) = code.split(address);
        matches!(code[base].op, Op::Slot(_)).then_some(())?;
        accesses.push((offset, offset.checked_add(bytes.into())?, ty));
    }
    (!usage.escapes).then_some(())?;
    let types: BTreeMap<_, _> = accesses.iter().map(|&(start, end, ty)| ((start, end), ty)).collect();
    let mut cuts: Vec<_> = accesses.iter().flat_map(|&(start, end, _)| [start, end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let pieces = cuts.windows(2).map(|ends| {
        let bytes = ends[1] - ends[0];
        let ty = types.get(&(ends[0], ends[1])).copied().unwrap_or(if bytes > 4 { Ty::I64 } else { Ty::I32 });
        (ends[0], (bytes, new.variable(ty, None)))
    });
    Some(pieces.collect())
}

struct Pass<'a> {
    old: &'a Code,
    new: Builder,
    pieces: Vec<Option<Pieces>>,
    values: Vec<Option<Value>>,
}

impl Pass<'_> {
    fn value(&mut self, old: Value) -> Value {
        self.values[old.index()].unwrap_or_else(|| self.new.leaf(self.old[old].op, self.old[old].ty))
    }

    fn nested(&mut self, statements: &[Statement]) -> Statements {
        let outer = self.new.open();
        self.list(statements);
        self.new.close(outer)
    }

    fn list(&mut self, statements: &[Statement]) {
        for statement in statements {
            let statement = match statement {
                Statement::Let(value) => {
                    self.values[value.index()] = self.instruction(&self.old[*value]);
                    continue;
                }
                Statement::Fresh(slot) if self.pieces[slot.index()].is_some() => {
                    for &(_, variable) in self.pieces[slot.index()].iter().flat_map(BTreeMap::values) {
                        let undefined =
                            self.new.leaf(Op::Undefined, self.new.code.variables[variable.index()].ty);
                        self.new.set(variable, undefined);
                    }
                    continue;
                }
                Statement::Set(variable, value) => Statement::Set(*variable, self.value(*value)),
                Statement::If(label, condition, then, otherwise) => {
                    Statement::If(*label, self.value(*condition), self.nested(then), self.nested(otherwise))
                }
                Statement::Block(label, body) => Statement::Block(*label, self.nested(body)),
                Statement::Loop(label, body) => Statement::Loop(*label, self.nested(body)),
                Statement::Fresh(_) | Statement::Break(_) => statement.clone(),
            };
            self.new.out.push(statement);
        }
    }

    fn covered(&self, instruction: &Instruction) -> Option<(Access, Vec<Covered>)> {
        let (Op::Load(access) | Op::Store(access)) = instruction.op else { return None };
        let (base, start) = self.old.split(instruction.operands[0]);
        let Op::Slot(slot) = self.old[base].op else { return None };
        let pieces = self.pieces[slot.index()].as_ref()?.range(start..start + u64::from(access.bytes));
        Some((
            access,
            pieces.map(|(offset, &(bytes, it))| (8 * (offset - start), 8 * bytes as u32, it)).collect(),
        ))
    }

    fn instruction(&mut self, instruction: &Instruction) -> Option<Value> {
        let operands: Vec<_> = instruction.operands.iter().map(|&operand| self.value(operand)).collect();
        self.new.at = instruction.at;
        let Some((access, pieces)) = self.covered(instruction) else {
            return Some(self.new.emit(instruction.op, instruction.ty, &operands));
        };
        let new = &mut self.new;
        if let Some(&(mut stored)) = operands.get(1) {
            if access.is_volatile && new.ty(stored).is_float() {
                stored = new.emit(Op::Rounded, new.ty(stored), &[stored]);
            }
            let bits = new.reinterpret(stored, new.ty(stored).integer());
            for (position, width, variable) in pieces {
                let ty = new.code.variables[variable.index()].ty;
                let piece = new.binary_with(Binary::UnsignedShiftRight, bits, position);
                let piece = new.convert(piece, ty.integer(), false);
                let piece = new.wrap(piece, width, false);
                let piece = new.reinterpret(piece, ty);
                new.set(variable, piece);
            }
            return None;
        }
        let mut bits = new.constant(instruction.ty.integer(), 0);
        for (position, _, variable) in pieces {
            let piece = new.get(variable);
            let piece = new.reinterpret(piece, new.ty(piece).integer());
            let piece = new.convert(piece, instruction.ty.integer(), false);
            let piece = new.binary_with(Binary::ShiftLeft, piece, position);
            bits = new.binary(Binary::Or, piece, bits);
        }
        Some(new.reinterpret(bits, instruction.ty))
    }
}
