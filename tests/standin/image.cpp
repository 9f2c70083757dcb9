// Reads a module's image, an uncompressed fatbin or plain PTX, as far as a driver would before it runs anything.
#include <cstdlib>
#include <cstring>

#include "standin.h"

namespace standin {
namespace {

struct FatbinHeader {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct EntryHeader {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unused[3];
    uint32_t architecture;
};

constexpr uint32_t FATBIN_MAGIC = 0xba55ed50;
constexpr uint16_t PTX_KIND = 1;

// The PTX of a fatbin that has code for the device. Machine code runs within its major version, and PTX on all later.
std::string ptx_of(const char *image) {
    FatbinHeader fatbin;
    memcpy(&fatbin, image, sizeof fatbin);
    if (fatbin.magic != FATBIN_MAGIC) return image;
    require(reinterpret_cast<uintptr_t>(image) % 8 == 0, INVALID_IMAGE, "the fatbin is not aligned");

    std::string ptx;
    bool runs = false;
    for (const char *at = image + fatbin.header_size, *end = at + fatbin.size; at < end;) {
        EntryHeader entry;
        memcpy(&entry, at, sizeof entry);
        const bool is_ptx = entry.kind == PTX_KIND;
        if (is_ptx) ptx.assign(at + entry.header_size, entry.size);
        const bool same_major = entry.architecture / 10 == settings.capability / 10;
        runs |= entry.architecture <= settings.capability && (is_ptx || same_major);
        at += entry.header_size + entry.size;
    }
    require(runs, NO_BINARY_FOR_GPU, "no kernel image is available for execution on the device");
    return ptx;
}

}  // namespace

// A kernel opens as `.entry NAME(.param .align 8 .b8 NAME_param_0[SIZE]) .maxntid THREADS, 1, 1`.
std::map<std::string, Signature> read_image(const void *image) {
    const std::string ptx = ptx_of(static_cast<const char *>(image));
    const auto after = [&](const char *mark, size_t from) {
        const size_t at = ptx.find(mark, from);
        require(at != ptx.npos, INVALID_IMAGE, "a kernel needs one struct as its argument, and launch bounds");
        return at + strlen(mark);
    };
    std::map<std::string, Signature> signatures;
    for (size_t at = 0; (at = ptx.find(".entry ", at)) != ptx.npos;) {
        at = after(".entry ", at);
        const std::string name = ptx.substr(at, after("(", at) - 1 - at);
        signatures[name] = {size_t(atoi(&ptx[after("[", at)])), unsigned(atoi(&ptx[after(".maxntid", at)]))};
    }
    return signatures;
}

}  // namespace standin
