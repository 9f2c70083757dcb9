//! The `kid-infer` program.

fn main() {}
