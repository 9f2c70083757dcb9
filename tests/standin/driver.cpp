// The calls of the CUDA driver API that the back end makes, and two more through which tests steer the stand-in.
//
// Nothing that is put on a stream happens before that stream is synchronised. So a result that is read too early is
// still poison, and an input buffer that is reused too early is seen with its new contents.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>
#include <optional>
#include <sstream>
#include <utility>
#include <vector>

#include "standin.h"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace standin {

Settings settings;

namespace {

using Work = std::vector<std::function<void()>>;

struct Function {
    std::string name;
    const Kernel *kernel;
    long max_shared = 48 * 1024;  // Until the host asks for more.
};

// Pinned memory, or a module's constant. Kernels and copies reach it at `pointer`.
struct Mapped {
    explicit Mapped(size_t size) : memory(size), pointer(map_to_device(memory)) {}
    ~Mapped() { release(pointer); }

    Guarded memory;
    const uint64_t pointer;
    bool for_kernels = false;
};

struct Module {
    Image image;
    std::map<std::string, Function> functions;
    std::map<std::string, Mapped> constants;
};

// When the stream reached it.
using Event = std::optional<std::chrono::steady_clock::time_point>;

struct KernelNode {
    Function *function;
    Dim grid, block;
    unsigned shared;
    void **params, **extra;
};

// It is never destroyed: other threads may still call while the process exits.
struct State {
    std::mutex mutex;
    pid_t initialised_in = 0;
    Failure sticky{SUCCESS, ""};  // After a kernel has failed, every call does.
    std::map<std::string, long> counts;
    std::map<void *, Mapped> pinned;
    long handles = 0, busy_streams = 0;
} &state = *new State;

thread_local int context_depth = 0;
thread_local std::string last_cause;

void configure(const char *text) {
    const std::map<std::string, long *> fields = {
        {"order", &settings.order},   {"capability", &settings.capability},
        {"driver", &settings.driver}, {"devices", &settings.devices},
        {"stub", &settings.stub},     {"fail_launch", &settings.fail_launch},
        {"memory", &settings.memory}, {"wrong_mma", &settings.wrong_mma},
        {"multiprocessors", &settings.multiprocessors},
        {"fail_status", &settings.fail_status}};
    settings = {};
    std::istringstream list(text ? text : "");
    for (std::string name, value; getline(list, name, '=') && getline(list, value, ',');) {
        if (!fields.count(name)) {
            fprintf(stderr, "the stand-in driver has no setting \"%s\"\n", name.c_str());
            exit(2);
        }
        *fields.at(name) = atol(value.c_str());
    }
}

const bool configured = (configure(getenv("KID_STANDIN")), true);

// The most shared memory that a block may ask for, from the CUDA Programming Guide's table of compute capabilities.
long shared_limit() {
    const long major = settings.capability / 10;
    if (major < 8) return 64 * 1024;
    if (settings.capability == 80 || settings.capability == 87) return 163 * 1024;
    return (major == 8 || major == 12 ? 99 : 227) * 1024;
}

// What must hold before a call. Each includes those before it.
enum class Needs { NOTHING, INIT, CONTEXT, HEALTH };

template <class Body> int call(Needs needs, Body body) {
    if (state.initialised_in && state.initialised_in != getpid()) abort();  // A real driver may hang after a fork.
    const std::lock_guard<std::mutex> lock(state.mutex);
    try {
        require(!settings.stub, STUB_LIBRARY, "CUDA driver is a stub library");
        require(needs < Needs::INIT || state.initialised_in, NOT_INITIALIZED, "initialization error");
        require(needs < Needs::CONTEXT || context_depth > 0, INVALID_CONTEXT, "no context is current");
        if (needs == Needs::HEALTH && state.sticky.status) throw state.sticky;
        body();
        return SUCCESS;
    } catch (const Failure &failure) {
        last_cause = failure.cause;
        return failure.status;
    }
}

template <class T> int create(T **handle) {
    return call(Needs::HEALTH, [&] { *handle = new T, state.handles += 1; });
}

template <class T> int destroy(T *handle) {
    return call(Needs::CONTEXT, [&] { delete handle, state.handles -= 1; });
}

void enqueue(Work *stream, std::function<void()> work) {
    require(stream, INVALID_VALUE, "the default stream would stall the host's other work");
    state.busy_streams += stream->empty();
    state.counts["most_busy_streams"] = std::max(state.counts["most_busy_streams"], state.busy_streams);
    stream->push_back(std::move(work));
}

// Checks a launch and copies its parameters, as a driver does before it returns.
std::function<void()> prepare(const KernelNode &node) {
    const Function function = *node.function;
    const Signature &signature = function.kernel->signature;
    const Dim grid = node.grid, block = node.block;
    const size_t shared = node.shared;
    require(grid.x && grid.y && grid.z && grid.x < 1u << 31 && grid.y < 65536 && grid.z < 65536, INVALID_VALUE,
            "the grid's size is out of range");
    require(block.x && block.x <= std::min(signature.max_threads, 1024u), INVALID_VALUE, "too many threads in a block");
    require(block.x % 32 == 0 && block.y == 1 && block.z == 1, INVALID_VALUE, "a block must be a row of whole warps");
    require(long(shared) <= function.max_shared, INVALID_VALUE, "too much shared memory");
    require(node.params && !node.extra, INVALID_VALUE, "the parameters are missing");

    std::vector<uint64_t> words(signature.params_size / 8 + 1);
    memcpy(words.data(), node.params[0], signature.params_size);
    return [=] {
        try {
            require(++state.counts["launches"] != settings.fail_launch, Status(settings.fail_status),
                    "unspecified launch failure");
            std::vector<uint64_t> params = words;
            for (uint64_t &word : params) {
                if (is_device_pointer(word)) word = reinterpret_cast<uintptr_t>(resolve(word, 0));
            }
            run_grid(*function.kernel, grid, block, shared, params.data());
        } catch (const Failure &failure) {
            throw Failure{failure.status, function.name + ": " + failure.cause};
        }
    };
}

int copy(Work *stream, uint64_t device, size_t size, const char *count, std::function<void(char *)> move) {
    return call(Needs::HEALTH, [&] {
        resolve(device, size);
        state.counts["copies"] += 1;
        state.counts[count] += size;
        enqueue(stream, [=] { move(resolve(device, size)); });
    });
}

}  // namespace

