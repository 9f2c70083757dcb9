//! The CPU back end, on every instruction set that this machine has, in both precisions.

mod allocation;
mod kernels;
mod networks;

use kid::backend::cpu::Isa;
use kid::backend::cpu::kernels::Format;

fn formats() -> impl Iterator<Item = Format> {
    Isa::available().into_iter().flat_map(|isa| [false, true].map(|int8| Format { isa, int8 }))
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
