#include "src/import/version/reconcile.h"

#include "s3api/core/request.h"
#include "src/base/log.h"
#include "src/import/version/amend.h"
#include "src/import/version/copy.h"
#include "src/import/version/gone.h"

enum {
    NEWEST_VERSIONS = 100,
    CHANGE_TRIES = 3,
};

static const struct {
    enum ledger_flag flag;
    enum note_kind kind;
    const char *reason;
} flag_notes[] = {
    {LEDGER_LOST_ID, NOTE_PROBLEM,
     "It came with another version id, since Talus cannot keep this one."},
    {LEDGER_LOST_ETAG, NOTE_PROBLEM,
     "It came with its MD5 as its ETag, since Talus cannot keep the source's."},
    {LEDGER_LOST_CHECKSUM, NOTE_PROBLEM,
     "It came without its checksum, which could not be reproduced."},
    {LEDGER_LOST_PARTS, NOTE_PROBLEM,
     "It came in other parts, since the source does not tell their sizes."},
    {LEDGER_LOST_ORDER, NOTE_PROBLEM, "It came, but may lie below an older version."},
    {LEDGER_LOST_METADATA, NOTE_PROBLEM,
     "It came without some metadata, which the source cannot send as headers."},
    {LEDGER_LOST_CLASS, NOTE_REMARK,
     "It came as STANDARD, since its storage class is none of S3's."},
    {LEDGER_READ_TWICE, NOTE_REMARK,
     "Its ETag is no digest of its bytes, so it was verified by a second read."},
    {LEDGER_BELOW_OWN, NOTE_REMARK,
     "It was placed below a version that was written to Talus itself."},
};

struct visit {
    struct import_link *link;
    const struct import_bucket *bucket;
    const struct source_entry *entry;
    bool is_fresh;
    uint64_t ceiling; /* Becomes the next version's. */
    /* The result. */
    bool is_here;
    bool was_known;
    bool has_vanished;
    uint64_t flags;
};

static bool look(const struct visit *visit, struct arena *arena, struct bucket *bucket,
                 struct standing *out, struct error *err) {
    const struct import_run *run = visit->link->run;
    if (!check_key(visit->entry->key, err))
        return false;
    if (!slice_is_utf8(visit->entry->key))
        return error_explain(err, ERR_INVALID_URI, "Its key is not UTF-8.");
    g_autoptr(snapshot_t) snapshot = cluster_peek(run->objects->cluster);
    return bucket_find(snapshot, slice_of(visit->bucket->name), arena, bucket, err) &&
           (bucket->record.generation == visit->bucket->generation ||
            error_code(err, ERR_NO_SUCH_BUCKET)) &&
           ledger_judge(run, snapshot, bucket, visit->entry, arena, out, err);
}

static void note_here(struct visit *visit, uint64_t sequence, uint64_t flags) {
    visit->is_here = true;
    visit->ceiling = sequence;
    visit->flags = flags;
}

static bool try_settle(struct visit *visit, struct error *err) {
    AUTO_ARENA arena = {0};
    struct version_copy copy = {.link = visit->link,
                                .source = {slice_of(visit->bucket->name),
                                           visit->bucket->is_versioned, visit->entry,
                                           visit->bucket->has_lock},
                                .ceiling = visit->ceiling,
                                .is_fresh = visit->is_fresh};
    struct standing standing;
    if (!look(visit, &arena, &copy.bucket, &standing, err))
        return false;
    if (standing.verdict == VERSION_IMPORTED) {
        visit->was_known = true;
        note_here(visit, standing.row.record.sequence, standing.row.record.flags);
        return amend_version(visit->link, visit->bucket, visit->entry, &standing.row, err);
    }
    if (standing.verdict == VERSION_FOUND) {
        if (!ledger_note_found(visit->link->run, visit->bucket, visit->entry, err))
            return false;
        note_here(visit, standing.same.manifest.version.sequence, 0);
        return true;
    }
    if (!copy_version(&copy, err))
        return false;
    note_here(visit, copy.record.sequence, copy.record.flags);
    return true;
}

static bool settle(struct visit *visit, struct error *err) {
    for (struct import_retry retry = {0}; !try_settle(visit, err);) {
        if (import_retry(visit->link, &retry, err))
            continue;
        /* This keeps a place free for it, for a later pass. */
        if (!visit->is_here && visit->ceiling != NO_CEILING && visit->ceiling > 1)
            visit->ceiling--;
        return false;
    }
    return true;
}

/* Leaves only the key's own entries in *out. *is_whole says whether they are all that it has. */
static bool list_key(struct import_link *link, const struct import_bucket *bucket, struct slice key,
                     struct arena *arena, struct source_page *out, bool *is_whole,
                     struct error *err) {
    struct source_query query = {slice_of(bucket->name), bucket->is_versioned, key,
                                 .limit = bucket->is_versioned ? NEWEST_VERSIONS : 1,
                                 .wants_labels = true};
    for (struct import_retry retry = {0}; !source_list(&link->remote, &query, arena, out, err);)
        if (!import_retry(link, &retry, err))
            return false;
    size_t count = 0;
    for (size_t i = 0; i < out->count; i++)
        if (slice_equal(out->entries[i].key, key))
            out->entries[count++] = out->entries[i];
    *is_whole = !out->marker.len || count < out->count || (count && !bucket->is_versioned);
    out->count = count;
    return true;
}

/* The newer versions come too, since they decide its place. If one of them fails, the next pass
 * meets it. */
