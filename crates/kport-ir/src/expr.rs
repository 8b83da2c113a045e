//! Expressions. They mean what the same C means, and every conversion is explicit.

use std::rc::Rc;

use kport_syntax::{At, Symbol};
use serde::{Deserialize, Serialize};

use crate::{BinaryOp, ConstantId, FunctionId, GlobalId, LocalId, Module, Scalar, Type, UnaryOp};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub at: At,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExprKind {
    /// A value, and its spelling in the source.
    Integer(i128, Option<Symbol>),
    Float(f64, Option<Symbol>),
    /// A pointer to the text.
    String(Rc<[u8]>),
    Null,
    Constant(ConstantId),
    Local(LocalId),
    Global(GlobalId),
    SizeOf(Type),
    Unary(UnaryOp, Box<Expr>),
    /// In pointer arithmetic the pointer is on the left.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    Step {
        target: Box<Expr>,
        op: BinaryOp,
        postfix: bool,
    },
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Comma(Box<Expr>, Box<Expr>),
    Call(FunctionId, Vec<Expr>),
    Field(Box<Expr>, usize),
    /// A pointer and an index.
    Index(Box<Expr>, Box<Expr>),
    Deref(Box<Expr>),
    AddressOf(Box<Expr>),
    /// A pointer to an array's first element.
    Decay(Box<Expr>),
    /// An implicit cast is one that C makes unasked.
    Cast {
        operand: Box<Expr>,
        implicit: bool,
    },
    /// The leading fields or elements of a record or an array; the rest are zero.
    Aggregate(Vec<Expr>),
}

macro_rules! for_each_operand {
    ($kind:expr, $visit:ident) => {
        match $kind {
            ExprKind::Unary(_, operand)
            | ExprKind::Step { target: operand, .. }
            | ExprKind::Field(operand, _)
            | ExprKind::Deref(operand)
            | ExprKind::AddressOf(operand)
            | ExprKind::Decay(operand)
            | ExprKind::Cast { operand, .. } => $visit(operand),
            ExprKind::Binary(_, left, right)
            | ExprKind::Assign(_, left, right)
            | ExprKind::Comma(left, right)
            | ExprKind::Index(left, right) => {
                $visit(left);
                $visit(right);
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                $visit(condition);
                $visit(then);
                $visit(otherwise);
            }
            ExprKind::Call(_, operands) | ExprKind::Aggregate(operands) => {
                for operand in operands {
                    $visit(operand);
                }
            }
            _ => {}
        }
    };
}

impl Expr {
    pub fn new(kind: ExprKind, ty: impl Into<Type>, at: At) -> Self {
        Expr { kind, ty: ty.into(), at }
    }

    pub fn integer(value: impl Into<i128>, ty: impl Into<Type>, at: At) -> Self {
        Expr::new(ExprKind::Integer(value.into(), None), ty, at)
    }

    /// The value that zero-initialisation gives.
    pub fn zero(ty: &Type, at: At) -> Self {
        let kind = match ty.scalar() {
            Some(scalar) if scalar.is_float() => ExprKind::Float(0.0, None),
            Some(_) => ExprKind::Integer(0, None),
            None if ty.record().is_some() || ty.is_array() => ExprKind::Aggregate(Vec::new()),
            None => ExprKind::Null,
        };
        Expr::new(kind, ty.unqualified(), at)
    }

    /// An expression that does nothing.
    pub fn nothing(at: At) -> Self {
        Expr::integer(0, Scalar::Int, at).cast(Type::void())
    }

    pub fn wrap(self, ty: impl Into<Type>, kind: impl FnOnce(Box<Expr>) -> ExprKind) -> Self {
        Expr { at: self.at, ty: ty.into(), kind: kind(Box::new(self)) }
    }

    pub fn cast(self, ty: impl Into<Type>) -> Self {
        self.wrap(ty, |operand| ExprKind::Cast { operand, implicit: false })
    }

    pub fn implicit_cast(self, ty: impl Into<Type>) -> Self {
        let ty = ty.into().unqualified();
        if self.ty.kind == ty.kind {
            self
        } else {
            self.wrap(ty, |operand| ExprKind::Cast { operand, implicit: true })
        }
    }

