//! Checks that a guessed spec describes a problem worth tuning: that the kernel writes its outputs, and stays within its inputs.

use super::{Probe, Prober, Result, Standard};
use crate::worker::protocol::Stop;
use ktune_core::data::Expected;
use ktune_core::spec::Role;
use ktune_core::variant::{Buffer, Plan};
use ktune_model::Status;
use std::time::Duration;

/// A stencil leaves a border as it is: this many elements on each side, or this share of the size if that is more.
const BORDER: (f64, f64) = (4.0, 1.0 / 256.0);
/// With more NaNs than this, the data is not what the kernel is for.
const MOST_NON_FINITE: f64 = 0.25;

impl Prober<'_, '_> {
    /// The subject is the reference configuration.
    pub fn check_guess(&mut self) -> Result<()> {
        let instance = self.session.instance;
        let Some(guess) = &instance.project.guess else { return Ok(()) };
        let mut plan = self.plan(self.subject.variant, &Probe::default());
        let outputs = self.sample(&plan)?;
        let size = instance.problem.size.values().copied().max().unwrap_or(1) as f64;
        for (index, buffer) in instance.buffers().iter().enumerate() {
            let Some(buffer) = buffer.as_ref().filter(|buffer| buffer.role == Role::Output) else { continue };
            let (name, elements) = (&buffer.name, buffer.bytes / buffer.element.bytes);
            let non_finite =
                Expected::new(outputs[index].clone(), &buffer.element, buffer.tolerance).non_finite();
            if non_finite as f64 > MOST_NON_FINITE * buffer.values() as f64 {
                return Err(wrong(format!(
                    "{non_finite} of the {} values of `{name}` are NaN or infinite",
                    buffer.values()
                )));
            }
            let axes = (elements as f64).log(size.max(2.0)).round();
            let border = (2.0 * axes * (BORDER.0 / size).max(BORDER.1) * elements as f64) as usize;
            let mut unwritten = unchanged(buffer, &outputs[index]);
            if guess.updated_in_place.contains(name) || unwritten.len() <= border {
                continue;
            }
            // An element may have been given the value that it had.
            let mut other = plan.clone();
            other.buffers.iter_mut().flatten().for_each(|buffer| buffer.seed = 1);
            let again = unchanged(&Buffer { seed: 1, ..buffer.clone() }, &self.sample(&other)?[index]);
            unwritten.retain(|element| again.binary_search(element).is_ok());
            if unwritten.len() > border {
                let (count, first) = (unwritten.len(), unwritten[0]);
                return Err(wrong(format!(
                    "{count} of the {elements} elements of `{name}` are never written, from {name}[{first}] on"
                )));
            }
        }
        let standard = Standard::new(&plan, outputs, None);
        let mut reads_outside = |prober: &mut Self, only: Option<usize>| {
            for (index, buffer) in plan.buffers.iter_mut().enumerate() {
                buffer
                    .iter_mut()
                    .for_each(|buffer| buffer.has_other_guards = only.is_none_or(|only| only == index));
            }
            Ok::<_, Stop>(standard.compare(&prober.sample(&plan)?).1.is_some())
        };
        if reads_outside(self, None)? {
            for (index, buffer) in instance.buffers().iter().enumerate() {
                if let Some(Buffer { name, .. }) = buffer
                    && reads_outside(self, Some(index))?
                {
                    return Err(wrong(format!("it reads outside `{name}`")));
                }
            }
        }
        Ok(())
    }

    fn sample(&mut self, plan: &Plan) -> Result<Vec<Vec<u8>>> {
        self.runner.sample(self.subject.program, plan, Duration::from_secs(60))
    }
}

fn wrong(reason: String) -> Stop {
    Stop::failed(Status::Wrong, reason)
}

/// The elements that still hold their fill, in order.
fn unchanged(buffer: &Buffer, output: &[u8]) -> Vec<usize> {
    let mut initial = vec![0; buffer.bytes];
    buffer.fill.write_seeded(&buffer.name, buffer.seed, &buffer.element, &mut initial);
    let pairs = initial.chunks(buffer.element.bytes).zip(output.chunks(buffer.element.bytes));
    pairs.enumerate().filter(|(_, (before, after))| before == after).map(|(element, _)| element).collect()
}
