//! The part of `cuda.h` that the back end uses, found in the driver's library at run time.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;

use libloading::Library;

/// The name that a driver installs. The bare `libcuda.so` is for linkers, and may be the toolkit's stub.
const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// A `CUresult`. It is no enum, because each new driver has new codes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct CuResult(c_int);

impl CuResult {
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const STUB_LIBRARY: Self = Self(34);
    pub const NO_DEVICE: Self = Self(100);
    pub const UNSUPPORTED_PTX_VERSION: Self = Self(222);

    pub fn result(self) -> Result<(), Self> {
        if self.0 == 0 { Ok(()) } else { Err(self) }
    }
}

/// A context, stream, event, graph, node, module or function.
pub type RawHandle = *mut c_void;
/// A `CUdeviceptr`.
pub type Address = u64;

pub const DEVICE_MULTIPROCESSOR_COUNT: c_int = 16;
pub const DEVICE_COMPUTE_CAPABILITY_MAJOR: c_int = 75;
pub const DEVICE_COMPUTE_CAPABILITY_MINOR: c_int = 76;
pub const DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_int = 97;
pub const FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const MEMHOSTALLOC_DEVICEMAP: c_uint = 2;

/// `CUDA_KERNEL_NODE_PARAMS_v2`.
#[repr(C)]
pub struct KernelNode {
    pub function: RawHandle,
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub params: *mut *mut c_void,
    pub extra: *mut *mut c_void,
    pub kernel: RawHandle,
    pub context: RawHandle,
}

/// The driver's library. It is never unloaded, since the driver leaves threads running.
pub struct DriverLibrary(ManuallyDrop<Library>);

impl DriverLibrary {
    pub fn load() -> Option<Self> {
        // SAFETY: the driver's initialisers have no preconditions.
        unsafe { Library::new(LIBRARY) }.ok().map(|library| Self(ManuallyDrop::new(library)))
    }

    /// The driver's CUDA version, such as 12090. Every driver has this call, however old it is.
    pub fn version(&self) -> Option<c_int> {
        let mut version = 0;
        // SAFETY: the type is that of `cuda.h`, and the pointer is to a live integer.
        let status = unsafe {
            self.0.get::<unsafe extern "system" fn(*mut c_int) -> CuResult>("cuDriverGetVersion").ok()?(&mut version)
        };
        status.result().ok().map(|()| version)
    }
}

macro_rules! functions {
    ($($name:ident($($argument:ty),*);)*) => {
        #[expect(non_snake_case, reason = "these are the driver's names")]
        pub struct Api {
            $(pub $name: unsafe extern "system" fn($($argument),*) -> CuResult,)*
        }

        impl Api {
            /// Finds every function, or gives the name of the first that is missing.
            pub fn find(library: &DriverLibrary) -> Result<Self, &'static str> {
                // SAFETY: the types are those of `cuda.h`, and the library stays loaded.
                unsafe { Ok(Self { $($name: *library.0.get(stringify!($name)).map_err(|_| stringify!($name))?,)* }) }
            }
        }
    };
}

functions! {
    cuInit(c_uint);
    cuGetErrorString(CuResult, *mut *const c_char);

    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    cuDeviceTotalMem_v2(*mut usize, c_int);
    cuDevicePrimaryCtxRetain(*mut RawHandle, c_int);
    cuDevicePrimaryCtxRelease_v2(c_int);
    cuCtxPushCurrent_v2(RawHandle);
    cuCtxPopCurrent_v2(*mut RawHandle);

    cuModuleLoadData(*mut RawHandle, *const c_void);
    cuModuleUnload(RawHandle);
    cuModuleGetFunction(*mut RawHandle, RawHandle, *const c_char);
    cuModuleGetGlobal_v2(*mut Address, *mut usize, RawHandle, *const c_char);
    cuFuncSetAttribute(RawHandle, c_int, c_int);

    cuMemAlloc_v2(*mut Address, usize);
    cuMemFree_v2(Address);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemHostGetDevicePointer_v2(*mut Address, *mut c_void, c_uint);
    cuMemFreeHost(*mut c_void);
    cuMemcpyHtoDAsync_v2(Address, *const c_void, usize, RawHandle);
    cuMemcpyDtoHAsync_v2(*mut c_void, Address, usize, RawHandle);

    cuStreamCreate(*mut RawHandle, c_uint);
    cuStreamSynchronize(RawHandle);
    cuStreamDestroy_v2(RawHandle);
    cuLaunchKernel(
        RawHandle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, RawHandle, *mut *mut c_void, *mut *mut c_void
    );

    cuEventCreate(*mut RawHandle, c_uint);
    cuEventRecord(RawHandle, RawHandle);
    cuEventElapsedTime(*mut f32, RawHandle, RawHandle);
    cuEventDestroy_v2(RawHandle);

    cuGraphCreate(*mut RawHandle, c_uint);
    cuGraphAddKernelNode_v2(*mut RawHandle, RawHandle, *const RawHandle, usize, *const KernelNode);
    cuGraphDestroy(RawHandle);
    cuGraphInstantiateWithFlags(*mut RawHandle, RawHandle, u64);
    cuGraphUpload(RawHandle, RawHandle);
    cuGraphLaunch(RawHandle, RawHandle);
    cuGraphExecDestroy(RawHandle);
}

impl Api {
    /// The driver's own words for a failure, and its code.
    pub fn describe(&self, status: CuResult) -> String {
        let mut text = std::ptr::null();
        // SAFETY: the driver leaves the pointer null, or sets it to a string that outlives this call.
        let text = unsafe {
            (self.cuGetErrorString)(status, &mut text);
            if text.is_null() { "unknown error".into() } else { CStr::from_ptr(text).to_string_lossy() }
        };
        format!("{text} (CUDA error {})", status.0)
    }
}
