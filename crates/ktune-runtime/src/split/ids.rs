//! Makes a kernel that is launched on a part of its range see the ids of the whole.

use super::Shape;
use crate::format::Api;
use crate::plan::Launch;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The `__constant__` variable that holds a CUDA launch's first block.
pub const FIRST_BLOCK: &str = "ktune_first_block";

/// OpenCL has an offset for global ids alone, and CUDA has none.
pub fn with_true_ids(source: &str, api: Api, shape: &Shape, launch: &Launch) -> Result<String, String> {
    if let Some(word) = ["%ctaid", "%nctaid"].iter().find(|&word| source.contains(word)) {
        return Err(format!(
            "it reads {word} in assembly, which would not be the block's place in the whole"
        ));
    }
    let (axis, groups) = (shape.axis, launch.global[shape.axis] / launch.local[shape.axis]);
    let prelude = match api {
        Api::OpenCl => {
            let renamed = ["group_id", "num_groups", "global_size", "global_offset", "global_linear_id"];
            let renamed = renamed.map(|name| format!("#undef get_{name}\n#define get_{name} ktune_{name}\n"));
            // PoCL 5 miscounts references, and aborts, when two sub-devices run the same program at once.
            static PROGRAMS: AtomicUsize = AtomicUsize::new(0);
            let unique = PROGRAMS.fetch_add(1, Ordering::Relaxed);
            // The count is kept from being a constant, since code for PoCL 7 hides pointers behind it.
            format!(
                "size_t ktune_group_id(uint d) {{ return get_group_id(d) + (d == {axis} ? get_global_offset({axis}) / {} : 0); }}
size_t ktune_num_groups(uint d) {{ return d == {axis} && get_num_groups(d) ? {groups} : get_num_groups(d); }}
size_t ktune_global_size(uint d) {{ return d == {axis} ? {} : get_global_size(d); }}
size_t ktune_global_offset(uint d) {{ return 0; }}
void ktune_program_{unique}(void) {{}}
size_t ktune_global_linear_id(void) {{
    return (get_global_id(2) * ktune_global_size(1) + get_global_id(1)) * ktune_global_size(0) + get_global_id(0);
}}
{}",
                launch.local[axis],
                launch.global[axis],
                renamed.concat()
            )
        }
        Api::Cuda | Api::Native => {
            let axis = ["x", "y", "z"][axis];
            format!(
                "__constant__ unsigned {FIRST_BLOCK};
__device__ inline uint3 ktune_block_index() {{ uint3 index = blockIdx; index.{axis} += {FIRST_BLOCK}; return index; }}
__device__ inline dim3 ktune_grid() {{ dim3 grid = gridDim; grid.{axis} = {groups}; return grid; }}
#define blockIdx ktune_block_index()
#define gridDim ktune_grid()
"
            )
        }
    };
    Ok(prelude + "#line 1\n" + source)
}
