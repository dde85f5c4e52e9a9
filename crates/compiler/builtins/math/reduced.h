// The half_ and native_ functions of float.
//
// Most are the full functions, which are short already. Programs tuned on a GPU count on far more
// accuracy from these than the specification promises.

// The specification ends the domain of the half_ forms at 2^16, so they need no path for far angles.
float BUILTIN half_sin(float x) { return flip_sign(sine(reduce_near(magnitude(x))), bits(x)); }
float BUILTIN half_cos(float x) { return cosine(reduce_near(magnitude(x))); }
float BUILTIN half_tan(float x) { return flip_sign(tangent(reduce_near(magnitude(x))), bits(x)); }

// Hash functions pass any angle to these and expect a value in [-1, 1].
HELPER angle reduce_native(float x) {
    angle t = reduce_near(magnitude(x));
    return (angle){clamp_magnitude(t.r, 1), t.quadrant};
}

float BUILTIN native_sin(float x) { return flip_sign(sine(reduce_native(x)), bits(x)); }
float BUILTIN native_cos(float x) { return cosine(reduce_native(x)); }
float BUILTIN native_tan(float x) { return half_tan(x); }

#define REDUCED(name, parameters, value)                                                           \
    float BUILTIN half_##name parameters { return value; }                                         \
    float BUILTIN native_##name parameters { return value; }

REDUCED(divide, (float x, float y), x / y)
REDUCED(recip, (float x), 1 / x)
REDUCED(sqrt, (float x), sqrt(x))
REDUCED(rsqrt, (float x), rsqrt(x))
REDUCED(exp, (float x), exp(x))
REDUCED(exp2, (float x), exp2(x))
REDUCED(exp10, (float x), exp10(x))
REDUCED(log, (float x), log(x))
REDUCED(log2, (float x), log2(x))
REDUCED(log10, (float x), log10(x))
REDUCED(powr, (float x, float y), exp2(y * log2(x)))
