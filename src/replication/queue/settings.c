#include "src/replication/queue/settings.h"

#include "raft/membership/upgrade.h"
#include "raft/state/rows.h"
#include "src/base/random.h"
#include "src/object/audited.h"
#include "src/object/bucket_settings.h"
#include "src/remote/remote.h"
#include "src/replication/queue/allowance.h"

static struct slice state_key(struct arena *arena, const struct bucket *bucket) {
    return replication_key(arena, bucket->scope, REPLICATION_STATE);
}

bool replication_read_rules(struct snapshot *snapshot, const struct bucket *bucket,
                            struct arena *arena, struct replication_rules *out, struct error *err) {
    struct slice document;
    return bucket_read_document(snapshot, bucket, DOCUMENT_REPLICATION, arena, &document, err) &&
           replication_rules_decode(document, arena, out, err);
}

bool replication_read(struct snapshot *snapshot, struct slice name, struct arena *arena,
                      struct replicated_bucket *out, struct error *err) {
    struct row row;
    return bucket_find(snapshot, name, arena, &out->bucket, err) &&
           replication_read_rules(snapshot, &out->bucket, arena, &out->rules, err) &&
           (out->rules.count || error_code(err, ERR_NO_REPLICATION)) &&
           row_get(snapshot, state_key(arena, &out->bucket), arena, &row, err) &&
           replication_state_decode(row.value, &out->state, err);
}

bool replication_require(struct decision *decision, struct slice name,
                         struct replicated_bucket *out, struct error *err) {
    return bucket_require(decision, name, 0, &out->bucket, err) &&
           decision_read(decision, state_key(decision->arena, &out->bucket), &(struct row){0},
                         err) &&
           replication_read(decision->snapshot, name, decision->arena, out, err);
}

void replication_store_state(struct decision *decision, const struct replicated_bucket *source) {
    txn_set(decision->txn, state_key(decision->arena, &source->bucket),
            replication_state_encode(decision->arena, &source->state));
}

/* The row is written again, so that a removal of the remote which has not seen these rules fails
 * its check. Only root is told that a remote does not exist. */
static bool hold_remote(struct decision *decision, struct replication_rules *rules,
                        struct error *err) {
    struct slice key = remote_key(decision->arena, rules->remote);
    struct row row;
    struct remote_record remote = {0};
    if (!decision_read(decision, key, &row, err) ||
        (row.value.ptr && !remote_record_decode(row.value, &remote, err)))
        return false;
    rules->remote_serial = remote.serial;
    if (row.value.ptr)
        txn_set(decision->txn, key, row.value);
    return row.value.ptr || !rules->is_by_root ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "The role names no remote. Add one with: talus admin remote add %.*s",
                         SLICE_ARGS(rules->remote));
}

/* A destination that the old rules had too keeps its id and its identity, so that nothing is sent
 * to it again. Returns the identities that remain. */
static struct slice inherit_destinations(struct replication_rules *rules,
                                         const struct replicated_bucket *old, struct arena *arena) {
    GString *identities = g_string_new(NULL);
    size_t old_count =
        old->rules.remote_serial == rules->remote_serial ? old->rules.destination_count : 0;
    for (size_t i = 0; i < rules->destination_count; i++) {
        struct destination *destination = &rules->destinations[i];
        struct slice identity = pair_list_find(old->state.identities, destination->bucket);
        destination->id = random_id();
        for (size_t j = 0; j < old_count; j++)
            if (slice_equal(old->rules.destinations[j].bucket, destination->bucket))
                destination->id = old->rules.destinations[j].id;
        if (old_count && identity.ptr)
            pair_list_add(identities, destination->bucket, identity);
    }
    return arena_take(arena, identities);
}

struct new_rules {
    struct replication_rules *rules;
    uint64_t now_ms;
};

static bool set_rules(struct decision *decision, struct bucket *bucket, void *context,
                      struct error *err) {
    const struct new_rules *wanted = context;
    struct replication_rules *rules = wanted->rules;
    if (bucket->record.versioning != VERSIONING_ENABLED)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "Replication needs versioning to be enabled first.");
    struct replicated_bucket source = {0};
    if ((!replication_require(decision, bucket->name, &source, err) &&
         err->code != ERR_NO_REPLICATION) ||
        !hold_remote(decision, rules, err))
        return false;
    for (size_t i = 0; i < rules->destination_count; i++)
        if (!allowance_require(decision->snapshot, bucket, rules, i, err))
            return false;

    struct slice identities = inherit_destinations(rules, &source, decision->arena);
    struct slice document = replication_rules_encode(decision->arena, rules);
    if (document.len > REPLICATION_RULES_BYTES_MAX)
        return error_explain(err, ERR_INVALID_REQUEST, "The rules take more than %d KiB.",
                             (int)(REPLICATION_RULES_BYTES_MAX / KIB));
    source.state = (struct replication_state){rules->remote_serial, wanted->now_ms,
                                              .is_backfilling = true, .identities = identities};
    replication_store_state(decision, &source);
    bucket_set_document(decision, bucket, DOCUMENT_REPLICATION, document);
    return true;
}

bool replication_put(const struct objects *objects, const struct bucket *bucket,
                     struct replication_rules *rules, struct error *err) {
    return upgrade_require(objects->cluster, FORMAT_2, "Replication", err) &&
           bucket_edit(objects, bucket, set_rules,
                       &(struct new_rules){rules, objects_date_ms(objects)}, err);
}

static bool delete_rules(struct decision *decision, struct bucket *bucket,
                         void *context G_GNUC_UNUSED, struct error *err G_GNUC_UNUSED) {
    bucket_set_document(decision, bucket, DOCUMENT_REPLICATION, NO_SLICE);
    txn_delete(decision->txn, state_key(decision->arena, bucket));
    return true;
}

bool replication_delete(const struct objects *objects, const struct bucket *bucket,
                        struct error *err) {
    return !(bucket->record.documents & 1U << DOCUMENT_REPLICATION) ||
           bucket_edit(objects, bucket, delete_rules, NULL, err);
}

struct retry {
    struct slice name;
    uint64_t now_ms;
};

static bool decide_retry(struct decision *decision, void *context, struct error *err) {
    const struct retry *retry = context;
    struct replicated_bucket source;
    if (!replication_require(decision, retry->name, &source, err))
        return false;
    source.state.retry_ms = retry->now_ms;
    replication_store_state(decision, &source);
    return true;
}

bool replication_retry(const struct objects *objects, struct slice name, struct error *err) {
    return audited_transact(objects, decide_retry, &(struct retry){name, objects_date_ms(objects)},
                            err);
}
