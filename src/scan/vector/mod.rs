//! All the vector code: a minimal [`Vector`] trait, kernels written once over it, and one thin
//! implementation per instruction set. Everything outside this folder sees only slices.
#![allow(unsafe_code)]

mod kernels;
#[cfg(feature = "flat")]
pub(super) mod marks;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::LazyLock;

pub(super) use kernels::{
    BLOCK, Stops, first_difference, index, may_contain, non_letter_bytes, non_name_bytes,
};

/// A register of bytes.
///
/// # Safety
/// Every method needs a CPU that has the implementing type's instructions.
pub(super) trait Vector: Copy {
    const LANES: usize;

    /// `from` must be valid for reading `LANES` bytes.
    unsafe fn load(from: *const u8) -> Self;
    unsafe fn splat(byte: u8) -> Self;
    /// Looks up each lane's low four bits. A lane with its top bit set gives that entry or zero.
    unsafe fn look_up(self, table: &[u8; 16]) -> Self;
    unsafe fn high_nibbles(self) -> Self;
    unsafe fn and(self, other: Self) -> Self;
    unsafe fn or(self, other: Self) -> Self;
    unsafe fn xor(self, other: Self) -> Self;
    unsafe fn min(self, other: Self) -> Self;
    unsafe fn saturating_sub(self, other: Self) -> Self;
    /// One bit per lane, set where the lanes are equal.
    unsafe fn equal(self, other: Self) -> u64;
}

/// An instruction set. Holding a value is the proof that this CPU has it.
pub(super) trait Isa: Copy {
    /// The register for whole blocks.
    type Wide: Vector;
    /// The register for names: at most 32 lanes.
    type Narrow: Vector;

    /// Calls `task` from a function of its own that is compiled for this instruction set.
    fn enter<T: Task>(self, task: T) -> T::Output;

    /// Writes `base` plus the position of each set bit. Later entries get arbitrary values.
    #[inline(always)]
    fn flatten(self, mut bits: u64, base: u16, out: &mut [u16; 64]) {
        // Writing in fixed groups costs a few wasted stores and saves a mispredicted branch.
        for group in out.chunks_exact_mut(4) {
            for entry in group {
                *entry = base + bits.trailing_zeros() as u16;
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
    }

    /// Hints that `address`, which need not be valid, will be read soon.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}
}

/// Code that is compiled once per instruction set. `run` must be `#[inline(always)]`.
pub(super) trait Task {
    type Output;

    fn run<I: Isa>(self, isa: I) -> Self::Output;
}

/// One of the scanner's vector back ends. They differ in speed and in nothing else.
///
/// ```
/// use xsluice::scan::Backend;
/// assert_eq!(Backend::available().last().map(Backend::name), Some("portable"));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Backend(Choice);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Choice {
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
    Portable(portable::Portable),
}

impl Backend {
    /// The back ends that this CPU can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let choices = [
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Choice::Avx512),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Choice::Avx2),
            #[cfg(target_arch = "aarch64")]
            neon::Neon::detect().map(Choice::Neon),
            Some(Choice::Portable(portable::Portable)),
        ];
        choices.into_iter().flatten().map(Self)
    }

    /// `avx512`, `avx2`, `neon` or `portable`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Choice::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Choice::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Choice::Neon(_) => "neon",
            Choice::Portable(_) => "portable",
        }
    }

    #[inline(always)]
    pub(super) fn enter<T: Task>(self, task: T) -> T::Output {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Choice::Avx512(isa) => isa.enter(task),
            #[cfg(target_arch = "x86_64")]
            Choice::Avx2(isa) => isa.enter(task),
            #[cfg(target_arch = "aarch64")]
            Choice::Neon(isa) => isa.enter(task),
            Choice::Portable(isa) => isa.enter(task),
        }
    }
}

impl Default for Backend {
    /// The fastest that this CPU can run.
    fn default() -> Self {
        static FASTEST: LazyLock<Backend> =
            LazyLock::new(|| Backend::available().next().expect("the portable one always runs"));
        *FASTEST
    }
}

/// Implements methods of [`Vector`] whose body is one expression of intrinsics.
macro_rules! intrinsics {
    ($(fn $name:ident($($parameter:tt)*) -> $output:ty $body:block)*) => {$(
        #[inline(always)]
        unsafe fn $name($($parameter)*) -> $output {
            // SAFETY: the trait's caller vouches for the CPU and for any pointer.
            unsafe { $body }
        }
    )*};
}
use intrinsics;
