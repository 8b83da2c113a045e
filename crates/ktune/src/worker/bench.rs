//! A worker's device and buffers: capturing the reference's output, checking, and timing.
//!
//! Beside each buffer the device holds its initial and its expected image, so that resetting and
//! the usual comparison cost no transfer and no time on the cores that are compiling. The expected
//! image is the latest that passed; tolerances apply only to the reference's, on the host.

use super::protocol::{Captured, Failure, Reply, Setup, Stop};
use super::{guard, poison};
use ktune_core::data::{Deviation, Expected, Fill, Number, Tolerance, npy};
use ktune_core::spec::Role;
use ktune_core::variant::{Argument, Buffer, Plan};
use ktune_device::{self as device, BufferId, Device, ProgramId};
use ktune_model::Status;
use std::path::{Path, PathBuf};
use std::{collections::HashMap, fs};

type Result<T> = std::result::Result<T, Stop>;
type Notify<'a> = &'a mut dyn FnMut(Reply);

/// Copying one of these to the other empties the caches.
const FLUSH: (BufferId, BufferId) = (0, 1);

/// A sample up to this size gets buffers of its own. A larger one displaces the timed problem's.
const MAX_SPARE_BYTES: usize = 32 << 20;

struct Images {
    working: BufferId,
    initial: BufferId,
    expected: BufferId,
}

fn images(index: usize) -> Images {
    Images { working: 3 * index + 2, initial: 3 * index + 3, expected: 3 * index + 4 }
}

pub struct Bench {
    pub device: Box<dyn Device>,
    directory: PathBuf,
    cold_cache: bool,
    /// What is on the device, by the spec's argument.
    uploaded: HashMap<usize, Buffer>,
    expected: HashMap<usize, Expected>,
    /// The latest download.
    image: Vec<u8>,
}

impl Bench {
    pub fn new(setup: &Setup) -> Result<Self> {
        let mut device = device::open(&setup.device)?;
        let cold_cache = setup.cold_cache && !setup.only_builds;
        if cold_cache {
            // NVIDIA's OpenCL reports its first-level caches, hence the least size.
            let bytes = setup.device.cache_size.clamp(64 << 20, 256 << 20).min(setup.device.max_alloc_size);
            let bytes = vec![1; bytes as usize / device::BUFFER_GRANULE * device::BUFFER_GRANULE];
            device.upload(FLUSH.0, &bytes)?;
            device.upload(FLUSH.1, &bytes)?;
        }
        let (uploaded, expected, directory) = (HashMap::new(), HashMap::new(), setup.directory.clone());
        Ok(Self { device, directory, cold_cache, uploaded, expected, image: Vec::new() })
    }

    pub fn time(&mut self, id: ProgramId, plan: &Plan, count: usize, notify: Notify) -> Result<Vec<f64>> {
        // A kernel that works in place must not be timed on its own results.
        let is_reread = |buffer: &Buffer| buffer.role != Role::Input && buffer.fill != Fill::Poison;
        let mut copies = resets(plan, is_reread);
        copies.extend(self.cold_cache.then_some(FLUSH));
        self.run(id, plan, &copies, count, notify)
    }

    pub fn check(&mut self, id: ProgramId, plan: &Plan, notify: Notify) -> Result<Vec<f64>> {
        let times = self.run(id, plan, &resets(plan, |_| true), 1, notify)?;
        let (mut wrong, mut deviation) = (None, Deviation::default());
        for (index, buffer) in buffers(plan) {
            let Images { working, initial, expected } = images(index);
            if buffer.role == Role::Output {
                self.load_expected(index, buffer)?;
            }
            if self.device.equal(working, if buffer.role == Role::Output { expected } else { initial })? {
                continue;
            }
            self.download(index, buffer)?;
            let fault = match buffer.role {
                Role::Input => Some((self.changed_input(index, buffer)?, Deviation::GROSS)),
                Role::Output => {
                    let (expected, actual) = (&self.expected[&index], &self.image[guard::inside(buffer)]);
                    expected.difference(&buffer.name, actual).map(|why| (why, expected.deviation(actual)))
                }
                Role::Scratch => None,
            };
            if let Some((reason, by)) = fault {
                (wrong, deviation) = (wrong.or(Some(reason)), deviation.worse(by));
            }
            if wrong.is_none() && buffer.role == Role::Output {
                // Variants tend to round alike, so the next may match this one without a download.
                let run = device::Run {
                    program: id,
                    copies: &[(working, expected)],
                    launches: &[],
                    repetitions: 1,
                };
                self.device.run(&run, &mut || {})?;
            }
        }
        let failure = |reason| Failure { deviation: Some(deviation), ..Failure::new(Status::Wrong, reason) };
        wrong.map_or(Ok(times), |reason| Err(Stop::Failed(failure(reason))))
    }

