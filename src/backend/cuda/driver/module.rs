//! Compiled kernels on a device, and their launches.

use std::ffi::{CString, c_int, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use bytemuck::Pod;

use super::api::{self, RawHandle};
use super::device::{Device, Handle, Owned};
use super::{Ptr, Stream};
use crate::{Error, Result};

const LOADING: &str = "loading the kernels";

/// Compiled kernels, loaded on a device.
pub struct Module(Owned<RawHandle>);

impl Module {
    /// Loads a fatbin, or PTX that ends with a zero byte.
    ///
    /// # Safety
    /// The image must be whole: the driver is not told its length.
    pub unsafe fn load(device: &Arc<Device>, image: &[u8]) -> Result<Self> {
        // SAFETY: by this function's contract.
        let create = |api: &api::Api, raw: &mut _| unsafe { (api.cuModuleLoadData)(raw, image.as_ptr().cast()) };
        device.own(LOADING, null_mut(), create, |api| api.cuModuleUnload).map(Self)
    }

    /// Finds a kernel. It is valid for as long as the module lives.
    pub fn function(&self, name: &'static str) -> Result<Function> {
        let (mut raw, symbol) = (null_mut(), CString::new(name).unwrap_or_default());
        // SAFETY: the module and the name are live, and the driver writes only the handle.
        self.0.device.call(&format!("looking for the kernel {name}"), |api| unsafe {
            (api.cuModuleGetFunction)(&mut raw, self.0.raw.0, symbol.as_ptr())
        })?;
        Ok(Function { name, raw: Handle(raw) })
    }

    /// Reads one of its global variables, which must be as large as a `T`.
    pub fn global<T: Pod>(&self, stream: &Stream, name: &str) -> Result<T> {
        let (mut address, mut size, symbol) = (0, 0, CString::new(name).unwrap_or_default());
        // SAFETY: the module and the name are live, and the driver writes only the address and the size.
        self.0.device.call(&format!("looking for the kernels' {name}"), |api| unsafe {
            (api.cuModuleGetGlobal_v2)(&mut address, &mut size, self.0.raw.0, symbol.as_ptr())
        })?;
        if size != size_of::<T>() {
            return Err(Error::DeviceUnavailable(format!("{name} has {size} bytes, not {}", size_of::<T>())));
        }
        // SAFETY: the variable is one `T`.
        Ok(unsafe { stream.download(Ptr::<T>::new(address), 1) }?[0])
    }

    /// Lets one of its kernels have this many bytes of shared memory, and not just the usual 48 KiB.
    pub fn allow_shared(&self, function: Function, bytes: usize) -> Result<()> {
        // SAFETY: the function's module is live.
        self.0.device.call(&format!("reserving shared memory for the kernel {}", function.name), |api| unsafe {
            (api.cuFuncSetAttribute)(function.raw.0, api::FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes as c_int)
        })
    }
}

/// A kernel of a [`Module`].
#[derive(Debug, Clone, Copy)]
pub struct Function {
    /// Its name in the source.
    pub name: &'static str,
    pub(super) raw: Handle<RawHandle>,
}

/// A kernel launch, as plain data: it can be started, or put in a graph.
#[derive(Debug, Clone)]
pub struct Launch {
    /// The kernel.
    pub function: Function,
    /// How many blocks, along x and y.
    pub grid: [u32; 2],
    /// How many threads a block.
    pub threads: u32,
    /// How many bytes of shared memory a block.
    pub shared: u32,
    /// The kernel's one argument.
    pub argument: Vec<u8>,
}

impl Launch {
    /// A launch of `function` with `params` as its argument.
    pub fn new(function: Function, grid: [usize; 2], threads: usize, shared: usize, params: impl Pod) -> Self {
        let argument = bytemuck::bytes_of(&params).to_vec();
        Self {
            function,
            grid: grid.map(|blocks| blocks as u32),
            threads: threads as u32,
            shared: shared as u32,
            argument,
        }
    }

    /// The list of pointers to arguments that the driver takes. It only reads them.
    pub(super) fn params(&self) -> [*mut c_void; 1] {
        [self.argument.as_ptr().cast_mut().cast()]
    }
}
