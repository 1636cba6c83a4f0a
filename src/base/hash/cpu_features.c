#include "src/base/hash/cpu_features.h"

struct processor processor;

#ifdef __x86_64__
#include <cpuid.h>

__attribute__((constructor)) static void detect_features(void) {
    __builtin_cpu_init();
    processor.has_avx2 = __builtin_cpu_supports("avx2");
    processor.has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw");
    processor.has_clmul = __builtin_cpu_supports("pclmul");
    unsigned leaf[4];
    processor.has_sha =
        __get_cpuid_count(7, 0, &leaf[0], &leaf[1], &leaf[2], &leaf[3]) && leaf[1] & bit_SHA;
}
#endif
