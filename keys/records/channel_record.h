/* channel_record.h: a channel's settings, its floor and its messages.
 * Invariants: Decoded slices borrow from the value. The numbers of the enums are stored. */
#pragma once

#include "keys/schema/feed.h"

enum channel_format {
    FORMAT_JSON = 0,
    FORMAT_PLAINTEXT = 1,
    FORMAT_NONE = 2, /* That direction is closed. */
    CHANNEL_FORMATS
};

enum {
    CHANNEL_GENERATION_BITS = 56
};

struct channel_record {
    uint64_t generation; /* Random, so that a channel shares no key with an earlier namesake. */
    uint64_t created_ms;
    struct slice owner;      /* The user whose buckets may send events to it, beside root. */
    struct slice token_hash; /* SHA-256, or empty if it is public. */
    enum channel_format read_format;
    enum channel_format write_format;
    struct slice separator;
    uint64_t read_max;
    bool is_read_once;
    bool acknowledges_instantly;
    bool refuses_delete;
    uint64_t age_ms_max; /* These two are 0 without a limit. */
    uint64_t bytes_max;
    struct slice webhook_url; /* Empty if it has none. */
    struct slice webhook_key;
    bool is_database; /* It has a range of keys too, and takes that one's enqueues. */
    uint64_t serial;  /* 0, and not stored, if it was made at format 1. */
};

struct slice channel_record_encode(struct arena *arena, const struct channel_record *record);
MUST_USE bool channel_record_decode(struct slice value, struct channel_record *out,
                                    struct error *err);

/* Messages at or below it are gone, whether or not their rows are. */
struct channel_floor {
    struct feed_mark removed;  /* Its totals include those above it that a read has consumed. */
    uint64_t cleared_position; /* No row is left up to here. */
    struct slice last_id;      /* What its writer called the message at the floor, or empty. */
};

struct slice channel_floor_encode(struct arena *arena, const struct channel_floor *floor);
MUST_USE bool channel_floor_decode(struct slice value, struct channel_floor *out,
                                   struct error *err);

enum message_kind {
    MESSAGE_TEXTS = 0,    /* One, or those of an atomic batch, each with its length before it. */
    MESSAGE_EVENT = 1,    /* A struct event. */
    MESSAGE_ENQUEUED = 2, /* A struct enqueued. */
};

struct message_record {
    enum message_kind kind;
    struct slice id; /* Empty if its writer gave none. */
    struct slice content;
};

struct slice message_record_encode(struct arena *arena, const struct message_record *record);
MUST_USE bool message_record_decode(struct slice value, struct message_record *out,
                                    struct error *err);

/* Every message also has an id that is made of its place, and so needs no row. It is a UUID of
 * version 8. */
struct message_id {
    char text[37];
};

struct message_id message_id_make(uint64_t generation, uint64_t position);
/* False unless it is such an id of that channel. */
MUST_USE bool message_id_parse(struct slice text, uint64_t generation, uint64_t *position);
