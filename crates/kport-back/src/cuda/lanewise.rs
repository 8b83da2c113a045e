//! Writes each operator and function that the kernels apply to vectors, for exactly the types that they use.

use std::collections::{BTreeSet, HashMap};

use kport_ir::*;

use kport_ir::vector::{Lanewise, Shape, cuda_scalar};

const LINE_WIDTH: usize = 110;

pub fn helpers(
    module: &Module,
    functions: &[FunctionId],
    lanewise: &HashMap<FunctionId, Lanewise>,
) -> String {
    // A compound assignment calls its operator, and so comes later.
    let (mut plain, mut compound) = (BTreeSet::new(), BTreeSet::new());
    let mut seen = std::collections::HashSet::new();
    let mut visit = |expr: &Expr| {
        let shape = |operand: &Expr| Shape::of(module, &operand.ty);
        let Some(result) = Shape::of_vector(module, &expr.ty) else { return };
        match &expr.kind {
            ExprKind::Unary(op, operand) => {
                plain.extend(shape(operand).map(|operand| unary(*op, operand, result)))
            }
            ExprKind::Binary(op, left, right) | ExprKind::Assign(Some(op), left, right) => {
                let Some((left, right)) = shape(left).zip(shape(right)) else { return };
                plain.insert(binary(*op, left, right, result));
                compound
                    .extend(matches!(expr.kind, ExprKind::Assign(..)).then(|| assignment(*op, left, right)));
            }
            ExprKind::Call(id, _) if seen.insert(*id) => {
                plain.extend(lanewise.get(id).map(|how| function(module, *id, how, result)))
            }
            _ => {}
        }
    };
    let mut tables = BTreeSet::new();
    for &id in functions {
        walk_exprs(module[id].statements(), &mut |expr| {
            visit(expr);
            tables.extend(if let ExprKind::Global(table) = expr.kind { Some(table) } else { None });
        });
    }
    // A table may name others, which were defined before it.
    while let Some(table) = tables.pop_last() {
        module[table].initializer.iter().for_each(|value| {
            value.walk(&mut |expr| {
                visit(expr);
                tables.extend(if let ExprKind::Global(other) = expr.kind { Some(other) } else { None });
            })
        });
    }
    plain.into_iter().chain(compound).collect::<Vec<_>>().join("\n")
}

fn lane_of(name: &str, shape: Shape, index: usize) -> String {
    if shape.width == 1 { name.into() } else { format!("{name}.{}", shape.lane_name(index)) }
}

/// Braces allow no narrowing, and C++ widens small integers and halves.
fn narrowed(value: String, lane: Scalar) -> String {
    match lane {
        Scalar::Half => format!("kp_to_half({value})"),
        _ if lane.size() < 4 => format!("({})({value})", cuda_scalar(lane)),
        _ => value,
    }
}

fn definition(head: String, body: String, is_constant: bool) -> String {
    let head = format!("__device__ {} {head} {{", if is_constant { "constexpr" } else { "inline" });
    if head.len() + body.len() + 3 <= LINE_WIDTH {
        return format!("{head} {body} }}");
    }
    let mut lines = vec![String::from("    ")];
    for piece in body.split_inclusive([',', ';']) {
        match lines.last_mut().filter(|line| line.len() + piece.len() <= LINE_WIDTH) {
            Some(line) => *line += piece,
            None => lines.push(format!("       {piece}")),
        }
    }
    format!("{head}\n{}\n}}", lines.join("\n"))
}

fn returning(lanes: impl Iterator<Item = String>) -> String {
    format!("return {{{}}};", lanes.collect::<Vec<_>>().join(", "))
}

fn unary(op: UnaryOp, operand: Shape, result: Shape) -> String {
    let lanes = (0..result.width).map(|index| {
        let lane = lane_of("a", operand, index);
        narrowed(
            if op == UnaryOp::Not { format!("-({lane} == 0)") } else { format!("{}{lane}", op.spelling()) },
            result.lane,
        )
    });
    let head = format!("{} operator{}({} a)", result.cuda_name(), op.spelling(), operand.cuda_name());
    definition(head, returning(lanes), operand.lane != Scalar::Half)
}

