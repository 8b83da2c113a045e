//! The devices that code can be made for. A new one is a row of [`Target::OPENCL`].

/// What the passes and the printers must know about the compiler that will read the output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// As `cuda2cl --target` takes it.
    pub name: &'static str,
    pub ptx: Ptx,
    /// The drivers whose faults must be avoided. `quirks` has a folder for each.
    pub faulty_drivers: &'static [Driver],
}

/// Whether the target takes inline PTX. With it, warps are the hardware's own, and threads may reach different
/// barriers. Without it, both are emulated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ptx {
    Yes,
    No,
    /// The output has both forms, and the driver's preprocessor chooses by this macro.
    WhereDefined(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Driver {
    IntelCpu,
    Pocl,
    /// PoCL without the environment variables that kport's runtime sets.
    UnconfiguredPocl,
}

impl Target {
    /// One file for every driver.
    pub const ANY: Target = Target {
        name: "any",
        ptx: Ptx::WhereDefined("__NV_CL_C_VERSION"),
        faulty_drivers: &[Driver::IntelCpu, Driver::Pocl, Driver::UnconfiguredPocl],
    };

    /// The same, for kernels that kport's runtime launches.
    pub const RUNTIME: Target = Target { faulty_drivers: &[Driver::IntelCpu, Driver::Pocl], ..Target::ANY };

    pub const NVIDIA: Target = Target { name: "nvidia", ptx: Ptx::Yes, faulty_drivers: &[] };

    /// The targets that take OpenCL C.
    pub const OPENCL: [Target; 6] = [
        Target::ANY,
        Target::NVIDIA,
        Target { name: "amd", ptx: Ptx::No, faulty_drivers: &[] },
        Target { name: "intel-gpu", ptx: Ptx::No, faulty_drivers: &[] },
        Target { name: "intel-cpu", ptx: Ptx::No, faulty_drivers: &[Driver::IntelCpu] },
        Target { name: "pocl", ptx: Ptx::No, faulty_drivers: &[Driver::Pocl, Driver::UnconfiguredPocl] },
    ];

    /// nvcc and NVRTC.
    pub const CUDA: Target = Target { name: "cuda", ptx: Ptx::Yes, faulty_drivers: &[] };

    pub fn named(name: &str) -> Option<Target> {
        Self::OPENCL.into_iter().find(|target| target.name == name)
    }

    pub fn avoids(&self, driver: Driver) -> bool {
        self.faulty_drivers.contains(&driver)
    }

    /// Whether the output is for one driver alone, so that nothing is left for its preprocessor to choose.
    pub fn is_one_driver(&self) -> bool {
        !matches!(self.ptx, Ptx::WhereDefined(_))
    }
}
