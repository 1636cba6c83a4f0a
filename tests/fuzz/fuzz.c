#include "tests/fuzz/fuzz.h"

#include "s3api/xml/xml_read.h"
#include "s3api/xml/xml_write.h"

enum {
    TARGETS_MAX = 64
};

static const struct fuzz_target *targets[TARGETS_MAX + 1];
static size_t target_count;

void fuzz_register(const struct fuzz_target *target) {
    g_assert(target_count < TARGETS_MAX);
    targets[target_count++] = target;
}

const struct fuzz_target *fuzz_target_at(size_t position) {
    return targets[MIN(position, target_count)];
}

void fuzz_run(const struct fuzz_target *target, struct slice input) {
    AUTO_ARENA arena = {0};
    g_autofree char *copy = g_memdup2(input.ptr, input.len);
    xml_init();
    target->run(slice_at(copy ? copy : "", input.len), &arena);
}

void fuzz_check_error(const struct error *err) {
    struct slice message = slice_of(error_message(err));
    g_assert(slice_is_utf8(message) && xml_can_carry(message));
    g_assert(!memchr(message.ptr, '\n', message.len));
}
