//! The scalar version: a C++ function for one thread. At a barrier or a warp operation it calls the runtime, which
//! runs the block's other threads meanwhile. This is also the code that a debugger and the sanitiser see.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use kport_ir::{FunctionId, Kind, Query, RecordId, Type};
use kport_passes::simd::code::*;
use kport_passes::simd::{self, Function, Kernel, Options};
use kport_syntax::At;

use super::Context;
use super::data::{self, Places};
use super::operation::{self, type_name};

pub struct Printer<'a> {
    context: &'a Context<'a>,
    pub text: String,
    /// Numbers the places where threads meet or are checked, in the order of the code.
    sites: Vec<At>,
    records: BTreeMap<RecordId, String>,
}

/// Calls name the function by its number, and a debugger shows the user's name.
pub fn declaration(context: &Context, id: FunctionId) -> String {
    let (number, own) = (id.0, debugged_name(&context.module[id].identity.name));
    let name =
        if context.options.debugs && !context.module[id].identity.builtin { own } else { "run".into() };
    // The paths that print are kept out of the way of the others.
    let is_cold = context.module[id].identity.name.as_str() == "__kp_print";
    let attribute = if is_cold { "__attribute__((cold)) " } else { "" };
    format!(
        "namespace called{number} {{ KP_HIDDEN {attribute}{}; }}\n#define function{number} called{number}::{name}\n",
        signature(context, id, &name)
    )
}

fn signature(context: &Context, id: FunctionId, name: &str) -> String {
    let function = &context.module[id];
    let result = (!function.result.is_void()).then_some(Ty::I64);
    let types = function.parameters().iter().map(|parameter| simd::value_type(&parameter.ty)).chain(result);
    let parameters: String =
        types.enumerate().map(|(index, ty)| format!(", {} kp_p{index}", type_name(ty))).collect();
    format!("void {name}(Thread *kp_thread{parameters})")
}

/// A bound on the stack that one call takes.
pub fn frame_bytes(code: &Code, options: Options) -> u64 {
    let slots = code
        .leaves()
        .filter_map(|op| if let Op::Slot(slot) = op { Some(&code.slots[slot.index()]) } else { None });
    let values =
        (code.instructions.len() + code.variables.len()) as u64 * if options.debugs { 32 } else { 8 };
    slots.map(|slot| slot.bytes + slot.alignment).sum::<u64>() + values
}

