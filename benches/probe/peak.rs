//! The most multiply-adds that a core does in a second: loops over registers alone, with twelve independent sums.

use serde_json::Value;

/// Times `instructions`, which do so many multiply-adds into the register numbered `\sum`.
#[cfg(target_arch = "x86_64")]
macro_rules! rate {
    ($multiply_adds:expr, $($instruction:literal),+) => {{
        const ROUNDS: usize = 50_000;
        let seconds = crate::fastest(|| {
            // SAFETY: the caller matched the name of an instruction set that this CPU has. No memory is touched, and
            // every vector register is declared as overwritten.
            unsafe {
                std::arch::asm!(
                    "vzeroall",
                    ".p2align 6",
                    "2:",
                    ".irp sum, 0,1,2,3,4,5,6,7,8,9,10,11,0,1,2,3,4,5,6,7,8,9,10,11",
                    $($instruction,)+
                    ".endr",
                    "dec rcx",
                    "jnz 2b",
                    "vzeroupper",
                    inout("rcx") ROUNDS => _,
                    clobber_abi("sysv64"),
                    options(nomem, nostack),
                );
            }
        });
        (24 * ROUNDS * $multiply_adds) as f64 / seconds
    }};
}

/// The peaks of an instruction set. `int8_widening` is AVX2's usual way, which widens each product to 32 bits.
pub fn peaks(isa: kid::backend::cpu::Isa) -> Value {
    match isa.name() {
        #[cfg(target_arch = "x86_64")]
        "avx2" => serde_json::json!({
            "f32": rate!(8, r"vfmadd231ps ymm\sum, ymm12, ymm13"),
            "int8": rate!(32, "vpmaddubsw ymm14, ymm12, ymm13", r"vpaddw ymm\sum, ymm\sum, ymm14"),
            "int8_widening": rate!(
                32,
                "vpmaddubsw ymm14, ymm12, ymm13",
                "vpmaddwd ymm14, ymm14, ymm15",
                r"vpaddd ymm\sum, ymm\sum, ymm14"
            ),
        }),
        #[cfg(target_arch = "x86_64")]
        "avxvnni" => serde_json::json!({
            "f32": rate!(8, r"vfmadd231ps ymm\sum, ymm12, ymm13"),
            "int8": rate!(32, r"{{vex}} vpdpbusd ymm\sum, ymm12, ymm13"),
        }),
        #[cfg(target_arch = "x86_64")]
        "avx512bw" => serde_json::json!({
            "f32": rate!(16, r"vfmadd231ps zmm\sum, zmm12, zmm13"),
            "int8": rate!(64, "vpmaddubsw zmm14, zmm12, zmm13", r"vpaddw zmm\sum, zmm\sum, zmm14"),
        }),
        #[cfg(target_arch = "x86_64")]
        "avx512" => serde_json::json!({
            "f32": rate!(16, r"vfmadd231ps zmm\sum, zmm12, zmm13"),
            "int8": rate!(64, r"vpdpbusd zmm\sum, zmm12, zmm13"),
        }),
        _ => Value::Null,
    }
}
