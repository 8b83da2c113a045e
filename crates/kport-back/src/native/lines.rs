//! The lines of a vector function, of which only those that are needed get printed.
//!
//! The printer writes every form of a value that could be wanted: the first lane's scalar, the vectors, and the
//! copies that outlive a barrier. Most are never read, and dropping them here spares the C++ compiler half its time.

use std::collections::{BTreeMap, HashMap};

/// A name with this prefix is a field of the gang in hand.
pub const FIELD: &str = "G_";

#[derive(Default)]
pub struct Lines {
    /// Each line, and whether it is needed whatever it assigns.
    lines: Vec<(String, bool)>,
    names: HashMap<String, Name>,
}

struct Name {
    ty: String,
    lines: Vec<usize>,
    is_zeroed: bool,
}

impl Lines {
    pub fn effect(&mut self, text: impl Into<String>) {
        self.lines.push((text.into(), true));
    }

    pub fn declare(&mut self, name: &str, ty: &str, is_zeroed: bool) {
        self.names.entry(name.into()).or_insert_with(|| Name { ty: ty.into(), lines: Vec::new(), is_zeroed });
    }

    /// A line whose only effect is on `names`.
    pub fn defining(&mut self, names: &[String], ty: &str, text: String) {
        for name in names {
            self.declare(name, ty, false);
            self.names.get_mut(name).expect("it was just declared").lines.push(self.lines.len());
        }
        self.lines.push((text, false));
    }

    pub fn assign(&mut self, name: &str, ty: &str, value: &str) {
        self.defining(&[name.into()], ty, format!("{name} = {value};"));
    }

    /// Gives the declarations of the gang's fields, those of the function's variables, and the body.
    pub fn finish(mut self) -> (String, String, String) {
        let mut pending = Vec::from_iter((0..self.lines.len()).filter(|&index| self.lines[index].1));
        let mut declared: BTreeMap<(bool, String), Vec<String>> = BTreeMap::new();
        while let Some(index) = pending.pop() {
            let words = self.lines[index].0.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            for (word, name) in Vec::from_iter(words.filter_map(|word| self.names.remove_entry(word))) {
                pending.extend(
                    name.lines.into_iter().filter(|&it| !std::mem::replace(&mut self.lines[it].1, true)),
                );
                let field = word.strip_prefix(FIELD);
                let declarator = field.map_or_else(
                    || format!("{word}{}", if name.is_zeroed { " = {}" } else { "" }),
                    Into::into,
                );
                declared.entry((field.is_some(), name.ty)).or_default().push(declarator);
            }
        }
        let declarations = |are_fields: bool| -> String {
            let chosen = declared.iter().filter(|((is_field, _), _)| *is_field == are_fields);
            chosen.map(|((_, ty), names)| format!("{ty} {};\n", names.join(", "))).collect()
        };
        let body: String = self
            .lines
            .iter()
            .filter(|(_, is_needed)| *is_needed)
            .map(|(text, _)| format!("{text}\n"))
            .collect();
        (declarations(true), declarations(false), body.replace(FIELD, "g->"))
    }
}
