/* md5_stream.h: the MD5 of an upload, computed in lanes together with those of other uploads.
 * Bytes are hashed as late as possible, when some stream needs its own done: more are waiting then.
 * With cores to spare, another thread starts at once instead.
 * Threads: One at a time for a stream, which must not move. */
#pragma once

#include "src/base/hash/checksum.h"

enum {
    /* Fewer bytes are hashed sooner than they are handed over. */
    MD5_SHARED_BYTES_MIN = 32 * KIB
};

struct md5_stream {
    struct hasher hasher;
    bool is_counted; /* Among the streams that keep a core busy. */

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
/* Returns once the stream is done with these bytes, which it was given. Any thread may call it. */
void md5_stream_await_bytes(struct md5_stream *stream, struct slice bytes);
struct checksum md5_stream_finish(struct md5_stream *stream);
