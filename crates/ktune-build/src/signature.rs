//! The parameters of a launch function, in terms that every host language has.

use ktune_model::{Api, Argument, ArgumentKind, Launch, Origin, Winner};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub passing: Passing,
    /// `None` for a struct. A buffer of vectors is a buffer of their elements.
    pub element: Option<Element>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Buffer {
        is_const: bool,
    },
    Scalar,
    /// A vector or a struct by value, as an array of elements or of bytes.
    Array(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub rust: &'static str,
    pub c: &'static str,
    pub bytes: u64,
    pub is_integer: bool,
}

/// By OpenCL's name. A `half` travels as its bits.
const ELEMENTS: &[(&str, &str, &str, u64)] = &[
    ("bool", "u8", "uint8_t", 1),
    ("char", "i8", "int8_t", 1),
    ("uchar", "u8", "uint8_t", 1),
    ("short", "i16", "int16_t", 2),
    ("ushort", "u16", "uint16_t", 2),
    ("int", "i32", "int32_t", 4),
    ("uint", "u32", "uint32_t", 4),
    ("long", "i64", "int64_t", 8),
    ("ulong", "u64", "uint64_t", 8),
    ("half", "u16", "uint16_t", 2),
    ("float", "f32", "float", 4),
    ("double", "f64", "double", 8),
];

impl Parameter {
    /// `None` for local memory, which the runtime supplies.
    pub fn of(argument: &Argument) -> Option<Parameter> {
        let base = argument.type_name.trim_end_matches(|c: char| c.is_ascii_digit());
        let element = ELEMENTS.iter().find(|(name, ..)| *name == base).map(|&(name, rust, c, bytes)| {
            Element { rust, c, bytes, is_integer: !["half", "float", "double"].contains(&name) }
        });
        let passing = match (argument.kind, element) {
            (ArgumentKind::Local, _) => return None,
            (ArgumentKind::Buffer, _) => Passing::Buffer { is_const: argument.is_const },
            (_, Some(element)) if element.bytes == argument.type_bytes => Passing::Scalar,
            (_, element) => Passing::Array(argument.type_bytes / element.map_or(1, |e| e.bytes)),
        };
        Some(Parameter { name: argument.name.clone(), passing, element })
    }

    pub fn is_integer(&self) -> bool {
        self.passing == Passing::Scalar && self.element.is_some_and(|element| element.is_integer)
    }
}

/// The name under which the application passes an argument; `None` if the runtime supplies it.
pub fn passed_as<'a>(winner: &Winner, launch: &'a Launch, argument: &'a Argument) -> Option<&'a String> {
    match launch.scalars.get(&argument.name) {
        _ if argument.kind == ArgumentKind::Local => None,
        Some(Origin::Shared(name)) => Some(name),
        Some(Origin::Step(_)) => None,
        None if winner.details.launches.len() == 1 && launch.scalars.is_empty() => Some(&argument.name),
        None => argument.buffer.as_ref(),
    }
}

/// The application's arguments. What a pipeline's steps share is passed once, where it first appears.
pub fn passed(winner: &Winner) -> Vec<Argument> {
    let mut passed: Vec<Argument> = Vec::new();
    for launch in &winner.details.launches {
        for argument in &launch.arguments {
            let Some(name) = passed_as(winner, launch, argument) else { continue };
            match passed.iter_mut().find(|known| known.name == *name) {
                Some(known) => known.is_const &= argument.is_const,
                None => passed.push(Argument { name: name.clone(), ..argument.clone() }),
            }
        }
    }
    passed
}

/// The signature that an API's winners share. An API with none borrows the other's, so that
/// whether a program compiles does not depend on where it was tuned.
pub fn of(winners: &[&Winner], api: Api) -> Result<Vec<Parameter>, String> {
    let mut arguments =
        winners.iter().flat_map(|winner| &winner.details.launches).flat_map(|launch| &launch.arguments);
    if let Some(opaque) =
        arguments.find(|argument| matches!(argument.kind, ArgumentKind::Image | ArgumentKind::Sampler))
    {
        return Err(format!(
            "`{}` is an image or a sampler, which the library cannot pass; export the winner with `ktune best`",
            opaque.name
        ));
    }
    let signature =
        |winner: &Winner| -> Vec<Parameter> { passed(winner).iter().filter_map(Parameter::of).collect() };
    let mut own = winners.iter().filter(|winner| winner.device.api == api);
    let first = own.next().unwrap_or(&winners[0]);
    match own.find(|winner| signature(winner) != signature(first)) {
        None => Ok(signature(first)),
        Some(other) => Err(format!(
            "the winners on {} and {} take different arguments; \
             keep tuning parameters out of the signature",
            first.device.name, other.device.name
        )),
    }
}

/// `reduce<float, 4>` becomes `reduce_float_4`.
pub fn identifier(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    let starts_well = joined.starts_with(|c: char| !c.is_ascii_digit()) && joined != "_";
    if starts_well { joined } else { format!("k{joined}") }
}

/// Identifiers for `names`, with underscores added until each is neither reserved nor taken.
pub fn unique_names<'a>(names: impl IntoIterator<Item = &'a String>, reserved: &str) -> Vec<String> {
    let mut unique: Vec<String> = Vec::new();
    for name in names {
        let mut name = identifier(name);
        while unique.contains(&name) || reserved.split_whitespace().any(|word| word == name) {
            name.push('_');
        }
        unique.push(name);
    }
    unique
}
