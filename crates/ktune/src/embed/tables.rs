//! A kernel's variants as the C initialisers of select.h's types.

use ktune_build::internal::Kernel;
use ktune_runtime::internal::{
    Api, Binding, Blob, Formula, Identity, Launch, Number, Operator, Slot, Step, Variant,
};

const NO_DEVICE: &str = "{0, 0, 0, 0, 0, 0}";

/// Defines `ktune_KERNEL_API_`, after the arrays that it points to.
pub fn variants(kernel: &Kernel, api: Api) -> String {
    let name = format!("ktune_{}_{}_", kernel.identifier, if api == Api::Cuda { "cuda" } else { "opencl" });
    let mut tables = Tables { kernel, name, text: String::new(), count: 0 };
    let variants = kernel.index.variants.iter().filter(|variant| variant.device.api == api);
    let rows: String = variants.map(|variant| format!("    {},\n", tables.variant(variant))).collect();
    let end = format!("{{0, {NO_DEVICE}, 0, 0, 0, 0, 0, 0, 0, {{0, 0, 0}}, {{0, 0, 0}}}}");
    format!("{}static const ktune_variant_ {}[] = {{\n{rows}    {end}\n}};\n", tables.text, tables.name)
}

/// A literal in plain ASCII, with no trigraph and nothing that looks like a template's hole.
pub fn string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?@".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

struct Tables<'a> {
    kernel: &'a Kernel,
    name: String,
    text: String,
    count: usize,
}

impl Tables<'_> {
    /// Defines an array that ends with `end`, and returns its name.
    fn array(&mut self, element: &str, items: impl IntoIterator<Item = String>, end: &str) -> String {
        self.count += 1;
        let name = format!("{}{}_", self.name, self.count);
        let items: String = items.into_iter().map(|item| item + ",").collect();
        self.text += &format!("static {element} const {name}[] = {{{items}{end}}};\n");
        name
    }

    fn variant(&mut self, variant: &Variant) -> String {
        let options = match variant.device.api {
            Api::OpenCl => vec![variant.options.join(" ")],
            Api::Cuda | Api::Native => variant.options.clone(),
        };
        let params = variant.params.iter().flat_map(|(name, value)| [string(name), string(value)]);
        let requirements = variant.requirements.iter();
        let requirements: Vec<_> = requirements
            .map(|r| format!("{{{}, {}}}", self.formula(&r.holds), string(&r.otherwise)))
            .collect();
        let slots: Vec<_> = variant.slots.iter().map(|slot| self.slot(slot)).collect();
        let launches: Vec<_> = variant.launches.iter().map(|launch| self.launch(launch)).collect();
        let fields = [
            string(&self.kernel.index.describe(variant)),
            device(&variant.device),
            self.array("ktune_device_", variant.misbehaved_on.iter().map(device), NO_DEVICE),
            self.array("double", variant.size.iter().map(|n| format!("{n}.0")), "0"),
            self.array("const char *", params, "0"),
            self.array("const char *", options.iter().map(|option| string(option)), "0"),
            self.array("ktune_requirement_", requirements, "{0, 0}"),
            self.array("ktune_slot_", slots, "{0, 0, 0}"),
            self.array("ktune_launch_", launches, "{0, 0, 0, {0, 0, 0}, 0, {0, 0, 0}}"),
            self.blob(variant.source),
            self.blob(variant.binary),
        ];
        format!("{{{}}}", fields.join(", "))
    }

    fn launch(&mut self, launch: &Launch) -> String {
        let bindings: Vec<_> = launch.bindings.iter().map(|binding| self.binding(binding)).collect();
        let global = [0, 1, 2].map(|axis| launch.global.get(axis).map_or("0".into(), |f| self.formula(f)));
        let local = [0, 1, 2].map(|axis| launch.local.get(axis).unwrap_or(&0).to_string());
        let fields = [
            string(&launch.name),
            string(&launch.entry),
            self.array("ktune_binding_", bindings, "{0, 0, 0, 0}"),
            format!("{{{}}}", global.join(", ")),
            self.formula(&launch.shared_bytes),
            format!("{{{}}}", local.join(", ")),
        ];
        format!("{{{}}}", fields.join(", "))
    }

    fn binding(&mut self, binding: &Binding) -> String {
        match binding {
            Binding::Passed(index) => format!("{{'p', {index}, 0, 0}}"),
            Binding::Local(bytes) => format!("{{'l', 0, {}, 0}}", self.formula(bytes)),
            Binding::Constant(bytes) => format!(
                "{{'c', {}, 0, {}}}",
                bytes.len(),
                self.array("unsigned char", bytes.iter().map(u8::to_string), "0")
            ),
            Binding::Computed(value, number) => {
                let (what, bytes) = match number {
                    Number::Signed(bytes) => ('i', bytes),
                    Number::Unsigned(bytes) => ('u', bytes),
                    Number::Real(bytes) => ('f', bytes),
                };
                format!("{{'{what}', {bytes}, {}, 0}}", self.formula(value))
            }
        }
    }

    fn slot(&mut self, slot: &Slot) -> String {
        let (what, name, formula) = match slot {
            Slot::Buffer { name, bytes } => ('b', name.as_str(), Some(bytes)),
            Slot::Scalar { name, expected } => ('s', name.as_str(), expected.as_ref()),
        };
        format!("{{'{what}', {}, {}}}", string(name), formula.map_or("0".into(), |f| self.formula(f)))
    }

    fn formula(&mut self, formula: &Formula) -> String {
        let steps = formula.0.iter().map(|step| match *step {
            Step::Number(number) => format!("{{'n', {number:?}}}"),
            Step::Size(index) => format!("{{'s', {index}}}"),
            Step::Apply(operator) => format!("{{'{}', 0}}", symbol(operator)),
            Step::Choose => "{'?', 0}".into(),
        });
        self.array("ktune_step_", steps, "{0, 0}")
    }

    fn blob(&mut self, blob: Blob) -> String {
        let bytes = self.kernel.blobs[blob.start..][..blob.length].iter().enumerate();
        let bytes = bytes.map(|(at, byte)| format!("{}{byte}", if at % 32 == 0 { "\n" } else { "" }));
        format!("{{{}, {}, {}u}}", self.array("unsigned char", bytes, "0"), blob.length, blob.crc32)
    }
}

pub fn device(device: &Identity) -> String {
    let Identity { api: _, vendor, name, architecture, kind, platform, driver } = device;
    format!(
        "{{{}}}",
        [vendor, name, architecture, kind, platform, driver].map(|text| string(text)).join(", ")
    )
}

pub fn symbol(operator: Operator) -> char {
    match operator {
        Operator::Add => '+',
        Operator::Subtract => '-',
        Operator::Multiply => '*',
        Operator::Divide => '/',
        Operator::DivideDown => 'd',
        Operator::DivideUp => 'u',
        Operator::Remainder => '%',
        Operator::Power => '^',
        Operator::Min => 'm',
        Operator::Max => 'M',
        Operator::Equal => '=',
        Operator::Less => '<',
        Operator::LessOrEqual => 'l',
    }
}
