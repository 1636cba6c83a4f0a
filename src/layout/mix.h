/* mix.h turns two ids into the number that rendezvous hashing draws for them.
 *
 * Invariants: Nodes of every release must draw the same, so these functions never change.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include <stdint.h>

/* SplitMix64's finaliser. */
static inline uint64_t mix_64(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* Returns a number between 0 and 1, and neither of those. */
static inline double mix_uniform(uint64_t hash, uint64_t id) {
    return ((double)(mix_64(hash ^ mix_64(id)) >> 12) + 0.5) * 0x1p-52;
}
