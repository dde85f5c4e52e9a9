// Runs one launch of a kernel that the host's compiler has compiled, with a coroutine for each
// work-item. Work-groups run one after the other, in the order of their numbers.
//
// `mod.rs` writes the launch to stdin, and reads the bytes of each argument back from stdout. Every
// number there has 64 bits, and every run of bytes follows its length.

#include "runtime.h"

#include <assert.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

enum { MOST_ITEMS = 256, MOST_LANES = 32, MOST_ARGUMENTS = 16, STACK_SIZE = 1 << 17, SECONDS = 60 };
enum kind { BUFFER, LOCAL, VALUE, INDIRECT };

// Where a work-item waits. Of a sub-group, those with the highest rank go on first. A work-item at
// the end of a region has the rank `AT_BARRIER` plus the depth of that region.
enum { FINISHED, AT_BARRIER, AT_EXCHANGE = 1000, READY };

static struct {
    unsigned long kernel, sub_group_size, global[3], local[3], offset[3], arguments;
} launch;

static struct item {
    ucontext_t context;
    int rank, depth;
    unsigned long offer;
} items[MOST_ITEMS];

static _Alignas(128) char stacks[MOST_ITEMS][STACK_SIZE], global_memory[1 << 22], local_memory[1 << 16];
static void *arguments[MOST_ARGUMENTS];
static ucontext_t scheduler;
static unsigned long group, group_size, current;
static unsigned long offers[MOST_LANES];
static bool has_offered[MOST_LANES];

static unsigned long coordinate(unsigned long number, const unsigned long sizes[3], unsigned dimension) {
    for (unsigned lower = 0; lower < dimension; lower++)
        number /= sizes[lower];
    return number % sizes[dimension];
}

unsigned long get_global_offset(unsigned dimension) { return launch.offset[dimension]; }
unsigned long get_global_size(unsigned dimension) { return launch.global[dimension]; }
unsigned long get_local_size(unsigned dimension) { return launch.local[dimension]; }
unsigned long get_local_id(unsigned dimension) { return coordinate(current, launch.local, dimension); }

unsigned long get_group_id(unsigned dimension) {
    unsigned long counts[3];
    for (int each = 0; each < 3; each++)
        counts[each] = launch.global[each] / launch.local[each];
    return coordinate(group, counts, dimension);
}

unsigned long get_global_id(unsigned dimension) {
    return launch.offset[dimension] + get_group_id(dimension) * launch.local[dimension] + get_local_id(dimension);
}

unsigned get_sub_group_local_id(void) { return current % launch.sub_group_size; }

unsigned get_sub_group_size(void) {
    unsigned long left = group_size - (current - get_sub_group_local_id());
    return left < launch.sub_group_size ? left : launch.sub_group_size;
}

static void wait_with(int rank) {
    items[current].rank = rank;
    swapcontext(&items[current].context, &scheduler);
}

void wait_at_barrier(void) { wait_with(AT_BARRIER); }
void enter_region(void) { items[current].depth++; }
void leave_region(void) { wait_with(AT_BARRIER + items[current].depth--); }

void exchange(unsigned long value) {
    items[current].offer = value;
    wait_with(AT_EXCHANGE);
}

unsigned long offered_by(unsigned lane) {
    assert(lane < get_sub_group_size() && has_offered[lane]);
    return offers[lane];
}

enum space space_of(const void *address) {
    if ((unsigned long)address - (unsigned long)stacks < sizeof stacks)
        return PRIVATE_SPACE;
    return (unsigned long)address - (unsigned long)global_memory < sizeof global_memory ? GLOBAL_SPACE : LOCAL_SPACE;
}

static void run_item(void) {
    kernels[launch.kernel](arguments);
    wait_with(FINISHED);
}

// Runs a sub-group until each of its work-items has finished or is at a barrier.
static void run_sub_group(unsigned long first, unsigned long end) {
    for (;;) {
        int highest = FINISHED;
        for (unsigned long each = first; each < end; each++) {
            highest = items[each].rank > highest ? items[each].rank : highest;
            offers[each - first] = items[each].offer;
            has_offered[each - first] = items[each].rank == AT_EXCHANGE;
        }
        if (highest <= AT_BARRIER)
            return;
        for (current = first; current < end; current++)
            if (items[current].rank == highest)
                swapcontext(&scheduler, &items[current].context);
    }
}

static void run_group(void) {
    for (unsigned long each = 0; each < group_size; each++) {
        ucontext_t *context = &items[each].context;
        getcontext(context);
        context->uc_stack = (stack_t){.ss_sp = stacks[each], .ss_size = STACK_SIZE};
        makecontext(context, run_item, 0);
    }
    do {
        for (unsigned long each = 0; each < group_size; each++)
            items[each].rank = READY;
        for (unsigned long first = 0; first < group_size; first += launch.sub_group_size) {
            unsigned long end = first + launch.sub_group_size;
            run_sub_group(first, end < group_size ? end : group_size);
        }
        for (unsigned long each = 0; each < group_size; each++)
            assert(items[each].rank == items[0].rank && "only a part of the group reached a barrier");
    } while (items[0].rank == AT_BARRIER);
}

static void receive(void *bytes, unsigned long size) {
    if (fread(bytes, 1, size, stdin) != size)
        abort();
}

int main(void) {
    alarm(SECONDS);
    receive(&launch, sizeof launch);
    group_size = launch.local[0] * launch.local[1] * launch.local[2];
    assert(group_size <= MOST_ITEMS && launch.arguments <= MOST_ARGUMENTS);

    struct { unsigned long kind, size; } headers[MOST_ARGUMENTS];
    char *memory[MOST_ARGUMENTS], *unused = global_memory;
    for (unsigned long each = 0; each < launch.arguments; each++) {
        receive(&headers[each], sizeof headers[each]);
        memory[each] = headers[each].kind == LOCAL ? local_memory : unused;
        unused += (headers[each].size + 127) / 128 * 128;
        assert(unused <= global_memory + sizeof global_memory);
        receive(memory[each], headers[each].size);
        // An indirect argument is a struct that holds only the address of its bytes.
        arguments[each] = headers[each].kind == INDIRECT ? (void *)&memory[each] : memory[each];
    }

    for (group = 0; group < launch.global[0] * launch.global[1] * launch.global[2] / group_size; group++)
        run_group();

    for (unsigned long each = 0; each < launch.arguments; each++) {
        fwrite(&headers[each].size, sizeof headers[each].size, 1, stdout);
        fwrite(memory[each], 1, headers[each].size, stdout);
    }
    return 0;
}
