//! Loads a kernel file, and joins it to a device and to the translator.

use crate::text;
use anyhow::{Result, anyhow, bail};
use ktune_core::derived::choices::SWITCH;
use ktune_core::source::Dialect;
use ktune_core::strategy::Point;
use ktune_core::{Instance, LoadOptions, Project, Target, did_you_mean};
use ktune_db::{Database, Filter};
use ktune_device::DeviceInfo;
use ktune_model::{Api, Size};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::{fs, io};

const MAX_ARRAY_BYTES: u64 = 16 << 30;

#[derive(clap::Args)]
pub struct KernelArgs {
    /// The kernel: *.cl, *.cu, *.cl.j2 or *.cu.j2
    pub file: PathBuf,
    /// Which kernel, in a file that has several and no spec
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Look for headers and imported templates here too
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Define a macro in every variant
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// For a kernel with no [params]: also try compiler flags that change rounding
    #[arg(long)]
    fast_math: bool,
}

impl KernelArgs {
    /// Under the name that the database has, or will have, for this file.
    pub fn load_for(&self, database: &Path) -> Result<Project> {
        let mut project = self.load()?;
        // Whoever goes on to use the database reports what is wrong with it.
        let winners = Database::open_read_only(database).and_then(|opened| opened.winners(Filter::default()));
        project.file = ktune_db::file_in(database, &winners.unwrap_or_default(), &self.file);
        Ok(project)
    }

    pub fn load(&self) -> Result<Project> {
        let defines = self.defines.iter().map(|text| text.split_once('=').unwrap_or((text, "1")));
        let options = LoadOptions {
            include_dirs: self.include_dirs.clone(),
            defines: defines.map(|(name, value)| (name.into(), value.into())).collect(),
            kernel: self.kernel.clone(),
            derive: Some(crate::translate::derive),
            infer: Some(crate::guess::infer),
            changes_rounding: self.fast_math,
            ..LoadOptions::default()
        };
        let project = Project::load(&self.file, options, &read)?;
        project.warnings.iter().for_each(|warning| text::note(&format!("warning: {warning}")));
        Ok(project)
    }
}

pub fn read(path: &Path) -> io::Result<(PathBuf, Vec<u8>)> {
    // Reading a pipe or a device might never end.
    if !fs::metadata(path)?.is_file() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let is_array = path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("npy"));
    let limit = if is_array { MAX_ARRAY_BYTES } else { kport_text::MAX_SOURCE_BYTES };
    Ok((path.canonicalize()?, kport_text::read_bytes(path, limit)?))
}

pub fn instance<'a>(
    project: &'a Project,
    size: &Size,
    device: &DeviceInfo,
) -> ktune_core::Result<Instance<'a>> {
    Instance::new(project, size, target(device), &crate::translate::translate)
}

/// The device as one flat object, for `device.*` and `ktune devices --json`.
pub fn properties(device: &DeviceInfo) -> Value {
    let (mut flat, all) = (json!(device.identity), json!(device));
    let shown = all
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !["identity", "index", "part"].contains(&key.as_str()));
    shown.for_each(|(key, value)| flat[key] = value.clone());
    // CUDA grants more than 48 KiB only to dynamic shared memory.
    let most = if device.identity.api == Api::OpenCl { u64::MAX } else { 48 << 10 };
    flat["static_local_mem_size"] = device.local_mem_size.min(most).into();
    flat
}

fn target(device: &DeviceInfo) -> Target {
    let versions: Vec<_> = ["__OPENCL_VERSION__", "__OPENCL_C_VERSION__", "CL_VERSION_1_2"]
        .map(|name| (name.into(), "120".into()))
        .into();
    let translated = kport_translate::Options::CUDA_EXTENSIONS
        .iter()
        .chain(&["__KPORT__"])
        .map(|name| (name.to_string(), "1".into()));
    let (dialect, mut predefined) = match device.identity.api {
        Api::Cuda => {
            let capability = device.identity.architecture.trim_start_matches("sm_");
            let flags =
                ["__CUDACC__", "__CUDACC_RTC__", "__cplusplus"].map(|name| (name.into(), "201703".into()));
            (Dialect::Cuda, [&flags[..], &[("__CUDA_ARCH__".into(), format!("{capability}0"))]].concat())
        }
        Api::Native => {
            let flags = [
                ("__CUDACC__", "1"),
                ("__KPORT__", "1"),
                ("__cplusplus", "201703"),
                ("__CUDA_ARCH__", "800"),
            ];
            (Dialect::Cuda, flags.map(|(name, value)| (name.into(), value.into())).into())
        }
        Api::OpenCl => (Dialect::OpenCl, versions.clone()),
    };
    predefined.extend(device.extensions.iter().map(|name| (name.clone(), "1".into())));
    Target {
        dialect,
        max_work_group_size: device.max_work_group_size,
        max_work_item_sizes: device.max_work_item_sizes,
        max_groups: device.max_groups,
        local_mem_size: device.local_mem_size,
        max_alloc_size: device.max_alloc_size,
        predefined,
        predefined_in_translation: versions.into_iter().chain(translated).collect(),
        properties: properties(device),
    }
}

/// The variant with these `NAME=VALUE`s, and the first values of the other parameters.
pub fn point_of(assignments: &[impl AsRef<str>], project: &Project) -> Result<Point> {
    let params = &project.spec.params;
    let mut point = vec![0; params.len()];
    if let Some(switch) = params.iter().position(|param| param.name == SWITCH) {
        // No other derived parameter means anything without it.
        point[switch] = usize::from(assignments.iter().any(|given| given.as_ref().starts_with("KP_")));
    }
    for assignment in assignments.iter().map(AsRef::as_ref) {
        let (name, value) =
            assignment.split_once('=').ok_or_else(|| anyhow!("write `{assignment}` as NAME=VALUE"))?;
        let Some(position) = params.iter().position(|param| param.name == name) else {
            bail!(
                "there is no parameter `{name}`; {}",
                did_you_mean(name, params.iter().map(|param| &param.name))
            );
        };
        let values = params[position].values.iter();
        let values: Vec<_> =
            values.map(|value| value.as_str().map_or(value.to_string(), String::from)).collect();
        let index = values.iter().position(|known| known == value);
        point[position] =
            index.ok_or_else(|| anyhow!("`{name}` has no value {value}; it has {}", values.join(", ")))?;
    }
    Ok(point)
}
