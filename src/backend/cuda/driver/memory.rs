//! Addresses on the device, and host memory that the device can reach.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::api::{self, Address};
use super::device::{Device, Owned};
use crate::Result;

/// The address of some `T`s in device memory. Zero is null.
#[derive(Debug, Clone, Copy)]
#[repr(transparent)]
pub struct Ptr<T>(pub(super) Address, PhantomData<T>);

// SAFETY: it is a plain integer.
unsafe impl<T> Zeroable for Ptr<T> {}
// SAFETY: as above.
unsafe impl<T: Copy + 'static> Pod for Ptr<T> {}

impl<T> Ptr<T> {
    pub(super) fn new(address: Address) -> Self {
        Self(address, PhantomData)
    }

    /// The address `count` elements on.
    pub fn offset(self, count: usize) -> Self {
        Self(self.0 + (count * size_of::<T>()) as u64, PhantomData)
    }

    /// The same address, for another type.
    pub fn cast<U>(self) -> Ptr<U> {
        Ptr(self.0, PhantomData)
    }
}

/// Page-locked host memory. Copies from it run while the host does other work, and kernels can write to it.
pub struct Pinned {
    memory: Owned<*mut c_void>,
    size: usize,
    /// Its address for kernels.
    pub on_device: Ptr<u8>,
}

impl Pinned {
    /// Allocates `size` bytes of zeros, aligned for any type that a kernel has.
    pub fn new(device: &Arc<Device>, size: usize) -> Result<Self> {
        const DOING: &str = "pinning host memory";
        let memory = device.own(
            DOING,
            null_mut(),
            // SAFETY: the driver writes only the handle.
            |api, raw| unsafe { (api.cuMemHostAlloc)(raw, size, api::MEMHOSTALLOC_DEVICEMAP) },
            |api| api.cuMemFreeHost,
        )?;
        // SAFETY: the allocation has `size` bytes.
        unsafe { memory.raw.0.cast::<u8>().write_bytes(0, size) };
        let mut address = 0;
        // SAFETY: the memory was allocated for mapping, and the driver writes only the address.
        device.call(DOING, |api| unsafe { (api.cuMemHostGetDevicePointer_v2)(&mut address, memory.raw.0, 0) })?;
        Ok(Self { memory, size, on_device: Ptr::new(address) })
    }

    /// The memory. Whoever started work on it has promised not to call this before the work has ended.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the memory is initialised, and ours alone.
        unsafe { std::slice::from_raw_parts_mut(self.memory.raw.0.cast(), self.size) }
    }
}
