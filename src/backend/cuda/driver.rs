//! Owners of the CUDA driver's objects. Every call into the driver is made here.
//!
//! This builds on cudarc's raw bindings, and not on its owning types, for three reasons: a child of `fork` must not
//! call the driver even to drop something, the caller's own current context must stay as it was, and graphs are built
//! node by node, since a stream capture can be broken by what other threads of the process do.

use std::ffi::{CStr, CString, c_int, c_void};
use std::marker::PhantomData;
use std::ptr::{null, null_mut};
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use cudarc::driver::{DriverError, result};

use crate::{Error, Result};

/// The oldest CUDA version whose driver can load the fatbin, as the driver counts: 12.0.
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

fn describe(error: DriverError) -> String {
    let text = error.error_string().map_or("unknown error".into(), CStr::to_string_lossy);
    format!("{text} ({:?})", error.0)
}

/// Loads and initialises the driver, or says what is missing.
fn initialise() -> Result<()> {
    let missing = |what: String| Err(Error::DeviceUnavailable(what));
    // SAFETY: this loads the driver's library, whose initialisers have no preconditions.
    if !unsafe { sys::is_culib_present() } {
        return missing("no NVIDIA driver is installed (libcuda was not found)".into());
    }
    refuse_after_fork()?;
    // cudarc panics on a missing symbol, so nothing newer is called before the version is known.
    let mut version = 0;
    // SAFETY: the pointer is to a live integer.
    let known = unsafe { sys::cuDriverGetVersion(&mut version) }.result();
    if known.is_ok() && version < OLDEST_DRIVER {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return missing(format!(
            "the NVIDIA driver supports CUDA {major}.{minor}; 12.0 is needed (driver 525 or later)"
        ));
    }
    match known.and_then(|()| result::init()) {
        Ok(()) => Ok(()),
        Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => missing("the NVIDIA driver sees no GPU".into()),
        Err(DriverError(CUresult::CUDA_ERROR_STUB_LIBRARY)) => {
            missing("no NVIDIA driver is installed (the libcuda that was found is the toolkit's stub)".into())
        }
        Err(error) => missing(format!("the NVIDIA driver does not start: {}", describe(error))),
    }
}

/// One of the driver's opaque handles, or the address of pinned memory.
#[derive(Debug, Clone, Copy)]
struct Handle<T>(T);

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
    /// The most bytes of shared memory that a block can have.
    pub shared_limit: usize,
    id: sys::CUdevice,
    context: Handle<sys::CUcontext>,
    /// The first failure. Nothing that the device says after one can be trusted.
    lost: OnceLock<Error>,
}

impl Device {
    /// Opens the GPU of this number.
    pub fn open(ordinal: usize) -> Result<Arc<Self>> {
        initialise()?;
        let failed = |error| Error::DeviceUnavailable(format!("GPU {ordinal} cannot be opened: {}", describe(error)));
        let count = result::device::get_count().map_err(failed)?;
        if ordinal >= count as usize {
            let cause = format!("there is no GPU {ordinal}: the driver sees {count}, numbered from 0");
            return Err(Error::DeviceUnavailable(cause));
        }
        let id = result::device::get(ordinal as c_int).map_err(failed)?;
        // SAFETY: the driver has just given `id`.
        let attribute = |name| unsafe { result::device::get_attribute(id, name) }.map(|n| n as usize).map_err(failed);
        Ok(Arc::new(Self {
            name: result::device::get_name(id).map_err(failed)?,
            capability: (
                attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
            shared_limit: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            id,
            // SAFETY: as above. It is the last step that can fail, and `drop` releases it.
            context: Handle(unsafe { result::primary_ctx::retain(id) }.map_err(failed)?),
            lost: OnceLock::new(),
        }))
    }

    /// Fails if the device was lost, or belongs to the parent of this process.
    pub fn check(&self) -> Result<()> {
        refuse_after_fork()?;
        self.lost.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    /// Makes a call with this device's context current, and puts the thread's own back.
    fn within(&self, call: impl FnOnce() -> CUresult) -> Result<(), DriverError> {
        // SAFETY: the context is retained for as long as `self` lives.
        unsafe { sys::cuCtxPushCurrent_v2(self.context.0) }.result()?;
        let status = call();
        // SAFETY: this pops what was pushed above.
        unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) };
        status.result()
    }

