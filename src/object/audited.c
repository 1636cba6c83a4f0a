#include "src/object/audited.h"

#include "raft/state/rows.h"
#include "src/object/bucket.h"

const struct objects *audited_as(const struct objects *objects, const struct actor *actor,
                                 struct arena *arena) {
    struct objects *copy = arena_alloc(arena, sizeof *copy);
    *copy = *objects;
    copy->actor = actor;
    return copy;
}

static bool is_audited(const struct objects *objects) {
    return objects->actor && cluster_format(objects->cluster) >= FORMAT_2;
}

static struct slice join_details(struct arena *arena, struct slice first, struct slice second) {
    if (!first.len || !second.len)
        return first.len ? first : second;
    return arena_join(arena, arena_join(arena, first, SLICE(" ")), second);
}

static void append(const struct objects *objects, struct decision *decision,
                   const struct actor *subject, struct trail_entry entry) {
    struct arena *arena = decision->arena;
    struct actor *actor = &entry.actor;
    *actor = *objects->actor;
    if (subject->bucket.len)
        actor->bucket = subject->bucket;
    if (subject->key.len)
        actor->key = subject->key;
    /* A copy's source is the client's text, which must neither push out nor pass for a lock. */
    if (entry.effect != EFFECT_NONE)
        actor->detail = join_details(arena, subject->detail, actor->detail);
    else
        actor->detail = join_details(arena, actor->detail, subject->detail);
    txn_append(decision->txn, trail_feed_key(arena, trail_entry_part(&entry)),
               trail_entry_encode(arena, &entry));
}

/* Finds out whether the decision only writes what is there already. If so, it adds checks of those
 * rows, since on a stale snapshot the writes might be a change after all. */
static bool find_is_repeat(struct decision *decision, bool *is_repeat, struct error *err) {
    AUTO_TXN checks = {0};
    struct op op;
    *is_repeat = false;
    for (struct cursor ops = {.rest = txn_bytes(decision->txn)}; txn_next_op(&ops, &op);) {
        if (op.kind == OP_CHECK)
            continue;
        if (op.kind != OP_SET && op.kind != OP_DELETE)
            return true;
        struct row row;
        if (!row_get(decision->snapshot, op.key, decision->arena, &row, err))
            return false;
        bool exists = row.versionstamp != VERSIONSTAMP_ABSENT;
        if (op.kind == OP_DELETE ? exists : !exists || !slice_equal(row.value, op.value))
            return true;
        txn_check(&checks, op.key, row.versionstamp);
    }
    for (struct cursor ops = {.rest = txn_bytes(&checks)}; txn_next_op(&ops, &op);)
        txn_add_op(decision->txn, op);
    *is_repeat = true;
    return true;
}

/* A command's arguments do not name the access keys that it generates or ends. */
static bool note_access_keys(struct decision *decision, GString *detail, struct error *err) {
    struct op op;
    for (struct cursor ops = {.rest = txn_bytes(decision->txn)}; txn_next_op(&ops, &op);) {
        if ((op.kind != OP_SET && op.kind != OP_DELETE) ||
            !slice_starts_with(op.key, family_prefix(FAMILY_ACCESS_KEY)))
            continue;
        struct row row;
        if (!row_get(decision->snapshot, op.key, decision->arena, &row, err))
            return false;
        struct slice name =
            scope_parse(decision->arena, key_scope(FAMILY_ACCESS_KEY, op.key)).bucket;
        if ((row.versionstamp == VERSIONSTAMP_ABSENT) == (op.kind == OP_SET))
            g_string_append_printf(detail, " %s-key=%.*s", op.kind == OP_SET ? "added" : "removed",
                                   SLICE_ARGS(name));
    }
    return true;
}

bool audited_append(const struct objects *objects, struct decision *decision,
                    const struct actor *subject, struct error *err) {
    if (!decision->txn->writes || !is_audited(objects))
        return true;
    bool is_repeat;
    g_autoptr(GString) detail = g_string_new(NULL);
    slice_append(detail, subject->detail);
    if (!find_is_repeat(decision, &is_repeat, err) || !note_access_keys(decision, detail, err))
        return false;
    struct actor full = *subject;
    full.detail = slice_trim(slice_of_string(detail));
    if (!is_repeat)
        append(objects, decision, &full, (struct trail_entry){0});
    return true;
}

struct audited_call {
    const struct objects *objects;
    decide_fn *decide;
    void *context;
};

static bool decide_audited(struct decision *decision, void *context, struct error *err) {
    const struct audited_call *call = context;
    return call->decide(decision, call->context, err) &&
           audited_append(call->objects, decision, &(struct actor){0}, err);
}

bool audited_transact(const struct objects *objects, decide_fn *decide, void *context,
                      struct error *err) {
    return cluster_transact(objects->cluster, decide_audited,
                            &(struct audited_call){objects, decide, context}, err);
}

void audited_append_version(const struct objects *objects, struct decision *decision,
                            const struct change_notice *notice, enum trail_effect effect,
                            struct slice detail) {
    if (!is_audited(objects))
        return;
    struct trail_entry entry = {.effect = effect, .size = notice->version->size};
    struct version_text version;
    if (notice->bucket->record.versioning) {
        version = version_id_text(notice->version->version);
        entry.version_id = slice_of(version.text);
    }
    struct actor subject = {.bucket = notice->bucket->name, .key = notice->key, .detail = detail};
    append(objects, decision, &subject, entry);
}
