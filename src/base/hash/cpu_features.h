/* cpu_features.h: the instructions that this machine has beyond those of every build's target.
 * Invariants: Code that depends on one gives the same results as the code beside it. */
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

/* Set before main. Only tests change it, to run the portable code. */
extern struct processor processor;
