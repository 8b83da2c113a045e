use crate::devices::{self, Found};
use crate::peak::{self, Peak};
use crate::{kernel, scratch::Scratch, text};
use anyhow::Result;
use ktune_model::Api;
use serde_json::{Value, json};

/// List the CUDA and OpenCL devices, with their limits
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ktune devices --peak
  ktune devices --json > this-machine.json")]
pub struct Args {
    /// Print one JSON document; its keys are what specs and templates see as `device.*`
    #[arg(long)]
    json: bool,
    /// Also measure each device's peak GFLOP/s and GB/s
    #[arg(long)]
    peak: bool,
}

pub fn run(args: Args) -> Result<()> {
    let scratch = Scratch::new()?;
    let devices = devices::discover(Api::ALL, &scratch)?;
    if devices.iter().all(|found| found.info.identity.api == Api::Native) {
        text::note(devices::WHAT_TO_INSTALL);
    }
    let measured = devices.iter().map(|device| (device, args.peak.then(|| peak::measure(device)).flatten()));
    if args.json {
        let devices: Vec<_> = measured.map(document).collect();
        text::print(&json!({ "devices": devices }).to_string())?;
    } else if !devices.is_empty() {
        text::print(&measured.map(describe).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(())
}

fn document((device, peak): (&Found, Option<Peak>)) -> Value {
    let mut properties = kernel::properties(&device.info);
    properties["id"] = device.id.clone().into();
    if let Some(peak) = peak {
        properties["peak"] = json!(peak);
    }
    properties
}

fn describe((device, peak): (&Found, Option<Peak>)) -> String {
    let (info, identity) = (&device.info, &device.info.identity);
    let widths: Vec<_> = info.vector_width.iter().map(|(name, width)| format!("{name} {width}")).collect();
    let [x, y, z] = info.max_work_item_sizes;
    let (global, largest, local) =
        (info.global_mem_size >> 20, info.max_alloc_size >> 20, info.local_mem_size >> 10);
    let watchdog = match info.watchdog {
        Some(true) => "yes: the driver ends long kernels",
        Some(false) => "no",
        None => "the driver does not say",
    };
    let lines = [
        (
            "kind",
            format!(
                "{} {} {}, {} compute units",
                identity.vendor, identity.architecture, identity.kind, info.compute_units
            ),
        ),
        ("platform", format!("{}, {}", identity.platform, info.version)),
        ("driver", identity.driver.clone()),
        ("work-group", format!("{} items, at most {x} x {y} x {z}", info.max_work_group_size)),
        ("memory", format!("{global} MiB, {largest} MiB in one buffer, {local} KiB local")),
        (
            "peak",
            peak.map_or(String::new(), |Peak { gflops, gbs }| format!("{gflops:.1} GFLOP/s, {gbs:.1} GB/s")),
        ),
        ("vector widths", widths.join(", ")),
        ("watchdog", watchdog.into()),
        ("extensions", info.extensions.join(" ")),
    ];
    let lines = lines.iter().filter(|(_, value)| !value.is_empty());
    lines.fold(device.label() + "\n", |text, (name, value)| text + &format!("  {name:14} {value}\n"))
}
