#include "src/import/version/gone.h"

#include "raft/state/rows.h"
#include "src/import/source/version.h"
#include "src/object/version/update.h"

enum {
    BATCH_ROWS = 1000
};

struct suspect {
    const struct import_run *run;
    const struct import_bucket *bucket;
    struct ledger_row row;
    struct source_entry entry; /* Only its key and its version id. */
    struct version_id id;
    bool is_in_talus;
    bool is_kept; /* The result. */
};

static GTree *index_listed(const struct gone_search *search, struct arena *arena) {
    GTree *listed = g_tree_new(slice_compare_at);
    struct slice scope =
        scope_bucket(arena, slice_of(search->bucket->name), search->bucket->generation);
    struct slice *keys = arena_new(arena, struct slice, search->listed->count);
    for (size_t i = 0; i < search->listed->count; i++) {
        const struct source_entry *entry = &search->listed->entries[i];
        struct version_id id;
        ledger_version_id(entry->version_id, &id);
        keys[i] = ledger_key(arena, scope, entry->key, entry->modified_ms,
                             slice_of(version_id_text(id).text));
        g_tree_insert(listed, &keys[i], &keys[i]);
    }
    return listed;
}

static bool read_suspect(struct snapshot *snapshot, const struct bucket *bucket,
                         struct slice row_key, struct arena *arena, struct suspect *out,
                         struct error *err) {
    struct slice id;
    struct head version;
    if (!ledger_read(snapshot, row_key, arena, &out->row, err) ||
        !ledger_key_parse(arena, row_key, &out->entry.key, &id, err))
        return false;
    out->entry.version_id = out->row.record.source_id.len ? out->row.record.source_id : id;
    ledger_version_id(id, &out->id);
    if (!head_find_original(snapshot, bucket, out->entry.key, &out->id, arena, &version, err))
        return false;
    out->is_in_talus = ledger_wrote(&out->row, &version);
    return true;
}

/* Appends the next rows that are not listed, and moves `position` behind them. No snapshot is held
 * while the source is asked. */
static bool gather(const struct import_run *run, const struct gone_search *search, GTree *listed,
                   GString *position, struct arena *arena, GArray *out, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(run->objects->cluster);
    struct bucket bucket;
    if (!bucket_find(snapshot, slice_of(search->bucket->name), arena, &bucket, err))
        return false;
    g_autoptr(scan_t) scan =
        scan_open(snapshot, arena_copy(arena, slice_of_string(position)), search->end);
    struct row row;
    for (struct slice key; out->len < BATCH_ROWS && row_next(scan, &key, &row);) {
        struct suspect suspect = {run, .bucket = search->bucket};
        if (g_tree_lookup(listed, &key))
            continue;
        if (!read_suspect(snapshot, &bucket, arena_copy(arena, key), arena, &suspect, err))
            return false;
        g_array_append_val(out, suspect);
        g_string_truncate(position, 0);
        slice_append(position, key_after(arena, key));
    }
    return scan_status(scan, err);
}

static bool check_removal(struct decision *decision, const struct bucket *bucket G_GNUC_UNUSED,
                          const struct head *version, void *context, struct error *err) {
    const struct suspect *suspect = context;
    struct row row;
    if (!decision_read(decision, suspect->row.key, &row, err))
        return false;
    if (row.versionstamp != suspect->row.versionstamp ||
        !ledger_owns(suspect->run, &suspect->row, version))
        return error_code(err, ERR_PRECONDITION);
    txn_delete(decision->txn, suspect->row.key);
    import_add_totals(suspect->run, decision, (struct counters){{[TOTAL_REMOVED] = 1}});
    return true;
}

/* A version that neither side has any more needs no row. */
static bool decide_note_gone(struct decision *decision, void *context, struct error *err) {
    const struct suspect *suspect = context;
    struct bucket bucket;
    struct row row;
    if (!bucket_require(decision, slice_of(suspect->bucket->name), suspect->bucket->generation,
                        &bucket, err) ||
        !decision_read(decision, suspect->row.key, &row, err))
        return false;
    if (row.versionstamp != suspect->row.versionstamp)
        return true;
    struct ledger_row marked = suspect->row;
    marked.record.flags |= LEDGER_GONE;
    if (suspect->is_in_talus)
        ledger_write(decision, &marked);
    else
        txn_delete(decision->txn, marked.key);
    return true;
}

