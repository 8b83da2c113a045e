//! Names: scopes, look-up, and the declarations and types that names stand for.

pub mod access;
pub mod declare;
pub mod definition;
pub mod doubt;
pub mod scope;
pub mod types;
