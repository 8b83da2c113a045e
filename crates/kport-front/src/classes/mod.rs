//! Classes: their layout, and how their objects are made, copied and destroyed.

pub mod class;
pub mod construct;
pub mod copy;
pub mod fields;
pub mod implicit_construction;
pub mod in_place;
pub mod initialize;
pub mod lambda;
pub mod lifetime;
pub mod list;
pub mod member_pointer;
pub mod overlay;
