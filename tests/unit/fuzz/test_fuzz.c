/* Replays the fuzz targets' samples, and every prefix of each. A target aborts on a fault. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/support/unit.h"

TEST(every_parser_keeps_its_promises_on_its_samples) {
    ck_assert_ptr_nonnull(fuzz_target_at(0));
    for (size_t position = 0; fuzz_target_at(position); position++) {
        const struct fuzz_target *target = fuzz_target_at(position);
        for (size_t i = 0; i < target->sample_count; i++)
            for (size_t len = 0; len <= target->samples[i].len; len++)
                fuzz_run(target, slice_head(target->samples[i], len));
    }
}
