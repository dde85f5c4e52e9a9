// Recommender systems: the cosine similarity of pairs of customers. A customer's ratings are a
// sparse row that is sorted by product, so two rows are merged to find the products in common.

__kernel void tastes(__global const int *starts, __global const int *products,
                     __global const float *ratings, __global const int2 *pairs,
                     __global float *similarities, int n)
{
    int id = get_global_id(0);
    if (id >= n)
        return;

    int2 pair = pairs[id];
    int i = starts[pair.x], i_end = starts[pair.x + 1];
    int j = starts[pair.y], j_end = starts[pair.y + 1];
    float ab = 0.0f, aa = 0.0f, bb = 0.0f;
    while (i < i_end && j < j_end) {
        int p = products[i], q = products[j];
        if (p < q) {
            i++;
        } else if (q < p) {
            j++;
        } else {
            float a = ratings[i++], b = ratings[j++];
            ab += a * b;
            aa += a * a;
            bb += b * b;
        }
    }
    similarities[id] = aa > 0.0f ? ab * rsqrt(aa * bb) : 0.0f;
}
