#include "src/import/walk.h"

#include "src/import/source/version.h"
#include "src/import/version/gone.h"
#include "src/import/version/reconcile.h"

struct page;

struct walk {
    const struct walk_order *order;
    struct slice ledger_begin;
    struct slice ledger_end;
    bool has_failures;
    bool has_tried_tags;
    /* The newest page stays in the queue even when it is done, since the next one starts from it.
     */
    GQueue pages;
    GMutex lock; /* Guards each page's open_tasks, has_ceiling and checkpoint.ceiling. */
    GCond progress;
};

struct page {
    struct walk *walk;
    struct arena arena;
    struct source_page listed;
    struct slice position; /* Where its part of the ledger begins. */
    bool deletes;
    struct findings findings;
    struct import_checkpoint checkpoint; /* The point after it. */
    size_t open_tasks;
    bool has_ceiling; /* Its last key is done. */
};

/* The versions of one key, or with a count of 0 the search for those that are gone. */
struct page_task {
    struct import_task task;
    struct page *page;
    size_t first;
    size_t count;
    uint64_t ceiling;
};

static struct page *page_new(struct walk *walk) {
    struct page *page = g_new0(struct page, 1);
    page->walk = walk;
    findings_init(&page->findings);
    return page;
}

static void page_free(struct page *page) {
    findings_release(&page->findings);
    arena_release(&page->arena);
    g_free(page);
}

static void run_task(struct import_task *queued, struct import_link *link) {
    const struct page_task *task = (const struct page_task *)queued;
    struct page *page = task->page;
    struct walk *walk = page->walk;
    const struct import_bucket *bucket = walk->order->bucket;
    uint64_t ceiling = NO_CEILING;
    if (task->count)
        ceiling = reconcile_listed(link, bucket, &page->listed.entries[task->first], task->count,
                                   task->ceiling, &page->findings);
    else
        gone_find(link,
                  &(struct gone_search){bucket, &page->listed, page->position,
                                        page->checkpoint.position, page->deletes},
                  &page->findings);
    bool is_last_key = task->count && task->first + task->count == page->listed.count;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&walk->lock);
    if (is_last_key) {
        page->checkpoint.ceiling = ceiling;
        page->has_ceiling = true;
    }
    if (--page->open_tasks == 0 || is_last_key)
        g_cond_signal(&walk->progress);
}

static uint64_t await_ceiling(struct page *page) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&page->walk->lock);
    while (!page->has_ceiling)
        g_cond_wait(&page->walk->progress, &page->walk->lock);
    return page->checkpoint.ceiling;
}

/* MinIO lists a key again from its latest version if the marker's version was deleted. SeaweedFS
 * may call any null version the latest. */
static bool continues_key(const struct source_entry *first, const struct page *before) {
    return slice_equal(first->key, before->checkpoint.last_key) &&
           (!first->is_latest || slice_is(first->version_id, "null"));
}

static void submit(struct page *page, struct page *before, struct page_task *task) {
    bool goes_on = task->count && task->first == 0 && continues_key(page->listed.entries, before);
    task->task.run = run_task;
    task->page = page;
    task->ceiling = goes_on ? await_ceiling(before) : NO_CEILING;
    import_crew_submit(page->walk->order->crew, &task->task);
}

/* The last key goes first, since the next page may have to wait for it. The first key goes last,
 * since it may have to wait for the page before. */
static void submit_page(struct page *page, struct page *before) {
    const struct source_entry *entries = page->listed.entries;
    struct page_task *tasks = arena_new(&page->arena, struct page_task, page->listed.count + 1);
    size_t keys = 0;
    for (size_t i = 0; i < page->listed.count; i++) {
        if (i == 0 || !slice_equal(entries[i].key, entries[i - 1].key))
            tasks[keys++].first = i;
        tasks[keys - 1].count++;
    }
    page->open_tasks = keys + 1;
    if (keys > 1)
        submit(page, before, &tasks[keys - 1]);
    for (size_t i = 1; i + 1 < keys; i++)
        submit(page, before, &tasks[i]);
    if (keys > 0)
        submit(page, before, &tasks[0]);
    submit(page, before, &tasks[keys]);
}

static void set_checkpoint(struct page *page, struct page *before) {
    const struct import_bucket *bucket = page->walk->order->bucket;
    struct arena *arena = &page->arena;
    struct import_checkpoint *after = &page->checkpoint;
    page->position = arena_copy(arena, before->checkpoint.position);
    *after = (struct import_checkpoint){slice_of(bucket->name),
                                        bucket->generation,
                                        bucket->is_versioned,
                                        .marker = page->listed.marker,
                                        .version_marker = page->listed.version_marker,
                                        .position = page->position};
    if (page->listed.count) {
        const struct source_entry *last = &page->listed.entries[page->listed.count - 1];
        struct slice position =
            ledger_key_after(arena, scope_bucket(arena, after->bucket, bucket->generation),
                             last->key, last->modified_ms);
        after->last_key = last->key;
        /* Not every source lists in the order of bytes, and no row is to be counted twice. */
        if (slice_compare(position, page->position) > 0)
            after->position = position;
    } else {
        after->last_key = arena_copy(arena, before->checkpoint.last_key);
        after->ceiling = await_ceiling(before);
        page->has_ceiling = true;
    }
    if (!page->listed.marker.len)
        after->position = page->walk->ledger_end;
    /* A source that has lost its disks lists nothing, and would confirm that all is gone. */
    page->deletes = page->walk->order->link->run->job.record.deletes && after->last_key.len;
}

