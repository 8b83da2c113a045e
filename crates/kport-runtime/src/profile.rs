//! `KPORT_PROFILE=FILE` writes the launches and copies as a trace that Perfetto opens.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::json;

use crate::backend::{Command, Marker};
use crate::device::Device;
use crate::error::{Result, warn};
use crate::stream::{Kind, Stream, Turn};

const OPENING: &str = "{\"traceEvents\":";

static PROFILE: LazyLock<Option<Profile>> = LazyLock::new(|| {
    // The program may change its directory.
    let path = std::path::absolute(std::env::var_os("KPORT_PROFILE")?).ok()?;
    Some(Profile { path, start: Instant::now(), timeline: Mutex::default() })
});

struct Profile {
    path: PathBuf,
    start: Instant,
    timeline: Mutex<Timeline>,
}

#[derive(Default)]
struct Timeline {
    /// Those whose times the device has not been asked for.
    pending: Vec<(Span, [Arc<dyn Marker>; 2])>,
    /// Each with its start and its length, in microseconds.
    timed: Vec<(Span, [f64; 2])>,
    /// Each device has a clock of its own, which its first command ties to the host's.
    origins: BTreeMap<i32, (Arc<dyn Marker>, f64)>,
}

struct Span {
    device: &'static Device,
    /// 0 for the default stream.
    stream: usize,
    category: &'static str,
    name: String,
    bytes: usize,
    /// On the host's clock, in microseconds.
    submitted: f64,
}

pub fn is_on() -> bool {
    PROFILE.is_some()
}

pub fn submit(turn: &mut Turn, command: Command, category: &'static str, name: &str, bytes: usize) -> Result {
    let times = turn.submit(command, is_on())?;
    note(turn.stream(), category, name, bytes, &times);
    Ok(())
}

pub fn note(
    stream: &Stream,
    category: &'static str,
    name: &str,
    bytes: usize,
    times: &Option<[Arc<dyn Marker>; 2]>,
) {
    let (Some(profile), Some(times)) = (&*PROFILE, times) else { return };
    let (device, submitted) = (stream.session.device, profile.start.elapsed().as_secs_f64() * 1e6);
    let stream = if stream.kind == Kind::Default { 0 } else { stream.id };
    profile
        .timeline
        .lock()
        .pending
        .push((Span { device, stream, category, name: name.into(), bytes, submitted }, times.clone()));
}

/// Reads the times of all finished commands. A reset must come after this, since it may end their markers.
pub fn read_times() {
    let Some(profile) = &*PROFILE else { return };
    let timeline = &mut *profile.timeline.lock();
    for (span, [start, end]) in timeline.pending.extract_if(.., |(_, [_, end])| end.is_reached() != Ok(false))
    {
        let (origin, offset) =
            timeline.origins.entry(span.device.ordinal).or_insert((start.clone(), span.submitted));
        if let (Ok(since), Ok(length)) =
            (start.milliseconds_since(&**origin), end.milliseconds_since(&*start))
        {
            timeline.timed.push((span, [(*offset + since * 1e3).max(0.0), length.max(0.0) * 1e3]));
        }
    }
    timeline.origins.clear();
}

pub fn write() {
    let Some(profile) = &*PROFILE else { return };
    read_times();
    let path = profile.path.display();
    if is_other_file(&profile.path) {
        return warn(format!(
            "KPORT_PROFILE={path} exists and is no trace, so it was left untouched; name another file"
        ));
    }
    if let Err(error) =
        File::create(&profile.path).and_then(|file| print(&profile.timeline.lock().timed, file))
    {
        warn(format!("cannot write KPORT_PROFILE={path}: {error}"));
    }
}

fn is_other_file(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(OPENING.len() as u64).read_to_end(&mut start)).is_ok()
        && !start.is_empty()
        && start != OPENING.as_bytes()
}

fn print(spans: &[(Span, [f64; 2])], file: File) -> io::Result<()> {
    let (mut out, mut tracks, mut separator) = (BufWriter::new(file), BTreeMap::new(), "");
    write!(out, "{OPENING} [")?;
    for (span, [start, length]) in spans {
        let (process, count, mut events) = (span.device.ordinal + 1, tracks.len(), Vec::new());
        let track = *tracks.entry((process, span.stream)).or_insert_with(|| {
            let stream = if span.stream == 0 { "default stream".into() } else { format!("stream {count}") };
            let names = [("process_name", span.device.name()), ("thread_name", &stream)];
            events.extend(names.map(|(what, name)| {
                json!({"ph": "M", "name": what, "pid": process, "tid": count + 1, "args": {"name": name}})
            }));
            count + 1
        });
        let details = if span.bytes > 0 { json!({"bytes": span.bytes}) } else { json!({}) };
        events.push(json!({
            "ph": "X", "cat": span.category, "name": span.name, "pid": process, "tid": track, "ts": start,
            "dur": length, "args": details
        }));
        for event in events {
            write!(out, "{}\n{event}", std::mem::replace(&mut separator, ","))?;
        }
    }
    writeln!(out, "\n]}}")?;
    out.flush()
}
