/* hash_stream.h computes the MD5 or the SHA-256 of an upload together with those of other uploads,
 * using multibuffer.h. Bytes are hashed as late as possible, when some stream needs its own result,
 * because more streams have bytes waiting by then. If there are cores to spare, a pool thread
 * starts on the bytes at once instead.
 *
 * Invariants: A stream must not be moved.
 *
 * Threads: Only one thread at a time may use a stream, except through hash_stream_await_bytes. */
#pragma once

#include "src/base/hash/checksum.h"

enum {
    /* Fewer bytes than this are hashed at once, which is quicker than queueing them. */
    HASH_SHARED_BYTES_MIN = 32 * KIB
};

struct hash_stream {
    struct hasher *hasher; /* NULL in a zeroed stream, which ignores all bytes. */
    bool is_counted;       /* Whether the stream is counted among those that keep a core busy. */

    /* Shared with the thread that hashes. */
    struct slice unhashed;
    bool is_taken;
    GList link;
};

/* The hasher is up to date after hash_stream_await, and must not be used before. */
void hash_stream_start(struct hash_stream *stream, struct hasher *hasher);
/* Waits for any running work. Accepts a zeroed stream. */
void hash_stream_release(struct hash_stream *stream);

/* The bytes must stay as they are until the next call on this stream. */
void hash_stream_add(struct hash_stream *stream, struct slice bytes);
void hash_stream_await(struct hash_stream *stream);
/* Returns once the stream is done with `bytes`, which were passed to hash_stream_add. Any thread
 * may call it. */
void hash_stream_await_bytes(struct hash_stream *stream, struct slice bytes);