static bool settle_afresh(struct visit *visit, struct error *err) {
    AUTO_ARENA arena = {0};
    const struct error change = *err;
    const struct source_entry *stale = visit->entry;
    struct source_page page;
    bool is_whole;
    if (!list_key(visit->link, visit->bucket, stale->key, &arena, &page, &is_whole, err))
        return false;
    uint64_t ceiling = NO_CEILING;
    for (size_t i = 0; i < page.count; i++) {
        struct visit fresh = {visit->link, visit->bucket, &page.entries[i], true,
                              .ceiling = ceiling};
        bool is_settled = settle(&fresh, err);
        ceiling = fresh.ceiling;
        if (!slice_equal(fresh.entry->version_id, stale->version_id))
            continue;
        /* A null version may have moved to the top, and so says nothing of the next ones' places.
         */
        fresh.ceiling = MIN(fresh.ceiling, visit->ceiling);
        *visit = fresh;
        visit->entry = stale;
        return is_settled;
    }
    visit->has_vanished = is_whole;
    *err = change;
    return is_whole;
}

static void report(const struct visit *visit, const struct error *failure,
                   struct findings *findings) {
    const struct source_entry *entry = visit->entry;
    struct import_note note = {slice_of(visit->bucket->name), entry->key,
                               .version_id =
                                   visit->bucket->is_versioned ? entry->version_id : NO_SLICE};
    findings_count(findings, (struct import_tally){1, .bytes = entry->size});
    if (failure && error_status(failure) == 500)
        log_error("the import from '%s' cannot store a version in %s: %s",
                  visit->link->run->job.name.ptr, visit->bucket->name, failure->cause);
    /* Labels that have not come may be a hold, but those that Talus has changed are its own. */
    if (failure && (!visit->is_here || failure->code != ERR_PRECONDITION))
        findings->has_failures = true;
    bool lacks_newest = visit->bucket->is_versioned && entry->is_latest && !visit->is_here;
    if (failure)
        findings_note(
            findings, NOTE_PROBLEM, note, "%s%s", error_message(failure),
            lacks_newest
                ? " It is the key's newest version, so an older one may be current in Talus."
                : "");
    if (visit->has_vanished)
        findings_note(findings, NOTE_REMARK, note,
                      "The source deleted it before it could be read.");
    for (size_t i = 0; i < G_N_ELEMENTS(flag_notes); i++)
        if (visit->flags & flag_notes[i].flag)
            findings_note(findings, flag_notes[i].kind, note, "%s", flag_notes[i].reason);
}

uint64_t reconcile_listed(struct import_link *link, const struct import_bucket *bucket,
                          const struct source_entry *entries, size_t count, uint64_t ceiling,
                          struct findings *findings) {
    struct import_run *run = link->run;
    GBytes *held = import_lock_key(run, bucket, entries[0].key);
    for (size_t i = 0; i < count && !run->stop; i++) {
        /* SeaweedFS lists the null version last, whenever it was written. */
        if (entries[i].is_latest && entries[i].modified_ms > entries[0].modified_ms)
            ceiling = NO_CEILING;
        struct visit visit = {link, bucket, &entries[i], .ceiling = ceiling};
        struct error err;
        bool is_settled = settle(&visit, &err);
        for (int tries = 0; !is_settled && err.code == ERR_SOURCE_CHANGED && tries < CHANGE_TRIES;
             tries++)
            is_settled = settle_afresh(&visit, &err);
        report(&visit, is_settled ? NULL : &err, findings);
        ceiling = visit.ceiling;
        run->versions++;
        run->bytes += entries[i].size;
    }
    import_unlock_key(run, held);
    return ceiling;
}

static bool delete_gone(struct import_link *link, const struct import_bucket *bucket,
                        struct slice key, const struct source_page *page, struct arena *arena) {
    struct slice scope =
        scope_object(arena, scope_bucket(arena, slice_of(bucket->name), bucket->generation), key);
    struct slice begin = key_of(arena, FAMILY_IMPORTED, scope);
    AUTO_FINDINGS findings;
    findings_init(&findings);
    gone_find(link, &(struct gone_search){bucket, page, begin, key_prefix_end(arena, begin), true},
              &findings);
    return !findings.tally.notes[NOTE_PROBLEM];
}

static bool settle_newest(struct import_link *link, const struct import_bucket *bucket,
                          struct slice key) {
    AUTO_ARENA arena = {0};
    struct source_page page;
    struct error err;
    bool is_whole;
    if (!list_key(link, bucket, key, &arena, &page, &is_whole, &err))
        return false;
    struct visit visit = {.ceiling = NO_CEILING};
    bool is_done = true;
    for (size_t i = 0; i < page.count && !link->run->stop; i++) {
        visit = (struct visit){link, bucket, &page.entries[i], true, .ceiling = visit.ceiling};
        /* A change that overtakes this one has an event of its own. */
        is_done &= settle(&visit, &err) || err.code == ERR_SOURCE_CHANGED;
    }
    if (!is_whole)
        return is_done && visit.was_known;
    return (!link->run->job.record.deletes || delete_gone(link, bucket, key, &page, &arena)) &&
           is_done;
}

bool reconcile_changed(struct import_link *link, const struct import_bucket *bucket,
                       struct slice key) {
    GBytes *held = import_lock_key(link->run, bucket, key);
    bool is_done = settle_newest(link, bucket, key);
    import_unlock_key(link->run, held);
    return is_done;
}
