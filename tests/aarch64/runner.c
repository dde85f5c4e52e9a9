/* Runs one kernel on AArch64, with no C library.
 *
 * Standard input is a memory image that starts with a `struct Image`, and in which every pointer
 * is already right. Standard output is the same image after the kernel has run.
 * The other structures are those of crates/abi/src/frame.rs.
 */
#include <stddef.h>
#include <stdint.h>

enum { IMAGE_ADDRESS = 0x20000000, IMAGE_LIMIT = 64 << 20 };
enum { FLAT_SURFACE, PRIVATE_SURFACE };
enum { READ, WRITE, LOCATE };
enum { STRIDED, OFFSETS };

struct Surface {
    uint8_t *host;
    uint64_t size, base;
    uint32_t image[9];
};

struct Staging {
    uint8_t data[64 * 128];
    uint64_t offsets[64];
    uint32_t surfaces[64];
    uint8_t *private;
};

static struct Image {
    void (*entry)(void *frame, uint64_t first, uint64_t end);
    void *frame;
    uint64_t groups, offset_mask, private_size, lanes, surface_count;
    const struct Surface *surfaces;
    struct Staging *staging;
} *const image = (void *)IMAGE_ADDRESS;

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)to)[i] = byte;
    return to;
}

static uint8_t *locate(uint32_t index, uint64_t offset, uint64_t size, unsigned lane)
{
    offset &= image->offset_mask;
    if (index == FLAT_SURFACE) {
        uint8_t *found = NULL;
        for (index = PRIVATE_SURFACE; !found && index < image->surface_count; index++)
            found = locate(index, offset - image->surfaces[index].base, size, lane);
        return found;
    }
    uint8_t *host = image->surfaces[index].host;
    uint64_t limit = image->surfaces[index].size;
    uint64_t position = offset;
    if (index == PRIVATE_SURFACE) {
        limit = image->private_size;
        host = image->staging->private;
        position = (offset / 4 * image->lanes + lane) * 4 + offset % 4;
    }
    return offset < limit && size <= limit - offset ? host + position : NULL;
}

void transfer(void *frame, uint64_t access, uint32_t surface, uint64_t offset, uint64_t mask)
{
    (void)frame;
    static uint64_t spare;
    struct Staging *staging = image->staging;
    uint8_t kind = access & 15, addressing = access >> 4 & 15;
    uint8_t size = access >> 8, elements = access >> 16, lanes = access >> 24, part = access >> 48;
    int64_t stride = (int16_t)(access >> 32);
    for (unsigned lane = 0; lane < lanes; lane++) {
        uint64_t first = addressing == STRIDED ? offset + lane * stride : staging->offsets[lane];
        for (unsigned byte = 0; byte < elements * size && mask >> lane & 1; byte += part) {
            uint8_t *host = locate(surface, first + byte, part, lane);
            uint8_t *value = staging->data + (byte / size * lanes + lane) * size + byte % size;
            if (kind == LOCATE)
                staging->offsets[lane] = host ? (uint64_t)host : (uint64_t)&spare;
            /* The bytes of the private surface are not contiguous. */
            for (unsigned i = 0; i < part && kind != LOCATE; i++) {
                uint8_t *own = host ? locate(surface, first + byte + i, 1, lane) : NULL;
                if (kind == READ)
                    value[i] = own ? *own : 0;
                else if (own)
                    *own = value[i];
            }
        }
    }
}

enum { SYS_READ = 63, SYS_WRITE = 64, SYS_EXIT = 93, SYS_MMAP = 222 };

static long system_call(long number, long a, long b, long c, long d)
{
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = -1, x5 __asm__("x5") = 0;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8) : "memory");
    return x0;
}

/* Reads or writes the first `size` bytes of the image, or as many as there are. */
static long move_image(long call, long file, long size)
{
    long done = 0, moved;
    while (done < size && (moved = system_call(call, file, IMAGE_ADDRESS + done, size - done, 0)) > 0)
        done += moved;
    return done;
}

void _start(void)
{
    enum { READ_WRITE_EXECUTE = 7, PRIVATE_FIXED_ANONYMOUS = 0x32 };
    system_call(SYS_MMAP, IMAGE_ADDRESS, IMAGE_LIMIT, READ_WRITE_EXECUTE, PRIVATE_FIXED_ANONYMOUS);
    long size = move_image(SYS_READ, 0, IMAGE_LIMIT);
    image->entry(image->frame, 0, image->groups);
    system_call(SYS_EXIT, move_image(SYS_WRITE, 1, size) != size, 0, 0, 0);
}