    pub fn sample(&mut self, id: ProgramId, plan: &Plan, notify: Notify) -> Result<Vec<Vec<u8>>> {
        let bytes: usize = buffers(plan).map(|(_, buffer)| buffer.bytes).sum();
        let first = if bytes <= MAX_SPARE_BYTES { plan.buffers.len() } else { 0 };
        let plan = &shifted(plan, first);
        self.run(id, plan, &resets(plan, |_| true), 1, notify)?;
        let mut outputs = vec![Vec::new(); plan.buffers.len()];
        for (index, buffer) in buffers(plan) {
            let Images { working, initial, .. } = images(index);
            if buffer.role == Role::Input && self.device.equal(working, initial)? {
                continue;
            }
            self.download(index, buffer)?;
            match buffer.role {
                Role::Input => return Err(Stop::failed(Status::Wrong, self.changed_input(index, buffer)?)),
                Role::Output => outputs[index] = self.image[guard::inside(buffer)].to_vec(),
                Role::Scratch => {}
            }
        }
        Ok(outputs.split_off(first))
    }

    pub fn capture(&mut self, id: ProgramId, plan: &Plan, notify: Notify) -> Result<Captured> {
        let mut outputs = self.outputs(id, plan, notify)?;
        let suspects = buffers(plan).filter(|(index, buffer)| {
            is_captured(buffer) && poison::may_have_spread(buffer, &outputs[index])
        });
        let mut zeroed: Vec<usize> = suspects.map(|(index, _)| index).collect();
        if !zeroed.is_empty() {
            let again = self.outputs(id, &with_zeros(plan, &zeroed), notify)?;
            zeroed = buffers(plan)
                .filter(|(index, buffer)| {
                    zeroed.contains(index) && poison::was_read(buffer, &outputs[index], &again[index])
                })
                .map(|(index, _)| index)
                .collect();
        }
        let plan = &with_zeros(plan, &zeroed);
        if !zeroed.is_empty() {
            outputs = self.outputs(id, plan, notify)?;
        }
        let (mut is_telling, mut has_nans, mut warnings) = (false, false, Vec::new());
        for (index, buffer) in buffers(plan).filter(|(_, buffer)| is_captured(buffer)) {
            let (output, name) = (&outputs[&index], &buffer.name);
            let (nans, total) = (poison::nans(buffer, output), buffer.values());
            self.upload(index, buffer)?;
            self.device.download(images(index).initial, &mut self.image)?;
            let is_changed = *output != self.image[guard::inside(buffer)];
            is_telling |= nans < total && is_changed;
            has_nans |= nans > 0;
            if zeroed.contains(&index) {
                warnings.push(format!("the kernel reads `{name}`, which has no fill, so it starts as zeros"));
            }
            if nans > 0 {
                warnings.push(format!(
                    "the reference leaves {nans} of {total} values of `{name}` unwritten or NaN"
                ));
            } else if !is_changed {
                warnings.push(format!(
                    "the reference leaves `{name}` as it was, so a variant that skips it passes; see its `fill`"
                ));
            } else if total > 1 && output.iter().all(|&byte| byte == 0) {
                warnings.push(format!(
                    "the reference's `{name}` is all zeros, which is a weak check; see its inputs"
                ));
            }
            fs::write(expected_path(&self.directory, index), output)
                .map_err(|error| Stop::Fatal(format!("{}: {error}", crate::scratch::no_room())))?;
        }
        if !is_telling && buffers(plan).all(|(_, buffer)| buffer.expect.is_none()) {
            let reason =
                "its outputs are unchanged or all NaN, so any variant would pass; check `output` and `fill`";
            return Err(Stop::failed(Status::Wrong, reason));
        }
        Ok(Captured { zeroed, warnings, has_nans })
    }

