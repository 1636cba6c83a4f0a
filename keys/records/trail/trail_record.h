/* trail_record.h defines the rows of the audit trail: its entries, and for each of its three parts
 * a tail, a floor and how far it has been sent to a channel.
 *
 * Invariants: Each part is a feed, so an entry's position is the time of its commit. Decoded slices
 * borrow from the encoded bytes. The numbers of both enums are stored on disk. The rows need format
 * level 2.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/feed.h"

/* Each part has its own limit, so that a flood of one kind of change pushes out no other kind. */
enum trail_part {
    TRAIL_OBJECTS = 0,
    TRAIL_BUCKETS = 1,
    TRAIL_ADMIN = 2, /* Identities, remotes, channels and all else that names no bucket. */
    TRAIL_PARTS
};

extern const char *const trail_part_names[TRAIL_PARTS];

/* What became of an object's version. */
enum trail_effect {
    EFFECT_NONE = 0, /* The entry is not about a version. */
    EFFECT_CREATED = 1,
    EFFECT_OVERWRITTEN = 2, /* The new version has destroyed an older one. */
    EFFECT_MARKED = 3,      /* A delete marker now hides the object. */
    EFFECT_DELETED = 4,
    EFFECT_UNMARKED = 5, /* A delete marker is deleted. */
    EFFECT_AMENDED = 6,
    TRAIL_EFFECTS
};

extern const char *const trail_effect_names[TRAIL_EFFECTS];

/* Who asks for a change, and for what. Any field may be empty, and none may hold a secret. */
struct actor {
    struct slice operation; /* Such as "PutObject" or "admin:users/create". */
    struct slice user_id; /* See user_id.h. Empty for an anonymous caller, and for Talus itself. */
    struct slice access_key;
    struct slice session; /* Such as "job of ann#7 with KEY" or "lifecycle-rule/old-logs". */
    struct slice address;
    struct slice request_id;
    struct slice bucket;
    struct slice key;    /* An object's. */
    struct slice detail; /* The other arguments, such as "name=alice enabled=false". */
};

/* The user and the lasting key that began a session. */
struct session_origin {
    struct slice user_id;
    struct slice access_key;
};

/* Returns "NAME of USER_ID with KEY", for an actor's `session`. */
struct slice trail_session_text(struct arena *arena, struct slice name,
                                struct session_origin origin);
/* Both fields are absent unless the actor's session has such a text. */
struct session_origin trail_session_origin(const struct actor *actor);

/* In the detail of a bucket's deletion that has taken the objects along. */
#define TRAIL_FORCED "force=true"

struct trail_entry {
    struct actor actor;
    enum trail_effect effect;
    struct slice version_id; /* Empty in a bucket that has never had versioning. */
    uint64_t size;
};

enum {
    /* A longer field is cut. An object's key always fits. */
    TRAIL_FIELD_BYTES_MAX = 1024,
};

enum trail_part trail_entry_part(const struct trail_entry *entry);
struct slice trail_entry_encode(struct arena *arena, const struct trail_entry *entry);
MUST_USE bool trail_entry_decode(struct slice value, struct trail_entry *out, struct error *err);

/* The row at this key holds the part's tail, as a feed_mark. */
struct slice trail_feed_key(struct arena *arena, enum trail_part part);
/* This row holds a feed_mark: the last entry that has been trimmed. */
struct slice trail_floor_key(struct arena *arena, enum trail_part part);
/* This row holds a feed_mark: the last entry that has been sent to the channel. */
struct slice trail_sent_key(struct arena *arena, enum trail_part part);

/* One row holds these for the whole cluster. */
struct trail_settings {
    uint64_t max_bytes;   /* Of all parts together. */
    uint64_t max_age_ms;  /* 0 for no limit. */
    struct slice channel; /* Empty for none. */
    uint64_t channel_generation;
    bool is_leaving_channel; /* It gets what is there, and then nothing more. */
};

struct slice trail_settings_key(void);
struct slice trail_settings_encode(struct arena *arena, const struct trail_settings *settings);
/* An absent value decodes as the defaults. */
MUST_USE bool trail_settings_decode(struct slice value, struct trail_settings *out,
                                    struct error *err);

/* Decodes any row of the family, for fsck. */
MUST_USE bool trail_row_check(struct slice key, struct slice value, struct error *err);
