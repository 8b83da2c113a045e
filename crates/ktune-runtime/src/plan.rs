//! A variant's launches at one size, worked out once so that each launch only checks and sets.

use crate::{
    Error,
    format::{self, Binding, Formula, Slot, Variant},
};
use serde::{Deserialize, Serialize};
use std::{ffi::c_void, marker::PhantomData};

#[derive(Clone, Debug)]
pub struct Plan {
    pub size: Vec<i64>,
    pub settings: Vec<Setting>,
    /// Never empty.
    pub launches: Vec<Launch>,
}

/// What one of the application's arguments must be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Setting {
    Buffer { name: String, bytes: usize },
    Scalar { name: String, expected: Option<f64> },
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub shared_bytes: usize,
    /// One for each of the kernel's parameters.
    pub values: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// The application's argument with this index.
    Passed(usize),
    /// Bytes of local memory.
    Local(usize),
    Bytes(Vec<u8>),
}

/// One argument, as the driver takes it.
pub struct Arg<'a> {
    pub(crate) pointer: *const c_void,
    #[cfg_attr(not(feature = "opencl"), allow(dead_code))]
    pub(crate) size: usize,
    /// A buffer's length in bytes, or an integer's value.
    pub(crate) measure: f64,
    value: PhantomData<&'a ()>,
}

impl<'a> Arg<'a> {
    pub fn new<T: ?Sized>(value: &'a T, measure: f64) -> Self {
        Arg {
            pointer: std::ptr::from_ref(value).cast(),
            size: size_of_val(value),
            measure,
            value: PhantomData,
        }
    }
}

impl Plan {
    /// The plan, or why the variant does not fit this size.
    pub fn new(variant: &Variant, size: &[i64]) -> Result<Plan, String> {
        let unmet = variant.requirements.iter().find(|r| r.holds.value(size).is_none_or(|v| v == 0.0));
        if let Some(requirement) = unmet.filter(|_| size != variant.size) {
            return Err(requirement.otherwise.clone());
        }
        let setting = |slot: &Slot| {
            Ok(match slot.clone() {
                Slot::Buffer { name, bytes } => Setting::Buffer { name, bytes: count(&bytes, size)? },
                Slot::Scalar { name, expected } => {
                    let expected = expected.map(|formula| formula.value(size).ok_or_else(undefined));
                    Setting::Scalar { name, expected: expected.transpose()? }
                }
            })
        };
        let settings: Vec<_> = variant.slots.iter().map(setting).collect::<Result<_, String>>()?;
        let launches = variant.launches.iter().map(|launch| Launch::new(launch, size, settings.len()));
        let launches: Vec<_> = launches.collect::<Result<_, _>>()?;
        if launches.is_empty() {
            return Err(undefined());
        }
        Ok(Plan { size: size.into(), settings, launches })
    }
}

/// Refuses a short buffer, and an integer that contradicts the launch.
pub fn check(
    kernel: &str,
    settings: &[Setting],
    measures: impl ExactSizeIterator<Item = f64>,
) -> Result<(), Error> {
    let refuse = |why: String| Err(Error::Argument(format!("{kernel}: {why}")));
    if measures.len() != settings.len() {
        return refuse(format!("it takes {} arguments, not {}", settings.len(), measures.len()));
    }
    for (setting, given) in settings.iter().zip(measures) {
        match setting {
            Setting::Buffer { name, bytes } if given < *bytes as f64 => {
                return refuse(format!("`{name}` holds {given} bytes, and needs {bytes} at the loaded size"));
            }
            Setting::Scalar { name, expected: Some(expected) } if given != *expected => {
                return refuse(format!(
                    "`{name}` is {given}, and must be {expected} at the loaded size; \
                     load the kernel once for each size"
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

impl Launch {
    fn new(launch: &format::Launch, size: &[i64], arguments: usize) -> Result<Self, String> {
        let local: Vec<usize> = launch.local.iter().map(|&n| n as usize).collect();
        let rounded = |(axis, formula)| {
            let multiple = count(formula, size)?.checked_next_multiple_of(*local.get(axis).unwrap_or(&1));
            multiple.ok_or_else(undefined)
        };
        let global: Vec<usize> =
            launch.global.iter().enumerate().map(rounded).collect::<Result<_, String>>()?;
        if !(1..=3).contains(&global.len()) || ![0, global.len()].contains(&local.len()) {
            return Err(undefined());
        }
        if global.contains(&0) {
            return Err("its launch is empty at this size".into());
        }
        let value = |binding: &Binding| match binding {
            Binding::Passed(index) => {
                (*index < arguments).then_some(Value::Passed(*index)).ok_or_else(undefined)
            }
            Binding::Local(bytes) => count(bytes, size).map(Value::Local),
            Binding::Constant(bytes) => Ok(Value::Bytes(bytes.clone())),
            Binding::Computed(formula, number) => formula
                .value(size)
                .and_then(|value| number.encode(value))
                .map(Value::Bytes)
                .ok_or_else(undefined),
        };
        let values = launch.bindings.iter().map(value).collect::<Result<_, _>>()?;
        Ok(Launch { global, local, shared_bytes: count(&launch.shared_bytes, size)?, values })
    }
}

pub fn count(formula: &Formula, size: &[i64]) -> Result<usize, String> {
    formula.count(size).and_then(|count| usize::try_from(count).ok()).ok_or_else(undefined)
}

fn undefined() -> String {
    "its launch is undefined at this size".into()
}
