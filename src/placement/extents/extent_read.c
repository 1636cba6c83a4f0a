#include "src/placement/extents/extent_read.h"

#include "src/base/io/file.h"
#include "src/base/thread/wakeup.h"
#include "src/placement/extents/extent_rpc.h"

#include <inttypes.h>
#include <pthread.h>

enum {
    /* A lower layer may take a whole stack's memory to decode, so only this many readers for each
     * core do that at once. A reader then keeps what it has decoded only if that is little. */
    DEEP_READS_PER_CORE = 2,
    KEPT_BYTES_MAX = MIB,
};

/* The nodes to ask for an extent: this one, then the holders that its row names, then the rest. A
 * node that has come back under a new id has files that no row names. */
struct sources {
    size_t count;
    uint64_t ids[MEMBERS_MAX + 1];
    bool is_holder[MEMBERS_MAX + 1];
};

/* The search starts at a random member, to share the load. */
static void add_sources(struct sources *sources, const struct roster *roster, member_mask members,
                        bool are_holders) {
    for (size_t turn = 0, first = g_random_int(); turn < roster->count; turn++) {
        size_t position = (first + turn) % roster->count;
        if (!(members & MEMBER_BIT(position)))
            continue;
        sources->is_holder[sources->count] = are_holders;
        sources->ids[sources->count++] = roster->members[position].id;
    }
}

static struct sources list_sources(struct replicas *replicas, uint64_t extent) {
    struct sources sources = {.count = 1, .ids = {cluster_node_id(replicas->cluster)}};
    AUTO_ARENA arena = {0};
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    struct extent_record record;
    struct error ignored;
    if (!rows_read_extent(snapshot, extent, &arena, &record, &ignored))
        return sources;
    member_mask own = replicas_own_bit(replicas, roster);
    member_mask holders = extent_holders(roster, &record);
    sources.is_holder[0] = extent_record_has_holder(&record, sources.ids[0]);
    member_mask stalled = replicas_find_stalled(replicas, roster);
    add_sources(&sources, roster, holders & ~own & ~stalled, true);
    add_sources(&sources, roster, holders & ~own & stalled, true);
    add_sources(&sources, roster, ~holders & ~own, false);
    return sources;
}

static void close_file(struct extent_reader *reader) {
    if (reader->is_open)
        file_close_at(&reader->fd);
    reader->is_open = false;
}

void extent_reader_trim(struct extent_reader *reader) {
    stack_decoder_trim(&reader->decoder);
    g_clear_pointer(&reader->last, g_bytes_unref);
    /* An open file would keep the space of an extent that has been replaced. */
    close_file(reader);
}

void extent_reader_release(struct extent_reader *reader) {
    extent_reader_trim(reader);
    stack_unref(reader->stack);
    *reader = (struct extent_reader){0};
}

bool extent_reader_has(const struct extent_reader *reader, const struct sha256 *sha) {
    return reader->stack && stack_find(reader->stack, sha) < STACK_CHUNKS_MAX;
}

static bool read_source(void *context, uint32_t offset, char *out, size_t len, struct error *err) {
    struct extent_reader *reader = context;
    struct replicas *replicas = reader->replicas;
    offset += reader->place.offset;
    if (reader->source != cluster_node_id(replicas->cluster))
        return extent_rpc_read(replicas, reader->source, reader->place.extent, offset, out, len,
                               err);
    if (!reader->is_open &&
        !extent_file_open(replicas->extents, reader->place.extent, &reader->fd, err))
        return false;
    reader->is_open = true;
    extent_file_read(reader->fd, offset, out, len);
    return true;
}

