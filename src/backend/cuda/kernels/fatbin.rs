//! The compiled kernels: the built-in ones, or those of a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::backend::cuda::driver::{Device, Module};
use crate::{Error, Result};

#[repr(align(16))]
struct Aligned<T: ?Sized>(T);

static ALIGNED_FATBIN: &Aligned<[u8]> = &Aligned(*include_bytes!("../../../../kernels/kid.fatbin"));
/// The built-in kernels.
pub static FATBIN: &[u8] = &ALIGNED_FATBIN.0;

/// The file that is to replace the built-in kernels.
pub fn replacement() -> Option<PathBuf> {
    std::env::var_os("KID_FATBIN").filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub fn load(device: &Arc<Device>, path: Option<&Path>) -> Result<Module> {
    let Some(path) = path else {
        // SAFETY: the fatbin is nvcc's whole output.
        return unsafe { Module::load(device, FATBIN) };
    };
    let bytes = std::fs::read(path).map_err(|cause| Error::DeviceUnavailable(cause.to_string()))?;
    if stated_length(&bytes) != Some(bytes.len() as u64) {
        return Err(Error::DeviceUnavailable("it is not a whole fatbin; make one with scripts/build-kernels".into()));
    }
    let aligned: Vec<u128> = bytemuck::pod_collect_to_vec(&bytes);
    // SAFETY: the file is as long as its header says.
    unsafe { Module::load(device, bytemuck::cast_slice(&aligned)) }
}

/// A fatbin begins with a magic number, a version, the header's length and the length of the rest.
fn stated_length(bytes: &[u8]) -> Option<u64> {
    let [0x50, 0xed, 0x55, 0xba, _, _, low, high, rest @ ..] = bytes else { return None };
    u64::from_le_bytes(*rest.first_chunk()?).checked_add(u16::from_le_bytes([*low, *high]).into())
}
