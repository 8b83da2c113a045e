//! PoCL 3.1 to 7.1. It cuts a kernel at its barriers, and puts a loop over the work-items around each piece.

pub mod opaque_shared;
pub mod pinned_loads;
pub mod restraint;
pub mod single_barrier;
pub mod struct_parameters;

const IS_POCL: &str = "#ifdef POCL_DEVICE_ADDRESS_BITS";
