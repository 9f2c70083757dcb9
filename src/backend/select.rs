//! Settles the device and the precision, and opens their back end.

use std::sync::Arc;

use super::{Engine, reference};
use crate::network::Network;
use crate::{Device, Error, Precision, Result};

/// An opened back end, with what `auto` came to mean.
pub struct Selected {
    /// The back end.
    pub engine: Arc<dyn Engine>,
    /// Its device; never `Auto`.
    pub device: Device,
    /// Its precision; never `Auto`.
    pub precision: Precision,
    /// Why `auto` did not take CUDA, if it tried.
    pub fallback: Option<String>,
}

/// Opens a back end for `network`.
pub fn select(network: &Arc<Network>, device: Device, precision: Precision) -> Result<Selected> {
    let (device, precision) = match (device, precision) {
        (Device::Auto, Precision::Auto) => {
            return select(network, Device::Cuda(0), precision).or_else(|cause| {
                Ok(Selected { fallback: Some(cause.to_string()), ..select(network, Device::Cpu, precision)? })
            });
        }
        (Device::Auto, Precision::F16) => (Device::Cuda(0), precision),
        (Device::Auto, _) | (Device::Cpu, Precision::F32 | Precision::Int8) => (Device::Cpu, precision),
        (Device::Cpu, Precision::Auto) => (device, Precision::Int8),
        (Device::Cuda(_), Precision::Auto | Precision::F16) => (device, Precision::F16),
        (Device::Reference, Precision::Auto | Precision::F32) => (device, Precision::F32),
        _ => {
            return Err(Error::Options(format!(
                "the device {device} has no precision {precision}; cpu has f32 and int8, cuda f16, and reference f32"
            )));
        }
    };
    let engine = match device {
        Device::Reference => reference::open(network.clone())?,
        Device::Cpu => super::cpu::open(network, precision)?,
        #[cfg(feature = "cuda")]
        Device::Cuda(ordinal) => super::cuda::open(network, ordinal)?,
        _ => return Err(Error::DeviceUnavailable(format!("this build has no {device} back end"))),
    };
    Ok(Selected { engine, device, precision, fallback: None })
}
