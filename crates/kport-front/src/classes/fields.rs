//! Lays a class out as a C struct: bases first, then fields, with bit-fields packed into integers.

use kport_ir::{Field, Record, Scalar};

use crate::*;

/// Each level of nesting may double them, and many steps visit them all.
const MAX_NESTED_FIELDS: usize = 50_000;

/// A data member as C++ sees it.
#[derive(Clone)]
pub struct Member {
    pub name: Symbol,
    /// The declared type, which may be a reference.
    pub ty: Type,
    pub field: usize,
    /// The first bit and the width of a bit-field within its integer.
    pub bits: Option<(u32, u32)>,
    /// The offset and the stored type of a member that has no field (see `overlay.rs`).
    pub overlay: Option<(u64, Type)>,
    pub declaration: Option<Rc<ast::Variable>>,
}

impl Member {
    pub fn is_mutable(&self) -> bool {
        self.declaration.as_ref().is_some_and(|field| field.attributes.is_mutable)
    }
}

struct Builder {
    record: Record,
    members: Vec<Member>,
    /// Where the last field starts, if it is an integer that bit-fields share.
    run: Option<u64>,
    /// The first bit that C++ may use, if that is not where the last field ends.
    free_bit: Option<u64>,
    /// That of `#pragma pack`.
    limit: Option<u64>,
    id: RecordId,
}

