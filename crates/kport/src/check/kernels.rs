//! Judges what the translator found in a file of kernels against each target.

use std::path::Path;

use anyhow::Result;
use kport_translate::Options;
use kport_translate::survey::{Feature, HazardKind, KernelFacts, Place, Survey, survey_cuda, survey_opencl};

use super::report::{Finding, Report};
use super::rules::{self, Severity::*};
use super::target::{Target, version_name};

pub fn check_opencl(
    path: &Path,
    source: &str,
    options: &Options,
    targets: &[Target],
    report: &mut Report,
) -> Result<()> {
    for target in targets {
        // The macros of extensions choose among branches, so each target reads the file for itself.
        let mut extensions = match &target.device {
            Some(device) if !target.is_cuda() => device.extensions.clone(),
            _ => Options::CUDA_EXTENSIONS
                .iter()
                .filter(|name| target.is_cuda() || name.starts_with("cl_khr"))
                .map(|name| name.to_string())
                .collect(),
        };
        extensions.extend((target.is_nvidia() && !target.is_cuda()).then(|| "__NV_CL_C_VERSION".into()));
        let survey = survey_opencl(
            path,
            source,
            &Options { opencl_version: target.version, ..options.clone() },
            &extensions,
        )?;
        judge(&survey, false, target, report);
    }
    Ok(())
}

/// For a file that `is_built`, `kport cc` says what is blocked.
pub fn check_cuda(
    path: &Path,
    source: &str,
    options: &Options,
    is_built: bool,
    targets: &[Target],
    report: &mut Report,
) -> Result<()> {
    let mut survey = match survey_cuda(path, source, options) {
        Err(_) if is_built => return Ok(()),
        survey => survey?,
    };
    if is_built {
        survey.kernels.retain(|kernel| kernel.blocked_by.is_none());
        survey.hazards.retain(|hazard| {
            !matches!(
                hazard.kind,
                HazardKind::Untranslatable | HazardKind::Uninstantiated | HazardKind::Invalid
            )
        });
    }
    targets.iter().for_each(|target| judge(&survey, true, target, report));
    Ok(())
}

fn judge(survey: &Survey, is_cuda: bool, target: &Target, report: &mut Report) {
    let is_translated = is_cuda != target.is_cuda();
    for hazard in &survey.hazards {
        let (rule, severity) = match hazard.kind {
            HazardKind::DivergentBarrier => (rules::DIVERGENT_BARRIER, Warning),
            HazardKind::Lockstep => (rules::LOCKSTEP, Warning),
            _ if is_cuda && target.is_cuda() => continue,
            HazardKind::Invalid => (rules::INVALID, Error),
            HazardKind::TooNew => (rules::VERSION, Error),
            HazardKind::Untranslatable => {
                (rules::UNTRANSLATABLE, if is_translated { Error } else { Warning })
            }
            HazardKind::Uninstantiated => (rules::UNTRANSLATABLE, Warning),
            HazardKind::NvidiaOnly
                if target.is_nvidia() && (!target.is_cuda() || hazard.message.contains("PTX")) =>
            {
                continue;
            }
            HazardKind::NvidiaOnly => (rules::NVIDIA_ONLY, Error),
            HazardKind::Nonstandard | HazardKind::MissingPragma if target.is_cuda() => continue,
            HazardKind::Nonstandard => (rules::NONSTANDARD, Error),
            HazardKind::MissingPragma => (rules::MISSING_PRAGMA, Error),
        };
        report.add(
            target,
            Finding {
                rule,
                severity,
                place: hazard.place.clone(),
                message: hazard.message.clone(),
                help: hazard.help.clone(),
            },
        );
    }
    for kernel in &survey.kernels {
        report.add_kernel(kernel, is_cuda);
        let needs = kernel
            .needs
            .iter()
            .filter(|_| !target.is_cuda())
            .filter_map(|(feature, place)| unmet(feature, place, target));
        let emulation = (!kernel.emulated.is_empty() && !target.is_nvidia()).then(|| emulation(kernel));
        for finding in
            needs.chain(local_memory(kernel, target)).chain(work_group(kernel, target)).chain(emulation)
        {
            report.add(target, finding);
        }
    }
}

