//! Keeps `sum[i] += …` in a register from one iteration of a loop to the next.
//!
//! The store stays, since another load in the loop may alias it. Only the load goes, which would otherwise wait for
//! the store in every iteration. That is right where all of the loop's stores are to fixed addresses, and the thread
//! has checked that those differ.

use foldhash::{HashMap, HashSet};

use super::code::*;

const MAX_STORES: usize = 4;

/// The result needs `simplify`. Gives whether anything changed.
pub fn run(code: &mut Code) -> bool {
    let (mut body, known) = (std::mem::take(&mut code.body), code.variables.len());
    visit(code, &mut body);
    code.body = body;
    code.variables.len() > known
}

fn visit(code: &mut Code, list: &mut Statements) {
    for mut statement in std::mem::take(list) {
        statement.lists_mut().for_each(|inner| visit(code, inner));
        if let Statement::Loop(_, body) = &mut statement {
            forward(code, body, list);
        }
        list.push(statement);
    }
}

/// The loop's stores, if those are all its effects, each runs in every iteration, and each has a fixed address.
fn fixed_stores(code: &Code, body: &[Statement]) -> Option<Vec<Value>> {
    let (mut changing, mut stores) = (HashSet::default(), Vec::new());
    for value in code.values_in(body) {
        let Instruction { op, operands, .. } = &code[value];
        if !op.is_pure() || operands.iter().any(|operand| changing.contains(operand)) {
            changing.insert(value);
        }
        stores.extend(op.has_effect().then_some(value));
    }
    let first = code[*stores.first().filter(|_| stores.len() <= MAX_STORES)?].op;
    let is_fixed = |store: &Value| {
        code[*store].op == first
            && !changing.contains(&code[*store].operands[0])
            && body.iter().any(|statement| matches!(statement, Statement::Let(value) if value == store))
    };
    (matches!(first, Op::Store(Access { bytes: 4 | 8, is_volatile: false, .. }))
        && stores.iter().all(is_fixed))
    .then_some(stores)
}

fn forward(code: &mut Code, body: &mut Statements, before: &mut Statements) {
    let Some(stores) = fixed_stores(code, body) else { return };
    let addresses = Vec::from_iter(stores.iter().map(|&store| code[store].operands[0]));
    // For each address: its type, the last value stored there, and whether the loop has stored one.
    let mut kept = HashMap::default();
    for (&store, &address) in stores.iter().zip(&addresses) {
        let ty = code[code[store].operands[1]].ty;
        if addresses.iter().filter(|&&other| other == address).count() == 1 {
            let (value, is_valid) = (code.add_variable(ty), code.add_variable(Ty::Bool));
            let (undefined, no) =
                (code.add(Op::Undefined, ty, &[], before), code.add(Op::Constant(0), Ty::Bool, &[], before));
            before.extend([Statement::Set(value, undefined), Statement::Set(is_valid, no)]);
            kept.insert(address, (ty, value, is_valid));
        }
    }
    let mut stored = HashSet::default();
    for statement in std::mem::take(body) {
        let Statement::Let(value) = statement else {
            body.push(statement);
            continue;
        };
        let Instruction { op, ty, operands, .. } = code[value].clone();
        match (op, operands.first().and_then(|address| kept.get(address))) {
            (Op::Load(Access { bytes: 4 | 8, .. }), Some(&(kept_ty, last, is_valid)))
                if ty == kept_ty && !stored.contains(&operands[0]) =>
            {
                let (condition, mut reload) = (code.add(Op::Get(is_valid), Ty::Bool, &[], body), Vec::new());
                let loaded = code.add(op, ty, &operands, &mut reload);
                code.instructions[loaded.index()].at = code[value].at;
                reload.push(Statement::Set(last, loaded));
                body.push(Statement::If(code.add_label(), condition, Vec::new(), reload));
                code.read_instead(value, last);
                body.push(statement);
            }
            (Op::Store(_), Some(&(_, last, _))) => {
                stored.insert(operands[0]);
                body.extend([statement, Statement::Set(last, operands[1])]);
            }
            _ => body.push(statement),
        }
    }
    for address in &addresses {
        let Some(&(.., is_valid)) = kept.get(address) else { continue };
        let mut is_alone = code.add(Op::Constant(1), Ty::Bool, &[], body);
        for &other in addresses.iter().filter(|&other| other != address) {
            let differs = code.add(Op::Compare(Compare::NotEqual), Ty::Bool, &[*address, other], body);
            is_alone = code.add(Op::Binary(Binary::And), Ty::Bool, &[differs, is_alone], body);
        }
        body.push(Statement::Set(is_valid, is_alone));
    }
}
