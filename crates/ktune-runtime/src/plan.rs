//! A variant's launch at one size, worked out once so that each launch only checks and sets.

use crate::{
    Error,
    format::{Formula, Slot, Variant},
};
use std::{ffi::c_void, marker::PhantomData};

#[derive(Clone, Debug)]
pub struct Plan {
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub shared_bytes: usize,
    pub settings: Vec<Setting>,
}

#[derive(Clone, Debug)]
pub enum Setting {
    Buffer {
        name: String,
        bytes: usize,
    },
    Scalar {
        name: String,
        expected: Option<f64>,
    },
    #[cfg_attr(not(feature = "opencl"), allow(dead_code))]
    Local {
        bytes: usize,
    },
}

/// One argument, as the driver takes it.
pub struct Arg<'a> {
    pub(crate) pointer: *const c_void,
    #[cfg_attr(not(feature = "opencl"), allow(dead_code))]
    pub(crate) size: usize,
    /// A buffer's length in bytes, or an integer's value.
    measure: f64,
    value: PhantomData<&'a ()>,
}

impl<'a> Arg<'a> {
    pub fn new<T>(value: &'a T, measure: f64) -> Self {
        Arg { pointer: std::ptr::from_ref(value).cast(), size: size_of::<T>(), measure, value: PhantomData }
    }
}

impl Plan {
    /// The plan, or why the variant does not fit this size.
    pub fn new(variant: &Variant, size: &[i64]) -> Result<Plan, String> {
        let unmet = variant.requirements.iter().find(|r| r.holds.value(size).is_none_or(|v| v == 0.0));
        if let Some(requirement) = unmet.filter(|_| size != variant.size) {
            return Err(requirement.otherwise.clone());
        }
        let undefined = || "its launch is undefined at this size".to_owned();
        let count = |formula: &Formula| {
            let count = formula.count(size).and_then(|count| usize::try_from(count).ok());
            count.ok_or_else(undefined)
        };
        let local: Vec<usize> = variant.local.iter().map(|&n| n as usize).collect();
        let rounded = |(axis, formula)| {
            let multiple = count(formula)?.checked_next_multiple_of(*local.get(axis).unwrap_or(&1));
            multiple.ok_or_else(undefined)
        };
        let global: Vec<usize> =
            variant.global.iter().enumerate().map(rounded).collect::<Result<_, String>>()?;
        if !(1..=3).contains(&global.len()) || ![0, global.len()].contains(&local.len()) {
            return Err(undefined());
        }
        if global.contains(&0) {
            return Err("its launch is empty at this size".into());
        }
        let setting = |slot: &Slot| {
            Ok(match slot.clone() {
                Slot::Buffer { name, bytes } => Setting::Buffer { name, bytes: count(&bytes)? },
                Slot::Local { bytes } => Setting::Local { bytes: count(&bytes)? },
                Slot::Scalar { name, expected } => {
                    let expected = expected.map(|formula| formula.value(size).ok_or_else(undefined));
                    Setting::Scalar { name, expected: expected.transpose()? }
                }
            })
        };
        let settings = variant.slots.iter().map(setting).collect::<Result<_, String>>()?;
        Ok(Plan { global, local, shared_bytes: count(&variant.shared_bytes)?, settings })
    }

    /// Refuses a short buffer, and an integer that contradicts the launch.
    pub fn check(&self, kernel: &str, arguments: &[Arg]) -> Result<(), Error> {
        let mut given = arguments.iter().map(|argument| argument.measure);
        let refuse = |why: String| Err(Error::Argument(format!("{kernel}: {why}")));
        let passed = self.settings.iter().filter(|s| !matches!(s, Setting::Local { .. }));
        for setting in passed {
            match (setting, given.next()) {
                (_, None) => return refuse("too few arguments".into()),
                (Setting::Buffer { name, bytes }, Some(held)) if held < *bytes as f64 => {
                    return refuse(format!(
                        "`{name}` holds {held} bytes, and needs {bytes} at the loaded size"
                    ));
                }
                (Setting::Scalar { name, expected: Some(expected) }, Some(value)) if value != *expected => {
                    return refuse(format!(
                        "`{name}` is {value}, and must be {expected} at the loaded size; \
                         load the kernel once for each size"
                    ));
                }
                _ => {}
            }
        }
        given.next().map_or(Ok(()), |_| refuse("too many arguments".into()))
    }
}
