// Reads a module's image, a fatbin or plain PTX, as far as a driver would before it runs anything.
#include <cstdio>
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
    uint32_t compressed_size;  // Zero if it is not compressed.
    uint32_t unused[2];
    uint32_t architecture;
    uint64_t name, flags;
};

constexpr uint32_t FATBIN_MAGIC = 0xba55ed50;
constexpr uint16_t PTX_KIND = 1;
constexpr uint64_t LZ4_FLAG = 0x2000;

// Decodes an LZ4 block: runs of literal bytes, each but the last followed by a copy of earlier output.
std::string decompress(const char *block, size_t size) {
    const auto *at = reinterpret_cast<const uint8_t *>(block), *end = at + size;
    const auto length = [&](size_t sum) {
        for (bool more = sum == 15; more; sum += *at++) more = *at == 255;
        return sum;
    };
    std::string out;
    for (;;) {
        const uint8_t token = *at++;
        const size_t literals = length(token >> 4);
        out.append(reinterpret_cast<const char *>(at), literals);
        if ((at += literals) >= end) return out;
        const size_t distance = at[0] | at[1] << 8;
        at += 2;
        for (size_t left = length(token & 15) + 4; left > 0; --left) out.push_back(out[out.size() - distance]);
    }
}

// The CUDA version that first read this PTX, from the PTX ISA's release history: 8.5 came with 12.5, and 8.6 with 12.7.
long driver_for(const std::string &ptx) {
    int major = 0, minor = 0;
    sscanf(ptx.c_str() + ptx.find(".version"), ".version %d.%d", &major, &minor);
    return 1000 * (major + 4) + 10 * (minor + (major == 8 && minor > 5));
}

// The PTX of a fatbin that has code for the device. Machine code runs within its major version, and PTX on all later.
std::string ptx_of(const char *image) {
    FatbinHeader fatbin;
    memcpy(&fatbin, image, sizeof fatbin);
    if (fatbin.magic != FATBIN_MAGIC) return image;
    require(reinterpret_cast<uintptr_t>(image) % 8 == 0, INVALID_IMAGE, "the fatbin is not aligned");

    std::string ptx;
    bool has_machine_code = false, has_ptx = false;
    for (const char *at = image + fatbin.header_size, *end = at + fatbin.size; at < end;) {
        EntryHeader entry;
        memcpy(&entry, at, sizeof entry);
        const bool old_enough = entry.architecture <= settings.capability;
        if (entry.kind == PTX_KIND) {
            require(!entry.compressed_size || entry.flags & LZ4_FLAG, INVALID_IMAGE, "the stand-in reads only LZ4");
            const char *data = at + entry.header_size;
            ptx = entry.compressed_size ? decompress(data, entry.compressed_size) : std::string(data, entry.size);
            has_ptx |= old_enough;
        } else {
            has_machine_code |= old_enough && entry.architecture / 10 == settings.capability / 10;
        }
        at += entry.header_size + entry.size;
    }
    require(has_machine_code || has_ptx, NO_BINARY_FOR_GPU, "no kernel image is available for execution on the device");
    require(has_machine_code || driver_for(ptx) <= settings.driver, UNSUPPORTED_PTX_VERSION,
            "the provided PTX was compiled with an unsupported toolchain");
    return ptx;
}

}  // namespace

// A kernel opens as `.entry NAME(.param .align 8 .b8 NAME_param_0[SIZE]) .maxntid THREADS, 1, 1`. A constant is
// `.global .align 4 .b8 NAME[SIZE] = {BYTE, BYTE};`, without the zeros at its end.
Image read_image(const void *image) {
    const std::string ptx = ptx_of(static_cast<const char *>(image));
    const auto after = [&](const char *mark, size_t from) {
        const size_t at = ptx.find(mark, from);
        require(at != ptx.npos, INVALID_IMAGE, "a kernel needs one struct as its argument, and launch bounds");
        return at + strlen(mark);
    };
    Image found;
    for (size_t at = 0; (at = ptx.find(".entry ", at)) != ptx.npos;) {
        at = after(".entry ", at);
        const std::string name = ptx.substr(at, after("(", at) - 1 - at);
        found.signatures[name] = {size_t(atoi(&ptx[after("[", at)])), unsigned(atoi(&ptx[after(".maxntid", at)]))};
    }
    const char *constant = ".global .align 4 .b8 ";
    for (size_t at = 0; (at = ptx.find(constant, at)) != ptx.npos;) {
        at = after(constant, at);
        std::string &bytes = found.constants[ptx.substr(at, after("[", at) - 1 - at)];
        for (size_t from = after("{", at), end = after("}", at); from < end; from = ptx.find_first_of(",}", from) + 1) {
            bytes.push_back(char(atoi(&ptx[from])));
        }
        bytes.resize(atoi(&ptx[after("[", at)]));
    }
    return found;
}

}  // namespace standin
