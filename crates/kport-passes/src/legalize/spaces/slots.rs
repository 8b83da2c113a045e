//! The pointers within a type, counted outermost first, and the type that results from giving each its spaces.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use kport_ir::{Kind, Module, RecordId, Spaces, Type};

#[derive(Clone, Copy)]
enum Shape {
    Slots(usize),
    /// A union, the target of a downcast, or a struct that points to itself.
    /// It has no slots: its pointers are always tagged.
    Fixed,
}

#[derive(Default)]
pub struct Slots {
    shapes: HashMap<RecordId, Shape>,
    variants: HashMap<(RecordId, Vec<Spaces>), RecordId>,
}

/// What a pointer's type says once inference is over.
pub fn settled(spaces: Spaces) -> Spaces {
    let known = spaces.without(Spaces::NULLABLE);
    match known.without(Spaces::OPAQUE) {
        Spaces::UNKNOWN | Spaces::GLOBAL => known.union(Spaces::GLOBAL),
        // Address 0 is a valid one in local memory on some devices.
        _ if spaces.includes(Spaces::NULLABLE) => known.union(Spaces::OPAQUE),
        _ => known,
    }
}

fn reaches(module: &Module, ty: &Type, target: RecordId, seen: &mut HashSet<RecordId>) -> bool {
    match &ty.kind {
        Kind::Pointer(inner, _) | Kind::Array(inner, _) => reaches(module, inner, target, seen),
        Kind::Record(record) => {
            *record == target
                || seen.insert(*record)
                    && module[*record].fields.iter().any(|field| reaches(module, &field.ty, target, seen))
        }
        _ => false,
    }
}

impl Slots {
    fn shape(&mut self, module: &Module, record: RecordId) -> Shape {
        if let Some(&known) = self.shapes.get(&record) {
            return known;
        }
        let (fields, mut seen) = (&module[record].fields, HashSet::new());
        let is_recursive = fields.iter().any(|field| reaches(module, &field.ty, record, &mut seen));
        let shape = match is_recursive
            || (module[record].is_union || module[record].is_downcast_to)
                && module.stores_pointer(&record.into())
        {
            true => Shape::Fixed,
            false => Shape::Slots(fields.iter().map(|field| self.count(module, &field.ty)).sum()),
        };
        self.shapes.insert(record, shape);
        shape
    }

    pub fn count(&mut self, module: &Module, ty: &Type) -> usize {
        match &ty.kind {
            Kind::Pointer(pointee, _) => 1 + self.count(module, pointee),
            Kind::Array(element, _) => self.count(module, element),
            Kind::Record(record) => {
                if let Shape::Slots(count) = self.shape(module, *record) {
                    count
                } else {
                    0
                }
            }
            _ => 0,
        }
    }

    /// Which of a record's slots belong to one field; `None` if the record's pointers are fixed.
    pub fn of_field(
        &mut self,
        module: &Module,
        record: RecordId,
        index: usize,
    ) -> Option<std::ops::Range<usize>> {
        let fields = &module[record].fields;
        match self.shape(module, record) {
            Shape::Fixed => None,
            Shape::Slots(0) => Some(0..0),
            Shape::Slots(_) => {
                let start = fields[..index].iter().map(|field| self.count(module, &field.ty)).sum();
                Some(start..start + self.count(module, &fields[index].ty))
            }
        }
    }

    /// The type in which every pointer may point anywhere.
    pub fn erased(&mut self, module: &mut Module, ty: &Type) -> Type {
        let spaces = vec![Spaces::ANY; self.count(module, ty)];
        self.concrete(module, ty, &spaces)
    }

    pub fn concrete(&mut self, module: &mut Module, ty: &Type, spaces: &[Spaces]) -> Type {
        ty.with_kind(match &ty.kind {
            Kind::Pointer(pointee, _) => {
                Kind::Pointer(Rc::new(self.concrete(module, pointee, &spaces[1..])), settled(spaces[0]))
            }
            Kind::Array(element, length) => {
                Kind::Array(Rc::new(self.concrete(module, element, spaces)), length.clone())
            }
            Kind::Record(record) => Kind::Record(self.variant(module, *record, spaces)),
            _ => return ty.clone(),
        })
    }

    fn variant(&mut self, module: &mut Module, record: RecordId, spaces: &[Spaces]) -> RecordId {
        if spaces.is_empty() && !module.stores_pointer(&record.into()) {
            return record;
        }
        let key = (record, spaces.iter().map(|&spaces| settled(spaces)).collect::<Vec<_>>());
        if let Some(&known) = self.variants.get(&key) {
            return known;
        }
        let variant = module.add_record(module[record].clone());
        module[variant]
            .identity
            .suffixes
            .extend(key.1.iter().take(4).map(|spaces| kport_syntax::Symbol::from(spaces.name())));
        self.variants.insert(key, variant);
        for index in 0..module[record].fields.len() {
            let ty = module[record].fields[index].ty.clone();
            module[variant].fields[index].ty = match self.of_field(module, record, index) {
                Some(range) => self.concrete(module, &ty, &spaces[range]),
                None => self.erased(module, &ty),
            };
        }
        variant
    }
}
