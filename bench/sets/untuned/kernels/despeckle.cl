// Document scanning: a 3x3 median of a grey page, 16 pixels at a time. The input has a border of 1.

uchar16 least(uchar16 a, uchar16 b, uchar16 c) { return min(min(a, b), c); }
uchar16 greatest(uchar16 a, uchar16 b, uchar16 c) { return max(max(a, b), c); }
uchar16 middle(uchar16 a, uchar16 b, uchar16 c) { return max(min(a, b), min(max(a, b), c)); }

__kernel void despeckle(__global const uchar *page, __global uchar *clean, int width, int height)
{
    int x = 16 * get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    uchar16 low[3], mid[3], high[3];
    for (int row = 0; row < 3; row++) {
        __global const uchar *p = page + (y + row) * (width + 2) + x;
        uchar16 a = vload16(0, p), b = vload16(0, p + 1), c = vload16(0, p + 2);
        low[row] = least(a, b, c);
        mid[row] = middle(a, b, c);
        high[row] = greatest(a, b, c);
    }
    uchar16 median = middle(greatest(low[0], low[1], low[2]), middle(mid[0], mid[1], mid[2]),
                            least(high[0], high[1], high[2]));
    vstore16(median, 0, clean + y * width + x);
}
