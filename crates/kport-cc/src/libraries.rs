//! The headers of Thrust, CUB and cuRAND. They are ordinary CUDA, which the translator reads as it does a user's.

use std::path::PathBuf;

use include_dir::{Dir, include_dir};

static WRITTEN: Dir = include_dir!("$CARGO_MANIFEST_DIR/libraries");

const THRUST: &str = "adjacent_difference advance binary_search copy count device_allocator device_free \
    device_malloc device_malloc_allocator device_ptr device_reference device_vector distance equal execution_policy \
    extrema fill find for_each functional gather generate host_vector inner_product logical memory merge mismatch \
    pair partition reduce remove replace reverse scan scatter sequence set_operations sort swap system_error \
    tabulate transform transform_reduce transform_scan tuple unique version zip_function detail/config \
    iterator/constant_iterator iterator/counting_iterator iterator/discard_iterator iterator/iterator_adaptor \
    iterator/iterator_facade iterator/iterator_traits iterator/permutation_iterator iterator/reverse_iterator \
    iterator/transform_iterator iterator/transform_output_iterator iterator/zip_iterator \
    system/cpp/execution_policy system/cuda/error system/cuda/execution_policy system/system_error";

const THRUST_RANDOM: &str = "random random/linear_congruential_engine random/normal_distribution \
    random/uniform_int_distribution random/uniform_real_distribution";

const CUB: &str = "cub config version util_allocator util_arch util_debug util_macro util_math util_ptx util_type \
    block/block_adjacent_difference block/block_discontinuity block/block_exchange block/block_histogram \
    block/block_load block/block_merge_sort block/block_radix_sort block/block_reduce block/block_scan \
    block/block_store device/device_histogram device/device_merge_sort device/device_partition \
    device/device_radix_sort device/device_reduce device/device_run_length_encode device/device_scan \
    device/device_segmented_radix_sort device/device_segmented_reduce device/device_segmented_sort \
    device/device_select iterator/arg_index_input_iterator iterator/constant_input_iterator \
    iterator/counting_input_iterator iterator/discard_output_iterator iterator/transform_input_iterator \
    thread/thread_operators warp/warp_load warp/warp_reduce warp/warp_scan warp/warp_store";

/// The names that programs include: what stands before and after each, and the header that it stands for.
const PUBLIC: [(&str, &str, &str, &str); 5] = [
    ("thrust/", THRUST, ".h", "kport/thrust/all.h"),
    ("thrust/", THRUST_RANDOM, ".h", "kport/thrust/random.h"),
    ("thrust/", "complex", ".h", "kport/thrust/complex.h"),
    ("cub/", CUB, ".cuh", "kport/cub/all.h"),
    ("curand_", "kernel normal uniform philox4x32_x", ".h", "curand.h"),
];

pub fn headers() -> Vec<(PathBuf, String)> {
    let (mut headers, mut folders) = (Vec::new(), vec![&WRITTEN]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        headers.extend(
            folder.files().map(|file| (file.path().into(), String::from_utf8_lossy(file.contents()).into())),
        );
    }
    for (start, names, end, target) in PUBLIC {
        let alias = |name| (format!("{start}{name}{end}").into(), format!("#include <{target}>\n"));
        headers.extend(names.split_whitespace().map(alias));
    }
    headers
}
