/* sketch.h samples a chunk's content, so that similar chunks can be found without comparing their
 * bytes. As in Odess, a rolling hash covers every window of 32 bytes, and the windows with the
 * least hashes are the chunk's features. Two chunks share about as many of their features as of
 * their windows, wherever those lie.
 *
 * Invariants: The hash is part of the format. With another, new chunks would resemble no old one.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/reference_record.h"

enum {
    SKETCH_FEATURES_MAX = 32,
    /* A chunk is looked up by more features than it is listed under, because new content or a moved
     * cut may bring in lesser hashes. */
    SKETCH_PROBES = 8,
};

struct sketch {
    uint64_t keys[SKETCH_KEYS]; /* The least features, under which the chunk is listed; or 0. */
    uint16_t tag_count;
    uint16_t tags[SKETCH_FEATURES_MAX]; /* The low bits of every feature. */
};

/* `probes` gets the least features, and then zeros. It may be NULL. */
struct sketch sketch_of(struct slice bytes, uint64_t probes[SKETCH_PROBES]);

/* Returns a bit for each of the sketch's features that `other` has too. */
uint32_t sketch_shared(const struct sketch *sketch, const struct sketch *other);
/* Returns the percentage of the sketch's features that these bits stand for. */
unsigned sketch_percent(const struct sketch *sketch, uint32_t shared);

void sketch_put(GString *out, const struct sketch *sketch);
struct sketch sketch_take(struct cursor *cursor);
