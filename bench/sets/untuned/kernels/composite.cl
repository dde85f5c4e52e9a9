// Film compositing: premultiplied RGBA layers are laid over each other, four pixels at a time.

// Returns a * b / 255, rounded to the nearest integer.
uchar16 scale(uchar16 a, uchar16 b)
{
    ushort16 t = convert_ushort16(a) * convert_ushort16(b) + (ushort)128;
    return convert_uchar16((t + (t >> (ushort)8)) >> (ushort)8);
}

__kernel void composite(__global const uchar16 *layers, __constant uchar *opacities,
                        __global uchar16 *frame, int quads, int count)
{
    int i = get_global_id(0);
    if (i >= quads)
        return;

    uchar16 below = layers[i];
    for (int layer = 1; layer < count; layer++) {
        uchar16 above = scale(layers[layer * quads + i], (uchar16)opacities[layer]);
        below = add_sat(above, scale(below, ~above.s33337777bbbbffff));
    }
    frame[i] = below;
}
