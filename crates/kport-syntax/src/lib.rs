//! Sources, diagnostics, the preprocessor and the parser for device code.
//!
//! Internal to kport: nothing here is a stable API.

pub mod ast;
pub mod budget;
mod diagnostic;
mod lex;
pub mod literal;
pub mod opencl;
pub mod parse;
pub mod preprocess;
mod source;
mod token;

pub use diagnostic::{Diagnostic, Origin, Result};
pub use kport_text::read_source;
pub use lex::lex;
pub use source::{FileId, Sources, Span};
pub use token::{At, Token, TokenKind};
pub use ustr::{Ustr as Symbol, UstrMap as SymbolMap, UstrSet as SymbolSet};
