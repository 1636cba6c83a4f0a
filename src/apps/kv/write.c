/* write.c handles KV Connect's atomic_write, whose checks, mutations and enqueued messages become
 * one transaction. */
#include "src/apps/kv/call.h"
#include "src/apps/kv/combine.h"

/* What goes between a key and the versionstamp that is appended to it: the tag that starts a string
 * in a key, and the first four digits, which are zeros in every versionstamp. */
#define STAMPED_INFIX \
    SLICE("\x02" \
          "0000")

enum {
    RESULT_BYTES_MAX = 1 * MIB,
    UNLEASED_BYTES = 32 * KIB,
    RESULT_COPIES = 3,
};

struct write_state {
    const struct channel *database;
    const Wire__Write *write;
    uint64_t now_ms;
    struct budget *budget;
    struct lease *lease;

    /* The rest is set by each decision. */
    uint32_t *failed_checks;
    size_t failed_count;
    uint64_t seen_index;
    size_t result_bytes;
    GTree *written; /* From a client's key to the struct kv_record that its mutations have left. */
};

static bool run_checks(struct decision *decision, struct write_state *state, struct error *err) {
    state->failed_count = 0;
    for (size_t i = 0; i < state->write->n_checks; i++) {
        const Wire__Check *check = state->write->checks[i];
        AUTO_ARENA arena = {0};
        struct row row;
        struct decision with_scratch = {decision->snapshot, &arena, decision->txn};
        if (!decision_read(&with_scratch,
                           kv_entry_key(&arena, state->database->scope, slice_of_wire(check->key)),
                           &row, err))
            return false;
        if (!slice_equal(slice_of_wire(check->versionstamp),
                         slice_of_wire(kv_wire_versionstamp(&arena, row.versionstamp))))
            state->failed_checks[state->failed_count++] = (uint32_t)i;
    }
    return true;
}

static bool combines(const Wire__Mutation *mutation) {
    return mutation->verb == WIRE__VERB__SUM || mutation->verb == WIRE__VERB__MIN ||
           mutation->verb == WIRE__VERB__MAX;
}

/* Reads the entry as this write's earlier mutations have left it. The transaction checks the row
 * only for a sum, min or max, whose result depends on it, so plain sets never conflict. */
static bool read_entry(struct decision *decision, const struct write_state *state,
                       const Wire__Mutation *mutation, struct arena *arena, struct kv_record *out,
                       struct error *err) {
    struct slice key = slice_of_wire(mutation->key);
    const struct kv_record *written = g_tree_lookup(state->written, &key);
    if (written) {
        *out = *written;
        return true;
    }
    struct slice entry_key = kv_entry_key(arena, state->database->scope, key);
    struct row row;
    if (!row_get(decision->snapshot, entry_key, arena, &row, err))
        return false;
    if (combines(mutation))
        txn_check(decision->txn, entry_key, row.versionstamp);
    return kv_record_decode(row.value, out, err);
}

static struct kv_record record_of(const Wire__Mutation *mutation) {
    if (mutation->verb == WIRE__VERB__DELETE)
        return (struct kv_record){.data = NO_SLICE};
    return (struct kv_record){(enum kv_encoding)mutation->value->encoding,
                              (uint64_t)MAX(mutation->expires_ms, 0),
                              slice_of_wire(mutation->value->data)};
}

typedef void set_fn(struct txn *txn, struct slice key, struct slice value);

static void put_entry(struct txn *txn, set_fn *set, struct slice scope, struct slice key,
                      const struct kv_record *record) {
    AUTO_ARENA arena = {0};
    if (record->data.ptr)
        set(txn, kv_entry_key(&arena, scope, key), kv_record_encode(&arena, record));
    else
        txn_delete(txn, kv_entry_key(&arena, scope, key));
    if (record->expires_ms)
        set(txn, kv_due_key(&arena, FAMILY_KV_EXPIRY, scope, record->expires_ms, key), EMPTY_VALUE);
}

/* Limits the results of sums, and leases memory for them. A sum of huge bigints can be much larger
 * than the request. */
