//! Printing for whoever is still listening. The standard macros panic when a pipe is closed.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes to standard output. `| head` is not a failure.
pub fn print(text: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(text).and_then(|()| output.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Prints a line to standard error.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{message}");
}
