//! Finds the instruction sets that the CPU has, and runs a kernel on one of them.

#[cfg(target_arch = "aarch64")]
use super::neon::Neon;
use super::portable::Portable;
use super::{Int8, Packing, Simd};
#[cfg(target_arch = "x86_64")]
use super::{
    avx2::{Avx2, AvxVnni},
    avx512::{Avx512, Avx512Vnni},
};
use crate::{Error, Result};

/// An instruction set that this CPU has.
#[derive(Debug, Clone, Copy)]
pub enum Isa {
    /// Plain Rust, which the compiler vectorises as far as it can.
    Portable(Portable),
    /// AVX2 with FMA.
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    /// The same with 256-bit VNNI.
    #[cfg(target_arch = "x86_64")]
    AvxVnni(AvxVnni),
    /// AVX-512 F and BW.
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    /// The same with VNNI.
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni(Avx512Vnni),
    /// NEON with the dot-product instructions.
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
}

/// Evaluates `$work` in a function that is compiled with `$features`, which the CPU must have. A profiler shows it
/// as `$name` inside the function that uses this macro.
macro_rules! compiled_for {
    ($name:ident, $features:literal, $work:expr) => {{
        #[target_feature(enable = $features)]
        fn $name<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[inline(always)]
        fn call<T>(work: impl FnOnce() -> T) -> T {
            // SAFETY: the two macros below come here only with a value that proves that the CPU has these features.
            unsafe { $name(work) }
        }
        call(
            #[inline(always)]
            || $work,
        )
    }};
}
pub(in crate::backend::cpu) use compiled_for;

/// Evaluates an expression with `$simd` bound to the [`Simd`] of an [`Isa`], compiled once for each.
macro_rules! vectorised {
    ($isa:expr, |$simd:ident| $work:expr) => {{
        #[allow(unused_imports)] // Other processors have only the portable path.
        use $crate::backend::cpu::simd::{Isa, compiled_for};
        match $isa.without_vnni() {
            Isa::Portable($simd) => $work,
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2($simd) => compiled_for!(avx2, "avx2,fma", $work),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512($simd) => compiled_for!(avx512, "avx512f,avx512bw", $work),
            #[cfg(target_arch = "x86_64")]
            Isa::AvxVnni(_) | Isa::Avx512Vnni(_) => unreachable!(),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon($simd) => compiled_for!(neon, "neon", $work),
        }
    }};
}
pub(in crate::backend::cpu) use vectorised;

/// The same with `$kernel` bound to its [`Int8`].
macro_rules! with_int8 {
    ($isa:expr, |$kernel:ident| $work:expr) => {{
        #[allow(unused_imports)] // Other processors have only the portable path.
        use $crate::backend::cpu::simd::{Isa, compiled_for};
        match $isa {
            Isa::Portable($kernel) => $work,
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2($kernel) => compiled_for!(avx2, "avx2,fma", $work),
            #[cfg(target_arch = "x86_64")]
            Isa::AvxVnni($kernel) => compiled_for!(avx_vnni, "avx2,fma,avxvnni", $work),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512($kernel) => compiled_for!(avx512_bw, "avx512f,avx512bw", $work),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512Vnni($kernel) => compiled_for!(avx512_vnni, "avx512f,avx512bw,avx512vnni", $work),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon($kernel) => compiled_for!(neon, "neon,dotprod", $work),
        }
    }};
}
pub(in crate::backend::cpu) use with_int8;

impl Isa {
    /// All that this CPU has, fastest first.
    pub fn available() -> Vec<Self> {
        let found = [
            #[cfg(target_arch = "x86_64")]
            Avx512Vnni::detect().map(Self::Avx512Vnni),
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            AvxVnni::detect().map(Self::AvxVnni),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            Neon::detect().map(Self::Neon),
            Some(Self::Portable(Portable)),
        ];
        found.into_iter().flatten().collect()
    }

    /// The one that the environment variable `KID_ISA` names, or else the fastest.
    pub fn chosen() -> Result<Self> {
        Self::named(&std::env::var_os("KID_ISA").unwrap_or_default().to_string_lossy())
    }

    /// The one of this name, in any letter case; the fastest for `auto` or no name.
    pub fn named(name: &str) -> Result<Self> {
        let available = Self::available();
        let any = name.is_empty() || name.eq_ignore_ascii_case("auto");
        available.iter().copied().find(|isa| any || name.eq_ignore_ascii_case(isa.name())).ok_or_else(|| {
            let names = available.iter().map(|isa| isa.name()).collect::<Vec<_>>().join(", ");
            Error::Options(format!("KID_ISA is {name:?}, which this CPU does not have; unset it, or use {names}"))
        })
    }

    /// Its value of `KID_ISA`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(_) => "avxvnni",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512bw",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
        }
    }

    /// How many numbers a vector has.
    pub fn lanes(self) -> usize {
        fn lanes<S: Simd>(_: S) -> usize {
            S::LANES
        }
        vectorised!(self, |simd| lanes(simd))
    }

    /// How its int8 product wants its operands.
    pub(in crate::backend::cpu) fn packing(self) -> Packing {
        fn packing<K: Int8>(_: K) -> Packing {
            K::PACKING
        }
        with_int8!(self, |kernel| packing(kernel))
    }

    /// The part of it that kernels in f32 use, so that they are not compiled twice.
    #[inline(always)]
    pub(in crate::backend::cpu) fn without_vnni(self) -> Self {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(kernel) => Self::Avx2(kernel.simd()),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(kernel) => Self::Avx512(kernel.simd()),
            other => other,
        }
    }
}