    /// Makes a call, which is described by what it is `doing`. Any failure but a lack of memory loses the device.
    fn call(&self, doing: &str, call: impl FnOnce() -> CUresult) -> Result<()> {
        self.check()?;
        self.within(call).map_err(|error| match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                Error::OutOfMemory(format!("the GPU ran out of memory while {doing}"))
            }
            _ => {
                let lost = Error::DeviceLost(format!("the GPU failed while {doing}: {}", describe(error)));
                self.lost.get_or_init(|| lost).clone()
            }
        })
    }

    /// Makes an object with `create`, which `destroy` undoes.
    fn own<T: Copy>(
        self: &Arc<Self>,
        doing: &str,
        mut raw: T,
        create: impl FnOnce(&mut T) -> CUresult,
        destroy: unsafe fn(T) -> CUresult,
    ) -> Result<Owned<T>> {
        self.call(doing, || create(&mut raw))?;
        Ok(Owned { device: self.clone(), raw: Handle(raw), destroy })
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if refuse_after_fork().is_ok() {
            // SAFETY: `open` retained it, and all that was made in it held an `Arc` of `self`.
            unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.id) };
        }
    }
}

/// An object of the driver's, which is destroyed on drop.
struct Owned<T: Copy> {
    device: Arc<Device>,
    raw: Handle<T>,
    destroy: unsafe fn(T) -> CUresult,
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        if refuse_after_fork().is_ok() {
            // SAFETY: `Device::own` paired the handle with its destructor. A failure only leaks it.
            let _ = self.device.within(|| unsafe { (self.destroy)(self.raw.0) });
        }
    }
}

/// The address of some `T`s in device memory. Zero is null.
#[derive(Debug, Clone, Copy)]
#[repr(transparent)]
pub struct Ptr<T>(sys::CUdeviceptr, PhantomData<T>);

// SAFETY: it is a plain integer.
unsafe impl<T> Zeroable for Ptr<T> {}
// SAFETY: as above.
unsafe impl<T: Copy + 'static> Pod for Ptr<T> {}

impl<T> Ptr<T> {
    /// The address `count` elements on.
    pub fn offset(self, count: usize) -> Self {
        Self(self.0 + (count * size_of::<T>()) as u64, PhantomData)
    }

    /// The same address, for another type.
    pub fn cast<U>(self) -> Ptr<U> {
        Ptr(self.0, PhantomData)
    }
}

/// Page-locked host memory, which the GPU's copy engines reach while the host does other work.
pub struct Pinned {
    memory: Owned<*mut c_void>,
    size: usize,
}

impl Pinned {
    /// Allocates `size` bytes of zeros, aligned for any type that a kernel has.
    pub fn new(device: &Arc<Device>, size: usize) -> Result<Self> {
        // SAFETY: the driver writes only the handle. No flags: write-combined memory would be slow to read.
        let create = |raw: &mut _| unsafe { sys::cuMemHostAlloc(raw, size, 0) };
        let memory = device.own("pinning host memory", null_mut(), create, sys::cuMemFreeHost)?;
        // SAFETY: the allocation has `size` bytes.
        unsafe { memory.raw.0.cast::<u8>().write_bytes(0, size) };
        Ok(Self { memory, size })
    }

    /// The memory. Whoever started a copy has promised not to call this before the copy has ended.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the memory is initialised, and ours alone.
        unsafe { std::slice::from_raw_parts_mut(self.memory.raw.0.cast(), self.size) }
    }
}

/// A queue of work, and the device memory that lives as long as it does.
pub struct Stream {
    // Dropping the stream waits for its work, so it must come before the memory.
    stream: Owned<sys::CUstream>,
    memory: Vec<Owned<sys::CUdeviceptr>>,
}

