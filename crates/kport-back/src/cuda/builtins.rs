//! How CUDA spells the built-ins of a program that was written in CUDA.
//!
//! kport's headers define many of CUDA's functions from simpler ones, since other devices lack them. Here the real
//! function is called instead, so that a kernel has nvcc's speed and nvcc's bits.

use std::collections::HashSet;
use std::sync::LazyLock;

use kport_ir::vector::Shape;
use kport_ir::{Function, FunctionId, Module, Scalar, Type};

/// The functions that have a body in kport's headers, and that NVRTC knows for every architecture.
const REAL: &str = "__threadfence __threadfence_system __trap __syncwarp __activemask __ballot_sync __any_sync \
    __all_sync __uni_sync __shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync __syncthreads_count \
    __syncthreads_or __syncthreads_and atomicAdd atomicInc atomicDec memcpy memset clock clock64 __ldg __ldca __ldcs \
    __ldlu __ldcg __ldcv __expf __exp10f __logf __log2f __log10f __sinf __cosf __tanf __powf __fdividef __sincosf \
    fdividef __ffs __ffsll __brev __brevll __funnelshift_l __funnelshift_lc __funnelshift_r __funnelshift_rc \
    __byte_perm __umul24 __mul24 __sad __usad __fns __isGlobal __isConstant __isLocal __cvta_generic_to_shared \
    __cvta_generic_to_global __cvta_shared_to_generic __cvta_global_to_generic";

/// Each also with `f`.
const REAL_MATH: &str = "sqrt exp erfc erfcx erfinv erfcinv normcdf normcdfinv sincos sincospi rcbrt rhypot norm3d \
    norm4d rnorm3d rnorm4d j0 j1 jn y0 y1 yn cyl_bessel_i0 cyl_bessel_i1";

/// Each with every rounding mode.
const REAL_ROUNDED: &str =
    "__fadd __fsub __fmul __fdiv __frcp __fsqrt __fmaf __dadd __dsub __dmul __ddiv __drcp __dsqrt __fma";

/// kport's own built-ins, and those that CUDA lacks or names otherwise.
const OWN: &[(&str, &str)] = &[
    ("__kp_thread_index", "kp_along<($0)>(threadIdx)"),
    ("__kp_block_index", "kp_along<($0)>(blockIdx)"),
    ("__kp_block_size", "kp_along<($0)>(blockDim)"),
    ("__kp_grid_size", "kp_along<($0)>(gridDim)"),
    ("__kp_cuda_arch", "(__CUDA_ARCH__)"),
    ("__kp_address", "(unsigned long long)$0"),
    ("__kp_join", "((unsigned long long)$0 << 32 | $1)"),
    ("__kp_div", "($0 / $1)"),
    ("__kp_opencl_sqrt", "::sqrtf"),
    ("__kp_native_exp2", "::exp2f"),
    ("__kp_widen_bfloat16", "::__uint_as_float((unsigned)$0 << 16)"),
    ("__kp_load_half", "kp_widen_half(*(const unsigned short *)$0)"),
    ("__kp_load_private_half", "kp_widen_half(*$0)"),
    ("__kp_store_private_half", "(void)(*$1 = kp_narrow_half($0))"),
    ("__kp_assertion_failed", "::__assertfail((const char *)$3, (const char *)$0, $1, (const char *)$2, 1)"),
    ("__kp_no_target", "(::printf(\"kport: device code called a null or unknown function\\n\"), ::__trap())"),
    ("__kp_too_deep", "(::printf(\"kport: device code recursed deeper than %d calls\\n\", $0), ::__trap())"),
    ("__kp_stop", "::__trap()"),
    ("__kp_fail_launch", "::__trap()"),
    ("__kp_host_call", "(::printf(\"kport: device code called the host function %s\\n\", $0), ::__trap())"),
    ("__isShared", "(::__isShared((const void *)$0) != 0)"),
    ("__tanhf", "::tanhf"),
    ("__uint2double_rz", "(double)$0"),
    ("__uint2double_ru", "(double)$0"),
    ("__uint2double_rd", "(double)$0"),
    ("__int2double_rz", "(double)$0"),
    ("__int2double_ru", "(double)$0"),
    ("__int2double_rd", "(double)$0"),
    ("isnormal", "(::isfinite($0) && ::fabs($0) >= (sizeof($0) == 4 ? 0x1p-126 : 0x1p-1022))"),
    ("__kp_signed_halving_add2", "(::__vhaddu2($0 ^ 0x80008000u, $1 ^ 0x80008000u) ^ 0x80008000u)"),
    ("__kp_signed_halving_add4", "(::__vhaddu4($0 ^ 0x80808080u, $1 ^ 0x80808080u) ^ 0x80808080u)"),
];

