/* md5_stream.h computes the MD5 of an upload together with those of other uploads, using
 * multibuffer.h. Bytes are hashed as late as possible, when some stream needs its own result,
 * because more streams have bytes waiting by then. If there are cores to spare, a pool thread
 * starts on the bytes at once instead.
 *
 * Invariants: A stream must not be moved.
 *
 * Threads: Only one thread at a time may use a stream, except through md5_stream_await_bytes. */
#pragma once

#include "src/base/hash/checksum.h"

enum {
    /* Fewer bytes than this are hashed at once, which is quicker than queueing them. */
    MD5_SHARED_BYTES_MIN = 32 * KIB
};

struct md5_stream {
    struct hasher hasher;
    bool is_counted; /* Whether the stream is counted among those that keep a core busy. */

    /* Shared with the thread that hashes. */
    struct slice unhashed;
    bool is_taken;
    GList link;
};

void md5_stream_start(struct md5_stream *stream);
/* Waits for any running work. Accepts a zeroed stream. */
void md5_stream_release(struct md5_stream *stream);

/* The bytes must stay as they are until the next call on this stream. */
void md5_stream_add(struct md5_stream *stream, struct slice bytes);
void md5_stream_await(struct md5_stream *stream);
/* Returns once the stream is done with `bytes`, which were passed to md5_stream_add. Any thread may
 * call it. */
void md5_stream_await_bytes(struct md5_stream *stream, struct slice bytes);
struct checksum md5_stream_finish(struct md5_stream *stream);
