//! The thread that runs one queue's host steps, in their order. It exists only while it has work.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::error::{Error, Result};

/// How long the thread waits for another step before it ends.
const PATIENCE: Duration = Duration::from_millis(2);

type Step = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub struct HostSteps {
    state: Mutex<State>,
    added: Condvar,
}

#[derive(Default)]
struct State {
    pending: VecDeque<Step>,
    has_thread: bool,
}

impl HostSteps {
    pub fn add(self: &Arc<Self>, step: Step) -> Result {
        let mut state = self.state.lock();
        if !state.has_thread {
            // The size of a C program's threads, since its functions run there.
            let (builder, steps) = (std::thread::Builder::new().stack_size(8 << 20), self.clone());
            builder.spawn(move || steps.work()).map_err(|_| Error::MemoryAllocation)?;
            state.has_thread = true;
        }
        state.pending.push_back(step);
        self.added.notify_one();
        Ok(())
    }

    fn work(&self) {
        loop {
            let mut state = self.state.lock();
            self.added.wait_while_for(&mut state, |state| state.pending.is_empty(), PATIENCE);
            let Some(step) = state.pending.pop_front() else { return state.has_thread = false };
            drop(state);
            step();
        }
    }
}
