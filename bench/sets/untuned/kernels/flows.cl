// Network monitoring: the bytes of each flow are summed in a hash table with linear probing, and
// each packet then looks up its flow's total. A slot names the packet that claimed it.

#define EMPTY (-1)

typedef struct {
    uint source, destination, ports, bytes;
} Packet;

uint hash(Packet p)
{
    ulong h = upsample(p.source, p.destination) * 0x9e3779b97f4a7c15UL;
    h = (rotate(h, 31UL) ^ p.ports) * 0xd6e8feb86659fd93UL;
    return h >> 32;
}

bool same_flow(Packet a, Packet b)
{
    return a.source == b.source && a.destination == b.destination && a.ports == b.ports;
}

__kernel void flows_clear(__global int *owners, __global uint *sums)
{
    owners[get_global_id(0)] = EMPTY;
    sums[get_global_id(0)] = 0;
}

__kernel void flows_add(__global const Packet *packets, volatile __global int *owners,
                        volatile __global uint *sums, uint mask)
{
    int id = get_global_id(0);
    Packet packet = packets[id];
    for (uint slot = hash(packet) & mask;; slot = (slot + 1) & mask) {
        int owner = atomic_cmpxchg(&owners[slot], EMPTY, id);
        if (owner == EMPTY || same_flow(packets[owner], packet)) {
            atomic_add(&sums[slot], packet.bytes);
            return;
        }
    }
}

__kernel void flows_find(__global const Packet *packets, __global const int *owners,
                         __global const uint *sums, __global uint *totals, uint mask)
{
    Packet packet = packets[get_global_id(0)];
    uint slot = hash(packet) & mask;
    while (!same_flow(packets[owners[slot]], packet))
        slot = (slot + 1) & mask;
    totals[get_global_id(0)] = sums[slot];
}