static void move_to(struct replicas *replicas, struct extent_reader *reader,
                    struct stack_place place) {
    if (reader->replicas && stack_place_equal(reader->place, place))
        return;
    stack_decoder_trim(&reader->decoder);
    if (reader->place.extent != place.extent) {
        close_file(reader);
        reader->source = cluster_node_id(replicas->cluster);
    }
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

static bool read_into_target(struct extent_reader *reader, const struct stack_layer *layer,
                             struct wish *wish, struct error *err) {
    wish->bytes = slice_at(wish->target, wish->target_size);
    return read_source(reader, layer->frame_offset, wish->target, layer->frame_len, err) &&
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
    if (wish->target && layer->kind == LAYER_PLAIN && layer->frame_len == chunk->size &&
        chunk->size == wish->target_size)
        return read_into_target(reader, layer, wish, err);
    if (!load_layer(reader, position, err))
        return false;
    wish->bytes =
        slice_head(slice_skip(slice_of_bytes(reader->last), chunk->layer_offset), chunk->size);
    return true;
}

/* Has the holder check its copy, which marks it for repair. */
static void report_damage(struct replicas *replicas, uint64_t id, struct stack_place place) {
    AUTO_STACK_COPY copy = {0};
    struct error ignored;
    if (id != cluster_node_id(replicas->cluster))
        extent_rpc_check_stack(replicas, id, place);
    else if (!stack_damage_check(replicas->extents, place, CHECK_CRCS, &copy, &ignored))
        replicas->repair_requests++;
    else
        replicas->extents->corrupt_reads++;
}

/* A failure that is not damage says nothing of the copy, and so outweighs any damage. */
static void note_failure(const struct error *failure, struct error *err) {
    if (err->code == ERR_CORRUPT)
        *err = *failure;
}

static bool read_from_any(struct extent_reader *reader, struct wish *wish, struct error *err) {
    struct error failure;
    if (read_from_source(reader, wish, &failure))
        return true;
    struct stack_place place = reader->place;
    struct sources sources = list_sources(reader->replicas, place.extent);
    uint64_t tried = reader->source;
    struct error tried_failure = failure;
    error_fill(err, ERR_CORRUPT, false, "no node holds it");
    for (size_t i = 0; i < sources.count; i++) {
        reader->source = sources.ids[i];
        failure = tried_failure;
        if (reader->source != tried && read_from_source(reader, wish, &failure))
            return true;
        if (!sources.is_holder[i] && (i > 0 || failure.code == ERR_CORRUPT))
            continue;
        if (failure.code == ERR_CORRUPT)
            report_damage(reader->replicas, reader->source, place);
        note_failure(&failure, err);
    }
    return error_wrap(err, "the stack at %u of extent " EXTENT_ID_FORMAT, place.offset,
                      place.extent);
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

static bool load_copy(struct replicas *replicas, uint64_t id, struct stack_place place,
                      struct stack_copy *out, struct error *err) {
    if (id == cluster_node_id(replicas->cluster))
        return stack_damage_check(replicas->extents, place, CHECK_CRCS, out, err);
    g_autofree char *buffer = g_malloc(place.len);
    if (!extent_rpc_read(replicas, id, place.extent, place.offset, buffer, place.len, err))
        return false;
    stack_copy_take(out, place, g_steal_pointer(&buffer));
    if (!stack_copy_is_whole(out))
        extent_rpc_check_stack(replicas, id, place);
    return true;
}

static size_t rate_copy(const struct stack_copy *copy) {
    return copy->stack ? 1 + chunk_set_count(copy->intact) : 0;
}

bool extent_load_stack(struct replicas *replicas, struct stack_place place, struct stack_copy *out,
                       struct error *err) {
    struct sources sources = list_sources(replicas, place.extent);
    err->code = ERR_CORRUPT;
    for (size_t i = 0; i < sources.count && !stack_copy_is_whole(out); i++) {
        AUTO_STACK_COPY copy = {0};
        struct error failure;
        if (!load_copy(replicas, sources.ids[i], place, &copy, &failure)) {
            if (sources.is_holder[i] || i == 0)
                note_failure(&failure, err);
        } else if (rate_copy(&copy) > rate_copy(out)) {
            struct stack_copy worse = *out;
            *out = copy;
            copy = worse;
        }
    }
    return stack_copy_is_whole(out) || err->code == ERR_CORRUPT;
}

void stack_survey_release(struct stack_survey *survey) {
    arena_release(&survey->arena);
}

static void survey_holders(struct replicas *replicas, struct stack_survey *survey) {
    struct arena *arena = &survey->arena;
    arena_release(arena);
    survey->health = stack_damage_lookup(replicas->extents, survey->place, arena);
    if (survey->health.is_whole)
        return;
    struct sources sources = list_sources(replicas, survey->place.extent);
    for (size_t i = 1; i < sources.count && !survey->health.is_whole; i++) {
        struct stack_health health;
        struct error ignored;
        if (extent_rpc_lookup(replicas, sources.ids[i], survey->place, arena, &health, &ignored))
            survey->health = (struct stack_health){
                health.is_whole, arena_join(arena, survey->health.intact_shas, health.intact_shas)};
    }
}

bool stack_survey_finds(struct replicas *replicas, struct stack_survey *survey,
                        const struct sha256 *sha) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    struct stack_record record;
    struct error ignored;
    if (!extent_locate(snapshot, sha, &record, &ignored) || !record.place.extent)
        return false;
    if (!stack_place_equal(survey->place, record.place)) {
        survey->place = record.place;
        survey_holders(replicas, survey);
    }
    return stack_health_has(survey->health, sha);
}