fn binary(op: BinaryOp, left: Shape, right: Shape, result: Shape) -> String {
    let spelling = op.spelling();
    let lanes = (0..result.width).map(|index| {
        let (a, b) = (lane_of("a", left, index), lane_of("b", right, index));
        let value = match op {
            _ if op.is_shift() => format!("{a} {spelling} ({b} & {})", left.lane.bits() - 1),
            _ if op.is_logical() => format!("-({a} != 0 {spelling} {b} != 0)"),
            _ if op.is_comparison() => format!("-({a} {spelling} {b})"),
            // As an int, the product could overflow.
            BinaryOp::Multiply if left.lane == Scalar::UShort => format!("(unsigned){a} * {b}"),
            _ => format!("{a} {spelling} {b}"),
        };
        narrowed(value, result.lane)
    });
    let head =
        format!("{} operator{spelling}({} a, {} b)", result.cuda_name(), left.cuda_name(), right.cuda_name());
    definition(head, returning(lanes), left.lane != Scalar::Half)
}

fn assignment(op: BinaryOp, left: Shape, right: Shape) -> String {
    let (op, left, right) = (op.spelling(), left.cuda_name(), right.cuda_name());
    definition(format!("{left} operator{op}=({left} &a, {right} b)"), format!("return a = a {op} b;"), false)
}

fn function(module: &Module, id: FunctionId, how: &Lanewise, result: Shape) -> String {
    let (mut declared, mut parameters) = (Vec::new(), Vec::new());
    for (parameter, name) in module[id].parameters().iter().zip('a'..) {
        let pointee = parameter.ty.pointee();
        let shape =
            Shape::of(module, pointee.unwrap_or(&parameter.ty)).expect("these functions take numbers");
        let volatile = if pointee.is_some_and(Type::is_volatile) { "volatile " } else { "" };
        declared.push(format!(
            "{volatile}{} {}{name}",
            shape.cuda_name(),
            if pointee.is_some() { "*" } else { "" }
        ));
        parameters.push((name.to_string(), shape, pointee.is_some()));
    }
    let (first, indices) = (parameters[0].1, 0..result.width);
    let body = match how {
        Lanewise::Map(spelling) => returning(indices.map(|index| {
            let value = parameters.iter().enumerate().fold(
                spelling.clone(),
                |text, (position, (name, shape, is_pointer))| {
                    let lane = if *is_pointer {
                        format!("&{name}->{}", shape.lane_name(index))
                    } else {
                        lane_of(name, *shape, index)
                    };
                    text.replace(&format!("${position}"), &lane)
                },
            );
            let is_exact = result.lane.is_float()
                || value.starts_with("kp_")
                || value.starts_with(&format!("({})", cuda_scalar(result.lane)));
            if is_exact { value } else { narrowed(value, result.lane) }
        })),
        Lanewise::Pick(lanes) => returning(
            lanes
                .iter()
                .map(|&lane| if lane < first.width { lane_of("a", first, lane) } else { "{}".into() }),
        ),
        Lanewise::Put(lanes) => {
            let stored = lanes.iter().enumerate().filter(|(_, lane)| **lane < first.width);
            let bits = if first.lane == Scalar::Half { ".bits" } else { "" };
            let stores = stored.map(|(index, &lane)| {
                format!("a->{}{bits} = {}{bits}; ", first.lane_name(lane), lane_of("b", result, index))
            });
            stores.collect::<String>() + "return b;"
        }
        Lanewise::Join => {
            let lanes = parameters
                .iter()
                .flat_map(|(name, shape, _)| (0..shape.width).map(|index| lane_of(name, *shape, index)));
            returning(lanes.cycle().take(result.width))
        }
    };
    let head = format!("{} kp_{}({})", result.cuda_name(), module[id].identity.name, declared.join(", "));
    definition(head, body, matches!(how, Lanewise::Pick(_) | Lanewise::Join))
}
