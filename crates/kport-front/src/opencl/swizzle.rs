//! Swizzles, as values and as targets, and the assignments that C++ cannot make by itself.

use kport_ir::BinaryOp;

use super::super::value::Category;
use super::*;

/// An object, or several lanes of a vector.
#[derive(Clone)]
pub struct Selection {
    pub object: Value,
    lanes: Option<Vec<usize>>,
}

/// The lanes that a selector names in a vector of this width.
fn lanes_named(selector: &str, width: usize) -> Option<Vec<usize>> {
    let half = width.next_power_of_two() / 2;
    let lanes: Vec<_> = match selector {
        "lo" => return Some((0..half).collect()),
        "hi" => return Some((half..2 * half).collect()),
        "even" => return Some((0..half).map(|index| 2 * index).collect()),
        "odd" => return Some((0..half).map(|index| 2 * index + 1).collect()),
        _ if selector.starts_with(['s', 'S']) => selector[1..]
            .chars()
            .map(|digit| digit.to_digit(16).map(|lane| lane as usize))
            .collect::<Option<_>>()?,
        _ => ["xyzw", "rgba"]
            .iter()
            .find_map(|letters| selector.chars().map(|letter| letters.find(letter)).collect())?,
    };
    (matches!(lanes.len(), 1 | 2 | 3 | 4 | 8 | 16) && lanes.iter().all(|&lane| lane < width)).then_some(lanes)
}

fn selector(lanes: &[usize], of: Shape) -> String {
    match of.width <= 4 && lanes.iter().all(|&lane| lane < 4) {
        true => lanes.iter().map(|&lane| of.lane_name(lane)).collect(),
        false => lanes.iter().fold("s".into(), |name, lane| format!("{name}{:x}", lane.min(&15))),
    }
}

pub(super) fn misaligned<T>(at: At) -> Result<T> {
    refuse(
        at,
        "CUDA cannot take the address that this needs, since a packed struct leaves the member unaligned",
        "copy the struct to a variable with aligned members, or move this member to an aligned offset",
    )
}

