//! Evaluates launch sizes, and gives each of a kernel's parameters its argument.

use super::compose::{Call, Draft};
use super::{Argument, Buffer, Instance, Plan, Step};
use crate::data::{Layout, Scalar};
use crate::error::{Error, Place, Result, did_you_mean};
use crate::expression::Expression;
use crate::source::outline::{Parameter, Passing};
use crate::source::{Dialect, types};
use crate::spec::{self, Binding, Data, Role};
use ktune_model::{ArgumentKind, Launch, Origin};

impl Instance<'_> {
    pub(super) fn bind(&self, draft: &Draft) -> Result<(Plan, Vec<Launch>)> {
        let mut buffers = vec![None; self.project.spec.arguments.len()];
        let (mut steps, mut launches) = (Vec::new(), Vec::new());
        for call in &draft.steps {
            let mut launch = self.launch(call, draft)?;
            let mut arguments = Vec::new();
            for parameter in &call.kernel.parameters {
                let (argument, record) = self.argument(call, parameter, draft, &mut buffers)?;
                if let Argument::Value(bytes) = &argument
                    && self.project.spec.steps.len() > 1
                {
                    launch.scalars.insert(parameter.name.clone(), self.origin(call, parameter, bytes));
                }
                arguments.push(argument);
                launch.arguments.push(record);
            }
            self.check_local_memory(&launch, draft.code.dialect, &call.step.place.place)?;
            let sizes = |sizes: &[u64]| sizes.iter().map(|&size| size as usize).collect();
            let (global, local) = (sizes(&launch.global), sizes(&launch.local));
            steps.push(Step {
                kernel: 0,
                global,
                local,
                shared_bytes: launch.shared_bytes as usize,
                arguments,
            });
            launches.push(launch);
        }
        self.complete(&mut buffers)?;
        Ok((Plan { buffers, steps }, launches))
    }

    fn origin(&self, call: &Call, parameter: &Parameter, bytes: &[u8]) -> Origin {
        match call.step.bindings.iter().find(|(name, _)| *name == parameter.name) {
            Some((_, Binding::Value(_))) => Origin::Step(bytes.into()),
            Some((_, Binding::Argument(index))) => {
                Origin::Shared(self.project.spec.arguments[*index].name.value.clone())
            }
            None => Origin::Shared(parameter.name.clone()),
        }
    }

    fn launch(&self, call: &Call, draft: &Draft) -> Result<Launch> {
        let (step, scope, place) = (call.step, &draft.scope, &call.step.place.place);
        let names = || call.kernel.parameters.iter().map(|parameter| &parameter.name);
        if let Some((name, _)) = step.bindings.iter().find(|(name, _)| names().all(|known| known != name)) {
            return Err(place
                .error(format!("`{}` has no parameter `{name}`", call.name))
                .help(did_you_mean(name, names())));
        }
        if step.local.is_empty() && draft.code.dialect == Dialect::Cuda {
            return Err(place.error("a CUDA kernel needs `block` or `local`"));
        }
        let mut launch = Launch { kernel: call.name.clone(), ..Launch::default() };
        for axis in 0..step.range.len().max(step.local.len()) {
            let count = |axes: &[Expression]| axes.get(axis).map_or(Ok(1), |size| size.count(scope, 1));
            let (range, local) = (count(&step.range)?, count(&step.local)?);
            let groups = if step.counts_groups { range } else { range.div_ceil(local) };
            if groups > self.target.max_groups[axis] {
                let limit = self.target.max_groups[axis];
                return Err(place
                    .error(format!(
                        "{groups} work-groups along axis {axis} are more than the device's {limit}"
                    ))
                    .help("use larger work-groups, or a smaller --size"));
            }
            let text = step.range.get(axis).map_or("1".into(), |range| range.in_sizes(scope));
            launch.global_expressions.push(if step.counts_groups {
                format!("({text}) * {local}")
            } else {
                text
            });
            launch.global.push(groups.saturating_mul(local));
            launch.local.extend((!step.local.is_empty()).then_some(local));
        }
        launch.shared_bytes = step.shared.as_ref().map_or(Ok(0), |bytes| bytes.count(scope, 0))?;
        launch.shared_expression = step.shared.as_ref().map_or("0".into(), |bytes| bytes.in_sizes(scope));
        Ok(launch)
    }

    fn check_local_memory(&self, launch: &Launch, dialect: Dialect, place: &Place) -> Result<()> {
        let locals = launch.arguments.iter().filter(|argument| argument.kind == ArgumentKind::Local);
        let shared = if dialect == Dialect::Cuda { launch.shared_bytes } else { 0 };
        let needed = locals.fold(shared, |sum, argument| sum.saturating_add(argument.bytes));
        match self.target.local_mem_size {
            limit if needed > limit => {
                Err(place.error(format!("it needs {needed} bytes of local memory; the device has {limit}")))
            }
            _ => Ok(()),
        }
    }

    fn argument(
        &self,
        call: &Call,
        parameter: &Parameter,
        draft: &Draft,
        buffers: &mut [Option<Buffer>],
    ) -> Result<(Argument, ktune_model::Argument)> {
        let (arguments, place) = (&self.project.spec.arguments, &call.step.place.place);
        let binding = call.step.bindings.iter().find(|(name, _)| *name == parameter.name);
        let index = match binding {
            Some((_, Binding::Value(fields))) => {
                return value(parameter, layout(parameter, None, draft, place)?, fields, draft, place);
            }
            Some((_, Binding::Argument(index))) => Some(*index),
            None => arguments.iter().position(|argument| argument.name.value == parameter.name),
        };
        let Some(index) = index else {
            // In a file that kport wrote, this is what became of CUDA's dynamic shared memory.
            if let (Passing::Local, Some(shared)) = (parameter.passing, &call.step.shared) {
                let (bytes, byte) =
                    (shared.count(&draft.scope, 0)?.max(1), Layout::vector(Scalar::Unsigned(1), 1, 1, 1));
                let record =
                    record(parameter, ArgumentKind::Local, &byte, shared.in_sizes(&draft.scope), bytes);
                return Ok((Argument::Local(bytes as usize), record));
            }
            if parameter.passing != Passing::Value || !self.sizes.contains_key(&parameter.name) {
                return Err(self.missing(call, parameter));
            }
            let size =
                Expression::new(&parameter.name, place.clone(), std::slice::from_ref(&parameter.name))?;
            return value(parameter, layout(parameter, None, draft, place)?, &[size], draft, place);
        };
        let (given, place) = (&arguments[index], &arguments[index].name.place);
        let element = layout(parameter, Some(given), draft, place)?;
        let memory = match (&given.data, parameter.passing) {
            (Data::Sampler(flags), Passing::Sampler) => {
                return Ok((
                    Argument::Sampler(*flags),
                    record(parameter, ArgumentKind::Sampler, &element, flags.to_string(), 4),
                ));
            }
            (_, Passing::Sampler) => {
                let help = format!(
                    "write it as: {} = {{ sampler = \"CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST\" }}",
                    given.name.value
                );
                return Err(place.error(format!("`{}` is a sampler", parameter.name)).help(help));
            }
            (Data::Sampler(_), _) => {
                return Err(place.error(format!("`{}` is not a sampler", parameter.name)));
            }
            (Data::Value(fields), _) => return value(parameter, element, fields, draft, place),
            (Data::Memory(_), Passing::Value) => {
                let help = format!("give its value, as in: {} = 1", given.name.value);
                return Err(place.error(format!("`{}` is not a pointer", parameter.name)).help(help));
            }
            (Data::Memory(memory), _) => memory,
        };
        let count = self.length(memory, &element, draft, place)?;
        let expression = memory.len.as_ref().map_or(count.to_string(), |len| len.in_sizes(&draft.scope));
        let bytes = count.saturating_mul(element.bytes as u64);
        if parameter.passing == Passing::Local {
            return Ok((
                Argument::Local(bytes as usize),
                record(parameter, ArgumentKind::Local, &element, expression, bytes),
            ));
        }
        let buffer = self.buffer(index, memory, element, bytes, draft, &mut buffers[index])?;
        let argument = super::image::argument(parameter, memory.image.as_ref(), index, buffer, draft, place)?;
        let kind = if memory.image.is_some() { ArgumentKind::Image } else { ArgumentKind::Buffer };
        let record = ktune_model::Argument {
            buffer: Some(buffer.name.clone()),
            is_output: buffer.role == Role::Output,
            is_scratch: buffer.role == Role::Scratch,
            ..record(parameter, kind, &buffer.element, expression, buffer.bytes as u64)
        };
        Ok((argument, record))
    }

    fn missing(&self, call: &Call, parameter: &Parameter) -> Error {
        let (arguments, name) = (&self.project.spec.arguments, &parameter.name);
        let why = format!("[args] has nothing for `{name}`, a parameter of `{}`", call.name);
        let is_parameter =
            |given: &&spec::Argument| call.kernel.parameters.iter().any(|p| p.name == given.name.value);
        let spare = arguments.iter().filter(|given| !is_parameter(given));
        let example = match parameter.passing {
            Passing::Value => "1",
            Passing::Image(_) => "{ image = [\"w\", \"h\"] }",
            Passing::Sampler => "{ sampler = \"CLK_FILTER_NEAREST\" }",
            Passing::Global | Passing::Local => "{ len = \"n\" }",
        };
        match spare.min_by_key(|given| strsim::osa_distance(&given.name.value, name)) {
            Some(near) if strsim::osa_distance(&near.name.value, name) <= 2 => {
                near.name.place.error(why).help(format!("did you mean `{name}` for `{}`?", near.name.value))
            }
            _ => arguments[0].name.place.error(why).help(format!("add a line such as: {name} = {example}")),
        }
    }
}

