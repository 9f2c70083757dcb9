//! Owners of the CUDA driver's objects. Every call into the driver is made here.
//!
//! A child of `fork` never calls the driver, even to drop something, and the caller's own current context stays as it
//! was. Graphs are built node by node, since a stream capture can be broken by what other threads of the process do.

mod api;
mod device;
mod memory;
mod module;
mod stream;

pub use device::Device;
pub use memory::{Pinned, Ptr};
pub use module::{Function, Launch, Module};
pub use stream::{Graph, Stream};
