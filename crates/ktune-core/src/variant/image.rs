//! An image argument: a buffer of texels, which the device copies into an image for each run.

use super::compose::Draft;
use super::{Argument, Buffer};
use crate::data::Scalar;
use crate::error::{Place, Result};
use crate::source::outline::{Parameter, Passing};
use crate::spec::image::Image;

pub(super) fn argument(
    parameter: &Parameter,
    image: Option<&Image>,
    index: usize,
    buffer: &Buffer,
    draft: &Draft,
    place: &Place,
) -> Result<Argument> {
    let name = &parameter.name;
    let image = match (parameter.passing, image) {
        (Passing::Image(axes), Some(image)) if image.size.len() == usize::from(axes) => image,
        (Passing::Image(axes), _) => {
            let help = format!(
                "give its size, as in: {name} = {{ image = [{}] }}",
                ["\"w\"", "\"h\"", "\"d\""][..axes.into()].join(", ")
            );
            return Err(place.error(format!("`{name}` is an `image{axes}d_t`")).help(help));
        }
        (_, Some(_)) => {
            return Err(place.error(format!("`{name}` is not an image")).help("give its `len` instead"));
        }
        (_, None) => return Ok(Argument::Buffer(index)),
    };
    let size = image
        .size
        .iter()
        .map(|length| Ok(length.count(&draft.scope, 1)? as usize))
        .collect::<Result<Vec<_>>>()?;
    if size.iter().product::<usize>() * buffer.element.bytes != buffer.bytes {
        return Err(place.error(format!("the texels of `{name}` differ from the reference configuration's")));
    }
    // The values of cl_channel_order and cl_channel_type.
    let order = match buffer.element.fields.len() {
        1 => Some(0x10b0),
        2 => Some(0x10b2),
        4 => Some(0x10b5),
        _ => None,
    };
    let data_type = match (buffer.element.uniform(), image.is_normalized) {
        (Some(Scalar::Signed(bytes @ 1..=2)), true) => Some(0x10d0 + bytes.ilog2()),
        (Some(Scalar::Unsigned(bytes @ 1..=2)), true) => Some(0x10d2 + bytes.ilog2()),
        (Some(Scalar::Signed(bytes @ 1..=4)), false) => Some(0x10d7 + bytes.ilog2()),
        (Some(Scalar::Unsigned(bytes @ 1..=4)), false) => Some(0x10da + bytes.ilog2()),
        (Some(Scalar::Half), false) => Some(0x10dd),
        (Some(Scalar::Float), false) => Some(0x10de),
        _ => None,
    };
    let Some((channel_order, data_type)) = order.zip(data_type) else {
        let help = "use 1, 2 or 4 channels of float, half or an integer of up to 32 bits; only char and short types can be `normalized`";
        return Err(place.error(format!("an image cannot hold this `{}`", buffer.element.name)).help(help));
    };
    Ok(Argument::Image { buffer: index, size, channel_order, data_type })
}