static bool examine(struct import_link *link, bool deletes, struct suspect *suspect,
                    struct error *err) {
    const struct import_bucket *bucket = suspect->bucket;
    struct source_version source = {slice_of(bucket->name), bucket->is_versioned,
                                    .entry = &suspect->entry};
    bool is_gone = suspect->row.record.flags & LEDGER_GONE;
    suspect->is_kept = is_gone && suspect->is_in_talus;
    if (suspect->is_kept && !deletes)
        return true;
    if (!source_confirm_gone(&link->remote, &source, &is_gone, err))
        return false;
    suspect->is_kept = is_gone && suspect->is_in_talus;
    if (!suspect->is_kept || !deletes)
        return !is_gone ||
               cluster_transact(link->run->objects->cluster, decide_note_gone, suspect, err);
    struct object_deletion deletion = {
        .objects = link->run->objects,
        .name = {source.bucket, suspect->entry.key, bucket->generation, &suspect->id},
        .check = check_removal,
        .context = suspect};
    suspect->is_kept = !object_delete(&deletion, err);
    return !suspect->is_kept || err->code == ERR_PRECONDITION || err->code == ERR_ACCESS_DENIED;
}

/* Maps each listed key to the entry of its newest version. */
static GTree *index_newest(const struct gone_search *search) {
    GTree *newest = g_tree_new(slice_compare_at);
    for (size_t i = 0; i < search->listed->count; i++) {
        struct source_entry *entry = &search->listed->entries[i];
        if (entry->is_latest && search->bucket->is_versioned)
            g_tree_insert(newest, &entry->key, entry);
    }
    return newest;
}

/* Deleting a key's latest version is how a write or a delete is undone. If that version stays,
 * Talus serves something else than the source. A `newest` that has yet to come will go above it. */
static bool note_if_hiding(const struct suspect *suspect, const struct source_entry *newest,
                           struct findings *findings, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(suspect->run->objects->cluster);
    struct import_note note = {slice_of(suspect->bucket->name), newest->key,
                               .version_id = suspect->entry.version_id};
    struct bucket bucket;
    struct head latest;
    struct standing standing;
    struct error conflict; /* The key's own task reports it. */
    if (!bucket_find(snapshot, note.bucket, &arena, &bucket, err) ||
        !head_find_version(snapshot, &bucket, newest->key, NULL, &arena, &latest, err))
        return false;
    if (version_id_equal(&latest.manifest.version, &suspect->id) &&
        !(newest->is_marker && head_is_marker(&latest)) &&
        ledger_judge(suspect->run, snapshot, &bucket, newest, &arena, &standing, &conflict) &&
        standing.verdict == VERSION_IMPORTED &&
        standing.row.record.sequence < latest.manifest.version.sequence) {
        findings->has_failures = true;
        findings_note(findings, NOTE_PROBLEM, note,
                      "The source has deleted it, and in Talus it hides the source's current "
                      "version. Delete it in Talus, or run with --delete.");
    }
    return true;
}

static bool examine_all(struct import_link *link, bool deletes, GArray *suspects, GTree *newest,
                        struct findings *findings, struct error *err) {
    for (size_t i = 0; i < suspects->len; i++) {
        struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
        if (suspect->row.record.origin != link->run->origin)
            continue;
        for (struct import_retry retry = {0}; !examine(link, deletes, suspect, err);)
            if (!import_retry(link, &retry, err))
                return false;
        findings_count(findings, (struct import_tally){.gone = suspect->is_kept});
        const struct source_entry *entry = g_tree_lookup(newest, &suspect->entry.key);
        if (suspect->is_kept && entry && !note_if_hiding(suspect, entry, findings, err))
            return false;
    }
    return true;
}

void gone_find(struct import_link *link, const struct gone_search *search,
               struct findings *findings) {
    AUTO_ARENA arena = {0};
    g_autoptr(GTree) listed = index_listed(search, &arena);
    g_autoptr(GTree) newest = index_newest(search);
    g_autoptr(GString) position = g_string_new(NULL);
    slice_append(position, search->begin);
    for (bool has_more = slice_compare(search->begin, search->end) < 0;
         has_more && !link->run->stop;) {
        AUTO_ARENA batch = {0};
        g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(struct suspect));
        struct error err;
        if (!gather(link->run, search, listed, position, &batch, suspects, &err) ||
            !examine_all(link, search->deletes, suspects, newest, findings, &err)) {
            findings_note(findings, NOTE_PROBLEM,
                          (struct import_note){.bucket = slice_of(search->bucket->name)},
                          "The search for what the source has deleted has failed. %s",
                          error_message(&err));
            return;
        }
        has_more = suspects->len == BATCH_ROWS;
    }
}