impl Stream {
    /// Makes a stream that never waits for the process's default stream.
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        unsafe fn finish(stream: sys::CUstream) -> CUresult {
            // SAFETY: the caller owns the stream.
            unsafe {
                sys::cuStreamSynchronize(stream);
                sys::cuStreamDestroy_v2(stream)
            }
        }
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the driver writes only the handle.
        let create = |raw: &mut _| unsafe { sys::cuStreamCreate(raw, flags) };
        Ok(Self { stream: device.own("making a stream", null_mut(), create, finish)?, memory: Vec::new() })
    }

    fn call(&self, doing: &str, call: impl FnOnce(sys::CUstream) -> CUresult) -> Result<()> {
        self.stream.device.call(doing, || call(self.stream.raw.0))
    }

    /// Allocates room for `count` elements, and leaves it uninitialised.
    pub fn allocate<T>(&mut self, count: usize) -> Result<Ptr<T>> {
        // SAFETY: the driver writes only the handle.
        let create = |raw: &mut _| unsafe { sys::cuMemAlloc_v2(raw, count.max(1) * size_of::<T>()) };
        let memory = self.stream.device.own("allocating", 0, create, sys::cuMemFree_v2)?;
        let address = Ptr(memory.raw.0, PhantomData);
        self.memory.push(memory);
        Ok(address)
    }

    /// Allocates a copy of `data`, and waits until it has arrived.
    pub fn upload<T: Pod>(&mut self, data: &[T]) -> Result<Ptr<T>> {
        let address = self.allocate(data.len())?;
        if !data.is_empty() {
            // SAFETY: the allocation is as large as `data`, which stays borrowed until the copy has ended.
            unsafe { self.copy_up(address, data)? };
            self.synchronise()?;
        }
        Ok(address)
    }

    /// Starts a copy to the device.
    ///
    /// # Safety
    /// `to` must have room for `from`, and `from` must stay as it is until the stream is synchronised.
    pub unsafe fn copy_up<T: Pod>(&self, to: Ptr<T>, from: &[T]) -> Result<()> {
        // SAFETY: by this function's contract.
        self.call("copying to it", |stream| unsafe {
            sys::cuMemcpyHtoDAsync_v2(to.0, from.as_ptr().cast(), size_of_val(from), stream)
        })
    }

    /// Starts a copy to the host.
    ///
    /// # Safety
    /// `from` must be as long as `to`, and `to` must be neither used nor freed until the stream is synchronised.
    pub unsafe fn copy_down<T: Pod>(&self, to: &mut [T], from: Ptr<T>) -> Result<()> {
        // SAFETY: by this function's contract.
        self.call("copying from it", |stream| unsafe {
            sys::cuMemcpyDtoHAsync_v2(to.as_mut_ptr().cast(), from.0, size_of_val(to), stream)
        })
    }

    /// Starts one kernel.
    ///
    /// # Safety
    /// The parameters must be the kernel's, and describe memory that lives until the stream is synchronised.
    pub unsafe fn launch(&self, launch: &Launch) -> Result<()> {
        let Launch { function, grid: [x, y], threads, shared, .. } = *launch;
        let mut params = launch.params();
        // SAFETY: by this function's contract. The driver copies the parameters before it returns.
        self.call("launching a kernel", |stream| unsafe {
            sys::cuLaunchKernel(function.raw.0, x, y, 1, threads, 1, 1, shared, stream, params.as_mut_ptr(), null_mut())
        })
    }

    /// Makes a graph of `launches`, each after the one before, and readies it so that its first run allocates nothing.
    pub fn graph(&self, launches: &[Launch]) -> Result<Graph> {
        const DOING: &str = "building a graph";
        let device = &self.stream.device;
        // SAFETY: the driver writes only the handle.
        let graph = device.own(DOING, null_mut(), |raw| unsafe { sys::cuGraphCreate(raw, 0) }, sys::cuGraphDestroy)?;
        let mut last: Option<sys::CUgraphNode> = None;
        for launch in launches {
            let (mut node, mut params) = (null_mut(), launch.params());
            let kernel = sys::CUDA_KERNEL_NODE_PARAMS {
                func: launch.function.raw.0,
                gridDimX: launch.grid[0],
                gridDimY: launch.grid[1],
                gridDimZ: 1,
                blockDimX: launch.threads,
                blockDimY: 1,
                blockDimZ: 1,
                sharedMemBytes: launch.shared,
                kernelParams: params.as_mut_ptr(),
                extra: null_mut(),
                kern: null_mut(),
                ctx: null_mut(),
            };
            let (after, count) = last.as_ref().map_or((null(), 0), |last| (&raw const *last, 1));
            // SAFETY: all pointers are live during the call, in which the driver copies what they point to.
            device.call(DOING, || unsafe {
                sys::cuGraphAddKernelNode_v2(&mut node, graph.raw.0, after, count, &kernel)
            })?;
            last = Some(node);
        }
        // SAFETY: the graph is live, and the executable one does not depend on it afterwards.
        let create = |raw: &mut _| unsafe { sys::cuGraphInstantiateWithFlags(raw, graph.raw.0, 0) };
        let executable = device.own(DOING, null_mut(), create, sys::cuGraphExecDestroy)?;
        // SAFETY: both handles are live, and uploading runs nothing.
        self.call(DOING, |stream| unsafe { sys::cuGraphUpload(executable.raw.0, stream) })?;
        Ok(Graph(executable))
    }

    /// Starts a graph.
    ///
    /// # Safety
    /// As for [`Self::launch`], for each of its launches.
    pub unsafe fn replay(&self, graph: &mut Graph) -> Result<()> {
        // SAFETY: by this function's contract.
        self.call("launching a graph", |stream| unsafe { sys::cuGraphLaunch(graph.0.raw.0, stream) })
    }

    /// Waits for all that was started. This is where a kernel's failure is reported.
    pub fn synchronise(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.call("running its kernels", |stream| unsafe { sys::cuStreamSynchronize(stream) })
    }
}

