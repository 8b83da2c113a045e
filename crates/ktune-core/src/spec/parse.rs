//! Reads a spec, all but its `[args]`.

use super::table::{Document, Item};
use super::{
    Argument, Binding, CUDA_FLAGS, OPENCL_FLAGS, Param, Reference, Spec, Step, VEC_TYPE_HINT, WORK_GROUP,
    arguments, split,
};
use crate::error::{Result, did_you_mean};
use crate::expression::Expression;
use crate::source::{Dialect, lex, types};
use serde_json::Value;
use std::collections::HashSet;

const SECTIONS: &[&str] = &[
    "kernel",
    "name",
    "constraints",
    "size",
    "params",
    "qualifiers",
    "launch",
    "step",
    "args",
    "reference",
    "check",
    "build",
    "work",
    "split",
];
const LAUNCH_KEYS: &[&str] = &["global", "local", "grid", "block", "shared"];
const WORK_GROUP_VALUES: &[&str] = &["required", "hint", "none"];
const INCLUDE_FLAGS: &[&str] = &["-I", "-include", "--include-path", "--pre-include"];
const MAX_VALUES: usize = 100_000;
const MAX_VALUES_IN_ALL: usize = 300_000;

pub fn parse(file: &str, text: &str) -> Result<Spec> {
    let document = Document { file, text };
    let value = document.parse()?;
    let root = document.root(&value).only(SECTIONS)?;
    let mut known = vec!["device".to_owned()];
    let sizes =
        root.section("size")?.into_iter().map(|item| size(item, &mut known)).collect::<Result<_>>()?;
    let mut params = Vec::new();
    for item in root.section("params")? {
        params.push(param(item, false, &mut known)?);
        if params.iter().map(|param: &Param| param.values.len()).sum::<usize>() > MAX_VALUES_IN_ALL {
            let why = format!("the parameters have more than {MAX_VALUES_IN_ALL} values in all");
            return Err(item.error(why).help("give `range` a step"));
        }
    }
    root.read("qualifiers", |table| table.only(&[WORK_GROUP, VEC_TYPE_HINT, OPENCL_FLAGS, CUDA_FLAGS]))?;
    for item in root.section("qualifiers")? {
        check_qualifier(item)?;
        params.push(param(item, true, &mut known)?);
    }
    let arguments = arguments::read(root, &known)?;
    let steps = Steps { known: &known, arguments: &arguments };
    let (build, work) = (
        root.read("build", |t| t.only(&["opencl", "cuda"]))?,
        root.read("work", |t| t.only(&["flops", "bytes"]))?,
    );
    let work = |key| work.and_then(|work| work.get(key)).map(|item| item.expression(&known)).transpose();
    let launches = steps.all(root)?;
    Ok(Spec {
        name: root.read("name", Item::string)?.map(|name| name.value),
        constraints: root.read("constraints", |item| item.expressions(&known))?.unwrap_or_default(),
        sizes,
        params,
        has_params: root.get("params").is_some(),
        split: root.read("split", |table| split::read(table, &launches, &arguments, &known))?,
        steps: launches,
        reference: root.read("reference", |table| steps.reference(table, root))?,
        opencl_options: options(build, "opencl")?,
        cuda_options: options(build, "cuda")?,
        flops: work("flops")?,
        bytes: work("bytes")?,
        arguments,
    })
}

fn declare(item: Item, known: &mut Vec<String>) -> Result<String> {
    let name = item.key.to_owned();
    if !name.chars().all(lex::is_word) || !name.starts_with(|c: char| !c.is_ascii_digit()) {
        return Err(item.error(format!("`{name}` is not an identifier")).help("use letters, digits and `_`"));
    }
    if known.contains(&name) {
        return Err(item
            .error(format!("the name `{name}` is taken"))
            .help("sizes, parameters and `device` share one scope"));
    }
    known.push(name.clone());
    Ok(name)
}

fn size(item: Item, known: &mut Vec<String>) -> Result<(String, Expression)> {
    // The first name is `device`, and a problem must be the same on all.
    let default = item.expression(&known[1..])?;
    if default.names.is_empty() {
        let whole = default.number(&Default::default())?.whole().and_then(|whole| i64::try_from(whole).ok());
        whole.ok_or_else(|| item.must_be("a whole number"))?;
    }
    Ok((declare(item, known)?, default))
}

fn param(item: Item, is_qualifier: bool, known: &mut Vec<String>) -> Result<Param> {
    let values: Vec<Value> = match item.value.as_str() {
        Some(_) if !is_qualifier => listed_values(item)?,
        _ => item.elements().into_iter().map(Item::scalar).collect::<Result<_>>()?,
    };
    let mut seen = HashSet::new();
    if let Some(repeated) = values.iter().find(|value| !seen.insert(value.to_string())) {
        return Err(item.error(format!("`{}` lists {repeated} twice", item.key)).help("remove one"));
    }
    if values.is_empty() || values.len() > MAX_VALUES {
        return Err(item.must_be("a list of 1 to 100000 values"));
    }
    Ok(Param { name: declare(item, known)?, values, is_qualifier })
}

/// The values of an expression such as `range(1, 33)`.
fn listed_values(item: Item) -> Result<Vec<Value>> {
    let error = || item.must_be("a list such as [16, 8, 32], or an expression such as \"range(1, 33)\"");
    let list = item.expression(&[]).map_err(|_| error())?.value(&Default::default())?;
    let values = list.try_iter().ok().filter(|_| list.as_str().is_none()).ok_or_else(error)?;
    let is_scalar = |value: &Value| value.is_number() || value.is_boolean() || value.is_string();
    let values = values.take(MAX_VALUES + 1).map(|value| serde_json::to_value(value).ok().filter(is_scalar));
    values.collect::<Option<_>>().ok_or_else(error)
}

