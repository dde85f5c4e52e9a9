// The half_ and native_ functions of float.
//
// Most are the full functions, which are short already. Programs tuned on a GPU count on far more
// accuracy from these than the specification promises.

// The specification ends the domain of half_sin at 2^16, so larger angles get no special path.
// They must still give a value in [-1, 1], which hash functions count on too.
HELPER angle reduce_roughly(float x) {
    angle t = reduce_near(magnitude(x));
    return (angle){clamp_magnitude(t.r, 1), t.quadrant};
}

#define REDUCED(name, parameters, value)                                                           \
    float BUILTIN half_##name parameters { return value; }                                         \
    float BUILTIN native_##name parameters { return value; }

REDUCED(sin, (float x), flip_sign(sine(reduce_roughly(x)), bits(x)))
REDUCED(cos, (float x), cosine(reduce_roughly(x)))
REDUCED(tan, (float x), flip_sign(tangent(reduce_roughly(x)), bits(x)))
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
