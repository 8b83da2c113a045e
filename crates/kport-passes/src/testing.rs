//! Makes IR from a few lines of CUDA, for the tests beside each pass.

use std::path::Path;

use kport_front::Lowered;
use kport_syntax::preprocess::{Config, Unit};

/// The file must have one kernel or more.
pub fn lower(source: &str) -> Lowered {
    let config = Config {
        prelude: "#define __cplusplus 201703L\n#include <kport/prelude.h>\n",
        builtin_header: Some(kport_front::headers::find),
        ..Config::default()
    };
    let mut unit = Unit::default();
    let lowered = unit
        .preprocess(Path::new("test.cu"), source, &config)
        .and_then(|()| kport_front::lower(&unit, &kport_syntax::parse::parse(&unit)?, &[]));
    let lowered = lowered.unwrap_or_else(|error| panic!("{}", unit.render(&error, false)));
    assert!(lowered.failures.is_empty(), "{}", unit.render(&lowered.failures[0], false));
    lowered
}

/// The dump of the first kernel after `pass` has run on it. The result must be valid.
pub fn after(source: &str, pass: impl FnOnce(&mut Lowered)) -> String {
    let mut lowered = lower(source);
    pass(&mut lowered);
    assert_eq!(lowered.module.validate(lowered.kernels.iter().copied()), Ok(()));
    lowered.module.dump_function(lowered.kernels[0])
}
