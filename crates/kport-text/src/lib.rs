//! Text as people save it, and names as they misspell them. Every reader in kport and ktune goes through here.
//!
//! Internal to kport and ktune: nothing here is a stable API.

mod compiled;
mod decode;
mod folders;
mod name;
mod print;
mod read;
mod spec;

pub use compiled::refuse_compiled;
pub use decode::{FALSE_BACKSLASH, SAVE_AS_UTF8, decode, is_unreadable};
pub use folders::{cache_folder, data_folder};
pub use name::{did_you_mean, is_word, nearest};
pub use print::{note, print};
pub use read::{MAX_SOURCE_BYTES, read_bytes, read_narrow_source, read_source, too_large};
pub use spec::{SpecComment, spec_paths};
