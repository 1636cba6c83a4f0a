#include "src/placement/chunks/unindexed_records.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "keys/records/reference_record.h"
#include "raft/state/rows.h"
#include "src/base/io/file.h"
#include "src/base/io/uncached.h"
#include "src/base/log.h"
#include "src/base/thread/pace.h"
#include "src/pack/chunk_store_internal.h"
#include "src/placement/placement.h"

enum {
    /* A window handles the records that start in its first STRIDE bytes, so each fits in it
     * whole. */
    STRIDE = 128 * KIB,
    WINDOW = STRIDE + RECORD_HEADER_SIZE + RECORD_PAYLOAD_MAX,
};

struct search {
    const struct unindexed_records *unindexed;
    uint32_t pack;
    const char *path;
    int fd;
    char *window;
    size_t adopted;
};

static bool is_owner(struct cluster *cluster, const struct sha256 *sha) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    const struct member *own = roster_find(roster, cluster_node_id(cluster));
    return own && placement_owners(roster, sha) & MEMBER_BIT(own - roster->members);
}

static bool check_is_needed(const struct unindexed_records *unindexed, const struct sha256 *sha,
                            bool *is_needed, struct error *err) {
    *is_needed = false;
    if (chunk_store_holds(unindexed->chunk_store, sha) || !is_owner(unindexed->cluster, sha))
        return true;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(unindexed->cluster);
    struct row count;
    if (!row_get(snapshot, key_count(&arena, sha), &arena, &count, err))
        return false;
    *is_needed = count.value.ptr && !count_record_has_stack(count.value);
    return true;
}

static bool adopt(struct search *search, struct record *record, struct error *err) {
    struct chunk_store *chunk_store = search->unindexed->chunk_store;
    search->adopted++;
    /* The record's restamps may have been punched out, so it gets the highest stamp that the index
     * has had. */
    record->written_at_ts = MAX(record->written_at_ts, index_totals(chunk_store->index).newest_ts);
    struct index_edit *edit = index_edit_begin(chunk_store->index);
    bool succeeded = index_edit_record(edit, record, err);
    (succeeded ? index_edit_commit : index_edit_abort)(edit);
    return succeeded;
}

static bool adopt_if_needed(struct search *search, struct slice rest, uint32_t offset,
                            struct error *err) {
    struct record record;
    bool is_needed;
    if (!record_parse_header(rest, search->pack, offset, &record) || record.kind == RECORD_RESTAMP)
        return true;
    if (!check_is_needed(search->unindexed, &record.sha, &is_needed, err))
        return false;
    bool should_adopt = is_needed && record_parse(rest, search->pack, offset, &record) &&
                        record_matches_sha(&record);
    return !should_adopt || adopt(search, &record, err);
}

static bool search_window(struct search *search, struct slice window, uint32_t offset,
                          struct error *err) {
    for (size_t at = 0; at < MIN(window.len, STRIDE); at++) {
        const char *magic =
            memmem(window.ptr + at, window.len - at, RECORD_MAGIC.ptr, RECORD_MAGIC.len);
        at = magic ? (size_t)(magic - window.ptr) : STRIDE;
        if (at < STRIDE &&
            !adopt_if_needed(search, slice_skip(window, at), offset + (uint32_t)at, err))
            return false;
    }
    return true;
}

static bool search_gap(struct search *search, uint64_t at, uint64_t end, struct error *err) {
    for (; at + RECORD_HEADER_SIZE < end; at += STRIDE) {
        off_t data = lseek(search->fd, (off_t)at, SEEK_DATA);
        if (data >= (off_t)end || (data < 0 && errno == ENXIO))
            break;
        at = data < 0 ? at : (uint64_t)data;
        size_t got;
        /* A bad sector among dead bytes must not keep all space from coming back. */
        if (!uncached_read_at(search->fd, search->window, MIN(end - at, WINDOW), at, &got, err))
            log_warning("%s: %s", search->path, err->cause);
        if (!search_window(search, slice_at(search->window, got), (uint32_t)at, err))
            return false;
    }
    return true;
}

static bool search_gaps(struct search *search, uint64_t size, struct error *err) {
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, search->unindexed->chunk_store->index, search->pack, 0);
    uint64_t gap_begin = 0;
    struct pack_range pack_range;
    for (struct sha256 sha; pack_range_walk_next(&walk, &pack_range, &sha);) {
        if (!search_gap(search, gap_begin, pack_range.offset, err))
            return false;
        gap_begin = MAX(gap_begin, (uint64_t)pack_range.offset + pack_range.length);
    }
    return pack_range_walk_status(&walk, err) && search_gap(search, gap_begin, size, err);
}

static bool search_pack(const struct unindexed_records *unindexed, uint32_t pack,
                        time_t searched_at, struct error *err) {
    g_autofree char *path = pack_path(unindexed->chunk_store->folder, pack);
    struct stat status;
    AUTO_FD fd = -1;
    /* The pack that is being written has records that are on their way into the index. */
    if (pack >= index_totals(unindexed->chunk_store->index).checkpoint_pack)
        return true;
    /* A pack that cannot be opened is safe to skip: the cleaner cannot open it either, and reports
     * the error. */
    if (stat(path, &status) != 0 || status.st_ctime < searched_at || access(path, R_OK) != 0)
        return true;
    if (!uncached_open(path, &fd, err))
        return !g_file_test(path, G_FILE_TEST_EXISTS);
    g_autofree char *window = g_malloc(WINDOW);
    struct search search = {unindexed, pack, path, fd, .window = window};
    bool succeeded = search_gaps(&search, (uint64_t)status.st_size, err);
    if (search.adopted) {
        store_sync(index_store(unindexed->chunk_store->index));
        log_info("%s holds %zu chunks that the index had left out", path, search.adopted);
    }
    pace_rest();
    return succeeded;
}

/* A failure, as on a full disk, only makes the next start search more. */
static void touch(const char *path) {
    AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        futimens(fd, NULL);
}

bool unindexed_records_adopt(struct unindexed_records *unindexed, const atomic_bool *stop,
                             struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&unindexed->chunk_store->search_lock);
    if (unindexed->chunk_store->is_searched)
        return true;
    g_autofree char *mark =
        g_build_filename(store_path(index_store(unindexed->chunk_store->index)), "SEARCHED", NULL);
    struct stat status;
    time_t searched_at = stat(mark, &status) == 0 ? status.st_mtime : 0;
    g_autoptr(GArray) packs = NULL;
    if (!pack_list(unindexed->chunk_store->folder, &packs, err))
        return false;
    for (size_t i = 0; i < packs->len && !*stop; i++)
        if (!search_pack(unindexed, (uint32_t)g_array_index(packs, uint64_t, i), searched_at, err))
            return error_wrap(err, "search the packs for records that the index has left out");
    unindexed->chunk_store->is_searched = !*stop;
    if (unindexed->chunk_store->is_searched)
        touch(mark);
    return true;
}
