//! The runtime's side of `ktune app`: saving launches for it, and launching its winners.

pub mod capture;
pub mod winners;

use kport_module::{Language, Passed, Variants};

use crate::backend::Address;
use crate::error::Result;
use crate::launch::address_in;
use crate::memory;
use crate::module::Kernel;
use crate::session::Session;

/// Whether the program runs under `ktune app`, or with its winners.
pub fn is_asked_for() -> bool {
    capture::is_on() || std::env::var_os("KTUNE_DB").is_some_and(|path| !path.is_empty())
}

/// A kernel's variants on one device.
struct Tunable {
    variants: Variants,
    options: Vec<String>,
    /// Covers the original's code and the device, so that a stale winner is never launched.
    key: String,
}

impl Tunable {
    /// The error says why the kernel has none.
    fn of(session: &Session, kernel: &Kernel) -> std::result::Result<Self, String> {
        let (code, language) = (&kernel.module.code, session.context.language());
        let variants =
            code.variants(kernel.index, language.ok_or("ktune cannot tune programs on its device")?)?;
        let options = match language {
            Some(Language::Cuda) => code.options.for_nvrtc(),
            _ => code.options.for_opencl().iter().map(|option| option.to_string()).collect(),
        };
        let device = session.device.backend.description().identity.id();
        let key = ktune_model::key_of([&device, &options.join(" "), &variants.original, &variants.derived]);
        Ok(Tunable { variants, options, key: format!("k{key}") })
    }
}

/// What each of the original's arguments points to, if it is a pointer.
fn pointers(
    session: &Session,
    kernel: &'static Kernel,
    passed: &[Passed],
    own: &[&[u8]],
) -> Result<Vec<Option<Address>>> {
    let own = kernel
        .code
        .parameters
        .iter()
        .zip(own)
        .map(|(it, value)| Ok(it.is_pointer.then(|| address_in(value))));
    let passed = passed.iter().map(|&passed| match passed {
        Passed::Variable(_) => session.address_of(kernel.module, passed).map(Some),
        _ => Ok(None),
    });
    own.chain(passed).collect()
}

/// Whether two of them lead into one allocation. Also true if that cannot be told.
fn are_aliased(pointers: &[Option<Address>]) -> bool {
    let mut used = Vec::new();
    pointers.iter().flatten().any(|&pointer| {
        let Some(own) = memory::find(pointer) else { return true };
        // Where registered ranges touch, the start of one is also the end of the other.
        let registered =
            memory::find(pointer - 1).filter(|it| matches!(it.origin, memory::Origin::Registered(_)));
        let candidates = [own.start, registered.map_or(own.start, |before| before.start)];
        let is_shared = candidates.iter().any(|start| used.contains(start));
        used.extend(candidates);
        is_shared
    })
}
