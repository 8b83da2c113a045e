//! The kernels that a file's host code needs. For templates the host compiler decides, and spells each instance in
//! a string that the stub passes to the runtime: `… __kport_key() [with T = __kport::Instance<3, float>]`.

use std::collections::BTreeSet;

use kport_translate::program::KernelRequest;

use crate::host::HostKernel;
use crate::{Error, Result};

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

pub fn of_templates(object: &[u8], kernels: &[HostKernel]) -> Result<Vec<Instance>> {
    let strings =
        object.split(|&byte| byte == 0).filter(|string| string.ends_with(b"]")).map(String::from_utf8_lossy);
    let keys: BTreeSet<String> = strings
        .filter_map(|string| {
            Some(string[string[..string.find("__kport_key() [")?].rfind("const char")?..].to_owned())
        })
        .collect();
    let mut instances = Vec::new();
    for key in keys {
        let parts = key.split_once("__kport::Instance").map(|(_, list)| elements(list)).unwrap_or_default();
        let index = parts.first().and_then(|index| index.parse::<usize>().ok());
        let Some((index, kernel)) = index.and_then(|index| Some((index, kernels.get(index)?))) else {
            continue;
        };
        if key.contains("<lambda") || key.contains("(lambda at") {
            let name = &kernel.definition.name;
            return Err(Error::Input(format!(
                "{}: `{name}` is launched with a lambda of host code; pass a struct with a `__device__ operator()`",
                kernel.place
            )));
        }
        let arguments = parts[1..].iter().map(|part| argument(part)).collect::<Vec<_>>().join(", ");
        let arguments = arguments
            .replace("{anonymous}::", "")
            .replace("(anonymous namespace)::", "")
            .replace("<unnamed>::", "");
        if arguments.contains(")::") {
            return Err(Error::Input(format!(
                "{}: `{}` is launched with a type that is local to a function; define that type outside it",
                kernel.place, kernel.definition.name
            )));
        }
        instances.push(Instance {
            request: KernelRequest { definition: kernel.definition.clone(), arguments: Some(arguments) },
            key,
            kernel: index,
            place: kernel.place.clone(),
        });
    }
    Ok(instances)
}

/// The elements of the `<…>` that `list` starts with.
fn elements(list: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut quoted) = (Vec::new(), 1, 0, false);
    let mut letters = list.char_indices();
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '\'' => quoted = !quoted,
            _ if quoted => {}
            ',' | '>' if depth == 1 => {
                parts.push(list[start..at].trim());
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
    parts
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
        _ => spelled.into(),
    }
}
