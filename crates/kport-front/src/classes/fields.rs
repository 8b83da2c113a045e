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
    pub declaration: Option<Rc<ast::Variable>>,
}

impl Member {
    pub fn is_mutable(&self) -> bool {
        self.declaration.as_ref().is_some_and(|field| field.attributes.is_mutable)
    }
}

/// A run of bit-fields that share one integer.
struct BitRun {
    /// Where the integer starts, and the next free bit, both from the start of the record.
    start: u64,
    next_bit: u64,
}

struct Builder {
    record: Record,
    members: Vec<Member>,
    run: Option<BitRun>,
    /// Where the data of the last base ends, if C++ would put the next field into its padding.
    reusable_from: Option<u64>,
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
        let record = Record {
            is_union: class.is_union,
            alignment,
            packed: class.attributes.packed,
            spelling: class.attributes.spelling,
            is_downcast_to: self.is_polymorphic(id),
            ..self.module[id].clone()
        };
        let mut builder = Builder { record, members: Vec::new(), run: None, reusable_from: None, id };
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
        if let Some(&(_, Some(limit))) = self.unit.packing.iter().rev().find(|(at, _)| *at <= class.start) {
            builder.record.packed = true;
            for field in &mut builder.record.fields {
                field.alignment = self
                    .module
                    .layout(&field.ty)
                    .map(|layout| layout.alignment.max(field.alignment.unwrap_or(1)).min(limit));
            }
        }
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
        let data_size = self.data_size(base);
        let name = symbol(self.module[base].identity.name.to_lowercase());
        self.add_field(builder, Field::new(name, base.into()), at)?;
        if !self.is_plain_data(base) && !self.module[base].is_union {
            self.module.lay_out(&mut builder.record);
            builder.reusable_from = builder.record.fields.last().map(|field| field.offset + data_size);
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

    /// Where the data of a class ends, which may be in the padding of its last base.
    fn data_size(&mut self, record: RecordId) -> u64 {
        let Some(last) = self.module[record].fields.last().cloned() else { return 0 };
        let base = last
            .ty
            .record()
            .filter(|&base| self.classes[record.index()].members.is_empty() && !self.is_plain_data(base));
        last.offset
            + match base {
                Some(base) => self.data_size(base),
                None => self.module.size_of(&last.ty),
            }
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

    fn add_field(&mut self, builder: &mut Builder, field: Field, at: At) -> Result<()> {
        let alignment = self
            .module
            .layout(&field.ty)
            .map_or(1, |layout| layout.alignment)
            .max(field.alignment.unwrap_or(1));
        builder.record.fields.push(field);
        let packed_at =
            builder.run.take().map(|run| run.next_bit.div_ceil(8)).or(builder.reusable_from.take());
        if let Some(free) = packed_at.filter(|_| !builder.record.is_union) {
            self.module.lay_out(&mut builder.record);
            if builder
                .record
                .fields
                .last()
                .is_some_and(|field| field.offset != free.next_multiple_of(alignment))
                && !self.may_differ_from_host(builder.id)
            {
                let message = "C++ puts this member into the padding before it, which C cannot express";
                return refuse(at, message, "reorder the members, or fill the padding with a member");
            }
        }
        Ok(())
    }

    fn add_member(&mut self, builder: &mut Builder, variable: &Rc<ast::Variable>) -> Result<()> {
        let (name, at) = (variable.name.last().name, variable.name.at);
        let ty = self.member_type(&variable.ty, at)?;
        self.require_complete(&ty.stored(), at)?;
        if self.collides_with_empty_base(builder, &ty) {
            builder.record.fields.push(Field::new(symbol("padding"), Scalar::Char.into()));
        }
        let mut member = Member {
            name,
            ty: ty.clone(),
            field: builder.record.fields.len(),
            bits: None,
            declaration: Some(variable.clone()),
        };
        if let Some(width) = &variable.bit_width {
            let width = self.integer_constant(width)?;
            member.bits = self.add_bit_field(builder, &ty, width, !name.is_empty(), at)?;
            member.field = builder.record.fields.len().saturating_sub(1);
            builder.members.extend(Some(member).filter(|_| !name.is_empty()));
            return Ok(());
        }
        let mut field = Field::new(if variable.transparent { symbol("parts") } else { name }, ty.stored());
        field.alignment = self.alignment(&variable.attributes, at)?;
        field.comments = self.identity_of_statement(&name, variable.start).comments;
        builder.members.push(member);
        self.add_field(builder, field, at)
    }

    fn add_bit_field(
        &mut self,
        builder: &mut Builder,
        ty: &Type,
        width: i128,
        named: bool,
        at: At,
    ) -> Result<Option<(u32, u32)>> {
        let unit =
            ty.scalar().filter(|scalar| !scalar.is_float() && (0..=scalar.bits().into()).contains(&width));
        let (unit, width) =
            (unit.ok_or_else(|| Diagnostic::new(at, "this bit-field does not fit its type"))?, width as u64);
        let odd_layout = || {
            refuse(
                at,
                "the layout of these bit-fields cannot be expressed in C",
                "give them one type, and start them at its alignment",
            )
        };
        if builder.record.packed
            || self
                .unit
                .packing
                .iter()
                .rev()
                .find(|(from, _)| *from <= at)
                .is_some_and(|(_, limit)| limit.is_some())
        {
            return odd_layout();
        }
        let unit_bits = u64::from(unit.bits());
        if named {
            builder.record.alignment = builder.record.alignment.max(Some(unit.size()));
        }
        self.module.lay_out(&mut builder.record);
        let data_end =
            builder.record.fields.last().map_or(0, |field| field.offset + self.module.size_of(&field.ty));
        let run = builder.run.take().filter(|_| !builder.record.is_union);
        let free = run.as_ref().map_or(
            if builder.record.is_union { 0 } else { 8 * builder.reusable_from.take().unwrap_or(data_end) },
            |run| run.next_bit,
        );
        let first = if width == 0 || free % unit_bits + width > unit_bits {
            free.next_multiple_of(unit_bits)
        } else {
            free
        };
        let start = match run {
            Some(run) if first / unit_bits == (8 * run.start) / unit_bits || first < 8 * data_end => {
                builder.record.fields.pop();
                run.start
            }
            _ => first / 8,
        };
        let size = ((first + width).div_ceil(8) - start).next_power_of_two();
        let Some(storage) = Scalar::unsigned_of_size(size).filter(|_| start % size == 0) else {
            return odd_layout();
        };
        let mut field = Field::new(symbol("bits"), storage.into());
        field.alignment = (start > data_end && start % unit.size() == 0).then_some(unit.size());
        builder.record.fields.push(field);
        self.module.lay_out(&mut builder.record);
        if builder.record.fields.last().is_some_and(|field| field.offset != start) {
            return odd_layout();
        }
        builder.run = Some(BitRun { start, next_bit: first + width });
        Ok(Some(((first - 8 * start) as u32, width as u32)))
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
