#include "src/placement/extents/extent_read.h"

#include "src/base/thread/wakeup.h"

#include <inttypes.h>
#include <pthread.h>

enum {
    /* A lower layer may take a whole stack's memory to decode, so only this many readers for each
     * core do that at once. A reader then keeps what it has decoded only if that is little. */
    DEEP_READS_PER_CORE = 2,
    KEPT_BYTES_MAX = MIB,
};

/* A node that is read-only is there to rescue what it can, so it goes by the files if the row is
 * lost. */
static bool list_sources(struct replicas *replicas, uint64_t extent, struct shard_sources *out,
                         struct error *err) {
    AUTO_ARENA arena = {0};
    struct extent_row row;
    if (extent_row_get(store_latest(cluster_store(replicas->cluster)), extent, &arena, &row, err)) {
        if (row.id) {
            shard_sources_of_row(out, replicas, &row);
            return true;
        }
        error_fill(err, ERR_CORRUPT, false, "it has no row");
    }
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct local_shard));
    if (cluster_is_read_only(replicas->cluster))
        shard_job_find(replicas->drives, extent, files, &(struct error){0});
    if (files->len)
        shard_sources_of_file(out, replicas, local_shards_best(files), SEARCH_HERE);
    return files->len > 0;
}

static void forget_sources(struct extent_reader *reader) {
    if (reader->sources)
        shard_sources_close(reader->sources);
    g_clear_pointer(&reader->sources, g_free);
}

void extent_reader_trim(struct extent_reader *reader) {
    /* An open file would keep the space of an extent that has been replaced. */
    if (reader->sources)
        shard_sources_close(reader->sources);
    stack_decoder_trim(&reader->decoder);
    g_clear_pointer(&reader->last, g_bytes_unref);
}

void extent_reader_release(struct extent_reader *reader) {
    extent_reader_trim(reader);
    stack_unref(reader->stack);
    g_free(reader->sources);
    *reader = (struct extent_reader){0};
}

bool extent_reader_has(const struct extent_reader *reader, const struct sha256 *sha) {
    return reader->stack && stack_find(reader->stack, sha) < STACK_CHUNKS_MAX;
}

static bool read_source(void *context, uint32_t offset, char *out, size_t len, struct error *err) {
    struct extent_reader *reader = context;
    if (!reader->sources) {
        g_autofree struct shard_sources *sources = g_new(struct shard_sources, 1);
        if (!list_sources(reader->replicas, reader->place.extent, sources, err))
            return false;
        sources->keeps_file = true;
        reader->sources = g_steal_pointer(&sources);
    }
    /* What could not be had fails the CRC of its header or layer. */
    shard_gather_bytes(reader->sources, reader->care, reader->place.offset + offset, out, len);
    return true;
}

static void move_to(struct replicas *replicas, struct extent_reader *reader,
                    struct stack_place place) {
    if (reader->replicas && stack_place_equal(reader->place, place))
        return;
    stack_decoder_trim(&reader->decoder);
    if (reader->place.extent != place.extent)
        forget_sources(reader);
    stack_unref(reader->stack);
    reader->replicas = replicas;
    reader->place = place;
    reader->stack = layer_cache_get_stack(&replicas->extents->cache, place);
}

static bool load_header(struct extent_reader *reader, struct error *err) {
    struct stack_place place = reader->place;
    if (reader->stack)
        return true;
    g_autofree char *header = g_malloc(place.header_len + 1);
    if (!read_source(reader, 0, header, place.header_len, err))
        return false;
    reader->stack = stack_parse(slice_at(header, place.header_len), place.extent, place.offset);
    if (!reader->stack)
        return error_set(err, ERR_CORRUPT, "its header is damaged");
    layer_cache_put_stack(&reader->replicas->extents->cache, place, reader->stack);
    return true;
}

/* What a caller wants from a stack: a chunk, or without `sha` only the header. */
struct wish {
    const struct sha256 *sha;
    char *target;
    size_t target_size;
    struct slice bytes;
};

/* A chunk that is a plain layer by itself needs no decoder, and no copy. */
static bool read_plain(struct extent_reader *reader, const struct stack_layer *layer,
                       struct wish *wish, struct error *err) {
    char *out = wish->target;
    if (!out || wish->target_size != layer->frame_len) {
        out = g_malloc(layer->frame_len);
        g_bytes_unref(reader->last);
        reader->last = g_bytes_new_take(out, layer->frame_len);
    }
    wish->bytes = slice_at(out, layer->frame_len);
    return read_source(reader, layer->frame_offset, out, layer->frame_len, err) &&
           (stack_layer_crc(reader->stack, layer, wish->bytes) == layer->crc ||
            error_set(err, ERR_CORRUPT, "a layer is damaged"));
}

static sem_t deep_reads;

static void allow_deep_reads(void) {
    sem_init(&deep_reads, 0, DEEP_READS_PER_CORE * g_get_num_processors());
}

