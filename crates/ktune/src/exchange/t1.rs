//! Turns a problem in the auto-tuning community's T1 format into a spec.

use super::{plain, python};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

const AXES: [&str; 3] = ["X", "Y", "Z"];
const SIZE_NAMES: [&str; 3] = ["problem_size_x", "problem_size_y", "problem_size_z"];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Problem {
    configuration_space: Space,
    kernel_specification: Kernel,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Space {
    tuning_parameters: Vec<Parameter>,
    #[serde(default)]
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Parameter {
    name: String,
    values: Value,
    default: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Condition {
    expression: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Kernel {
    language: String,
    kernel_name: String,
    kernel_file: String,
    #[serde(default)]
    compiler_options: Vec<String>,
    global_size_type: Option<String>,
    global_size: Value,
    local_size: Value,
    shared_memory: Option<u64>,
    #[serde(default)]
    arguments: Vec<Argument>,
    #[serde(default)]
    reference_arguments: Vec<Value>,
    /// With `GridDivX` and its like, Kernel Tuner's replacement for `GlobalSize`.
    problem_size: Option<Value>,
    #[serde(flatten)]
    others: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Argument {
    name: Option<String>,
    memory_type: String,
    mem_type: Option<String>,
    r#type: String,
    size: Option<Value>,
    access_type: Option<String>,
    output: Option<Value>,
    fill_type: Option<String>,
    fill_value: Option<Value>,
}

type Params<'a> = Vec<(&'a str, Vec<Value>)>;

impl Problem {
    pub fn kernel_file(&self) -> &str {
        &self.kernel_specification.kernel_file
    }

    pub fn has_references(&self) -> bool {
        !self.kernel_specification.reference_arguments.is_empty()
    }

    /// `source` is the kernel's, if it was found.
    pub fn to_spec(&self, source: Option<&str>) -> Result<String> {
        let (space, kernel) = (&self.configuration_space, &self.kernel_specification);
        let api = kernel.language.to_lowercase();
        ensure!(
            api == "cuda" || api == "opencl",
            "its language is {}; ktune tunes CUDA and OpenCL",
            kernel.language
        );
        let mut params = space.tuning_parameters.iter().map(Parameter::values).collect::<Result<Params>>()?;
        let sizes = kernel
            .problem_size
            .as_ref()
            .map_or(&[][..], |size| size.as_array().map_or(std::slice::from_ref(size), Vec::as_slice));
        if !sizes.is_empty() {
            // Kernels written for Kernel Tuner define their parameters themselves unless this is set.
            params.push(("kernel_tuner", vec![1.into()]));
        }
        let conditions =
            space.conditions.iter().map(|c| Ok(format!("    {},\n", expression(&c.expression, &[])?)));
        let mut spec = format!(
            "kernel = {}\nconstraints = [\n{}]\n",
            Value::from(&*kernel.kernel_name),
            conditions.collect::<Result<String>>()?
        );
        let mut section = |title: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                spec += &format!("\n[{title}]\n{}\n", lines.join("\n"));
            }
        };
        section(
            "size",
            SIZE_NAMES.iter().zip(sizes).map(|(name, size)| format!("{name} = {size}")).collect(),
        );
        section(
            "params",
            params.iter().map(|(name, values)| format!("{} = {}", key(name), array(values))).collect(),
        );
        section("launch", kernel.launch(sizes.len(), &params)?);
        let argument = |(position, argument): (usize, &Argument)| {
            let name = argument
                .name
                .as_ref()
                .with_context(|| format!("argument {position} needs the kernel's `Name` for it"))?;
            ensure!(
                !argument.is_symbol(name, source),
                "the argument `{name}` is a global symbol, which ktune does not fill; \
                 make the kernel take it as an ordinary buffer"
            );
            let value = argument.to_spec(&params).with_context(|| format!("the argument `{name}`"))?;
            Ok(format!("{} = {value}", key(name)))
        };
        section("args", (1..).zip(&kernel.arguments).map(argument).collect::<Result<_>>()?);
        let options: Vec<Value> =
            kernel.compiler_options.iter().map(|option| option.as_str().into()).collect();
        section(
            "build",
            options.first().map(|_| format!("{api} = {}", array(&options))).into_iter().collect(),
        );
        Ok(spec)
    }
}

impl Parameter {
    /// The default comes first, and so is the reference configuration's.
    fn values(&self) -> Result<(&str, Vec<Value>)> {
        let mut values =
            python::values(&plain(&self.values)).with_context(|| format!("the values of `{}`", self.name))?;
        let mut seen = std::collections::HashSet::new();
        values.retain(|value| seen.insert(value.to_string()));
        values.sort_by_key(|value| Some(value) != self.default.as_ref());
        Ok((&self.name, values))
    }
}

impl Kernel {
    fn launch(&self, sizes: usize, params: &Params) -> Result<Vec<String>> {
        let along = |table: &Value, axis: usize| table.get(AXES[axis]).map_or("1".into(), plain);
        let range = |axis: usize| match self.others[format!("GridDiv{}", AXES[axis])].as_array() {
            _ if sizes == 0 => along(&self.global_size, axis),
            _ if axis >= sizes => "1".into(),
            Some(divisors) if !divisors.is_empty() => {
                let factors: Vec<_> =
                    divisors.iter().map(|divisor| format!("({})", plain(divisor))).collect();
                format!("cdiv({}, {})", SIZE_NAMES[axis], factors.join(" * "))
            }
            _ => format!("cdiv({}, {})", SIZE_NAMES[axis], along(&self.local_size, axis)),
        };
        let axes =
            (1..3).rfind(|&axis| range(axis) != "1" || along(&self.local_size, axis) != "1").unwrap_or(0) + 1;
        let list = |text: &dyn Fn(usize) -> String| {
            Ok::<_, anyhow::Error>(array(
                &(0..axes).map(|axis| expression(&text(axis), params)).collect::<Result<Vec<_>>>()?,
            ))
        };
        let counts_items = sizes == 0 && self.global_size_type.as_ref().unwrap_or(&self.language) == "OpenCL";
        let [outer, inner] = if counts_items { ["global", "local"] } else { ["grid", "block"] };
        let mut lines = vec![
            format!("{outer} = {}", list(&range)?),
            format!("{inner} = {}", list(&|axis| along(&self.local_size, axis))?),
        ];
        lines.extend(self.shared_memory.filter(|bytes| *bytes > 0).map(|bytes| format!("shared = {bytes}")));
        Ok(lines)
    }
}

impl Argument {
    /// Kernel Tuner also copies a `Constant` buffer to the `__constant__` array of its name, if any.
    fn is_symbol(&self, name: &str, source: Option<&str>) -> bool {
        let declares = |source: &str| {
            let mut declarations =
                source.split("__constant__").skip(1).filter_map(|rest| rest.split(';').next());
            declarations.any(|declaration| declaration.contains(name))
        };
        self.memory_type == "Symbol"
            || (self.mem_type.as_deref() == Some("Constant") && source.is_none_or(declares))
    }

    fn to_spec(&self, params: &Params) -> Result<String> {
        let constant = || self.fill_value.as_ref().map(Value::to_string).context("it needs a `FillValue`");
        if self.memory_type == "Scalar" {
            return constant();
        }
        let size = self.size.as_ref().context("it needs a `Size`")?;
        let mut fields = vec![format!("len = {}", expression(&plain(size), params)?)];
        // `Size` counts these, whatever the kernel's pointer type is.
        fields.extend(self.element().map(|name| format!("type = \"{name}\"")));
        if self.memory_type != "Local" {
            let is_marked = self.output.as_ref().is_some_and(|output| *output != 0 && *output != false);
            if is_marked || matches!(self.access_type.as_deref(), Some("WriteOnly" | "ReadWrite")) {
                fields.push("output = true".into());
            }
            match self.fill_type.as_deref() {
                Some("Random") => fields.push(format!("fill = {}", self.random_fill())),
                Some("Constant") => fields.push(format!("fill = {}", constant()?)),
                Some(other) => bail!(
                    "the fill `{other}` is not supported; use Random, and then name a .npy file in the spec"
                ),
                None => {}
            }
        }
        Ok(format!("{{ {} }}", fields.join(", ")))
    }

    /// `FillValue` is the far end of a random argument's range. Files that mean no range give 0 or 1.
    fn random_fill(&self) -> String {
        match self.fill_value.as_ref().and_then(|value| Some((value, value.as_f64()?))) {
            Some((end, number)) if number < 0.0 => format!("[{end}, 0]"),
            Some((end, number)) if number != 0.0 && number != 1.0 => format!("[0, {end}]"),
            _ => "\"random\"".into(),
        }
    }

    fn element(&self) -> Option<String> {
        let (sign, rest) = self.r#type.strip_prefix('u').map_or(("", &*self.r#type), |rest| ("u", rest));
        let name = match rest {
            "int8" => "char",
            "int16" => "short",
            "int32" => "int",
            "int64" => "long",
            _ if ["half", "float", "double"].iter().any(|name| rest.starts_with(name)) => rest,
            _ => return None,
        };
        Some(format!("{sign}{name}"))
    }
}

/// Outside conditions, `max(p)` and `min(p)` are over the values of the parameter `p`.
fn expression(text: &str, params: &[(&str, Vec<Value>)]) -> Result<Value> {
    let mut text = text.to_owned();
    for (axis, name) in SIZE_NAMES.iter().enumerate() {
        text = text.replace(&format!("ProblemSize[{axis}]"), name);
    }
    for (name, values) in params {
        let numbers = || values.iter().filter_map(Value::as_i64);
        for (function, extreme) in [("max", numbers().max()), ("min", numbers().min())] {
            if let Some(extreme) = extreme {
                text = text.replace(&format!("{function}({name})"), &format!("({extreme})"));
            }
        }
    }
    Ok(python::expression(&text)?.into())
}

/// JSON's strings, numbers and booleans are also TOML's.
fn array(values: &[Value]) -> String {
    format!("[{}]", values.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
}

fn key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_bare { name.into() } else { Value::from(name).to_string() }
}
