#include "raft/log/journal.h"

#include <inttypes.h>

#include "src/base/codec.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/base/log.h"

enum {
    SEGMENT_BYTES = 4 * MIB /* A segment gets no more frames once it has reached this. */
};

/* These numbers are stored. */
enum record_tag {
    TAG_OWNER = 1,
    TAG_STATE = 2,
    TAG_ENTRY = 3,
    TAG_TRIM = 4,
    TAG_RESET = 5,
};

struct journal {
    char *folder;
    uint64_t node_id;
    struct journal_state state;
    struct journal_base base;
    struct entry_index entries;
    GString *changes;      /* The records of the next frame. */
    uint64_t framed_index; /* The entries up to here are in frames, written or being written. */
    uint64_t stored_index;
    uint64_t newest_segment;
    uint64_t oldest_segment; /* Those before this one are durably removed. 0 until a write. */
    bool is_newest_unused;   /* The newest segment is known to hold no entry. */
    bool is_newest_sealed;   /* The next frame starts a new segment. */
    bool has_reset;          /* In `changes`. */
    struct journal_tap tap;

    GMutex write_lock; /* Held while a frame is written. Guards the segments. */
    GQueue segments;   /* Oldest first. */
};

static void put_state(GString *out, const struct journal_state *state) {
    codec_put_varint(out, TAG_STATE);
    codec_put_varint(out, state->term);
    codec_put_fixed(out, state->vote, 8);
    codec_put_varint(out, state->copied_index);
}

static void put_base(GString *out, enum record_tag tag, const struct journal_base *base) {
    codec_put_varint(out, tag);
    codec_put_varint(out, base->index);
    codec_put_varint(out, base->term);
    codec_put_varint(out, base->group.index);
    codec_put_bytes(out, base->group.bytes ? slice_of_bytes(base->group.bytes) : NO_SLICE);
}

/* Takes over the base's reference to its bytes. */
static void move_base(struct journal *journal, enum record_tag tag, struct journal_base base) {
    g_bytes_unref(journal->base.group.bytes);
    journal->base = base;
    if (tag == TAG_RESET)
        entry_index_clear(&journal->entries, base.index + 1);
    else
        entry_index_drop_through(&journal->entries, base.index);
}

static void replay_base(struct journal *journal, enum record_tag tag, struct cursor *cursor) {
    struct journal_base base = {0};
    base.index = cursor_varint(cursor);
    base.term = cursor_varint(cursor);
    base.group.index = cursor_varint(cursor);
    struct slice group = cursor_bytes(cursor);
    if (group.len)
        base.group.bytes = g_bytes_new(group.ptr, group.len);
    move_base(journal, tag, base);
}

/* `end` is the offset in the segment at which the cursor's bytes end. */
static void replay_entry(struct journal *journal, struct segment *segment, uint64_t end,
                         struct cursor *cursor) {
    struct log_slot slot = {.segment = segment};
    uint64_t index = cursor_varint(cursor);
    slot.term = cursor_varint(cursor);
    slot.type = cursor_at_most(cursor, RAFT_CHANGE);
    struct slice bytes = cursor_bytes(cursor);
    slot.len = (uint32_t)bytes.len;
    slot.crc = crc_32c(0, bytes);
    slot.offset = (uint32_t)(end - cursor->rest.len - bytes.len);
    entry_index_put(&journal->entries, index, slot);
}

static bool replay_frame(void *context, struct segment *segment, uint64_t offset, struct slice body,
                         struct error *err) {
    struct journal *journal = context;
    struct cursor cursor = {.rest = body};
    while (cursor_has_more(&cursor)) {
        enum record_tag tag = cursor_at_most(&cursor, TAG_RESET);
        if (tag == TAG_OWNER && cursor_fixed(&cursor, 8) != journal->node_id)
            return error_set(err, ERR_MEMBERSHIP, "it is another node's");
        if (tag == TAG_STATE) {
            journal->state.term = cursor_varint(&cursor);
            journal->state.vote = cursor_fixed(&cursor, 8);
            journal->state.copied_index = cursor_varint(&cursor);
        } else if (tag == TAG_ENTRY) {
            replay_entry(journal, segment, offset + body.len, &cursor);
        } else if (tag == TAG_TRIM || tag == TAG_RESET) {
            replay_base(journal, tag, &cursor);
        }
    }
    return cursor_done(&cursor) || error_set(err, ERR_NEWER_FORMAT, "it is of a newer format");
}

