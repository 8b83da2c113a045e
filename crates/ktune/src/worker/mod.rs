//! Worker processes. Only they load drivers, since only a process can be killed, or crash alone.

mod bench;
mod guard;
pub mod machine;
mod member;
mod native;
mod poison;
mod process;
pub mod protocol;
mod serve;

pub use bench::{expected_path, is_captured, read_array, with_zeros};
pub use process::{COMPILE_TIMEOUT_FLAG, Environment, Limits, Worker};
pub use serve::serve;
