#include "raft/consensus/messages.h"

#include "src/base/codec.h"

enum {
    ENTRIES_MAX = 4096,
    /* libraft reads some fields only from messages of these versions. */
    VOTE_VERSION = 2,
    RESULT_VERSION = 2,
};

static void put_all(GString *out, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        codec_put_varint(out, numbers[i]);
}

#define PUT(out, ...) \
    put_all(out, (uint64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((uint64_t[]){__VA_ARGS__})))

static void put_append(GString *out, const struct raft_append_entries *append,
                       const struct journal *journal) {
    PUT(out, append->term, append->prev_log_index, append->prev_log_term, append->leader_commit,
        append->n_entries);
    for (size_t i = 1; i <= append->n_entries; i++) {
        const struct log_slot *slot = journal_slot(journal, append->prev_log_index + i);
        g_autoptr(GBytes) bytes = log_slot_read(slot);
        PUT(out, slot->term, slot->type);
        codec_put_bytes(out, slice_of_bytes(bytes));
    }
}

void message_encode(const struct raft_message *message, const struct journal *journal,
                    GString *out) {
    const struct raft_append_entries_result *result = &message->append_entries_result;
    const struct raft_request_vote *request = &message->request_vote;
    const struct raft_request_vote_result *vote = &message->request_vote_result;
    const struct raft_timeout_now *timeout = &message->timeout_now;
    const struct journal_base *base = journal_base(journal);
    PUT(out, message->type);
    switch (message->type) {
    case RAFT_APPEND_ENTRIES:
        put_append(out, &message->append_entries, journal);
        break;
    case RAFT_APPEND_ENTRIES_RESULT:
        PUT(out, result->term, result->rejected, result->last_log_index);
        break;
    case RAFT_REQUEST_VOTE:
        PUT(out, request->term, request->last_log_index, request->last_log_term,
            request->disrupt_leader, request->pre_vote);
        break;
    case RAFT_REQUEST_VOTE_RESULT:
        PUT(out, vote->term, vote->vote_granted, vote->pre_vote);
        break;
    case RAFT_INSTALL_SNAPSHOT:
        PUT(out, message->install_snapshot.term, base->index, base->term, base->group.index);
        codec_put_bytes(out, slice_of_bytes(base->group.bytes));
        break;
    case RAFT_TIMEOUT_NOW:
        PUT(out, timeout->term, timeout->last_log_index, timeout->last_log_term);
        break;
    }
}

static void take_append(struct cursor *cursor, struct arena *arena,
                        struct raft_append_entries *out) {
    out->term = cursor_varint(cursor);
    out->prev_log_index = cursor_varint(cursor);
    out->prev_log_term = cursor_varint(cursor);
    out->leader_commit = cursor_varint(cursor);
    out->n_entries = (unsigned)cursor_at_most(cursor, ENTRIES_MAX);
    out->entries = arena_new(arena, struct raft_entry, out->n_entries);
    for (struct raft_entry *entry = out->entries; entry < out->entries + out->n_entries; entry++) {
        entry->term = cursor_varint(cursor);
        entry->type = cursor_at_most(cursor, RAFT_CHANGE);
        struct slice bytes = cursor_bytes(cursor);
        /* libraft reads a change of the group in aligned words, so it needs an aligned copy. */
        if (entry->type == RAFT_CHANGE)
            bytes = arena_copy(arena, bytes);
        entry->buf = (struct raft_buffer){(void *)bytes.ptr, bytes.len};
    }
}

static void take_result(struct cursor *cursor, struct raft_append_entries_result *out) {
    out->version = RESULT_VERSION;
    out->term = cursor_varint(cursor);
    out->rejected = cursor_varint(cursor);
    out->last_log_index = cursor_varint(cursor);
}

static void take_request(struct cursor *cursor, uint64_t from, struct raft_request_vote *out) {
    out->version = VOTE_VERSION;
    out->candidate_id = from;
    out->term = cursor_varint(cursor);
    out->last_log_index = cursor_varint(cursor);
    out->last_log_term = cursor_varint(cursor);
    out->disrupt_leader = cursor_varint(cursor);
    out->pre_vote = cursor_varint(cursor);
}

static void take_vote(struct cursor *cursor, struct raft_request_vote_result *out) {
    out->version = VOTE_VERSION;
    out->term = cursor_varint(cursor);
    out->vote_granted = cursor_varint(cursor);
    out->pre_vote = cursor_varint(cursor);
}

static void take_snapshot(struct cursor *cursor, struct raft_install_snapshot *out) {
    out->term = cursor_varint(cursor);
    out->last_index = cursor_varint(cursor);
    out->last_term = cursor_varint(cursor);
    out->conf_index = cursor_varint(cursor);
}

static void take_timeout(struct cursor *cursor, struct raft_timeout_now *out) {
    out->term = cursor_varint(cursor);
    out->last_log_index = cursor_varint(cursor);
    out->last_log_term = cursor_varint(cursor);
}

bool message_decode(uint64_t from, struct slice body, struct arena *arena, struct incoming *out) {
    struct cursor cursor = {.rest = body};
    struct raft_message *message = &out->message;
    memset(out, 0, sizeof *out);
    message->type = cursor_at_most(&cursor, RAFT_TIMEOUT_NOW);
    message->server_id = from;
    /* libraft wants an address for each server, but messages are routed by id. */
    message->server_address = "peer";
    switch (message->type) {
    case RAFT_APPEND_ENTRIES:
        take_append(&cursor, arena, &message->append_entries);
        break;
    case RAFT_APPEND_ENTRIES_RESULT:
        take_result(&cursor, &message->append_entries_result);
        break;
    case RAFT_REQUEST_VOTE:
        take_request(&cursor, from, &message->request_vote);
        break;
    case RAFT_REQUEST_VOTE_RESULT:
        take_vote(&cursor, &message->request_vote_result);
        break;
    case RAFT_INSTALL_SNAPSHOT:
        take_snapshot(&cursor, &message->install_snapshot);
        out->group = arena_copy(arena, cursor_bytes(&cursor));
        break;
    case RAFT_TIMEOUT_NOW:
        take_timeout(&cursor, &message->timeout_now);
        break;
    default:
        return false;
    }
    return cursor_done(&cursor);
}
