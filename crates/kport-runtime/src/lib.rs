//! CUDA's runtime API. kport-cc builds this crate into the library that every program links.
//!
//! A call goes through three layers:
//!
//! 1. `api` has the C functions. They check their arguments, and turn handles into objects.
//! 2. The modules at this level hold CUDA's semantics, once for every device: the order of streams, events, kinds of
//!    memory, pools, graphs, textures and faults. Work for a stream is a value, an `operation::Operation`, which the
//!    stream either runs or adds to the graph that it captures.
//! 3. `backend` has a folder for each way to reach a device. A back end sees only in-order queues and `Command`s.
//!
//! Nothing is destroyed at exit, since programs call the runtime from their own static destructors.
//!
//! Internal to kport: nothing here is a stable API.
#![cfg(target_os = "linux")]

mod api;
mod array;
mod backend;
mod cache;
mod children;
mod copy;
mod device;
mod error;
mod event;
mod graph;
mod handles;
mod image;
mod launch;
mod memory;
mod module;
mod operation;
mod pool;
mod process;
mod profile;
#[cfg(target_env = "gnu")]
mod random;
mod report;
mod session;
mod stream;
mod tuning;