// Replaces the settings, zeroes the counts, and mends a device that has failed.
EXPORT void standin_configure(const char *text) {
    const std::lock_guard<std::mutex> lock(state.mutex);
    configure(text);
    state.counts.clear();
    state.sticky = {SUCCESS, ""};
}

// One of the counts in this file; or `handles` or `bytes`, which say what is alive now.
EXPORT long standin_count(const char *name) {
    const std::lock_guard<std::mutex> lock(state.mutex);
    state.counts["handles"] = state.handles;
    state.counts["bytes"] = allocated_bytes();
    return state.counts[name];
}

EXPORT int cuGetErrorString(int, const char **text) { return *text = last_cause.c_str(), SUCCESS; }

EXPORT int cuDriverGetVersion(int *version) {
    return call(Needs::NOTHING, [&] { *version = settings.driver; });
}

EXPORT int cuInit(unsigned) {
    return call(Needs::NOTHING, [&] {
        require(settings.devices > 0, NO_DEVICE, "no CUDA-capable device is detected");
        state.initialised_in = getpid();
    });
}

EXPORT int cuDeviceGetCount(int *count) {
    return call(Needs::INIT, [&] { *count = settings.devices; });
}

EXPORT int cuDeviceGet(int *device, int ordinal) {
    return call(Needs::INIT, [&] {
        require(ordinal >= 0 && ordinal < settings.devices, INVALID_DEVICE, "invalid device ordinal");
        *device = ordinal;
    });
}

EXPORT int cuDeviceGetName(char *name, int size, int) {
    return call(Needs::INIT, [&] { snprintf(name, size, "stand-in driver, no GPU"); });
}

