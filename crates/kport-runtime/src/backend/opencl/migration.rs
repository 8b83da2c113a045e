//! Memory that both sides use, on coarse-grained SVM, where the host may use a block only while it is mapped.
//!
//! A block goes to the device when a command needs it. It comes back when the program has waited for all the commands
//! that use it. On a device that shares the host's memory, both sides work on the very same pages, and that is all.
//!
//! A discrete device has a copy of its own, and moving a block overwrites the other side's whole copy. So the two sides
//! must take turns:
//!
//! - While the device has a block, its pages are protected. A thread that touches them anyway stops in a signal
//!   handler, which waits for the block's users and brings it back.
//! - A host step, such as a stream's callback, cannot wait like that, since later users are queued behind it. Instead it
//!   is ordered against all commands that use such blocks, in any queue: it waits for the earlier ones, and the later
//!   ones wait for it. It may then take any block at once. When it ends, the blocks that still have users go back.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock, Weak};

use opencl3::event::{CL_COMPLETE, Event};
use parking_lot::Mutex;

use super::blocks::Block;
use super::context::Driver;
use super::queue::Line;
use crate::backend::Address;
use crate::error::Result;

/// Those of the discrete devices, for the signal handler.
static WATCHED: Mutex<Vec<Weak<Migration>>> = Mutex::new(Vec::new());
static EARLIER_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();

thread_local!(static IS_IN_STEP: Cell<bool> = const { Cell::new(false) });

pub struct Migration {
    is_discrete: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The blocks that have been given to commands, by their addresses.
    lent: BTreeMap<Address, Loan>,
    /// What ends each host step that has not ended.
    gates: Vec<Arc<Event>>,
    running_steps: usize,
}

struct Loan {
    block: Weak<Block>,
    /// Each queue that uses it, with the position of its last command that does.
    users: Vec<(Arc<Line>, u64)>,
}

impl State {
    fn drop_open_gates(&mut self) {
        self.gates.retain(|gate| gate.command_execution_status().is_ok_and(|status| status.0 != CL_COMPLETE));
    }

    fn drop_finished_users(&mut self) {
        for loan in self.lent.values_mut() {
            loan.users.retain(|(line, position)| !line.progress.has_finished(*position));
        }
    }
}

impl Migration {
    pub fn new(driver: Arc<Driver>) -> Arc<Self> {
        let migration =
            Arc::new(Migration { is_discrete: driver.device.is_discrete, state: Mutex::default() });
        WATCHED.lock().extend(migration.is_discrete.then(|| Arc::downgrade(&migration)));
        migration
    }

    /// The command that is being submitted to `line` uses the block.
    pub fn lend(&self, block: &Arc<Block>, line: &Arc<Line>) -> Result {
        let mut state = self.state.lock();
        state.drop_open_gates();
        state.gates.iter().try_for_each(|gate| line.hold_until(gate))?;
        let loan =
            state.lent.entry(block.start).or_insert_with(|| Loan { block: Weak::new(), users: Vec::new() });
        loan.block = Arc::downgrade(block);
        loan.users
            .retain(|(user, position)| !Arc::ptr_eq(user, line) && !user.progress.has_finished(*position));
        loan.users.push((line.clone(), line.progress.submitted()));
        if state.running_steps == 0 { self.send(block) } else { Ok(()) }
    }

    fn send(&self, block: &Block) -> Result {
        if !block.is_mapped.load(Relaxed) {
            return Ok(());
        }
        if !self.is_discrete {
            return block.unmap();
        }
        EARLIER_HANDLER.get_or_init(install_handler);
        // No other thread's store may slip in after the driver has read that page.
        block.protect(libc::PROT_READ);
        let outcome = block.unmap();
        block.protect(libc::PROT_NONE);
        outcome
    }

    fn bring_back(&self, block: &Block) -> Result {
        if block.is_mapped.load(Relaxed) {
            return Ok(());
        }
        if self.is_discrete {
            block.protect(libc::PROT_READ | libc::PROT_WRITE);
        }
        block.map()
    }

    pub fn bring_back_unused(&self) -> Result {
        let mut state = self.state.lock();
        state.drop_finished_users();
        let mut outcome = Ok(());
        state.lent.retain(|_, loan| {
            if loan.users.is_empty() {
                outcome = outcome.and(loan.block.upgrade().map_or(Ok(()), |block| self.bring_back(&block)));
            }
            !loan.users.is_empty()
        });
        outcome
    }

