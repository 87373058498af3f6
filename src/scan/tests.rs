//! Quick enough to run under emulation, for the back ends of other CPUs.

mod kernels;
mod rules;
