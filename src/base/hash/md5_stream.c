#include "src/base/hash/md5_stream.h"

#include <pthread.h>

#include "src/base/hash/cpu_features.h"
#include "src/base/hash/multibuffer.h"
#include "src/base/thread/thread_pool.h"

static size_t core_count;

static GMutex lock; /* Guards the variables below, and each stream's shared fields. */
static GCond hashed;
static GQueue waiting;
static size_t stream_count;

/* Hashes the streams at the head of the queue, and releases the lock while it does. */
static void hash_waiting_locked(void) {
    struct md5_stream *streams[LANES];
    struct hashing list[LANES];
    size_t count = 0;
    for (; waiting.length && count < (processor.has_avx512 ? LANES : 1); count++) {
        streams[count] = g_queue_pop_head_link(&waiting)->data;
        streams[count]->is_taken = true;
        list[count] = (struct hashing){&streams[count]->hasher, streams[count]->unhashed};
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

static void hash_on_spare_thread(void *unused G_GNUC_UNUSED) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    hash_waiting_locked();
}

static void count_cores(void) {
    core_count = g_get_num_processors();
}

void md5_stream_start(struct md5_stream *stream) {
    *stream = (struct md5_stream){.link.data = stream};
    hasher_start(&stream->hasher, CHECKSUM_MD5);
}

void md5_stream_release(struct md5_stream *stream) {
    if (!stream->is_counted)
        return;
    md5_stream_await(stream);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    stream->is_counted = false;
    stream_count--;
}

void md5_stream_add(struct md5_stream *stream, struct slice bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    md5_stream_await(stream);
    if (bytes.len < MD5_SHARED_BYTES_MIN) {
        hasher_update(&stream->hasher, bytes);
        return;
    }
    pthread_once(&once, count_cores);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    stream_count += !stream->is_counted;
    stream->is_counted = true;
    stream->unhashed = bytes;
    g_queue_push_tail_link(&waiting, &stream->link);
    /* If no thread is available, the next call on this stream hashes the bytes. */
    if (2 * stream_count <= core_count)
        thread_pool_run(hash_on_spare_thread, NULL);
}

static void await_bytes_locked(struct md5_stream *stream, const char *bytes) {
    if (!bytes || stream->unhashed.ptr != bytes)
        return;
    if (!stream->is_taken) {
        g_queue_unlink(&waiting, &stream->link);
        g_queue_push_head_link(&waiting, &stream->link);
        hash_waiting_locked();
    }
    while (stream->unhashed.ptr == bytes)
        g_cond_wait(&hashed, &lock);
}

void md5_stream_await(struct md5_stream *stream) {
    if (!stream->is_counted)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    await_bytes_locked(stream, stream->unhashed.ptr);
}

void md5_stream_await_bytes(struct md5_stream *stream, struct slice bytes) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    await_bytes_locked(stream, bytes.ptr);
}

struct checksum md5_stream_finish(struct md5_stream *stream) {
    md5_stream_await(stream);
    return hasher_finish(&stream->hasher);
}
