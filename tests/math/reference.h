/* Defines what the references in functions.rs need beyond the C library's long double functions. */
#define _GNU_SOURCE
#include <float.h>
#include <limits.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the reference must be more precise than double");

typedef long double real;

/* These have the layouts of `Format`, `Point` and `Exact` in the Rust files. */
typedef struct { int digits, max_exponent; } Format;
typedef struct { double x, y, z; int n; } Point;
typedef struct { double hi, lo; int exponent; } Exact;

#define REFERENCE(name, expression)                          \
    Exact name(const Point *point, Format format)            \
    {                                                        \
        real x = point->x, y = point->y, z = point->z;       \
        real near = fabsl(x) > 65536 ? 1 : x;                \
        int n = point->n, e = 0;                             \
        return split(expression);                            \
    }

static Exact split(real value)
{
    if (!isfinite(value))
        return (Exact){value};
    int exponent;
    real fraction = frexpl(value, &exponent);
    return (Exact){fraction, fraction - (double)fraction, exponent};
}

static real ref_sinpi(real x)
{
    real r = remainderl(x, 2), folded = fminl(fabsl(r), 1 - fabsl(r));
    return folded == 0 ? copysignl(0, x) : copysignl(sinl(folded * M_PIl), r);
}

static real ref_cospi(real x) { return sinl((0.5L - fabsl(remainderl(x, 2))) * M_PIl); }

static real ref_powr(real x, real y)
{
    int undefined = isnan(x) || isnan(y) || x < 0 || (x == 1 && isinf(y)) ||
                    (y == 0 && (x == 0 || isinf(x)));
    return undefined ? NAN : powl(fabsl(x), y);
}

static real ref_rootn(real x, int n)
{
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    /* Splitting off whole powers of two keeps the rounding of 1 / n from being magnified. */
    int whole = x == 0 || !isfinite(x) ? 0 : ilogbl(x) / n;
    real root = ldexpl(powl(ldexpl(fabsl(x), -whole * n), 1.0L / n), whole);
    return n % 2 ? copysignl(root, x) : root;
}

static real ref_fract(real x, Format format)
{
    if (x == 0 || !isfinite(x))
        return isnan(x) ? x : copysignl(0, x);
    return fminl(x - floorl(x), 1 - ldexpl(1, -format.digits));
}

static real ref_nextafter(real x, real y, Format format)
{
    if (isnan(x) || isnan(y) || x == y)
        return isnan(x) ? x : y;
    if (isinf(x))
        x = copysignl(ldexpl(1, format.max_exponent), x);
    real smallest_normal = ldexpl(1, 2 - format.max_exponent);
    int exponent = ilogbl(fmaxl(fabsl(nextafterl(x, y)), smallest_normal));
    real next = x + copysignl(ldexpl(1, exponent + 1 - format.digits), y - x);
    return next == 0 ? copysignl(0, x) : next;
}

/* Returns the sign and the low seven bits of the quotient, of which remquol may give only three. */
static int ref_quotient(real x, real y)
{
    real near = fmodl(fabsl(x), 128 * fabsl(y)), quotient = (near - remainderl(near, y)) / fabsl(y);
    int low = isnan(quotient) ? 0 : (int)roundl(quotient) % 128;
    return !signbit(x) == !signbit(y) ? low : -low;
}

static int ref_gamma_sign(real x)
{
    if (x > 0 || !(floorl(x) < x))
        return x > 0;
    return fmodl(floorl(x), 2) == 0 ? 1 : -1;
}

static real by_magnitude(real preference, real x, real y, real tie)
{
    return preference > 0 ? x : preference < 0 ? y : tie;
}
