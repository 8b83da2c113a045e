//! The tuner's logic, free of I/O. Internal to ktune: it has no stable API.
//!
//! A [`Project`] is a kernel file with its spec and includes. An [`Instance`] fixes its size and
//! device, and turns each point of its [`Space`] into a [`Variant`].

pub mod data;
pub mod derived;
mod error;
mod expression;
pub mod guess;
mod lint;
mod project;
mod revision;
pub mod source;
mod space;
pub mod spec;
pub mod statistics;
pub mod strategy;
mod template;
pub mod variant;

pub use error::{Error, Result};
pub use kport_text::did_you_mean;
pub use project::{Input, LoadOptions, Project, ReadFile};
pub use source::outline::{Parameter, Passing};
pub use space::{Shard, Space};
pub use variant::{Instance, Target, Variant};
