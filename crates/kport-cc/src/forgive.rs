//! Compiles host code that nvcc's front end accepts and GCC does not.
//!
//! nvcc hands the host compiler code that it has printed anew, which mends some slips on the way. kport mends those
//! that GCC's errors point at, and compiles again.

use std::path::Path;
use std::process::Command;

use crate::host::Tokens;
use crate::tools::Tools;
use crate::{Error, Result, read, write};

/// GCC allows these with `-fpermissive`, which would also let through what nvcc refuses.
const FORGIVEN: [&str; 3] =
    ["changes meaning of", "extra qualification", "was declared 'extern' and later 'static'"];

/// Runs `compiler` on the preprocessed `source`, which it may rewrite.
pub fn compile(tools: &Tools, compiler: &mut Command, source: &Path) -> Result<()> {
    let (mut is_permissive, mut mended) = (false, Vec::new());
    loop {
        let (has_worked, messages) = tools.run_quietly(compiler)?;
        let plain = without_colors(&messages).replace(['‘', '’'], "'");
        let errors: Vec<_> = plain.lines().filter_map(|line| line.split_once(": error: ")).collect();
        let is_forgiven = |(_, error): &(&str, &str)| {
            error.ends_with("[-fpermissive]") && FORGIVEN.iter().any(|kind| error.contains(kind))
        };
        let missing: Vec<_> =
            errors.iter().filter_map(lacks_typename).filter(|slip| !mended.contains(slip)).collect();
        if !has_worked && !missing.is_empty() {
            let mut tokens = Tokens::read(&read(source)?)?;
            missing.iter().for_each(|(place, member)| add_typename(&mut tokens, place, member));
            write(source, tokens.write())?;
            mended.extend(missing);
        } else if !has_worked && !is_permissive && !errors.is_empty() && errors.iter().all(is_forgiven) {
            compiler.arg("-fpermissive");
            is_permissive = true;
        } else {
            messages.lines().for_each(|line| kport_text::note(format_args!("{line}")));
            return if has_worked { Ok(()) } else { Err(Error::Tool("compiling host code")) };
        }
    }
}

/// The file and line, and the last word of the type, from `need 'typename' before 'Pool<T>::Item' because…`.
fn lacks_typename((place, error): &(&str, &str)) -> Option<(String, String)> {
    let name = error.strip_prefix("need 'typename' before '")?.split('\'').next()?;
    Some((place.rsplit_once(':')?.0.into(), name.rsplit("::").next()?.into()))
}

fn add_typename(tokens: &mut Tokens, place: &str, member: &str) {
    for at in 0..tokens.len() {
        let is_type = tokens.text(at) == member
            && tokens.before(at) == "::"
            && !matches!(tokens.text(at + 1), "(" | "::");
        if is_type && tokens.place(at) == place {
            let start = tokens.start_of_name(at + 1);
            if tokens.before(start) != "typename" {
                tokens.prepend(start, "typename ");
            }
        }
    }
}

fn without_colors(text: &str) -> String {
    let mut parts = text.split('\x1b');
    let first = parts.next().unwrap_or_default();
    parts.fold(first.into(), |plain, part| plain + part.split_once(['m', 'K']).map_or(part, |(_, rest)| rest))
}
