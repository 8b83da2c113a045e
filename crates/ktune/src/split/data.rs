//! A run's arguments in the parent's memory, as the spec fills them.

use crate::worker::{expected_path, read_array};
use anyhow::{Context, Result, anyhow};
use ktune_core::Variant;
use ktune_core::data::{Expected, Fill, Number, npy};
use ktune_core::spec::Role;
use ktune_core::variant::{Argument, Buffer};
use ktune_runtime::internal::Host;
use std::{fs, path::Path};

pub struct Data(Vec<Held>);

enum Held {
    /// With its number, which is checked only if it is an integer.
    Value(Vec<u8>, f64),
    Input(Vec<u8>),
    Output(Box<Output>),
}

struct Output {
    /// Its place among the spec's arguments.
    index: usize,
    buffer: Buffer,
    initial: Vec<u8>,
    bytes: Vec<u8>,
    expected: Option<Expected>,
}

impl Data {
    pub fn new(variant: &Variant) -> Result<Self> {
        let arguments = variant.plan.steps[0].arguments.iter().zip(&variant.details.launches[0].arguments);
        let mut held = Vec::new();
        for (argument, record) in arguments {
            match argument {
                Argument::Local(_) => {}
                // An offset into shared memory, which the runtime supplies.
                Argument::Value(_)
                    if matches!(
                        variant.details.launches[0].scalars.get(&record.name),
                        Some(ktune_model::Origin::Step(_))
                    ) => {}
                Argument::Image { .. } | Argument::Sampler(_) => anyhow::bail!(
                    "`{}` is an image or a sampler, which cannot be split across devices",
                    record.name
                ),
                Argument::Value(bytes) => {
                    let scalar = ktune_core::data::Scalar::from_name(&record.type_name);
                    held.push(Held::Value(
                        bytes.clone(),
                        scalar.map_or(0.0, |scalar| scalar.read(bytes).real()),
                    ));
                }
                &Argument::Buffer(index) => {
                    let buffer = variant.plan.buffers[index].clone().context("a buffer has no plan")?;
                    let initial = contents(&buffer, &buffer.fill)?;
                    held.push(match buffer.role {
                        Role::Output => Held::Output(Box::new(Output {
                            index,
                            buffer,
                            bytes: initial.clone(),
                            initial,
                            expected: None,
                        })),
                        Role::Input | Role::Scratch => Held::Input(initial),
                    });
                }
            }
        }
        Ok(Data(held))
    }

    /// Takes the reference's outputs from where a worker left them. Those in `zeroed` start as zeros.
    pub fn expect(&mut self, directory: &Path, zeroed: &[usize]) -> Result<()> {
        for held in &mut self.0 {
            let Held::Output(output) = held else { continue };
            let Output { index, buffer, initial, expected, .. } = &mut **output;
            if zeroed.contains(index) {
                *initial = contents(buffer, &Fill::Constant(Number::Integer(0)))?;
            }
            let bytes = match &buffer.expect {
                Some(path) => contents(buffer, &Fill::File(path.clone()))?,
                None => fs::read(expected_path(directory, *index))?,
            };
            *expected = Some(Expected::new(bytes, &buffer.element, buffer.tolerance));
        }
        Ok(())
    }

    /// Only the reference tells whether a kernel adds to an output with no fill, so without it all may.
    pub fn zero_unfilled_outputs(&mut self) {
        for held in &mut self.0 {
            if let Held::Output(output) = held
                && output.buffer.fill == Fill::Poison
            {
                output.initial.fill(0);
            }
        }
    }

    /// With the outputs reset.
    pub fn fresh_arguments(&mut self) -> Vec<Host<'_>> {
        // SAFETY: bytes have no padding, and no value is invalid.
        let hosts = self.0.iter_mut().map(|held| unsafe {
            match held {
                Held::Value(bytes, number) => Host::value(bytes, *number),
                Held::Input(bytes) => Host::input(bytes),
                Held::Output(output) => {
                    output.bytes.copy_from_slice(&output.initial);
                    Host::output(&mut output.bytes)
                }
            }
        });
        hosts.collect()
    }

    pub fn difference(&self) -> Option<String> {
        self.outputs()
            .find_map(|output| output.expected.as_ref()?.difference(&output.buffer.name, &output.bytes))
    }

    pub fn save(&self, directory: &Path) -> Result<()> {
        self.outputs().try_for_each(|output| {
            let path = directory.join(format!("{}.npy", output.buffer.name));
            let write = || -> Result<()> {
                fs::create_dir_all(directory)?;
                let mut draft =
                    tempfile::Builder::new().make_in(directory, |path| fs::File::create_new(path))?;
                npy::write(&output.buffer.element, &output.bytes, &mut draft)?;
                Ok(draft.persist(&path).map(drop)?)
            };
            write().with_context(|| format!("cannot write {}", path.display()))
        })
    }

    fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.0.iter().filter_map(|held| if let Held::Output(output) = held { Some(&**output) } else { None })
    }
}

fn contents(buffer: &Buffer, fill: &Fill) -> Result<Vec<u8>> {
    let mut bytes = vec![0; buffer.bytes];
    match fill {
        Fill::File(path) => read_array(path, buffer, &mut bytes).map_err(|stop| anyhow!("{stop}"))?,
        fill => fill.write(&buffer.name, &buffer.element, &mut bytes),
    }
    Ok(bytes)
}
