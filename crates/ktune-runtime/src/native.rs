//! Loading and launching on the CPU's own cores, with no driver. Buffers are slices.

use crate::{
    Choice, Error,
    format::{Api, Identity, Variant},
    plan::{self, Arg, Plan, Setting, Value},
    select::{self, Code},
};
use kport_native::{allocations, standalone::Program};
use std::fmt;

pub struct NativeKernel {
    program: Program,
    pub choice: Choice,
}

impl fmt::Debug for NativeKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NativeKernel").field("choice", &self.choice).finish_non_exhaustive()
    }
}

impl NativeKernel {
    pub fn load(bundle: &[u8], size: &[usize]) -> Result<Self, Error> {
        let (program, choice) = select::load(bundle, &identify(), size, build)?;
        Ok(NativeKernel { program, choice })
    }

    /// # Safety
    /// The arguments must have the kernel's types, and the kernel must stay inside its buffers.
    pub unsafe fn launch(&self, arguments: &[Arg]) -> Result<(), Error> {
        let Choice { kernel, plan, .. } = &self.choice;
        plan::check(kernel, &plan.settings, arguments.iter().map(|argument| argument.measure))?;
        let buffers = plan
            .settings
            .iter()
            .zip(arguments)
            .filter(|(setting, _)| matches!(setting, Setting::Buffer { .. }));
        // SAFETY: a buffer's argument is its address.
        let buffers =
            buffers.map(|(_, buffer)| (unsafe { *buffer.pointer.cast::<usize>() }, buffer.measure as usize));
        buffers.clone().for_each(|(address, bytes)| allocations::add(address, bytes));
        let outcome = plan.launches.iter().enumerate().try_for_each(|(step, launch)| {
            let pointers = launch.values.iter().map(|value| match value {
                Value::Passed(argument) => Ok(arguments[*argument].pointer.cast()),
                Value::Bytes(bytes) => Ok(bytes.as_ptr()),
                Value::Local(_) => Err(Error::Bundle("a native kernel has no local arguments".into())),
            });
            let pointers = pointers.collect::<Result<_, _>>()?;
            // SAFETY: the caller vouches for it.
            unsafe {
                self.program.launch(step, [&launch.global, &launch.local], launch.shared_bytes, pointers)
            }
            .map_err(|fault| Error::Driver(format!("{kernel}: {fault}")))
        });
        buffers.for_each(|(address, _)| allocations::remove(address));
        outcome
    }
}

fn build(variant: &Variant, _: &Plan, code: Code) -> Result<Program, String> {
    let Code::Binary(binary) = code else {
        return Err("only ktune can compile it for this processor".into());
    };
    // SAFETY: the tuner compiled it, and the bundle's checksum holds.
    unsafe { Program::load(binary, variant.launches.iter().map(|launch| launch.entry.as_str())) }
        .map_err(|error| error.to_string())
}

/// Must agree with the identity that the tuner stores.
fn identify() -> Identity {
    let kport_native::Processor { name, vendor, driver } = kport_native::Processor::describe();
    Identity {
        api: Api::Native,
        vendor,
        name,
        architecture: std::env::consts::ARCH.into(),
        kind: "cpu".into(),
        platform: "native".into(),
        driver,
    }
}
