//! Names all the headers that a source lacks, where the compiler would stop at the first with "No such file".

use std::path::Path;

use crate::flags::Language;
use crate::tools::Tools;

/// The start of each header's name, and NVIDIA's library that it belongs to.
#[rustfmt::skip]
const LIBRARIES: [(&str, &str); 21] = [
    ("thrust/", "Thrust"), ("cub/", "CUB"), ("cublas", "cuBLAS"), ("curand", "cuRAND"), ("cufft", "cuFFT"),
    ("cusparse", "cuSPARSE"), ("cusolver", "cuSOLVER"), ("cudnn", "cuDNN"), ("nccl", "NCCL"), ("npp", "NPP"),
    ("nvjpeg", "nvJPEG"), ("cupti", "CUPTI"), ("cutensor", "cuTENSOR"), ("cufile", "cuFile"), ("nvshmem", "NVSHMEM"),
    ("nvJitLink", "nvJitLink"), ("optix", "OptiX"), ("NvInfer", "TensorRT"), ("cuda/", "libcu++"), ("cuda_", "the toolkit"),
    ("cooperative_groups/", "the toolkit"),
];

/// One error for each, with the place of its `#include` if that is in a file that the source reaches.
pub fn headers(tools: &Tools, source: &Path, language: Language) -> Vec<String> {
    let mut lister = tools.reader(source, language);
    let rule = lister.args(["-M", "-MG", "-MT", "rule", "-MF", "-"]).output().map(|output| output.stdout);
    let rule = String::from_utf8_lossy(&rule.unwrap_or_default()).replace("\\\n", " ");
    let names = shlex::split(&rule).unwrap_or_default();
    let (found, missing): (Vec<_>, Vec<_>) = names.iter().skip(1).partition(|name| Path::new(name).exists());
    let explain = |name: &&String| {
        let includes = |line: &str| {
            line.contains("include")
                && [format!("<{name}>"), format!("\"{name}\"")].iter().any(|it| line.contains(it))
        };
        let place = found.iter().find_map(|file| {
            let line = kport_text::read_source(Path::new(file)).ok()?.lines().position(includes)?;
            Some(format!("{file}:{}", line + 1))
        });
        let why = match LIBRARIES.iter().find(|(start, _)| name.starts_with(start)) {
            Some((_, library)) => format!(
                "it is a part of {library} that kport does not have; guard its use with `#ifndef __KPORT__`"
            ),
            None => "name its folder with -I".into(),
        };
        format!("{}: cannot find <{name}>: {why}", place.unwrap_or_else(|| source.display().to_string()))
    };
    missing.iter().map(explain).collect()
}