/// The math functions that take an integer, with its position.
const TAKE_AN_INTEGER: [(&str, usize); 5] = [("pow", 1), ("ldexp", 1), ("scalbn", 1), ("jn", 0), ("yn", 0)];

/// Gives CUDA's spelling to each built-in that has one, in place of its body or of its OpenCL spelling.
pub fn respell(module: &mut Module) {
    for id in (0..module.functions.len() as u32).map(FunctionId) {
        if let Some(spelling) = spelling(module, &module[id]) {
            (module[id].spelling, module[id].body) = (Some(spelling.as_str().into()), None);
        }
    }
}

fn spelling(module: &Module, function: &Function) -> Option<String> {
    let name = function.identity.name.as_str();
    // The passes that order lock-step turn a copy between two numbers into this.
    if name.is_empty() && function.spelling.is_some_and(|spelling| spelling.as_str().starts_with("as_")) {
        return Some(format!("__builtin_bit_cast({}, $0)", Shape::of(module, &function.result)?.cuda_name()));
    }
    if !function.identity.builtin || name.is_empty() {
        return None;
    }
    let types = Vec::from_iter(function.parameters().iter().map(|parameter| &parameter.ty));
    // The library's classes have methods and overloads of the same names.
    let is_plain = |ty: &&Type| {
        let ty = ty.pointee().unwrap_or(ty);
        ty.is_void() || Shape::of(module, ty).is_some()
    };
    if function.body.is_some() && name != "printf" && !types.iter().all(is_plain) {
        return None;
    }
    if let Some((_, own)) = OWN.iter().find(|(known, _)| *known == name) {
        return Some((*own).into());
    }
    let is_cudas = |ty: &&Type| {
        let ty = ty.pointee().unwrap_or(ty);
        ty.is_void() || !ty.is_bool() && !ty.is_volatile()
    };
    match name {
        "printf" => Some("::printf".into()),
        // These are atomic with the host's threads too.
        _ if name.starts_with("atomic") && name.ends_with("_system") => {
            let value = types.first()?.pointee()?.scalar().filter(|value| value.size() >= 4)?;
            Some(atomic(name.strip_suffix("_system")?, "_system", value))
        }
        _ if function.body.is_some() && !(is_real(name) && types.iter().all(is_cudas)) => None,
        _ if name.starts_with("make_") => {
            Some(format!("::make_{}", Shape::of(module, &function.result)?.cuda_name()))
        }
        _ if name.starts_with("atomic") => Some(atomic(name, "", types.get(1)?.scalar()?)),
        _ => Some(call(name, &types, &function.result)),
    }
}

fn is_real(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let words = |list: &'static str| list.split_whitespace();
        let math = words(REAL_MATH).flat_map(|name| [name.into(), format!("{name}f")]);
        let modes = |name| ["rn", "rz", "ru", "rd"].map(|mode| format!("{name}_{mode}"));
        words(REAL).map(String::from).chain(math).chain(words(REAL_ROUNDED).flat_map(modes)).collect()
    });
    NAMES.contains(name)
}

/// CUDA has only some atomics for 64-bit integers.
fn atomic(name: &str, scope: &str, value: Scalar) -> String {
    let is_wide = !value.is_float() && value.size() == 8;
    match name {
        "atomicAdd" | "atomicExch" if is_wide && !value.is_unsigned() => {
            format!("(long long)::{name}{scope}((unsigned long long *)$0, $1)")
        }
        "atomicSub" if is_wide => {
            let result = if value.is_unsigned() { "" } else { "(long long)" };
            format!("{result}::atomicAdd{scope}((unsigned long long *)$0, -(unsigned long long)$1)")
        }
        _ => format!("::{name}{scope}"),
    }
}

/// C++ computes in double when an argument is an integer or when two differ in type, and NVRTC lacks some of those
/// overloads.
fn call(name: &str, parameters: &[&Type], result: &Type) -> String {
    let is_math = !name.starts_with("__") && (result.scalar() == Some(Scalar::Double) || result.is_bool());
    if parameters.is_empty() {
        return format!("::{name}()");
    }
    let argument = |(index, ty): (usize, &&Type)| match ty.scalar() {
        Some(Scalar::Int) if TAKE_AN_INTEGER.contains(&(name, index)) => format!("${index}"),
        Some(Scalar::Float) if result.is_bool() => format!("${index}"),
        Some(scalar) if is_math && scalar != Scalar::Double => format!("(double)${index}"),
        None if ty.pointee().is_some_and(|it| it.is_void() && it.is_const()) => {
            format!("(const void *)${index}")
        }
        _ => format!("${index}"),
    };
    format!("::{name}({})", Vec::from_iter(parameters.iter().enumerate().map(argument)).join(", "))
}
