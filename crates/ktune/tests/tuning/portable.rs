//! OpenCL kernels with images, samplers and local arguments, on the CPU and on each GPU under both APIs.

use crate::harness::*;

/// Every GPU, and the CPU.
fn labs() -> Vec<Lab> {
    let gpus = devices().iter().filter(|device| device["kind"] == "gpu");
    let mut labs: Vec<_> = gpus.map(|device| Lab::on(device["id"].as_str().unwrap())).collect();
    if labs.is_empty() {
        eprintln!("skipped on GPUs: there is none");
    }
    labs.extend(Lab::on_cpu());
    labs
}

const MIRROR: &str = r#"/* ktune
size = { w = 24, h = 8 }
params = { SKEW = [0, 1] }
launch = { global = ["w", "h"] }
[args]
out = { image = ["w", "h"], output = true, expect = "out.npy", atol = 1e-4 }
in = { image = ["w", "h"], type = "uchar4", normalized = true, fill = 51 }
ramp = { image = ["w", 2, 2], type = "int", fill = "range" }
edge = { sampler = "CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST" }
*/
kernel void mirror(write_only image2d_t out, read_only image2d_t in, image3d_t ramp, sampler_t edge) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    int step = read_imagei(ramp, (int4)(get_image_width(ramp) - 1 - at.x, 1, 1, 0)).x;
    write_imagef(out, at, read_imagef(in, edge, at - (int2)(1, 0)) + (float4)(step, at.y, 0, SKEW));
}"#;

fn npy(values: &[f32]) -> Vec<u8> {
    let header = format!(
        "{:<117}\n",
        format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({},), }}", values.len())
    );
    let data = values.iter().flat_map(|value| value.to_le_bytes());
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.bytes()).chain(data).collect()
}

#[test]
fn images_and_samplers_are_given_and_an_output_image_is_checked() {
    let texel = |index: usize| {
        let (x, y) = ((index % 24) as f32, (index / 24) as f32);
        [95.0 - x, y, 0.0, 0.0].map(|channel| channel + if x > 0.0 { 0.2 } else { 0.0 })
    };
    for lab in labs() {
        lab.write("mirror.cl", MIRROR);
        lab.write("out.npy", npy(&(0..24 * 8).flat_map(texel).collect::<Vec<_>>()));
        assert_eq!(
            column(&lab.search("mirror.cl --strategy exhaustive"), "/status"),
            "ok wrong",
            "on {}",
            lab.device
        );
    }
}

#[test]
fn a_faulty_image_or_sampler_is_named() {
    let lab = lab!();
    lab.write("out.npy", npy(&[0.0; 24 * 8 * 4]));
    for (right, wrong, error) in [
        ("[\"w\", 2, 2]", "[\"w\", 2]", "`ramp` is an `image3d_t`"),
        ("\"uchar4\"", "\"float4\"", "an image cannot hold this `float4`"),
        ("CLK_ADDRESS_CLAMP ", "CLK_ADDRESS_CLUMP ", "did you mean `CLK_ADDRESS_CLAMP`"),
        ("{ sampler = \"CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST\" }", "3", "`edge` is a sampler"),
    ] {
        lab.write("mirror.cl", MIRROR.replace(right, wrong));
        assert_contains(&lab.refusal("mirror.cl"), error);
    }
}

#[test]
fn two_local_arguments_do_not_overlap() {
    let source = r#"/* ktune
        size = { n = 256 }
        params = { WG = [32, 64], SKEW = [0, 1] }
        launch = { global = ["n"], local = ["WG"] }
        [args]
        bytes = { len = "WG + 1" }
        out = { len = "n", output = true, expect = "out.npy" }
        vectors = { len = "WG" }
        scale = 3
        */
        kernel void pair(local uchar *bytes, global float *out, local float4 *vectors, float scale) {
            int l = get_local_id(0), g = get_global_id(0);
            bytes[l] = g;
            vectors[l] = g * scale;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[g] = bytes[l ^ 1] + vectors[l ^ 2].z + SKEW * get_work_dim();
        }"#;
    for lab in labs() {
        lab.write("pair.cl", source);
        lab.write("out.npy", npy(&(0..256).map(|g| ((g ^ 1) + 3 * (g ^ 2)) as f32).collect::<Vec<_>>()));
        assert_eq!(
            column(&lab.search("pair.cl --strategy exhaustive"), "/status"),
            "ok wrong ok wrong",
            "on {}",
            lab.device
        );
    }
}