    /// An operation whose operands are already converted.
    pub fn binary(self, op: BinaryOp, right: Expr) -> Self {
        let ty = if op.gives_bool() { Scalar::Bool.into() } else { self.ty.unqualified() };
        self.wrap(ty, |left| ExprKind::Binary(op, left, Box::new(right)))
    }

    pub fn negated(self) -> Self {
        self.wrap(Scalar::Bool, |operand| ExprKind::Unary(UnaryOp::Not, operand))
    }

    pub fn assign(self, value: Expr) -> Self {
        let ty = self.ty.clone();
        self.wrap(ty, |target| ExprKind::Assign(None, target, Box::new(value)))
    }

    /// `self, next`
    pub fn then(self, next: Expr) -> Self {
        self.wrap(next.ty.clone(), |first| ExprKind::Comma(first, Box::new(next)))
    }

    /// `self ? then : otherwise`
    pub fn choose(self, then: Expr, otherwise: Expr) -> Self {
        self.wrap(then.ty.clone(), |condition| {
            ExprKind::Conditional(condition, Box::new(then), Box::new(otherwise))
        })
    }

    pub fn dereferenced(self) -> Self {
        let ty = self.ty.pointee().cloned().unwrap_or_else(Type::void);
        match self.kind {
            ExprKind::AddressOf(object) => Expr { ty, ..*object },
            _ => self.wrap(ty, ExprKind::Deref),
        }
    }

    pub fn index(self, index: Expr) -> Self {
        let ty = self.ty.pointee().cloned().unwrap_or_else(Type::void);
        self.wrap(ty, |pointer| ExprKind::Index(pointer, Box::new(index)))
    }

    pub fn field(self, index: usize, module: &Module) -> Self {
        let record = self.ty.record().expect("only records have fields");
        let ty = module[record].fields[index]
            .ty
            .qualified(crate::Qualifiers { is_restrict: false, ..self.ty.qualifiers() });
        self.wrap(ty, |object| ExprKind::Field(object, index))
    }

    pub fn take(&mut self) -> Expr {
        std::mem::replace(self, Expr::new(ExprKind::Null, Type::void(), self.at))
    }

    pub fn for_each_operand<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        for_each_operand!(&self.kind, visit);
    }

    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Expr)) {
        for_each_operand!(&mut self.kind, visit);
    }

    /// Visits the whole tree, operands first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.for_each_operand(|operand| operand.walk(visit));
        visit(self);
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.for_each_operand_mut(|operand| operand.walk_mut(visit));
        visit(self);
    }

    pub fn any(&self, mut test: impl FnMut(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found = found || test(expr));
        found
    }

    /// Whether evaluating it twice, or not at all, changes nothing.
    pub fn is_pure(&self, module: &Module) -> bool {
        !self.any(|expr| match &expr.kind {
            ExprKind::Assign(..) | ExprKind::Step { .. } => true,
            ExprKind::Call(callee, arguments) => {
                let callee = &module[*callee];
                callee.spelling.is_none()
                    || callee.has_hidden_effect()
                    || arguments.iter().any(|argument| argument.ty.pointee().is_some())
            }
            _ => false,
        })
    }

    /// Whether C accepts it as an array length, a case label or the initializer of a table.
    pub fn is_c_constant(&self) -> bool {
        !self.any(|expr| match &expr.kind {
            ExprKind::Integer(..) | ExprKind::Float(..) | ExprKind::Constant(_) | ExprKind::SizeOf(_) => {
                false
            }
            ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Conditional(..)
            | ExprKind::Cast { .. } => expr.ty.scalar().is_none(),
            _ => true,
        })
    }

    pub fn without_implicit_casts(&self) -> &Expr {
        match &self.kind {
            ExprKind::Cast { operand, implicit: true } => operand.without_implicit_casts(),
            _ => self,
        }
    }

    /// The variable or the dereference in which an lvalue lies.
    pub fn root(&self) -> &Expr {
        match &self.kind {
            ExprKind::Field(object, _) => object.root(),
            ExprKind::Index(pointer, _) | ExprKind::Deref(pointer) => match &pointer.kind {
                ExprKind::Decay(array) => array.root(),
                _ => self,
            },
            _ => self,
        }
    }
}
