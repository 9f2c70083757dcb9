// A stand-in for the CUDA driver, for tests: it runs the real kernels on the CPU, and is stricter than a GPU.
//
//   driver.cpp   the cu* calls: contexts, streams that defer their work, graphs, limits, counts, injected faults
//   memory.cpp   poisoned memory between guard pages, behind pointers that the host cannot use
//   image.cpp    what a fatbin says about its architectures, its kernels and its constants
//   fibers.cpp   a grid of CUDA threads as fibers, with barriers, shuffles and mma
//
// It sees neither the code that nvcc makes, nor weak memory ordering, nor time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace standin {

// The values of CUresult that the stand-in gives.
enum Status : int {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    STUB_LIBRARY = 34,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NO_BINARY_FOR_GPU = 209,
    UNSUPPORTED_PTX_VERSION = 222,
    NOT_FOUND = 500,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    ILLEGAL_INSTRUCTION = 715,
    MISALIGNED_ADDRESS = 716,
    LAUNCH_FAILED = 719,
};

// Thrown inside the stand-in, and returned by the cu* call.
struct Failure {
    Status status;
    std::string cause;
};

inline void require(bool condition, Status status, const char *cause) {
    if (!condition) throw Failure{status, cause};
}

// The machine that is played. KID_STANDIN, or standin_configure, sets these as "name=value,name=value".
struct Settings {
    long order = 0;          // Blocks, warps and lanes run: 0 ascending, 1 descending, else shuffled by this seed.
    long capability = 90;    // Ten times the compute capability.
    long driver = 12090;     // The CUDA version.
    long devices = 1;
    long multiprocessors = 32;
    long stub = 0;           // Plays the toolkit's stub library.
    long memory = 8l << 30;  // Bytes of device memory.
    long fail_launch = 0;    // The kernel launch of this number, counted from 1, fails.
    long fail_status = LAUNCH_FAILED;
    long wrong_mma = 0;      // The tensor cores give wrong sums.
};
extern Settings settings;

// Memory that is full of NaN, with a guard page right behind it or, in odd orders, right before it.
class Guarded {
  public:
    explicit Guarded(size_t size);
    ~Guarded();
    Guarded(const Guarded &) = delete;

    void poison();

    char *data;
    const size_t size;

  private:
    char *mapping;
    size_t mapped;
};

// Device memory. Its pointers are not valid addresses, so the host faults if it follows one.
uint64_t allocate(size_t size);
// Gives kernels an address for memory that does not count as the device's, and that `release` does not free.
uint64_t map_to_device(Guarded &memory);
void release(uint64_t pointer);
size_t allocated_bytes();
bool is_device_pointer(uint64_t word);
// The address of `size` bytes at a device pointer, which must lie within one live allocation.
char *resolve(uint64_t pointer, size_t size);

// What PTX declares about a kernel, and what the host-compiled one is.
struct Signature {
    size_t params_size;
    unsigned max_threads;
};

struct Image {
    std::map<std::string, Signature> signatures;
    std::map<std::string, std::string> constants;  // The bytes of each.
};
Image read_image(const void *image);

// The constants that the host-compiled sources export.
std::map<std::string, std::string> &constants();
template <class T> std::string bytes_of(const T &value) {
    return {reinterpret_cast<const char *>(&value), sizeof value};
}

struct Kernel {
    Signature signature;
    void (*run)(const void *params);
};
std::map<std::string, Kernel> &kernels();

struct Dim {
    unsigned x, y, z;
};
void run_grid(const Kernel &kernel, Dim grid, Dim block, size_t shared_bytes, const void *params);

}  // namespace standin
