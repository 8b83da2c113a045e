//! One case: its launch, its inputs and its expected result. See `tests/conformance/README.md`.

use std::path::{Path, PathBuf};

pub const ELEMENTS: usize = 1024;

pub struct Case {
    path: PathBuf,
    source: String,
    pub grid: Vec<usize>,
    pub block: Vec<usize>,
    pub shared_bytes: usize,
    pub suits_oclgrind: bool,
    tolerance: f32,
}

impl Case {
    pub fn read(path: &Path) -> Self {
        let source = std::fs::read_to_string(path).unwrap();
        let setting = |key: &str| source.split_once(key).and_then(|(_, rest)| rest.split_whitespace().next());
        let sizes = |key| setting(key).unwrap().split(',').map(|size| size.parse().unwrap()).collect();
        Case {
            path: path.into(),
            grid: sizes("grid="),
            block: sizes("block="),
            shared_bytes: setting("shared=").unwrap().parse().unwrap(),
            suits_oclgrind: setting("// oclgrind: ").is_none()
                && path.extension().is_some_and(|extension| extension == "cu"),
            tolerance: setting("tolerance: ").map_or(1e-5, |tolerance| tolerance.parse().unwrap()),
            source,
        }
    }

    pub fn is_opencl(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "cl")
    }

    pub fn as_cuda(&self) -> Result<String, String> {
        if !self.is_opencl() {
            return Ok(self.source.clone());
        }
        let translation = kport_translate::opencl_to_cuda(&self.path, &self.source, &Default::default());
        translation.map(|translation| translation.source).map_err(|error| error.to_string())
    }

    pub fn translate(&self, target: kport_translate::Target) -> Result<String, String> {
        let options = kport_translate::Options { target, ..Default::default() };
        let translation = kport_translate::cuda_to_opencl(&self.path, &self.as_cuda()?, &options);
        translation.map(|translation| translation.source).map_err(|error| error.to_string())
    }

    /// The buffer behind each texture and surface: its header, and then its texels.
    pub fn images(&self) -> Vec<Vec<u32>> {
        let lines = self.source.lines();
        lines
            .filter(|line| line.starts_with("// texture:") || line.starts_with("// surface:"))
            .map(image)
            .collect()
    }

    /// `result` is the bits of `io` and then those of `fo`.
    pub fn compare(&self, result: &[u32]) -> Result<(), String> {
        let expected = std::fs::read(self.path.with_extension("expected"))
            .map_err(|error| format!("no recorded result: {error}"))?;
        assert_eq!(expected.len(), 4 * result.len());
        for (index, (&got, wanted)) in result.iter().zip(expected.chunks(4)).enumerate() {
            let wanted = u32::from_le_bytes(wanted.try_into().unwrap());
            if index < ELEMENTS && got != wanted {
                return Err(format!(
                    "io[{index}] is {} ({got:#x}), not {} ({wanted:#x})",
                    got as i32, wanted as i32
                ));
            }
            let (got, wanted) = (f32::from_bits(got), f32::from_bits(wanted));
            let is_close = got == wanted
                || got.is_nan() && wanted.is_nan()
                || (got - wanted).abs() <= self.tolerance * (1.0 + wanted.abs().min(f32::MAX));
            if index >= ELEMENTS && !is_close {
                return Err(format!("fo[{}] is {got}, not {wanted}", index - ELEMENTS));
            }
        }
        Ok(())
    }
}

fn image(settings: &str) -> Vec<u32> {
    const HEADER_BYTES: u32 = 96;
    let setting =
        |key: &str| settings.split_whitespace().find_map(|word| word.strip_prefix(key)).unwrap_or_default();
    let padded = |given: Vec<u32>| -> [u32; 3] { std::array::from_fn(|axis| *given.get(axis).unwrap_or(&1)) };
    let size = padded(setting("size=").split(',').map(|length| length.parse().unwrap()).collect());
    let mode =
        |name| Some(["wrap", "clamp", "mirror", "border"].iter().position(|known| *known == name)? as u32);
    let address = padded(setting("address=").split(',').filter_map(mode).collect());
    let (kind, format) = setting("texel=").split_at(1);
    let (bits, channels) = format.split_once('x').unwrap();
    let (kind, bits, channels) =
        ("iuf".find(kind).unwrap(), bits.parse::<u32>().unwrap(), channels.parse::<u32>().unwrap());
    let row = size[0] * channels * bits / 8;
    let modes = ["linear=", "normalized=", "scaled="].map(|key| u32::from(setting(key) == "1"));
    let mut words = [
        &[HEADER_BYTES, 0, row, 0, row * size[1], 0][..],
        &size,
        &[channels, bits, kind as u32],
        &address,
        &modes,
    ]
    .concat();
    words.resize(HEADER_BYTES as usize / 4, 0);
    words.extend(&buffers()[kind / 2]);
    words
}

/// The bits of `ii`, `fi`, `io` and `fo` before the launch.
pub fn buffers() -> [Vec<u32>; 4] {
    let hashed = |factor: u32| (1..=ELEMENTS as u32).map(move |index| index.wrapping_mul(factor));
    [
        hashed(2654435761).map(|hash| ((hash >> 7) % 2001).wrapping_sub(1000)).collect(),
        hashed(2246822519).map(|hash| ((((hash >> 9) % 2047) as f32 - 1023.0) / 256.0).to_bits()).collect(),
        vec![0; ELEMENTS],
        vec![0; ELEMENTS],
    ]
}