impl<'a> Printer<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Printer { context, text: String::new(), sites: Vec::new(), records: BTreeMap::new() }
    }

    /// The source position of each site, for the sanitiser's reports.
    pub fn sites(&self) -> String {
        let sites = self.sites.iter().filter(|_| self.context.options.sanitizes);
        let positions = sites.map(|&at| self.context.position(at).unwrap_or_default());
        positions
            .map(|(file, line)| data::string_literal(format!("{file}:{line}").as_bytes()) + ", ")
            .collect()
    }

    pub fn function(&mut self, id: FunctionId, function: &Function, locks_step: bool) {
        let signature = signature(self.context, id, &format!("function{}", id.0));
        let check = match function.is_recursive {
            true => format!(
                "kp::check_stack(kp_thread, {});\n",
                frame_bytes(&function.code, self.context.options)
            ),
            false => String::new(),
        };
        self.define(id, &format!("{signature} {{\n{check}"), function, None, locks_step);
    }

    /// Gives the name of the C++ function.
    pub fn kernel(&mut self, index: usize, kernel: &Kernel, places: &Places) -> String {
        let (space, own) = (format!("kernel{index}"), self.context.module[kernel.id].identity.name);
        let name = if self.context.options.debugs { debugged_name(&own) } else { "thread".into() };
        let head = format!("namespace {space} {{ static void {name}(Thread *kp_thread) {{\n");
        self.define(kernel.id, &head, &kernel.own, Some(places), kernel.relies_on_lock_step);
        self.text += "}\n";
        format!("{space}::{name}")
    }

    fn define(
        &mut self,
        id: FunctionId,
        head: &str,
        function: &Function,
        places: Option<&Places>,
        locks_step: bool,
    ) {
        let (code, identity) = (&function.code, &self.context.module[id].identity);
        let debugs = self.context.options.debugs && !identity.builtin;
        let mut body = Body {
            printer: self,
            function,
            code,
            places,
            locks_step,
            debugs,
            text: String::new(),
            line: None,
        };
        body.locate(identity.at);
        body.line(head.replace('\n', " ").as_str());
        body.line("const u64 kp_shared = kp_thread->shared;");
        body.declare();
        body.list(&code.body);
        let text = body.text;
        self.text += &format!("{text}}}\n");
    }

    /// C++ for a variable of the user's, so that a debugger can print it.
    fn declarator(&mut self, ty: &Type, name: &str) -> String {
        match &ty.kind {
            Kind::Scalar(scalar) | Kind::Enum(_, scalar) => format!("{} {name}", scalar.cpp_name()),
            Kind::Pointer(pointee, _) => self.declarator(pointee, &format!("(*{name})")),
            Kind::Array(element, length) => self.declarator(element, &format!("{name}[{}]", length.value)),
            Kind::Record(id) => format!("{} {name}", self.record(*id)),
            _ => format!("void {name}"),
        }
    }

    fn record(&mut self, id: RecordId) -> String {
        if let Some(known) = self.records.get(&id) {
            return known.clone();
        }
        let record = &self.context.module[id];
        let (keyword, name) =
            (if record.is_union { "union" } else { "struct" }, format!("{}_{}", record.identity.name, id.0));
        self.records.insert(id, name.clone());
        self.text += &format!("{keyword} {name};\n");
        let Some(layout) = record.layout else { return name };
        let (mut fields, mut end) = (String::new(), 0);
        for (index, field) in record.fields.iter().enumerate() {
            if field.offset > end {
                _ = write!(fields, "char kp_padding{index}[{}]; ", field.offset - end);
            }
            let is_repeated =
                field.name.is_empty() || record.fields[..index].iter().any(|it| it.name == field.name);
            let own = if is_repeated { format!("field{index}") } else { debugged_name(&field.name) };
            // What a field points to may hold this struct, which is not complete yet.
            let is_link = field
                .ty
                .innermost_element()
                .pointee()
                .is_some_and(|to| to.scalar().is_none() && to.record() != Some(id));
            let ty = if is_link {
                Type::void().pointer().array(self.context.module.size_of(&field.ty) / 8)
            } else {
                field.ty.clone()
            };
            fields += &(self.declarator(&ty, &own) + "; ");
            end = end.max(field.offset + self.context.module.size_of(&field.ty));
        }
        if layout.size > end {
            _ = write!(fields, "char kp_padding[{}]; ", layout.size - if record.is_union { 0 } else { end });
        }
        self.text += &format!("{keyword} __attribute__((packed)) {name} {{ {fields}}};\n");
        name
    }
}

/// The user's name, unless the printed code or C++ has a use for it.
fn debugged_name(name: &str) -> String {
    const TAKEN: [&str; 19] = [
        "u8",
        "u16",
        "u32",
        "u64",
        "i32",
        "i64",
        "f32",
        "f64",
        "kp",
        "this",
        "Thread",
        "linux",
        "unix",
        "main",
        "threadIdx",
        "blockIdx",
        "blockDim",
        "gridDim",
        "Index",
    ];
    let is_taken = TAKEN.contains(&name)
        || ["kp_", "KP_", "function", "table", "called"]
            .iter()
            .any(|it| name.starts_with(it) && name.len() > it.len());
    format!("{name}{}", if is_taken { "_" } else { "" })
}

struct Body<'a, 'b> {
    printer: &'b mut Printer<'a>,
    function: &'b Function,
    code: &'b Code,
    places: Option<&'b Places>,
    locks_step: bool,
    debugs: bool,
    text: String,
    /// For a debugger, the source position of the lines in hand.
    line: Option<(String, usize)>,
}

impl Body<'_, '_> {
    fn locate(&mut self, at: At) {
        let position = self.printer.context.position(at).filter(|_| self.debugs);
        if let Some((file, line)) = position.as_ref().filter(|_| position != self.line) {
            _ = write!(self.text, "\n#line {line} {}\n", data::string_literal(file.as_bytes()));
            self.line = position;
        }
    }

    fn line(&mut self, text: &str) {
        self.text += text;
        self.text.push(if self.debugs { ' ' } else { '\n' });
    }

