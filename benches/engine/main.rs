//! Criterion benchmarks of the CPU back end. `KID_ISA` picks the instruction set; an element is a multiply-add in a
//! product, a number in the other kernels, and a sentence elsewhere.

mod kernels;
mod pipeline;
mod stages;

use std::time::Duration;

use criterion::Criterion;
use kid::backend::cpu::Isa;
use kid::backend::cpu::kernels::Arithmetic;

/// Both precisions, by name.
fn arithmetics() -> [(&'static str, Arithmetic); 2] {
    let isa = Isa::chosen().expect("KID_ISA names an instruction set of this CPU");
    [("int8", Arithmetic { isa, int8: true }), ("f32", Arithmetic { isa, int8: false })]
}

fn main() {
    let criterion = Criterion::default().warm_up_time(Duration::from_millis(200)).sample_size(30);
    let criterion = &mut criterion.measurement_time(Duration::from_secs(1)).configure_from_args();
    kernels::products(criterion);
    kernels::others(criterion);
    kernels::transformer(criterion);
    stages::open(criterion);
    stages::networks(criterion);
    stages::bert(criterion);
    pipeline::text(criterion);
    pipeline::by_shape(criterion);
    criterion.final_summary();
}
