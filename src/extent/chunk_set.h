/* chunk_set.h is a set of positions in one stack, such as the chunks of a layer.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/extent_record.h"

enum {
    CHUNK_SET_WORDS = STACK_CHUNKS_MAX / 64
};

/* A zeroed set is empty. */
struct chunk_set {
    uint64_t words[CHUNK_SET_WORDS];
};

static inline void chunk_set_add(struct chunk_set *set, size_t position) {
    set->words[position / 64] |= (uint64_t)1 << position % 64;
}

static inline bool chunk_set_has(struct chunk_set set, size_t position) {
    return set.words[position / 64] >> position % 64 & 1;
}

static inline size_t chunk_set_count(struct chunk_set set) {
    size_t count = 0;
    for (size_t i = 0; i < CHUNK_SET_WORDS; i++)
        count += (size_t)__builtin_popcountll(set.words[i]);
    return count;
}

static inline struct chunk_set chunk_set_without(struct chunk_set set, struct chunk_set other) {
    for (size_t i = 0; i < CHUNK_SET_WORDS; i++)
        set.words[i] &= ~other.words[i];
    return set;
}

static inline bool chunk_set_is_within(struct chunk_set set, struct chunk_set other) {
    return chunk_set_count(chunk_set_without(set, other)) == 0;
}

static inline bool chunk_set_equal(struct chunk_set a, struct chunk_set b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

/* Returns the least position at or above `from`, or STACK_CHUNKS_MAX if there is none. */
static inline size_t chunk_set_next(struct chunk_set set, size_t from) {
    for (; from < STACK_CHUNKS_MAX; from = (from / 64 + 1) * 64) {
        uint64_t rest = set.words[from / 64] >> from % 64;
        if (rest)
            return from + (size_t)__builtin_ctzll(rest);
    }
    return STACK_CHUNKS_MAX;
}

#define FOR_EACH_CHUNK(position, set) \
    for (size_t position = chunk_set_next(set, 0); (position) < STACK_CHUNKS_MAX; \
         (position) = chunk_set_next(set, (position) + 1))
