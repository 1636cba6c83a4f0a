/* version_id.h defines the id of an object's version, which also gives the version's place among
 * the others of its key.
 *
 * Invariants: The order of two places depends on nothing else, so two stores that hold the same
 * versions agree on the latest. A foreign id is valid in a header, in XML and in a log.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/slice.h"

enum {
    FOREIGN_ID_BYTES_MIN = 16,
    FOREIGN_ID_BYTES_MAX = 127,
    VERSION_PLACE_BYTES = 16, /* In a key. */
};

/* A higher sequence from another store is refused, so that later versions always have room. */
#define VERSION_SEQUENCE_MAX ((uint64_t)1 << 62)

struct version_id {
    /* These two are the place. A later version has a higher sequence, or the same sequence and a
     * lower nonce. */
    uint64_t sequence;
    uint64_t nonce; /* 0 for the version "null". */
    /* The id that another server gave the version, which clients see instead of the place. */
    char foreign[FOREIGN_ID_BYTES_MAX + 1];
};

struct version_text {
    char text[FOREIGN_ID_BYTES_MAX + 1];
};

/* Formats the id as clients see it: "null", the foreign id, or the place in 32 hex digits. */
struct version_text version_id_text(struct version_id id);

/* The text of "null" or of a foreign id does not tell the place: head_find_version finds it. */
MUST_USE bool version_id_parse(struct slice text, struct version_id *out);

/* Makes the id of a version that another server calls `text`, which may be "null". Fails if Talus
 * cannot keep such an id. */
MUST_USE bool version_id_adopt(struct slice text, uint64_t sequence, struct version_id *out);

/* Returns the id without its foreign text. */
struct version_id version_id_place(const struct version_id *id);

/* Whether clients know the two by the same text. */
bool version_id_equal(const struct version_id *a, const struct version_id *b);
bool version_id_is_later(const struct version_id *a, const struct version_id *b);

/* Returns the sequence for a version that was written at this time. It leaves room on both sides
 * for thousands of other versions of the same millisecond. */
uint64_t version_sequence_at(uint64_t unix_ms);