fn unmet(feature: &Feature, place: &Place, target: &Target) -> Option<Finding> {
    let Feature { name, version, extensions, optional_as } = feature;
    let has = |extension: &&str| {
        target.device.as_ref().is_some_and(|device| device.extensions.iter().any(|own| own == extension))
    };
    let (rule, severity, message, help) = match (extensions.first(), optional_as) {
        _ if *version > target.version => {
            let version = version_name(*version);
            (
                rules::VERSION,
                Error,
                format!("{name} needs OpenCL C {version}"),
                format!("avoid it, or guard it with `#if __OPENCL_C_VERSION__ >= {}`", feature.version),
            )
        }
        (_, Some(optional)) if target.version >= 300 && !has(optional) => (
            rules::VERSION,
            Warning,
            format!("{name} is optional in OpenCL C 3.0"),
            format!("guard it with `#ifdef {optional}`"),
        ),
        (Some(extension), _) if !extensions.iter().any(has) => {
            let severity = if target.device.is_some() { Error } else { Note };
            (
                rules::EXTENSION,
                severity,
                format!("{name} needs {extension}"),
                format!("avoid it, or guard it with `#ifdef {extension}`"),
            )
        }
        _ => return None,
    };
    Some(Finding { rule, severity, place: place.clone(), message, help: Some(help) })
}

fn local_memory(kernel: &KernelFacts, target: &Target) -> Option<Finding> {
    let (limit, severity, verb) = match &target.device {
        Some(device) => (device.local_mem_size, Error, "the device has"),
        None => (if target.version < 110 { 16 << 10 } else { 32 << 10 }, Warning, "the standard promises"),
    };
    let emulation = if target.is_nvidia() { 0 } else { kernel.emulation_bytes };
    let (needed, share) = (
        kernel.local_memory_bytes + emulation,
        if emulation > 0 { format!(" ({emulation} for emulation)") } else { String::new() },
    );
    (needed > limit).then(|| Finding {
        rule: rules::LOCAL_MEMORY,
        severity,
        place: kernel.place.clone(),
        message: format!("`{}` needs {needed} bytes of local memory{share}, and {verb} {limit}", kernel.name),
        help: Some("use smaller tiles".into()),
    })
}

fn work_group(kernel: &KernelFacts, target: &Target) -> Option<Finding> {
    let device = target.device.as_ref()?;
    let items = kernel.group_size.iter().fold(1, |items, size| size.saturating_mul(items));
    let axis =
        kernel.group_size.iter().zip(device.max_work_item_sizes).position(|(size, limit)| *size > limit);
    let message = match axis {
        _ if items > device.max_work_group_size => {
            format!("{items} work-items in a group, and the device allows {}", device.max_work_group_size)
        }
        Some(axis) => format!(
            "{} work-items along axis {axis}, and the device allows {}",
            kernel.group_size[axis], device.max_work_item_sizes[axis]
        ),
        None => return None,
    };
    let (message, help) =
        (format!("`{}` requires {message}", kernel.name), Some("require a smaller work-group".into()));
    Some(Finding {
        rule: rules::WORK_GROUP_SIZE,
        severity: Error,
        place: kernel.place.clone(),
        message,
        help,
    })
}

fn emulation(kernel: &KernelFacts) -> Finding {
    let what = kernel
        .emulated
        .iter()
        .map(|need| if *need == "warps" { "warp operations" } else { "waits that some threads skip" });
    let message = format!(
        "`{}` has {}, which are emulated and slower off NVIDIA",
        kernel.name,
        what.collect::<Vec<_>>().join(" and ")
    );
    Finding { rule: rules::EMULATED, severity: Note, place: kernel.place.clone(), message, help: None }
}
