/*
 * Writes to stdout one rank's trace as PyTorch lays it out: the operators of all steps, then their
 * kernels and launches with the flows between them, and the base time last.
 *
 *     make_chrome RANK BYTES
 */
#include "support/fixture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STEP_BYTES = 1685, /* about */
    STEP_NS = 100000
};

#define TIME "%" PRIu64 ".%03" PRIu64
#define MICROSECONDS(ns) (ns) / 1000, (ns) % 1000

static const char *const operators[] = {"conv2d", "addmm", "batch_norm", "relu_",
                                        "copy_",  "mul",   "sum",        "layer_norm"};

static void begin_slice(const char *category, const char *prefix, const char *name, unsigned pid,
                        unsigned tid, uint64_t start, uint64_t duration)
{
    printf(
        "  {\n    \"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s%s\", \"pid\": %u, \"tid\": %u,\n"
        "    \"ts\": " TIME ", \"dur\": " TIME ",\n    \"args\": {\n      ",
        category, prefix, name, pid, tid, MICROSECONDS(start), MICROSECONDS(duration));
}

static void write_flow(char phase, uint64_t id, unsigned pid, unsigned tid, uint64_t time)
{
    printf("  {\n    \"ph\": \"%c\", \"id\": %" PRIu64 ", \"pid\": %u, \"tid\": %u, \"ts\": " TIME
           ",\n    \"cat\": \"ac2g\", \"name\": \"ac2g\"%s\n  },\n",
           phase, id, pid, tid, MICROSECONDS(time), phase == 'f' ? ", \"bp\": \"e\"" : "");
}

static void write_operators(uint64_t step, const char *name, unsigned pid, uint64_t start)
{
    static const char *const prefixes[] = {"nn.Module: ", "aten::", "aten::_native_"};
    for (uint64_t depth = 0; depth < 3; depth++) {
        begin_slice("cpu_op", prefixes[depth], name, pid, pid + (unsigned)(step / 500 % 2),
                    start + 3107 * depth, 80000 - 9011 * depth);
        printf("\"External id\": %" PRIu64 ",\"Sequence number\": %" PRIu64
               ", \"Fwd thread id\": 1, \"Ev Idx\": %" PRIu64 "\n    }\n  },\n",
               3 * step + depth, step, 3 * step + depth);
    }
}

static void write_launch(uint64_t step, const char *name, unsigned pid, uint64_t start)
{
    begin_slice("kernel", "void at::native::vectorized_elementwise_kernel<4, float>::", name, 0, 7,
                start + 40000, 55555);
    printf("\"External id\": %" PRIu64 ", \"queued\": 0, \"device\": 0, \"context\": 1,\n"
           "      \"stream\": 7, \"correlation\": %" PRIu64 ",\n"
           "      \"registers per thread\": 32, \"shared memory\": 0,\n"
           "      \"blocks per SM\": 0.012500, \"warps per SM\": 0.050000,\n"
           "      \"grid\": [196, 1, 1], \"block\": [128, 1, 1]\n    }\n  },\n",
           3 * step + 2, step);
    write_flow('f', step, 0, 7, start + 40000);
    const unsigned tid = pid + (unsigned)(step / 500 % 2);
    begin_slice("cuda_runtime", "cuda", "LaunchKernel", pid, tid, start + 20000, 9876);
    printf("\"External id\": %" PRIu64 ", \"cbid\": 211, \"correlation\": %" PRIu64
           "\n    }\n  },\n",
           3 * step + 2, step);
    write_flow('s', step, pid, tid, start + 20000);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: make_chrome RANK BYTES\n", stderr);
        return 2;
    }
    const unsigned rank = (unsigned)strtoul(argv[1], NULL, 10), pid = 4000 + 10 * rank;
    const uint64_t steps = strtoull(argv[2], NULL, 10) / STEP_BYTES;
    printf("{\n  \"schemaVersion\": 1,\n  \"distributedInfo\": {\"backend\": \"nccl\", \"rank\": "
           "%u},\n"
           "  \"traceEvents\": [\n",
           rank);
    for (int launches = 0; launches <= 1; launches++) {
        uint64_t seed = rank + 1;
        for (uint64_t step = 0; step < steps; step++) {
            const uint64_t start = 4203669604595407 + step * STEP_NS + random_below(&seed, 9000);
            const char *name = operators[random_below(&seed, sizeof operators / sizeof *operators)];
            (launches ? write_launch : write_operators)(step, name, pid, start);
        }
    }
    puts("  {\"name\": \"thread_name\", \"ph\": \"M\", \"pid\": 0, \"tid\": 7, "
         "\"args\": {\"name\": \"stream 7 \"}}\n  ],\n"
         "  \"baseTimeNanoseconds\": 1735632360000000000\n}");
    return fflush(stdout) != 0 || ferror(stdout);
}
