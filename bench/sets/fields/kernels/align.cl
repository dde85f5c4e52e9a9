// Genomics: the Smith-Waterman score, with affine gaps, of one query against uneven reads.

#define QUERY 48
#define GAP_OPEN 5
#define GAP_EXTEND 1

__kernel void align(__constant char *query, __global const char *bases, __global const int *starts,
                    __global int *scores, int n)
{
    int read = get_global_id(0);
    if (read >= n)
        return;

    short above[QUERY], vertical[QUERY];
    for (int j = 0; j < QUERY; j++)
        above[j] = vertical[j] = 0;

    int best = 0;
    for (int i = starts[read]; i < starts[read + 1]; i++) {
        char base = bases[i];
        int diagonal = 0, left = 0, horizontal = 0;
        for (int j = 0; j < QUERY; j++) {
            int down = max(vertical[j] - GAP_EXTEND, above[j] - GAP_OPEN);
            horizontal = max(horizontal - GAP_EXTEND, left - GAP_OPEN);
            left = max(max(diagonal + (base == query[j] ? 2 : -3), 0), max(down, horizontal));
            diagonal = above[j];
            above[j] = left;
            vertical[j] = down;
            best = max(best, left);
        }
    }
    scores[read] = best;
}
