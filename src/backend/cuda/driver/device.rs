//! Starts the driver, opens a GPU, and turns the driver's failures into errors.

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use super::api::{self, Api, CuResult, DriverLibrary, RawHandle};
use crate::{Error, Result};

/// The oldest CUDA version whose driver can load the fatbin's machine code, as the driver counts: 12.0.
const OLDEST_DRIVER: c_int = 12_000;

/// The process that first initialised the driver.
static OWNER: OnceLock<u32> = OnceLock::new();

fn refuse_after_fork() -> Result<()> {
    if *OWNER.get_or_init(std::process::id) == std::process::id() {
        return Ok(());
    }
    Err(Error::DeviceUnavailable(
        "CUDA cannot be used in a process that was forked after its parent had used it; \
         start workers with the \"spawn\" method, or open the model only after the fork"
            .into(),
    ))
}

/// Loads and initialises the driver, or says what is missing.
fn initialise() -> Result<Api> {
    let missing = |what: &str| Error::DeviceUnavailable(what.into());
    let library =
        DriverLibrary::load().ok_or_else(|| missing("no NVIDIA driver is installed (libcuda was not found)"))?;
    refuse_after_fork()?;
    if let Some(version @ ..OLDEST_DRIVER) = library.version() {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        let cause = format!("the NVIDIA driver supports CUDA {major}.{minor}; 12.0 is needed (driver 525 or later)");
        return Err(missing(&cause));
    }
    let api = Api::find(&library).map_err(|name| missing(&format!("the libcuda that was found has no {name}")))?;
    // SAFETY: it has no preconditions.
    match unsafe { (api.cuInit)(0) }.result() {
        Ok(()) => Ok(api),
        Err(CuResult::NO_DEVICE) => Err(missing("the NVIDIA driver sees no GPU")),
        Err(CuResult::STUB_LIBRARY) => {
            Err(missing("no NVIDIA driver is installed (the libcuda that was found is the toolkit's stub)"))
        }
        Err(status) => Err(missing(&format!("the NVIDIA driver does not start: {}", api.describe(status)))),
    }
}

/// One of the driver's opaque handles, or the address of pinned memory.
#[derive(Debug, Clone, Copy)]
pub(super) struct Handle<T>(pub T);

// SAFETY: the driver's objects belong to a context, not to a thread, and its calls are thread-safe. The exception,
// launching one executable graph, takes `&mut`, as does writing to pinned memory.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

/// A GPU, with its primary context.
pub struct Device {
    /// Its name, as `nvidia-smi` gives it.
    pub name: String,
    /// Its compute capability: major and minor.
    pub capability: (usize, usize),
    /// How many multiprocessors it has.
    pub multiprocessors: usize,
    /// How many bytes of memory it has in all.
    pub memory: usize,
    /// The most bytes of shared memory that a block can have.
    pub shared_limit: usize,
    api: Api,
    id: c_int,
    context: Handle<RawHandle>,
    /// The first failure. Nothing that the device says after one can be trusted.
    lost: OnceLock<Error>,
}

impl Device {
    /// Opens the GPU of this number.
    pub fn open(ordinal: usize) -> Result<Arc<Self>> {
        let api = initialise()?;
        let check = |status: CuResult| {
            let failed = |status| format!("GPU {ordinal} cannot be opened: {}", api.describe(status));
            status.result().map_err(|status| Error::DeviceUnavailable(failed(status)))
        };
        let (mut count, mut id, mut name, mut memory, mut context) = (0, 0, [0u8; 256], 0, null_mut());
        // SAFETY: the driver writes only the count.
        check(unsafe { (api.cuDeviceGetCount)(&mut count) })?;
        if ordinal >= count as usize {
            let cause = format!("there is no GPU {ordinal}: the driver sees {count}, numbered from 0");
            return Err(Error::DeviceUnavailable(cause));
        }
        // SAFETY: each call writes only the variable that it is given, and the name within its length.
        unsafe {
            check((api.cuDeviceGet)(&mut id, ordinal as c_int))?;
            check((api.cuDeviceGetName)(name.as_mut_ptr().cast(), name.len() as c_int, id))?;
            check((api.cuDeviceTotalMem_v2)(&mut memory, id))?;
        }
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: as above.
            check(unsafe { (api.cuDeviceGetAttribute)(&mut value, attribute, id) }).map(|()| value as usize)
        };
        let capability =
            (attribute(api::DEVICE_COMPUTE_CAPABILITY_MAJOR)?, attribute(api::DEVICE_COMPUTE_CAPABILITY_MINOR)?);
        let multiprocessors = attribute(api::DEVICE_MULTIPROCESSOR_COUNT)?;
        let shared_limit = attribute(api::DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        // SAFETY: as above. It is the last step that can fail, and `drop` releases the context.
        check(unsafe { (api.cuDevicePrimaryCtxRetain)(&mut context, id) })?;

        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into();
        let (context, lost) = (Handle(context), OnceLock::new());
        Ok(Arc::new(Self { name, capability, multiprocessors, memory, shared_limit, api, id, context, lost }))
    }

