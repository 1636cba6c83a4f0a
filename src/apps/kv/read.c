/* read.c handles KV Connect's snapshot_read, which reads ranges of keys from one snapshot. */
#include "src/apps/kv/call.h"

enum {
    UNLEASED_BYTES = 128 * KIB,
    /* The bytes are held as the entries, and as the packed reply. */
    REPLY_COPIES = 2,
};

struct read_state {
    struct snapshot *snapshot;
    struct slice scope;
    size_t room_bytes; /* Entries beyond this size are measured, but not copied. */
    size_t bytes;
    struct arena arena;
};

static void read_state_release(struct read_state *state) {
    g_clear_pointer(&state->snapshot, snapshot_release);
    arena_release(&state->arena);
}

/* Whether the range can hold only its first key. Such a range is read by a lookup, which is quicker
 * than a scan and steps over no deleted rows. */
static bool is_one_key(const Wire__Range *range) {
    struct slice begin = slice_of_wire(range->begin);
    struct slice end = slice_of_wire(range->end);
    return slice_starts_with(end, begin) &&
           slice_equal(slice_skip(end, begin.len), slice_at("", 1));
}

static bool add_entry(struct read_state *state, struct slice key, struct row row, Wire__Page *page,
                      struct error *err) {
    struct kv_record record;
    if (!kv_record_decode(row.value, &record, err))
        return false;
    struct slice own_key = slice_skip(key_scope(FAMILY_KV_ENTRY, key), state->scope.len);
    state->bytes += sizeof(Wire__Entry) + own_key.len + record.data.len;
    if (record.data.ptr && state->bytes <= state->room_bytes)
        page->entries[page->n_entries++] =
            kv_wire_entry(&state->arena, own_key, &record, row.versionstamp);
    return true;
}

static bool read_range(struct read_state *state, const Wire__Range *range, Wire__Page *page,
                       struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice begin = kv_entry_key(&arena, state->scope, slice_of_wire(range->begin));
    struct slice end = kv_entry_key(&arena, state->scope, slice_of_wire(range->end));
    struct row row;
    page->entries = arena_new(&state->arena, Wire__Entry *, range->limit);
    if (is_one_key(range))
        return row_get(state->snapshot, begin, &arena, &row, err) &&
               add_entry(state, begin, row, page, err);
    g_autoptr(scan_t) scan =
        (range->is_reversed ? scan_open_reversed : scan_open)(state->snapshot, begin, end);
    struct slice key;
    for (int32_t left = range->limit; left > 0 && row_next(scan, &key, &row); left--)
        if (!add_entry(state, key, row, page, err))
            return false;
    return scan_status(scan, err);
}

static bool read_ranges(struct read_state *state, const Wire__Read *read, Wire__ReadReply *out,
                        struct error *err) {
    arena_release(&state->arena);
    state->bytes = 0;
    out->n_pages = read->n_ranges;
    out->pages = arena_new(&state->arena, Wire__Page *, read->n_ranges);
    for (size_t i = 0; i < read->n_ranges; i++) {
        out->pages[i] = arena_new(&state->arena, Wire__Page, 1);
        wire__page__init(out->pages[i]);
        if (!read_range(state, read->ranges[i], out->pages[i], err))
            return false;
    }
    return true;
}

bool kv_handle_read(struct kv_call *call, struct error *err) {
    const Wire__Read *read;
    AUTO(read_state_release)
    struct read_state state = {.scope = call->database.scope, .room_bytes = UNLEASED_BYTES};
    Wire__ReadReply reply = WIRE__READ_REPLY__INIT;
    if (!kv_parse_read(slice_of_string(call->body.bytes), call->arena, &read, err) ||
        !kv_call_peek(call, &state.snapshot, err) || !read_ranges(&state, read, &reply, err))
        return false;
    /* A client takes a short page for the end of its range, so a large result cannot be cut short.
     * It is read again, once memory has been leased for all of it. */
    if (state.bytes > state.room_bytes) {
        size_t memory = REPLY_COPIES * state.bytes;
        state.room_bytes = state.bytes;
        if (!budget_lease(&call->service->replies, memory, memory, &call->lease, err) ||
            !read_ranges(&state, read, &reply, err))
            return false;
    }
    reply.status = WIRE__READ_STATUS__SERVED;
    reply.is_strong = !call->is_eventual;
    call->service->outcomes[KV_READ]++;
    return kv_call_reply(call, &reply.base);
}
