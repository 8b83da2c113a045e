//! C++ values, and how the lvalues that C lacks get an address.

use kport_ir::{ExprKind, Kind, Local, LocalId};

use crate::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Category {
    Lvalue,
    Xvalue,
    Prvalue,
}

#[derive(Clone)]
pub struct Value {
    pub expr: Expr,
    pub category: Category,
    /// For a bit-field, which `expr` reads: where it is stored.
    pub bits: Option<Rc<Bits>>,
}

pub struct Bits {
    pub storage: Expr,
    pub first: u32,
    pub width: u32,
    pub is_unsigned: bool,
}

impl Value {
    pub fn prvalue(expr: Expr) -> Self {
        Value { expr, category: Category::Prvalue, bits: None }
    }

    pub fn lvalue(expr: Expr) -> Self {
        Value { expr, category: Category::Lvalue, bits: None }
    }

    /// The result of a call or a cast of type `declared`; for a reference, `expr` is the address.
    pub fn of_declared_type(expr: Expr, declared: &Type) -> Self {
        // A `nullptr_t` is stored as a pointer, but has only one value.
        if declared.without_reference().kind == Kind::Null {
            let null = Expr::new(ExprKind::Null, Kind::Null, expr.at);
            return Value::prvalue(if matches!(expr.kind, ExprKind::Call(..)) {
                expr.then(null)
            } else {
                null
            });
        }
        match declared.kind {
            Kind::Reference(_, true) => Value::lvalue(expr.dereferenced()).expiring(),
            Kind::Reference(_, false) => Value::lvalue(expr.dereferenced()),
            _ => Value::prvalue(expr),
        }
    }

    /// The reverse of `of_declared_type`.
    pub fn declared_type(&self) -> Type {
        match self.category {
            Category::Prvalue if self.ty().record().is_none() => self.ty().unqualified(),
            Category::Prvalue => self.ty().clone(),
            category => self.ty().clone().reference(category == Category::Xvalue),
        }
    }

    /// The same object, as `std::move` gives it.
    pub fn expiring(self) -> Self {
        Value { category: Category::Xvalue, ..self }
    }

    pub fn ty(&self) -> &Type {
        &self.expr.ty
    }

    pub fn is_null_literal(&self) -> bool {
        matches!(self.expr.kind, ExprKind::Integer(0, Some(_))) || self.ty().kind == Kind::Null
    }
}

/// An argument or an initializer.
#[derive(Clone)]
pub enum Operand {
    Value(Value),
    List(Vec<Operand>, At),
    Designated(Symbol, Box<Operand>),
    /// An argument of a launch whose type only the host compiler knows.
    Unknown(At),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Operand::Value(value)
    }
}

impl Operand {
    pub fn at(&self) -> At {
        match self {
            Operand::Value(value) => value.expr.at,
            Operand::List(_, at) | Operand::Unknown(at) => *at,
            Operand::Designated(_, inner) => inner.at(),
        }
    }

    pub fn value(&self) -> Option<&Value> {
        if let Operand::Value(value) = self { Some(value) } else { None }
    }
}

