//! The one call into the translator.

use ktune_core::variant::{Translated, Translation};

pub fn cuda_to_opencl(_: &Translation) -> Translated {
    Err("this build of ktune cannot translate CUDA; choose --device cuda".into())
}