/// A chain of kernel launches that one call starts.
pub struct Graph(Owned<sys::CUgraphExec>);

/// Compiled kernels, loaded on a device.
pub struct Module(Owned<sys::CUmodule>);

impl Module {
    /// Loads a fatbin, or PTX that ends with a zero byte.
    ///
    /// # Safety
    /// The image must be whole: the driver is not told its length.
    pub unsafe fn load(device: &Arc<Device>, image: &[u8]) -> Result<Self> {
        // SAFETY: by this function's contract.
        let create = |raw: &mut _| unsafe { sys::cuModuleLoadData(raw, image.as_ptr().cast()) };
        device.own("loading the kernels", null_mut(), create, sys::cuModuleUnload).map(Self)
    }

    /// Finds a kernel. It is valid for as long as the module lives.
    pub fn function(&self, name: &'static str) -> Result<Function> {
        let (mut raw, symbol) = (null_mut(), CString::new(name).unwrap_or_default());
        // SAFETY: the module and the name are live, and the driver writes only the handle.
        let find = || unsafe { sys::cuModuleGetFunction(&mut raw, self.0.raw.0, symbol.as_ptr()) };
        self.0.device.call("loading the kernels", find)?;
        Ok(Function { name, raw: Handle(raw) })
    }

    /// Lets one of its kernels have this many bytes of shared memory, and not just the usual 48 KiB.
    pub fn allow_shared(&self, function: Function, bytes: usize) -> Result<()> {
        let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function's module is live.
        let allow = || unsafe { sys::cuFuncSetAttribute(function.raw.0, attribute, bytes as c_int) };
        self.0.device.call("loading the kernels", allow)
    }
}

/// A kernel of a [`Module`].
#[derive(Debug, Clone, Copy)]
pub struct Function {
    /// Its name in the source.
    pub name: &'static str,
    raw: Handle<sys::CUfunction>,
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
    fn params(&self) -> [*mut c_void; 1] {
        [self.argument.as_ptr().cast_mut().cast()]
    }
}
