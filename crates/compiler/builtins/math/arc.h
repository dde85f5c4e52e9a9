// The inverse trigonometric functions of `real`, in radians and in half turns.

// A unit of angles, given by the sizes of a radian and of half a turn in that unit.
typedef struct {
    real radian, half_turn;
    // The number of radians by which the rounded half_turn / 2 exceeds a right angle.
    real excess;
} unit;

#define RADIANS ((unit){1, PI, -HALF_PI_MID})
#define HALF_TURNS ((unit){INV_PI, 1, 0})

// Returns asin(|x|) up to |x| = 1/2. Above that it returns acos(|x|) / 2, which is
// asin(sqrt((1 - |x|) / 2)).
HELPER real folded_asin(real x, unit u) {
    real a = magnitude(x);
    real z = a > 0.5f ? madd(a, -0.5f, 0.5f) : a * a, s = a > 0.5f ? square_root(z) : a;
    return madd(s * z, asin_tail(z), s) * u.radian;
}

HELPER real arc_sine(real x, unit u) {
    real p = folded_asin(x, u);
    return with_sign(magnitude(x) > 0.5f ? madd(p, -2, u.half_turn / 2) : p, x);
}

HELPER real arc_cosine(real x, unit u) {
    real p = with_sign(folded_asin(x, u), x);
    return magnitude(x) > 0.5f ? madd(p, 2, x < 0 ? u.half_turn : 0) : u.half_turn / 2 - p;
}

// Returns the angle of (|x|, |y|). They must not both be zero or both be infinite.
HELPER real first_quadrant(real y, real x, unit u) {
    real a = magnitude(y), b = magnitude(x);
    bool steep = a > b;
    real q = (steep ? b : a) / (steep ? a : b), z = q * q;
    real p = (q + madd(q * z, atan_tail(z), steep ? u.excess : 0)) * u.radian;
    return steep ? u.half_turn / 2 - p : p;
}

HELPER real arc_tangent(real y, real x, unit u) {
    real diagonal = y == 0 ? 0 : u.half_turn / 4;
    real p = magnitude(y) == magnitude(x) ? diagonal : first_quadrant(y, x, u);
    return with_sign(is_negative(x) ? u.half_turn - p : p, y);
}

real BUILTIN asin(real x) { return arc_sine(x, RADIANS); }
real BUILTIN acos(real x) { return arc_cosine(x, RADIANS); }
real BUILTIN atan(real x) { return arc_tangent(x, 1, RADIANS); }
real BUILTIN atan2(real y, real x) { return arc_tangent(y, x, RADIANS); }
real BUILTIN asinpi(real x) { return arc_sine(x, HALF_TURNS); }
real BUILTIN acospi(real x) { return arc_cosine(x, HALF_TURNS); }
real BUILTIN atanpi(real x) { return arc_tangent(x, 1, HALF_TURNS); }
real BUILTIN atan2pi(real y, real x) { return arc_tangent(y, x, HALF_TURNS); }
