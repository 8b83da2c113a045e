//! Constant expressions, named constants and enums.
//!
//! A constant stays symbolic wherever C can compute it. Where the translator needs the value itself, every macro
//! that went into it is pinned, so that overriding the macro later is an error rather than a wrong result.

use kport_ir::{Constant, Datum, Evaluator, ExprKind, Kind, Scalar};

use crate::expressions::value::Value;
use crate::names::scope::ScopeKind;
use crate::*;

/// Larger symbolic expressions are folded, or chains of constants would grow exponentially.
const MAX_SYMBOLIC_NODES: usize = 200;

pub struct Enum {
    pub name: Symbol,
    pub scope: ScopeId,
    pub scoped: bool,
}

impl Front<'_> {
    /// An operand that must be constant. The functions that it calls are built even inside `decltype`.
    pub(crate) fn constant_operand(&mut self, expr: &ast::Expr) -> Result<Value> {
        self.unevaluated(|front| {
            front.frame.unevaluated = matches!(expr.kind, ast::ExprKind::SizeOf(_));
            front.value(expr)
        })
    }

    /// Replaces the constant local variables in `expr` by their values.
    pub(crate) fn close(&self, mut expr: Expr) -> Expr {
        expr.walk_mut(&mut |part| {
            if let ExprKind::Local(id) = part.kind
                && let Some(value) = self.frame.constants.get(&id)
            {
                *part = value.clone();
            }
        });
        expr
    }

    pub(crate) fn try_evaluate(&self, closed: &Expr) -> Option<Datum> {
        Evaluator::new(&self.module).evaluate(closed)
    }

    pub(crate) fn evaluate(&mut self, closed: &Expr, pin: bool) -> Result<Datum> {
        let mut evaluator = Evaluator::new(&self.module);
        let Some(datum) = evaluator.evaluate(closed) else {
            return match evaluator.gave_up() {
                true => refuse(
                    closed.at,
                    "this constant takes too long to compute, recurses too deeply or is too large",
                    format!("{}; write its value out", Evaluator::limits()),
                ),
                false => Err(Diagnostic::new(closed.at, "this is not a constant expression")
                    .help("use only literals, macros and `constexpr` values here")),
            };
        };
        for id in evaluator.used.into_iter().filter(|_| pin) {
            self.module[id].pinned = true;
        }
        Ok(datum)
    }

    /// Pins the macros that the offsets in `ty` depend on.
    pub(crate) fn pin_layout(&mut self, ty: &Type) {
        let mut evaluator = Evaluator::new(&self.module);
        evaluator.depend_on_lengths(ty);
        evaluator.used.into_iter().for_each(|id| self.module[id].pinned = true);
    }

    pub(crate) fn pinned_integer(&mut self, expr: Expr) -> Result<i128> {
        let closed = self.close(expr);
        self.evaluate(&closed, true)?
            .as_integer()
            .ok_or_else(|| Diagnostic::new(closed.at, "expected an integer"))
    }

    pub(crate) fn integer_constant(&mut self, expr: &ast::Expr) -> Result<i128> {
        let value = self.constant_operand(expr)?;
        let expr = self.arithmetic_operand(value, None)?;
        self.pinned_integer(expr)
    }

    pub(crate) fn constant_condition(&mut self, expr: &ast::Expr) -> Result<bool> {
        let value = self.constant_operand(expr)?;
        let condition = self.truth(value)?;
        Ok(self.pinned_integer(condition)? != 0)
    }

    /// An integer's value, and an expression for it that C can compute.
    pub(crate) fn symbolic_integer(&mut self, expr: &ast::Expr) -> Result<(i128, Expr)> {
        let value = self.constant_operand(expr)?;
        let operand = self.arithmetic_operand(value, None)?;
        let spelled = self.c_constant(operand)?;
        let value = self.evaluate(&spelled, false)?.as_integer();
        Ok((value.ok_or_else(|| Diagnostic::new(expr.at, "expected an integer"))?, spelled))
    }

    /// Folds the parts of a constant expression that C cannot compute.
    pub(crate) fn c_constant(&mut self, expr: Expr) -> Result<Expr> {
        let mut closed = self.close(expr);
        if let ExprKind::Aggregate(parts) = &mut closed.kind {
            *parts =
                std::mem::take(parts).into_iter().map(|part| self.c_constant(part)).collect::<Result<_>>()?;
            return Ok(closed);
        }
        let mut nodes = 0;
        closed.walk(&mut |_| nodes += 1);
        // OpenCL gives other results for these when they overflow.
        let may_differ = closed.any(|part| match &part.kind {
            ExprKind::Cast { operand, .. } => operand.ty.is_float() && part.ty.is_integer(),
            ExprKind::Binary(op, _, count) if op.is_shift() => self
                .try_evaluate(count)
                .and_then(|count| count.as_integer())
                .is_none_or(|count| count >= 8 * i128::from(self.module.size_of(&part.ty))),
            _ => false,
        });
        if closed.is_c_constant() && !may_differ && nodes <= MAX_SYMBOLIC_NODES
            || matches!(closed.kind, ExprKind::String(_))
        {
            return Ok(closed);
        }
        let folded = self.evaluate(&closed, true)?.to_expr(&closed.ty, closed.at, &self.module);
        folded.ok_or_else(|| {
            Diagnostic::refusal(
                closed.at,
                "OpenCL cannot hold an address in a constant",
                "store an index instead",
            )
        })
    }

    pub(crate) fn named_constant(&mut self, identity: Identity, value: Expr, is_macro: bool) -> Expr {
        if identity.builtin && !is_macro {
            return value;
        }
        let (ty, at) = (value.ty.unqualified(), value.at);
        Expr::new(
            ExprKind::Constant(self.module.add_constant(Constant {
                identity,
                value,
                is_macro,
                pinned: false,
            })),
            ty,
            at,
        )
    }

    /// Keeps the macro's name for its expansion, if that is a constant of its own.
    pub(crate) fn macro_use(&mut self, id: MacroId, inner: &ast::Expr) -> Result<Value> {
        let value = self.value(inner)?;
        let definition = &self.unit.macros[id.0 as usize];
        let is_hosts_own =
            self.plain_char.is_unsigned() && matches!(definition.name.as_str(), "CHAR_MIN" | "CHAR_MAX");
        let is_kept = !definition.builtin
            || kport_syntax::opencl::is_predefined_constant(&definition.name) && !is_hosts_own;
        let truncates = value.expr.any(|part| matches!(&part.kind, ExprKind::Cast { operand, .. } if operand.ty.is_float() && part.ty.is_integer() && !matches!(self.try_evaluate(operand), Some(Datum::Float(x)) if x.abs() < 2e9)));
        if !is_kept || truncates || !matches!(value.ty().kind, Kind::Scalar(_)) || !value.expr.is_c_constant()
        {
            return Ok(value);
        }
        // A body that names variables or types may mean something else at its next use.
        let is_closed = |front: &Self, known: ConstantId| {
            front.module[known].value.ty == value.ty().unqualified()
                && front.try_evaluate(&front.module[known].value) == front.try_evaluate(&value.expr)
        };
        let constant = match self.macro_constants.get(&id) {
            Some(&known) if is_closed(self, known) => known,
            Some(&known) => {
                self.module[known].pinned = true;
                return Ok(value);
            }
            None => {
                let identity = Identity {
                    name: definition.name,
                    comments: definition.comments.clone(),
                    builtin: definition.builtin,
                    at: definition.at,
                    suffixes: Vec::new(),
                };
                let constant = self.module.add_constant(Constant {
                    identity,
                    value: value.expr.clone(),
                    is_macro: true,
                    pinned: false,
                });
                self.macro_constants.insert(id, constant);
                constant
            }
        };
        Ok(Value::prvalue(Expr::new(ExprKind::Constant(constant), value.ty().unqualified(), inner.at)))
    }

    pub(crate) fn enumeration(&mut self, declaration: &ast::Enum, scope: ScopeId) -> Result<Entity> {
        self.once((declaration.at, scope, Vec::new()), |front| {
            let fixed = match &declaration.underlying {
                Some(ty) => Some(
                    front
                        .resolve_type(ty, declaration.at)?
                        .scalar()
                        .ok_or_else(|| Diagnostic::new(declaration.at, "expected an integer type"))?,
                ),
                None => declaration.scoped.then_some(Scalar::Int),
            };
            let values = front.in_block(|front| front.enumerator_values(declaration, fixed))?;
            let holds_all = |scalar: &Scalar| values.iter().all(|(value, _)| scalar.wrap(*value) == *value);
            // C compilers make an enum unsigned where they can, while its enumerators stay `int`.
            let fixed =
                fixed.or(Some(Scalar::UInt).filter(|unsigned| front.unit.is_opencl && holds_all(unsigned)));
            let underlying = fixed
                .or([Scalar::Int, Scalar::UInt, Scalar::Long].into_iter().find(holds_all))
                .unwrap_or(Scalar::ULong);
            let ty = Type::from(Kind::Enum(front.enums.len() as u32, underlying));
            let members = front.new_scope(ScopeKind::Block, scope);
            let name = if declaration.name.starts_with('(') { symbol("enum") } else { declaration.name };
            let unsigned =
                [Scalar::UInt, Scalar::ULong].into_iter().find(holds_all).filter(|_| fixed.is_none());
            front.unsigned_enums.extend(unsigned.map(|unsigned| (front.enums.len() as u32, unsigned)));
            front.enums.push(Enum { name, scope: members, scoped: declaration.scoped });
            for ((name, ..), (_, named)) in declaration.enumerators.iter().zip(values) {
                let named = if front.unit.is_opencl {
                    named
                } else if named.ty.scalar() == Some(underlying) {
                    Expr { ty: ty.clone(), ..named }
                } else {
                    named.implicit_cast(ty.clone())
                };
                front.bind(members, *name, At(0), Entity::Value(Value::prvalue(named)));
            }
            Ok(Entity::Type(ty))
        })
    }

    fn enumerator_values(
        &mut self,
        declaration: &ast::Enum,
        fixed: Option<Scalar>,
    ) -> Result<Vec<(i128, Expr)>> {
        let mut values: Vec<(i128, Expr)> = Vec::new();
        for (name, written, at) in &declaration.enumerators {
            let (value, spelled) = match written {
                Some(written) => self.symbolic_integer(written)?,
                None => {
                    let next = values
                        .last()
                        .map_or(Ok(-1), |(_, previous)| self.pinned_integer(previous.clone()))?
                        + 1;
                    (
                        next,
                        Expr::integer(
                            next,
                            if Scalar::Int.wrap(next) == next { Scalar::Int } else { Scalar::Long },
                            *at,
                        ),
                    )
                }
            };
            let ty = fixed
                .or((Scalar::Int.wrap(value) == value).then_some(Scalar::Int))
                .or(spelled.ty.scalar())
                .unwrap_or(Scalar::Long);
            let named = self.named_constant(self.identity(name, *at), spelled.implicit_cast(ty), false);
            self.bind(self.scope, *name, At(0), Entity::Value(Value::prvalue(named.clone())));
            values.push((value, named));
        }
        Ok(values)
    }

    pub(crate) fn enumerator(
        &mut self,
        declaration: &ast::Enum,
        scope: ScopeId,
        name: Symbol,
    ) -> Result<Entity> {
        let ty = self.enumeration(declaration, scope)?;
        let members = self.scope_of(ty, &ast::Name::plain(name, declaration.at))?;
        Ok(self.own_entries(members, name)[0].1.clone())
    }

    pub(crate) fn is_scoped_enum(&self, ty: &Type) -> bool {
        matches!(ty.kind, Kind::Enum(index, _) if self.enums[index as usize].scoped)
    }
}
