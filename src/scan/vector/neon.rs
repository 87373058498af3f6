//! NEON.

use std::arch::aarch64::*;

use super::{Isa, Task, Vector, intrinsics};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Neon(());

impl Neon {
    pub(super) fn detect() -> Option<Self> {
        cfg!(all(target_feature = "neon", target_endian = "little")).then_some(Self(()))
    }
}

impl Isa for Neon {
    type Wide = Pair;
    type Narrow = Pair;

    #[inline(never)]
    fn enter<T: Task>(self, task: T) -> T::Output {
        task.run(self)
    }
}

/// Two registers. NEON has no instruction for a bit mask, and building one for two costs little
/// more than for one.
#[derive(Clone, Copy)]
pub(super) struct Pair(uint8x16_t, uint8x16_t);

impl Vector for Pair {
    const LANES: usize = 32;

    intrinsics! {
        fn load(from: *const u8) -> Self { Self(vld1q_u8(from), vld1q_u8(from.add(16))) }
        fn splat(byte: u8) -> Self { Self(vdupq_n_u8(byte), vdupq_n_u8(byte)) }
        fn look_up(self, table: &[u8; 16]) -> Self {
            let (table, low) = (vld1q_u8(table.as_ptr()), self.and(Self::splat(0x0F)));
            Self(vqtbl1q_u8(table, low.0), vqtbl1q_u8(table, low.1))
        }
        fn high_nibbles(self) -> Self { Self(vshrq_n_u8::<4>(self.0), vshrq_n_u8::<4>(self.1)) }
        fn and(self, other: Self) -> Self { Self(vandq_u8(self.0, other.0), vandq_u8(self.1, other.1)) }
        fn or(self, other: Self) -> Self { Self(vorrq_u8(self.0, other.0), vorrq_u8(self.1, other.1)) }
        fn xor(self, other: Self) -> Self { Self(veorq_u8(self.0, other.0), veorq_u8(self.1, other.1)) }
        fn min(self, other: Self) -> Self { Self(vminq_u8(self.0, other.0), vminq_u8(self.1, other.1)) }
        fn saturating_sub(self, other: Self) -> Self {
            Self(vqsubq_u8(self.0, other.0), vqsubq_u8(self.1, other.1))
        }
        fn equal(self, other: Self) -> u64 {
            let weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
            let low = vandq_u8(vceqq_u8(self.0, other.0), weights);
            let high = vandq_u8(vceqq_u8(self.1, other.1), weights);
            let pairs = vpaddq_u8(low, high);
            let fours = vpaddq_u8(pairs, pairs);
            u64::from(vgetq_lane_u32::<0>(vreinterpretq_u32_u8(vpaddq_u8(fours, fours))))
        }
    }
}