    /// Everything is declared first, since C++ forbids a jump past an initialisation.
    fn declare(&mut self) {
        let code = self.code;
        let mut names: BTreeMap<Ty, Vec<String>> = BTreeMap::new();
        for value in code.values_in(&code.body).into_iter().filter(|&value| code[value].ty != Ty::Void) {
            names.entry(code[value].ty).or_default().push(format!("kp_{}", value.0));
        }
        for (index, variable) in code.variables.iter().enumerate() {
            names.entry(variable.ty).or_default().push(format!("kp_x{index} = 0"));
        }
        names.iter().for_each(|(ty, names)| self.line(&format!("{} {};", type_name(*ty), names.join(", "))));
        let mut uses: HashMap<String, usize> = HashMap::new();
        for op in code.leaves() {
            let Op::Slot(slot) = op else { continue };
            let SlotInfo { bytes, alignment, source } = &code.slots[slot.index()];
            let declaration =
                match source.as_ref().filter(|(_, ty)| self.debugs && *bytes > 0 && !ty.is_void()) {
                    Some((name, ty)) => {
                        let count = uses.entry(name.to_string()).and_modify(|count| *count += 1).or_insert(1);
                        let name = if *count == 1 { debugged_name(name) } else { format!("{name}__{count}") };
                        let declarator = self.printer.declarator(ty, &name);
                        format!("{declarator}; void *const kp_slot{} = &{name}", slot.0)
                    }
                    None => format!("char kp_slot{}[{}]", slot.0, bytes.max(&1)),
                };
            self.line(&format!("alignas({}) {declaration};", alignment.max(&8)));
        }
        if self.debugs {
            self.line("KP_DECLARE_INDICES");
            for op in code.leaves().filter(|&op| simd::is_shared(self.printer.context.module, op)) {
                let Op::Global(id) = op else { continue };
                let global = &self.printer.context.module[id];
                if uses.insert(global.identity.name.to_string(), 1).is_none() {
                    let name = debugged_name(&global.identity.name);
                    let (declarator, address) =
                        (self.printer.declarator(&global.ty, &format!("(&{name})")), self.leaf(op, Ty::I64));
                    self.line(&format!("{declarator} = *(__typeof__({name}) *){address};"));
                }
            }
        }
    }

    fn leaf(&self, op: Op, ty: Ty) -> String {
        let context = self.printer.context;
        match op {
            Op::Constant(bits) => operation::constant(ty, bits),
            Op::Launch(Query::ThreadIndex, axis) => format!("kp_thread->index[{axis}]"),
            Op::Launch(Query::BlockIndex, axis) => format!("kp_thread->block[{axis}]"),
            Op::Launch(Query::BlockSize, axis) => format!("kp_thread->launch->block[{axis}]"),
            Op::Launch(_, axis) => format!("kp_thread->launch->grid[{axis}]"),
            Op::Lane => "kp_thread->lane".into(),
            Op::Argument(index) => format!("(u64)kp_thread->launch->arguments[{index}]"),
            Op::Parameter(index) => format!("kp_p{index}"),
            Op::Global(id) => {
                let position = || context.indirect.binary_search(&id).unwrap_or_default();
                let place = self.places.map_or_else(
                    || format!("kp_thread->places[{}]", position()),
                    |it| it.place(id).to_string(),
                );
                data::address(context.module, id, &place)
            }
            Op::Counter => "kp_shared".into(),
            Op::String(index) => format!("(u64){}", data::string_literal(&self.code.strings[index as usize])),
            Op::Slot(slot) => format!("(u64)kp_slot{}", slot.0),
            _ => operation::constant(ty, 0),
        }
    }

    fn name(&self, value: Value) -> String {
        let Instruction { op, ty, .. } = self.code[value];
        if op.is_leaf() { format!("({})", self.leaf(op, ty)) } else { format!("kp_{}", value.0) }
    }

    fn site(&mut self, at: At) -> usize {
        self.printer.sites.push(at);
        self.printer.sites.len() - 1
    }

    fn converge(&mut self, at: At) {
        let site = self.site(at);
        self.line(&format!("kp::meet(kp_thread, {site}, 0, 0);"));
    }

