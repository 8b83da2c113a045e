//! `std::initializer_list`, which points into an array that lives as long as the block around it.

use kport_ir::{ExprKind, Scalar};

use crate::expressions::convert::{Cost, Rank};
use crate::expressions::overload::Candidate;
use crate::expressions::value::{Operand, Value};
use crate::*;

pub const NAME: &str = "initializer_list";

impl Front<'_> {
    /// The `T` of a `std::initializer_list<T>`.
    pub(crate) fn listed_type(&self, ty: &Type) -> Option<Type> {
        let record = ty.without_reference().record()?;
        let identity = &self.module[record].identity;
        match self.classes[record.index()].instance.as_ref()?.1.as_slice() {
            [Argument::Type(element)] if identity.builtin && identity.name == NAME => Some(element.clone()),
            _ => None,
        }
    }

    /// That of the element that fits worst.
    pub(crate) fn initializer_list_cost(
        &mut self,
        elements: &[Operand],
        element: &Type,
    ) -> Result<Option<Cost>> {
        let mut worst = Cost::new(Rank::Exact, 0);
        for operand in elements {
            let Some(cost) = self.cost(operand, element, true)? else { return Ok(None) };
            worst = worst.max(cost);
        }
        Ok(Some(Cost { makes_list: true, ..worst }))
    }

    pub(crate) fn initializer_list(
        &mut self,
        ty: &Type,
        element: &Type,
        elements: Vec<Operand>,
        at: At,
    ) -> Result<Expr> {
        self.require_complete(element, at)?;
        if self.needs_destruction(element) {
            return refuse(
                at,
                "an `initializer_list` cannot hold objects with destructors",
                "pass an array by reference",
            );
        }
        if elements.is_empty() {
            return Ok(Expr::zero(ty, at));
        }
        let count = elements.len() as u64;
        let parts =
            elements.into_iter().map(|operand| self.convert(operand, element)).collect::<Result<_>>()?;
        let array = self.temporary(&element.clone().array(count), at);
        let fill = implicit_construction::fill_array(
            array.clone(),
            Expr::new(ExprKind::Aggregate(parts), array.ty.clone(), at),
        );
        let first = self.decay(Value::lvalue(array))?.implicit_cast(element.with_const(true).pointer());
        let parts = vec![first, Expr::integer(count, Scalar::ULong, at)];
        Ok(sequence(fill, Expr::new(ExprKind::Aggregate(parts), ty.unqualified(), at)))
    }

    /// `std::name<argument>`
    pub(crate) fn standard_instance(&mut self, name: &str, argument: Type, at: At) -> Result<RecordId> {
        let segments = ["std", name].map(|word| ast::Segment { name: word.into(), arguments: None }).to_vec();
        match self.resolve(&ast::Name { rooted: true, of_type: None, segments, at }, scope::Wanted::Type)? {
            Entity::ClassTemplate(template) => {
                self.class_instance(template, vec![Argument::Type(argument)], at)
            }
            _ => fail(at, format!("expected `std::{name}`")),
        }
    }

    /// The value of `auto list = {…}`.
    pub(crate) fn deduced_list(&mut self, elements: Vec<Operand>, at: At) -> Result<Value> {
        let first =
            elements.first().and_then(Operand::value).map(|first| first.ty().decayed().kind_and_qualifiers());
        let Some(element) = first else { return fail(at, "`auto` cannot be deduced from this list") };
        let ty = self.standard_instance(NAME, element, at)?.into();
        self.initialize_from_list(&ty, elements, at).map(Value::prvalue)
    }

    /// The constructor that takes all `elements` as one list, which braces prefer to all others but the default one.
    pub(crate) fn list_constructor(
        &mut self,
        record: RecordId,
        elements: &[Operand],
        at: At,
    ) -> Result<Option<Candidate>> {
        let all = Overloads::of(self.constructors(record, at)?);
        let may_take_list = |front: &mut Self, constructor: &Callable| {
            let first =
                constructor.declaration.signature.parameters.first().map(|first| first.ty.innermost());
            matches!(first, Some(ast::Type::Named(name)) if name.last().name == NAME)
                || matches!(first, Some(ast::Type::Named(_)))
                    && constructor.head().is_empty()
                    && front.parameter_types(constructor, constructor.scope).is_ok_and(|types| {
                        types.first().is_some_and(|(ty, _)| front.listed_type(ty).is_some())
                    })
        };
        let takers: Vec<_> =
            all.callables.iter().filter(|constructor| may_take_list(self, constructor)).cloned().collect();
        if takers.is_empty() || elements.is_empty() && self.choose(&all, None, &[], true, at)?.is_some() {
            return Ok(None);
        }
        let takers = Overloads { name: self.module[record].identity.name, ..Overloads::of(takers) };
        self.choose(&takers, None, &[Operand::List(elements.to_vec(), at)], true, at)
    }
}
