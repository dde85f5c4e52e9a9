// Every file of the math library starts with this header. docs/internals/builtins.md describes the
// methods.
//
// The library is compiled without contraction, as error terms are exact only if each operation
// rounds as written. `madd` marks where fusing is welcome.
#pragma once

#include "library.h"

// Returns x + y rounded to odd, so that rounding it to a narrower type gives the correctly rounded
// sum.
float BUILTIN __softgen_sum_to_odd(float x, float y);
double BUILTIN __softgen_sum_to_odd(double x, double y);