impl Front<'_> {
    pub(crate) fn new_local(&mut self, name: Symbol, ty: &Type, at: At) -> (LocalId, Expr) {
        let id = LocalId(self.frame.locals.len() as u32);
        let stored = if self.has_mutable_part(ty) { ty.with_const(false) } else { ty.stored() };
        self.frame.locals.push(Local { name, ty: stored, alignment: None });
        (id, Expr::new(ExprKind::Local(id), ty.stored(), at))
    }

    /// A variable that is declared before the statement in hand.
    pub(crate) fn temporary(&mut self, ty: &Type, at: At) -> Expr {
        let (id, variable) = self.new_local(symbol("tmp"), &ty.unqualified(), at);
        self.frame.temporaries.push(id);
        variable
    }

    pub(crate) fn address_of(&mut self, object: Expr) -> Result<Expr> {
        let Expr { kind, ty, at } = object;
        let pointer = ty.clone().pointer();
        Ok(match kind {
            ExprKind::Deref(address) => *address,
            ExprKind::Conditional(condition, then, otherwise)
                if is_object(&then) && is_object(&otherwise) =>
            {
                let (then, otherwise) = (self.address_of(*then)?, self.address_of(*otherwise)?);
                Expr { ty: pointer, ..condition.choose(then, otherwise) }
            }
            ExprKind::Comma(first, last) => first.then(self.address_of(*last)?),
            ExprKind::Assign(op, target, value) => {
                self.address_after(*target, |target| ExprKind::Assign(op, target, value))?
            }
            ExprKind::Step { target, op, postfix: false } => {
                self.address_after(*target, |target| ExprKind::Step { target, op, postfix: false })?
            }
            ExprKind::Field(record, index) => {
                let (steps, record) = split_steps(self.c_lvalue(*record)?);
                sequence(
                    steps,
                    Expr::new(ExprKind::Field(Box::new(record), index), ty, at)
                        .wrap(pointer, ExprKind::AddressOf),
                )
            }
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Index(..) => {
                Expr { kind, ty, at }.wrap(pointer, ExprKind::AddressOf)
            }
            _ => self.materialize(Expr { kind, ty, at })?,
        })
    }

    fn address_after(&mut self, target: Expr, change: impl FnOnce(Box<Expr>) -> ExprKind) -> Result<Expr> {
        let (mut steps, target) = self.stabilize(target)?;
        steps.push(target.clone().wrap(target.ty.clone(), change));
        Ok(sequence(steps, self.address_of(target)?))
    }

    /// Stores a value in a temporary, and gives its address.
    pub(crate) fn materialize(&mut self, value: Expr) -> Result<Expr> {
        let (ty, at) = (value.ty.stored(), value.at);
        let value = if value.ty.kind == Kind::Null { Expr::zero(&ty, at) } else { value };
        self.require_complete(&ty, at)?;
        let temporary = self.temporary(&ty, at);
        let steps =
            [temporary.clone().assign(value)].into_iter().chain(self.doom(temporary.clone())?).collect();
        Ok(sequence(steps, temporary.wrap(ty.pointer(), ExprKind::AddressOf)))
    }

    /// The address of the object, or for a prvalue of a temporary that holds it.
    pub(crate) fn address_of_value(&mut self, value: Value) -> Result<Expr> {
        if value.category == Category::Prvalue || value.bits.is_some() {
            self.materialize(value.expr)
        } else {
            self.address_of(value.expr)
        }
    }

    /// `std::min`, `max` and `clamp` give a value, which spares pointers to mixed address spaces. Where a reference to
    /// the result is kept, this finds the argument that it came from.
    pub(crate) fn selected_object(&mut self, value: Value) -> Result<Value> {
        let ExprKind::Call(callee, arguments) = &value.expr.kind else { return Ok(value) };
        let (function, mut addresses) = (&self.module[*callee], Vec::new());
        let name = function.identity.name;
        if !function.identity.builtin
            || function.spelling.is_some()
            || !matches!(name.as_str(), "min" | "max" | "clamp")
            || self.unit.is_opencl
        {
            return Ok(value);
        }
        for argument in arguments {
            let selected = self.selected_object(Value::prvalue(argument.clone()))?.expr;
            if !is_object(&selected) || selected.ty.unqualified() != value.ty().unqualified() {
                return Ok(value);
            }
            addresses.push(self.address_of(selected)?.implicit_cast(value.ty().with_const(true).pointer()));
        }
        let address = self.call_builtin(&format!("__kp_address_of_{name}"), addresses, value.expr.at)?;
        Ok(Value::lvalue(address.expr.dereferenced()))
    }

    /// The same object, in a form that C can assign to.
    pub(crate) fn c_lvalue(&mut self, object: Expr) -> Result<Expr> {
        if matches!(
            object.root().kind,
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Index(..) | ExprKind::Deref(_)
        ) {
            return Ok(object);
        }
        Ok(self.address_of(object)?.dereferenced())
    }

    /// Splits an lvalue into steps to run once and an lvalue that can then be repeated.
    pub(crate) fn stabilize(&mut self, object: Expr) -> Result<(Vec<Expr>, Expr)> {
        let (mut steps, object) = split_steps(self.c_lvalue(object)?);
        if object.is_pure(&self.module) {
            return Ok((steps, object));
        }
        let address = self.address_of(object)?;
        let pointer = self.temporary(&address.ty, address.at);
        steps.push(pointer.clone().assign(address));
        Ok((steps, pointer.dereferenced()))
    }

    /// The value as an operand: an array becomes a pointer.
    pub(crate) fn decay(&mut self, value: Value) -> Result<Expr> {
        let ty = value.ty().decayed();
        Ok(match value.expr.kind {
            ExprKind::String(_) => Expr { ty, ..value.expr },
            _ if value.ty().is_array() => self.c_lvalue(value.expr)?.wrap(ty, ExprKind::Decay),
            _ => value.expr,
        })
    }
}

fn is_object(expr: &Expr) -> bool {
    match &expr.root().kind {
        ExprKind::Local(_)
        | ExprKind::Global(_)
        | ExprKind::Index(..)
        | ExprKind::Deref(_)
        | ExprKind::Assign(..) => true,
        ExprKind::Step { postfix, .. } => !postfix,
        ExprKind::Comma(_, last) => is_object(last),
        ExprKind::Conditional(_, then, otherwise) => is_object(then) && is_object(otherwise),
        _ => false,
    }
}

/// Turns `*(a, b, p)` into the steps `a, b` and `*p`.
fn split_steps(object: Expr) -> (Vec<Expr>, Expr) {
    match object.kind {
        ExprKind::Deref(address) if matches!(address.kind, ExprKind::Comma(..)) => {
            let ExprKind::Comma(first, last) = address.kind else { unreachable!("matched above") };
            let (mut steps, object) = split_steps(Expr { ty: object.ty, ..last.dereferenced() });
            steps.insert(0, *first);
            (steps, object)
        }
        _ => (Vec::new(), object),
    }
}
