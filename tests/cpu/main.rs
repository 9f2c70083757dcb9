//! The CPU back end, on every instruction set that this machine has, in both precisions.

mod allocation;
#[cfg(all(feature = "cli", feature = "bundled-model"))]
mod bench;
mod bert;
mod kernels;
mod networks;
mod segrnn;

use kid::backend::cpu::Isa;
use kid::backend::cpu::kernels::Arithmetic;

/// All that the machine has, or the one that `KID_ISA` names.
fn isas() -> Vec<Isa> {
    if std::env::var_os("KID_ISA").is_some() { vec![Isa::chosen().unwrap()] } else { Isa::available() }
}

fn arithmetics() -> impl Iterator<Item = Arithmetic> {
    isas().into_iter().flat_map(|isa| [false, true].map(|int8| Arithmetic { isa, int8 }))
}

#[test]
fn an_instruction_set_is_chosen_by_name() {
    let available = Isa::available();
    assert_eq!(Isa::named("").unwrap().name(), available[0].name());
    for isa in available {
        assert_eq!(Isa::named(&isa.name().to_uppercase()).unwrap().name(), isa.name());
    }
    let message = Isa::named("mmx").unwrap_err().to_string();
    assert!(message.contains("KID_ISA") && message.contains("mmx") && message.contains("portable"), "{message}");
}
