#include "raft/log/log_check.h"

#include <fcntl.h>

#include "src/store/corruption.h"

void log_check_report(const struct error *err) {
    if (err->code == ERR_CORRUPT || corruption_is_disk_error(err->cause))
        corruption_report(STORE_LOG, err->cause);
}

static bool accept_frame(void *context G_GNUC_UNUSED, struct segment *segment G_GNUC_UNUSED,
                         uint64_t offset G_GNUC_UNUSED, struct slice body G_GNUC_UNUSED,
                         struct error *err G_GNUC_UNUSED) {
    return true;
}

/* This may read a frame while it is being written, and take it for damage. Such a frame is complete
 * by the time that a later one is visible, so only a second failure at the same offset counts. */
static bool check_segment(struct segment *segment, bool is_last, struct error *err) {
    posix_fadvise(segment->fd, 0, 0, POSIX_FADV_DONTNEED);
    for (uint64_t failed_at = UINT64_MAX;; failed_at = segment->size) {
        segment->size = 0;
        if (segment_load(segment, is_last, accept_frame, NULL, err))
            return true;
        if (segment->size == failed_at)
            return false;
    }
}

static bool find_segment(const char *path, uint64_t least, uint64_t *number, bool *is_last,
                         struct error *err) {
    g_autoptr(GArray) numbers = NULL;
    if (!segment_list(path, &numbers, err))
        return false;
    *number = 0;
    for (size_t i = numbers->len; i > 0 && g_array_index(numbers, uint64_t, i - 1) >= least; i--) {
        *number = g_array_index(numbers, uint64_t, i - 1);
        *is_last = i == numbers->len;
    }
    return true;
}

bool log_check_step(const char *folder, uint64_t *next, size_t *bytes, struct error *err) {
    g_autofree char *path = g_build_filename(folder, "raft", NULL);
    uint64_t number;
    bool is_last = false;
    *bytes = 0;
    if (!find_segment(path, *next, &number, &is_last, err))
        return false;
    if (!number)
        return true;
    *next = number + 1;
    *bytes = 1;
    struct segment *segment = NULL;
    bool is_whole =
        segment_open(path, number, false, &segment, err) && check_segment(segment, is_last, err);
    if (segment) {
        *bytes += segment->size;
        segment_close(segment);
    }
    if (is_whole)
        return true;
    /* The segment may have been trimmed away meanwhile, which is not damage. */
    uint64_t first;
    struct error ignored;
    if (find_segment(path, 0, &first, &is_last, &ignored) && first > number)
        return true;
    log_check_report(err);
    return false;
}
