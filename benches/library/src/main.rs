//! Each measurement runs in a process of its own, with empty driver caches.

mod binary {
    include!(concat!(env!("OUT_DIR"), "/binary.rs"));
}
mod source {
    include!(concat!(env!("OUT_DIR"), "/source.rs"));
}
mod cuda;
mod opencl;

use std::{env, process::Command, time::Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const N: usize = 256;
const COLD_RUNS: usize = 3;
const ROUNDS: usize = 31;
const LAUNCHES_PER_ROUND: usize = 50;

fn main() -> Result<()> {
    let words: Vec<String> = env::args().skip(1).collect();
    if let [api, index, what] = &words[..] {
        let answer = match (api.as_str(), what.as_str()) {
            ("CUDA", "names") => cuda::names()?.join("\n"),
            ("CUDA", _) => cuda::measure(index.parse()?, what)?,
            (_, "names") => opencl::names()?.join("\n"),
            _ => opencl::measure(index.parse()?, what)?,
        };
        println!("{answer}");
        return Ok(());
    }
    // This process loads no driver: the children of one that had saw fewer devices.
    for api in ["CUDA", "OpenCL"] {
        for (index, name) in child(api, 0, "names")?.lines().enumerate() {
            println!("{api}, {name}");
            report(api, index).unwrap_or_else(|error| println!("  not measured: {error}"));
        }
    }
    Ok(())
}

fn report(api: &str, index: usize) -> Result<()> {
    let cold = |what| -> Result<f64> {
        Ok(median((0..COLD_RUNS).map(|_| Ok(child(api, index, what)?.parse()?)).collect::<Result<_>>()?))
    };
    let (binary, source) = (cold("binary")?, cold("source")?);
    println!(
        "  first launch: {binary:.1} ms from the binary, {source:.1} ms from source, {:.0}x",
        source / binary
    );
    println!("  each launch: {}", child(api, index, "launch")?);
    Ok(())
}

fn child(api: &str, index: usize, what: &str) -> Result<String> {
    let cache = tempfile::tempdir()?;
    let caches = ["POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME"].map(|name| (name, cache.path()));
    let output =
        Command::new(env::current_exe()?).args([api, &index.to_string(), what]).envs(caches).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().into())
}

/// Microseconds on the host for each call of `launch`.
fn round(mut launch: impl FnMut() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    (0..LAUNCHES_PER_ROUND).try_for_each(|_| launch())?;
    Ok(start.elapsed().as_secs_f64() * 1e6 / LAUNCHES_PER_ROUND as f64)
}

/// Alternates rounds of bare and of wrapped launches.
fn compare(mut run_round: impl FnMut(bool) -> Result<f64>) -> Result<String> {
    let pairs = (0..ROUNDS).map(|_| Ok((run_round(false)?, run_round(true)?)));
    let (bare, wrapped) = pairs.collect::<Result<_>>()?;
    let (bare, wrapped) = (median(bare), median(wrapped));
    Ok(format!("{bare:.2} µs bare, {wrapped:.2} µs wrapped, {:+.2} µs", wrapped - bare))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
