//! A worker's main loop.

use super::protocol::{self, Reply, Request, Setup, Stop};
use super::{bench::Bench, member};
use crate::unix;
use ktune_device::{Built, ProgramId, Source};
use ktune_model::Api;
use ktune_runtime::internal::Engine;
use std::{sync::mpsc, thread};

/// Compilers recurse deeply, and a CPU driver may run a kernel on the calling thread.
const STACK_BYTES: usize = 256 << 20;

/// Serves the parent, and ends the process when the parent is gone, whatever the kernel is doing.
pub fn serve() -> anyhow::Result<()> {
    let mut replies = unix::become_worker()?;
    let (sender, requests) = mpsc::channel();
    let stack_bytes = unix::memory_limit().map_or(STACK_BYTES, |limit| STACK_BYTES.min(limit as usize / 32));
    thread::Builder::new().stack_size(stack_bytes).spawn(move || {
        let mut server = Server::default();
        let mut send =
            |reply: Reply| protocol::send(&mut replies, &reply).unwrap_or_else(|_| unix::end_worker());
        let serve = std::panic::AssertUnwindSafe(|| {
            for request in requests {
                let reply = server.answer(request, &mut send).transpose();
                reply.into_iter().for_each(|reply| send(reply.unwrap_or_else(Reply::Stopped)));
            }
        });
        // After a panic the parent must see the end of the process, and not wait for its time limit.
        let _ = std::panic::catch_unwind(serve);
        unix::end_worker()
    })?;
    let mut input = std::io::stdin().lock();
    while protocol::receive(&mut input).is_ok_and(|request| sender.send(request).is_ok()) {}
    unix::end_worker()
}

#[derive(Default)]
struct Server {
    setup: Option<Setup>,
    bench: Option<Bench>,
    engine: Option<Box<dyn Engine>>,
}

impl Server {
    fn answer(&mut self, request: Request, notify: &mut dyn FnMut(Reply)) -> Result<Option<Reply>, Stop> {
        Ok(Some(match request {
            Request::List(api) => Reply::Listing(ktune_device::list(api)),
            Request::Attach(setup) => self.attach(*setup).map(|()| Reply::Done)?,
            Request::Build(id, source) => Reply::Built(self.build(id, &source)?),
            Request::Load(id, source, built) => {
                self.bench()?.device.load(id, &source, &built).map(|()| Reply::Done)?
            }
            Request::Capture(id, plan) => Reply::Captured(self.bench()?.capture(id, &plan, notify)?),
            Request::Check(id, plan) => Reply::Times(self.bench()?.check(id, &plan, notify)?),
            Request::Sample(id, plan) => {
                Reply::Outputs(self.bench()?.sample(id, &plan, notify)?.into_iter().map(Into::into).collect())
            }
            Request::Time(id, plan, count) => Reply::Times(self.bench()?.time(id, &plan, count, notify)?),
            Request::Binary(id) => Reply::Binary(self.bench()?.device.binary(id)?),
            Request::Join(device, bundle, size) => {
                let (engine, shape) = member::join(&device, &bundle, &size).map_err(Stop::Fatal)?;
                self.engine = Some(engine);
                Reply::Joined(shape)
            }
            Request::Chunk(chunk) => {
                let engine = self.engine.as_mut().ok_or_else(Stop::out_of_turn)?;
                member::answer(engine.as_mut(), chunk, notify).map_err(Stop::Fatal)?
            }
            Request::Unload(id) => {
                self.bench.iter_mut().for_each(|bench| bench.device.unload(id));
                return Ok(None);
            }
        }))
    }

    fn attach(&mut self, setup: Setup) -> Result<(), Stop> {
        if setup.only_builds {
            unix::yield_to_others();
        }
        if !setup.only_builds || setup.device.identity.api == Api::OpenCl {
            self.bench = Some(Bench::new(&setup)?);
        }
        self.setup = Some(setup);
        Ok(())
    }

    fn bench(&mut self) -> Result<&mut Bench, Stop> {
        self.bench.as_mut().ok_or_else(Stop::out_of_turn)
    }

    fn build(&mut self, id: ProgramId, source: &Source) -> Result<Built, Stop> {
        let setup = self.setup.as_ref().ok_or_else(Stop::out_of_turn)?;
        if setup.device.identity.api == Api::Native {
            let built = super::native::compile(source)?;
            self.bench.iter_mut().try_for_each(|bench| bench.device.load(id, source, &built))?;
            return Ok(built);
        }
        let Some(Bench { device, .. }) = &mut self.bench else {
            return Ok(ktune_device::compile_cuda(source, &setup.device.identity.architecture)?);
        };
        let mut built = device.build(id, source)?;
        if setup.only_builds {
            // Without a binary the running worker compiles for itself.
            built.binary = device.binary(id).unwrap_or_default();
            device.unload(id);
        }
        Ok(built)
    }
}
