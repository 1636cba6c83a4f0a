#include "src/replication/queue/settlement.h"

#include "src/replication/queue/settings.h"

enum {
    SUCCESSOR_STEPS_MAX = 1000
};

bool settlement_find_successor(struct snapshot *snapshot, const struct task_name *name,
                               const struct replication_rules *rules, size_t destination,
                               struct arena *arena, struct head *out, struct error *err) {
    if (!head_find_version(snapshot, name->bucket, name->key, NULL, arena, out, err))
        return false;
    for (size_t step = 0;
         step < SUCCESSOR_STEPS_MAX && version_id_is_later(&out->manifest.version, &name->place) &&
         out->versionstamp != VERSIONSTAMP_ABSENT;
         step++) {
        /* A version that has not been sent yet may never be, so it hides none that has. */
        if (receipts_find(out->manifest.receipts, rules->destinations[destination].id)
                .destination &&
            replication_rule_for(rules, destination, name->key, &out->manifest))
            return true;
        if (!head_find_older(snapshot, out->scope, out->manifest.version, arena, out, err))
            return false;
    }
    *out = (struct head){0};
    return true;
}

/* The receipts of destinations that the rules no longer have are left out. */
static void replace_receipt(struct arena *arena, const struct replication_rules *rules,
                            const struct receipt *receipt, struct manifest *manifest) {
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < rules->destination_count; i++) {
        uint64_t id = rules->destinations[i].id;
        struct receipt kept =
            id == receipt->destination ? *receipt : receipts_find(manifest->receipts, id);
        if (kept.destination)
            receipts_add(list, &kept);
    }
    manifest->receipts = arena_take(arena, list);
}

static bool resend_successor(struct decision *decision, const struct settlement *settlement,
                             const struct replication_rules *rules, size_t destination,
                             struct error *err) {
    struct head later;
    if (!settlement_find_successor(decision->snapshot, settlement->name, rules, destination,
                                   decision->arena, &later, err))
        return false;
    if (later.versionstamp == VERSIONSTAMP_ABSENT)
        return true;
    struct receipt overtaken = {settlement->receipt.destination, .lock_digest = RECEIPT_OVERTAKEN};
    replace_receipt(decision->arena, rules, &overtaken, &later.manifest);
    txn_check(decision->txn, later.key, later.versionstamp);
    txn_set(decision->txn, later.key, manifest_encode(decision->arena, &later.manifest));
    struct task_name name = *settlement->name;
    name.place = later.manifest.version;
    return task_ensure(decision, &name, err);
}

static void amend_version(struct decision *decision, const struct settlement *settlement,
                          const struct replication_rules *rules, struct head *version) {
    struct arena *arena = decision->arena;
    const struct task_name *name = settlement->name;
    struct manifest *manifest = &version->manifest;
    bool adds_features = settlement->features.len && !manifest->features.len;
    if (!adds_features && !settlement->receipt.destination)
        return;
    if (adds_features)
        manifest->features = settlement->features;
    for (size_t i = 0; adds_features && i < features_count(manifest->features); i++)
        txn_set(
            decision->txn,
            hint_key(arena, name->bucket->scope, feature_at(manifest->features, i), name->place),
            hint_encode(arena, name->key));
    replace_receipt(arena, rules, &settlement->receipt, manifest);
    txn_set(decision->txn, version->key, manifest_encode(arena, manifest));
}

static bool decide_settle(struct decision *decision, void *context, struct error *err) {
    const struct settlement *settlement = context;
    const struct task_name *name = settlement->name;
    struct arena *arena = decision->arena;
    struct bucket bucket;
    struct replication_rules rules;
    struct head version;
    struct task_record task;
    if (!bucket_require(decision, name->bucket->name, name->bucket->record.generation, &bucket,
                        err) ||
        !replication_read_rules(decision->snapshot, &bucket, arena, &rules, err) ||
        !head_find_place(decision->snapshot, &bucket, name->key, name->place, arena, &version,
                         err) ||
        !task_require(decision, name, &task, err))
        return false;
    txn_check(decision->txn, version.key, version.versionstamp);
    bool exists = version.versionstamp != VERSIONSTAMP_ABSENT;
    if (exists)
        amend_version(decision, settlement, &rules, &version);

    bool has_upload = false;
    for (size_t i = 0; i < rules.destination_count; i++) {
        const struct destination *destination = &rules.destinations[i];
        bool is_settled = destination->id == settlement->receipt.destination;
        if (is_settled)
            task.uploads = task_without_upload(arena, task.uploads, destination->bucket);
        has_upload |= pair_list_find(task.uploads, destination->bucket).ptr != NULL;
        if (is_settled && settlement->is_on_top &&
            !resend_successor(decision, settlement, &rules, i, err))
            return false;
    }
    if (!has_upload &&
        !(exists && replication_is_owed_anywhere(&rules, name->key, &version.manifest)))
        txn_delete(decision->txn, task_name_key(arena, name));
    else if (task.queued_ms)
        txn_set(decision->txn, task_name_key(arena, name), task_record_encode(arena, &task));
    return true;
}

bool settlement_commit(const struct settlement *settlement, struct error *err) {
    return cluster_transact(settlement->name->objects->cluster, decide_settle, (void *)settlement,
                            err);
}
