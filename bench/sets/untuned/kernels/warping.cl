// Speech recognition: the dynamic time warping distance from a spoken word to each template. Only
// two rows of the table are kept, and they change places after each frame.

#define MAX_FRAMES 48

__kernel void warping(__constant float4 *word, __global const float4 *templates,
                      __global const int *lengths, __global float *distances, int frames, int n)
{
    int id = get_global_id(0);
    if (id >= n)
        return;

    float first[MAX_FRAMES + 1], second[MAX_FRAMES + 1];
    float *previous = first, *current = second;
    previous[0] = 0.0f;
    for (int j = 1; j <= frames; j++)
        previous[j] = INFINITY;

    for (int i = 0; i < lengths[id]; i++) {
        float4 features = templates[i * n + id];
        current[0] = INFINITY;
        for (int j = 1; j <= frames; j++) {
            float4 d = features - word[j - 1];
            current[j] = dot(d, d) + fmin(previous[j - 1], fmin(previous[j], current[j - 1]));
        }
        float *spare = previous;
        previous = current;
        current = spare;
    }
    distances[id] = previous[frames];
}
