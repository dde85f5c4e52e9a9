//! From one kernel of a linked program to machine code that runs work-items in SIMD lanes.
