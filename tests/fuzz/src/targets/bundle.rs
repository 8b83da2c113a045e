//! The bundle reader, as far as the choice of a variant and its launch.

use fastrand::Rng;
use ktune_runtime::internal::{load, load_split, read_bundle};

use crate::mutate::mutate;

const HEADER_BYTES: usize = 20;
const WORDS: &str = r#"[ ] { } , : null true [] {} "" 0, [], "choose", {"size":1}, {"number":0}, {"passed":9},
    {"apply":"power"}, {"apply":"divide"}, {"apply":"divide-up"}, {"apply":"subtract"}, {"local":[]},
    {"computed":[[{"number":1}],{"signed":200}]}, {"computed":[[{"size":0}],{"real":4}]},"#;

/// Edits the index and repairs its length and checksum, or else no edit would get past them.
pub fn mutated(rng: &mut Rng, bundle: &[u8]) -> Vec<u8> {
    let (_, blobs) = read_bundle(bundle).expect("a sample is whole");
    let index = String::from_utf8_lossy(&bundle[HEADER_BYTES..bundle.len() - blobs.len()]);
    let index = mutate(rng, &index, &index, WORDS);
    let header = [index.len() as u32, crc32fast::hash(index.as_bytes())].map(u32::to_le_bytes);
    let mut bytes = [&bundle[..12], header.as_flattened(), index.as_bytes(), blobs].concat();
    let at = rng.usize(..bytes.len());
    match rng.u8(..20) {
        0 => bytes.truncate(at),
        1 => bytes[at % HEADER_BYTES] = rng.u8(..4),
        2 => bytes[at] = rng.u8(..),
        _ => {}
    }
    bytes
}

pub fn run(bundle: &[u8]) -> bool {
    let Ok((index, _)) = read_bundle(bundle) else { return false };
    for variant in &index.variants {
        for size in [&[64][..], &[100], &[0], &[usize::MAX], &[], &[8, 8]] {
            if let Ok(((), choice)) = load(bundle, &variant.device, size, |_, _, _| Ok(())) {
                assert!(!choice.to_string().is_empty() && !choice.global().contains(&0));
            }
            drop(load_split(bundle, &variant.device, size, |_, _, _| Ok(())));
        }
    }
    true
}
