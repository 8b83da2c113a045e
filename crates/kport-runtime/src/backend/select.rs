//! Which devices a program sees, and in what order.

use ktune_model::{Api, DeviceKind};

use super::{Backend, cuda, native, opencl};
use crate::error::Attribute;

type Found = Box<dyn Backend>;

/// The error says why there is none.
pub fn devices() -> Result<Vec<Found>, String> {
    let selection = std::env::var("KPORT_DEVICE").ok().filter(|text| !text.is_empty());
    let selection = selection.or_else(|| native::is_sanitized().then(|| "native".into()));
    // Listing OpenCL's devices loads every driver, which takes longer than many programs run.
    let is_only_native =
        selection.as_ref().is_some_and(|it| it.split(',').all(|wanted| wanted.trim().starts_with("native")));
    let mut found = if is_only_native { Vec::new() } else { cuda::list() };
    let needs_opencl = match &selection {
        Some(selection) => selection.split(',').any(|wanted| !wanted.trim().starts_with("cuda")),
        None => !found.iter().any(is_usable),
    };
    if needs_opencl && !is_only_native {
        found.extend(opencl::list()?);
    }
    found.push(native::device());
    found.sort_by_key(rank);
    let listing: String = found.iter().map(line).collect();
    let mut chosen = match &selection {
        Some(selection) => named(&found, selection).map_err(|wanted| {
            format!("KPORT_DEVICE={selection}: no usable device matches `{wanted}`; there are{listing}")
        })?,
        None => usual(&found),
    };
    if let Ok(list) = std::env::var("CUDA_VISIBLE_DEVICES") {
        // A job's list of GPUs does not hide a CPU that KPORT_DEVICE asks for.
        let is_exempt = |index: &usize| selection.is_some() && !is_gpu(&found[*index]);
        let is_exempt_first = is_exempt(&chosen[0]);
        let (exempt, listed): (Vec<_>, Vec<_>) = chosen.into_iter().partition(is_exempt);
        let listed = visible(&found, &listed, &list);
        chosen = if is_exempt_first { [exempt, listed] } else { [listed, exempt] }.concat();
        if chosen.is_empty() {
            return Err(format!("CUDA_VISIBLE_DEVICES={list} hides every device; there are{listing}"));
        }
    }
    let mut found = Vec::from_iter(found.into_iter().map(Some));
    Ok(chosen.into_iter().filter_map(|index| found[index].take()).collect())
}

fn is_usable(device: &Found) -> bool {
    device.description().flaw.is_none()
}

fn is_gpu(device: &Found) -> bool {
    device.description().identity.kind == DeviceKind::Gpu
}

fn rank(device: &Found) -> u8 {
    match device.description().identity.kind {
        DeviceKind::Gpu => u8::from(device.attribute(Attribute::Integrated) == Some(1)),
        // Only a driver's device can run other forms of a program's kernels.
        DeviceKind::Cpu => {
            3 + u8::from((device.description().identity.api == Api::Native) == crate::tuning::is_asked_for())
        }
        _ => 2,
    }
}

fn line(device: &Found) -> String {
    let description = device.description();
    let flaw = description.flaw.as_ref().map_or(String::new(), |flaw| format!(": {flaw}"));
    format!("\n  {}  {} ({}){flaw}", description.id, description.identity.name, description.identity.platform)
}

/// The GPUs, or else the processor once. Programs share their work evenly among the devices that they see.
fn usual(found: &[Found]) -> Vec<usize> {
    let usable = || (0..found.len()).filter(|&index| is_usable(&found[index]));
    let others =
        Vec::from_iter(usable().filter(|&index| found[index].description().identity.kind != DeviceKind::Cpu));
    if others.is_empty() { usable().take(1).collect() } else { others }
}

/// The error is the word that names no device.
fn named(found: &[Found], selection: &str) -> Result<Vec<usize>, String> {
    let mut chosen = Vec::new();
    for wanted in selection.to_lowercase().split(',').map(str::trim) {
        let mut matching = Vec::<usize>::new();
        for (index, device) in
            found.iter().enumerate().filter(|(_, it)| is_usable(it) && is_named(it, wanted))
        {
            // One word names a GPU once, through the first API that has it.
            let uuid = device.description().uuid;
            if !is_gpu(device)
                || uuid == [0; 16]
                || matching.iter().all(|&it| found[it].description().uuid != uuid)
            {
                matching.push(index);
            }
        }
        if matching.is_empty() {
            return Err(wanted.into());
        }
        matching.retain(|index| !chosen.contains(index));
        chosen.extend(matching);
    }
    Ok(chosen)
}

fn is_named(device: &Found, wanted: &str) -> bool {
    let description = device.description();
    let identity = &description.identity;
    match wanted {
        "all" => true,
        "cpu" => identity.kind == DeviceKind::Cpu,
        "gpu" => identity.kind == DeviceKind::Gpu,
        "cuda" => identity.api == Api::Cuda,
        "native" => identity.api == Api::Native,
        "opencl" => identity.api == Api::OpenCl,
        "opencl:cpu" => identity.api == Api::OpenCl && identity.kind == DeviceKind::Cpu,
        // PoCL's names do not always hold its usual one.
        "pocl" if identity.platform == "Portable Computing Language" => true,
        _ if ["cuda:", "opencl:", "native:"].iter().any(|api| wanted.starts_with(api)) => {
            wanted == description.id
        }
        _ => [&identity.name, &identity.platform, &description.vendor]
            .iter()
            .any(|name| name.to_lowercase().contains(wanted)),
    }
}

/// Keeps the devices that `list` has by their numbers, in its order. As under CUDA, the list ends at the first entry
/// that names none. NVIDIA's driver reads the variable itself, so its devices are already the listed ones.
fn visible(found: &[Found], candidates: &[usize], list: &str) -> Vec<usize> {
    let is_nvidias = |index: &usize| found[*index].description().identity.vendor == "nvidia";
    let mut visible = Vec::from_iter(candidates.iter().copied().filter(is_nvidias));
    if visible.is_empty() {
        for &index in list.split(',').map_while(|entry| candidates.get(entry.trim().parse::<usize>().ok()?)) {
            if visible.contains(&index) {
                return Vec::new();
            }
            visible.push(index);
        }
    }
    visible
}
