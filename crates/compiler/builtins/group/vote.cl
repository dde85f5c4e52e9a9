// The functions of `cl_khr_subgroup_non_uniform_vote` and `cl_khr_subgroup_ballot`. A sub-group has
// at most 32 work-items, so only the first word of a ballot is used.
#include "lanes.h"

HELPER uint4 ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }
HELPER uint all_lanes(void) { return UINT_MAX >> (32 - LANES); }
HELPER uint lanes_before(void) { return (1u << LANE) - 1; }
HELPER uint lanes_through(void) { return (2u << LANE) - 1; }

int BUILTIN sub_group_elect(void) { return LANE == __sg_first(LANE); }
int BUILTIN sub_group_non_uniform_all(int predicate) { return __sg_ballot(!predicate) == 0; }
int BUILTIN sub_group_non_uniform_any(int predicate) { return __sg_ballot(predicate) != 0; }

#define FOR_TYPE(T)                                                                                \
    int BUILTIN sub_group_non_uniform_all_equal(T x) { return !__sg_ballot(x != __sg_first(x)); }  \
    T BUILTIN sub_group_broadcast_first(T x) { return __sg_first(x); }                             \
    T BUILTIN sub_group_non_uniform_broadcast(T x, uint lane) {                                    \
        return __sg_shuffle(x, __sg_first(lane));                                                  \
    }
EACH_SCALAR(FOR_TYPE)

uint4 BUILTIN sub_group_ballot(int predicate) { return ballot(__sg_ballot(predicate)); }
int BUILTIN sub_group_inverse_ballot(uint4 votes) { return votes.x >> LANE & 1; }

int BUILTIN sub_group_ballot_bit_extract(uint4 votes, uint bit) {
    uint2 pair = bit & 64 ? votes.zw : votes.xy;
    return (bit & 32 ? pair.y : pair.x) >> bit & 1;
}

uint BUILTIN sub_group_ballot_bit_count(uint4 votes) {
    return __builtin_popcount(votes.x & all_lanes());
}

uint BUILTIN sub_group_ballot_inclusive_scan(uint4 votes) {
    return __builtin_popcount(votes.x & lanes_through());
}

uint BUILTIN sub_group_ballot_exclusive_scan(uint4 votes) {
    return __builtin_popcount(votes.x & lanes_before());
}

uint BUILTIN sub_group_ballot_find_lsb(uint4 votes) {
    return __builtin_ctzg(votes.x & all_lanes(), 32);
}

uint BUILTIN sub_group_ballot_find_msb(uint4 votes) {
    return 31 - __builtin_clzg(votes.x & all_lanes(), 32);
}

uint4 BUILTIN get_sub_group_eq_mask(void) { return ballot(1u << LANE); }
uint4 BUILTIN get_sub_group_ge_mask(void) { return ballot(all_lanes() & ~lanes_before()); }
uint4 BUILTIN get_sub_group_gt_mask(void) { return ballot(all_lanes() & ~lanes_through()); }
uint4 BUILTIN get_sub_group_le_mask(void) { return ballot(lanes_through()); }
uint4 BUILTIN get_sub_group_lt_mask(void) { return ballot(lanes_before()); }