static bool require_bucket(const struct walk_order *order, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(order->link->run->objects->cluster);
    struct bucket bucket;
    bool exists = bucket_find(snapshot, slice_of(order->bucket->name), &arena, &bucket, err);
    if (!exists && err->code != ERR_NO_SUCH_BUCKET)
        return false;
    return (exists && bucket.record.generation == order->bucket->generation) ||
           error_explain(err, ERR_NO_SUCH_BUCKET, "The bucket was deleted in Talus.");
}

static bool list_page(struct page *page, const struct page *before, struct error *err) {
    const struct walk_order *order = page->walk->order;
    struct source_query query = {
        slice_of(order->bucket->name),       order->bucket->is_versioned,
        .marker = before->checkpoint.marker, .version_marker = before->checkpoint.version_marker,
        .limit = SOURCE_PAGE_ENTRIES,        .wants_labels = true};
    for (struct import_retry retry = {0};
         !source_list(&order->link->remote, &query, &page->arena, &page->listed, err);
         arena_release(&page->arena))
        if (!import_retry(order->link, &retry, err))
            return false;
    return require_bucket(order, err);
}

/* To keys that may not read tags, AWS shows an object as if it had none. MinIO tells their count.
 * One object stands for the bucket, since asking for each would double the requests. */
static void try_tags(struct page *page) {
    struct walk *walk = page->walk;
    struct import_link *link = walk->order->link;
    const struct import_bucket *bucket = walk->order->bucket;
    for (size_t i = 0; i < page->listed.count && !walk->has_tried_tags; i++) {
        const struct source_entry *entry = &page->listed.entries[i];
        struct source_version version = {slice_of(bucket->name), bucket->is_versioned,
                                         .entry = entry};
        bool is_denied = false;
        struct error err;
        walk->has_tried_tags = !entry->is_marker;
        if (entry->is_marker || entry->has_labels)
            continue;
        for (struct import_retry retry = {0};
             !source_is_denied(&link->remote, &version, "tagging", &is_denied, &err);)
            if (!import_retry(link, &retry, &err))
                break;
        if (is_denied)
            findings_note(
                &page->findings, NOTE_PROBLEM, (struct import_note){.bucket = version.bucket},
                "The remote's keys may not read its objects' tags, so these do not come.");
    }
}

static bool is_done(struct page *page, bool waits) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&page->walk->lock);
    while (waits && page->open_tasks)
        g_cond_wait(&page->walk->progress, &page->walk->lock);
    return !page->open_tasks;
}

/* Stores the checkpoints of the pages that are done, and waits until at most `most` remain. */
static void retire(struct walk *walk, size_t most) {
    while (walk->pages.length > 1 &&
           is_done(g_queue_peek_head(&walk->pages), walk->pages.length > most)) {
        struct page *page = g_queue_pop_head(&walk->pages);
        walk->has_failures |= page->findings.has_failures;
        page->checkpoint.has_failures = walk->has_failures;
        /* The page that a walk starts from has listed nothing. A failure here stops the run. */
        bool is_saved G_GNUC_UNUSED =
            page->listed.marker.len && import_run_save(walk->order->link->run, walk->order->pass,
                                                       &page->checkpoint, &page->findings);
        page_free(page);
    }
}

static bool list_all(struct walk *walk, struct findings *findings, struct error *err) {
    for (bool has_more = true; has_more; retire(walk, WALK_PAGES_MAX - 1)) {
        struct page *before = g_queue_peek_tail(&walk->pages);
        struct page *page = page_new(walk);
        if (!list_page(page, before, err)) {
            page_free(page);
            return false;
        }
        has_more = page->listed.marker.len;
        findings_move(&page->findings, findings);
        set_checkpoint(page, before);
        g_queue_push_tail(&walk->pages, page);
        submit_page(page, before);
        try_tags(page);
    }
    return true;
}

bool walk_bucket(const struct walk_order *order, struct findings *findings) {
    AUTO_ARENA arena = {0};
    struct import_note note = {.bucket = slice_of(order->bucket->name)};
    struct slice ledger = key_of(&arena, FAMILY_IMPORTED,
                                 scope_bucket(&arena, note.bucket, order->bucket->generation));
    struct walk walk = {order, key_after(&arena, ledger),
                        .ledger_end = key_prefix_end(&arena, ledger)};
    g_mutex_init(&walk.lock);
    g_cond_init(&walk.progress);
    struct page *start = page_new(&walk);
    start->checkpoint = order->resumed ? *order->resumed
                                       : (struct import_checkpoint){.position = walk.ledger_begin};
    start->has_ceiling = true;
    walk.has_failures = start->checkpoint.has_failures;
    g_queue_push_tail(&walk.pages, start);
    struct error err;
    bool is_whole = list_all(&walk, findings, &err);
    retire(&walk, 1);
    struct page *last = g_queue_pop_head(&walk.pages);
    is_done(last, true);
    if (is_whole && order->link->run->job.record.deletes && !last->deletes &&
        last->findings.tally.gone)
        findings_note(findings, NOTE_REMARK, note,
                      "The source lists nothing at all in it, so --delete has removed nothing.");
    findings_move(findings, &last->findings);
    findings->has_failures = findings->has_failures || walk.has_failures;
    if (!is_whole)
        findings_note(findings, NOTE_PROBLEM, note,
                      "Its listing breaks off, so not all of it has come. %s", error_message(&err));
    page_free(last);
    g_cond_clear(&walk.progress);
    g_mutex_clear(&walk.lock);
    return is_whole;
}
