//! Tells kport-cc where this crate is, and turns the tables that the C headers include into enums.

use std::fmt::Write;
use std::path::Path;
use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::metadata=folder={}", env::var("CARGO_MANIFEST_DIR")?);
    let mut code = String::new();
    for (file, name, prefix) in [("errors", "Error", "cudaError"), ("attributes", "Attribute", "cudaDevAttr")]
    {
        println!("cargo::rerun-if-changed=tables/{file}.h");
        let table = fs::read_to_string(format!("tables/{file}.h"))?;
        let (mut cases, mut rows) = (String::new(), String::new());
        // Each row is MACRO(name, value, text).
        for row in table
            .lines()
            .filter_map(|line| line.strip_prefix("__KPORT_")?.split_once('(')?.1.strip_suffix(')'))
        {
            let [c_name, value, text] = row.splitn(3, ", ").collect::<Vec<_>>()[..] else { continue };
            let Some(case) = c_name.strip_prefix(prefix) else { continue };
            writeln!(cases, "{case} = {value},")?;
            writeln!(rows, "({name}::{case}, c{c_name:?}, c{:?}),", text.trim_matches('"'))?;
        }
        writeln!(code, "#[allow(clippy::enum_variant_names, reason = \"the names are CUDA's\")]")?;
        writeln!(code, "#[derive(Clone, Copy, Debug, PartialEq, Eq)] pub enum {name} {{ {cases} }}")?;
        writeln!(code, "impl {name} {{ pub const TABLE: &[(Self, &CStr, &CStr)] = &[{rows}]; }}")?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("tables.rs"), code)?)
}
