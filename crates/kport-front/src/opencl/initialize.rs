//! C99's initializers: designators in any order, braces that may be left out, and compound literals.

use std::collections::BTreeMap;

use super::*;
use ast::ExprKind as Written;

/// Zeros before a designated element are written out, so its index is bounded.
const MAX_DESIGNATED_INDEX: usize = 1 << 20;

/// What a list has given so far.
enum Given {
    Whole(Expr),
    Parts(BTreeMap<usize, Given>),
}

impl Front<'_> {
    /// The value has the array's length, if `ty` leaves that out.
    pub(super) fn c_initializer(&mut self, ty: &Type, written: &ast::Expr) -> Result<Expr> {
        let given = self.given(ty, written)?;
        self.built(ty, given, written.at)
    }

    pub(super) fn c_literal(
        &mut self,
        ty: &ast::Type,
        initializer: &ast::Initializer,
        at: At,
    ) -> Result<Value> {
        let ty = self.resolve_type(ty, at)?;
        self.require_complete(&ty, at)?;
        let value = match (initializer, self.vector(&ty)) {
            (ast::Initializer::Direct(parts), Some(shape)) => self.vector_literal(shape, parts, false, at)?,
            (ast::Initializer::Braced(list), _) => self.c_initializer(&ty, list)?,
            _ => return refuse(at, "C cannot call a type", "write a cast, as in `(int)x`"),
        };
        if !ty.is_array() {
            // A scalar in braces is converted as by a cast.
            return Ok(Value::prvalue(if ty.scalar().is_some() {
                value.cast(ty.unqualified())
            } else {
                value
            }));
        }
        let (array, mut steps) = (self.temporary(&value.ty, at), Vec::new());
        self.fill(array.clone(), value, &mut steps)?;
        Ok(Value::lvalue(sequence(steps, self.address_of(array)?).dereferenced()))
    }

    /// Assigns, element by element where the value is an array.
    fn fill(&mut self, target: Expr, value: Expr, steps: &mut Vec<Expr>) -> Result<()> {
        let (ExprKind::Aggregate(given), true) = (&value.kind, value.ty.is_array()) else {
            steps.push(target.assign(value));
            return Ok(());
        };
        for (index, element) in self.parts_of(&target)?.into_iter().enumerate() {
            let value = given.get(index).cloned().unwrap_or_else(|| Expr::zero(&element.ty, value.at));
            self.fill(element, value, steps)?;
        }
        Ok(())
    }

    fn is_list_type(&self, ty: &Type) -> bool {
        ty.is_array() || ty.record().is_some() && self.vector(ty).is_none()
    }

    fn part_type(&self, ty: &Type, index: usize) -> Option<Type> {
        match &ty.kind {
            Kind::Array(element, length) => {
                (length.value == 0 || (index as u64) < length.value).then(|| (**element).clone())
            }
            Kind::Record(record) => self.module[*record].fields.get(index).map(|field| field.ty.clone()),
            _ => None,
        }
    }

    fn type_at(&self, ty: &Type, path: &[usize]) -> Option<Type> {
        path.iter().try_fold(ty.clone(), |ty, &index| self.part_type(&ty, index))
    }

    fn given(&mut self, ty: &Type, written: &ast::Expr) -> Result<Given> {
        let Written::List(elements) = &written.kind else {
            let value = self.value(written)?;
            return self.whole(ty, value);
        };
        if let Some(shape) = self.vector(ty) {
            return self.vector_literal(shape, elements, true, written.at).map(Given::Whole);
        }
        match elements.as_slice() {
            [only] if !self.is_list_type(ty) || matches!(only.kind, Written::String(_)) && is_text(ty) => {
                self.given(ty, only)
            }
            _ if self.is_list_type(ty) => self.list(ty, elements),
            [] => Ok(Given::Whole(Expr::zero(ty, written.at))),
            _ => fail(written.at, format!("too many values for `{}`", self.describe(ty))),
        }
    }

    fn whole(&mut self, ty: &Type, value: Value) -> Result<Given> {
        let at = value.expr.at;
        let first = self.initialize(ty, super::super::initialize::Init::Copy(value.into()), at)?;
        Ok(Given::Whole(first.unwrap_or_else(|| Expr::zero(ty, at))))
    }

    fn list(&mut self, ty: &Type, elements: &[ast::Expr]) -> Result<Given> {
        let (mut root, mut path) = (Given::Parts(BTreeMap::new()), vec![0]);
        for mut element in elements {
            if matches!(element.kind, Written::Designated(..) | Written::DesignatedIndex(..)) {
                path.clear();
                element = self.follow_designators(ty, element, &mut path)?;
            }
            let too_many = |front: &Self| {
                Diagnostic::new(element.at, format!("this is beyond the end of `{}`", front.describe(ty)))
            };
            let mut target =
                self.type_at(ty, &path).filter(|_| !path.is_empty()).ok_or_else(|| too_many(self))?;
            let given = if matches!(element.kind, Written::List(_)) {
                self.given(&target, element)?
            } else {
                let value = self.value(element)?;
                let is_string = matches!(value.expr.kind, ExprKind::String(_));
                while self.is_list_type(&target)
                    && !(is_string && is_text(&target)
                        || target.record().is_some() && target.kind == value.ty().kind)
                {
                    target = self.part_type(&target, 0).ok_or_else(|| too_many(self))?;
                    path.push(0);
                }
                self.whole(&target, value)?
            };
            self.place(&mut root, ty, &path, given, element.at)?;
            self.advance(ty, &mut path);
        }
        Ok(root)
    }

    fn follow_designators<'e>(
        &mut self,
        ty: &Type,
        element: &'e ast::Expr,
        path: &mut Vec<usize>,
    ) -> Result<&'e ast::Expr> {
        let holder = self.type_at(ty, path).unwrap_or_else(Type::void);
        let rest = match &element.kind {
            Written::Designated(name, rest) => {
                let object = Value::lvalue(Expr::new(ExprKind::Null, holder, element.at));
                let name = ast::Name::plain(*name, element.at);
                let mut part =
                    self.member(object, &name).and_then(|member| self.entity_value(member, &name))?.expr;
                // A member of an anonymous struct lies several fields deep.
                let start = path.len();
                while let ExprKind::Field(object, index) = part.kind {
                    path.insert(start, index);
                    part = *object;
                }
                rest
            }
            Written::DesignatedIndex(index, rest) => {
                let index = usize::try_from(self.integer_constant(index)?).ok();
                let index = index.filter(|&index| holder.is_array() && index < MAX_DESIGNATED_INDEX);
                path.push(
                    index
                        .ok_or_else(|| Diagnostic::new(element.at, "this is not the index of an element"))?,
                );
                rest
            }
            _ => return Ok(element),
        };
        self.follow_designators(ty, rest, path)
    }

    fn place(&self, node: &mut Given, ty: &Type, path: &[usize], given: Given, at: At) -> Result<()> {
        let Some((&index, deeper)) = path.split_first() else {
            *node = given;
            return Ok(());
        };
        let Given::Parts(parts) = node else {
            return refuse(
                at,
                "this overrides a part of a value that was given whole",
                "assign to the part afterwards",
            );
        };
        if ty.record().is_some_and(|record| self.module[record].is_union) {
            parts.retain(|&member, _| member == index);
        }
        let part = parts.entry(index).or_insert_with(|| Given::Parts(BTreeMap::new()));
        self.place(part, &self.part_type(ty, index).unwrap_or_else(Type::void), deeper, given, at)
    }

    /// Moves to the next part, out of each object that is full. The path is empty when none is left.
    fn advance(&mut self, ty: &Type, path: &mut Vec<usize>) {
        while let Some(index) = path.pop() {
            let holder = self.type_at(ty, path).unwrap_or_else(Type::void);
            if let (Kind::Array(_, kport_ir::Length { spelled: Some(length), .. }), false) =
                (&holder.kind, path.is_empty())
            {
                // With its braces left out, an inner array's length decides which value goes where.
                drop(self.pinned_integer((**length).clone()));
            }
            let is_union = holder.record().is_some_and(|record| self.module[record].is_union);
            if !is_union && self.part_type(&holder, index + 1).is_some() {
                return path.push(index + 1);
            }
        }
    }

    fn built(&mut self, ty: &Type, given: Given, at: At) -> Result<Expr> {
        let mut given = match given {
            Given::Whole(value) => return Ok(value),
            Given::Parts(parts) => parts,
        };
        let count = given.last_key_value().map_or(0, |(last, _)| last + 1);
        let is_later_member = count > 1 && ty.record().is_some_and(|record| self.module[record].is_union);
        let mut parts = Vec::new();
        for index in 0..count {
            let part = self.part_type(ty, index).unwrap_or_else(Type::void);
            parts.push(
                given
                    .remove(&index)
                    .map_or(Ok(Expr::zero(&part, at)), |given| self.built(&part, given, at))?,
            );
        }
        if let Some(value) = parts.pop_if(|_| is_later_member) {
            // C++17 initialises a union's first member alone.
            let union = self.temporary(ty, at);
            let mut steps = vec![union.clone().assign(Expr::zero(ty, at))];
            self.fill(union.clone().field(count - 1, &self.module), value, &mut steps)?;
            return Ok(sequence(steps, union));
        }
        let ty = match &ty.kind {
            Kind::Array(element, length) if length.value == 0 => element.unqualified().array(count as u64),
            _ => ty.unqualified(),
        };
        Ok(Expr::new(ExprKind::Aggregate(parts), ty, at))
    }
}

fn is_text(ty: &Type) -> bool {
    ty.element().and_then(Type::scalar).is_some_and(|scalar| scalar.size() == 1)
}
