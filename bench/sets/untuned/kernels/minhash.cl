// Web crawling: the MinHash signature of each page, for finding near duplicates. A work-group takes
// one page, and each of its work-items hashes every run of eight bytes with a seed of its own.

ulong scramble(ulong h)
{
    h = (h ^ (h >> 33)) * 0xff51afd7ed558ccdUL;
    h = (h ^ (h >> 33)) * 0xc4ceb9fe1a85ec53UL;
    return h ^ (h >> 33);
}

__kernel void minhash(__global const uchar *text, __global const int *starts,
                      __constant ulong *seeds, __global ulong *signatures)
{
    int page = get_group_id(0), start = starts[page], end = starts[page + 1];
    ulong seed = seeds[get_local_id(0)], window = 0, least = ULONG_MAX;
    for (int i = start; i < end; i++) {
        window = window << 8 | text[i];
        if (i - start >= 7)
            least = min(least, scramble(window ^ seed));
    }
    signatures[get_global_id(0)] = least;
}
