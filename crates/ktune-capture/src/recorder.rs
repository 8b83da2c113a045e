//! Times each launch, and chooses the one of each kernel that is saved with its data.
//!
//! The first launches often see little or empty data, and a launch that changes nothing could not tell a wrong variant
//! from a right one. But saving costs a copy of all its buffers. So a launch is looked at only while none of the first
//! few has changed its data, and then each time that their number or their size has grown fourfold.

use std::collections::HashMap;
use std::fs::{self, DirBuilder};
use std::hash::Hash;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use crate::{Argument, Facts, Kernel, Saved};

const MAX_LAUNCH_BYTES: usize = 1 << 30;
const MAX_CAPTURED_BYTES: usize = 4 << 30;
const MAX_IDLE_LAUNCHES: u64 = 16;

pub const UNWRITTEN: &str = "its data could not be written; is the temporary folder full?";

/// A launch that is about to run, on a device that has finished all earlier work.
pub trait Launch {
    /// Called once for each kernel. Gives it with its sources, by the names of their files.
    fn introduce(&mut self) -> (Kernel, Vec<(&'static str, String)>);

    fn threads(&self) -> f64;

    /// The values that may be the same in every launch.
    fn values(&self) -> Vec<Vec<u8>>;

    /// The error says why it cannot be saved.
    fn describe(&self) -> Result<Saved, String>;

    /// The present bytes of a value or a buffer.
    fn read(&self, argument: usize) -> Option<Vec<u8>>;

    /// Waits for it. Gives its seconds on the device, or `None` if it failed.
    fn run(&mut self) -> Option<f64>;
}

pub struct Recorder<Key> {
    folder: PathBuf,
    prefix: &'static str,
    kernels: HashMap<Key, Observed>,
    saved_bytes: usize,
}

struct Observed {
    folder: PathBuf,
    process: u32,
    facts: Facts,
    saved_bytes: usize,
    /// Of the largest launch that was looked at, and of the one that was saved if it changed its data.
    most_threads: f64,
    saved_threads: f64,
    first_values: Vec<Vec<u8>>,
}

/// A launch with the bytes that its arguments had before it ran.
struct Snapshot {
    saved: Saved,
    contents: Vec<Vec<u8>>,
    bytes: usize,
}

impl<Key: Eq + Hash> Recorder<Key> {
    /// `None` unless this environment variable names a folder.
    pub fn from_environment(variable: &'static str) -> Option<Self> {
        std::env::var_os(variable)
            .filter(|folder| !folder.is_empty())
            .map(|folder| Self::new(folder.into(), variable))
    }

    fn new(folder: PathBuf, prefix: &'static str) -> Self {
        Recorder { folder, prefix, kernels: HashMap::new(), saved_bytes: 0 }
    }

    /// Runs the launch. `key` tells kernels and devices apart.
    pub fn observe(&mut self, key: Key, launch: &mut impl Launch) {
        let (count, values, threads) = (self.kernels.len(), launch.values(), launch.threads());
        let seen = self.kernels.entry(key).or_insert_with(|| {
            Observed::new(
                self.folder.join(format!("{}-{}-{count}", self.prefix, std::process::id())),
                launch,
                &values,
            )
        });
        seen.facts.constant.retain(|&index| values.get(index) == seen.first_values.get(index));
        seen.facts.launches += 1;
        let launches = seen.facts.launches;
        let is_fourfold = launches.is_power_of_two() && launches.ilog2().is_multiple_of(2);
        let is_due = threads > 0.0
            && (seen.saved_threads == 0.0 && launches <= MAX_IDLE_LAUNCHES
                || is_fourfold && 2.0 * threads > seen.saved_threads
                || threads >= 4.0 * seen.most_threads);
        let room = MAX_LAUNCH_BYTES.min(MAX_CAPTURED_BYTES - (self.saved_bytes - seen.saved_bytes));
        let snapshot = is_due.then(|| Snapshot::take(launch, room));
        let seconds = launch.run();
        // The first launch meets cold caches and may be compiled, so the second stands for both.
        let own = seconds.unwrap_or(0.0);
        seen.facts.seconds = if launches == 2 { 2.0 * own } else { seen.facts.seconds + own };
        if let Some(snapshot) = snapshot {
            let snapshot = seconds.ok_or_else(|| "the driver refused its launch".into()).and(snapshot);
            let is_telling = snapshot.as_ref().is_ok_and(|snapshot| snapshot.has_changed(launch));
            if is_telling || seen.facts.saved.is_err() {
                let bytes = snapshot.as_ref().map_or(0, |snapshot| snapshot.bytes);
                self.saved_bytes = self.saved_bytes - std::mem::replace(&mut seen.saved_bytes, bytes) + bytes;
                seen.facts.saved = snapshot.and_then(|snapshot| seen.keep(snapshot));
                seen.saved_threads = if is_telling { threads } else { 0.0 };
            }
            seen.most_threads = seen.most_threads.max(threads);
        }
        // A program may end without its exit handlers.
        if is_due || is_fourfold {
            _ = seen.facts.write(&seen.folder);
        }
    }

    /// Writes the final counts.
    pub fn finish(&self) {
        let own = self.kernels.values().filter(|seen| seen.process == std::process::id());
        own.for_each(|seen| drop(seen.facts.write(&seen.folder)));
    }
}

impl Observed {
    fn new(folder: PathBuf, launch: &mut impl Launch, values: &[Vec<u8>]) -> Self {
        let (kernel, sources) = launch.introduce();
        // If the disk is full, saving a launch fails too, and says so.
        _ = DirBuilder::new().mode(0o700).create(&folder);
        sources.into_iter().for_each(|(name, text)| drop(fs::write(folder.join(name), text)));
        let (constant, saved) = ((0..values.len()).collect(), Err("its launches are empty".into()));
        Observed {
            folder,
            process: std::process::id(),
            facts: Facts { kernel, launches: 0, seconds: 0.0, constant, saved },
            saved_bytes: 0,
            most_threads: 0.0,
            saved_threads: 0.0,
            first_values: values.into(),
        }
    }

    fn keep(&self, snapshot: Snapshot) -> Result<Saved, String> {
        let mut files = snapshot.contents.iter().enumerate();
        let written =
            files.try_for_each(|(index, bytes)| fs::write(self.folder.join(index.to_string()), bytes));
        written.map(|()| snapshot.saved).map_err(|_| UNWRITTEN.into())
    }
}

impl Snapshot {
    fn take(launch: &impl Launch, room: usize) -> Result<Self, String> {
        let saved = launch.describe()?;
        let bytes = saved
            .arguments
            .iter()
            .map(|it| if let Argument::Buffer { bytes, .. } = it { *bytes } else { 0 })
            .sum();
        if bytes > room {
            return Err("its data passes the limit of 1 GiB a launch, or 4 GiB in all".into());
        }
        let read = |(index, argument): (usize, &Argument)| match argument {
            Argument::Local { .. } => Some(Vec::new()),
            _ => launch.read(index),
        };
        let contents: Option<_> = saved.arguments.iter().enumerate().map(read).collect();
        Ok(Snapshot { contents: contents.ok_or("a buffer is closed to the host")?, saved, bytes })
    }

    fn has_changed(&self, launch: &impl Launch) -> bool {
        let mut buffers = (0..self.contents.len())
            .filter(|&it| matches!(self.saved.arguments[it], Argument::Buffer { .. }));
        buffers.any(|index| launch.read(index).is_some_and(|after| after != self.contents[index]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Origin;

    /// Adds `step` to its one byte.
    struct Add {
        byte: u8,
        step: u8,
    }

    impl Launch for Add {
        fn introduce(&mut self) -> (Kernel, Vec<(&'static str, String)>) {
            let origin = Origin::Application { options: String::new(), directory: PathBuf::new() };
            let [name, source_name, device, platform] = ["add"; 4].map(String::from);
            (
                Kernel { name, source_name, api: ktune_model::Api::OpenCl, device, platform, origin },
                Vec::new(),
            )
        }

        fn threads(&self) -> f64 {
            1.0
        }

        fn values(&self) -> Vec<Vec<u8>> {
            vec![vec![self.step], vec![9]]
        }

        fn describe(&self) -> Result<Saved, String> {
            let arguments = vec![Argument::Buffer { bytes: 1, page_offset: 0 }];
            Ok(Saved { global: vec![1], local: vec![1], shared_bytes: 0, is_aliased: false, arguments })
        }

        fn read(&self, _: usize) -> Option<Vec<u8>> {
            Some(vec![self.byte])
        }

        fn run(&mut self) -> Option<f64> {
            self.byte += self.step;
            Some(1.0)
        }
    }

    #[test]
    fn the_saved_launch_is_one_that_changed_its_data() {
        let folder = tempfile::tempdir().unwrap();
        let mut recorder = Recorder::new(folder.path().into(), "test");
        for (byte, step) in [(1, 0), (2, 0), (3, 5), (4, 0), (5, 0)] {
            recorder.observe((), &mut Add { byte, step });
        }
        recorder.finish();
        let kernel = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        let facts = Facts::read(&kernel).unwrap();
        assert_eq!((facts.launches, facts.seconds, facts.constant), (5, 5.0, vec![1]));
        assert_eq!(fs::read(kernel.join("0")).unwrap(), [3]);
    }
}
