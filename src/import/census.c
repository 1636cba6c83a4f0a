#include "src/import/census.h"

#include "src/base/clock.h"
#include "src/base/thread/thread.h"
#include "src/import/source/listing.h"
#include "src/import/source/settings.h"

enum {
    DELAY_MS = 2 * SECOND_MS,
    POLL_MS = 10,
};

struct census {
    struct import_run *run;
    const GArray *buckets;
    atomic_bool stop;
    GThread *thread;
    struct import_tally tally;
};

struct markers {
    GString *key;
    GString *version;
};

static bool count_page(struct census *census, struct import_link *link, struct source_query *query,
                       const struct markers *markers, struct error *err) {
    AUTO_ARENA arena = {0};
    struct source_page page;
    query->marker = slice_of_string(markers->key);
    query->version_marker = slice_of_string(markers->version);
    if (!source_list(&link->remote, query, &arena, &page, err))
        return false;
    census->tally.versions += page.count;
    for (size_t i = 0; i < page.count; i++)
        census->tally.bytes += page.entries[i].size;
    slice_append(g_string_truncate(markers->key, 0), page.marker);
    slice_append(g_string_truncate(markers->version, 0), page.version_marker);
    return true;
}

/* The pass reports any failure. Here one only makes the estimate too low. */
static void count_bucket(struct census *census, struct import_link *link, struct slice bucket) {
    AUTO_ARENA arena = {0};
    struct source_setting setting;
    struct error err;
    for (struct import_retry retry = {0};
         !source_read_setting(&link->remote, bucket, SETTING_VERSIONING, &arena, &setting, &err);
         arena_release(&arena))
        if (!import_retry(link, &retry, &err))
            return;
    struct source_query query = {bucket, setting.record.versioning != VERSIONING_NEVER,
                                 .limit = SOURCE_PAGE_ENTRIES};
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) version = g_string_new(NULL);
    do {
        for (struct import_retry retry = {0};
             !count_page(census, link, &query, &(struct markers){key, version}, &err);)
            if (!import_retry(link, &retry, &err))
                return;
    } while (key->len && !census->stop);
}

static void *count(void *data) {
    struct census *census = data;
    AUTO_IMPORT_LINK link = import_link_open(census->run);
    link.remote.stop = &census->stop;
    for (uint64_t end_ms = clock_monotonic_ms() + DELAY_MS;
         !census->stop && clock_monotonic_ms() < end_ms;)
        clock_sleep(POLL_MS);
    for (size_t i = 0; i < census->buckets->len && !census->stop; i++)
        count_bucket(census, &link, g_array_index(census->buckets, struct source_bucket, i).name);
    if (!census->stop) {
        census->run->expected_bytes = census->tally.bytes;
        census->run->expected_versions = census->tally.versions;
    }
    return NULL;
}

struct census *census_start(struct import_run *run, const GArray *buckets) {
    struct census *census = g_new0(struct census, 1);
    census->run = run;
    census->buckets = buckets;
    census->thread = thread_try_start("import", count, census);
    if (!census->thread)
        g_clear_pointer(&census, g_free);
    return census;
}

void census_end(struct census *census) {
    if (!census)
        return;
    census->stop = true;
    g_thread_join(census->thread);
    g_free(census);
}