EXPORT int cuDeviceGetAttribute(int *value, int attribute, int) {
    return call(Needs::INIT, [&] {
        const std::map<int, long> known = {
            {75, settings.capability / 10}, {76, settings.capability % 10}, {97, shared_limit()},
            {16, settings.multiprocessors}};
        require(known.count(attribute), INVALID_VALUE, "the stand-in lacks this attribute");
        *value = known.at(attribute);
    });
}

EXPORT int cuDeviceTotalMem_v2(size_t *bytes, int) {
    return call(Needs::INIT, [&] { *bytes = settings.memory; });
}

EXPORT int cuDevicePrimaryCtxRetain(void **context, int) {
    return call(Needs::INIT, [&] { *context = &state, state.handles += 1; });
}

EXPORT int cuDevicePrimaryCtxRelease_v2(int) {
    return call(Needs::INIT, [&] { state.handles -= 1; });
}

EXPORT int cuCtxPushCurrent_v2(void *context) {
    return call(Needs::INIT, [&] {
        require(context == &state, INVALID_CONTEXT, "invalid device context");
        context_depth += 1;
    });
}

EXPORT int cuCtxPopCurrent_v2(void **context) {
    return call(Needs::CONTEXT, [&] { *context = &state, context_depth -= 1; });
}

EXPORT int cuModuleLoadData(Module **module, const void *image) {
    return call(Needs::HEALTH, [&] { *module = new Module{read_image(image), {}, {}}, state.handles += 1; });
}

EXPORT int cuModuleUnload(Module *module) { return destroy(module); }

EXPORT int cuModuleGetFunction(Function **function, Module *module, const char *name) {
    return call(Needs::HEALTH, [&] {
        const auto &signatures = module->image.signatures;
        require(signatures.count(name) && kernels().count(name), NOT_FOUND, "named symbol not found");
        const Signature &ptx = signatures.at(name), &source = kernels().at(name).signature;
        require(ptx.params_size == source.params_size && ptx.max_threads == source.max_threads, INVALID_IMAGE,
                "the PTX and the source differ in a kernel's parameters; run scripts/build-kernels");
        *function = &module->functions.try_emplace(name, Function{name, &kernels().at(name)}).first->second;
    });
}

// The value is the PTX's, and the sources that will run in its place must agree with it.
EXPORT int cuModuleGetGlobal_v2(uint64_t *pointer, size_t *size, Module *module, const char *name) {
    return call(Needs::HEALTH, [&] {
        require(module->image.constants.count(name) && constants().count(name), NOT_FOUND, "named symbol not found");
        const std::string &bytes = module->image.constants.at(name);
        require(bytes == constants().at(name), INVALID_IMAGE,
                "the PTX and the source differ in a constant; run scripts/build-kernels");
        const Mapped &constant = module->constants.try_emplace(name, bytes.size()).first->second;
        *pointer = constant.pointer;
        *size = bytes.copy(constant.memory.data, bytes.size());
    });
}

EXPORT int cuFuncSetAttribute(Function *function, int attribute, int value) {
    constexpr int MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;
    return call(Needs::HEALTH, [&] {
        require(attribute == MAX_DYNAMIC_SHARED_SIZE_BYTES, INVALID_VALUE, "the stand-in lacks this attribute");
        require(value <= shared_limit(), INVALID_VALUE, "too much shared memory");
        function->max_shared = value;
    });
}

EXPORT int cuMemAlloc_v2(uint64_t *pointer, size_t size) {
    return call(Needs::HEALTH, [&] {
        *pointer = allocate(size);
        state.counts["allocations"] += 1;
        state.counts["most_bytes"] = std::max(state.counts["most_bytes"], long(allocated_bytes()));
    });
}

EXPORT int cuMemFree_v2(uint64_t pointer) {
    return call(Needs::CONTEXT, [&] { release(pointer), state.counts["frees"] += 1; });
}

// The map's key is not the memory's address until the memory exists.
EXPORT int cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
    constexpr unsigned DEVICEMAP = 2;
    return call(Needs::HEALTH, [&] {
        auto entry = state.pinned.extract(state.pinned.try_emplace(nullptr, size).first);
        *pointer = entry.key() = entry.mapped().memory.data;
        entry.mapped().for_kernels = flags & DEVICEMAP;
        state.pinned.insert(std::move(entry));
        state.counts["allocations"] += 1;
        state.handles += 1;
    });
}