fn layout(
    parameter: &Parameter,
    given: Option<&spec::Argument>,
    draft: &Draft,
    place: &Place,
) -> Result<Layout> {
    if let Some(name) = given.and_then(|given| given.type_name.as_ref()) {
        let error = || name.place.error(format!("`{}` is not a scalar or vector type", name.value));
        let count = name
            .value
            .strip_prefix("uchar[")
            .and_then(|rest| rest.strip_suffix(']')?.parse::<u16>().ok())
            .filter(|&count| count > 0);
        let bytes = count
            .map(|count| Layout::vector(crate::data::Scalar::Unsigned(1), count.into(), count.into(), 1));
        return bytes
            .or_else(|| types::builtin(&name.value, draft.code.dialect))
            .ok_or_else(|| error().help("write `float`, `uint`, `double2` or the like"));
    }
    parameter.layout.clone().map_err(|why| {
        let error = place.error(format!("cannot make an argument for `{}`: {why}", parameter.name));
        error.help("if it is plain data, give its `type`, as in { len = \"n\", type = \"float\" } or { value = 1, type = \"int\" }")
    })
}

fn value(
    parameter: &Parameter,
    layout: Layout,
    fields: &[Expression],
    draft: &Draft,
    place: &Place,
) -> Result<(Argument, ktune_model::Argument)> {
    let name = &parameter.name;
    if matches!(parameter.passing, Passing::Image(_) | Passing::Sampler) {
        return Err(place
            .error(format!("`{name}` is an image or a sampler"))
            .help("describe it under [args], with `image` or `sampler`"));
    }
    if parameter.passing != Passing::Value {
        return Err(place
            .error(format!("`{name}` is a pointer"))
            .help(format!("give its length, as in: {name} = {{ len = \"n\" }}")));
    }
    if fields.len() != layout.fields.len() {
        let why = format!(
            "`{name}` is a `{}`, which takes {} value(s), not {}",
            layout.name,
            layout.fields.len(),
            fields.len()
        );
        return Err(place
            .error(why)
            .help("list a vector's or struct's values in order, as in [1, \"n\", 0.5]"));
    }
    let mut bytes = vec![0; layout.bytes];
    for (field, &(offset, scalar)) in fields.iter().zip(&layout.fields) {
        let number = field.number(&draft.scope)?;
        if !scalar.holds(number) {
            return Err(field.place.error(format!(
                "{} does not fit `{name}`, whose type is `{}`",
                number.real(),
                scalar.name()
            )));
        }
        scalar.write(number, &mut bytes[offset..]);
    }
    let texts: Vec<_> = fields.iter().map(|field| field.in_sizes(&draft.scope)).collect();
    let expression = if texts.len() == 1 { texts.concat() } else { format!("[{}]", texts.join(", ")) };
    Ok((
        Argument::Value(bytes),
        record(parameter, ArgumentKind::Scalar, &layout, expression, layout.bytes as u64),
    ))
}

fn record(
    parameter: &Parameter,
    kind: ArgumentKind,
    layout: &Layout,
    expression: String,
    bytes: u64,
) -> ktune_model::Argument {
    ktune_model::Argument {
        name: parameter.name.clone(),
        kind,
        type_name: layout.name.clone(),
        type_bytes: layout.bytes as u64,
        is_const: parameter.is_const,
        buffer: None,
        is_output: false,
        is_scratch: false,
        expression,
        bytes,
    }
}
