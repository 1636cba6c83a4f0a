/* Raft's messages between nodes. A change of these bytes needs a new format level. */
#include "raft/consensus/messages.h"
#include "tests/unit/support/logs.h"

enum {
    SENDER = 9
};

/* The log is that of fill_log. */
static const struct {
    struct raft_message message;
    const char *hex;
} messages[] = {
    {{RAFT_APPEND_ENTRIES, .append_entries = {.term = 6,
                                              .prev_log_index = 300,
                                              .prev_log_term = 3,
                                              .leader_commit = 7,
                                              .n_entries = 2}},
     "01 06 ac02 03 07 02  04 01 03 6f6e65  05 03 03 74776f"},
    {{RAFT_APPEND_ENTRIES, .append_entries = {.term = 6, .prev_log_index = 1, .prev_log_term = 3}},
     "01 06 01 03 00 00"},
    {{RAFT_APPEND_ENTRIES_RESULT,
      .append_entries_result = {.term = 6, .rejected = 300, .last_log_index = 7}},
     "02 06 ac02 07"},
    {{RAFT_REQUEST_VOTE,
      .request_vote = {.term = 6, .last_log_index = 300, .last_log_term = 5, .pre_vote = true}},
     "03 06 ac02 05 00 01"},
    {{RAFT_REQUEST_VOTE, .request_vote = {.term = 6, .disrupt_leader = true}}, "03 06 00 00 01 00"},
    {{RAFT_REQUEST_VOTE_RESULT, .request_vote_result = {.term = 6, .vote_granted = true}},
     "04 06 01 00"},
    {{RAFT_REQUEST_VOTE_RESULT, .request_vote_result = {.term = 6, .pre_vote = true}},
     "04 06 00 01"},
    {{RAFT_INSTALL_SNAPSHOT, .install_snapshot = {.term = 6}}, "05 06 ac02 03 ab02 02 6162"},
    {{RAFT_TIMEOUT_NOW, .timeout_now = {.term = 6, .last_log_index = 300, .last_log_term = 5}},
     "06 06 ac02 05"},
};

static void fill_log(void) {
    log_reset(299, 2, SLICE("ab"));
    log_add(3, SLICE("trimmed"));
    journal_write(journal, NULL);
    journal_trim(journal, 300);
    log_add(4, SLICE("one"));
    log_put(302, 5, RAFT_CHANGE, SLICE("two"));
}

static struct slice encode(const struct raft_message *message) {
    GString *body = g_string_new(NULL);
    message_encode(message, journal, body);
    return arena_take(&scratch, body);
}

static struct incoming decode(const char *hex) {
    struct incoming incoming;
    ck_assert(message_decode(SENDER, from_hex(hex), &scratch, &incoming));
    return incoming;
}

LOG_TEST_TIMES(a_message_decodes_as_it_was_encoded, G_N_ELEMENTS(messages)) {
    fill_log();
    struct slice body = from_hex(messages[_i].hex);
    assert_same_bytes(encode(&messages[_i].message), body);
    struct incoming incoming = decode(messages[_i].hex);
    ck_assert_uint_eq(incoming.message.server_id, SENDER);
    assert_same_bytes(encode(&incoming.message), body);
}

/* The test above cannot see these, since the encoder takes them from the log. */
TEST(entries_and_markers_arrive_with_what_the_log_said) {
    struct raft_entry *entries = decode("01 06 ac02 03 07 02  04 01 03 6f6e65  05 03 03 74776f")
                                     .message.append_entries.entries;
    ck_assert(entries[0].term == 4 && entries[0].type == RAFT_COMMAND);
    assert_same_bytes(slice_at(entries[0].buf.base, entries[0].buf.len), SLICE("one"));
    ck_assert(entries[1].term == 5 && entries[1].type == RAFT_CHANGE);
    assert_same_bytes(slice_at(entries[1].buf.base, entries[1].buf.len), SLICE("two"));
    ck_assert_msg((uintptr_t)entries[1].buf.base % 8 == 0, "libraft reads a group in words");

    struct incoming incoming = decode("05 06 ac02 03 ab02 02 6162");
    const struct raft_install_snapshot *marker = &incoming.message.install_snapshot;
    ck_assert(marker->last_index == 300 && marker->last_term == 3 && marker->conf_index == 299);
    assert_same_bytes(incoming.group, SLICE("ab"));
}

TEST(a_node_asks_for_votes_only_for_itself) {
    ck_assert_uint_eq(decode("03 06 00 00 01 00").message.request_vote.candidate_id, SENDER);
}

TEST_EACH(a_message_that_is_cut_short_or_too_long_is_refused, messages) {
    struct slice body = from_hex(messages[_i].hex);
    struct incoming incoming;
    for (size_t len = 0; len < body.len; len++)
        ck_assert(!message_decode(SENDER, slice_head(body, len), &scratch, &incoming));
    struct slice longer = arena_join(&scratch, body, SLICE("\0"));
    ck_assert(!message_decode(SENDER, longer, &scratch, &incoming));
}

static const struct {
    const char *why;
    const char *hex;
} bad_messages[] = {
    {"the type 0", "00"},
    {"a newer type", "07 06 00 00"},
    {"a newer type of entry", "01 06 00 00 00 01  04 04 01 61"},
    {"more entries than memory holds", "01 06 00 00 00 ffffffff0f"},
};

TEST_EACH(a_message_with_a_bad_field_is_refused, bad_messages) {
    struct incoming incoming;
    ck_assert_msg(!message_decode(SENDER, from_hex(bad_messages[_i].hex), &scratch, &incoming),
                  "%s", bad_messages[_i].why);
}
