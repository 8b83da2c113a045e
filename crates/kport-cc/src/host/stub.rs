//! The body that a kernel has on the host: it hands its arguments to the runtime.
//!
//! The kernel stays a function, so overloads, defaults, deduction and pointers to it are the host compiler's work.

use std::ops::Range;

use super::declaration::{Declared, Function};
use super::locals::Kind;
use super::tokens::Tokens;
use crate::layout::KERNEL_MARK;

pub struct Stub {
    pub body: String,
    pub is_template: bool,
}

struct Parameter {
    name: String,
    /// `...` for a pack.
    expansion: &'static str,
}

pub fn write(tokens: &mut Tokens, kernel: &Function, index: usize) -> Stub {
    let inside = |range: &Range<usize>| range.start + 1..range.end - 1;
    let (mut types, mut values) = (Vec::new(), Vec::new());
    for part in tokens.separated(inside(&kernel.parameters)) {
        if part.len() == 1 && tokens.text(part.start) == "void" {
            continue;
        }
        let declared = tokens.declared(part.clone(), false);
        let is_reference = tokens.outermost(part.clone()).any(|at| {
            let is_nested = tokens.text(at) == "(" && !tokens.before(at).contains("type");
            matches!(tokens.text(at + usize::from(is_nested)), "&" | "&&")
        });
        let Parameter { name, expansion } = name_parameter(tokens, part, declared, kernel);
        let (typed, value) = match is_reference {
            true => (name.clone(), format!("__builtin_addressof({name})")),
            false => (format!("::__kport::unqualified({name})"), name),
        };
        types.push(format!("decltype({typed}){expansion}"));
        values.push(format!("{value}{expansion}"));
    }
    let (mut arguments, mut spelled) = (Vec::new(), vec![index.to_string()]);
    for part in
        kernel.template_head.iter().flat_map(|head| tokens.separated(inside(head))).collect::<Vec<_>>()
    {
        let (declared, kind) = tokens.template_parameter(part.clone());
        let Parameter { name, expansion } = name_parameter(tokens, part, declared, kernel);
        spelled.push(describe(&name, kind) + expansion);
        arguments.push(format!("{name}{expansion}"));
    }
    let (is_template, mut name) = (!arguments.is_empty(), tokens.spell(kernel.name.clone()));
    let mut key = format!("\"{index}\"");
    if is_template {
        name += &format!("<{}>", arguments.join(", "));
        key = format!("::__kport_key< ::__kport::Instance<{}> >()", spelled.join(", "));
    }
    let body = format!(
        "typedef void (*__kport_type)({}); static __kport_type {KERNEL_MARK}{index} __attribute__((used)); \
         struct __kport_tag {{ static ::__kport::KernelName __kport_name() {{ \
         return {{__kport_module, {key}, __extension__ reinterpret_cast<const void *>(static_cast<__kport_type>(&{name}))}}; }} }}; \
         ::__kport::launch<__kport_tag>({});",
        types.join(", "),
        values.join(", ")
    );
    Stub { body, is_template }
}

/// A template's parameter as a type, whose spelling tells its argument.
pub fn describe(name: &str, kind: Kind) -> String {
    match kind {
        Kind::Template => format!("::__kport::Template<{name}>"),
        Kind::Value => format!("::__kport::Value<decltype({name}), {name}>"),
        _ => name.into(),
    }
}

/// Gives a parameter a name if it has none, or has the kernel's.
fn name_parameter(
    tokens: &mut Tokens,
    part: Range<usize>,
    declared: Declared,
    kernel: &Function,
) -> Parameter {
    let expansion = if tokens.is_pack(part.clone()) { "..." } else { "" };
    let mut name = format!("__kport_{}", part.start);
    match declared {
        Declared::Named(at) if tokens.text(at) == tokens.text(kernel.word) => {
            tokens.replace(at, name.clone())
        }
        Declared::Named(at) => name = tokens.text(at).into(),
        Declared::Unnamed(after) => tokens.append(after, &format!(" {name} ")),
    }
    Parameter { name, expansion }
}
