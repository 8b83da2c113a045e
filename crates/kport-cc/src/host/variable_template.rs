//! Device variables that are templates, and that host code names.
//!
//! Each use of `taps<T>` becomes `__kport_instance_taps<T>()`, a function that gives the host's copy and registers it. As with
//! a kernel template, the host compiler then spells each instance in a key. The index of each key is known only after
//! that, so the list of them is added to the source, which is then compiled again.

use kport_translate::program::Definition;

use super::declaration::Declared;
use super::tokens::Tokens;

pub struct VariableTemplate {
    /// Its `template`, its name and its `;`.
    pub start: usize,
    pub name: usize,
    pub end: usize,
}

/// Gives the templates that host code uses, in the order of the indices in their keys.
pub fn rewrite(tokens: &mut Tokens, declared: &[VariableTemplate]) -> Vec<Definition> {
    let mut used = Vec::new();
    let is_primary = |template: &&VariableTemplate| tokens.text(template.name + 1) != "<";
    let primaries: Vec<_> = declared.iter().filter(is_primary).collect();
    for (place, template) in primaries.iter().enumerate() {
        let word = tokens.text(template.name);
        let is_use = |&at: &usize| {
            tokens.text(at) == word
                && tokens.text(at + 1) == "<"
                && !tokens.is_removed(at)
                && !matches!(tokens.before(at), "." | "->")
                && declared.iter().all(|other| !(other.start..other.end).contains(&at))
        };
        let uses: Vec<_> = (template.end..tokens.len()).filter(is_use).collect();
        if uses.is_empty() {
            continue;
        }
        // Namesakes in other namespaces get a function of the same name there.
        let function = format!("__kport_instance_{word}");
        for at in uses {
            let close = tokens.after_group(at + 1) - 1;
            tokens.replace(at, function.clone());
            tokens.replace(close, ">()".into());
        }
        let head = template.start + 1..tokens.after_group(template.start + 1);
        let (mut arguments, mut described) = (Vec::new(), vec![used.len().to_string()]);
        for part in tokens.separated(head.start + 1..head.end - 1) {
            if let (Declared::Named(name), kind) = tokens.template_parameter(part.clone()) {
                let expansion = if tokens.is_pack(part) { "..." } else { "" };
                arguments.push(format!("{}{expansion}", tokens.text(name)));
                described.push(super::stub::describe(tokens.text(name), kind) + expansion);
            }
        }
        let (instance, described) = (format!("{word}<{}>", arguments.join(", ")), described.join(", "));
        let definition = format!(
            " template {} static decltype(({instance})) {function}() {{ \
             static const bool __kport_added __attribute__((unused)) = ::__kport_add_symbol(__kport_module, \
             ::__kport_variable_index<void>(::__kport_key< ::__kport::VariableInstance<{described}> >()), \
             __builtin_addressof({instance}), sizeof({instance}), ::__kport::plain_symbol); return {instance}; }}",
            tokens.spell(head)
        );
        tokens.append(template.end, &definition);
        let ordinal = primaries[..place].iter().filter(|other| tokens.text(other.name) == word).count();
        used.push(Definition { name: tokens.name(template.name), ordinal });
    }
    used
}

/// The function that finds an instance among the module's variables, where the first has the index `first`.
pub fn index_function(keys: &[String], first: &str) -> String {
    let tests = keys.iter().enumerate().map(|(index, key)| {
        format!("if (!__builtin_strcmp(key, R\"kport({key})kport\")) return {first} + {index}; ")
    });
    // The empty statement keeps each key in the object, even while the list is empty.
    let start = "template <class> static int __kport_variable_index(const char *key) { __asm__ volatile(\"\" : : \"r\"(key));";
    format!("\n{start} {}return -1; }}\n", tests.collect::<String>())
}
