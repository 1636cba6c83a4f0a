/* cpu_features.h says which optional instructions this machine has, so that one build can choose
 * between vector code and portable code at run time.
 *
 * Invariants: Code that uses an optional instruction gives the same results as its portable
 * counterpart.
 *
 * Threads: The flags are set before main, so any thread may read them. */
#pragma once

#include <stdbool.h>

#ifdef __x86_64__
#define AVX2_CODE __attribute__((target("avx2")))
#define AVX512_CODE __attribute__((target("avx512f,avx512bw")))
#define CLMUL_CODE __attribute__((target("pclmul")))
#else
#define AVX2_CODE
#define AVX512_CODE
#endif

struct processor {
    bool has_avx2;
    bool has_avx512;
    bool has_clmul;
    bool has_sha;
};

/* Only tests change this after startup, to run the portable code. */
extern struct processor processor;
