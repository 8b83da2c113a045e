//! Expressions: values, conversions, operators and calls.

pub mod assign;
pub mod call;
pub mod cast;
pub mod constant;
pub mod convert;
pub mod expression;
pub mod literal;
pub mod member;
pub mod operator;
pub mod overload;
pub mod printf;
pub mod value;