static bool load(struct journal *journal, struct error *err) {
    g_autoptr(GArray) numbers = NULL;
    if (!segment_list(journal->folder, &numbers, err))
        return false;
    /* An empty folder is not reported as damage, since its disk may just not be mounted. */
    if (numbers->len == 0)
        return error_set(err, ERR_INTERNAL, "it is empty");
    for (size_t i = 0; i < numbers->len; i++) {
        uint64_t number = g_array_index(numbers, uint64_t, 0) + i;
        if (number != g_array_index(numbers, uint64_t, i))
            return error_set(err, ERR_CORRUPT, "its segment %016" PRIx64 " is missing", number);
        struct segment *segment;
        if (!segment_open(journal->folder, number, false, &segment, err))
            return false;
        g_queue_push_tail(&journal->segments, segment);
        if (!segment_load(segment, i + 1 == numbers->len, replay_frame, journal, err))
            return false;
    }
    /* A node that has forgotten its vote must not come back under its old id. */
    const struct segment *first = g_queue_peek_head(&journal->segments);
    if (first->size == 0)
        return error_set(err, ERR_CORRUPT, "it is empty");
    if (journal->entries.first_index != journal->base.index + 1)
        return error_set(err, ERR_CORRUPT, "the entries after %" PRIu64 " are missing",
                         journal->base.index);
    journal->stored_index = journal->framed_index = journal_last_index(journal);
    const struct segment *last = g_queue_peek_tail(&journal->segments);
    journal->newest_segment = last->number;
    journal->is_newest_unused = last->size == 0;
    return true;
}

static bool add_segment(struct journal *journal, uint64_t number, struct error *err) {
    struct segment *segment;
    if (!segment_open(journal->folder, number, true, &segment, err))
        return false;
    g_queue_push_tail(&journal->segments, segment);
    journal->newest_segment = number;
    journal->is_newest_unused = true;
    journal->is_newest_sealed = false;
    return true;
}

bool journal_open(const char *folder, uint64_t node_id, bool create, struct journal **out,
                  struct error *err) {
    struct journal *journal = g_new0(struct journal, 1);
    journal->folder = g_strdup(folder);
    journal->node_id = node_id;
    journal->changes = g_string_new(NULL);
    entry_index_init(&journal->entries);
    bool opened =
        create ? folder_create(folder, err) && add_segment(journal, 1, err) : load(journal, err);
    if (!opened) {
        journal_close(journal);
        return false;
    }
    if (create)
        journal_write(journal, NULL);
    *out = journal;
    return true;
}

bool journal_resume(struct journal *journal, struct error *err) {
    return segment_settle(g_queue_peek_tail(&journal->segments), err);
}

void journal_close(struct journal *journal) {
    if (!journal)
        return;
    entry_index_release(&journal->entries);
    g_queue_clear_full(&journal->segments, (GDestroyNotify)segment_close);
    g_bytes_unref(journal->base.group.bytes);
    g_string_free(journal->changes, TRUE);
    g_free(journal->folder);
    g_free(journal);
}

struct journal_state journal_state(const struct journal *journal) {
    return journal->state;
}

const struct journal_base *journal_base(const struct journal *journal) {
    return &journal->base;
}

uint64_t journal_last_index(const struct journal *journal) {
    return entry_index_end(&journal->entries) - 1;
}

void journal_note_copied_index(struct journal *journal, uint64_t index) {
    struct journal_state state = journal_state(journal);
    state.copied_index = MAX(state.copied_index, index);
    journal_set_state(journal, state);
    journal_write(journal, NULL);
}

uint64_t journal_reach(const struct journal *journal) {
    return MAX(journal_last_index(journal), journal_state(journal).copied_index);
}

uint64_t journal_stored_index(const struct journal *journal) {
    return journal->stored_index;
}

const struct log_slot *journal_slot(const struct journal *journal, uint64_t index) {
    return entry_index_at(&journal->entries, index);
}

uint64_t journal_term_at(const struct journal *journal, uint64_t index) {
    const struct log_slot *slot = journal_slot(journal, index);
    if (slot)
        return slot->term;
    return index == journal->base.index ? journal->base.term : 0;
}

struct group_entry journal_group_at(const struct journal *journal, uint64_t index) {
    for (const struct log_slot *slot; (slot = journal_slot(journal, index)); index--)
        if (slot->type == RAFT_CHANGE)
            return (struct group_entry){index, log_slot_read(slot)};
    struct group_entry group = journal->base.group;
    if (group.bytes)
        g_bytes_ref(group.bytes);
    return group;
}

void journal_set_state(struct journal *journal, struct journal_state state) {
    journal->state = state;
    put_state(journal->changes, &state);
}

void journal_append(struct journal *journal, uint64_t index, const struct raft_entry *entry) {
    g_assert(index > journal->base.index && index <= entry_index_end(&journal->entries));
    struct slice bytes = slice_at(entry->buf.base, entry->buf.len);
    codec_put_varint(journal->changes, TAG_ENTRY);
    codec_put_varint(journal->changes, index);
    codec_put_varint(journal->changes, entry->term);
    codec_put_varint(journal->changes, entry->type);
    codec_put_bytes(journal->changes, bytes);
    struct log_slot slot = {
        .term = entry->term,
        .type = entry->type,
        .len = (uint32_t)bytes.len,
        .crc = crc_32c(0, bytes),
        .offset = (uint32_t)(journal->changes->len - bytes.len),
        .cached = g_bytes_new(bytes.ptr, bytes.len),
    };
    entry_index_put(&journal->entries, index, slot);
    journal->framed_index = MIN(journal->framed_index, index - 1);
    journal->stored_index = MIN(journal->stored_index, index - 1);
}

