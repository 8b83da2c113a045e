//! The vector version: a C++ function that runs whole blocks, one gang of threads at a time.
//!
//! A value that is the same in the gang is a scalar, `s7`. An affine one is the scalar of its first lane. A varying
//! number is one variable for each register, `v7_0` and `v7_1`, and a varying condition is a bit for each lane,
//! `b7`. `m` holds the lanes that are running, and is never 0 where code runs. This file prints the arithmetic,
//! `memory.rs` the accesses, `control.rs` the branches, and `regions.rs` the loops over gangs between barriers.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use kport_ir::Query;
use kport_passes::simd::code::*;
use kport_passes::simd::dependence::{Dependence, Level, Shape};
use kport_passes::simd::{Blocks, Version, is_shared};

use super::Context;
use super::data::{self, Places};
use super::fields::{self, Group};
use super::lines::{FIELD, Lines};
use super::operation::{self, signed_name, type_name};
use super::regions::Regions;
use super::rows::Walk;

pub struct Printer<'a> {
    pub context: &'a Context<'a>,
    pub version: &'a Version,
    pub code: &'a Code,
    pub dependence: &'a Dependence,
    pub lanes: u32,
    pub lines: Lines,
    pub regions: Regions,
    pub uses: Vec<u32>,
    pub walks: HashMap<Value, Walk>,
    pub is_one_dimensional: bool,
    pub calls_gathers: bool,
    /// No lane from this one on is running.
    pub first_lanes: u32,
    /// For each value, whether it depends on nothing but the lane, and so is the same for every gang.
    is_fixed: Vec<bool>,
    /// C++ for how many elements ahead to prefetch.
    pub ahead: &'static str,
    /// The cache lines that have a prefetch, by their base address and their distance from it.
    pub prefetched: HashSet<(Value, i64)>,
    pub groups: HashMap<Value, Group>,
    /// The variables of each branch, block and loop.
    pub owned: Vec<Vec<Variable>>,
}

pub fn print(context: &Context, places: &Places, version: &Version, lanes: u32, name: &str) -> String {
    let code = &version.code;
    let mut owned = vec![Vec::new(); code.labels as usize];
    for (index, variable) in code.variables.iter().enumerate() {
        variable.owner.iter().for_each(|owner| owned[owner.index()].push(Variable(index as u32)));
    }
    let mut is_fixed = Vec::new();
    for Instruction { op, operands, .. } in &code.instructions {
        let is_derived = matches!(op, Op::Binary(_) | Op::Compare(_) | Op::Select)
            && operands.iter().all(|it| is_fixed[it.index()]);
        is_fixed.push(is_derived || matches!(op, Op::Lane | Op::Constant(_)));
    }
    let mut printer = Printer {
        context,
        version,
        code,
        dependence: &version.dependence,
        lanes,
        lines: Lines::default(),
        regions: Regions::of(code, &version.dependence),
        uses: code.use_counts(&code.body),
        groups: fields::groups(code, &version.dependence),
        prefetched: HashSet::new(),
        ahead: "(u64)launch.block[0] * 2",
        is_fixed,
        is_one_dimensional: !code.leaves().any(|op| matches!(op, Op::Launch(Query::ThreadIndex, 1..))),
        walks: HashMap::new(),
        first_lanes: version.width,
        calls_gathers: version.gathers() * (version.width / lanes) as usize
            > super::memory::MAX_INLINE_GATHERS,
        owned,
    };
    let mut addresses = String::new();
    for op in code.leaves() {
        let (name, address) = match op {
            Op::Global(id) => {
                (format!("global{}", id.0), data::address(context.module, id, &places.place(id).to_string()))
            }
            Op::Argument(index) => (format!("argument{index}"), format!("(u64)launch.arguments[{index}]")),
            Op::String(index) => (
                format!("string{index}"),
                format!("(u64){}", data::string_literal(&code.strings[index as usize])),
            ),
            _ => continue,
        };
        _ = writeln!(addresses, "const u64 {name} = {address};");
    }
    printer.whole_block();
    let (fields, variables, body) = printer.lines.finish();
    let (memory, joins) = (version.memory_bytes, joining(version));
    format!(
        "struct {name}_gang {{\nu32 x, y, z, all, block, shared;\n{fields}alignas({}) char memory[{memory}];\n}};\n\
         static void {name}_run(Thread *kp_thread, void *scratch, u64 first, u64 count) {{\n\
         KP_BEGIN_TASK({name}_gang)\n{addresses}{variables}KP_EACH_BLOCK({joins}) {{\n{body}}}\n}}\n",
        if memory > 0 { 64 } else { 4 }
    )
}

