//! Image arguments. Their texels are kept in a buffer, and an image holds a copy for the length of a run.

use crate::{Argument, BufferId, Run};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub id: BufferId,
    pub offset: usize,
    /// In texels, along one to three axes.
    pub size: Vec<usize>,
    pub texel_bytes: usize,
    /// As in `cl_image_format`.
    pub channel_order: u32,
    pub data_type: u32,
}

impl Image {
    pub(crate) fn extent(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.size.get(axis).copied().unwrap_or(1))
    }

    /// Whether this repetition starts with the buffer's texels.
    pub(crate) fn is_filled_before(&self, repetition: usize, run: &Run) -> bool {
        repetition == 0 || run.copies.iter().any(|&(_, to)| to == self.id)
    }
}

impl Run<'_> {
    /// Each image once, though several launches may take it.
    pub(crate) fn images(&self) -> Vec<&Image> {
        let mut images: Vec<&Image> = Vec::new();
        for argument in self.launches.iter().flat_map(|launch| &launch.arguments) {
            if let Argument::Image(image) = argument
                && images.iter().all(|known| known.id != image.id)
            {
                images.push(image);
            }
        }
        images
    }
}
