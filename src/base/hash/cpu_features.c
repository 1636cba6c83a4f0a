#include "src/base/hash/cpu_features.h"

struct processor processor;

#ifdef __x86_64__
#include <sys/platform/x86.h>

/* These are glibc's findings, so GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F turns that feature off.
 */
__attribute__((constructor)) static void detect_features(void) {
    processor.has_avx2 = CPU_FEATURE_ACTIVE(AVX2);
    processor.has_avx512 = CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW);
    processor.has_clmul = CPU_FEATURE_ACTIVE(PCLMULQDQ);
    processor.has_sha = CPU_FEATURE_ACTIVE(SHA);
}
#endif