    /// No block changes sides during `work`.
    pub fn while_still<T>(&self, work: impl FnOnce() -> T) -> T {
        let _state = self.state.lock();
        work()
    }

    pub fn forget_users(&self) {
        self.state.lock().lent.values_mut().for_each(|loan| loan.users.clear());
        _ = self.bring_back_unused();
    }

    /// Orders a host step that is being submitted to `line`, and that ends with `gate`.
    pub fn order_step(&self, line: &Arc<Line>, gate: &Arc<Event>) -> Result {
        if !self.is_discrete {
            return Ok(());
        }
        let mut state = self.state.lock();
        state.drop_finished_users();
        let mut awaited = vec![line];
        for (user, _) in state.lent.values().flat_map(|loan| &loan.users) {
            if !awaited.iter().any(|known| Arc::ptr_eq(known, user)) {
                line.hold_until(&user.marker()?)?;
                awaited.push(user);
            }
        }
        state.drop_open_gates();
        state.gates.push(gate.clone());
        Ok(())
    }

    pub fn run_step(&self, step: impl FnOnce()) {
        if !self.is_discrete {
            return step();
        }
        self.state.lock().running_steps += 1;
        IS_IN_STEP.set(true);
        step();
        IS_IN_STEP.set(false);
        let mut state = self.state.lock();
        state.running_steps -= 1;
        for loan in state.lent.values().filter(|loan| !loan.users.is_empty()) {
            // A failure shows in the commands that follow.
            _ = loan.block.upgrade().map(|block| self.send(&block));
        }
    }

    /// Whether the address is in a block that has been lent. If so, the instruction that touched it may run again.
    fn serve_fault(&self, address: Address) -> bool {
        let mut state = self.state.lock();
        let loan = state.lent.range(..=address).next_back().map(|(_, loan)| loan);
        let Some((block, users)) = loan.and_then(|loan| Some((loan.block.upgrade()?, loan.users.clone())))
        else {
            return false;
        };
        if address - block.start >= block.bytes {
            return false;
        }
        if !IS_IN_STEP.get() {
            parking_lot::MutexGuard::unlocked(&mut state, || {
                users.iter().for_each(|(line, _)| _ = line.finish())
            });
            let Some(loan) = state.lent.get_mut(&block.start) else { return true };
            let was_awaited = |(line, position): &(Arc<Line>, u64)| {
                users.iter().any(|(awaited, until)| Arc::ptr_eq(awaited, line) && until >= position)
            };
            loan.users.retain(|user| !was_awaited(user));
            if !loan.users.is_empty() {
                return true;
            }
        }
        // After a failure the pages are open, and the program learns of it from its next call.
        _ = self.bring_back(&block);
        true
    }
}

fn install_handler() -> libc::sigaction {
    // SAFETY: all zeros are a valid `sigaction`, and the handler has the type that its flag announces.
    unsafe {
        let (mut action, mut earlier): (libc::sigaction, _) = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_fault as *const () as usize, libc::SA_SIGINFO);
        libc::sigaction(libc::SIGSEGV, &action, &mut earlier);
        earlier
    }
}

/// The signal comes from the program's own instruction, so no lock of the runtime's is held by this thread.
extern "C" fn on_fault(number: c_int, fault: *mut libc::siginfo_t, context: *mut c_void) {
    thread_local!(static RETRIED: Cell<Address> = const { Cell::new(0) });
    // SAFETY: the system describes the fault.
    let (address, watched) = (unsafe { (*fault).si_addr() } as Address, WATCHED.lock().clone());
    if watched.iter().filter_map(Weak::upgrade).any(|migration| migration.serve_fault(address)) {
        return RETRIED.set(0);
    }
    // Another thread may have brought the block back just now.
    let (Some(earlier), true) = (EARLIER_HANDLER.get(), RETRIED.replace(address) == address) else { return };
    type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    // SAFETY: the flag says that the earlier handler has this type. Otherwise the instruction runs again, and meets it.
    unsafe {
        match earlier.sa_flags & libc::SA_SIGINFO {
            0 => _ = libc::sigaction(libc::SIGSEGV, earlier, std::ptr::null_mut()),
            _ => std::mem::transmute::<usize, Handler>(earlier.sa_sigaction)(number, fault, context),
        }
    }
}
