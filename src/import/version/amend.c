#include "src/import/version/amend.h"

#include "src/import/source/version.h"
#include "src/object/version/object_lock.h"
#include "src/object/version/update.h"

struct amendment {
    const struct import_run *run;
    struct slice row_key;
    const struct attributes *wanted;
};

static bool set_labels(struct decision *decision, const struct bucket *bucket,
                       const struct manifest *version, struct attributes *attributes, void *context,
                       struct error *err) {
    const struct amendment *amendment = context;
    const struct attributes *wanted = amendment->wanted;
    struct ledger_row row;
    if (!ledger_read(decision->snapshot, amendment->row_key, decision->arena, &row, err))
        return false;
    if (!ledger_wrote(&row, &(struct head){.versionstamp = row.versionstamp, .manifest = *version}))
        return error_code(err, ERR_NO_SUCH_VERSION);
    uint64_t present = ledger_hash_labels(attributes->tags, &attributes->lock);
    uint64_t labels = ledger_hash_labels(wanted->tags, &wanted->lock);
    if (present != row.record.labels && present != labels)
        return error_explain(
            err, ERR_PRECONDITION,
            "Both the source and Talus have changed its tags or its lock. Talus's stay.");
    if ((wanted->lock.mode || wanted->lock.hold == HOLD_ON) && !bucket->record.has_lock)
        return error_explain(
            err, ERR_BUCKET_STATE,
            "The source has locked it, and the bucket in Talus has no object lock.");
    if (!lock_require_change(&attributes->lock, &wanted->lock,
                             objects_now_ms(amendment->run->objects), true, err))
        return false;
    attributes->tags = wanted->tags;
    attributes->lock = wanted->lock;
    row.record.labels = labels;
    ledger_write(decision, &row);
    import_add_totals(amendment->run, decision, (struct counters){{[TOTAL_AMENDED] = 1}});
    return true;
}

/* Where the listing shows no labels, each version costs a request. That is spent only on locks, and
 * not again and again while following. */
static bool may_have_changed(const struct import_run *run, const struct import_bucket *bucket,
                             const struct source_entry *entry, const struct ledger_record *record) {
    if (entry->is_marker || record->flags & LEDGER_FOUND || record->origin != run->origin)
        return false;
    if (entry->has_labels)
        return ledger_hash_labels(entry->tags, &entry->lock) != record->labels;
    return bucket->has_lock && !run->job.record.follows;
}

bool amend_version(struct import_link *link, const struct import_bucket *bucket,
                   const struct source_entry *entry, const struct ledger_row *row,
                   struct error *err) {
    if (!may_have_changed(link->run, bucket, entry, &row->record))
        return true;
    AUTO_ARENA arena = {0};
    struct source_version source = {slice_of(bucket->name), bucket->is_versioned, entry,
                                    bucket->has_lock};
    struct source_description description;
    if (!source_head(&link->remote, &source, &arena, &description, err) ||
        !source_complete(&link->remote, &source, &arena, &description, err))
        return false;
    const struct attributes *wanted = &description.attributes;
    if (ledger_hash_labels(wanted->tags, &wanted->lock) == row->record.labels)
        return true;
    struct version_id id;
    struct version_id amended;
    ledger_version_id(entry->version_id, &id);
    struct object_name name = {source.bucket, entry->key, bucket->generation, &id};
    /* A version that Talus has deleted or overwritten has nothing left to amend. */
    return object_amend(link->run->objects, name, NO_CAUSE, set_labels,
                        &(struct amendment){link->run, row->key, wanted}, &amended, err) ||
           err->code == ERR_NO_SUCH_VERSION || err->code == ERR_METHOD_NOT_ALLOWED;
}