    /// Runs once on fresh buffers.
    fn outputs(&mut self, id: ProgramId, plan: &Plan, notify: Notify) -> Result<HashMap<usize, Vec<u8>>> {
        self.run(id, plan, &resets(plan, |_| true), 1, notify)?;
        let mut outputs = HashMap::new();
        for (index, buffer) in buffers(plan).filter(|(_, buffer)| is_captured(buffer)) {
            self.download(index, buffer)?;
            outputs.insert(index, self.image[guard::inside(buffer)].to_vec());
        }
        Ok(outputs)
    }

    fn run(
        &mut self,
        program: ProgramId,
        plan: &Plan,
        copies: &[(BufferId, BufferId)],
        repetitions: usize,
        notify: Notify,
    ) -> Result<Vec<f64>> {
        buffers(plan).try_for_each(|(index, buffer)| self.upload(index, buffer))?;
        let run = device::Run { program, copies, launches: &launches(plan), repetitions };
        let times = self.device.run(&run, &mut || notify(Reply::Started))?;
        notify(Reply::Ended);
        Ok(times)
    }

    fn upload(&mut self, index: usize, buffer: &Buffer) -> Result<()> {
        if self.uploaded.get(&index) == Some(buffer) {
            return Ok(());
        }
        self.uploaded.remove(&index);
        let mut image = guard::image(buffer, index);
        let inside = &mut image[guard::inside(buffer)];
        match &buffer.fill {
            Fill::File(path) => read_array(path, buffer, inside)?,
            fill => fill.write_seeded(&buffer.name, buffer.seed, &buffer.element, inside),
        }
        for id in [images(index).initial, images(index).working] {
            self.device.upload(id, &image).map_err(|error| no_room(buffer, error))?;
        }
        self.uploaded.insert(index, buffer.clone());
        Ok(())
    }

    fn load_expected(&mut self, index: usize, buffer: &Buffer) -> Result<()> {
        if self.expected.contains_key(&index) {
            return Ok(());
        }
        let mut bytes = vec![0; buffer.bytes];
        match &buffer.expect {
            Some(path) => read_array(path, buffer, &mut bytes)?,
            None => bytes = read(&expected_path(&self.directory, index))?,
        }
        if bytes.len() != buffer.bytes {
            return Err(Stop::Fatal(format!("the reference's `{}` was not saved whole", buffer.name)));
        }
        let mut image = guard::image(buffer, index);
        image[guard::inside(buffer)].copy_from_slice(&bytes);
        self.device.upload(images(index).expected, &image).map_err(|error| no_room(buffer, error))?;
        self.expected.insert(index, Expected::new(bytes, &buffer.element, buffer.tolerance));
        Ok(())
    }

    /// Fetches a buffer into `self.image`, and checks its guards.
    fn download(&mut self, index: usize, buffer: &Buffer) -> Result<()> {
        self.device.download(images(index).working, &mut self.image)?;
        guard::breach(buffer, index, &self.image)
            .map_or(Ok(()), |reason| Err(Stop::failed(Status::OutOfBounds, reason)))
    }

    fn changed_input(&mut self, index: usize, buffer: &Buffer) -> Result<String> {
        let mut initial = Vec::new();
        self.device.download(images(index).initial, &mut initial)?;
        let (inside, exact) =
            (guard::inside(buffer), Tolerance { rtol: Some(0.0), atol: Some(0.0), covers_integers: true });
        let initial = Expected::new(initial[inside.clone()].to_vec(), &buffer.element, exact);
        let difference = initial.difference(&buffer.name, &self.image[inside]);
        Ok(format!(
            "it changed the input `{}`, which is marked neither `output` nor `scratch`{}",
            buffer.name,
            difference.map_or(String::new(), |difference| format!(": {difference}"))
        ))
    }
}