EXPORT int cuMemHostGetDevicePointer_v2(uint64_t *pointer, void *host, unsigned) {
    return call(Needs::HEALTH, [&] {
        require(state.pinned.count(host) && state.pinned.at(host).for_kernels, INVALID_VALUE, "it is not mapped");
        *pointer = state.pinned.at(host).pointer;
    });
}

EXPORT int cuMemFreeHost(void *pointer) {
    return call(Needs::CONTEXT, [&] { state.handles -= state.pinned.erase(pointer); });
}

EXPORT int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t size, Work *stream) {
    return copy(stream, to, size, "bytes_up", [=](char *device) { memcpy(device, from, size); });
}

EXPORT int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t size, Work *stream) {
    return copy(stream, from, size, "bytes_down", [=](char *device) { memcpy(to, device, size); });
}

EXPORT int cuStreamCreate(Work **stream, unsigned) { return create(stream); }

EXPORT int cuStreamDestroy_v2(Work *stream) {
    if (!stream->empty()) abort();  // Its work would still use buffers that are about to be freed.
    return destroy(stream);
}

EXPORT int cuStreamSynchronize(Work *stream) {
    return call(Needs::CONTEXT, [&] {
        state.counts["synchronisations"] += 1;
        state.busy_streams -= !stream->empty();
        try {
            for (const auto &work : std::exchange(*stream, {})) {
                if (!state.sticky.status) work();
            }
        } catch (const Failure &failure) {
            state.sticky = failure;
        }
        if (state.sticky.status) throw state.sticky;
    });
}

EXPORT int cuLaunchKernel(Function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                          unsigned block_y, unsigned block_z, unsigned shared, Work *stream, void **params,
                          void **extra) {
    const KernelNode node{function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, params, extra};
    return call(Needs::HEALTH, [&] { enqueue(stream, prepare(node)); });
}

EXPORT int cuEventCreate(Event **event, unsigned) { return create(event); }
EXPORT int cuEventDestroy_v2(Event *event) { return destroy(event); }

EXPORT int cuEventRecord(Event *event, Work *stream) {
    return call(Needs::HEALTH, [&] {
        state.counts["events"] += 1;
        enqueue(stream, [=] { *event = std::chrono::steady_clock::now(); });
    });
}

EXPORT int cuEventElapsedTime(float *milliseconds, Event *start, Event *end) {
    return call(Needs::HEALTH, [&] {
        require(*start && *end, NOT_READY, "device not ready");
        *milliseconds = std::chrono::duration<float, std::milli>(**end - **start).count();
    });
}

EXPORT int cuGraphCreate(Work **graph, unsigned) { return create(graph); }
EXPORT int cuGraphDestroy(Work *graph) { return destroy(graph); }
EXPORT int cuGraphExecDestroy(Work *graph) { return destroy(graph); }

// A node is its number, from 1. Only chains are accepted, so a missing dependency shows.
EXPORT int cuGraphAddKernelNode_v2(size_t *node, Work *graph, const size_t *after, size_t count,
                                   const KernelNode *launch) {
    return call(Needs::HEALTH, [&] {
        const bool chained = graph->empty() ? count == 0 : count == 1 && after[0] == graph->size();
        require(chained, INVALID_VALUE, "a node must wait for the one before it");
        graph->push_back(prepare(*launch));
        *node = graph->size();
    });
}

EXPORT int cuGraphInstantiateWithFlags(Work **executable, Work *graph, unsigned long long) {
    return call(Needs::HEALTH, [&] {
        *executable = new Work(*graph);
        state.handles += 1;
        state.counts["graphs"] += 1;
    });
}

EXPORT int cuGraphUpload(Work *, Work *stream) {
    return call(Needs::HEALTH, [&] { enqueue(stream, [] {}); });
}

EXPORT int cuGraphLaunch(Work *executable, Work *stream) {
    return call(Needs::HEALTH, [&] {
        state.counts["graph_launches"] += 1;
        for (const auto &work : *executable) enqueue(stream, work);
    });
}

}  // namespace standin
