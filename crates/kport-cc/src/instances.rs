//! The kernels that a file's host code needs. For templates the host compiler decides, and spells each instance in
//! a string that the stub passes to the runtime: `… __kport_key() [with T = __kport::Instance<3, float>]`.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use kport_translate::program::{Definition, KernelRequest};

use crate::host::HostKernel;
use crate::{Error, Result};

const LAMBDA: &str = "__kport::Lambda";

pub struct Instance {
    /// What the stub calls it.
    pub key: String,
    /// The index of its kernel in the file, and that kernel's file and line.
    pub kernel: usize,
    pub place: String,
    pub request: KernelRequest,
}

pub fn plain(kernels: &[HostKernel]) -> Vec<Instance> {
    let plain = kernels.iter().enumerate().filter(|(_, kernel)| !kernel.is_template);
    plain
        .map(|(index, kernel)| Instance {
            key: index.to_string(),
            kernel: index,
            place: kernel.place.clone(),
            request: KernelRequest { definition: kernel.definition.clone(), arguments: None },
        })
        .collect()
}

/// Each key of this kind in the object, with its index and its template arguments.
fn keys(object: &[u8], kind: &str) -> Vec<(String, usize, String)> {
    let strings =
        object.split(|&byte| byte == 0).filter(|string| string.ends_with(b"]")).map(String::from_utf8_lossy);
    let keys: BTreeSet<String> = strings
        .filter_map(|string| {
            Some(string[string[..string.find("__kport_key() [")?].rfind("const char")?..].to_owned())
        })
        .collect();
    let read = |key: String| {
        let unnamed = ["{anonymous}::", "(anonymous namespace)::", "<unnamed>::"];
        let named = unnamed.iter().fold(key.clone(), |key, unnamed| key.replace(unnamed, ""));
        let parts = elements(named.split_once(kind)?.1);
        let arguments = parts.iter().skip(1).map(|part| argument(part)).collect::<Vec<_>>().join(", ");
        Some((key, parts.first()?.parse().ok()?, arguments))
    };
    keys.into_iter().filter_map(read).collect()
}

pub fn of_templates(object: &[u8], kernels: &[HostKernel]) -> Result<Vec<Instance>> {
    let mut instances = Vec::new();
    for (key, index, arguments) in keys(object, "__kport::Instance") {
        let Some(HostKernel { definition, place, .. }) = kernels.get(index) else { continue };
        if is_local(&arguments) {
            let name = &definition.name;
            return Err(Error::Input(match arguments.contains("lambda") {
                true => format!(
                    "{place}: `{name}` is launched with a lambda of host code; mark it `__device__`, and capture by value"
                ),
                false => format!(
                    "{place}: `{name}` is launched with a type that is local to a function; define that type outside it"
                ),
            }));
        }
        let request = KernelRequest { definition: definition.clone(), arguments: Some(arguments) };
        instances.push(Instance { request, key, kernel: index, place: place.clone() });
    }
    Ok(instances)
}

/// The instances of variable templates, each with its key.
pub fn of_variables(object: &[u8], templates: &[Definition]) -> Vec<(String, KernelRequest)> {
    let instance = |(key, index, arguments): (String, usize, String)| {
        Some((key, KernelRequest { definition: templates.get(index)?.clone(), arguments: Some(arguments) }))
    };
    keys(object, "__kport::VariableInstance").into_iter().filter_map(instance).collect()
}

/// The elements of the `<…>` that `list` starts with.
fn elements(list: &str) -> Vec<&str> {
    split_list(list).0
}

/// As `elements`, with the text after the list.
fn split_list(list: &str) -> (Vec<&str>, &str) {
    let (mut parts, mut start, mut depth, mut quoted) = (Vec::new(), 1, 0, false);
    let mut letters = list.char_indices();
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '\'' => quoted = !quoted,
            _ if quoted => {}
            // The function around a lambda is spelled too, and may be an operator.
            '<' | '>' if list[..at].trim_end_matches(['<', '>', '-']).ends_with("operator") => {}
            ',' | '>' if depth == 1 => {
                parts.extend(Some(list[start..at].trim()).filter(|part| !part.is_empty()));
                start = at + 1;
                if letter == '>' {
                    break;
                }
            }
            '<' | '(' => depth += 1,
            '>' | ')' => depth -= 1,
            _ => {}
        }
    }
    (parts, list.get(start..).unwrap_or_default())
}

fn argument(spelled: &str) -> String {
    let inner = |wrapper| spelled.strip_prefix(wrapper).map(elements).unwrap_or_default();
    match (inner("__kport::Value").as_slice(), inner("__kport::Template").as_slice()) {
        ([ty, value], _) => {
            // GCC spells a negative `char` with more octal digits than a literal may have.
            let code = value
                .strip_prefix("'\\")
                .and_then(|digits| u32::from_str_radix(digits.trim_end_matches('\''), 8).ok());
            match code {
                Some(code) => format!("({ty}){code}u"),
                None if value.parse::<i64>().is_ok() => format!("({ty}){value}"),
                None if value.parse::<u64>().is_ok() => format!("({ty}){value}ul"),
                None => (*value).into(),
            }
        }
        (_, [template]) => (*template).into(),
        _ => with_lambdas(spelled),
    }
}

fn is_local(spelled: &str) -> bool {
    ["<lambda", "(lambda at", ")::", " const::"].iter().any(|mark| spelled.contains(mark))
}

/// Puts the translator's description in the place of each extended lambda (see `host/lambda.rs`).
fn with_lambdas(spelled: &str) -> String {
    let Some((before, list)) = spelled.split_once(LAMBDA) else { return spelled.into() };
    let (parts, rest) = split_list(list);
    let [index, runs_on_host, closure, meanings @ ..] = parts.as_slice() else { return spelled.into() };
    // One lambda in a template has a type for each instance.
    let mut identity = DefaultHasher::new();
    (closure, meanings).hash(&mut identity);
    let meanings: String = meanings.iter().map(|spelled| format!(", {}", meaning(spelled))).collect();
    format!(
        "{before}__kp_lambda<{index}, {}ul, {runs_on_host}{meanings} >{}",
        identity.finish(),
        with_lambdas(rest)
    )
}

fn meaning(spelled: &str) -> String {
    let inner = |wrapper| spelled.strip_prefix(wrapper).map(elements);
    if let Some([ty, is_constant, bits]) = inner("__kport::Variable").as_deref() {
        return format!(
            "__kp_variable<{}, {is_constant}, {}ul>",
            meaning(ty),
            bits.trim_end_matches(['U', 'L'])
        );
    }
    if let Some(pack) = inner("__kport::Pack") {
        return format!("__kp_pack<{} >", pack.into_iter().map(meaning).collect::<Vec<_>>().join(", "));
    }
    Some(argument(spelled)).filter(|spelled| !is_local(spelled)).unwrap_or_else(|| "__kp_local_type".into())
}
