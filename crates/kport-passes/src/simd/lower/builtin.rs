//! The table of the built-in functions that the CPU has its own form of. The others are lowered from their bodies.

use kport_ir::{Expr, ExprKind, Intrinsic, Query, Shuffle, WarpOperation};

use super::expression::is_signed;
use super::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Builtin {
    Launch(Query),
    Warp(WarpOperation),
    Barrier,
    CountingBarrier,
    /// Whether it reaches other blocks.
    Fence(bool),
    Atomic(Atomic),
    Math(Math),
    /// For integers, or else `fmin` or `fmax`.
    Extreme {
        is_max: bool,
    },
    Abs,
    /// `isnan` and its like.
    Classify(&'static str),
    Operator(Binary),
    Reciprocal,
    Reinterpret,
    /// A conversion to the result's type, after this rounding function if there is one.
    Convert(Option<&'static str>),
    /// A conversion to a float that rounds by this function of the library.
    ConvertDirected(&'static str),
    HighWord,
    LowWord,
    JoinWords,
    MultiplyHigh,
    HalvingAdd {
        rounds_up: bool,
    },
    /// An operation on each element of a word, by its name in the library.
    Packed,
    Construct,
    WidenBfloat,
    LoadHalf,
    StoreHalf,
    IsShared,
    Print,
    Copy,
    Fill,
    /// Its body ends the thread.
    Stop,
    /// It is large and rare, so it is never inlined.
    Called,
}

/// The functions of floats that the library computes on whole vectors.
const VECTOR_MATH: &str = "ceil copysign cos cosh erf exp exp10 exp2 expm1 fabs floor fma fmax fmin log log10 log1p \
    log2 pow rint round rsqrt saturate sin sinh sqrt tan tanh trunc atan atan2 asin acos erfc cbrt hypot fdim \
    sinpi cospi fmod";
/// Those that it computes lane by lane.
const SCALAR_MATH: &str =
    "acosh asinh atanh lgamma logb tgamma nextafter remainder ldexp frexp modf remquo ilogb";

fn math(name: &str) -> Option<Builtin> {
    let find = |names: &'static str, has_vector_form| {
        let name = names.split_whitespace().find(|known| *known == name)?;
        Some(Builtin::Math(Math { name, has_vector_form }))
    };
    find(VECTOR_MATH, true).or_else(|| find(SCALAR_MATH, false))
}

/// `__float2int_rn` and its like.
fn conversion(name: &str, function: &Function) -> Option<Builtin> {
    let (types, mode) = name.strip_prefix("__")?.rsplit_once('_').filter(|(types, _)| types.contains('2'))?;
    let position = ["rn", "rz", "ru", "rd"].iter().position(|known| *known == mode)?;
    let is_exact = matches!(types, "int2double" | "uint2double");
    Some(match function.result.is_float() {
        true if position == 0 || is_exact => Builtin::Convert(None),
        true => Builtin::ConvertDirected(["", "towards_zero", "upwards", "downwards"][position]),
        false => Builtin::Convert([Some("rint"), None, Some("ceil"), Some("floor")][position]),
    })
}

pub(super) fn find(function: &Function) -> Option<Builtin> {
    use Builtin::*;
    match function.intrinsic {
        Some(Intrinsic::Launch(query)) => return Some(Launch(query)),
        Some(Intrinsic::Warp(operation)) => return Some(Warp(operation)),
        Some(Intrinsic::Barrier) => return Some(Barrier),
        Some(Intrinsic::Copy) => return Some(Copy),
        Some(Intrinsic::Printf) => return Some(Print),
        _ if !function.identity.builtin => return None,
        _ => {}
    }
    let name = function.identity.name.as_str();
    let first = function.parameters().first().map(|parameter| &parameter.ty);
    let has_numbers = first.is_some_and(|ty| ty.pointee().unwrap_or(ty).scalar().is_some());
    let signed = first.is_some_and(|ty| is_signed(ty.pointee().unwrap_or(ty)));
    let update = |op| Atomic(super::Atomic::Update(op));
    let has_body = function.body.is_some();
    Some(match name {
        "__syncthreads_count" => CountingBarrier,
        "__threadfence" | "__threadfence_system" => Fence(true),
        "__threadfence_block" => Fence(false),
        "__isShared" => IsShared,
        "__kp_address" => Convert(None),
        "memset" => Fill,
        "__kp_stop" => Stop,
        "__kp_print" | "__kp_write_record" | "malloc" | "free" => Called,
        _ if !has_body && function.result.record().is_some() && name.starts_with("make_") => Construct,
        _ if !has_numbers => return None,
        "atomicAdd" => update(Binary::Add),
        "atomicSub" => update(Binary::Subtract),
        "atomicAnd" => update(Binary::And),
        "atomicOr" => update(Binary::Or),
        "atomicXor" => update(Binary::Xor),
        "atomicMin" => update(if signed { Binary::Min } else { Binary::UnsignedMin }),
        "atomicMax" => update(if signed { Binary::Max } else { Binary::UnsignedMax }),
        "atomicExch" => Atomic(super::Atomic::Exchange),
        "atomicCAS" => Atomic(super::Atomic::CompareAndSwap),
        "atomicInc" => Atomic(super::Atomic::Increment),
        "atomicDec" => Atomic(super::Atomic::Decrement),
        "__kp_widen_half" => Math(super::Math { name: "widen_half", has_vector_form: true }),
        "__kp_narrow_half" => Math(super::Math { name: "narrow_half", has_vector_form: true }),
        "__expf" | "__sinf" | "__cosf" | "__logf" => math(&name[2..name.len() - 1])?,
        _ if has_body => return None,
        "min" | "umin" | "llmin" | "ullmin" => Extreme { is_max: false },
        "max" | "umax" | "llmax" | "ullmax" => Extreme { is_max: true },
        "abs" | "labs" | "llabs" => Abs,
        "isnan" => Classify("nan"),
        "isinf" => Classify("infinite"),
        "isfinite" => Classify("finite"),
        "isnormal" => Classify("normal"),
        "signbit" => Classify("negative"),
        "nearbyint" | "nearbyintf" => math("rint")?,
        "scalbn" | "scalbnf" => math("ldexp")?,
        "__fmaf_rn" | "__fmaf_ieee_rn" | "__fma_rn" => math("fma")?,
        "__dsqrt_rn" => math("sqrt")?,
        "__tanhf" => math("tanh")?,
        "__saturatef" => math("saturate")?,
        "__frsqrt_rn" => Math(super::Math { name: "rounded_rsqrt", has_vector_form: false }),
        "__ddiv_rn" | "__kp_native_divide" => Operator(Binary::Divide),
        "__drcp_rn" | "__kp_native_recip" => Reciprocal,
        "lrint" | "lrintf" | "llrint" | "llrintf" => Convert(Some("rint")),
        "lround" | "lroundf" | "llround" | "llroundf" => Convert(Some("round")),
        "__double2hiint" => HighWord,
        "__double2loint" => LowWord,
        "__hiloint2double" | "__kp_join" => JoinWords,
        "__popc" | "__popcll" => Math(super::Math { name: "count_ones", has_vector_form: true }),
        "__clz" | "__clzll" => Math(super::Math { name: "leading_zeros", has_vector_form: true }),
        "__mulhi" | "__umulhi" | "__mul64hi" | "__umul64hi" => MultiplyHigh,
        "__hadd" | "__uhadd" => HalvingAdd { rounds_up: false },
        "__rhadd" | "__urhadd" => HalvingAdd { rounds_up: true },
        "__kp_widen_bfloat16" => WidenBfloat,
        "__kp_load_half" | "__kp_load_private_half" => LoadHalf,
        "__kp_store_private_half" => StoreHalf,
        _ if name.contains("_as_") => Reinterpret,
        _ if name.starts_with("__v") || name.starts_with("__kp_signed_halving_add") => Packed,
        _ => {
            let plain = name.trim_start_matches("__kp_opencl_");
            return math(plain)
                .or_else(|| math(plain.strip_suffix('f')?))
                .or_else(|| conversion(name, function));
        }
    })
}

/// The type of the object that a `void *` was made from.
fn object_type(pointer: &Expr) -> Option<&Type> {
    match &pointer.kind {
        ExprKind::Cast { operand, .. } => object_type(operand),
        ExprKind::Decay(array) => Some(&array.ty),
        _ => pointer.ty.pointee(),
    }
}

impl Lowering<'_> {
    /// `None`, before anything was evaluated, where the function's body must do.
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        callee: &Function,
        arguments: &[Expr],
    ) -> Option<Value> {
        match builtin {
            Builtin::Stop | Builtin::Called => return None,
            Builtin::Copy | Builtin::Fill => return self.copy_or_fill(builtin == Builtin::Copy, arguments),
            _ => {}
        }
        let (mut values, result) = (self.arguments(callee, arguments), value_type(&callee.result));
        let types = Vec::from_iter(callee.parameters().iter().map(|parameter| &parameter.ty));
        let signed = types.first().is_some_and(|ty| is_signed(ty));
        if matches!(builtin, Builtin::Extreme { .. })
            || matches!(builtin, Builtin::Math(math) if math.has_vector_form && !math.name.contains('_'))
        {
            values =
                values.iter().zip(&types).map(|(it, ty)| self.converted(*it, ty, &callee.result)).collect();
        }
        let first = values.first().copied().unwrap_or_else(|| self.void());
        Some(match builtin {
            Builtin::Launch(query) => {
                let axis = self.b.code.constant(first).expect("the axis is a constant");
                self.b.leaf(Op::Launch(query, axis as u8), Ty::I32)
            }
            Builtin::Warp(operation) => self.warp(operation, &values),
            Builtin::Barrier => self.b.emit(Op::Barrier, Ty::Void, &[]),
            Builtin::Fence(reaches_other_blocks) => {
                self.b.emit(Op::Fence { reaches_other_blocks }, Ty::Void, &[])
            }
            Builtin::CountingBarrier => self.counting_barrier(first),
            Builtin::Atomic(atomic) => {
                self.b.emit(Op::Atomic(atomic, self.module.size_of(&callee.result) as u8), result, &values)
            }
            Builtin::Math(math) if math.has_vector_form && math.name.contains('_') => {
                let bits = self.b.reinterpret(first, self.b.ty(first).integer());
                let bits = self.b.emit(Op::Math(math), self.b.ty(bits), &[bits]);
                let bits = self.b.convert(bits, Ty::I32, false);
                self.b.reinterpret(bits, result)
            }
            Builtin::Math(math) => self.math(math, callee, values),
            Builtin::Extreme { is_max } => match (result.is_float(), is_signed(&callee.result)) {
                (true, _) => self.vector_math(if is_max { "fmax" } else { "fmin" }, &values),
                (_, true) => self.b.binary(if is_max { Binary::Max } else { Binary::Min }, first, values[1]),
                _ => self.b.binary(
                    if is_max { Binary::UnsignedMax } else { Binary::UnsignedMin },
                    first,
                    values[1],
                ),
            },
            Builtin::Abs if result.is_float() => self.vector_math("fabs", &values),
            Builtin::Abs => {
                let negated = self.b.binary_with(Binary::Multiply, first, u64::MAX);
                self.b.binary(Binary::Max, first, negated)
            }
            Builtin::Classify(class) => {
                let number = if types[0].is_float() { first } else { self.b.convert(first, Ty::F32, signed) };
                self.classify(class, number)
            }
            Builtin::Operator(op) => self.b.binary(op, first, values[1]),
            Builtin::Reciprocal => {
                let one = self.b.float(result, 1.0);
                self.b.binary(Binary::Divide, one, first)
            }
            Builtin::Reinterpret => self.b.reinterpret(first, result),
            Builtin::Convert(rounding) => {
                let rounded = rounding.map_or(first, |name| self.vector_math(name, &values));
                self.converted(rounded, types[0], &callee.result)
            }
            Builtin::ConvertDirected(name) => {
                let source = if types[0].is_float() { first } else { self.b.convert(first, Ty::I64, signed) };
                let flags = [signed, result == Ty::F32].map(|flag| self.b.constant(Ty::I32, flag.into()));
                let math = Op::Math(Math { name, has_vector_form: false });
                let rounded = self.b.emit(math, Ty::F64, &[source, flags[0], flags[1]]);
                self.b.convert(rounded, result, true)
            }
            Builtin::HighWord | Builtin::LowWord => {
                let bits = self.b.reinterpret(first, Ty::I64);
                let shift = if builtin == Builtin::HighWord { 32 } else { 0 };
                let word = self.b.binary_with(Binary::UnsignedShiftRight, bits, shift);
                self.b.convert(word, Ty::I32, false)
            }
            Builtin::JoinWords => {
                let [high, low] = [first, values[1]].map(|word| self.b.convert(word, Ty::I64, false));
                let high = self.b.binary_with(Binary::ShiftLeft, high, 32);
                let bits = self.b.binary(Binary::Or, high, low);
                self.b.reinterpret(bits, result)
            }
            Builtin::MultiplyHigh if result == Ty::I64 => {
                let name = if signed { "multiply_high" } else { "unsigned_multiply_high" };
                self.b.emit(Op::Math(Math { name, has_vector_form: false }), result, &values)
            }
            Builtin::MultiplyHigh | Builtin::HalvingAdd { .. } => {
                let [left, right] = [first, values[1]].map(|word| self.b.convert(word, Ty::I64, signed));
                let (op, added, shift) = match builtin {
                    Builtin::HalvingAdd { rounds_up } => (Binary::Add, rounds_up.into(), 1),
                    _ => (Binary::Multiply, 0, 32),
                };
                let wide = self.b.binary(op, left, right);
                let wide = self.b.binary_with(Binary::Add, wide, added);
                let wide = self.b.binary_with(Binary::UnsignedShiftRight, wide, shift);
                self.b.convert(wide, Ty::I32, false)
            }
            Builtin::Packed => self.packed(&callee.identity.name, first, values[1]),
            Builtin::Construct => {
                let object = self.temporary(&callee.result);
                for (index, (value, ty)) in values.into_iter().zip(types).enumerate() {
                    let field =
                        self.b.binary_with(Binary::Add, object, index as u64 * self.module.size_of(ty));
                    self.store(field, ty, value);
                }
                object
            }
            Builtin::WidenBfloat => {
                let bits = self.b.binary_with(Binary::ShiftLeft, first, 16);
                self.b.reinterpret(bits, Ty::F32)
            }
            Builtin::LoadHalf => {
                let bits = self.load(first, &Scalar::UShort.into());
                let widened = self.vector_math("widen_half", &[bits]);
                self.b.reinterpret(widened, Ty::F32)
            }
            Builtin::StoreHalf => {
                let number = self.b.convert(first, Ty::F64, true);
                let bits = self.b.emit(
                    Op::Math(Math { name: "half_of_double", has_vector_form: false }),
                    Ty::I32,
                    &[number],
                );
                self.store(values[1], &Scalar::UShort.into(), bits);
                self.void()
            }
            Builtin::Print => {
                self.b.emit(Op::Print, Ty::Void, &values);
                self.b.constant(Ty::I32, 0)
            }
            Builtin::IsShared => {
                let start = self.b.leaf(Op::Counter, Ty::I64);
                let offset = self.b.binary(Binary::Subtract, first, start);
                self.b.compare_with(Compare::UnsignedLess, offset, crate::simd::SHARED_BYTES)
            }
            Builtin::Stop | Builtin::Called | Builtin::Copy | Builtin::Fill => unreachable!("handled above"),
        })
    }

    fn vector_math(&mut self, name: &'static str, operands: &[Value]) -> Value {
        self.b.emit(Op::Math(Math { name, has_vector_form: true }), self.b.ty(operands[0]), operands)
    }

    /// A function with a pointer for a second result is two functions of the library.
    fn math(&mut self, math: Math, callee: &Function, mut values: Vec<Value>) -> Value {
        let pointee = callee.parameters().last().and_then(|parameter| parameter.ty.pointee());
        if let Some((ty, address)) = pointee.zip(values.pop_if(|_| pointee.is_some())) {
            let name = match math.name {
                "frexp" => "frexp_exponent",
                "modf" => "trunc",
                _ => "remquo_quotient",
            };
            let second =
                self.b.emit(Op::Math(Math { name, has_vector_form: false }), value_type(ty), &values);
            self.store(address, ty, second);
        }
        if !math.has_vector_form && !callee.parameters()[0].ty.is_float()
            || values.len() == 2 && math.name != "ldexp"
        {
            let types = callee.parameters().iter().map(|parameter| is_signed(&parameter.ty));
            let to = value_type(&callee.result);
            values = values
                .into_iter()
                .zip(types)
                .map(|(value, signed)| self.b.convert(value, to, signed))
                .collect();
        }
        self.b.emit(Op::Math(math), value_type(&callee.result), &values)
    }

    fn classify(&mut self, class: &str, number: Value) -> Value {
        let ty = self.b.ty(number);
        let (bits, least_normal) =
            (self.b.reinterpret(number, ty.integer()), 1 << if ty == Ty::F32 { 23 } else { 52 });
        let magnitude = self.b.binary_with(Binary::And, bits, ty.all_ones() >> 1);
        let infinity = (ty.all_ones() >> 1) + 1 - least_normal;
        match class {
            "nan" => self.b.compare(Compare::NotEqual, number, number),
            "infinite" => self.b.compare_with(Compare::Equal, magnitude, infinity),
            "finite" => self.b.compare_with(Compare::Less, magnitude, infinity),
            "negative" => self.b.compare_with(Compare::Less, bits, 0),
            _ => {
                let above = self.b.binary_with(Binary::Subtract, magnitude, least_normal);
                self.b.compare_with(Compare::UnsignedLess, above, infinity - least_normal)
            }
        }
    }

    /// `__vadd4` and its like, element by element.
    fn packed(&mut self, name: &str, left: Value, right: Value) -> Value {
        let (word, bits) = (&name[..name.len() - 1], if name.ends_with('2') { 16 } else { 8 });
        let word = word.strip_prefix("__v").unwrap_or("hadds");
        let (word, signed) = match word {
            "addus" | "subus" => (&word[..4], false),
            _ => word.strip_suffix('s').map_or((word.trim_end_matches('u'), false), |word| (word, true)),
        };
        let mut result = self.b.constant(Ty::I32, 0);
        for position in (0..32).step_by(bits as usize) {
            let b = &mut self.b;
            let [x, y] = [left, right].map(|word| {
                let shifted = b.binary_with(Binary::UnsignedShiftRight, word, position);
                b.wrap(shifted, bits, signed)
            });
            let (sum, difference) = (b.binary(Binary::Add, x, y), b.binary(Binary::Subtract, x, y));
            let (least, most) = (b.binary(Binary::Min, x, y), b.binary(Binary::Max, x, y));
            let element = match word {
                "add" => sum,
                "sub" => difference,
                "min" => least,
                "max" => most,
                "absdiff" => b.binary(Binary::Subtract, most, least),
                "hadd" | "avg" => {
                    let rounded = b.binary_with(Binary::Add, sum, (word == "avg").into());
                    b.binary_with(Binary::ShiftRight, rounded, 1)
                }
                "adds" | "addu" | "subs" | "subu" => {
                    let largest = (1u64 << (bits - u32::from(signed))) - 1;
                    let exact = if word.starts_with("add") { sum } else { difference };
                    let limited = b.binary_with(Binary::Min, exact, largest);
                    b.binary_with(Binary::Max, limited, if signed { !largest } else { 0 })
                }
                _ => {
                    let holds = match word {
                        "cmpeq" => b.compare(Compare::Equal, x, y),
                        "cmpne" => b.compare(Compare::NotEqual, x, y),
                        "cmplt" => b.compare(Compare::Less, x, y),
                        "cmple" => b.compare(Compare::LessEqual, x, y),
                        "cmpgt" => b.compare(Compare::Less, y, x),
                        _ => b.compare(Compare::LessEqual, y, x),
                    };
                    let [ones, zero] = [u64::MAX, 0].map(|bits| b.constant(Ty::I32, bits));
                    b.select(holds, ones, zero)
                }
            };
            let element = b.wrap(element, bits, false);
            let placed = b.binary_with(Binary::ShiftLeft, element, position);
            result = b.binary(Binary::Or, result, placed);
        }
        result
    }

    /// A short `memcpy` or `memset` to zero with a constant size is a few moves, which keep variables in registers.
    fn copy_or_fill(&mut self, copies: bool, arguments: &[Expr]) -> Option<Value> {
        let [to, from, bytes] = arguments else { return None };
        let constant = |expr: &Expr| kport_ir::Evaluator::new(self.module).evaluate(expr)?.as_integer();
        let bytes = Some(bytes).filter(|bytes| bytes.is_c_constant()).and_then(constant)? as u64;
        (bytes <= 256 && (copies || from.is_c_constant() && constant(from) == Some(0))).then_some(())?;
        let ty = [from, to].into_iter().filter_map(object_type).find(|ty| self.module.size_of(ty) == bytes);
        let (to, from) = (self.value(to), copies.then(|| self.value(from)));
        match ty.filter(|_| bytes > 0) {
            Some(ty) => self.copy(to, from, &ty.unqualified(), true),
            None => self.copy_bytes(to, from, bytes),
        }
        Some(to)
    }

    fn counting_barrier(&mut self, predicate: Value) -> Value {
        let (counter, zero) = (self.b.leaf(Op::Counter, Ty::I64), self.b.constant(Ty::I32, 0));
        let holds = self.b.convert(predicate, Ty::Bool, false);
        let vote = self.b.convert(holds, Ty::I32, false);
        let add = Op::Atomic(Atomic::Update(Binary::Add), 4);
        for (op, ty, operand) in [(Op::Store(Access::plain(4)), Ty::Void, zero), (add, Ty::I32, vote)] {
            self.b.emit(Op::Barrier, Ty::Void, &[]);
            self.b.emit(op, ty, &[counter, operand]);
        }
        self.b.emit(Op::Barrier, Ty::Void, &[]);
        self.b.emit(Op::Load(Access::plain(4)), Ty::I32, &[counter])
    }

    fn warp(&mut self, operation: WarpOperation, values: &[Value]) -> Value {
        let (lane, everyone) = (self.b.leaf(Op::Lane, Ty::I32), self.b.constant(Ty::I32, 0));
        let b = &mut self.b;
        match operation {
            WarpOperation::Lane => lane,
            WarpOperation::Sync => {
                b.emit(Op::Warp(Warp::Sync), Ty::Void, &[values.first().copied().unwrap_or(everyone)])
            }
            WarpOperation::ActiveMask => b.emit(Op::Warp(Warp::ActiveMask), Ty::I32, &[everyone]),
            WarpOperation::Ballot => {
                let vote = b.convert(values[1], Ty::Bool, false);
                b.emit(Op::Warp(Warp::Ballot), Ty::I32, &[values[0], vote])
            }
            WarpOperation::Match => b.emit(Op::Warp(Warp::Match), Ty::I32, values),
            WarpOperation::Reduce(reduction) => {
                use kport_ir::Reduction::*;
                let op = match reduction {
                    Add => Binary::Add,
                    Min => Binary::Min,
                    Max => Binary::Max,
                    UnsignedMin => Binary::UnsignedMin,
                    UnsignedMax => Binary::UnsignedMax,
                    And => Binary::And,
                    Or => Binary::Or,
                    Xor => Binary::Xor,
                };
                b.emit(Op::Warp(Warp::Reduce(op)), Ty::I32, values)
            }
            WarpOperation::Shuffle(mode) => {
                let (operand, width) = (b.binary_with(Binary::And, values[2], 31), values[3]);
                let within = b.binary_with(Binary::Subtract, width, 1);
                let segment = b.not(within);
                let segment = b.binary_with(Binary::And, segment, 31);
                let first = b.binary(Binary::And, lane, segment);
                let source = match mode {
                    Shuffle::Index => {
                        let offset = b.binary(Binary::And, operand, within);
                        b.binary(Binary::Or, first, offset)
                    }
                    Shuffle::Up => b.binary(Binary::Subtract, lane, operand),
                    Shuffle::Down => b.binary(Binary::Add, lane, operand),
                    Shuffle::Xor => b.binary(Binary::Xor, lane, operand),
                };
                // A lane whose source is beyond its segment keeps its own value.
                let end = b.binary(Binary::Add, first, width);
                let is_inside = match mode {
                    Shuffle::Index => b.constant(Ty::Bool, 1),
                    Shuffle::Up => b.compare(Compare::LessEqual, first, source),
                    _ => b.compare(Compare::Less, source, end),
                };
                let source = b.select(is_inside, source, lane);
                b.emit(Op::Warp(Warp::Shuffle), Ty::I32, &[values[0], values[1], source])
            }
        }
    }
}