pub fn joining(version: &Version) -> &'static str {
    match (version.dependence.facts.joins_blocks, version.dependence.facts.interleaves_blocks) {
        (_, true) => "KP_INTERLEAVED",
        (true, _) => "KP_IN_ORDER",
        _ => "KP_ALONE",
    }
}

impl Printer<'_> {
    pub fn shape(&self, value: Value) -> Shape {
        self.dependence.shape(value)
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.code[value].ty
    }

    pub fn lanes_of(&self, ty: Ty) -> u32 {
        self.lanes * 32 / ty.bits().max(32)
    }

    pub fn registers(&self, ty: Ty) -> std::ops::Range<u32> {
        0..self.version.width / self.lanes_of(ty)
    }

    fn leaf(&self, op: Op, ty: Ty) -> String {
        let is_moved = self.dependence.facts.interleaves_blocks && is_shared(self.context.module, op);
        let own = if is_moved { " + g->shared" } else { "" };
        match op {
            Op::Constant(bits) => operation::constant(ty, bits),
            Op::Launch(Query::ThreadIndex, axis) => format!("g->{}", ["x", "y", "z"][usize::from(axis)]),
            Op::GangStart => "g->x".into(),
            Op::Launch(Query::BlockIndex, 0) if self.dependence.facts.joins_blocks => {
                "(block0 + g->block)".into()
            }
            Op::Launch(Query::BlockIndex, axis) => format!("block{axis}"),
            Op::Launch(Query::BlockSize, axis) => format!("launch.block[{axis}]"),
            Op::Launch(_, axis) => format!("launch.grid[{axis}]"),
            Op::Argument(index) => format!("argument{index}"),
            Op::Global(id) => format!("(global{}{own})", id.0),
            Op::Counter => format!("(kp_shared{own})"),
            Op::String(index) => format!("string{index}"),
            Op::GangMemory if self.regions.has_barriers => "(u64)g->memory".into(),
            Op::GangMemory => "(u64)gangs->memory".into(),
            _ => operation::constant(ty, 0),
        }
    }

    /// What a value's names are made of: the prefix that says where it is kept, and its number.
    fn home(&self, value: Value) -> (&'static str, String) {
        if let Some(variable) = self.regions.alias(self.code, value) {
            return self.variable_home(variable);
        }
        let is_saved = self.shape(value).level != Level::Block
            && !self.is_fixed[value.index()]
            && self.regions.is_from_elsewhere(value);
        (if is_saved { FIELD } else { "" }, value.0.to_string())
    }

    pub fn variable_home(&self, variable: Variable) -> (&'static str, String) {
        let is_saved = self.dependence.variable(variable).level != Level::Block
            && self.regions.spans_barriers(self.code, variable);
        (if is_saved { FIELD } else { "" }, format!("x{}", variable.0))
    }

    /// The value, or for an affine one the first lane's.
    pub fn scalar(&self, value: Value) -> String {
        if self.code[value].op.is_leaf() {
            return self.leaf(self.code[value].op, self.ty(value));
        }
        let (prefix, number) = self.home(value);
        format!("{prefix}s{number}")
    }

    /// One register of a number, or all bits of a condition.
    pub fn vector(&self, value: Value, register: u32) -> String {
        let (shape, ty) = (self.shape(value), self.ty(value));
        let (name, first) = (type_name(ty), register * self.lanes_of(ty));
        match (shape.is_exact, shape.stride, ty) {
            (true, _, Ty::Bool) => format!("-(u32){}", self.scalar(value)),
            (true, 0, _) => format!("({} - v{name}{{}})", self.scalar(value)),
            (true, stride, _) => {
                let stride = operation::constant(ty, stride as u64 & ty.all_ones());
                format!("({} + (KP_IOTA_{name} + {first}) * {stride})", self.scalar(value))
            }
            _ => {
                let (prefix, number) = self.home(value);
                if ty == Ty::Bool {
                    format!("{prefix}b{number}")
                } else {
                    format!("{prefix}v{number}_{register}")
                }
            }
        }
    }

    /// The bits of `mask` for one register of `ty`, with other lanes' bits above them.
    pub fn mask_part(&self, mask: &str, ty: Ty, register: u32) -> String {
        if register == 0 { mask.into() } else { format!("{mask} >> {}", register * self.lanes_of(ty)) }
    }

    /// The name and the type of each C++ variable that holds a value of this shape. `None` stands for the scalar.
    pub fn parts(
        &self,
        shape: Shape,
        ty: Ty,
        (prefix, number): (&str, String),
    ) -> Vec<(Option<u32>, String, String)> {
        let scalar =
            (!shape.is_varying()).then(|| (None, format!("{prefix}s{number}"), type_name(ty).to_owned()));
        let vectors = match ty {
            _ if shape.is_exact => Vec::new(),
            Ty::Bool => vec![(Some(0), format!("{prefix}b{number}"), "u32".into())],
            _ => {
                let part = |register| {
                    (Some(register), format!("{prefix}v{number}_{register}"), format!("v{}", type_name(ty)))
                };
                self.registers(ty).map(part).collect()
            }
        };
        scalar.into_iter().chain(vectors).collect()
    }

    pub fn own_parts(&self, value: Value) -> Vec<(Option<u32>, String, String)> {
        self.parts(self.shape(value), self.ty(value), ("", value.0.to_string()))
    }

    pub fn instruction(&mut self, value: Value) {
        let code = self.code;
        let Instruction { op, ty, .. } = code[value];
        if self.regions.alias(code, value).is_some() {
            return;
        }
        self.regions.define(value);
        match op {
            Op::Get(variable) => {
                let sources = self.parts(self.shape(value), ty, self.variable_home(variable));
                for ((_, name, ty), (_, source, _)) in self.own_parts(value).into_iter().zip(sources) {
                    self.lines.declare(&source, &ty, true);
                    self.lines.assign(&name, &ty, &source);
                }
            }
            Op::Load(_) if self.walks.contains_key(&value) => self.walk(value, self.walks[&value]),
            Op::Load(_) | Op::ReadArgument(_) if !self.shape(value).is_scalar() => self.load(value),
            Op::Store(access) => self.store(value, access),
            Op::Atomic(atomic, bytes) => self.atomic(value, atomic, bytes),
            Op::Fence { reaches_other_blocks } => {
                self.lines.effect(format!("kp::fence({reaches_other_blocks});"))
            }
            Op::Print => self.plainly_each_lane(value),
            Op::Warp(warp) => self.warp(value, warp),
            Op::Call(id) => {
                let index = match self.version.blocks {
                    Blocks::WarpsAcrossRows => "KP_ENTER_LINEAR_THREAD",
                    _ => "KP_ENTER_THREAD",
                };
                self.each_lane(value, &|names| {
                    format!(
                        "({index}, function{}({}))",
                        id.0,
                        [&["kp_thread".into()], names].concat().join(", ")
                    )
                });
            }
            _ => self.arithmetic(value),
        }
        if ty != Ty::Void && self.shape(value).level != Level::Block && self.regions.has_barriers {
            for (_, name, ty) in self.own_parts(value) {
                self.lines.assign(&format!("{FIELD}{name}"), &ty, &name);
            }
        }
    }

    fn arithmetic(&mut self, value: Value) {
        let code = self.code;
        for (register, name, ty) in self.own_parts(value) {
            let text = match register {
                None => self.first_lane(value),
                Some(_) if self.ty(value) == Ty::Bool => self.condition(value),
                Some(register) => match self.number(value, register) {
                    Some(text) => text,
                    None => return self.plainly_each_lane(value),
                },
            };
            match code[value].op.has_effect() {
                true => {
                    self.lines.declare(&name, &ty, false);
                    self.lines.effect(format!("{name} = {text};"))
                }
                false => self.lines.assign(&name, &ty, &text),
            }
        }
    }

    pub fn plainly_each_lane(&mut self, value: Value) {
        let code = self.code;
        self.each_lane(value, &|names| {
            operation::scalar(code, value, names).expect("the operation is plain")
        });
    }

    fn first_lane(&self, value: Value) -> String {
        let Instruction { op, operands, .. } = &self.code[value];
        let names = Vec::from_iter(operands.iter().map(|&operand| self.scalar(operand)));
        if let Op::Convert { is_signed } = op
            && self.ty(value) == Ty::I64
            && !self.shape(value).is_exact
        {
            // The lanes that count are on the side of the wrap that is nearer to zero. An unsigned index wraps
            // below 0, so those are the lanes with the higher indices, and a signed one wraps above its maximum.
            let span = self.shape(operands[0]).stride * i64::from(self.version.width - 1);
            let anchor = if (span > 0) == *is_signed { 0 } else { span };
            let extended =
                format!("({})({} + {}u)", if *is_signed { "i32" } else { "u32" }, names[0], anchor as u32);
            return format!("(u64){extended} - {}ul", anchor as u64);
        }
        operation::scalar(self.code, value, &names).expect("the operation is plain")
    }

    fn compared(&self, op: Compare, operands: &[Value], register: u32) -> [String; 2] {
        let ty = self.ty(operands[0]);
        let name = if operation::is_signed(op) { signed_name(ty) } else { type_name(ty) };
        [0, 1].map(|index| format!("(v{name}){}", self.vector(operands[index], register)))
    }

    fn condition(&self, value: Value) -> String {
        let Instruction { op, operands, .. } = &self.code[value];
        let Op::Compare(op) = *op else {
            let Op::Binary(op) = *op else { unreachable!("a choice between conditions was folded") };
            return operation::binary(
                op,
                Ty::I32,
                "",
                &self.vector(operands[0], 0),
                &self.vector(operands[1], 0),
                None,
            );
        };
        let (ty, width) = (self.ty(operands[0]), self.version.width);
        let counts = |index: usize| {
            let (counter, limit) = (self.shape(operands[index]), self.shape(operands[1 - index]));
            counter.is_exact && counter.stride == 1 && limit.is_scalar()
        };
        // `i < n` needs no vector, and neither does its opposite, `n <= i`.
        let (inverse, index) =
            if matches!(op, Compare::Less | Compare::UnsignedLess) { ("", 0) } else { ("~", 1) };
        if !matches!(op, Compare::Equal | Compare::NotEqual) && counts(index) {
            let name = if operation::is_signed(op) { signed_name(ty) } else { type_name(ty) };
            let (counter, limit) = (self.scalar(operands[index]), self.scalar(operands[1 - index]));
            if self.code[operands[index]].op.is_leaf() {
                return format!("{inverse}kp::plain_lanes_below(({name}){counter}, ({name}){limit})");
            }
            let may_wrap = !self.dependence.is_never_negative(operands[index]);
            return format!(
                "{inverse}kp::lanes_below<{width}, {may_wrap}>(({name}){counter}, ({name}){limit})"
            );
        }
        if matches!(op, Compare::Equal | Compare::NotEqual) && counts(0) {
            let (inverse, counter) = (if op == Compare::Equal { "" } else { "~" }, self.scalar(operands[0]));
            return format!("{inverse}kp::lane_at({} - {counter})", self.scalar(operands[1]));
        }
        let function = match op {
            Compare::Equal => "equal",
            Compare::NotEqual => "unequal",
            Compare::Less | Compare::UnsignedLess => "less",
            Compare::LessEqual | Compare::UnsignedLessEqual => "less_equal",
        };
        let parts = self.registers(ty).map(|register| {
            let [left, right] = self.compared(op, operands, register);
            format!("kp::{function}({left}, {right}) << {}", register * self.lanes_of(ty))
        });
        Vec::from_iter(parts).join(" | ")
    }

    /// `None` if the operation has no vector form.
    fn number(&self, value: Value, register: u32) -> Option<String> {
        let Instruction { op, ty, ref operands, .. } = self.code[value];
        let operand = |index: usize| self.vector(operands[index], register);
        let has_scalar_divisor = || {
            ty == Ty::I32 && self.shape(operands[1]).is_scalar() && self.code.constant(operands[1]).is_none()
        };
        Some(match op {
            Op::Binary(
                op
                @ (Binary::Divide | Binary::Remainder | Binary::UnsignedDivide | Binary::UnsignedRemainder),
            ) if has_scalar_divisor() => {
                let name = if matches!(op, Binary::Divide | Binary::Remainder) { "i32" } else { "u32" };
                let function =
                    if matches!(op, Binary::Divide | Binary::UnsignedDivide) { "quotient" } else { "rest" };
                let is_natural = self.dependence.is_never_negative(operands[0]);
                format!(
                    "kp::{function}<{is_natural}>((v{name}){}, ({name}){})",
                    operand(0),
                    self.scalar(operands[1])
                )
            }
            Op::Binary(op) => {
                operation::binary(op, ty, "v", &operand(0), &operand(1), self.code.constant(operands[1]))
            }
            Op::Select => match &self.code[operands[0]] {
                _ if self.shape(operands[0]).is_scalar() => {
                    format!("{} ? {} : {}", self.scalar(operands[0]), operand(1), operand(2))
                }
                Instruction { op: Op::Compare(op), operands: compared, .. }
                    if self.ty(compared[0]).bits() == ty.bits() =>
                {
                    let [left, right] = self.compared(*op, compared, register);
                    format!("{left} {} {right} ? {} : {}", operation::symbol(*op), operand(1), operand(2))
                }
                _ => {
                    let mask = self.mask_part(&self.vector(operands[0], 0), ty, register);
                    format!("kp::blend({mask}, {}, {})", operand(1), operand(2))
                }
            },
            Op::Convert { is_signed } => self.conversion(operands[0], ty, is_signed, register)?,
            Op::Reinterpret => format!("(v{}){}", type_name(ty), operand(0)),
            Op::Rounded => format!("kp::rounded({})", operand(0)),
            Op::Math(math) if math.has_vector_form => {
                format!("kp::{}({})", math.name, Vec::from_iter((0..operands.len()).map(operand)).join(", "))
            }
            _ => return None,
        })
    }

    fn conversion(&self, source: Value, to: Ty, is_signed: bool, register: u32) -> Option<String> {
        let from = self.ty(source);
        let is_signed = is_signed || self.dependence.is_never_negative(source);
        let name = |ty: Ty| if is_signed { signed_name(ty) } else { type_name(ty) };
        let part = |register| format!("(v{}){}", name(from), self.vector(source, register));
        let converted = match (from, to) {
            (Ty::I32, Ty::F32) | (Ty::I64, Ty::F64) => {
                format!("__builtin_convertvector({}, v{})", part(register), name(to))
            }
            (Ty::F32, Ty::I32) => format!("kp::saturated_{}({})", name(to), part(register)),
            (Ty::I32, Ty::I64) | (Ty::F32, Ty::F64) => {
                format!("kp::widen(kp::half<{}>({}))", register % 2, part(register / 2))
            }
            (Ty::I32, Ty::F64) => {
                format!("kp::to_double(kp::half<{}>({}))", register % 2, part(register / 2))
            }
            (Ty::I64, Ty::I32) | (Ty::F64, Ty::F32) => {
                format!("kp::narrow({}, {})", part(2 * register), part(2 * register + 1))
            }
            (Ty::F64, Ty::I32) if is_signed => {
                format!("kp::saturated_i32({}, {})", part(2 * register), part(2 * register + 1))
            }
            _ => return None,
        };
        Some(format!("(v{}){converted}", type_name(to)))
    }

    /// Statements that store a value's lanes in `array`, and C++ for lane `l` of it.
    pub fn lane_of(&self, value: Value, array: &str) -> (String, String) {
        let (shape, ty) = (self.shape(value), self.ty(value));
        match shape.stride {
            0 if shape.is_exact => (String::new(), self.scalar(value)),
            stride if shape.is_exact => {
                let stride = operation::constant(ty, stride as u64 & ty.all_ones());
                (String::new(), format!("({} + l * {stride})", self.scalar(value)))
            }
            _ if ty == Ty::Bool => (String::new(), format!("({} >> l & 1)", self.vector(value, 0))),
            _ => (self.spilled(value, array), format!("(({} *){array})[l]", type_name(ty))),
        }
    }

    fn spilled(&self, value: Value, array: &str) -> String {
        let registers =
            Vec::from_iter(self.registers(self.ty(value)).map(|register| self.vector(value, register)));
        format!("v{} {array}[] = {{{}}}; ", type_name(self.ty(value)), registers.join(", "))
    }

    /// Runs scalar code for each running lane in turn. `text` is given the operands of lane `l`.
    pub fn each_lane(&mut self, value: Value, text: &dyn Fn(&[String]) -> String) {
        self.around_lanes(value, &|names, result| format!("KP_EACH_LANE(m) {result}{};", text(names)));
    }

    /// `text` is also given the start of an assignment to lane `l` of the result, which is empty if none is wanted.
    pub fn around_lanes(&mut self, value: Value, text: &dyn Fn(&[String], &str) -> String) {
        let Instruction { op, ty, ref operands, .. } = self.code[value];
        let lanes =
            operands.iter().enumerate().map(|(index, &operand)| self.lane_of(operand, &format!("a{index}")));
        let (setup, names): (String, Vec<_>) = lanes.unzip();
        if ty == Ty::Void || self.uses[value.index()] == 0 {
            return self.lines.effect(format!("{{ {setup}{} }}", text(&names, "")));
        }
        let (name, results) =
            (type_name(ty), Vec::from_iter(self.own_parts(value).into_iter().map(|(_, name, _)| name)));
        let copies: String =
            results.iter().enumerate().map(|(index, result)| format!(" {result} = r[{index}];")).collect();
        let body = text(&names, &format!("(({name} *)r)[l] = "));
        let line = format!("{{ {setup}v{name} r[{}] = {{}}; {body}{copies} }}", results.len());
        if op.has_effect() {
            results.iter().for_each(|result| self.lines.declare(result, &format!("v{name}"), false));
            self.lines.effect(line);
        } else {
            self.lines.defining(&results, &format!("v{name}"), line);
        }
    }

    fn warp(&mut self, value: Value, warp: Warp) {
        let operands = &self.code[value].operands;
        let name = format!("s{}", value.0);
        let words = || self.spilled(operands[1], "words");
        let is_scalar = self.shape(value).is_scalar();
        let line = match warp {
            Warp::Sync => return,
            Warp::ActiveMask => format!("{name} = m;"),
            Warp::Ballot if is_scalar => {
                format!("{name} = m & {} & {};", self.scalar(operands[0]), self.vector(operands[1], 0))
            }
            Warp::Shuffle if is_scalar => {
                format!("{{ {}{name} = ((u32 *)words)[{} & 31]; }}", words(), self.scalar(operands[2]))
            }
            Warp::Reduce(op) if is_scalar => {
                format!(
                    "{{ {}{name} = kp::reduce(kp::{op:?}(), (u32 *)words, m & {}); }}",
                    words(),
                    self.scalar(operands[0])
                )
            }
            Warp::Ballot | Warp::Shuffle => {
                let all = || {
                    Vec::from_iter(self.registers(Ty::I32).map(|it| self.vector(operands[1], it))).join(", ")
                };
                let parts =
                    self.own_parts(value).into_iter().zip(0..).map(|((_, name, ty), register)| match warp {
                        Warp::Ballot => (
                            name,
                            ty,
                            format!(
                                "(m & {}) & {}",
                                self.vector(operands[1], 0),
                                self.vector(operands[0], register)
                            ),
                        ),
                        _ => (
                            name,
                            ty,
                            format!("kp::permute({}, {})", self.vector(operands[2], register), all()),
                        ),
                    });
                return Vec::from_iter(parts)
                    .iter()
                    .for_each(|(name, ty, text)| self.lines.assign(name, ty, text));
            }
            Warp::Match | Warp::Reduce(_) => {
                let words = words();
                return self.around_lanes(value, &|names, result| match warp {
                    Warp::Reduce(op) => format!(
                        "{words}KP_EACH_LANE(m) {result}kp::reduce(kp::{op:?}(), (u32 *)words, m & {});",
                        names[0]
                    ),
                    _ => format!(
                        "{words}KP_EACH_LANE(m) {result}kp::matching((u32 *)words, m & {}, {});",
                        names[0], names[1]
                    ),
                });
            }
        };
        self.lines.defining(&[name], "u32", line);
    }
}
