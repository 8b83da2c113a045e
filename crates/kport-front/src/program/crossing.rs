//! Describes the device's layout of each type that host code shares, for the build to compare with the host's.

use kport_ir::{ExprKind, Intrinsic, Kind};

use super::*;
use crate::crossing::{Crossing, Form, Layouts, MemberLayout, TypeIndex, TypeLayout};

#[derive(Default)]
pub struct Described {
    pub layouts: Layouts,
    indices: HashMap<Type, TypeIndex>,
}

impl Front<'_> {
    pub(super) fn crossing(&mut self, name: String, ty: &Type, at: At) -> Crossing {
        Crossing { name, place: self.file_and_line(at), ty: self.layout_index(ty) }
    }

    /// `file:line`
    pub(super) fn file_and_line(&self, at: At) -> String {
        let sources = &self.unit.sources;
        let span = self.unit.tokens.get(at.index()).map(|token| token.span).unwrap_or_default();
        format!("{}:{}", sources.file(span.file).path.display(), sources.line(span))
    }

    /// A buffer that is passed as `void *` or as bytes crosses as whatever device code casts it to, or copies it to or from.
    pub(super) fn describe_casts(&mut self) {
        let (mut casts, mut seen) = (Vec::new(), HashSet::new());
        let is_untyped = |ty: &Type| ty.is_void() || ty.scalar().is_some_and(|scalar| scalar.size() == 1);
        for function in self.module.functions.iter().filter(|function| !function.identity.builtin) {
            kport_ir::walk_exprs(function.statements(), &mut |expr| {
                let (first, second) = match &expr.kind {
                    ExprKind::Cast { operand, .. } => (&operand.ty, &expr.ty),
                    ExprKind::Call(callee, ends)
                        if self.module[*callee].intrinsic == Some(Intrinsic::Copy) =>
                    {
                        let (to, from) = (uncast_type(&ends[0]), uncast_type(&ends[1]));
                        if to.pointee().is_some_and(is_untyped) { (to, from) } else { (from, to) }
                    }
                    _ => return,
                };
                if first.pointee().is_some_and(is_untyped)
                    && let Some(record) =
                        second.pointee().and_then(Type::record).filter(|&id| seen.insert(id))
                {
                    casts.push((record, expr.at));
                }
            });
        }
        for (record, at) in casts {
            if let Some(name) = self.qualified_class_name(record) {
                let crossing = self.crossing(name, &record.into(), at);
                self.program.described.layouts.casts.push(crossing);
            }
        }
    }

    /// `None` for a class that is local to a function, or that comes from a template.
    fn qualified_class_name(&self, record: RecordId) -> Option<String> {
        let class = &self.classes[record.index()];
        let mut name = class.instance.is_none().then(|| self.module[record].identity.name.to_string())?;
        for scope in self.enclosing(class.parent) {
            match self.scope_data(scope).kind {
                ScopeKind::Namespace(outer) if outer.is_empty() => {}
                ScopeKind::Namespace(outer) => name = format!("{outer}::{name}"),
                ScopeKind::Class(outer) => {
                    return Some(format!("{}::{name}", self.qualified_class_name(outer)?));
                }
                ScopeKind::Block | ScopeKind::Template => return None,
            }
        }
        Some(name)
    }

    fn layout_index(&mut self, ty: &Type) -> TypeIndex {
        let (ty, described) = (ty.unqualified(), &mut self.program.described);
        if let Some(&known) = described.indices.get(&ty) {
            return known;
        }
        // The index comes first, since a class may point to itself.
        let index = described.layouts.types.len();
        described.layouts.types.push(TypeLayout::default());
        described.indices.insert(ty.clone(), index);
        let size = self.module.layout(&ty).map(|layout| layout.size);
        let form = match &ty.kind {
            Kind::Scalar(scalar) if scalar.is_float() => Form::Float,
            Kind::Scalar(_) | Kind::Enum(..) => Form::Integer,
            Kind::Pointer(to, _) | Kind::Reference(to, _) => Form::Pointer(self.layout_index(to)),
            Kind::Array(element, _) => Form::Array(self.layout_index(element)),
            Kind::Record(record) if size.is_some() => Form::Record(self.member_layouts(*record, 0)),
            _ => Form::Opaque,
        };
        // An array without a length has none on the host either.
        let size = size.filter(|&size| size > 0);
        self.program.described.layouts.types[index] = TypeLayout { name: self.describe(&ty), size, form };
        index
    }

    fn member_layouts(&mut self, record: RecordId, start: u64) -> Vec<MemberLayout> {
        let offset = |front: &Self, field: usize| start + 8 * front.module[record].fields[field].offset;
        let mut layouts = Vec::new();
        for base in self.classes[record.index()].bases.clone() {
            layouts.extend(
                base.field
                    .map(|field| self.member_layouts(base.record, offset(self, field)))
                    .into_iter()
                    .flatten(),
            );
        }
        for index in 0..self.classes[record.index()].captures.len() {
            let field = self.module[record].fields[index].clone();
            let is_this = self.classes[record.index()].captures[index].variable.is_none();
            let name = if is_this { "this".into() } else { field.name.to_string() };
            let (bit_offset, ty) = (offset(self, index), self.layout_index(&field.ty));
            layouts.push(MemberLayout { name, bit_offset, bits: None, ty });
        }
        for member in self.classes[record.index()].members.clone() {
            let is_anonymous = member.declaration.as_ref().is_some_and(|variable| variable.transparent);
            match member.ty.record().filter(|_| is_anonymous) {
                Some(inner) => layouts.extend(self.member_layouts(inner, offset(self, member.field))),
                None => layouts.push(MemberLayout {
                    name: member.name.to_string(),
                    bit_offset: member
                        .overlay
                        .as_ref()
                        .map_or_else(|| offset(self, member.field), |(at, _)| start + 8 * at)
                        + member.bits.map_or(0, |(first, _)| first.into()),
                    bits: member.bits.map(|(_, width)| width.into()),
                    ty: self.layout_index(&member.ty),
                }),
            }
        }
        layouts
    }
}

fn uncast_type(expr: &Expr) -> &Type {
    match &expr.kind {
        ExprKind::Cast { operand, .. } => uncast_type(operand),
        _ => &expr.ty,
    }
}
