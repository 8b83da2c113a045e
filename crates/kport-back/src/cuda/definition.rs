//! Types, constants and tables.

use std::collections::HashSet;

use kport_ir::*;

use crate::Printer;
use crate::inventory::Definition;
use crate::types::aligned;
use kport_ir::opencl::image_name;
use kport_ir::vector::Shape;

/// What CUDA gives a whole file. Tables beyond it go to global memory.
const CONSTANT_MEMORY_BYTES: u64 = 64 << 10;

impl Printer<'_> {
    pub(crate) fn cuda_declarator(&self, ty: &Type, inner: &str) -> String {
        let qualifiers = [(ty.is_const(), "const "), (ty.is_volatile(), "volatile ")];
        let qualifiers: String =
            qualifiers.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| *word).collect();
        let base = match (&ty.kind, ty.alias) {
            (Kind::Array(element, length), _) => {
                let length = match &length.spelled {
                    Some(spelled) => self.expr(spelled),
                    None if length.value == 0 => String::new(),
                    None => length.value.to_string(),
                };
                return self.cuda_declarator(element, &format!("{inner}[{length}]"));
            }
            (_, Some(alias)) => self.name_of(Definition::Alias(alias)).to_owned(),
            (Kind::Pointer(pointee, _), _) => {
                let pointer = format!(
                    "*{qualifiers}{}{inner}",
                    if ty.qualifiers().is_restrict { "__restrict__ " } else { "" }
                );
                return self.cuda_declarator(
                    pointee,
                    &if pointee.is_array() { format!("({})", pointer.trim_end()) } else { pointer },
                );
            }
            (kind, _) => match (Shape::of(self.module, ty), image_name(self.module, ty), kind) {
                (Some(shape), ..) => shape.cuda_name(),
                (_, Some(image), _) => format!("kp_{image}"),
                (.., Kind::Record(record)) => self.name_of(Definition::Record(*record)).to_owned(),
                _ => "void".into(),
            },
        };
        format!("{qualifiers}{base} {inner}").trim_end().to_owned()
    }

    pub(super) fn cuda_definitions(&mut self) {
        let (module, mut declared, mut defined) = (self.module, HashSet::new(), HashSet::new());
        let mut room = CONSTANT_MEMORY_BYTES;
        for &definition in &self.inventory.definitions {
            let (name, comments) = (self.name_of(definition), &definition.identity(module).comments);
            match definition {
                Definition::Constant(id) if !module[id].is_macro => {
                    self.comments(comments);
                    let value = &module[id].value;
                    self.line(&format!(
                        "constexpr {} = {};",
                        self.cuda_declarator(&value.ty.unqualified(), name),
                        self.exact_expr(value)
                    ));
                }
                Definition::Alias(_) => self.definition(definition),
                Definition::Record(id) => self.cuda_record(id, &mut declared, &mut defined),
                Definition::Table(id) => {
                    let table = &module[id];
                    // With the most padding that may come before it.
                    let size = module.layout(&table.ty).map_or(0, |layout| {
                        layout.size + layout.alignment.max(table.alignment.unwrap_or(1)) - 1
                    });
                    let is_constant = table.ty.qualifiers().space == Some(Space::Constant) && size <= room;
                    room -= if is_constant { size } else { 0 };
                    let value = table
                        .initializer
                        .as_ref()
                        .map_or_else(|| "{}".into(), |value| self.initializer(value));
                    self.blank_line();
                    self.comments(comments);
                    self.wrapped(&format!(
                        "{} {}{} = {value};",
                        if is_constant { "__constant__" } else { "__device__" },
                        self.cuda_declarator(&table.ty, name),
                        aligned(table.alignment)
                    ));
                }
                _ => {}
            }
        }
    }

    pub(super) fn cuda_record(
        &mut self,
        id: RecordId,
        declared: &mut HashSet<RecordId>,
        defined: &mut HashSet<RecordId>,
    ) {
        let (module, record) = (self.module, &self.module[id]);
        if record.spelling.is_some() || image_name(module, &id.into()).is_some() || !defined.insert(id) {
            return;
        }
        // Through a cycle of pointers, the inventory may put a struct before one that it holds.
        for inner in record.fields.iter().filter_map(|field| field.ty.innermost_element().record()) {
            self.cuda_record(inner, declared, defined);
        }
        let head = |printer: &Self, id: RecordId, attributes: &str| {
            format!(
                "{}{attributes} {}",
                if module[id].is_union { "union" } else { "struct" },
                printer.name_of(Definition::Record(id))
            )
        };
        self.blank_line();
        declared.insert(id);
        for field in &record.fields {
            let pointees = std::iter::successors(Some(field.ty.innermost_element()), |ty| ty.pointee());
            for other in pointees
                .filter_map(Type::record)
                .filter(|&other| module[other].spelling.is_none() && declared.insert(other))
            {
                self.line(&format!("{};", head(self, other, "")));
            }
        }
        self.comments(&record.identity.comments);
        if record.layout.is_none() {
            return self.line(&format!("{};", head(self, id, "")));
        }
        let packed = if record.packed { " __attribute__((packed))" } else { "" };
        self.line(&format!("{} {{", head(self, id, &format!("{packed}{}", aligned(record.alignment)))));
        self.depth += 1;
        for (index, field) in record.fields.iter().enumerate() {
            self.comments(&field.comments);
            // In C++ a `const` field would have to be initialised.
            let declarator =
                self.cuda_declarator(&field.ty.with_const(false), &self.names.field(module, id, index));
            self.line(&format!("{declarator}{};", aligned(field.alignment)));
        }
        self.depth -= 1;
        self.line("};");
        self.blank_line();
    }
}
