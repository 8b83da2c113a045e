//! Turns a winner into a bundle's variant.

use crate::{portability, signature, sizing::Sizing};
use ktune_model::{Device, Trial, Winner};
use ktune_runtime::internal::{Api, Blob, Identity, Variant};

pub struct Context<'a> {
    /// All the kernel's winners.
    pub rivals: &'a [&'a Winner],
    pub trials: &'a [Trial],
    pub any_size: bool,
}

pub fn convert(
    winner: &Winner,
    context: &Context,
    blobs: &mut Vec<u8>,
    warnings: &mut Vec<String>,
) -> Result<Variant, String> {
    let mut sizing = Sizing::new(winner);
    let (here, elsewhere): (Vec<&Trial>, _) =
        portability::misbehaviour(winner, context.trials).partition(|trial| trial.device == winner.device);
    if let Some(size) = here.iter().map(|trial| trial.problem.size_text()).min() {
        sizing.forbid(format!("it misbehaved at {size}"));
    }
    let passed = signature::passed(winner);
    let launches = winner.details.launches.iter();
    let launches = launches
        .map(|launch| {
            sizing.launch(winner, launch, &passed, context.any_size || winner.details.takes_any_size)
        })
        .collect::<Result<_, _>>()?;
    let slots = passed.iter().map(|argument| sizing.slot(argument, context)).collect();
    let split = winner.details.split.as_ref().map(|split| sizing.split(split, &passed));
    if let Some(text) = sizing.unreadable {
        warnings.push(format!(
            "{}: the winner on {} runs at {} only, because the runtime cannot evaluate `{text}`",
            winner.problem.kernel,
            winner.device.name,
            winner.problem.size_text()
        ));
    }
    let mut misbehaved_on: Vec<&Device> = elsewhere.iter().map(|trial| &trial.device).collect();
    misbehaved_on.sort();
    misbehaved_on.dedup();
    let params = winner
        .params
        .iter()
        .map(|(name, value)| (name.clone(), value.as_str().map_or_else(|| value.to_string(), String::from)));
    Ok(Variant {
        device: identity(&winner.device),
        size: sizing.tuned,
        params: params.collect(),
        misbehaved_on: misbehaved_on.into_iter().map(identity).collect(),
        requirements: sizing.requirements,
        source: Blob::append(blobs, winner.source.as_bytes()),
        binary: Blob::append(blobs, &winner.binary),
        options: winner.details.options.clone(),
        launches,
        split,
        slots,
    })
}

fn identity(device: &Device) -> Identity {
    let (api, driver) = match device.api {
        ktune_model::Api::OpenCl => (Api::OpenCl, &*device.driver),
        ktune_model::Api::Native => (Api::Native, &*device.driver),
        // The versions of the kernel module and NVRTC follow, which an application cannot ask for.
        ktune_model::Api::Cuda => (Api::Cuda, device.driver.split(',').next().unwrap_or_default()),
    };
    Identity {
        api,
        vendor: device.vendor.clone(),
        name: device.name.clone(),
        architecture: device.architecture.clone(),
        kind: device.kind.name().into(),
        platform: device.platform.clone(),
        driver: driver.into(),
    }
}
