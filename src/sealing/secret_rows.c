#include "src/sealing/secret_rows.h"

#include "keys/records/channel_record.h"
#include "keys/records/remote/remote_record.h"
#include "keys/records/user_record.h"
#include "src/iam/sessions/session_key.h"
#include "src/object/crypto/secret.h"
#include "src/object/crypto/vault.h"
#include "src/sealing/sealing_state.h"

enum {
    PAGE_ROWS = 1024
};

struct visit {
    struct vault *vault;
    struct arena *arena;
    size_t key_count; /* In the history. */
    struct secret_census census;
    struct decision *decision; /* NULL if the secrets are only counted. */
};

static bool visit_secret(struct visit *visit, struct slice *secret, struct error *err) {
    struct secret_census *census = &visit->census;
    size_t number;
    struct slice plain;
    struct error ignored;
    if (!secret->len)
        return true;
    if (!secret_open(visit->vault, *secret, visit->arena, &plain, &ignored)) {
        census->unreadable++;
        return true;
    }
    if (!secret_is_sealed(*secret, &number)) {
        census->plain++;
    } else if (number + 1 < visit->key_count) {
        census->outdated++;
    } else {
        census->sealed++;
        return true;
    }
    return !visit->decision || secret_seal(visit->vault, visit->decision, plain, secret, err);
}

/* Calls visit_secret for each secret in the value, and encodes the value again. */
typedef bool visit_fn(struct visit *visit, struct slice *value, struct error *err);

static bool visit_access_key(struct visit *visit, struct slice *value, struct error *err) {
    struct key_record record;
    if (!key_record_decode(*value, &record, err) || !visit_secret(visit, &record.secret, err))
        return false;
    *value = key_record_encode(visit->arena, &record);
    return true;
}

static bool visit_remote(struct visit *visit, struct slice *value, struct error *err) {
    struct remote_record record;
    if (!remote_record_decode(*value, &record, err) ||
        !visit_secret(visit, &record.secret_key, err))
        return false;
    *value = remote_record_encode(visit->arena, &record);
    return true;
}

static bool visit_channel(struct visit *visit, struct slice *value, struct error *err) {
    struct channel_record record;
    if (!channel_record_decode(*value, &record, err) ||
        !visit_secret(visit, &record.webhook_url, err) ||
        !visit_secret(visit, &record.webhook_key, err))
        return false;
    *value = channel_record_encode(visit->arena, &record);
    return true;
}

static bool visit_session_key(struct visit *visit, struct slice *value, struct error *err) {
    struct slice stored;
    if (!session_key_decode(*value, &stored, err) || !visit_secret(visit, &stored, err))
        return false;
    *value = session_key_encode(visit->arena, stored);
    return true;
}

struct kind {
    enum family family; /* FAMILIES for a single row. */
    visit_fn *visit;
    struct slice key; /* Of the single row. */
};

static const struct kind kinds[] = {
    {FAMILY_ACCESS_KEY, .visit = visit_access_key},
    {FAMILY_REMOTE, .visit = visit_remote},
    {FAMILY_CHANNEL, .visit = visit_channel},
    {FAMILIES, visit_session_key, SESSION_KEY_ROW},
};

static uint64_t count_due(const struct secret_census *census) {
    return census->plain + census->outdated;
}

struct due_row {
    struct vault *vault;
    const struct kind *kind;
    struct slice key;
};

static struct scan *scan_kind(struct snapshot *snapshot, const struct kind *kind,
                              struct arena *arena) {
    if (kind->family == FAMILIES)
        return scan_open(snapshot, kind->key, key_after(arena, kind->key));
    /* A row at the family's bare prefix holds a count. */
    struct slice prefix = family_prefix(kind->family);
    return scan_open(snapshot, key_after(arena, prefix), key_prefix_end(arena, prefix));
}

/* Appends a page of struct due_row to `due`, which may be NULL. */
static bool survey(struct vault *vault, struct snapshot *snapshot, struct arena *arena, GArray *due,
                   struct secret_census *out, struct error *err) {
    struct key_history history;
    if (!key_history_find(snapshot, arena, &history, err))
        return false;
    struct visit visit = {vault, .key_count = history.count};
    for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        g_autoptr(scan_t) scan = scan_kind(snapshot, kind, arena);
        struct row row;
        for (struct slice key; row_next(scan, &key, &row);) {
            AUTO_ARENA scratch = {0};
            uint64_t due_before = count_due(&visit.census);
            visit.arena = &scratch;
            /* A row that cannot be decoded must not keep the others from being sealed. */
            struct error ignored;
            if (!kind->visit(&visit, &row.value, &ignored))
                visit.census.unreadable++;
            visit.arena = NULL;
            if (!due || due->len == PAGE_ROWS || count_due(&visit.census) == due_before)
                continue;
            struct due_row found = {vault, kind, arena_copy(arena, key)};
            g_array_append_val(due, found);
        }
        if (!scan_status(scan, err))
            return false;
    }
    *out = visit.census;
    return true;
}

bool secret_rows_count(struct vault *vault, struct snapshot *snapshot, struct secret_census *out,
                       struct error *err) {
    AUTO_ARENA arena = {0};
    return survey(vault, snapshot, &arena, NULL, out, err);
}

static bool decide_seal(struct decision *decision, void *context, struct error *err) {
    const struct due_row *due = context;
    struct key_history history;
    struct row row;
    if (!key_history_read(decision, &history, err) || !decision_read(decision, due->key, &row, err))
        return false;
    /* secret_seal would store the secret plain. */
    if (!history.is_stored || !vault_key(due->vault, history.count - 1))
        return error_set(err, ERR_UNAVAILABLE, "this node lacks the current master key");
    struct visit visit = {due->vault, decision->arena, history.count, .decision = decision};
    if (row.value.ptr && !due->kind->visit(&visit, &row.value, err))
        return false;
    if (count_due(&visit.census)) {
        txn_set(decision->txn, due->key, row.value);
        seal_counts_add_row(decision);
    }
    return true;
}

bool secret_rows_seal_page(const struct objects *objects, struct snapshot *snapshot, bool *has_more,
                           struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(GArray) due = g_array_new(FALSE, FALSE, sizeof(struct due_row));
    struct secret_census census;
    if (!survey(objects->vault, snapshot, &arena, due, &census, err))
        return false;
    *has_more = due->len > 0;
    struct task *tasks = arena_new(&arena, struct task, due->len);
    for (size_t i = 0; i < due->len; i++)
        tasks[i].context = &g_array_index(due, struct due_row, i);
    cluster_transact_each(objects->cluster, decide_seal, tasks, due->len);
    for (size_t i = 0; i < due->len; i++) {
        if (!tasks[i].succeeded) {
            *err = tasks[i].err;
            return false;
        }
    }
    return true;
}
