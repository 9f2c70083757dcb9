//! A queue of copies, launches and graphs.

use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Duration;

use bytemuck::Pod;

use super::api::{self, Address, Api, CuResult, KernelNode, RawHandle};
use super::device::{Device, Owned};
use super::{Launch, Ptr};
use crate::Result;

/// A queue of work, and the device memory that lives as long as it does. Dropping it waits for its work.
pub struct Stream {
    stream: Owned<RawHandle>,
    memory: Vec<Owned<Address>>,
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is live.
        self.stream.device.clean_up(|api| unsafe { (api.cuStreamSynchronize)(self.stream.raw.0) });
    }
}

impl Stream {
    /// Makes a stream that never waits for the process's default stream.
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        // SAFETY: the driver writes only the handle.
        let create = |api: &Api, raw: &mut _| unsafe { (api.cuStreamCreate)(raw, api::STREAM_NON_BLOCKING) };
        let stream = device.own("making a stream", null_mut(), create, |api| api.cuStreamDestroy_v2)?;
        Ok(Self { stream, memory: Vec::new() })
    }

    fn call(&self, doing: &str, call: impl FnOnce(&Api, RawHandle) -> CuResult) -> Result<()> {
        self.stream.device.call(doing, |api| call(api, self.stream.raw.0))
    }

    /// Allocates room for `count` elements, and leaves it uninitialised.
    pub fn allocate<T>(&mut self, count: usize) -> Result<Ptr<T>> {
        // SAFETY: the driver writes only the handle.
        let create = |api: &Api, raw: &mut _| unsafe { (api.cuMemAlloc_v2)(raw, count.max(1) * size_of::<T>()) };
        let memory = self.stream.device.own("allocating", 0, create, |api| api.cuMemFree_v2)?;
        let address = Ptr::new(memory.raw.0);
        self.memory.push(memory);
        Ok(address)
    }

    /// Copies `count` elements to the host, and waits until they have arrived.
    ///
    /// # Safety
    /// `from` must have so many.
    pub unsafe fn download<T: Pod>(&self, from: Ptr<T>, count: usize) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); count];
        // SAFETY: by this function's contract, and the vector is left alone until the copy has ended.
        unsafe { self.copy_down(&mut data, from)? };
        self.synchronise()?;
        Ok(data)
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
        self.call("copying to it", |api, stream| unsafe {
            (api.cuMemcpyHtoDAsync_v2)(to.0, from.as_ptr().cast(), size_of_val(from), stream)
        })
    }

    /// Starts a copy to the host.
    ///
    /// # Safety
    /// `from` must be as long as `to`, and `to` must be neither used nor freed until the stream is synchronised.
    pub unsafe fn copy_down<T: Pod>(&self, to: &mut [T], from: Ptr<T>) -> Result<()> {
        // SAFETY: by this function's contract.
        self.call("copying from it", |api, stream| unsafe {
            (api.cuMemcpyDtoHAsync_v2)(to.as_mut_ptr().cast(), from.0, size_of_val(to), stream)
        })
    }

    /// Starts one kernel.
    ///
    /// # Safety
    /// The parameters must be the kernel's, and describe memory that lives until the stream is synchronised.
    pub unsafe fn launch(&self, launch: &Launch) -> Result<()> {
        let Launch { function, grid: [x, y], threads, shared, .. } = *launch;
        let (mut params, extra) = (launch.params(), null_mut());
        // SAFETY: by this function's contract. The driver copies the parameters before it returns.
        self.call("launching a kernel", |api, stream| unsafe {
            (api.cuLaunchKernel)(function.raw.0, x, y, 1, threads, 1, 1, shared, stream, params.as_mut_ptr(), extra)
        })
    }

    /// Makes a graph of `launches`, each after the one before, and readies it so that its first run allocates nothing.
    pub fn graph(&self, launches: &[Launch]) -> Result<Graph> {
        const DOING: &str = "building a graph";
        let device = &self.stream.device;
        // SAFETY: the driver writes only the handle.
        let create = |api: &Api, raw: &mut _| unsafe { (api.cuGraphCreate)(raw, 0) };
        let graph = device.own(DOING, null_mut(), create, |api| api.cuGraphDestroy)?;
        let mut last: Option<RawHandle> = None;
        for launch in launches {
            let (mut node, mut params) = (null_mut(), launch.params());
            let kernel = KernelNode {
                function: launch.function.raw.0,
                grid: [launch.grid[0], launch.grid[1], 1],
                block: [launch.threads, 1, 1],
                shared_bytes: launch.shared,
                params: params.as_mut_ptr(),
                extra: null_mut(),
                kernel: null_mut(),
                context: null_mut(),
            };
            let (after, count) = last.as_ref().map_or((null(), 0), |last| (&raw const *last, 1));
            // SAFETY: all pointers are live during the call, in which the driver copies what they point to.
            device.call(DOING, |api| unsafe {
                (api.cuGraphAddKernelNode_v2)(&mut node, graph.raw.0, after, count, &kernel)
            })?;
            last = Some(node);
        }
        // SAFETY: the graph is live, and the executable one does not depend on it afterwards.
        let create = |api: &Api, raw: &mut _| unsafe { (api.cuGraphInstantiateWithFlags)(raw, graph.raw.0, 0) };
        let executable = device.own(DOING, null_mut(), create, |api| api.cuGraphExecDestroy)?;
        // SAFETY: both handles are live, and uploading runs nothing.
        self.call(DOING, |api, stream| unsafe { (api.cuGraphUpload)(executable.raw.0, stream) })?;
        Ok(Graph(executable))
    }

    /// Starts a graph.
    ///
    /// # Safety
    /// As for [`Self::launch`], for each of its launches.
    pub unsafe fn replay(&self, graph: &mut Graph) -> Result<()> {
        // SAFETY: by this function's contract.
        self.call("launching a graph", |api, stream| unsafe { (api.cuGraphLaunch)(graph.0.raw.0, stream) })
    }

    /// Replays a graph twice, and gives the GPU's time between an event before the second run and one after it. The
    /// first run keeps the GPU busy while the host starts the second, so the host's time does not count.
    ///
    /// # Safety
    /// As for [`Self::replay`].
    pub unsafe fn time(&self, graph: &mut Graph) -> Result<Duration> {
        const DOING: &str = "timing a graph";
        // SAFETY: the driver writes only the handle.
        let create = |api: &Api, raw: &mut _| unsafe { (api.cuEventCreate)(raw, 0) };
        let event = || self.stream.device.own(DOING, null_mut(), create, |api| api.cuEventDestroy_v2);
        let (start, end, mut milliseconds) = (event()?, event()?, 0.0);
        // SAFETY: by this function's contract, and the events live until the stream has reached them.
        unsafe {
            for event in [&start, &end] {
                self.replay(graph)?;
                self.call(DOING, |api, stream| (api.cuEventRecord)(event.raw.0, stream))?;
            }
            self.synchronise()?;
            self.call(DOING, |api, _| (api.cuEventElapsedTime)(&mut milliseconds, start.raw.0, end.raw.0))?;
        }
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }

    /// Waits for all that was started. This is where a kernel's failure is reported.
    pub fn synchronise(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.call("running its kernels", |api, stream| unsafe { (api.cuStreamSynchronize)(stream) })
    }
}

/// A chain of kernel launches that one call starts.
pub struct Graph(Owned<RawHandle>);
