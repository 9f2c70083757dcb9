// Memory on which a stray access is a fault, and a stale read is NaN.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "standin.h"

namespace standin {
namespace {

constexpr size_t GUARD = 1 << 20;

// No x86-64 or AArch64 process has addresses with these top bits.
constexpr uint64_t TAG = 0xd0deull << 48, TAG_MASK = 0xffffull << 48;

struct Allocation {
    Guarded *memory;
    uint64_t end;
    bool owned;
};

// Pointers are never given out twice, so a use after free is always seen.
std::map<uint64_t, Allocation> &allocations = *new std::map<uint64_t, Allocation>;
uint64_t next_pointer = TAG;
size_t bytes_in_use = 0;

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

uint64_t add_allocation(Guarded *memory, bool owned) {
    const uint64_t pointer = next_pointer;
    allocations[pointer] = {memory, pointer + memory->size, owned};
    next_pointer += round_up(memory->size, GUARD) + GUARD;
    return pointer;
}

}  // namespace

Guarded::Guarded(size_t size) : size(size) {
    const size_t usable = round_up(size, sysconf(_SC_PAGESIZE));
    mapped = usable + 2 * GUARD;
    mapping = static_cast<char *>(mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    require(mapping != MAP_FAILED, OUT_OF_MEMORY, "the host is out of memory");
    mprotect(mapping + GUARD, usable, PROT_READ | PROT_WRITE);
    data = mapping + GUARD + (settings.order % 2 ? 0 : usable - round_up(size, 16));
    poison();
}

Guarded::~Guarded() { munmap(mapping, mapped); }

// All ones are NaN as f16 and as f32, and far out of range as an index.
void Guarded::poison() { memset(data, 0xff, round_up(size, 16)); }

uint64_t allocate(size_t size) {
    require(size > 0, INVALID_VALUE, "an allocation of no bytes");
    require(bytes_in_use + size <= size_t(settings.memory), OUT_OF_MEMORY, "out of memory");
    const uint64_t pointer = add_allocation(new Guarded(size), true);
    bytes_in_use += size;
    return pointer;
}

uint64_t map_to_device(Guarded &memory) { return add_allocation(&memory, false); }

void release(uint64_t pointer) {
    const auto found = allocations.find(pointer);
    require(found != allocations.end(), INVALID_VALUE, "freeing what is not allocated");
    if (found->second.owned) {
        bytes_in_use -= found->second.memory->size;
        delete found->second.memory;
    }
    allocations.erase(found);
}

size_t allocated_bytes() { return bytes_in_use; }

bool is_device_pointer(uint64_t word) { return (word & TAG_MASK) == TAG; }

char *resolve(uint64_t pointer, size_t size) {
    auto found = allocations.upper_bound(pointer);
    const bool inside = found != allocations.begin() && pointer + size <= (--found)->second.end;
    require(inside, ILLEGAL_ADDRESS, "a device pointer outside every live allocation");
    return found->second.memory->data + (pointer - found->first);
}

}  // namespace standin
