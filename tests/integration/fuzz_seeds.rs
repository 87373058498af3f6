//! Tests of fuzz_seeds.
