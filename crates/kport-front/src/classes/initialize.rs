//! Initializers: default, copy, direct and braced.

use std::collections::VecDeque;

use kport_ir::{ExprKind, Kind};

use crate::classes::implicit_construction::Assembly;
use crate::expressions::value::{Operand, Value};
use crate::templates::deduce::is_deduced;
use crate::*;

/// An array of objects that need constructing is written out element by element.
const MAX_CONSTRUCTED_ELEMENTS: u64 = 4096;

pub enum Init {
    Default,
    Copy(Operand),
    Direct(Vec<Operand>),
}

impl Front<'_> {
    pub(crate) fn read_initializer(&mut self, written: Option<&ast::Initializer>) -> Result<Init> {
        Ok(match written {
            None => Init::Default,
            Some(ast::Initializer::Copy(expr) | ast::Initializer::Braced(expr)) => {
                Init::Copy(self.operand(expr)?)
            }
            Some(ast::Initializer::Direct(arguments)) => Init::Direct(self.operands(arguments)?),
        })
    }

    /// The first value of an object; `None` if it is left as it is.
    pub(crate) fn initialize(&mut self, ty: &Type, init: Init, at: At) -> Result<Option<Expr>> {
        match init {
            Init::Default => self.default_value(ty, at),
            Init::Copy(Operand::Value(text)) if ty.is_array() => self.text_array(ty, &text).map(Some),
            Init::Copy(operand) => self.convert(operand, ty).map(Some),
            Init::Direct(arguments) => self.construct(ty, arguments, at).map(Some),
        }
    }

    /// A variable's type, once `auto` and a missing length are filled in, and its first value.
    pub(crate) fn declared_type_and_value(
        &mut self,
        variable: &ast::Variable,
    ) -> Result<(Type, Option<Expr>)> {
        let init = self.read_initializer(variable.initializer.as_ref())?;
        self.type_and_value(variable, init)
    }

    pub(crate) fn type_and_value(
        &mut self,
        variable: &ast::Variable,
        mut init: Init,
    ) -> Result<(Type, Option<Expr>)> {
        let at = variable.name.at;
        let mut ty = if is_deduced(&variable.ty) {
            init = match init {
                Init::Copy(Operand::List(elements, at))
                    if matches!(variable.initializer, Some(ast::Initializer::Copy(_))) =>
                {
                    Init::Copy(self.deduced_list(elements, at)?.into())
                }
                Init::Copy(Operand::Value(value)) if deduce::may_refer(&variable.ty) => {
                    Init::Copy(self.selected_object(value)?.into())
                }
                Init::Direct(mut only) | Init::Copy(Operand::List(mut only, _)) if only.len() == 1 => {
                    Init::Copy(only.remove(0))
                }
                other => other,
            };
            let Init::Copy(operand) = &init else {
                return fail(at, "`auto` needs one value to be deduced from");
            };
            let written = match &variable.initializer {
                Some(ast::Initializer::Copy(only)) => Some(only),
                Some(
                    ast::Initializer::Direct(all)
                    | ast::Initializer::Braced(ast::Expr { kind: ast::ExprKind::List(all), .. }),
                ) => all.first(),
                _ => None,
            };
            self.deduce_auto(&variable.ty, operand, written, at)?
        } else {
            self.initialized_type(&variable.ty, &init, at)?
        };
        self.require_complete(&ty.stored(), at)?;
        let init = match init {
            Init::Copy(Operand::Value(value)) if ty.is_reference() => {
                Init::Copy(self.selected_object(value)?.into())
            }
            other => other,
        };
        let value = self.initialize(&ty, init, at)?;
        if let Some(value) = value.as_ref().filter(|_| ty.is_array()) {
            ty = value.ty.qualified(ty.qualifiers());
        }
        Ok((if variable.attributes.is_constexpr { ty.with_const(true) } else { ty }, value))
    }

    pub(crate) fn default_value(&mut self, ty: &Type, at: At) -> Result<Option<Expr>> {
        match &ty.kind {
            Kind::Record(record) => self.default_construct(*record, at),
            Kind::Array(element, _) if self.default_value(element, at)?.is_some() => {
                self.array(ty, &mut VecDeque::new(), at).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(crate) fn value_initialize(&mut self, ty: &Type, at: At) -> Result<Expr> {
        Ok(self.default_value(ty, at)?.unwrap_or_else(|| Expr::zero(ty, at)))
    }

    pub(crate) fn initialize_from_list(
        &mut self,
        ty: &Type,
        mut elements: Vec<Operand>,
        at: At,
    ) -> Result<Expr> {
        self.require_complete(&ty.stored(), at)?;
        if let Some(element) = self.listed_type(ty) {
            return self.initializer_list(ty, &element, elements, at);
        }
        if let Some(record) = ty.record()
            && let Some(chosen) = self.list_constructor(record, &elements, at)?
        {
            return self.call_constructor(ty, &chosen, vec![Operand::List(elements, at)], at);
        }
        let is_copy = matches!(elements.as_slice(), [Operand::Value(only)] if ty.record().is_some() && self.standard_cost(only, ty).is_some());
        if is_copy || !self.is_aggregate(ty, at)? {
            return match elements.len() {
                1 if ty.record().is_none() && !matches!(ty.kind, Kind::Enum(..)) => {
                    self.convert(elements.remove(0), ty)
                }
                _ => self.construct(ty, elements, at),
            };
        }
        if let [Operand::Value(text)] = elements.as_slice()
            && is_text_for(ty, text)
        {
            return self.text_array(ty, text);
        }
        let mut elements = VecDeque::from(elements);
        let aggregate = self.aggregate(ty, &mut elements, at)?;
        match elements.front() {
            Some(extra) => fail(
                extra.at(),
                format!("too many values for `{}`, or they are out of order", self.describe(ty)),
            ),
            None => Ok(aggregate),
        }
    }

    pub(crate) fn is_aggregate(&mut self, ty: &Type, at: At) -> Result<bool> {
        match ty.record() {
            Some(record) => Ok(self.listed_type(ty).is_none()
                && self.constructors(record, at)?.iter().all(Callable::is_implicit)
                && !self.is_polymorphic(record)),
            None => Ok(ty.is_array()),
        }
    }

    fn aggregate(&mut self, ty: &Type, elements: &mut VecDeque<Operand>, at: At) -> Result<Expr> {
        let Some(record) = ty.record() else { return self.array(ty, elements, at) };
        let mut whole = Assembly::new(record, at);
        for base in self.classes[record.index()].bases.clone() {
            let part = match elements.front() {
                Some(Operand::Designated(..)) => self.value_initialize(&base.record.into(), at)?,
                _ => self.next_part(&base.record.into(), elements, at)?,
            };
            whole.bases.push((base, part));
        }
        let members = self.classes[record.index()].members.clone();
        for member in members.iter().take(if self.module[record].is_union { 1 } else { usize::MAX }) {
            let value = match elements.pop_front() {
                Some(Operand::Designated(name, value)) if name == member.name => {
                    self.next_part(&member.ty, &mut [*value].into(), at)?
                }
                Some(operand) if !matches!(operand, Operand::Designated(..)) => {
                    elements.push_front(operand);
                    self.next_part(&member.ty, elements, at)?
                }
                later => {
                    later.into_iter().for_each(|later| elements.push_front(later));
                    self.member_default(&mut whole, member)?
                        .unwrap_or_else(|| Expr::zero(&member.ty.stored(), at))
                }
            };
            whole.members.push((member.clone(), value));
        }
        self.assemble(whole)
    }

    /// Initialises one field or element, taking as many values as it needs when its braces are left out.
    fn next_part(&mut self, ty: &Type, elements: &mut VecDeque<Operand>, at: At) -> Result<Expr> {
        let Some(operand) = elements.pop_front() else { return self.value_initialize(ty, at) };
        if let Operand::Value(value) = &operand {
            if is_text_for(ty, value) {
                return self.text_array(ty, value);
            }
            if self.is_aggregate(ty, at)? && self.cost(&operand, ty, true)?.is_none() {
                elements.push_front(operand);
                return self.aggregate(ty, elements, at);
            }
        }
        self.convert(operand, ty)
    }

    fn array(&mut self, ty: &Type, elements: &mut VecDeque<Operand>, at: At) -> Result<Expr> {
        let Kind::Array(element, length) = &ty.kind else { return fail(at, "expected an array") };
        let mut parts = Vec::new();
        while !elements.is_empty() && (length.value == 0 || (parts.len() as u64) < length.value) {
            let before = elements.len();
            parts.push(self.next_part(element, elements, at)?);
            if elements.len() == before {
                break;
            }
        }
        if (parts.len() as u64) < length.value
            && let Some(filler) = self.default_value(element, at)?
        {
            if length.value > MAX_CONSTRUCTED_ELEMENTS {
                return refuse(
                    at,
                    "this array has too many elements that need a constructor",
                    "fill it in a loop",
                );
            }
            length
                .spelled
                .iter()
                .try_for_each(|spelled| self.pinned_integer((**spelled).clone()).map(drop))?;
            parts.resize(length.value as usize, filler);
        }
        let length = if length.value == 0 { (parts.len() as u64).into() } else { length.clone() };
        Ok(Expr::new(ExprKind::Aggregate(parts), element.unqualified().array(length), at))
    }

    fn text_array(&mut self, ty: &Type, text: &Value) -> Result<Expr> {
        let (ExprKind::String(bytes), true) = (&text.expr.kind, is_text_for(ty, text)) else {
            return Err(self.mismatch(text, ty));
        };
        let character =
            |&byte: &u8| Expr::integer(self.plain_char.wrap(byte.into()), self.plain_char, text.expr.at);
        let characters =
            bytes.iter().chain(&[0]).map(|byte| Value::prvalue(character(byte)).into()).collect();
        self.array(ty, &mut { characters }, text.expr.at)
    }
}

fn is_text_for(ty: &Type, value: &Value) -> bool {
    matches!(value.expr.kind, ExprKind::String(_))
        && ty.element().and_then(Type::scalar).is_some_and(|scalar| scalar.size() == 1)
}