    /// Fails if the device was lost, or belongs to the parent of this process.
    pub fn check(&self) -> Result<()> {
        refuse_after_fork()?;
        self.lost.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    /// Makes a call with this device's context current, and puts the thread's own back.
    fn within(&self, call: impl FnOnce(&Api) -> CuResult) -> Result<(), CuResult> {
        // SAFETY: the context is retained for as long as `self` lives.
        unsafe { (self.api.cuCtxPushCurrent_v2)(self.context.0) }.result()?;
        let status = call(&self.api);
        // SAFETY: this pops what was pushed above.
        unsafe { (self.api.cuCtxPopCurrent_v2)(&mut null_mut()) };
        status.result()
    }

    /// Makes a call, which is described by what it is `doing`. A failure of unknown cause loses the device.
    pub(super) fn call(&self, doing: &str, call: impl FnOnce(&Api) -> CuResult) -> Result<()> {
        self.check()?;
        self.within(call).map_err(|status| match status {
            CuResult::OUT_OF_MEMORY => Error::OutOfMemory(format!("the GPU ran out of memory while {doing}")),
            CuResult::UNSUPPORTED_PTX_VERSION => Error::DeviceUnavailable(format!(
                "the kernels have no machine code for the GPU ({}), and the NVIDIA driver is too old to compile their \
                 PTX; the built-in kernels need CUDA 12.9 for that (driver 575 or later)",
                self.name
            )),
            _ => {
                let lost = Error::DeviceLost(format!("the GPU failed while {doing}: {}", self.api.describe(status)));
                self.lost.get_or_init(|| lost).clone()
            }
        })
    }

    /// Makes an object with `create`, which `destroy` undoes.
    pub(super) fn own<T: Copy>(
        self: &Arc<Self>,
        doing: &str,
        mut raw: T,
        create: impl FnOnce(&Api, &mut T) -> CuResult,
        destroy: fn(&Api) -> Destructor<T>,
    ) -> Result<Owned<T>> {
        self.call(doing, |api| create(api, &mut raw))?;
        Ok(Owned { device: self.clone(), raw: Handle(raw), destroy: destroy(&self.api) })
    }

    /// Makes a call from a destructor: also on a lost device, but not after a `fork`. A failure only leaks something.
    pub(super) fn clean_up(&self, call: impl FnOnce(&Api) -> CuResult) {
        if refuse_after_fork().is_ok() {
            let _ = self.within(call);
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if refuse_after_fork().is_ok() {
            // SAFETY: `open` retained it, and all that was made in it held an `Arc` of `self`.
            unsafe { (self.api.cuDevicePrimaryCtxRelease_v2)(self.id) };
        }
    }
}

type Destructor<T> = unsafe extern "system" fn(T) -> CuResult;

/// An object of the driver's, which is destroyed on drop.
pub(super) struct Owned<T: Copy> {
    pub device: Arc<Device>,
    pub raw: Handle<T>,
    destroy: Destructor<T>,
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `Device::own` paired the handle with its destructor.
        self.device.clean_up(|_| unsafe { (self.destroy)(self.raw.0) });
    }
}
