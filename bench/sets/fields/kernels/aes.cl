// Cryptography: AES-128 in counter mode, with one round table in local memory. Words are columns,
// the first row in the low byte.

uint mixed_column(__local const uint *table, uint a, uint b, uint c, uint d)
{
    return table[a & 255] ^ rotate(table[b >> 8 & 255], 8u) ^ rotate(table[c >> 16 & 255], 16u) ^
           rotate(table[d >> 24], 24u);
}

// The second byte of a table entry is the plain S-box.
uint last_column(__local const uint *table, uint a, uint b, uint c, uint d)
{
    return (table[a & 255] >> 8 & 0xff) | (table[b >> 8 & 255] & 0xff00) |
           (table[c >> 16 & 255] << 8 & 0xff0000) | (table[d >> 24] << 16 & 0xff000000);
}

#define ROUND(column, s)                                                                 \
    (uint4)(column(table, s.x, s.y, s.z, s.w), column(table, s.y, s.z, s.w, s.x),        \
            column(table, s.z, s.w, s.x, s.y), column(table, s.w, s.x, s.y, s.z))

__kernel void aes(__global const uint4 *plain, __global uint4 *cipher, __constant uint4 *keys,
                  __global const uint *round_table, int n)
{
    __local uint table[256];
    for (int i = get_local_id(0); i < 256; i += get_local_size(0))
        table[i] = round_table[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    int block = get_global_id(0);
    if (block >= n)
        return;
    uint4 state = (uint4)(block, 0, 0, 0) ^ keys[0];
    for (int r = 1; r < 10; r++)
        state = ROUND(mixed_column, state) ^ keys[r];
    cipher[block] = plain[block] ^ ROUND(last_column, state) ^ keys[10];
}
