//! `ktune search` and its companions, run as a user runs them, on a real OpenCL driver.

mod app;
mod checks;
mod command_line;
mod derived;
mod files;
mod guesses;
mod harness;
mod kernels;
mod loops;
mod portable;
mod resuming;
mod splitting;
mod templates;
mod trust;
