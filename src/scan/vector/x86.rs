//! AVX2 and AVX-512.

use std::arch::x86_64::*;

use super::{Isa, Task, Vector, intrinsics};

/// Defines an instruction set's proof value from one list of CPU features.
macro_rules! instruction_set {
    ($name:ident: $($feature:tt),*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(super) struct $name(());

        impl $name {
            pub(super) fn detect() -> Option<Self> {
                ($(is_x86_feature_detected!($feature))&&*).then_some(Self(()))
            }

            $(#[target_feature(enable = $feature)])*
            #[inline(never)]
            fn run<T: Task>(self, task: T) -> T::Output {
                task.run(self)
            }
        }
    };
}

instruction_set!(Avx2: "avx2", "bmi1", "bmi2", "lzcnt", "popcnt");
instruction_set!(Avx512: "avx512bw", "avx512vl", "avx512vbmi2", "bmi1", "bmi2", "lzcnt", "popcnt");

#[inline(always)]
fn prefetch(address: *const u8) {
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

impl Isa for Avx2 {
    type Wide = __m256i;
    type Narrow = __m256i;

    #[inline(always)]
    fn enter<T: Task>(self, task: T) -> T::Output {
        // SAFETY: `self` exists only if the features were detected.
        unsafe { self.run(task) }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        prefetch(address);
    }
}

impl Isa for Avx512 {
    type Wide = __m512i;
    type Narrow = __m256i;

    #[inline(always)]
    fn enter<T: Task>(self, task: T) -> T::Output {
        // SAFETY: `self` exists only if the features were detected.
        unsafe { self.run(task) }
    }

    #[inline(always)]
    fn flatten(self, bits: u64, base: u16, out: &mut [u16; 64]) {
        static LANES: [u8; 64] = {
            let (mut lanes, mut lane) = ([0; 64], 0);
            while lane < 64 {
                lanes[lane] = lane as u8;
                lane += 1;
            }
            lanes
        };
        // SAFETY: `self` proves the features, and the two stores fill exactly `out`.
        unsafe {
            let packed = _mm512_maskz_compress_epi8(bits, __m512i::load(LANES.as_ptr()));
            let base = _mm512_set1_epi16(base as i16);
            let low = _mm512_cvtepu8_epi16(_mm512_castsi512_si256(packed));
            _mm512_storeu_si512(out.as_mut_ptr().cast(), _mm512_add_epi16(low, base));
            if bits.count_ones() > 32 {
                let high = _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64::<1>(packed));
                _mm512_storeu_si512(out.as_mut_ptr().add(32).cast(), _mm512_add_epi16(high, base));
            }
        }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        prefetch(address);
    }
}

impl Vector for __m256i {
    const LANES: usize = 32;

    intrinsics! {
        fn load(from: *const u8) -> Self { _mm256_loadu_si256(from.cast()) }
        fn splat(byte: u8) -> Self { _mm256_set1_epi8(byte as i8) }
        fn look_up(self, table: &[u8; 16]) -> Self {
            let table = _mm256_broadcastsi128_si256(_mm_loadu_si128(table.as_ptr().cast()));
            _mm256_shuffle_epi8(table, self)
        }
        fn high_nibbles(self) -> Self { _mm256_srli_epi16::<4>(self).and(Self::splat(0x0F)) }
        fn and(self, other: Self) -> Self { _mm256_and_si256(self, other) }
        fn or(self, other: Self) -> Self { _mm256_or_si256(self, other) }
        fn xor(self, other: Self) -> Self { _mm256_xor_si256(self, other) }
        fn min(self, other: Self) -> Self { _mm256_min_epu8(self, other) }
        fn saturating_sub(self, other: Self) -> Self { _mm256_subs_epu8(self, other) }
        fn equal(self, other: Self) -> u64 {
            u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(self, other)) as u32)
        }
    }
}

impl Vector for __m512i {
    const LANES: usize = 64;

    intrinsics! {
        fn load(from: *const u8) -> Self { _mm512_loadu_si512(from.cast()) }
        fn splat(byte: u8) -> Self { _mm512_set1_epi8(byte as i8) }
        fn look_up(self, table: &[u8; 16]) -> Self {
            let table = _mm512_broadcast_i32x4(_mm_loadu_si128(table.as_ptr().cast()));
            _mm512_shuffle_epi8(table, self)
        }
        fn high_nibbles(self) -> Self { _mm512_srli_epi16::<4>(self).and(Self::splat(0x0F)) }
        fn and(self, other: Self) -> Self { _mm512_and_si512(self, other) }
        fn or(self, other: Self) -> Self { _mm512_or_si512(self, other) }
        fn xor(self, other: Self) -> Self { _mm512_xor_si512(self, other) }
        fn min(self, other: Self) -> Self { _mm512_min_epu8(self, other) }
        fn saturating_sub(self, other: Self) -> Self { _mm512_subs_epu8(self, other) }
        fn equal(self, other: Self) -> u64 { _mm512_cmpeq_epi8_mask(self, other) }
    }
}
