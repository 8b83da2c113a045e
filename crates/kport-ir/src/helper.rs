//! The functions of CUDA's prelude that passes add calls to. The front end lowers them with every file.

use serde::{Deserialize, Serialize};

use crate::FunctionId;

#[derive(Clone, Copy)]
pub enum Helper {
    Divide,
    ShiftLeft,
    ShiftLeft64,
    ShiftRight,
    ShiftRight64,
    SignedShiftRight,
    SignedShiftRight64,
    Converge,
    Schedule,
    Arrived,
    AnyThread,
}

/// In the order of `Helper`.
pub const HELPERS: [&str; 11] = [
    "__kp_div",
    "__kp_shl",
    "__kp_shl64",
    "__kp_shr",
    "__kp_shr64",
    "__kp_sar",
    "__kp_sar64",
    "__kp_converge",
    "__kp_schedule",
    "__kp_arrived_scheduled",
    "__kp_any_thread",
];

/// The function for each [`Helper`], in order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Helpers(pub Vec<FunctionId>);

impl Helpers {
    pub fn all(&self) -> impl Iterator<Item = FunctionId> {
        self.0.iter().copied()
    }

    pub fn map(&self, replace: impl FnMut(FunctionId) -> FunctionId) -> Self {
        Helpers(self.all().map(replace).collect())
    }
}

impl std::ops::Index<Helper> for Helpers {
    type Output = FunctionId;

    fn index(&self, helper: Helper) -> &FunctionId {
        &self.0[helper as usize]
    }
}
