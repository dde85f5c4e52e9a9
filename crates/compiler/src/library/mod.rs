//! Gives the built-in functions that a program calls their bodies.
