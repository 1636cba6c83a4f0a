#include "src/import/setting_merge.h"

#include "raft/state/rows.h"
#include "src/iam/users/bucket_policy.h"
#include "src/object/bucket_settings.h"
#include "src/object/crypto/master_key.h"

static const enum document_kind documents[SETTING_KINDS] = {
    [SETTING_POLICY] = DOCUMENT_POLICY,   [SETTING_CORS] = DOCUMENT_CORS,
    [SETTING_TAGS] = DOCUMENT_TAGS,       [SETTING_LIFECYCLE] = DOCUMENT_LIFECYCLE,
    [SETTING_WEBSITE] = DOCUMENT_WEBSITE,
};

static bool is_document(enum setting_kind kind) {
    return kind >= SETTING_POLICY && kind != SETTING_QUOTA;
}

bool setting_read_mark(struct snapshot *snapshot, const struct bucket *bucket,
                       struct ledger_bucket *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    *out = (struct ledger_bucket){0};
    return row_get(snapshot, key_of(&arena, FAMILY_IMPORTED, bucket->scope), &arena, &row, err) &&
           (!row.value.ptr || ledger_bucket_decode(row.value, out, err));
}

/* Returns 0 for a setting that is not set. */
static uint64_t hash_setting(enum setting_kind kind, const struct bucket_record *record,
                             struct slice document) {
    const struct default_retention *retention = &record->retention;
    switch (kind) {
    case SETTING_VERSIONING:
        return record->versioning;
    case SETTING_LOCK:
        return retention->years << 32 | retention->days << 8 | (uint64_t)retention->mode << 1 |
               record->has_lock;
    case SETTING_ENCRYPTION:
        return record->encryption;
    case SETTING_PUBLIC_BLOCK:
        return record->public_block & ~(unsigned)PUBLIC_BLOCK_IS_SET;
    case SETTING_QUOTA:
        return record->quota_bytes;
    default:
        return import_hash(document);
    }
}

struct plan {
    struct ledger_bucket mark; /* As it is to be stored. */
    bool writes;
    struct slice document;
};

static bool make_plan(struct setting_merge *merge, struct snapshot *snapshot,
                      const struct bucket *bucket, struct arena *arena, struct plan *out,
                      struct error *err) {
    enum setting_kind kind = merge->kind;
    struct slice document = NO_SLICE;
    *out = (struct plan){.document = merge->source->document};
    if (!setting_read_mark(snapshot, bucket, &out->mark, err) ||
        (is_document(kind) &&
         !bucket_read_document(snapshot, bucket, documents[kind], arena, &document, err)))
        return false;
    uint64_t present = hash_setting(kind, &bucket->record, document);
    uint64_t wanted = hash_setting(kind, &merge->source->record, merge->source->document);
    uint64_t *last = &out->mark.settings[kind];
    bool is_ours = out->mark.origin == merge->run->origin;
    if (is_ours ? wanted == *last : wanted == present) {
        merge->outcome = MERGE_SETTLED;
    } else if (!is_ours || (present != *last && present != wanted)) {
        merge->outcome = wanted ? MERGE_CONFLICT : MERGE_ONLY_IN_TALUS;
    } else if (merge->only_removes && wanted && present != wanted) {
        merge->outcome = MERGE_WITHHELD;
        out->writes = present != 0;
        out->document = NO_SLICE;
        *last = 0;
    } else {
        merge->outcome = MERGE_DUE;
        out->writes = true;
        *last = wanted;
    }
    return true;
}

static bool set_policy(struct decision *decision, struct bucket *bucket, struct slice text,
                       struct error *err) {
    const struct policy *policy;
    if (!policy_parse(text, bucket->name, decision->arena, &policy, err))
        return false;
    if (policy->is_public && bucket->record.public_block & BLOCK_PUBLIC_POLICY)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "It is public, and the bucket has BlockPublicPolicy.");
    return bucket_set_policy(decision, bucket, text, policy, err);
}

static bool set_field(enum setting_kind kind, const struct bucket_record *source,
                      struct bucket_record *record, struct error *err) {
    if ((kind == SETTING_VERSIONING && !source->versioning) ||
        (kind == SETTING_LOCK && !source->has_lock))
        return error_explain(err, ERR_BUCKET_STATE,
                             "The source no longer has it, and it cannot be turned off.");
    if (kind == SETTING_VERSIONING)
        record->versioning = source->versioning;
    if (kind == SETTING_LOCK) {
        record->has_lock = true;
        record->retention = source->retention;
    }
    if (kind == SETTING_ENCRYPTION)
        record->encryption = source->encryption;
    if (kind == SETTING_PUBLIC_BLOCK)
        record->public_block = source->public_block;
    return !record->has_lock || record->versioning == VERSIONING_ENABLED ||
           error_explain(err, ERR_BUCKET_STATE, "Object lock needs versioning to be enabled.");
}

static bool apply(struct decision *decision, struct bucket *bucket, void *context,
                  struct error *err) {
    struct setting_merge *merge = context;
    struct arena *arena = decision->arena;
    struct plan plan;
    if (!make_plan(merge, decision->snapshot, bucket, arena, &plan, err))
        return false;
    if (!plan.writes)
        return true;
    txn_set(decision->txn, key_of(arena, FAMILY_IMPORTED, bucket->scope),
            ledger_bucket_encode(arena, &plan.mark));
    /* The import has created the bucket, so none of its uploads is uncounted. See tally.h. */
    if (merge->kind == SETTING_QUOTA) {
        bucket->record.quota_bytes = plan.mark.settings[SETTING_QUOTA];
        return true;
    }
    if (!is_document(merge->kind))
        return set_field(merge->kind, &merge->source->record, &bucket->record, err);
    if (merge->kind == SETTING_POLICY && plan.document.len)
        return set_policy(decision, bucket, plan.document, err);
    bucket_set_document(decision, bucket, documents[merge->kind],
                        plan.document.len ? plan.document : NO_SLICE);
    return true;
}

/* A default that the node cannot apply would make every later write fail. */
static bool require_cipher(const struct setting_merge *merge, struct error *err) {
    const struct objects *objects = merge->run->objects;
    AUTO_CIPHER trial = {0};
    return !merge->source->record.encryption ||
           cipher_create_checked(objects, NULL, &(struct keyring){.vault = objects->vault},
                                 ENCRYPTION_MASTER, &trial, err);
}

/* The plan is made before the edit too, since an edit always writes, and most passes change
 * nothing. */
bool setting_merge(struct setting_merge *merge, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(merge->run->objects->cluster);
    struct bucket bucket;
    struct plan plan;
    if (!bucket_find(snapshot, slice_of(merge->bucket->name), &arena, &bucket, err) ||
        !make_plan(merge, snapshot, &bucket, &arena, &plan, err))
        return false;
    return !plan.writes || (require_cipher(merge, err) &&
                            bucket_edit(merge->run->objects, &bucket, apply, merge, err));
}
