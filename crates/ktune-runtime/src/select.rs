//! The fall-back order. The header that `ktune embed` writes follows the same rules.

use crate::{
    Choice, Error, Match,
    format::{Api, Identity, Index, Variant, read_bundle},
    plan::Plan,
};

pub enum Code<'a> {
    Binary(&'a [u8]),
    Source(&'a str),
}

/// Tries variants in order until `build` accepts one, as a binary or as source.
pub fn load<T>(
    bundle: &[u8],
    device: &Identity,
    size: &[usize],
    build: impl FnMut(&Variant, &Plan, Code) -> Result<T, String>,
) -> Result<(T, Choice), Error> {
    first_accepted(bundle, device, size, true, build)
}

/// The same for launches on parts of the range, which need an addition to the source.
#[cfg(any(feature = "opencl", feature = "cuda"))]
pub fn load_split<T>(
    bundle: &[u8],
    device: &Identity,
    size: &[usize],
    mut build: impl FnMut(&Variant, &Plan, Code) -> Result<T, String>,
) -> Result<((T, crate::split::Shape), Choice), Error> {
    first_accepted(bundle, device, size, false, |variant, plan, code| {
        let Code::Source(source) = code else { return Err("a binary cannot be split".into()) };
        let shape = crate::split::Shape::new(variant, plan)?;
        let source = crate::split::with_true_ids(source, device.api, &shape, &plan.launches[0])?;
        Ok((build(variant, plan, Code::Source(&source))?, shape))
    })
}

fn first_accepted<T>(
    bundle: &[u8],
    device: &Identity,
    size: &[usize],
    takes_binaries: bool,
    mut build: impl FnMut(&Variant, &Plan, Code) -> Result<T, String>,
) -> Result<(T, Choice), Error> {
    let (index, blobs) = read_bundle(bundle)?;
    let size: Vec<i64> = size.iter().map(|&n| n.try_into().unwrap_or(i64::MAX)).collect();
    let mut setbacks = Vec::new();
    for (matched, variant) in in_order(&index, device, &size) {
        let description = index.describe(variant);
        let plan = match trust(variant, device).and_then(|()| Plan::new(variant, &size)) {
            Ok(plan) => plan,
            Err(why) => {
                setbacks.push(format!("{description}: {why}"));
                continue;
            }
        };
        let binary = variant.binary.of(blobs).map(Code::Binary);
        let source = variant.source.of(blobs).and_then(|bytes| str::from_utf8(bytes).ok());
        let attempts = [(true, binary), (false, source.map(Code::Source))];
        let skipped = usize::from(!takes_binaries || !binary_suits(variant, device, matched));
        for (is_from_binary, code) in attempts.into_iter().skip(skipped) {
            let form = if is_from_binary { "binary" } else { "source" };
            match code.ok_or_else(|| "it is damaged".into()).and_then(|code| build(variant, &plan, code)) {
                Err(why) => setbacks.push(format!("the {form} of {description}: {why}")),
                Ok(built) => {
                    let (kernel, params) = (index.kernel.clone(), variant.params.clone());
                    let choice =
                        Choice { kernel, matched, is_from_binary, params, description, plan, setbacks };
                    return Ok((built, choice));
                }
            }
        }
    }
    Err(no_variant(&index, device, &size, &setbacks))
}

fn in_order<'a>(index: &'a Index, device: &Identity, size: &[i64]) -> Vec<(Match, &'a Variant)> {
    let usable = index.variants.iter().filter(|variant| variant.device.api == device.api);
    let mut order: Vec<_> = usable.map(|variant| (device.likeness(&variant.device), variant)).collect();
    // Stable, so that the index's order breaks ties. The bits of positive floats sort as they do.
    order.sort_by_key(|&(matched, variant)| {
        let other_platform =
            matched != Match::BestAcrossDevices && variant.device.platform != device.platform;
        (matched, size_ratio(&variant.size, size).to_bits(), other_platform)
    });
    order
}

/// 1 for equal sizes, and 2 if one of the sizes is half or double.
fn size_ratio(a: &[i64], b: &[i64]) -> f64 {
    let ratio = |(&a, &b): (&i64, &i64)| a.max(b).max(1) as f64 / a.min(b).max(1) as f64;
    a.iter().zip(b).map(ratio).product()
}

/// A variant that misbehaved anywhere depends on its device, so it runs only where it was checked.
fn trust(variant: &Variant, device: &Identity) -> Result<(), String> {
    let is_here =
        |other: &Identity| device.likeness(other) <= Match::Device && device.platform == other.platform;
    let counts = |other: &&Identity| is_here(other) || !is_here(&variant.device);
    let checked_here = device.likeness(&variant.device) == Match::DeviceAndDriver;
    match variant.misbehaved_on.iter().find(counts) {
        Some(other) if !checked_here => Err(format!("it misbehaved on {}", other.name)),
        _ => Ok(()),
    }
}

/// A cubin and a shared object are defined by their architecture. An OpenCL binary promises nothing beyond its driver.
fn binary_suits(variant: &Variant, device: &Identity, matched: Match) -> bool {
    variant.binary.length > 0
        && match device.api {
            Api::Cuda | Api::Native => variant.device.architecture == device.architecture,
            Api::OpenCl => matched == Match::DeviceAndDriver,
        }
}

impl Index {
    pub fn describe(&self, variant: &Variant) -> String {
        let params = variant.params.iter().map(|(name, value)| format!("{name}={value}"));
        let params = params.collect::<Vec<_>>().join(" ");
        format!("[{params}] tuned on {}{}", variant.device.name, at_size(self, &variant.size))
    }
}

fn at_size(index: &Index, size: &[i64]) -> String {
    let pairs = index.size_names.iter().zip(size).map(|(name, n)| format!(" {name}={n}"));
    format!("{}{}", if size.is_empty() { "" } else { " at" }, pairs.collect::<String>())
}

fn no_variant(index: &Index, device: &Identity, size: &[i64], setbacks: &[String]) -> Error {
    let mut text = format!(
        "no variant of {} runs on {}{}; tune it there with `ktune search`, and build again",
        index.kernel,
        device.name,
        at_size(index, size)
    );
    if setbacks.is_empty() {
        text += "\n  it was not tuned on any device of this API";
    }
    text.extend(setbacks.iter().map(|setback| format!("\n  passed over {setback}")));
    Error::NoVariant(text)
}
