#include "src/base/hash/hash_stream.h"

#include <pthread.h>

#include "src/base/hash/multibuffer.h"
#include "src/base/thread/thread_pool.h"

static size_t core_count;

static GMutex lock; /* Guards the variables below, and each stream's shared fields. */
static GCond hashed;
static GQueue waiting_md5;
static GQueue waiting_sha256;
static size_t stream_count;

static GQueue *queue_of(const struct hash_stream *stream) {
    return stream->hasher->kind == CHECKSUM_MD5 ? &waiting_md5 : &waiting_sha256;
}

/* Hashes the streams at the head of the queue, and releases the lock while it does. */
static void hash_waiting_locked(GQueue *waiting) {
    size_t width = multibuffer_width(waiting == &waiting_md5 ? CHECKSUM_MD5 : CHECKSUM_SHA256);
    struct hash_stream *streams[LANES];
    struct hashing list[LANES];
    size_t count = 0;
    for (; waiting->length && count < width; count++) {
        streams[count] = g_queue_pop_head_link(waiting)->data;
        streams[count]->is_taken = true;
        list[count] = (struct hashing){streams[count]->hasher, streams[count]->unhashed};
    }
    g_mutex_unlock(&lock);
    multibuffer_update(list, count);
    g_mutex_lock(&lock);
    for (size_t i = 0; i < count; i++) {
        streams[i]->is_taken = false;
        streams[i]->unhashed = NO_SLICE;
    }
    g_cond_broadcast(&hashed);
}

static void hash_on_spare_thread(void *waiting) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    hash_waiting_locked(waiting);
}

static void count_cores(void) {
    core_count = g_get_num_processors();
}

void hash_stream_start(struct hash_stream *stream, struct hasher *hasher) {
    g_assert(hasher->kind == CHECKSUM_MD5 || hasher->kind == CHECKSUM_SHA256);
    *stream = (struct hash_stream){hasher, .link.data = stream};
}

void hash_stream_release(struct hash_stream *stream) {
    if (!stream->is_counted)
        return;
    hash_stream_await(stream);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    stream->is_counted = false;
    stream_count--;
}

void hash_stream_add(struct hash_stream *stream, struct slice bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!stream->hasher)
        return;
    hash_stream_await(stream);
    if (bytes.len < HASH_SHARED_BYTES_MIN) {
        hasher_update(stream->hasher, bytes);
        return;
    }
    pthread_once(&once, count_cores);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    stream_count += !stream->is_counted;
    stream->is_counted = true;
    stream->unhashed = bytes;
    g_queue_push_tail_link(queue_of(stream), &stream->link);
    /* If no thread is available, the next call on this stream hashes the bytes. */
    if (2 * stream_count <= core_count)
        thread_pool_run(hash_on_spare_thread, queue_of(stream));
}

static void await_bytes_locked(struct hash_stream *stream, const char *bytes) {
    if (!bytes || stream->unhashed.ptr != bytes)
        return;
    if (!stream->is_taken) {
        g_queue_unlink(queue_of(stream), &stream->link);
        g_queue_push_head_link(queue_of(stream), &stream->link);
        hash_waiting_locked(queue_of(stream));
    }
    while (stream->unhashed.ptr == bytes)
        g_cond_wait(&hashed, &lock);
}

void hash_stream_await(struct hash_stream *stream) {
    if (!stream->is_counted)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    await_bytes_locked(stream, stream->unhashed.ptr);
}

void hash_stream_await_bytes(struct hash_stream *stream, struct slice bytes) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    await_bytes_locked(stream, bytes.ptr);
}