impl Front<'_> {
    pub(crate) fn complete(&mut self, record: RecordId, at: At) -> Result<()> {
        if let Some(known) = &self.classes[record.index()].completion {
            return known.clone();
        }
        let scope = self.class_scope(record, at)?;
        let Some(class) = self.classes[record.index()].declaration.clone() else { return Ok(()) };
        let circular = Diagnostic::new(at, format!("`{}` contains itself", self.describe(&record.into())));
        self.classes[record.index()].completion = Some(Err(circular));
        let mut result = self.defining(scope, at, |front| front.lay_out_class(record, &class));
        self.classes[record.index()].completion = Some(result.clone());
        let assertions = class
            .members
            .iter()
            .flatten()
            .filter(|member| matches!(member, ast::Declaration::StaticAssert(..)));
        result = result.and_then(|()| {
            self.in_scope(scope, |front| {
                assertions.into_iter().try_for_each(|assertion| front.declare(assertion))
            })
        });
        result = result
            .map_err(|error| error.note(at, format!("in `{}`, needed here", self.describe(&record.into()))));
        self.classes[record.index()].completion = Some(result.clone());
        result
    }

    /// Whether part of a `const` object of this type may change, so that C must not be told that it is `const`.
    pub(crate) fn has_mutable_part(&self, ty: &Type) -> bool {
        ty.is_const()
            && self.module.stores(ty, &mut |part| {
                part.record()
                    .is_some_and(|record| self.classes[record.index()].members.iter().any(Member::is_mutable))
            })
    }

    fn lay_out_class(&mut self, id: RecordId, class: &ast::Class) -> Result<()> {
        let alignment = self.alignment(&class.attributes, class.start)?;
        let limit =
            self.unit.packing.iter().rfind(|(at, _)| *at <= class.start).and_then(|(_, limit)| *limit);
        let record = Record {
            is_union: class.is_union,
            alignment,
            packed: class.attributes.packed || limit.is_some(),
            spelling: class.attributes.spelling,
            is_downcast_to: self.is_polymorphic(id),
            ..self.module[id].clone()
        };
        let mut builder = Builder {
            record,
            members: Vec::new(),
            run: None,
            free_bit: None,
            limit: limit.filter(|_| !class.attributes.packed),
            id,
        };
        for index in 0..self.classes[id.index()].bases.len() {
            let base = self.classes[id.index()].bases[index].record;
            self.classes[id.index()].bases[index].field = self.add_base(&mut builder, base, class.name.at)?;
        }
        let mut is_virtual = class.attributes.is_virtual;
        for member in class.members.iter().flatten() {
            match member {
                ast::Declaration::Variable(field) if self.unit.is_opencl && field.bit_width.is_some() => {
                    return refuse(field.name.at, "OpenCL C has no bit-fields", "use shifts and masks");
                }
                ast::Declaration::Variable(field) if !field.attributes.is_static => {
                    self.add_member(&mut builder, field)?
                }
                ast::Declaration::Function(method) => {
                    is_virtual |= method.attributes.is_virtual && !self.program.is_whole
                }
                ast::Declaration::Unparsed(unparsed) if !unparsed.has_parameters => {
                    return Err(unparsed.error.clone());
                }
                ast::Declaration::Unparsed(unparsed) => {
                    is_virtual |= unparsed.tokens.tokens(self.unit).iter().any(|token| token.is("virtual"))
                }
                _ => {}
            }
        }
        if is_virtual {
            return refuse(
                class.name.at,
                "OpenCL has no virtual functions or bases",
                "use a tag and a `switch`; in a whole program, `kport cc` supports virtual functions of plain bases",
            );
        }
        let data_size = self.free_bit(&mut builder).div_ceil(8);
        self.fill_to(&mut builder, data_size);
        if builder.record.packed && builder.run.is_some() && self.end_of_fields(&mut builder) > data_size {
            return odd_bit_fields(class.name.at);
        }
        self.classes[id.index()].data_size = data_size;
        if self.unit.is_opencl && builder.record.fields.is_empty() {
            return refuse(
                class.name.at,
                "an empty struct has no size in OpenCL C, and one byte in CUDA",
                "give it a member",
            );
        }
        self.pack_members(&mut builder);
        self.module.lay_out(&mut builder.record);
        self.module[id] = builder.record;
        let mut fields = 0..MAX_NESTED_FIELDS;
        if self.module.stores(&id.into(), &mut |_| fields.next().is_none()) {
            let message = format!("this class and its members have more than {MAX_NESTED_FIELDS} fields");
            return refuse(class.name.at, message, "use arrays, which count once");
        }
        self.classes[id.index()].members = builder.members;
        Ok(())
    }

    /// A packed member makes the record packed, and each other member then states its own alignment.
    fn pack_members(&self, builder: &mut Builder) {
        let is_packed =
            |member: &&Member| member.declaration.as_ref().is_some_and(|field| field.attributes.packed);
        let packed: Vec<_> = builder.members.iter().filter(is_packed).map(|member| member.field).collect();
        if packed.is_empty() || std::mem::replace(&mut builder.record.packed, true) {
            return;
        }
        for (_, field) in
            builder.record.fields.iter_mut().enumerate().filter(|(index, _)| !packed.contains(index))
        {
            field.alignment =
                field.alignment.max(self.module.layout(&field.ty).map(|layout| layout.alignment));
        }
    }

    fn add_base(&mut self, builder: &mut Builder, base: RecordId, at: At) -> Result<Option<usize>> {
        self.complete(base, at)?;
        if self.module[base].fields.is_empty() {
            builder.record.alignment = builder.record.alignment.max(self.module[base].alignment);
            return Ok(None);
        }
        let earlier = self.classes[builder.id.index()].bases.iter().take_while(|other| other.record != base);
        if builder.record.fields.is_empty() && self.share_empty_class(earlier.map(|other| other.record), base)
        {
            return refuse(at, "this class has the same empty base twice", "derive from it once");
        }
        let name = symbol(self.module[base].identity.name.to_lowercase());
        self.add_field(builder, Field::new(name, base.into()), false, at)?;
        if !self.is_plain_data(base) && !self.module[base].is_union {
            let start = self.end_of_fields(builder) - self.module.size_of(&base.into());
            builder.free_bit = Some(8 * (start + self.classes[base.index()].data_size));
        }
        Ok(Some(builder.record.fields.len() - 1))
    }

    /// The empty classes that have the address of an object of this class.
    fn empty_classes_at_start(&self, record: RecordId) -> Vec<RecordId> {
        let first = self.module[record].fields.first();
        let bases = self.classes[record.index()].bases.iter().filter(|base| base.field.is_none());
        let parts = bases
            .map(|base| base.record)
            .chain(first.and_then(|field| field.ty.innermost_element().record()));
        parts
            .flat_map(|part| self.empty_classes_at_start(part))
            .chain(first.is_none().then_some(record))
            .collect()
    }

    fn share_empty_class(&self, bases: impl Iterator<Item = RecordId>, part: RecordId) -> bool {
        let own = self.empty_classes_at_start(part);
        bases.flat_map(|base| self.empty_classes_at_start(base)).any(|class| own.contains(&class))
    }

    /// Two objects of one class never share an address, so such a first member starts later.
    fn collides_with_empty_base(&self, builder: &Builder, member: &Type) -> bool {
        let bases = self.classes[builder.id.index()].bases.iter().map(|base| base.record);
        builder.record.fields.is_empty()
            && member.innermost_element().record().is_some_and(|part| self.share_empty_class(bases, part))
    }

    fn end_of_fields(&self, builder: &mut Builder) -> u64 {
        self.module.lay_out(&mut builder.record);
        builder.record.fields.last().map_or(0, |last| last.offset + self.module.size_of(&last.ty))
    }

    fn free_bit(&self, builder: &mut Builder) -> u64 {
        match builder.record.is_union {
            true => 0,
            false => builder.free_bit.unwrap_or_else(|| 8 * self.end_of_fields(builder)),
        }
    }

    fn fill_to(&self, builder: &mut Builder, end: u64) {
        if let Some(gap @ 1..) = end.checked_sub(self.end_of_fields(builder)) {
            builder.record.fields.push(Field::new(symbol("padding"), Type::from(Scalar::Char).array(gap)));
            builder.run = None;
        }
    }

    /// Has fields cover the bits up to `end`, for a member that is overlaid on them.
    fn make_room(&mut self, builder: &mut Builder, end: u64) {
        let last = builder.record.fields.len().checked_sub(1);
        let base = self.classes[builder.id.index()]
            .bases
            .iter()
            .find(|base| base.field.is_some() && base.field == last);
        if let Some(base) = base.map(|base| base.record) {
            self.declare_tail(base);
        }
        self.fill_to(builder, end.div_ceil(8));
        (builder.free_bit, builder.run) = (Some(end), None);
    }

    /// Whether the ABI keeps the padding at the end of this class when it is a base.
    fn is_plain_data(&mut self, record: RecordId) -> bool {
        let class = &self.classes[record.index()];
        let is_simple =
            class.bases.is_empty() && class.declaration.as_ref().is_some_and(|class| !class.hides_data);
        let members = class.members.clone();
        is_simple
            && [ast::CONSTRUCTOR, ast::DESTRUCTOR].iter().all(|name| {
                self.own_methods(record, name, At::END)
                    .is_ok_and(|methods| methods.iter().all(Callable::is_implicit))
            })
            && !self.copying_method(record, copy::ASSIGNMENT)
            && members.iter().all(|member| {
                !member.ty.is_reference()
                    && member.declaration.as_ref().is_none_or(|field| field.initializer.is_none())
                    && member.ty.innermost_element().record().is_none_or(|inner| self.is_plain_data(inner))
            })
    }

    /// Gives the offset instead, if it `may_overlay` and must.
    fn add_field(
        &mut self,
        builder: &mut Builder,
        mut field: Field,
        may_overlay: bool,
        at: At,
    ) -> Result<Option<u64>> {
        let natural = self.module.layout(&field.ty).map_or(1, |layout| layout.alignment);
        if let Some(limit) = builder.limit {
            field.alignment = Some(natural.max(field.alignment.unwrap_or(1)).min(limit));
        }
        let alignment = field.alignment.unwrap_or(1).max(if builder.record.packed { 1 } else { natural });
        if let Some(free) = builder.free_bit.take().filter(|_| !builder.record.is_union) {
            let (offset, end) = (free.div_ceil(8).next_multiple_of(alignment), self.end_of_fields(builder));
            if offset > end.next_multiple_of(alignment) {
                self.fill_to(builder, offset);
            } else if offset < end && may_overlay && offset % natural == 0 && self.can_overlay(&field.ty) {
                self.make_room(builder, 8 * (offset + self.module.size_of(&field.ty)));
                return Ok(Some(offset));
            } else if offset < end && !self.may_differ_from_host(builder.id) {
                let message = "C++ puts this into the padding before it, which C cannot express";
                return refuse(at, message, "reorder the members, or fill the padding with a member");
            }
        }
        builder.run = None;
        builder.record.fields.push(field);
        Ok(None)
    }

    fn add_member(&mut self, builder: &mut Builder, variable: &Rc<ast::Variable>) -> Result<()> {
        let (name, at) = (variable.name.last().name, variable.name.at);
        let ty = self.member_type(&variable.ty, at)?;
        self.require_complete(&ty.stored(), at)?;
        let takes_no_room = variable.attributes.shares_address && self.can_share_start(builder, &ty, at)?;
        if !takes_no_room && self.collides_with_empty_base(builder, &ty) {
            builder.record.fields.push(Field::new(symbol("padding"), Scalar::Char.into()));
        }
        let mut member = Member {
            name,
            ty: ty.clone(),
            field: builder.record.fields.len(),
            bits: None,
            overlay: takes_no_room.then(|| (0, ty.clone())),
            declaration: Some(variable.clone()),
        };
        if let Some(width) = &variable.bit_width {
            let width = self.integer_constant(width)?;
            self.add_bit_field(builder, &mut member, width, at)?;
        }
        if takes_no_room || variable.bit_width.is_some() {
            member.field = builder.record.fields.len().saturating_sub(1);
            builder.members.extend(Some(member).filter(|_| !name.is_empty()));
            return Ok(());
        }
        let mut field = Field::new(if variable.transparent { symbol("parts") } else { name }, ty.stored());
        field.alignment = self.declared_alignment(variable)?;
        field.comments = self.identity_of_statement(&name, variable.start).comments;
        let offset = self.add_field(builder, field, !variable.transparent, at)?;
        member.overlay = offset.map(|offset| (offset, ty.stored()));
        builder.members.push(Member { field: builder.record.fields.len() - 1, ..member });
        Ok(())
    }

    /// Whether a member with `[[no_unique_address]]` lies at the start of its class, and takes no room.
    fn can_share_start(&mut self, builder: &Builder, ty: &Type, at: At) -> Result<bool> {
        let Some(record) = ty.record() else { return Ok(false) };
        if self.classes[record.index()].data_size == self.module.size_of(ty) {
            return Ok(false);
        }
        let earlier = builder.members.iter().filter_map(|member| member.ty.innermost_element().record());
        let others = self.classes[builder.id.index()].bases.iter().map(|base| base.record).chain(earlier);
        if !self.module[record].fields.is_empty()
            || self.share_empty_class(others, record)
            || !self.can_overlay(ty)
        {
            return refuse(
                at,
                "this member's place cannot be expressed in C",
                "leave [[no_unique_address]] out",
            );
        }
        Ok(true)
    }

    fn add_bit_field(
        &mut self,
        builder: &mut Builder,
        member: &mut Member,
        width: i128,
        at: At,
    ) -> Result<()> {
        let fits = |scalar: &Scalar| !scalar.is_float() && (0..=scalar.bits().into()).contains(&width);
        let unit = member.ty.scalar().filter(fits);
        let (unit, width) = (
            unit.ok_or_else(|| Diagnostic::new(at, "this bit-field does not fit its type"))?.size(),
            width as u64,
        );
        let (free, is_packed) = (self.free_bit(builder), builder.record.packed);
        let straddles = free % (8 * unit) + width > 8 * unit && !is_packed;
        let first = if width == 0 || straddles { free.next_multiple_of(8 * unit) } else { free };
        builder.free_bit = Some(first + width);
        if member.name.is_empty() {
            return Ok(());
        }
        let alignment = builder.limit.map_or(if is_packed { 1 } else { unit }, |limit| limit.min(unit));
        builder.record.alignment = builder.record.alignment.max(Some(alignment));

        // It joins the integer before it, or else starts one.
        let end = if builder.record.is_union { 0 } else { self.end_of_fields(builder) };
        let joins = |start: &u64| first < 8 * end || first / (8 * unit) == start / unit && !is_packed;
        let joined = builder.run.filter(|_| !builder.record.is_union).filter(joins);
        let start = joined.unwrap_or(first / 8);
        let size = ((first + width).div_ceil(8) - start).next_power_of_two();
        let is_free = (start.is_multiple_of(size) || is_packed) && (joined.is_some() || start >= end);
        if let Some(storage) = Scalar::unsigned_of_size(size).filter(|_| is_free) {
            match joined {
                Some(_) => _ = builder.record.fields.pop(),
                None if is_packed || start != end.next_multiple_of(size) => self.fill_to(builder, start),
                None => {}
            }
            builder.record.fields.push(Field::new(symbol("bits"), storage.into()));
            (builder.run, member.bits) = (Some(start), Some(((first - 8 * start) as u32, width as u32)));
            return Ok(());
        }
        let (Some(storage), false) = (Scalar::unsigned_of_size(unit), is_packed) else {
            return odd_bit_fields(at);
        };
        self.make_room(builder, first + width);
        member.overlay = Some((first / (8 * unit) * unit, storage.into()));
        member.bits = Some(((first % (8 * unit)) as u32, width as u32));
        Ok(())
    }

    /// That of a variable or a member, with what a typedef of its type asks for.
    pub(crate) fn declared_alignment(&mut self, variable: &ast::Variable) -> Result<Option<u64>> {
        let at = variable.name.at;
        Ok(self.alignment(&variable.attributes, at)?.max(self.alignment_of_typedef(&variable.ty, at)?))
    }

    pub(crate) fn alignment_of_typedef(&mut self, ty: &ast::Type, at: At) -> Result<Option<u64>> {
        let name = match ty {
            ast::Type::Qualified(inner, _) | ast::Type::Array(inner, _) => {
                return self.alignment_of_typedef(inner, at);
            }
            ast::Type::Named(name) if name.last().arguments.is_none() => name,
            _ => return Ok(None),
        };
        let Some(Entity::Alias(alias, scope)) = self.unresolved(name, scope::Wanted::Type) else {
            return Ok(None);
        };
        self.detached(scope, at, |front| {
            let attributes = ast::Attributes { alignment: alias.alignment.clone(), ..Default::default() };
            let Some(stated) = front.alignment(&attributes, at)? else {
                return front.alignment_of_typedef(&alias.ty, at);
            };
            let ty = front.resolve_type(&alias.ty, at)?;
            front.require_complete(&ty, at)?;
            match front.module.layout(&ty).is_some_and(|layout| layout.alignment > stated) {
                true => refuse(alias.at, "a typedef cannot lower an alignment", "use a packed struct"),
                false => Ok(Some(stated)),
            }
        })
    }

    pub(crate) fn alignment(&mut self, attributes: &ast::Attributes, at: At) -> Result<Option<u64>> {
        let mut strictest = None;
        for argument in self.template_arguments(&attributes.alignment, at)? {
            let alignment = match argument {
                Argument::Integer(value, _) => u64::try_from(value).ok(),
                Argument::Type(ty) => self
                    .require_complete(&ty, at)
                    .map(|()| self.module.layout(&ty).map(|layout| layout.alignment))?,
                _ => None,
            };
            let valid = alignment.filter(|alignment| alignment.is_power_of_two() && *alignment < 1 << 28);
            strictest = strictest
                .max(Some(valid.ok_or_else(|| Diagnostic::new(at, "an alignment must be a power of two"))?));
        }
        Ok(strictest)
    }
}

fn odd_bit_fields<T>(at: At) -> Result<T> {
    refuse(
        at,
        "the layout of these packed bit-fields cannot be expressed in C",
        "fill each group up to 8, 16, 32 or 64 bits",
    )
}
