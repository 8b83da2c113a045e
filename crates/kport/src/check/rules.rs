//! The rules, whose names appear in every report.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Rule {
    pub name: &'static str,
    pub summary: &'static str,
}

macro_rules! rules {
    ($($constant:ident $name:literal $summary:literal)*) => {
        $(pub const $constant: Rule = Rule { name: $name, summary: $summary };)*
        pub const ALL: &[Rule] = &[$($constant),*];
    };
}

rules! {
    VERSION "version" "A kernel needs a newer OpenCL C, or a feature that 3.0 made optional"
    EXTENSION "extension" "A kernel needs an extension"
    MISSING_PRAGMA "missing-pragma" "An extension is used and not enabled"
    LOCAL_MEMORY "local-memory" "A kernel declares more local memory than the target has"
    WORK_GROUP_SIZE "work-group-size" "A kernel requires a larger work-group than the target allows"
    DIVERGENT_BARRIER "divergent-barrier" "Some work-items may skip a barrier"
    LOCKSTEP "lock-step" "Work-items pass values with no barrier, relying on warp lock-step"
    NVIDIA_ONLY "nvidia-only" "Only NVIDIA's compiler accepts this"
    NONSTANDARD "nonstandard" "OpenCL C forbids this, though a compiler may accept it"
    INVALID "invalid" "The code does not compile"
    UNTRANSLATABLE "untranslatable" "kport cannot read or translate this"
    BUILD "build" "kport cc cannot build this"
    EMULATED "emulated" "A CUDA kernel needs emulation on devices other than NVIDIA's"
    HOST_TOO_NEW "host-too-new" "A host call is newer than the target's OpenCL"
    HOST_DEPRECATED "host-deprecated" "A host call is deprecated in the target's OpenCL"
}