/* Sets reader->last. */
static bool decode_layer(struct extent_reader *reader, size_t position, struct error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, allow_deep_reads);
    size_t index = reader->stack->chunks[position].layer;
    bool is_deep = chunk_set_count(reader->stack->layers[index].prefix) > 0;
    struct stack_decoder *decoder = &reader->decoder;
    decoder->stack = reader->stack;
    decoder->read = read_source;
    decoder->context = reader;
    if (is_deep)
        wakeup_await(&deep_reads);
    if (stack_decoder_chunk(decoder, position, &(struct slice){0}, err))
        reader->last = g_bytes_ref(decoder->layers[index]);
    if (stack_decoder_bytes(decoder) > KEPT_BYTES_MAX)
        stack_decoder_trim(decoder);
    if (is_deep)
        sem_post(&deep_reads);
    return reader->last != NULL;
}

/* Only the layer that was asked for is cached. Those that it was decoded from would crowd out the
 * layers of other downloads. */
static bool load_layer(struct extent_reader *reader, size_t position, struct error *err) {
    struct layer_cache *cache = &reader->replicas->extents->cache;
    size_t index = reader->stack->chunks[position].layer;
    g_bytes_unref(reader->last);
    reader->last = layer_cache_get_layer(cache, reader->place, index);
    if (reader->last)
        return true;
    if (!decode_layer(reader, position, err))
        return false;
    if (reader->stack->layers[index].kind == LAYER_ZSTD)
        layer_cache_put_layer(cache, reader->place, index, reader->last);
    return true;
}

static bool read_from_source(struct extent_reader *reader, struct wish *wish, struct error *err) {
    if (!load_header(reader, err))
        return false;
    if (!wish->sha)
        return true;
    size_t position = stack_find(reader->stack, wish->sha);
    if (position == STACK_CHUNKS_MAX)
        return error_set(err, ERR_CORRUPT, "it lacks the chunk");
    const struct stack_chunk *chunk = &reader->stack->chunks[position];
    const struct stack_layer *layer = &reader->stack->layers[chunk->layer];
    if (layer->kind == LAYER_PLAIN && layer->frame_len == chunk->size)
        return read_plain(reader, layer, wish, err);
    if (!load_layer(reader, position, err))
        return false;
    wish->bytes =
        slice_head(slice_skip(slice_of_bytes(reader->last), chunk->layer_offset), chunk->size);
    return true;
}

/* The second try lists the sources anew, since shards may have moved or drives come back. A failure
 * that is not damage says nothing of the shards, and so outweighs any damage. */
static bool read_from_any(struct extent_reader *reader, struct wish *wish, struct error *err) {
    reader->care = READ_QUICKLY;
    if (read_from_source(reader, wish, err))
        return true;
    reader->replicas->extents->corrupt_reads += reader->sources && !reader->sources->has_doubt;
    forget_sources(reader);
    reader->care = READ_CAREFULLY;
    if (read_from_source(reader, wish, err))
        return true;
    if (reader->sources && reader->sources->has_doubt)
        *err = reader->sources->doubt;
    forget_sources(reader);
    return error_wrap(err, "the stack at %u of extent " EXTENT_ID_FORMAT, reader->place.offset,
                      reader->place.extent);
}

bool extent_reader_read(struct replicas *replicas, struct extent_reader *reader,
                        struct stack_place place, const struct sha256 *sha, char *target,
                        size_t target_size, struct slice *out, struct error *err) {
    struct wish wish = {sha, .target_size = target_size};
    wish.target = target;
    move_to(replicas, reader, place);
    bool succeeded = read_from_any(reader, &wish, err);
    *out = succeeded ? wish.bytes : NO_SLICE;
    return succeeded;
}

bool extent_read_header(struct replicas *replicas, struct stack_place place, struct stack **out,
                        struct error *err) {
    AUTO(extent_reader_release) struct extent_reader reader = {0};
    move_to(replicas, &reader, place);
    if (!read_from_any(&reader, &(struct wish){0}, err))
        return false;
    *out = stack_ref(reader.stack);
    return true;
}

bool extent_load_stack_from(struct shard_sources *sources, struct stack_place place,
                            struct stack_copy *out) {
    char *buffer = g_malloc(place.len + 1);
    bool is_verified = shard_gather_bytes(sources, READ_CAREFULLY, place.offset, buffer, place.len);
    stack_copy_take(out, place, buffer);
    return is_verified;
}

bool extent_load_stack(struct replicas *replicas, struct stack_place place, struct stack_copy *out,
                       struct error *err) {
    struct shard_sources sources;
    if (!list_sources(replicas, place.extent, &sources, err))
        return err->code == ERR_CORRUPT;
    extent_load_stack_from(&sources, place, out);
    if (stack_copy_is_whole(out) || !sources.has_doubt)
        return true;
    *err = sources.doubt;
    return false;
}
