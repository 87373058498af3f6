//! Plain arrays, for every other CPU.

use std::array::from_fn;

use super::{Isa, Task, Vector};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Portable;

impl Isa for Portable {
    type Wide = [u8; 16];
    type Narrow = [u8; 16];

    #[inline(never)]
    fn enter<T: Task>(self, task: T) -> T::Output {
        task.run(self)
    }
}

macro_rules! lane_by_lane {
    ($($name:ident: $operation:expr;)*) => {$(
        #[inline(always)]
        unsafe fn $name(self, other: Self) -> Self {
            from_fn(|lane| $operation(self[lane], other[lane]))
        }
    )*};
}

impl Vector for [u8; 16] {
    const LANES: usize = 16;

    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        // SAFETY: the caller vouches for sixteen bytes, and a byte array needs no alignment.
        unsafe { from.cast::<Self>().read() }
    }

    #[inline(always)]
    unsafe fn splat(byte: u8) -> Self {
        [byte; 16]
    }

    #[inline(always)]
    unsafe fn look_up(self, table: &[u8; 16]) -> Self {
        from_fn(|lane| table[usize::from(self[lane] & 0x0F)])
    }

    #[inline(always)]
    unsafe fn high_nibbles(self) -> Self {
        from_fn(|lane| self[lane] >> 4)
    }

    lane_by_lane! {
        and: std::ops::BitAnd::bitand;
        or: std::ops::BitOr::bitor;
        xor: std::ops::BitXor::bitxor;
        min: <u8 as Ord>::min;
        saturating_sub: u8::saturating_sub;
    }

    #[inline(always)]
    unsafe fn equal(self, other: Self) -> u64 {
        let flags = u128::from_le_bytes(from_fn(|lane| u8::from(self[lane] == other[lane])));
        // The multiplication gathers the low bit of eight bytes in the top byte.
        let gather = |word: u64| word.wrapping_mul(0x0102_0408_1020_4080) >> 56;
        gather(flags as u64) | gather((flags >> 64) as u64) << 8
    }
}
