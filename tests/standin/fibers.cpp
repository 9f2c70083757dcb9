// Runs a grid: one block at a time, with a fiber for each thread.
//
// Threads are as far apart as CUDA allows. A lane runs alone up to its warp's next collective operation, and a warp
// up to its block's next barrier. So a missing barrier gives a wrong answer in the ascending order or the descending.
#include "fibers.h"

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <numeric>
#include <random>
#include <vector>

#ifdef __x86_64__
// It leaves by a jump, which is predicted well: all lanes of a warp resume at one address.
asm(R"(
    .pushsection .text
    .globl standin_switch
    .hidden standin_switch
standin_switch:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    pop %rax
    jmp *%rax
    .popsection
)");
#endif

namespace standin {

Fiber *running;
Block block;

std::map<std::string, Kernel> &kernels() {
    static auto *all = new std::map<std::string, Kernel>;
    return *all;
}

std::map<std::string, std::string> &constants() {
    static auto *all = new std::map<std::string, std::string>;
    return *all;
}

namespace {

constexpr unsigned WARP = 32, MAX_THREADS = 1024;
constexpr size_t STACK = 32 * 1024 + 320;  // No power of two, so that the stacks share no cache set.

Fiber scheduler, fibers[MAX_THREADS];
alignas(64) char stacks[MAX_THREADS][STACK];
const Kernel *kernel;
const void *params;
std::mt19937 shuffler;

void thread_main() {
    kernel->run(params);
    wait_for(Wait::EXIT, 0);
}

void start(unsigned thread) {
    Fiber &fiber = fibers[thread];
    fiber.thread = {thread, 0, 0};
#ifdef __x86_64__
    // From the top: where a return address would be, the address to jump to, and six registers.
    void **top = reinterpret_cast<void **>(stacks[thread] + STACK);
    top[-2] = reinterpret_cast<void *>(thread_main);
    fiber.stack = top - 8;
#else
    getcontext(&fiber.context);
    fiber.context.uc_stack = {stacks[thread], 0, STACK};
    makecontext(&fiber.context, thread_main, 0);
#endif
}

// The numbers below `count`, in the order of the settings.
std::vector<unsigned> in_order(unsigned count) {
    std::vector<unsigned> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    if (settings.order == 1) std::reverse(numbers.begin(), numbers.end());
    if (settings.order > 1) std::shuffle(numbers.begin(), numbers.end(), shuffler);
    return numbers;
}

bool together(const Fiber &one, const Fiber &other) { return one.wait == other.wait && one.line == other.line; }

[[noreturn]] void diverge(const Fiber &one, const Fiber &other) {
    const auto where = [](const Fiber &fiber) {
        const std::string thread = "thread " + std::to_string(fiber.thread.x);
        return thread + (fiber.wait == Wait::EXIT ? " has returned" : " waits at line " + std::to_string(fiber.line));
    };
    throw Failure{ILLEGAL_INSTRUCTION, "a divergent barrier: " + where(one) + ", but " + where(other)};
}

// mma.m16n8k16, with the fragments of the PTX ISA's "Matrix Fragments for mma.m16n8k16 with floating point type".
// Registers hold pairs of neighbours along k, so A is kept by rows, B by columns, and both in pairs.
void multiply(Fiber *lanes) {
    using Row = float __attribute__((vector_size(32)));
    uint32_t a_pairs[16][8];
    uint16_t b_halves[16][8];
    Row c[16];
    for (unsigned lane = 0; lane < WARP; ++lane) {
        const unsigned group = lane >> 2, in_group = lane % 4;
        const Fiber &fiber = lanes[lane];
#pragma GCC unroll 4
        for (unsigned i = 0; i < 4; ++i) {
            a_pairs[group + (i % 2) * 8][in_group + (i / 2) * 4] = fiber.a[i];
            b_halves[in_group * 2 + (i & 1) + (i / 2) * 8][group] = fiber.b[i / 2] >> (i & 1) * 16;
            c[group + (i / 2) * 8][in_group * 2 + (i & 1)] = fiber.c[i];
        }
    }

    const auto widen_row = [](const void *halves) {
#ifdef __F16C__
        return Row(_mm256_cvtph_ps(_mm_loadu_si128(static_cast<const __m128i *>(halves))));
#else
        Row row;
        for (unsigned i = 0; i < 8; ++i) row[i] = widen(static_cast<const uint16_t *>(halves)[i]);
        return row;
#endif
    };
    Row a[16][2], b[16];
    for (unsigned i = 0; i < 16; ++i) {
        a[i][0] = widen_row(&a_pairs[i][0]);
        a[i][1] = widen_row(&a_pairs[i][4]);
        b[i] = widen_row(b_halves[i]);
    }
    if (settings.wrong_mma) std::swap(b[1], b[8]);
    for (unsigned m = 0; m < 16; ++m) {
        Row sum = c[m];
#pragma GCC unroll 16
        for (unsigned k = 0; k < 16; ++k) sum += reinterpret_cast<const float *>(a[m])[k] * b[k];
        c[m] = sum;
    }

    for (unsigned lane = 0; lane < WARP; ++lane) {
#pragma GCC unroll 4
        for (unsigned i = 0; i < 4; ++i) lanes[lane].c[i] = c[(lane >> 2) + (i / 2) * 8][lane % 4 * 2 + (i & 1)];
    }
}

void shuffle(Fiber *lanes) {
    uint32_t values[WARP];
    for (unsigned lane = 0; lane < WARP; ++lane) values[lane] = lanes[lane].value;
    for (unsigned lane = 0; lane < WARP; ++lane) lanes[lane].value = values[(lane ^ lanes[lane].mask) % WARP];
}

// Runs a warp until it waits for its block, or has returned.
void run_warp(Fiber *lanes, unsigned first_lane) {
    for (;;) {
        switch_to(lanes + first_lane);
        for (unsigned lane = 1; lane < WARP; ++lane) {
            if (!together(*lanes, lanes[lane])) diverge(*lanes, lanes[lane]);
        }
        if (lanes->wait == Wait::MMA) multiply(lanes);
        if (lanes->wait == Wait::SHUFFLE) shuffle(lanes);
        if (lanes->wait == Wait::BLOCK || lanes->wait == Wait::EXIT) return;
    }
}

void run_block() {
    const unsigned threads = block.size.x;
    const std::vector<unsigned> lanes = in_order(WARP);
    for (unsigned thread = 0; thread < threads; ++thread) {
        const unsigned turn = thread % WARP;
        Fiber *warp = fibers + thread - turn;
        start(thread);
        warp[lanes[turn]].next = turn + 1 < WARP ? warp + lanes[turn + 1] : &scheduler;
    }
    do {
        for (unsigned warp : in_order(threads / WARP)) run_warp(fibers + warp * WARP, lanes[0]);
        for (unsigned thread = WARP; thread < threads; thread += WARP) {
            if (!together(fibers[0], fibers[thread])) diverge(fibers[0], fibers[thread]);
        }
        const bool any = std::any_of(fibers, fibers + threads, [](const Fiber &fiber) { return fiber.value; });
        for (unsigned thread = 0; thread < threads; ++thread) fibers[thread].value = any;
    } while (fibers[0].wait != Wait::EXIT);
}

// While it lives, a kernel's fault jumps to `on_fault` instead of ending the process.
class FaultCatcher {
  public:
    FaultCatcher() {
        struct sigaction action = {};
        action.sa_handler = [](int number) {
            if (on_this_thread) siglongjmp(on_fault, number);
            signal(number, SIG_DFL);
        };
        on_this_thread = true;
        for (size_t i = 0; i < std::size(SIGNALS); ++i) sigaction(SIGNALS[i], &action, &before[i]);
    }
    ~FaultCatcher() {
        for (size_t i = 0; i < std::size(SIGNALS); ++i) sigaction(SIGNALS[i], &before[i], nullptr);
        on_this_thread = false;
    }

    static inline sigjmp_buf on_fault;

  private:
    static constexpr int SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
    static inline thread_local bool on_this_thread;
    struct sigaction before[std::size(SIGNALS)];
};

}  // namespace

void run_grid(const Kernel &to_run, Dim grid, Dim size, size_t shared_bytes, const void *arguments) {
    Guarded shared(shared_bytes);
    const std::vector<unsigned> blocks = in_order(grid.x * grid.y * grid.z);
    kernel = &to_run;
    params = arguments;
    running = &scheduler;
    shuffler.seed(settings.order);

    const FaultCatcher catcher;
    if (const int number = sigsetjmp(FaultCatcher::on_fault, true)) {
        const std::string who =
            "thread " + std::to_string(running->thread.x) + " of block " + std::to_string(block.index.x);
        if (number == SIGSEGV || number == SIGBUS) throw Failure{ILLEGAL_ADDRESS, "an illegal address in " + who};
        throw Failure{MISALIGNED_ADDRESS, "a misaligned address in " + who};
    }
    for (unsigned number : blocks) {
        block = {{number % grid.x, number / grid.x % grid.y, number / grid.x / grid.y}, size, shared.data};
        run_block();
        shared.poison();
    }
}

}  // namespace standin
