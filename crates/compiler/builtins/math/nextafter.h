// Defines nextafter for `real`, which may also be half. It uses integers alone, so that it steps
// through denormals even where the host compares them as zeros.

real BUILTIN nextafter(real x, real y) {
    const word sign = (word)1 << (8 * sizeof(word) - 1);
    const word infinity = __builtin_astype((real)INFINITY, word);
    word from = __builtin_astype(x, word), to = __builtin_astype(y, word);
    word from_size = from & ~sign, to_size = to & ~sign;
    if (from_size > infinity || to_size > infinity)
        return NAN;
    if (from == to || (from_size | to_size) == 0)
        return y;
    bool outward = from_size < to_size && ((from ^ to) & sign) == 0;
    word next = from_size == 0 ? (to & sign) | 1 : outward ? from + 1 : from - 1;
    return __builtin_astype(next, real);
}