/// Where the reference's output for the spec's argument `index` is kept.
pub fn expected_path(directory: &Path, index: usize) -> PathBuf {
    directory.join(format!("expected-{index}"))
}

pub fn with_zeros(plan: &Plan, zeroed: &[usize]) -> Plan {
    let mut plan = plan.clone();
    for &index in zeroed {
        plan.buffers[index].iter_mut().for_each(|buffer| buffer.fill = Fill::Constant(Number::Integer(0)));
    }
    plan
}

/// The plan with its buffers numbered from `first`.
fn shifted(plan: &Plan, first: usize) -> Plan {
    let mut plan = plan.clone();
    plan.buffers.splice(..0, vec![None; first]);
    for argument in plan.steps.iter_mut().flat_map(|step| &mut step.arguments) {
        if let Argument::Buffer(index) | Argument::Image { buffer: index, .. } = argument {
            *index += first;
        }
    }
    plan
}

/// Whether running the reference is what gives its right contents.
pub fn is_captured(buffer: &Buffer) -> bool {
    buffer.role == Role::Output && buffer.expect.is_none()
}

fn buffers(plan: &Plan) -> impl Iterator<Item = (usize, &Buffer)> {
    plan.buffers.iter().enumerate().filter_map(|(index, buffer)| Some((index, buffer.as_ref()?)))
}

fn resets(plan: &Plan, is_wanted: fn(&Buffer) -> bool) -> Vec<(BufferId, BufferId)> {
    let wanted = buffers(plan).filter(|(_, buffer)| is_wanted(buffer));
    wanted.map(|(index, _)| (images(index).initial, images(index).working)).collect()
}

fn launches(plan: &Plan) -> Vec<device::Launch> {
    let start = |index: usize| plan.buffers[index].as_ref().map_or(0, |buffer| guard::inside(buffer).start);
    let argument = |argument: &Argument| match *argument {
        Argument::Buffer(index) => device::Argument::Buffer {
            id: images(index).working,
            offset: start(index),
            bytes: plan.buffers[index].as_ref().map_or(0, |buffer| buffer.bytes),
        },
        Argument::Image { buffer, ref size, channel_order, data_type } => {
            device::Argument::Image(device::Image {
                id: images(buffer).working,
                offset: start(buffer),
                size: size.clone(),
                texel_bytes: plan.buffers[buffer].as_ref().map_or(0, |buffer| buffer.element.bytes),
                channel_order,
                data_type,
            })
        }
        Argument::Sampler(flags) => device::Argument::Sampler(flags),
        Argument::Local(bytes) => device::Argument::Local(bytes),
        Argument::Value(ref bytes) => device::Argument::Value(bytes.clone()),
    };
    let launches = plan.steps.iter().map(|step| device::Launch {
        kernel: step.kernel,
        global: step.global.clone(),
        local: step.local.clone(),
        shared_bytes: step.shared_bytes,
        arguments: step.arguments.iter().map(argument).collect(),
    });
    launches.collect()
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| Stop::Fatal(format!("cannot read {}: {error}", path.display())))
}

pub fn read_array(path: &Path, buffer: &Buffer, into: &mut [u8]) -> Result<()> {
    let written = npy::Array::new(&read(path)?).and_then(|array| array.write(&buffer.element, into));
    written.map_err(|why| Stop::Fatal(format!("cannot use {} for `{}`: {why}", path.display(), buffer.name)))
}

fn no_room(buffer: &Buffer, error: device::Error) -> Stop {
    let help = "checking needs room for three copies of each buffer, so try a smaller --size";
    Stop::Fatal(format!("cannot put `{}` on the device: {error}; {help}", buffer.name))
}
