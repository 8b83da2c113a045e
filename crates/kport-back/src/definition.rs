//! Typedefs, structs, named constants and tables.

use kport_ir::{Constant, RecordId, Scalar, Spaces};

use crate::Printer;
use crate::inventory::Definition;
use crate::types::{aligned, with_bools_as_bytes};

const TABLE_WIDTH: usize = 110;

/// C has typed constants only for `int`; the others become macros.
pub fn is_enumerator(constant: &Constant) -> bool {
    let has_floats = constant.value.any(|part| part.ty.is_float());
    !constant.is_macro && constant.value.ty.scalar() == Some(Scalar::Int) && !has_floats
}

impl Printer<'_> {
    pub(crate) fn definition(&mut self, definition: Definition) {
        let (module, name) = (self.module, self.name_of(definition));
        let comments = &definition.identity(module).comments;
        match definition {
            Definition::Constant(id) if module[id].is_macro => {}
            Definition::Constant(id) => {
                self.comments(comments);
                self.line(&match is_enumerator(&module[id]) {
                    true => format!("enum {{ {name} = {} }};", self.expr(&module[id].value)),
                    false => format!("#define {name} {}", self.macro_body(&module[id].value)),
                });
            }
            Definition::Alias(id) => {
                self.comments(comments);
                self.line(&format!("typedef {};", self.declarator(&module[id].ty, name, Spaces::PRIVATE)));
            }
            Definition::Record(id) => self.record(id, name),
            Definition::Table(id) => {
                self.blank_line();
                self.comments(comments);
                let value =
                    module[id].initializer.as_ref().map_or_else(String::new, |value| self.initializer(value));
                self.wrapped(&format!(
                    "{}{} = {value};",
                    self.declarator(&module[id].ty, name, Spaces::CONSTANT),
                    aligned(module[id].alignment)
                ));
            }
            Definition::Function(_) => {}
        }
    }

    fn record(&mut self, id: RecordId, name: &str) {
        let record = &self.module[id];
        let keyword = if record.is_union { "union" } else { "struct" };
        self.blank_line();
        self.comments(&record.identity.comments);
        if record.layout.is_none() {
            return self.line(&format!("typedef {keyword} {name} {name};"));
        }
        let packed = if record.packed { " __attribute__((packed))" } else { "" };
        self.line(&format!("typedef {keyword}{packed}{} {{", aligned(record.alignment)));
        self.depth += 1;
        for (index, field) in record.fields.iter().enumerate() {
            self.comments(&field.comments);
            // A `const` field would forbid the assignments that constructors become.
            let ty = with_bools_as_bytes(&field.ty.with_const(false));
            self.line(&format!(
                "{}{};",
                self.declarator(&ty, &self.names.field(self.module, id, index), Spaces::PRIVATE),
                aligned(field.alignment)
            ));
        }
        if record.fields.is_empty() {
            self.line("char unused;");
        }
        self.depth -= 1;
        self.line(&format!("}} {name};"));
        self.blank_line();
    }

    /// Breaks a long list after its commas.
    pub(crate) fn wrapped(&mut self, text: &str) {
        let mut line = String::new();
        for piece in text.split_inclusive(", ") {
            if line.len() + piece.len() > TABLE_WIDTH && line.ends_with(", ") && !text.contains(['"', '\'']) {
                self.line(line.trim_end());
                line = "    ".into();
            }
            line += piece;
        }
        self.line(&line);
    }
}
