//! Changes the launches of an OpenCL kernel as its translation to CUDA expects.

use super::{Argument, Step};
use ktune_model::{ArgumentKind, Details, Launch, Origin};

/// The largest alignment of any OpenCL type.
const LOCAL_ALIGNMENT: u64 = 128;
const CHOSEN_BLOCK: usize = 256;

pub(super) fn adapt(steps: &mut [Step], details: &mut Details) {
    for (step, launch) in steps.iter_mut().zip(&mut details.launches) {
        choose_block(step, launch);
        details.size_specific |= carve_shared_memory(step, launch);
    }
}

/// Where an OpenCL driver would choose, the block must divide the range, since the kernel may not check its index.
fn choose_block(step: &mut Step, launch: &mut Launch) {
    let mut room = CHOSEN_BLOCK;
    for (axis, &range) in step.global.iter().enumerate().skip(step.local.len()) {
        // A warp's worth along the first axis leaves room for the others.
        let most = if axis + 1 < step.global.len() {
            room.min(32)
        } else {
            room.min(if axis == 2 { 64 } else { room })
        };
        let size = (1..=most).rev().find(|size| range % size == 0).unwrap_or(1);
        room /= size;
        step.local.push(size);
        launch.local.push(size as u64);
    }
}

/// `__local` arguments become parts of dynamic shared memory. Each but the first is then an offset at the end.
/// Gives whether an offset depends on the problem's size.
fn carve_shared_memory(step: &mut Step, launch: &mut Launch) -> bool {
    step.arguments.retain(|argument| !matches!(argument, Argument::Local(_)));
    let locals: Vec<_> =
        launch.arguments.extract_if(.., |argument| argument.kind == ArgumentKind::Local).collect();
    if locals.len() > 1 {
        for scalar in launch.arguments.iter().filter(|argument| argument.kind == ArgumentKind::Scalar) {
            launch.scalars.entry(scalar.name.clone()).or_insert_with(|| Origin::Shared(scalar.name.clone()));
        }
    }
    (launch.shared_bytes, launch.shared_expression) = (0, "0".into());
    for (position, local) in locals.iter().enumerate() {
        let offset = launch.shared_bytes.next_multiple_of(LOCAL_ALIGNMENT);
        launch.shared_bytes = offset + local.bytes;
        launch.shared_expression = format!("{offset} + ({}) * {}", local.expression, local.type_bytes);
        if position > 0 {
            let (name, bytes) = (format!("{}_offset", local.name), (offset as u32).to_le_bytes().to_vec());
            step.arguments.push(Argument::Value(bytes.clone()));
            launch.scalars.insert(name.clone(), Origin::Step(bytes));
            let (kind, type_name) = (ArgumentKind::Scalar, "uint".into());
            launch.arguments.push(ktune_model::Argument {
                name,
                kind,
                type_name,
                type_bytes: 4,
                expression: offset.to_string(),
                bytes: 4,
                ..local.clone()
            });
        }
    }
    step.shared_bytes = launch.shared_bytes as usize;
    locals.iter().rev().skip(1).any(|local| local.expression.contains(char::is_alphabetic))
}
