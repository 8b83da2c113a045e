//! Finding devices.
//!
//! Each OpenCL driver is asked in a process of its own: two PoCLs in one process hide each other's
//! devices, and a driver that crashes would hide them all.

mod select;

pub use select::{select, short_name};

use crate::scratch::Scratch;
use crate::worker::protocol::{Reply, Request, Stop};
use crate::worker::{Environment, Limits, Worker};
use crate::{text, unix};
use anyhow::{Result, bail};
use ktune_device::{DeviceInfo, Listing};
use ktune_model::Api;
use std::path::PathBuf;
use std::{env, fs, thread, time::Duration};

const LISTING_LIMIT: Duration = Duration::from_secs(60);

pub const WHAT_TO_INSTALL: &str =
    "no CUDA or OpenCL device was found, so the CPU runs kernels as the device `native`
  For an NVIDIA GPU, install its driver, and the CUDA toolkit for NVRTC.
  For an AMD GPU, install ROCm's OpenCL or `mesa-opencl-icd`; for an Intel GPU, `intel-opencl-icd`.
  For OpenCL on the CPU, install PoCL: `apt install pocl-opencl-icd`, or `dnf install pocl`.";

#[derive(Clone)]
pub struct Found {
    /// `cuda:0`, `opencl:1`
    pub id: String,
    pub info: DeviceInfo,
    pub environment: Environment,
}

impl Found {
    pub fn label(&self) -> String {
        format!("{} {}", self.id, self.info.identity.name)
    }
}

/// Warns of drivers that fail, and goes on without them.
pub fn discover(apis: &[Api], scratch: &Scratch) -> Result<Vec<Found>> {
    let mut probes = Vec::new();
    for &api in apis {
        let plain = Environment { scratch: scratch.path().into(), vendors: None };
        let drivers = if api == Api::OpenCl { opencl_drivers() } else { Vec::new() };
        if drivers.is_empty() {
            probes.push((api, api.to_string(), plain.clone()));
        }
        for (path, contents) in drivers {
            let vendors = scratch.new_directory()?;
            fs::write(vendors.join("driver.icd"), contents)?;
            probes.push((
                api,
                path.display().to_string(),
                Environment { vendors: Some(vendors), ..plain.clone() },
            ));
        }
    }
    let listings: Vec<_> = thread::scope(|scope| {
        let asking: Vec<_> =
            probes.iter().map(|(api, _, environment)| scope.spawn(|| list(*api, environment))).collect();
        asking.into_iter().map(|thread| thread.join().unwrap_or(Err(Stop::Cancelled))).collect()
    });
    if unix::is_interrupted() {
        bail!("interrupted");
    }
    let (mut devices, mut warnings) = (Vec::<Found>::new(), Vec::new());
    for ((api, driver, environment), listing) in probes.into_iter().zip(listings) {
        let listing = listing.inspect_err(|stop| warnings.push(format!("the driver {driver} fails: {stop}")));
        let Listing { devices: listed, problems } = listing.unwrap_or_default();
        warnings.extend(problems);
        // A loader that ignores OCL_ICD_VENDORS shows every process the same devices.
        for info in listed {
            if devices.iter().all(|found| found.info != info) {
                let number = devices.iter().filter(|found| found.info.identity.api == api).count();
                devices.push(Found { id: format!("{api}:{number}"), info, environment: environment.clone() });
            }
        }
    }
    warnings.dedup();
    warnings.iter().for_each(|warning| text::note(&format!("warning: {warning}")));
    Ok(devices)
}

fn list(api: Api, environment: &Environment) -> Result<Listing, Stop> {
    let limits = Limits { compile: LISTING_LIMIT, run: LISTING_LIMIT, is_cancelled: &unix::is_interrupted };
    let mut worker = Worker::start(environment)?;
    let reply = worker.ask(&Request::List(api), limits, &mut |_| {});
    // A driver takes a while to let go, and nothing needs to wait for that.
    thread::spawn(|| drop(worker));
    match reply? {
        Reply::Listing(listing) => Ok(listing),
        _ => Err(Stop::out_of_turn()),
    }
}

/// The `.icd` files that the loader would read. None if it is configured in some other way.
fn opencl_drivers() -> Vec<(PathBuf, Vec<u8>)> {
    if env::var_os("OCL_ICD_FILENAMES").is_some() {
        return Vec::new();
    }
    let named =
        ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"].into_iter().filter_map(env::var_os).find(|v| !v.is_empty());
    let conda = env::var_os("CONDA_PREFIX").map(|prefix| PathBuf::from(prefix).join("etc/OpenCL/vendors"));
    let roots = match named {
        Some(named) => vec![PathBuf::from(named)],
        None => [PathBuf::from("/etc/OpenCL/vendors")].into_iter().chain(conda).collect(),
    };
    let entries = roots.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = entries.chain(roots.iter().cloned()).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "icd"));
    files.sort();
    files.into_iter().filter_map(|path| fs::read(&path).ok().map(|contents| (path, contents))).collect()
}
