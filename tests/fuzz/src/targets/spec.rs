//! The spec reader, as far as a variant's source and launches.

use std::path::Path;

use fastrand::Rng;
use ktune_core::variant::Translation;
use ktune_core::{Instance, LoadOptions, Project, Result, Shard, Space, Target};

use super::File;
use crate::mutate::mutate;

const WORDS: &str = r#"[ ] { } ( ) , = . " ''' # [] {} "" true inf nan 1979-05-27 ¶[size]¶ ¶[params]¶ ¶[launch]¶
    ¶[[step]]¶ ¶[args]¶ ¶[reference]¶ ¶[split]¶ ¶[check]¶ ¶[work]¶ ¶[build]¶ ¶[qualifiers]¶ kernel when shared
    grid block global local len fill output scratch expect type image rows axis halo row "random" "a.npy"
    ** // % ~ * - | if else and not in is none n device. range( cdiv( round_up( min( |int |abs |list |round
    |batch( |slice( |indent( |join |sum [::-1] 'a' {{ }} {% %} for endfor set macro include struct typedef"#;

/// Mostly the spec; sometimes the code, whose signatures and template tags are read too.
pub fn mutated(rng: &mut Rng, text: &str, donor: &str) -> String {
    let [(spec, code), (other_spec, other_code)] =
        [text, donor].map(|text| text.split_once("*/").expect("a sample has a spec"));
    match rng.u8(..4) {
        0 => format!("{spec}*/{}", mutate(rng, code, other_code, WORDS)),
        _ => format!("{}*/{code}", mutate(rng, spec, other_spec, WORDS)),
    }
}

pub fn run(case: &File) -> Result<()> {
    let read = |path: &Path| {
        let bytes = if path == case.path { case.bytes.clone() } else { std::fs::read(path)? };
        Ok((path.into(), bytes))
    };
    let project = Project::load(&case.path, LoadOptions::default(), &read)?;
    let target = Target {
        dialect: project.dialect(),
        max_work_group_size: 1024,
        max_work_item_sizes: [1024, 1024, 64],
        max_groups: [u64::MAX; 3],
        local_mem_size: 48 << 10,
        max_alloc_size: 1 << 32,
        predefined: Vec::new(),
        predefined_in_translation: Vec::new(),
        properties: serde_json::json!({
            "kind": "gpu", "compute_units": 8, "local_mem_size": 49152, "static_local_mem_size": 49152
        }),
    };
    let no_translator = |_: &Translation| Err("there is no translator".into());
    let instance = Instance::new(&project, &Default::default(), target, &no_translator)?;
    let space = Space::new(&instance, Shard::WHOLE)?;
    let last: Vec<_> = project.spec.params.iter().map(|param| param.values.len() - 1).collect();
    if space.allows(&last) {
        instance.variant(&last)?;
    }
    instance.reference_kernel()?;
    instance.variant(&space.reference())?;
    Ok(())
}
