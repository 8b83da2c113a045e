//! The tuner's logic, free of I/O. Internal to ktune: it has no stable API.

pub mod strategy;
