//! kport's preprocessor, and the rendering of its errors.

use std::path::Path;

use kport_syntax::preprocess::{Config, Unit};

pub const WORDS: &str = r##"¶#define ¶#undef ¶#if ¶#ifdef ¶#ifndef ¶#elif ¶#else¶ ¶#endif¶ ¶#include ¶#pragma
    ¶#error ¶#line ¶# # ## ... ( ) () , __VA_ARGS__ __VA_OPT__( defined defined( __has_include( _Pragma(
    _Pragma("once") __LINE__ __FILE__ __COUNTER__ unroll pack push pop once push_macro pop_macro ? : << >> / %
    - ! ~ && || '\377' '' '\x' '\u12' L'a' R"x( )x" "" "\ 0x 0b2 1e+ 1'0 09 <a.h> "macros.h" // \"##;

pub fn run(path: &Path, text: &str) -> bool {
    let work = || {
        let config = Config::default();
        let mut unit = Unit::default();
        unit.preprocess(path, text, &config).map_err(|error| unit.render(&error, false)).is_ok()
    };
    // The limits on nesting assume a stack like the translator's.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(1 << 30).spawn_scoped(scope, work);
        thread.expect("a thread starts").join().expect("a panic ends the process")
    })
}
