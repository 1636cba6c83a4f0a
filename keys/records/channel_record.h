/* channel_record.h defines the stored form of a channel's settings, its floor and its messages.
 *
 * Invariants: Decoded slices borrow from the value. The numbers of the enums are stored on disk.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/feed.h"

enum channel_format {
    FORMAT_JSON = 0,
    FORMAT_PLAINTEXT = 1,
    FORMAT_NONE = 2, /* The channel cannot be read, or cannot be written. */
    CHANNEL_FORMATS
};

enum {
    CHANNEL_GENERATION_BITS = 56
};

struct channel_record {
    /* Random, so that the channel shares no key with an earlier channel of the same name. */
    uint64_t generation;
    uint64_t created_ms;
    struct slice owner;      /* The user, beside root, whose buckets may send events here. */
    struct slice token_hash; /* SHA-256, or empty if the channel is public. */
    enum channel_format read_format;
    enum channel_format write_format;
    struct slice separator;
    uint64_t read_max;
    bool is_read_once;
    bool acknowledges_instantly;
    bool refuses_delete;
    uint64_t age_ms_max; /* These two are 0 without a limit. */
    uint64_t bytes_max;
    struct slice webhook_url; /* Empty if there is no webhook. */
    struct slice webhook_key;
    /* The channel is also a KV database, and receives that database's enqueued messages. */
    bool is_database;
    uint64_t serial; /* 0, and not stored, for a channel created at format level 1. */
};

struct slice channel_record_encode(struct arena *arena, const struct channel_record *record);
MUST_USE bool channel_record_decode(struct slice value, struct channel_record *out,
                                    struct error *err);

/* Messages at or below the floor count as removed, even while their rows still exist. */
struct channel_floor {
    /* The floor itself. Its totals also include messages above the floor that a read has
     * consumed. */
    struct feed_mark removed;
    uint64_t cleared_position; /* All rows up to this position have been deleted. */
    struct slice last_id;      /* The id that the writer gave the message at the floor, or empty. */
};

struct slice channel_floor_encode(struct arena *arena, const struct channel_floor *floor);
MUST_USE bool channel_floor_decode(struct slice value, struct channel_floor *out,
                                   struct error *err);

enum message_kind {
    MESSAGE_TEXTS = 0, /* One text, or the texts of an atomic batch, each preceded by its length. */
    MESSAGE_EVENT = 1, /* A struct event. */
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

/* Beside any id from its writer, every message has an id made of its position and its channel's
 * generation, which therefore needs no row. That id is a UUID of version 8. */
struct message_id {
    char text[37];
};

struct message_id message_id_make(uint64_t generation, uint64_t position);
/* Returns false unless `text` is such an id, from the channel with this generation. */
MUST_USE bool message_id_parse(struct slice text, uint64_t generation, uint64_t *position);
