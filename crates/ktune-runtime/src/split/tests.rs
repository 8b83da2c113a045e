use super::schedule::{Pace, State};
use super::{Engine, Host, Loaded, Shape, SplitKernel};
use crate::format::Cut;
use crate::plan::Setting;
use std::{ops::Range, thread, time::Duration};

const ROWS: usize = 250;

/// Computes `out[i] += in[i - 1] + in[i + 1]` on bytes, from only what it was sent.
struct Fake {
    buffers: [Vec<u8>; 2],
    group_rows: usize,
    reads_left: usize,
}

impl Engine for Fake {
    fn write(&mut self, argument: usize, offset: usize, bytes: &[u8]) -> Result<(), String> {
        self.buffers[argument][offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn launch(&mut self, groups: Range<usize>) -> Result<(), String> {
        let [output, input] = &mut self.buffers;
        for row in groups.start * self.group_rows..ROWS.min(groups.end * self.group_rows) {
            output[row] += input[row.saturating_sub(1)] + input[(row + 1).min(ROWS - 1)];
        }
        thread::sleep(Duration::from_millis(2));
        Ok(())
    }

    fn read(&mut self, argument: usize, offset: usize, into: &mut [u8]) -> Result<(), String> {
        into.copy_from_slice(&self.buffers[argument][offset..][..into.len()]);
        self.reads_left = self.reads_left.checked_sub(1).ok_or("unplugged")?;
        Ok(())
    }
}

fn fake(group_rows: usize, reads_left: usize) -> Loaded {
    let shape = Shape {
        settings: ["out", "in"].map(|name| Setting::Buffer { name: name.into(), bytes: ROWS }).into(),
        rows: ROWS,
        group_rows,
        cuts: [0, 1]
            .map(|index| Cut { argument: index, is_output: index == 0, row_bytes: 1, halo: [index; 2] })
            .into(),
        ..Shape::default()
    };
    let engine = Fake { buffers: [vec![99; ROWS], vec![99; ROWS]], group_rows, reads_left };
    (format!("by {group_rows}"), Ok((Box::new(engine), shape)))
}

fn run(split: &mut SplitKernel) -> Result<Vec<super::Share>, crate::Error> {
    let (mut output, input) = ([1u8; ROWS], std::array::from_fn::<u8, ROWS, _>(|row| row as u8 % 50));
    // SAFETY: bytes have no padding, and the engines are safe code.
    let shares = unsafe { split.run(&[Host::output(&mut output), Host::input(&input)]) }?;
    let expected = (0..ROWS).map(|row| 1 + input[row.saturating_sub(1)] + input[(row + 1).min(ROWS - 1)]);
    assert!(expected.eq(output));
    assert_eq!(shares.iter().map(|share| share.rows).sum::<usize>(), ROWS);
    Ok(shares)
}

#[test]
fn every_row_is_computed_once_whatever_the_work_groups() {
    for sizes in [&[1][..], &[4, 6], &[3, 5, 7], &[64, 251]] {
        let mut split =
            SplitKernel::new("k".into(), sizes.iter().map(|&n| fake(n, usize::MAX)).collect()).unwrap();
        (0..3).for_each(|_| drop(run(&mut split).unwrap()));
    }
}

#[test]
fn a_device_that_fails_hands_its_chunk_back() {
    let devices = vec![fake(2, usize::MAX), fake(1, 0), ("absent".into(), Err("no driver".into()))];
    let mut split = SplitKernel::new("k".into(), devices).unwrap();
    // On a busy machine the sound device may finish a run alone.
    let shares =
        (0..100).map(|_| run(&mut split).unwrap()).find(|shares| shares[1].failure.is_some()).unwrap();
    assert_eq!(shares[1].to_string(), "by 1: 0 rows in 0 chunks; it failed: unplugged");
    assert_eq!(shares[2].failure.as_deref(), Some("no driver"));
}

#[test]
fn a_run_fails_when_every_device_has() {
    let mut split = SplitKernel::new("k".into(), vec![fake(1, 1), fake(2, 0)]).unwrap();
    for _ in 0..2 {
        let error = run(&mut split).unwrap_err().to_string();
        assert_eq!(error, "no device can run k\n  by 1: unplugged\n  by 2: unplugged");
    }
    assert!(SplitKernel::new("k".into(), Vec::new()).is_err());
}

/// The worst of eight runs, after the first `learning`: its length, and its longest launch. Each device has its rows
/// per second and the least time of a launch, and times vary by 2%.
fn simulate(rows: usize, unit: usize, devices: &[(f64, f64)], longest: f64, learning: usize) -> (f64, f64) {
    let (mut paces, mut worst, mut launches) = (vec![Some(Pace::default()); devices.len()], (0.0, 0.0), 0);
    for run in 0..8 {
        let (mut state, mut now) = (State::new(rows, unit, longest, paces.clone()), 0.0);
        let mut running: Vec<Option<(f64, f64)>> = vec![None; devices.len()];
        while !state.is_done() {
            for device in (0..devices.len()).map(|device| (device + run) % devices.len()) {
                if running[device].is_none()
                    && let Some(rows) = state.take(device, now)
                {
                    let (speed, least) = devices[device];
                    let seconds =
                        least.max(rows.len() as f64 / speed) * (1.0 + f64::from(launches % 3) / 100.0);
                    (running[device], launches) = (Some((now + seconds, seconds)), launches + 1);
                }
            }
            let ends = running.iter().enumerate().filter_map(|(device, slot)| Some((device, (*slot)?)));
            let (device, (end, seconds)) = ends.min_by(|a, b| a.1.0.total_cmp(&b.1.0)).unwrap();
            (paces[device], running[device], now) = (Some(state.finish(device, seconds)), None, end);
            if run >= learning {
                worst = (end.max(worst.0), seconds.max(worst.1));
            }
        }
    }
    worst
}

#[test]
fn devices_finish_together() {
    for speeds in [&[1e6, 1e6][..], &[1e6, 2e4], &[10.0, 1e6], &[3e5, 1e6, 5e5]] {
        let devices: Vec<_> = speeds.iter().map(|&speed| (speed, 1e-4)).collect();
        // The slowest device gets a chunk only when it asks first, so its third trial falls in the fifth run.
        let learning = if speeds[0] == 10.0 { 5 } else { 4 };
        let (seconds, _) = simulate(100_000, 8, &devices, 1.0, learning);
        assert!(seconds < 1.04 * 1e5 / speeds.iter().sum::<f64>(), "{speeds:?} took {seconds}");
    }
}

#[test]
fn a_cpu_does_not_slow_a_gpu_whose_smallest_launch_is_long() {
    for rows in [100_000, 262_144, 524_288, 600_000] {
        let gpu = (2.7e6, 0.045);
        let (alone, _) = simulate(rows, 1024, &[gpu], 0.25, 4);
        for cpu in [(1.5e4, 0.07), (6e4, 0.07), (6e4, 0.01), (2e5, 0.02), (1e3, 0.5)] {
            let (together, _) = simulate(rows, 1024, &[gpu, cpu], 0.25, 4);
            assert!(together < 1.03 * alone, "{rows} rows took {together} with {cpu:?}, and {alone} without");
        }
    }
}

#[test]
fn a_long_launch_is_cut_into_pieces() {
    let (seconds, longest) = simulate(1_000_000, 8, &[(1e5, 1e-4)], 0.25, 4);
    assert!(seconds > 10.0 && longest < 0.26, "{longest}");
}