static bool account_for_result(struct write_state *state, size_t result_bytes, struct error *err) {
    state->result_bytes += result_bytes;
    if (state->result_bytes > RESULT_BYTES_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A write's sums have at most %d bytes together.", RESULT_BYTES_MAX);
    size_t memory = RESULT_COPIES * (size_t)RESULT_BYTES_MAX;
    return state->result_bytes <= UNLEASED_BYTES || state->lease->size ||
           budget_lease(state->budget, memory, memory, state->lease, err);
}

static bool run_mutation(struct decision *decision, struct write_state *state,
                         const Wire__Mutation *mutation, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice scope = state->database->scope;
    struct slice *key = arena_new(decision->arena, struct slice, 1);
    struct kv_record *record = arena_new(decision->arena, struct kv_record, 1);
    *key = slice_of_wire(mutation->key);
    *record = record_of(mutation);
    if (mutation->verb == WIRE__VERB__SET_STAMPED) {
        put_entry(decision->txn, txn_set_versionstamped, scope,
                  arena_join(&arena, *key, STAMPED_INFIX), record);
        return true;
    }
    struct kv_record old;
    if (!read_entry(decision, state, mutation, &arena, &old, err) ||
        (combines(mutation) && !kv_combine(mutation, &old, decision->arena, record, err)))
        return false;
    if (old.expires_ms)
        txn_delete(decision->txn,
                   kv_due_key(&arena, FAMILY_KV_EXPIRY, scope, old.expires_ms, *key));
    put_entry(decision->txn, txn_set, scope, *key, record);
    g_tree_insert(state->written, key, record);
    return account_for_result(state, combines(mutation) ? record->data.len : 0, err);
}

static struct slice encode_message(struct arena *arena, const Wire__Enqueue *enqueue) {
    struct enqueued enqueued = {slice_of_wire(enqueue->payload),
                                .back_off_count = enqueue->n_back_offs_ms,
                                .key_count = enqueue->n_keys_if_undelivered};
    for (size_t i = 0; i < enqueued.back_off_count; i++)
        enqueued.back_offs_ms[i] = enqueue->back_offs_ms[i];
    for (size_t i = 0; i < enqueued.key_count; i++)
        enqueued.keys_if_undelivered[i] = slice_of_wire(enqueue->keys_if_undelivered[i]);
    return message_record_encode(
        arena,
        &(struct message_record){MESSAGE_ENQUEUED, .content = enqueued_encode(arena, &enqueued)});
}

static void run_enqueue(struct txn *txn, const struct write_state *state, size_t index) {
    AUTO_ARENA arena = {0};
    const Wire__Enqueue *enqueue = state->write->enqueues[index];
    struct slice scope = state->database->scope;
    char ordinal[2];
    codec_store(ordinal, index, sizeof ordinal);
    if ((uint64_t)enqueue->due_ms <= state->now_ms)
        txn_append(txn, key_of(&arena, FAMILY_MESSAGE, scope), encode_message(&arena, enqueue));
    else
        txn_set_versionstamped(txn,
                               kv_due_key(&arena, FAMILY_KV_DELAYED, scope,
                                          (uint64_t)enqueue->due_ms,
                                          slice_at(ordinal, sizeof ordinal)),
                               encode_message(&arena, enqueue));
}

static bool adds_anything(const Wire__Write *write) {
    bool adds = write->n_enqueues > 0;
    for (size_t i = 0; i < write->n_mutations; i++)
        adds |= write->mutations[i]->verb != WIRE__VERB__DELETE;
    return adds;
}

static bool decide_write(struct decision *decision, void *context, struct error *err) {
    struct write_state *state = context;
    struct channel current;
    struct progress progress = {0};
    if (!channel_require_again(decision, state->database, &current, err) ||
        !run_checks(decision, state, err))
        return false;
    if (state->failed_count)
        return true;
    g_autoptr(GTree) written = g_tree_new(slice_compare_at);
    state->written = written;
    state->result_bytes = 0;
    for (size_t i = 0; i < state->write->n_mutations; i++)
        if (!run_mutation(decision, state, state->write->mutations[i], err))
            return false;
    for (size_t i = 0; i < state->write->n_enqueues; i++)
        run_enqueue(decision->txn, state, i);
    if (adds_anything(state->write))
        txn_set(decision->txn, key_of(decision->arena, FAMILY_KV_TOUCHED, current.scope),
                EMPTY_VALUE);
    if (!decision->txn->writes && !progress_read(decision->snapshot, &progress, err))
        return false;
    state->seen_index = progress.index;
    return true;
}

static bool commit(struct cluster *cluster, struct write_state *state, uint64_t *versionstamp,
                   struct error *err) {
    struct task task = {.context = state};
    cluster_transact_each(cluster, decide_write, &task, 1);
    /* A write that has only checks commits nothing. It is given a versionstamp that no row in its
     * snapshot exceeds. */
    *versionstamp = state->seen_index ? ((state->seen_index + 1) << VERSIONSTAMP_POSITION_BITS) - 1
                                      : task.versionstamp;
    if (task.succeeded)
        return true;
    *err = task.err;
    return err->code == ERR_UNAVAILABLE ? error_code(err, ERR_OUTCOME_UNKNOWN) : false;
}

bool kv_handle_write(struct kv_call *call, struct error *err) {
    const struct objects *objects = call->service->objects;
    struct write_state state = {&call->database, .now_ms = objects_date_ms(objects),
                                .budget = objects->budget, .lease = &call->lease};
    if (!kv_parse_write(slice_of_string(call->body.bytes), state.now_ms, call->arena, &state.write,
                        err) ||
        (adds_anything(state.write) && !replicas_require_room(objects->replicas, err)))
        return false;
    state.failed_checks = arena_new(call->arena, uint32_t, state.write->n_checks);
    uint64_t versionstamp;
    if (!commit(objects->cluster, &state, &versionstamp, err))
        return false;
    Wire__WriteReply reply = WIRE__WRITE_REPLY__INIT;
    reply.status =
        state.failed_count ? WIRE__WRITE_STATUS__CHECK_FAILED : WIRE__WRITE_STATUS__COMMITTED;
    reply.versionstamp =
        kv_wire_versionstamp(call->arena, state.failed_count ? VERSIONSTAMP_ABSENT : versionstamp);
    reply.n_failed_checks = state.failed_count;
    reply.failed_checks = state.failed_checks;
    call->service->outcomes[state.failed_count ? KV_CHECK_FAILED : KV_COMMITTED]++;
    return kv_call_reply(call, &reply.base);
}
