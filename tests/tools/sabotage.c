/* sabotage.c: switches one safety rule off, to show that the torture test notices.
 * The linker's --wrap puts these functions between the product's objects in talus-sabotaged.
 * SABOTAGE is fence, read-index, or sync-FOLDER for a folder such as packs or raft. */
#include <stdlib.h>
#include <unistd.h>

#include "gc/pass/classify.h"
#include "keys/txn/refcount.h"
#include "raft/consensus/consensus.h"
#include "src/base/io/file.h"

/* Declares real_NAME, the product's function, and wrap_NAME, which its callers get instead. */
#define WRAP(name) \
    __typeof__(name) real_##name __asm__("__real_" #name); \
    __typeof__(name) wrap_##name __asm__("__wrap_" #name)

WRAP(plan_count);
WRAP(gc_may_unlink);
WRAP(consensus_read_index);
WRAP(file_sync);

static bool is_off(const char *rule) {
    return g_strcmp0(getenv("SABOTAGE"), rule) == 0;
}

struct count_plan wrap_plan_count(struct slice stored, const struct chunk_delta *delta,
                                  uint64_t fence_ts, uint64_t commit_ts) {
    return real_plan_count(stored, delta, is_off("fence") ? 0 : fence_ts, commit_ts);
}

bool wrap_gc_may_unlink(struct unlink_view view) {
    return is_off("fence") ? !view.has_count_record : real_gc_may_unlink(view);
}

bool wrap_consensus_read_index(struct consensus *consensus, gint64 deadline_us, uint64_t *index,
                               struct error *err) {
    /* A node that starts must still catch up, or it would not find itself on the roster. */
    bool is_off_here = is_off("read-index") && gettid() != getpid();
    *index = 0;
    return is_off_here || real_consensus_read_index(consensus, deadline_us, index, err);
}

void wrap_file_sync(int fd, const char *what) {
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *folder_name = g_path_get_basename(folder);
    g_autofree char *rule = g_strconcat("sync-", folder_name, NULL);
    if (!is_off(rule))
        real_file_sync(fd, what);
}
