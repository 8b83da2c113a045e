//! A worker's part in `ktune run`: ktune-runtime's engine for one device.

use super::protocol::{Chunk, Reply};
use ktune_device::DeviceInfo;
use ktune_model::Api;
use ktune_runtime::Device;
use ktune_runtime::internal::{self as runtime, Engine, Shape};

pub fn join(info: &DeviceInfo, bundle: &[u8], size: &[usize]) -> Result<(Box<dyn Engine>, Shape), String> {
    let api = if info.identity.api == Api::Cuda { runtime::Api::Cuda } else { runtime::Api::OpenCl };
    let name = format!("{} ({})", info.name_of_whole(), info.identity.platform);
    let device = Device::of(api).into_iter().nth(info.index).filter(|device| device.to_string() == name);
    let mut device = device.ok_or("the driver no longer lists it")?;
    if let Some(part) = &info.part {
        let parts = device.partition(part.count).map_err(|error| error.to_string())?;
        device = parts.into_iter().nth(part.index).ok_or("the driver made too few sub-devices")?;
    }
    device.engine(bundle, size)
}

pub fn answer(engine: &mut dyn Engine, chunk: Chunk, notify: &mut dyn FnMut(Reply)) -> Result<Reply, String> {
    match chunk {
        Chunk::Write { argument, offset, bytes } => {
            engine.write(argument, offset, &bytes).map(|()| Reply::Done)
        }
        Chunk::Launch(groups) => {
            notify(Reply::Started);
            engine.launch(groups).map(|()| Reply::Done)
        }
        Chunk::Read { argument, offset, length } => {
            let mut bytes = vec![0; length];
            engine.read(argument, offset, &mut bytes).map(|()| Reply::Binary(bytes))
        }
    }
}
