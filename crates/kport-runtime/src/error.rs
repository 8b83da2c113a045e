//! CUDA's error codes and device attributes, from the tables that the C headers include too.

use std::collections::BTreeSet;
use std::ffi::CStr;

use parking_lot::Mutex;

include!(concat!(env!("OUT_DIR"), "/tables.rs"));

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub fn from_code(code: i32) -> Option<Self> {
        Self::TABLE.iter().map(|row| row.0).find(|error| *error as i32 == code)
    }

    /// Whether it comes of a kernel's fault, which every later call reports too.
    pub fn is_sticky(self) -> bool {
        use Error::*;
        matches!(
            self,
            IllegalAddress
                | LaunchTimeout
                | Assert
                | HardwareStackError
                | IllegalInstruction
                | MisalignedAddress
                | InvalidAddressSpace
                | InvalidPc
                | LaunchFailure
                | ECCUncorrectable
        )
    }

    /// For a failure where CUDA would have none. It says why on standard error, since many programs check no status.
    pub fn because(self, why: impl Into<String>) -> Self {
        warn(why);
        self
    }
}

impl Attribute {
    pub fn from_code(code: i32) -> Option<Self> {
        Self::TABLE.iter().map(|row| row.0).find(|attribute| *attribute as i32 == code)
    }
}

/// Each text is printed once.
pub fn warn(text: impl Into<String>) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let text = text.into();
    if SAID.lock().insert(text.clone()) {
        kport_text::note(format_args!("kport: {text}"));
    }
}

pub fn require(holds: bool, otherwise: Error) -> Result {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// For a condition on a call's arguments.
pub fn valid(holds: bool) -> Result {
    require(holds, Error::InvalidValue)
}
