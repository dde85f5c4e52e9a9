// What `runtime.c` and the kernels offer each other.

#ifdef __cplusplus
extern "C" {
#endif

// Each of these calls one kernel, and is given the address of each argument's bytes.
extern void (*const kernels[])(void **arguments);

unsigned long get_global_id(unsigned dimension);
unsigned long get_global_offset(unsigned dimension);
unsigned long get_global_size(unsigned dimension);
unsigned long get_local_id(unsigned dimension);
unsigned long get_local_size(unsigned dimension);
unsigned long get_group_id(unsigned dimension);
unsigned get_sub_group_local_id(void);
unsigned get_sub_group_size(void);

void wait_at_barrier(void);

// Offers a value to the sub-group, and returns when the lanes that run with this one have done so too.
void exchange(unsigned long value);
// Returns what `lane` offered in the last exchange. The process aborts if that lane took no part.
unsigned long offered_by(unsigned lane);

void enter_region(void);
void leave_region(void);

enum space { GLOBAL_SPACE, LOCAL_SPACE, PRIVATE_SPACE };
enum space space_of(const void *address);

#ifdef __cplusplus
}
#endif