void journal_trim(struct journal *journal, uint64_t index) {
    g_assert(index > journal->base.index && index <= journal->stored_index);
    struct journal_base base = {index, journal_term_at(journal, index),
                                journal_group_at(journal, index)};
    put_base(journal->changes, TAG_TRIM, &base);
    move_base(journal, TAG_TRIM, base);
}

void journal_reset(struct journal *journal, const struct journal_base *base) {
    g_bytes_ref(base->group.bytes);
    put_base(journal->changes, TAG_RESET, base);
    move_base(journal, TAG_RESET, *base);
    journal->has_reset = true;
    journal->framed_index = 0;
    journal->stored_index = 0;
}

uint64_t journal_seal(struct journal *journal) {
    journal->is_newest_sealed = !journal->is_newest_unused;
    /* Segments are added and removed only by a write, which needs a change. */
    put_state(journal->changes, &journal->state);
    return journal->newest_segment + journal->is_newest_sealed;
}

bool journal_has_segment_before(const struct journal *journal, uint64_t number) {
    return journal->oldest_segment < number;
}

bool journal_has_changes(const struct journal *journal) {
    return journal->changes->len > 0;
}

static struct segment *segment_with_room(struct journal *journal) {
    const struct segment *last = g_queue_peek_tail(&journal->segments);
    struct error err;
    bool is_full = last->size >= SEGMENT_BYTES || journal->is_newest_sealed;
    if (is_full && !add_segment(journal, last->number + 1, &err))
        log_fatal("write the Raft log: %s", err.cause);
    return g_queue_peek_tail(&journal->segments);
}

/* Assigns the pending entries their offsets in the segment's next frame, and returns that frame's
 * body. */
static GString *take_frame(struct journal *journal, struct segment *segment) {
    g_autoptr(GString) head = g_string_new(NULL);
    if (segment->size == 0) {
        codec_put_varint(head, TAG_OWNER);
        codec_put_fixed(head, journal->node_id, 8);
        put_state(head, &journal->state);
        put_base(head, TAG_TRIM, &journal->base);
    }
    journal->framed_index = journal_last_index(journal);
    struct log_slot *slot;
    for (uint64_t index = journal->framed_index;
         (slot = entry_index_at(&journal->entries, index)) && !slot->segment; index--) {
        journal->is_newest_unused = false;
        slot->segment = segment;
        slot->offset += (uint32_t)(segment->size + SEGMENT_FRAME_HEADER + head->len);
    }
    GString *body = g_string_prepend_len(journal->changes, head->str, (gssize)head->len);
    journal->changes = g_string_new(NULL);
    return body;
}

/* Removes the oldest segment first, and each one durably, so that a power cut leaves no gap. */
static void remove_segments_before(struct journal *journal, const struct segment *kept) {
    while (g_queue_peek_head(&journal->segments) != kept) {
        struct segment *segment = g_queue_pop_head(&journal->segments);
        struct error err;
        if (!file_remove(segment->path, &err))
            log_fatal("trim the Raft log: %s", err.cause);
        segment_close(segment);
    }
}

void journal_write(struct journal *journal, GMutex *released) {
    g_mutex_lock(&journal->write_lock);
    struct segment *segment = segment_with_room(journal);
    g_autoptr(GString) body = take_frame(journal, segment);
    bool has_reset = journal->has_reset;
    journal->has_reset = false;
    const struct log_slot *oldest = journal_slot(journal, journal->base.index + 1);
    const struct segment *kept = oldest ? oldest->segment : segment;
    uint64_t kept_number = kept->number;
    if (released)
        g_mutex_unlock(released);
    segment_frame(segment, body);
    struct journal_frame frame = {
        slice_of_string(body),
        {kept_number, segment->number, segment->frames + 1, segment->size + body->len},
        has_reset};
    if (journal->tap.begin)
        journal->tap.begin(journal->tap.context, &frame);
    segment_append(segment, frame.bytes);
    if (journal->tap.end)
        journal->tap.end(journal->tap.context, &frame);
    remove_segments_before(journal, kept);
    g_mutex_unlock(&journal->write_lock);
    if (released)
        g_mutex_lock(released);
    journal->oldest_segment = MAX(journal->oldest_segment, kept_number);
    journal->stored_index = journal->framed_index;
    entry_index_shrink_cache(&journal->entries, journal->stored_index);
}

struct journal_span journal_set_tap(struct journal *journal, struct journal_tap tap) {
    journal->tap = tap;
    const struct segment *first = g_queue_peek_head(&journal->segments);
    const struct segment *last = g_queue_peek_tail(&journal->segments);
    /* A crash may have left a new segment without a frame. */
    if (last->size == 0)
        last = journal->segments.tail->prev->data;
    return (struct journal_span){first->number, last->number, last->frames, last->size};
}
