//! A variant's buffers. They are the reference configuration's unless a parameter sets their length.

use super::compose::Draft;
use super::{Buffer, Instance};
use crate::data::{Fill, Layout, Number};
use crate::error::{Place, Result};
use crate::spec::{Data, FillSpec, Memory, Role};

impl Instance<'_> {
    /// In elements.
    pub(super) fn length(
        &self,
        memory: &Memory,
        element: &Layout,
        draft: &Draft,
        place: &Place,
    ) -> Result<u64> {
        let fill = if let FillSpec::File(name) = &memory.fill { Some(name) } else { None };
        match (&memory.len, fill.or(memory.expect.as_ref())) {
            (Some(len), _) => len.count(&draft.scope, 1),
            (None, file) => {
                let count = file.map_or(0, |file| self.project.arrays[&file.value].1) / element.fields.len();
                if count == 0 { Err(place.error("the .npy file is empty")) } else { Ok(count as u64) }
            }
        }
    }

    /// The buffer for the spec's argument `index`, which goes into `slot` unless an earlier step made it.
    pub(super) fn buffer<'a>(
        &self,
        index: usize,
        memory: &Memory,
        element: Layout,
        bytes: u64,
        draft: &Draft,
        slot: &'a mut Option<Buffer>,
    ) -> Result<&'a Buffer> {
        let given = &self.project.spec.arguments[index];
        let (name, place) = (&given.name.value, &given.name.place);
        let baseline = self.baseline.get(index).and_then(Option::as_ref);
        if let Some(other) = slot.as_ref().or(baseline).filter(|_| memory.role != Role::Scratch)
            && other.element.fields != element.fields
            && other.element.uniform().is_none_or(|scalar| Some(scalar) != element.uniform())
        {
            let why =
                format!("`{name}` holds `{}` here and `{}` elsewhere", element.name, other.element.name);
            return Err(place
                .error(why)
                .help("variants must share their data; if the kernel only reinterprets it, set `type`"));
        }
        if let Some(made) = slot {
            return Ok(made);
        }
        let varies =
            memory.len.iter().flat_map(|len| &len.names).any(|name| self.positions.contains_key(name));
        let buffer = match baseline {
            Some(shared) if shared.bytes as u64 == bytes || !varies && memory.role != Role::Scratch => {
                shared.clone()
            }
            Some(shared) if memory.role == Role::Output => {
                let why = format!(
                    "the output `{name}` has {bytes} bytes here and {} in the reference",
                    shared.bytes
                );
                return Err(place
                    .error(why)
                    .help("outputs are compared, so their size must not depend on parameters"));
            }
            // Vectors of different widths may cover one scratch buffer, so it gets the larger size.
            Some(shared) if !varies && shared.bytes as u64 > bytes => shared.clone(),
            _ => self.new_buffer(name, memory, element, bytes, draft, place)?,
        };
        Ok(slot.insert(buffer))
    }

    fn new_buffer(
        &self,
        name: &str,
        memory: &Memory,
        element: Layout,
        bytes: u64,
        draft: &Draft,
        place: &Place,
    ) -> Result<Buffer> {
        let limit = self.target.max_alloc_size;
        if bytes > limit {
            let why = format!("`{name}` needs {bytes} bytes, and this device allows {limit} in one buffer");
            return Err(place.error(why).help("tune at a smaller --size"));
        }
        let count = bytes as usize / element.bytes * element.fields.len();
        let file = |file: &crate::spec::Located<String>| match &self.project.arrays[&file.value] {
            (path, found) if *found == count => Ok(path.clone()),
            (_, found) => {
                Err(file.place.error(format!("{} has {found} values, and `{name}` {count}", file.value)))
            }
        };
        let fill = match &memory.fill {
            FillSpec::Poison => Fill::Poison,
            FillSpec::Random => Fill::Random,
            FillSpec::Counting => Fill::Counting,
            FillSpec::Between(low, high) => {
                Fill::Between(low.number(&draft.scope)?, high.number(&draft.scope)?)
            }
            FillSpec::Constant(value) => Fill::Constant(value.number(&draft.scope)?),
            FillSpec::File(name) => Fill::File(file(name)?),
        };
        match fill {
            Fill::Between(low, high) if low.real() >= high.real() => {
                return Err(place.error("a fill's range must be [low, high], with low below high"));
            }
            Fill::Between(low, high) => {
                let whole = |number: Number| number.whole().unwrap_or(number.real().ceil() as i128);
                let ends = [whole(low), whole(high).saturating_sub(1)].map(Number::Integer);
                if !element.fields.iter().all(|field| ends.iter().all(|&end| field.1.holds(end))) {
                    let (low, high) = (low.real(), high.real());
                    return Err(place.error(format!("[{low}, {high}] does not fit `{}`", element.name)));
                }
            }
            Fill::Constant(value) if !element.fields.iter().all(|field| field.1.holds(value)) => {
                return Err(place.error(format!("{} does not fit `{}`", value.real(), element.name)));
            }
            _ => {}
        }
        let expect = memory.expect.as_ref().map(file).transpose()?;
        Ok(Buffer {
            name: name.into(),
            element,
            bytes: bytes as usize,
            page_offset: self.project.options.page_offsets.get(name).copied().unwrap_or(0),
            role: memory.role,
            fill,
            expect,
            tolerance: memory.tolerance,
            seed: 0,
            has_other_guards: false,
        })
    }

    /// A variant that is not even given an output must still be checked on it.
    pub(super) fn complete(&self, buffers: &mut [Option<Buffer>]) -> Result<()> {
        for (index, given) in self.project.spec.arguments.iter().enumerate() {
            if buffers[index].is_none()
                && matches!(&given.data, Data::Memory(memory) if memory.role == Role::Output)
            {
                let unused =
                    || given.name.place.error(format!("no kernel takes the output `{}`", given.name.value));
                buffers[index] = Some(self.baseline.get(index).cloned().flatten().ok_or_else(unused)?);
            }
        }
        self.check_total(buffers)
    }

    fn check_total(&self, buffers: &[Option<Buffer>]) -> Result<()> {
        let limit = self.target.properties["global_mem_size"].as_u64().unwrap_or(u64::MAX);
        let mut total = 0;
        for (buffer, given) in buffers.iter().zip(&self.project.spec.arguments) {
            total += buffer.as_ref().map_or(0, |buffer| buffer.bytes as u64);
            if total > limit {
                let name = &given.name.value;
                let why =
                    format!("with `{name}` the buffers need {total} bytes, and this device has {limit}");
                return Err(given.name.place.error(why).help("tune at a smaller --size"));
            }
        }
        Ok(())
    }
}
