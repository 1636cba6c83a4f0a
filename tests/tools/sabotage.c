/* sabotage.c: switches one safety rule off, to show that the torture test notices.
 * The linker's --wrap puts these functions between the product's objects in talus-sabotaged.
 * SABOTAGE names the rule. docs/torture.md lists them. */
#include <stdlib.h>
#include <unistd.h>

#include "gc/pass/classify.h"
#include "keys/txn/refcount.h"
#include "raft/consensus/consensus.h"
#include "src/base/io/file.h"
#include "src/chunk/compress.h"
#include "src/extent/extent_file.h"
#include "src/placement/extents/extent_write.h"
#include "src/repack/backlog.h"
#include "src/repack/extent_draft.h"

/* Declares real_NAME, the product's function, and wrap_NAME, which its callers get instead. */
#define WRAP(name) \
    __typeof__(name) real_##name __asm__("__real_" #name); \
    __typeof__(name) wrap_##name __asm__("__wrap_" #name)

WRAP(plan_count);
WRAP(gc_may_unlink);
WRAP(consensus_read_index);
WRAP(file_sync);
WRAP(file_try_sync);
WRAP(backlog_run_round);
WRAP(extent_draft_new);
WRAP(extent_draft_add);
WRAP(extent_write);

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

static bool is_sync_off(int fd) {
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *folder_name = g_path_get_basename(folder);
    g_autofree char *rule = g_strconcat("sync-", folder_name, NULL);
    bool is_extent = g_str_has_suffix(path, ".draft") || g_str_has_suffix(path, "." EXTENT_SUFFIX);
    return is_off(is_extent ? "sync-extents" : rule);
}

void wrap_file_sync(int fd, const char *what) {
    if (!is_sync_off(fd))
        real_file_sync(fd, what);
}

bool wrap_file_try_sync(int fd, const char *what, struct error *err) {
    return is_sync_off(fd) || real_file_try_sync(fd, what, err);
}

bool wrap_backlog_run_round(struct repack_job *job, struct backlog_cutoff cutoff, bool *has_worked,
                            struct error *err) {
    return is_off("repack") || real_backlog_run_round(job, cutoff, has_worked, err);
}

/* What the extent that is being drafted makes surplus. Only repack's thread uses this. */
static struct surplus {
    size_t chunk_count;
    struct sha256 chunks[256];
    size_t extent_count;
    uint64_t extents[256]; /* Those that are being rewritten, once for each stack. */
} surplus;

struct extent_draft *wrap_extent_draft_new(struct replicas *replicas, uint64_t generation,
                                           counter_t *written_bytes) {
    surplus = (struct surplus){0};
    return real_extent_draft_new(replicas, generation, written_bytes);
}

/* Random chunks are left out, since they may stay in their packs. */
bool wrap_extent_draft_add(struct extent_draft *draft, const struct stack_change *change,
                           struct error *err) {
    if (!real_extent_draft_add(draft, change, err))
        return false;
    if (change->old && !change->addition_count &&
        surplus.extent_count < G_N_ELEMENTS(surplus.extents))
        surplus.extents[surplus.extent_count++] = change->old->row.record.place.extent;
    for (size_t i = 0; i < change->addition_count; i++)
        if ((change->old || !compress_looks_random(change->additions[i].bytes)) &&
            surplus.chunk_count < G_N_ELEMENTS(surplus.chunks))
            surplus.chunks[surplus.chunk_count++] = change->additions[i].sha;
    return true;
}

static bool always(size_t position G_GNUC_UNUSED, const struct indexed_chunk *row G_GNUC_UNUSED,
                   void *context G_GNUC_UNUSED) {
    return true;
}

bool wrap_extent_write(struct replicas *replicas, uint64_t id, struct extent_record record,
                       struct slice body, decide_fn *decide, void *context, struct error *err) {
    struct surplus early = surplus;
    surplus = (struct surplus){0};
    if (is_off("drop-first") && !chunk_store_unlink(replicas->chunk_store, early.chunks,
                                                    early.chunk_count, always, NULL, err))
        return false;
    for (size_t i = 0; is_off("unlink-first") && i < early.extent_count; i++)
        if (!extent_file_unlink_below(drive_set_built_in(replicas->drives), early.extents[i],
                                      UINT64_MAX, 0, &(uint64_t){0}, err))
            return false;
    return real_extent_write(replicas, id, record, body, decide, context, err);
}
