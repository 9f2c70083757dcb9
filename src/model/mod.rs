//! A model: its file, its networks and its graph.

pub mod csr;
pub mod fkg;
pub mod network;