impl Front<'_> {
    /// Whether packing puts the object where its type may not be loaded. nvcc copes only while it sees the struct.
    pub(super) fn is_misaligned(&self, object: &Expr) -> bool {
        let alignment = self.module.layout(&object.ty).map_or(1, |layout| layout.alignment);
        let mut part = object;
        loop {
            part = match &part.kind {
                ExprKind::Field(holder, index) => {
                    let record = &self.module[holder.ty.record().expect("only records have fields")];
                    let places = [record.fields[*index].offset, self.module.size_of(&holder.ty)];
                    if !places.iter().all(|place| place.is_multiple_of(alignment)) {
                        return true;
                    }
                    holder
                }
                ExprKind::Index(pointer, _) | ExprKind::Deref(pointer) => match &pointer.kind {
                    ExprKind::Decay(array) => array,
                    _ => return false,
                },
                _ => return false,
            }
        }
    }

    pub(super) fn selection(&mut self, expr: &ast::Expr) -> Result<Selection> {
        let whole = |object| Selection { object, lanes: None };
        let (Selection { object, lanes }, name) = match &expr.kind {
            ast::ExprKind::Parenthesized(inner) => return self.selection(inner),
            ast::ExprKind::Member { object, arrow: true, name } => {
                (whole(self.member_object(object, true)?), name)
            }
            ast::ExprKind::Member { object, name, .. } => (self.selection(object)?, name),
            _ => return self.value(expr).map(whole),
        };
        let Some(shape) = self.vector(object.ty()) else {
            let member = self.member(object, name).and_then(|member| self.entity_value(member, name))?;
            // A half converts through its address.
            if member.ty().scalar() == Some(Scalar::Half) && self.is_misaligned(&member.expr) {
                return misaligned(name.at);
            }
            return Ok(whole(member));
        };
        let visible = lanes.unwrap_or_else(|| (0..shape.width).collect());
        let Some(named) = lanes_named(&name.last().name, visible.len()) else {
            let message = format!("a vector of {} lanes has no `.{name}`", visible.len());
            return refuse(name.at, message, "name lanes as in .xy, .s01, .lo, .hi, .even or .odd");
        };
        if name.last().name.starts_with(['r', 'g', 'b', 'a']) {
            self.opencl.colour_selectors.entry(self.frame.name).or_insert(name.at);
        }
        let lanes: Vec<_> =
            named.into_iter().map(|lane| visible.get(lane).copied().unwrap_or(usize::MAX)).collect();
        Ok(match lanes[..] {
            [lane] if lane >= shape.width => {
                whole(Value::prvalue(object.expr.then(Expr::zero(&shape.lane.into(), name.at))))
            }
            [lane] => whole(Value { expr: object.expr.field(lane, &self.module), ..object }),
            _ if lanes.iter().copied().eq(0..shape.width) => whole(object),
            _ => Selection { object, lanes: Some(lanes) },
        })
    }

    pub(super) fn selected(&mut self, Selection { object, lanes }: Selection) -> Value {
        let Some((lanes, shape)) = lanes.zip(self.vector(object.ty())) else { return object };
        let (result, at) = (Shape { width: lanes.len(), ..shape }, object.expr.at);
        Value::prvalue(self.lanewise_call(
            &selector(&lanes, shape),
            Lanewise::Pick(lanes),
            result,
            vec![object.expr],
            at,
        ))
    }

    fn put(&mut self, Selection { object, lanes }: Selection, source: Value, at: At) -> Result<Expr> {
        if object.category != Category::Lvalue || object.ty().is_const() || object.ty().is_array() {
            return fail(at, format!("this `{}` cannot be changed", self.describe(object.ty())));
        }
        let Some((lanes, shape)) = lanes.zip(self.vector(object.ty())) else {
            let value = self.convert(source.into(), &object.ty().unqualified())?;
            return self.store(object, value);
        };
        if (1..lanes.len()).any(|index| lanes[..index].contains(&lanes[index])) {
            return refuse(at, "this assigns to one lane twice", "name each lane once");
        }
        let result = Shape { width: lanes.len(), ..shape };
        let source = self.convert(source.into(), &self.type_of(result))?;
        if self.is_misaligned(&object.expr) {
            if !object.expr.is_pure(&self.module) || shape.lane == Scalar::Half {
                return misaligned(at);
            }
            let mut steps = Vec::new();
            let source = self.held(source, &mut steps);
            for (index, lane) in lanes.into_iter().enumerate().filter(|(_, lane)| *lane < shape.width) {
                let target = object.expr.clone().field(lane, &self.module);
                steps.push(target.assign(source.clone().field(index, &self.module)));
            }
            return Ok(sequence(steps, source));
        }
        let arguments = vec![self.address_of(object.expr)?, source];
        Ok(self.lanewise_call(
            &format!("set_{}", selector(&lanes, shape)),
            Lanewise::Put(lanes),
            result,
            arguments,
            at,
        ))
    }

    pub(super) fn c_assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: Selection,
        source: Value,
        at: At,
    ) -> Result<Expr> {
        let Some(op) = op else { return self.put(target, source, at) };
        let ty = target.object.ty().clone();
        let is_unfused = op == BinaryOp::Multiply && self.opencl.forbids_fusing;
        let is_half = [&ty, source.ty()].iter().any(|ty| ty.scalar() == Some(Scalar::Half));
        match self.vector(&ty) {
            _ if is_unfused
                || is_half
                || target.lanes.is_some()
                || ty.pointee().is_some_and(Type::is_void) => {}
            Some(_) if self.is_misaligned(&target.object.expr) => {}
            Some(_) if ty.is_volatile() || ty.is_const() || target.object.category != Category::Lvalue => {}
            Some(shape) => {
                let whole = self.vector_binary(op, target.object.expr, source.expr, shape, at)?;
                let ExprKind::Binary(_, target, source) = whole.kind else {
                    unreachable!("it was just built")
                };
                return Ok(Expr::new(
                    ExprKind::Assign(Some(op), Box::new(self.c_lvalue(*target)?), source),
                    ty,
                    at,
                ));
            }
            None => {
                let source = if op.is_shift() { self.masked_count(&ty, source) } else { source };
                return Ok(self.assignment(Some(op), target.object, source.into(), at)?.expr);
            }
        }
        self.update(target, op, source, false, at)
    }

    pub(super) fn c_step(&mut self, target: Selection, op: BinaryOp, postfix: bool, at: At) -> Result<Value> {
        let ty = target.object.ty();
        if self.vector(ty).is_none()
            && !matches!(ty.scalar(), Some(Scalar::Half | Scalar::Bool))
            && !ty.pointee().is_some_and(Type::is_void)
        {
            return self.step(target.object, op, postfix, at);
        }
        let lane = self.vector(ty).map(|shape| shape.lane).filter(|lane| !lane.is_float() && lane.size() < 4);
        let one = Expr::integer(1, Scalar::Int, at);
        let one = lane.into_iter().fold(one, Expr::cast);
        self.update(target, op, Value::prvalue(one), postfix, at).map(Value::prvalue)
    }

    /// `target = target op source`, with the target evaluated once.
    fn update(
        &mut self,
        mut target: Selection,
        op: BinaryOp,
        source: Value,
        gives_old: bool,
        at: At,
    ) -> Result<Expr> {
        let mut steps = Vec::new();
        if self.is_misaligned(&target.object.expr) && !target.object.expr.is_pure(&self.module) {
            return misaligned(at);
        }
        if target.object.category == Category::Lvalue {
            (steps, target.object.expr) = self.stabilize(target.object.expr)?;
        }
        // A call on the right may change the target, which must be read after it.
        let source =
            if source.expr.is_pure(&self.module) { source.expr } else { self.held(source.expr, &mut steps) };
        let old = self.selected(target.clone()).expr;
        let old = if gives_old { self.held(old, &mut steps) } else { old };
        let new = self.c_binary(op, Value::prvalue(old.clone()), Value::prvalue(source), at)?;
        let stored = self.put(target, Value::prvalue(new), at)?;
        Ok(if gives_old { sequence(steps, stored).then(old) } else { sequence(steps, stored) })
    }

    fn held(&mut self, value: Expr, steps: &mut Vec<Expr>) -> Expr {
        let temporary = self.temporary(&value.ty, value.at);
        steps.push(temporary.clone().assign(value));
        temporary
    }
}