    fn list(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Let(value) => self.instruction(*value),
                Statement::Set(variable, value) => {
                    self.line(&format!("kp_x{} = {};", variable.0, self.name(*value)))
                }
                Statement::Fresh(_) => {}
                Statement::If(_, condition, then, otherwise) => {
                    self.line(&format!("if ({}) {{", self.name(*condition)));
                    self.list(then);
                    if !otherwise.is_empty() {
                        self.line("} else {");
                        self.list(otherwise);
                    }
                    self.line("}");
                }
                Statement::Block(label, body) => {
                    self.list(body);
                    self.line(&format!("end{}:;", label.0));
                }
                Statement::Loop(label, body) => self.looping(*label, body),
                Statement::Break(label) => self.line(&format!("goto end{};", label.0)),
            }
        }
    }

    fn looping(&mut self, label: Label, body: &[Statement]) {
        self.line("for (;;) {");
        let first_site = self.printer.sites.len();
        self.list(body);
        if self.function.spin_loops.contains(&label) {
            self.line("kp_thread->services->wait(kp_thread, KP_SPIN, 0, 0, 0);");
        }
        // Lanes that skipped a part of the body must not start the next iteration before the others end this one.
        let is_unmasked = |&value: &Value| {
            matches!(self.code[value].op, Op::Warp(_))
                && self.code.constant(self.code[value].operands[0]) == Some(0)
        };
        if self.locks_step && self.printer.sites.len() > first_site
            || self.code.values_in(body).iter().any(is_unmasked)
        {
            self.converge(At::END);
        }
        self.line("}");
    }

    fn instruction(&mut self, value: Value) {
        let (code, context) = (self.code, self.printer.context);
        let Instruction { op, ty, ref operands, at } = code[value];
        self.locate(at);
        let names = Vec::from_iter(operands.iter().map(|&operand| self.name(operand)));
        let root = operands.first().map(|&first| code[code.root(first)].op);
        let is_own = matches!(root, Some(Op::Slot(_) | Op::Argument(_) | Op::String(_) | Op::Counter));
        let checked = match op {
            Op::Load(access) => {
                Some((access.bytes, if access.is_volatile { "KP_VOLATILE_READ" } else { "KP_READ" }))
            }
            Op::Store(access) => {
                Some((access.bytes, if access.is_volatile { "KP_VOLATILE_WRITE" } else { "KP_WRITE" }))
            }
            Op::Atomic(_, bytes) => Some((bytes, "KP_ATOMIC")),
            _ => None,
        };
        // In step, no lane makes an access before all have made the one before it.
        if self.locks_step && checked.is_some() && !is_own {
            self.converge(at);
        }
        if let Some((bytes, kind)) = checked.filter(|_| context.options.sanitizes && !is_own) {
            let site = self.site(at);
            self.line(&format!(
                "kp_thread->services->check(kp_thread, {kind}, {site}, {}, {bytes});",
                names[0]
            ));
        }
        let text = match op {
            Op::Get(variable) => format!("kp_x{}", variable.0),
            Op::Atomic(atomic, bytes) => {
                operation::atomic(atomic, ty, bytes, &format!("KP_IS_SHARED({})", names[0]), &names)
            }
            Op::Fence { reaches_other_blocks } => format!("kp::fence({reaches_other_blocks})"),
            Op::Barrier => {
                format!("kp_thread->services->wait(kp_thread, KP_BARRIER, {}, 0, 0)", self.site(at))
            }
            Op::Return => "kp_thread->services->wait(kp_thread, KP_RETURN, 0, 0, 0)".into(),
            Op::Stop => "kp_thread->services->wait(kp_thread, KP_STOP, 0, 0, 0)".into(),
            Op::Call(id) if names.is_empty() => format!("function{}(kp_thread)", id.0),
            Op::Warp(warp) => {
                let word = names.get(1).map_or("0", String::as_str);
                let lanes = format!("kp::meet(kp_thread, {}, {}, {word})", self.site(at), names[0]);
                match warp {
                    Warp::Sync | Warp::ActiveMask => lanes,
                    Warp::Ballot => format!("kp::matching(kp_thread->words, {lanes}, 1)"),
                    Warp::Match => format!("kp::matching(kp_thread->words, {lanes}, {word})"),
                    Warp::Shuffle => format!("({lanes}, kp_thread->words[{} & 31])", names[2]),
                    Warp::Reduce(op) => format!("kp::reduce(kp::{op:?}(), kp_thread->words, {lanes})"),
                }
            }
            _ => operation::scalar(code, value, &names).expect("every other operation is plain"),
        };
        self.line(&if ty == Ty::Void { format!("{text};") } else { format!("kp_{} = {text};", value.0) });
    }
}
