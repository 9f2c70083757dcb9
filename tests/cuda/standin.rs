//! Loads the stand-in driver into this process, and lends it to one test at a time.

use std::ffi::{CString, c_char, c_int, c_long, c_void};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;
use kid::backend::cuda::driver::{Device, Launch, Ptr, Stream};

/// Ascending, descending and shuffled. Under the second, the guard page is before each allocation and not behind.
pub const ORDERS: [&str; 3] = ["order=0", "order=1", "order=2"];

/// The orders that are worth running. A real GPU keeps its own.
pub fn orders() -> &'static [&'static str] {
    if CONTROLS.is_some() { &ORDERS } else { &ORDERS[..1] }
}

struct Controls {
    configure: extern "C" fn(*const c_char),
    count: extern "C" fn(*const c_char) -> c_long,
}

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// Once a library that calls itself `libcuda.so.1` is loaded, that is what the back end gets when it asks for the name.
static CONTROLS: LazyLock<Option<Controls>> = LazyLock::new(|| {
    const RTLD_NOW: c_int = 2;
    if std::env::var("KID_TEST_DRIVER").is_ok_and(|driver| driver == "system") {
        return None;
    }
    let built = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/standin/build")).output().unwrap();
    assert!(built.status.success(), "the stand-in does not build:\n{}", String::from_utf8_lossy(&built.stderr));
    let path = CString::new(format!("{}/libcuda.so.1", String::from_utf8(built.stdout).unwrap().trim_end())).unwrap();
    // SAFETY: the library is ours, and `driver.cpp` gives both functions the types of `Controls`' fields.
    unsafe {
        let library = dlopen(path.as_ptr(), RTLD_NOW);
        assert!(!library.is_null(), "cannot load {path:?}");
        let symbols = [c"standin_configure", c"standin_count"].map(|name| dlsym(library, name.as_ptr()));
        Some(Controls {
            configure: std::mem::transmute_copy(&symbols[0]),
            count: std::mem::transmute_copy(&symbols[1]),
        })
    }
});

/// The right to use the driver.
pub struct Driver {
    _lock: MutexGuard<'static, Option<Arc<Device>>>,
}

impl Driver {
    /// Waits for the driver. A stand-in starts afresh, with the settings of `tests/standin/standin.h`.
    pub fn with(settings: &str) -> Self {
        static LOCK: Mutex<Option<Arc<Device>>> = Mutex::new(None);
        let mut kept = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // Making a context is slow on a real GPU, so one is kept from test to test, until a kernel's fault spoils it.
        let works = |device| Stream::new(device).and_then(|stream| stream.synchronise()).is_ok();
        if CONTROLS.is_none() && !kept.as_ref().is_some_and(works) {
            drop(kept.take());
            *kept = Device::open(0).ok();
        }
        let driver = Self { _lock: kept };
        driver.configure(settings);
        driver
    }

    /// Replaces the settings, and zeroes the counts.
    pub fn configure(&self, settings: &str) {
        if let Some(controls) = &*CONTROLS {
            (controls.configure)(CString::new(settings).unwrap().as_ptr());
        }
    }

    pub fn count(&self, name: &str) -> usize {
        let controls = CONTROLS.as_ref().expect("this test needs the stand-in");
        (controls.count)(CString::new(name).unwrap().as_ptr()) as usize
    }
}

/// Runs one kernel to its end.
pub fn run(stream: &Stream, launch: &Launch) -> kid::Result<()> {
    // SAFETY: the tests' memory belongs to the stream. Where they plant a fault, the stand-in contains it.
    unsafe { stream.launch(launch)? };
    stream.synchronise()
}

pub fn download<T: Pod>(stream: &Stream, from: Ptr<T>, count: usize) -> Vec<T> {
    // SAFETY: each test asks for what it has allocated.
    unsafe { stream.download(from, count).unwrap() }
}

/// Runs `work` in a child of `fork`, and returns its wait status, which is 0 if `work` returned true.
pub fn in_child(work: impl FnOnce() -> bool) -> c_int {
    unsafe extern "C" {
        fn fork() -> c_int;
        fn waitpid(child: c_int, status: *mut c_int, options: c_int) -> c_int;
        fn _exit(code: c_int) -> !;
    }
    // SAFETY: the child needs only the allocator, which is usable after a fork, and never returns to the harness.
    unsafe {
        let (child, mut status) = (fork(), -1);
        if child == 0 {
            let passed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or(false);
            _exit(c_int::from(!passed));
        }
        assert_eq!(waitpid(child, &mut status, 0), child);
        status
    }
}