fn check_qualifier(item: Item) -> Result<()> {
    for element in item.elements() {
        let value = element.string()?.value;
        let error = element.error(format!("`{value}` is not a value of `{}`", item.key));
        if item.key == WORK_GROUP && !WORK_GROUP_VALUES.contains(&value.as_str()) {
            return Err(error.help(did_you_mean(&value, WORK_GROUP_VALUES)));
        }
        let changes_source =
            |flag: &str| ["-D", "-U"].iter().chain(INCLUDE_FLAGS).any(|start| flag.starts_with(start));
        if [OPENCL_FLAGS, CUDA_FLAGS].contains(&item.key)
            && value != "none"
            && (!value.starts_with('-') || value.split_whitespace().any(changes_source))
        {
            return Err(error
                .help("use `none`, or compiler flags; macros go under [params], and -I is given to ktune"));
        }
        if item.key == VEC_TYPE_HINT && value != "none" && types::builtin(&value, Dialect::OpenCl).is_none() {
            return Err(error.help("use `none`, or a type such as `float4`"));
        }
    }
    Ok(())
}

fn options(build: Option<Item>, api: &str) -> Result<Vec<String>> {
    let mut options = Vec::new();
    for item in build.and_then(|build| build.get(api)).map_or(Vec::new(), |list| list.elements()) {
        for option in item.string()?.value.split_whitespace() {
            if INCLUDE_FLAGS.iter().any(|flag| option.starts_with(flag)) {
                let error =
                    item.error("ktune could not tell when headers that the compiler finds by itself change");
                return Err(error.help("give the directory to ktune, with -I"));
            }
            options.push(option.into());
        }
    }
    Ok(options)
}

struct Steps<'a> {
    known: &'a [String],
    arguments: &'a [Argument],
}

impl Steps<'_> {
    fn all(&self, root: Item) -> Result<Vec<Step>> {
        match (root.get("launch"), root.get("step")) {
            (Some(launch), None) => {
                let kernel = root.read("kernel", Item::string)?;
                Ok(vec![Step { kernel, ..self.step(launch.only(LAUNCH_KEYS)?)? }])
            }
            (None, Some(steps)) if !steps.elements().is_empty() => {
                let keys = [LAUNCH_KEYS, &["kernel", "args", "when"]].concat();
                steps.elements().into_iter().map(|step| self.step(step.only(&keys)?)).collect()
            }
            (Some(_), Some(steps)) => {
                Err(steps.error("a spec has either [launch] or [[step]] tables, not both"))
            }
            _ => Err(root
                .error("the spec has no [launch]")
                .help("add one, such as: global = [\"n\"] and local = [64]")),
        }
    }

    /// Without a launch of its own, it is launched as the reference configuration is.
    fn reference(&self, table: Item, root: Item) -> Result<Reference> {
        let table = table.only(&[LAUNCH_KEYS, &["kernel", "args", "file"]].concat())?;
        if table.get("kernel").is_none() && table.get("file").is_none() {
            return Err(table.must_be("a table with a `kernel`, a `file`, or both"));
        }
        let has_launch = LAUNCH_KEYS.iter().any(|key| table.get(key).is_some());
        let launch = root.get("launch").filter(|_| !has_launch).unwrap_or(table);
        let step = Step {
            kernel: table.read("kernel", Item::string)?,
            bindings: self.bindings(table)?,
            ..self.step(launch)?
        };
        Ok(Reference { file: table.read("file", Item::string)?, step })
    }

    fn step(&self, table: Item) -> Result<Step> {
        let either = |first: &str, second: &str| match (table.get(first), table.get(second)) {
            (Some(_), Some(item)) => Err(item.error(format!("give `{first}` or `{second}`, not both"))),
            (one, other) => Ok(one.or(other)),
        };
        let axes = |item: Item| match item.expressions(self.known)? {
            axes if (1..=3).contains(&axes.len()) => Ok(axes),
            _ => Err(item.must_be("a list of one to three sizes")),
        };
        let range =
            either("global", "grid")?.ok_or_else(|| table.must_be("a table with `global` or `grid`"))?;
        let (local, counts_groups) = (either("local", "block")?, range.key == "grid");
        if counts_groups && local.is_none() {
            return Err(range.error("`grid` needs a `block`"));
        }
        Ok(Step {
            kernel: table.read("kernel", Item::string)?,
            range: axes(range)?,
            counts_groups,
            local: local.map(axes).transpose()?.unwrap_or_default(),
            shared: table.read("shared", |item| item.expression(self.known))?,
            when: table.read("when", |item| item.expression(self.known))?,
            bindings: self.bindings(table)?,
            place: table.located(()),
        })
    }

    fn bindings(&self, table: Item) -> Result<Vec<(String, Binding)>> {
        let bindings = table.section("args")?.into_iter().map(|item| {
            let names = || self.arguments.iter().map(|argument| argument.name.value.as_str());
            let is_variable = |text: &&str| self.known.iter().any(|name| name == text);
            let named = item.value.as_str().filter(|text| !is_variable(text));
            let binding = match names().position(|name| Some(name) == named) {
                Some(index) => Binding::Argument(index),
                None => Binding::Value(item.expressions(self.known).map_err(|error| match named {
                    Some(text) if text.chars().all(lex::is_word) => error.help(did_you_mean(text, names())),
                    _ => error,
                })?),
            };
            Ok((item.key.to_owned(), binding))
        });
        bindings.collect()
    }
}
