#include "src/iam/sessions/last_use.h"

#include "keys/schema/value.h"
#include "raft/state/rows.h"
#include "src/base/hash/crc.h"
#include "src/base/thread/worker.h"
#include "src/iam/sessions/principal.h"

enum {
    SLOTS = 4096,
    NOTES_MAX = 1024,
};

struct note {
    bool is_role;
    char *name;
    struct last_use use;
    atomic_uint_least64_t *slot;
};

struct last_uses {
    const struct objects *objects;
    struct worker *worker;
    /* Each slot has the hash of a name that was noted, and in its low half the period of that. */
    atomic_uint_least64_t slots[SLOTS];
    GMutex lock;
    GArray *notes;
};

const char *aws_service_name(enum aws_service service) {
    static const char *const names[] = {"s3", "iam", "sts"};
    return names[service];
}

bool last_use_find(struct snapshot *snapshot, struct slice kind, struct slice name,
                   struct last_use *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    struct counters counters;
    if (!row_get(snapshot, last_use_key(&arena, kind, name), &arena, &row, err) ||
        !counters_decode(row.value, &counters, err))
        return false;
    *out = (struct last_use){counters.fields[0], MIN(counters.fields[1], SERVICE_STS)};
    return true;
}

/* The check of the key's or the role's own row keeps a deleted one from leaving a row behind. */
static bool decide_record(struct decision *decision, void *context, struct error *err) {
    const struct note *note = context;
    struct arena *arena = decision->arena;
    struct slice name = slice_of(note->name);
    struct slice kind = note->is_role ? LAST_USE_OF_ROLE : LAST_USE_OF_KEY;
    struct slice key =
        note->is_role ? entity_key(arena, ENTITY_ROLE, name) : key_record_key(arena, name);
    struct row row;
    struct last_use stored;
    if (!decision_read(decision, key, &row, err) ||
        !last_use_find(decision->snapshot, kind, name, &stored, err))
        return false;
    struct counters counters = {{note->use.at_ms, note->use.service}};
    if (row.value.ptr &&
        note->use.at_ms / LAST_USE_PRECISION_MS > stored.at_ms / LAST_USE_PRECISION_MS)
        txn_set(decision->txn, last_use_key(arena, kind, name), counters_encode(arena, &counters));
    return true;
}

static void clear_note(void *note) {
    g_free(((struct note *)note)->name);
}

static GArray *new_notes(void) {
    GArray *notes = g_array_new(FALSE, FALSE, sizeof(struct note));
    g_array_set_clear_func(notes, clear_note);
    return notes;
}

static void commit_notes(void *context) {
    struct last_uses *uses = context;
    g_mutex_lock(&uses->lock);
    g_autoptr(GArray) notes = uses->notes;
    uses->notes = new_notes();
    g_mutex_unlock(&uses->lock);
    if (!notes->len)
        return;
    g_autofree struct task *tasks = g_new0(struct task, notes->len);
    for (size_t i = 0; i < notes->len; i++)
        tasks[i].context = &g_array_index(notes, struct note, i);
    cluster_transact_each(uses->objects->cluster, decide_record, tasks, notes->len);
    for (size_t i = 0; i < notes->len; i++)
        if (!tasks[i].succeeded)
            *g_array_index(notes, struct note, i).slot = 0;
}

struct last_uses *last_uses_start(const struct objects *objects) {
    struct last_uses *uses = g_new0(struct last_uses, 1);
    uses->objects = objects;
    uses->notes = new_notes();
    uses->worker = worker_start("last-use", LAST_USE_PRECISION_MS, commit_notes, uses);
    return uses;
}

void last_uses_stop(struct last_uses *uses) {
    if (!uses)
        return;
    worker_stop(uses->worker);
    g_array_unref(uses->notes);
    g_mutex_clear(&uses->lock);
    g_free(uses);
}

static void note_name(struct last_uses *uses, bool is_role, struct slice name,
                      enum aws_service service) {
    uint64_t now_ms = uses->objects->wall_ms();
    uint32_t hash = crc_32c(is_role, name);
    uint64_t mark = (uint64_t)hash << 32 | now_ms / LAST_USE_PRECISION_MS;
    atomic_uint_least64_t *slot = &uses->slots[hash % SLOTS];
    if (*slot == mark || cluster_format(uses->objects->cluster) < FORMAT_2)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uses->lock);
    if (uses->notes->len >= NOTES_MAX)
        return;
    *slot = mark;
    struct note note = {is_role, g_strndup(name.ptr, name.len), {now_ms, service}, slot};
    g_array_append_val(uses->notes, note);
    worker_wake(uses->worker);
}

void last_uses_note(struct last_uses *uses, const struct principal *principal,
                    struct slice access_key, enum aws_service service) {
    if (!uses || slice_is(principal->id, ROOT_USER))
        return;
    if (principal_is_role(principal))
        note_name(uses, true, principal->session->role, service);
    else
        note_name(uses, false, principal->session ? principal->session->source_key : access_key,
                  service);
}
