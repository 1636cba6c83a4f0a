#include "src/placement/chunks/replica_read.h"

#include "src/base/log.h"
#include "src/placement/chunks/chunk_rpc.h"
#include "src/placement/extents/chunk_search.h"

enum {
    /* Members are asked twice, because a copy can move from a node that has not been asked yet to
     * one that has. */
    SEARCH_ROUNDS = 2,
    NO_SOURCE = MEMBERS_MAX,
    /* How often repack may move a chunk during one read before the read gives up. */
    MOVES_MAX = 8,
};

/* The chunks of a run that this node lacks, in order. Each has been requested from one member. */
struct pipeline {
    struct chunk chunks[RUN_CHUNKS_MAX];
    uint8_t sources[RUN_CHUNKS_MAX];
    size_t count;
    size_t next;
    struct call calls[MEMBERS_MAX];
};

static bool fetch_from(struct replicas *replicas, uint64_t id, struct chunk *chunks, size_t count,
                       struct arena *arena) {
    struct selection lacking = {.chunks = chunks};
    for (size_t i = 0; i < count; i++)
        if (!chunks[i].bytes.ptr)
            selection_add(&lacking, i);
    if (lacking.count == 0)
        return true;
    AUTO_CALL call = {0};
    struct error ignored;
    if (!chunk_rpc_begin_fetch(replicas, &call, id, &lacking, &ignored))
        return false;
    for (size_t i = 0; i < lacking.count; i++) {
        struct chunk *chunk = &chunks[lacking.positions[i]];
        struct slice bytes;
        if (!chunk_rpc_read_chunk(replicas, &call, &chunk->sha, &bytes, &ignored))
            return false;
        if (bytes.ptr)
            chunk->bytes = arena_copy(arena, bytes);
    }
    return chunk_rpc_end_fetch(&call);
}

bool replica_read_from_any(struct replicas *replicas, const struct roster *roster,
                           struct chunk *chunks, size_t count, struct arena *arena) {
    /* The search starts at a random member, to share the load. */
    size_t first = g_random_int();
    bool all_answered = true;
    size_t members = roster->count;
    for (size_t turn = 0; members && turn < SEARCH_ROUNDS * members; turn++) {
        const struct member *member = &roster->members[(first + turn) % members];
        if (member->id == cluster_node_id(replicas->cluster))
            continue;
        bool must_answer = member->state == MEMBER_ACTIVE || member->state == MEMBER_DRAINING;
        all_answered &= fetch_from(replicas, member->id, chunks, count, arena) || !must_answer;
    }
    return all_answered;
}

static void end_calls(struct pipeline *pipeline) {
    for (size_t i = pipeline->next; i < pipeline->count; i++)
        if (pipeline->sources[i] != NO_SOURCE)
            call_end(&pipeline->calls[pipeline->sources[i]]);
    for (size_t position = 0; position < MEMBERS_MAX; position++)
        chunk_rpc_end_fetch(&pipeline->calls[position]);
    pipeline->count = 0;
    pipeline->next = 0;
}

void chunk_reader_release(struct chunk_reader *reader) {
    stored_chunk_reader_release(&reader->local);
    extent_reader_release(&reader->stacked);
    if (reader->pipeline)
        end_calls(reader->pipeline);
    g_clear_pointer(&reader->pipeline, g_free);
    arena_release(&reader->rescued);
}

void chunk_reader_trim(struct chunk_reader *reader) {
    stored_chunk_reader_trim(&reader->local);
    extent_reader_trim(&reader->stacked);
}

static member_mask find_hinted(const struct roster *roster, const struct run *run) {
    member_mask hinted = 0;
    for (size_t i = 0; i < run->holder_count; i++) {
        const struct member *member = roster_find(roster, run->holders[i]);
        if (member)
            hinted |= MEMBER_BIT(member - roster->members);
    }
    return hinted;
}

/* Prefers an owner that acknowledged the run's upload, because repair may not have brought the
 * chunk to a newer owner yet. */
static uint8_t choose_source(const struct roster *roster, const struct sha256 *sha,
                             member_mask hinted, member_mask unusable) {
    struct ranking ranking;
    placement_rank(roster, sha, &ranking);
    member_mask owners = ranking_first(&ranking, roster->copies, 0);
    member_mask source = ranking_first(&ranking, 1, unusable | ~(owners & hinted));
    if (!source)
        source = ranking_first(&ranking, 1, unusable);
    return (uint8_t)member_first(source);
}

static bool is_stacked(struct replicas *replicas, const struct sha256 *sha) {
    struct count_record record;
    struct error ignored;
    return rows_read_count(store_latest(cluster_store(replicas->cluster)), sha, &record, NULL,
                           &ignored) &&
           record.home.stack;
}

static void start_pipeline(struct replicas *replicas, const struct roster *roster,
                           struct pipeline *pipeline, const struct run *run, size_t position,
                           size_t end) {
    end_calls(pipeline);
    member_mask hinted = find_hinted(roster, run);
    member_mask unusable = replicas_find_down(replicas, roster) |
                           replicas_find_stalled(replicas, roster) |
                           replicas_own_bit(replicas, roster);
    for (size_t i = position; i < end; i++) {
        const struct sha256 *sha = &run->chunks[i].sha;
        if (i > position &&
            (chunk_store_holds(replicas->chunk_store, sha) || is_stacked(replicas, sha)))
            continue;
        pipeline->chunks[pipeline->count].sha = *sha;
        pipeline->sources[pipeline->count++] = choose_source(roster, sha, hinted, unusable);
    }
    for (size_t source = 0; source < roster->count; source++) {
        struct selection asked = {.chunks = pipeline->chunks};
        for (size_t i = 0; i < pipeline->count; i++)
            if (pipeline->sources[i] == source)
                selection_add(&asked, i);
        /* If this call fails, each of its chunks is searched for on all members when it is read. */
        struct error ignored;
        if (asked.count && !chunk_rpc_begin_fetch(replicas, &pipeline->calls[source],
                                                  roster->members[source].id, &asked, &ignored))
            call_end(&pipeline->calls[source]);
    }
}

/* Returns an absent slice if the member that was asked for the chunk did not deliver it. */
static struct slice read_pipelined(struct replicas *replicas, const struct roster *roster,
                                   struct chunk_reader *reader, const struct run *run,
                                   size_t position, size_t end) {
    const struct sha256 *sha = &run->chunks[position].sha;
    if (!reader->pipeline)
        reader->pipeline = g_new0(struct pipeline, 1);
    struct pipeline *pipeline = reader->pipeline;
    if (pipeline->next == pipeline->count ||
        !sha256_equal(&pipeline->chunks[pipeline->next].sha, sha))
        start_pipeline(replicas, roster, pipeline, run, position, end);
    size_t source = pipeline->sources[pipeline->next++];
    struct slice bytes;
    struct error ignored;
    bool delivered =
        source != NO_SOURCE && pipeline->calls[source].connection &&
        chunk_rpc_read_chunk(replicas, &pipeline->calls[source], sha, &bytes, &ignored);
    return delivered ? bytes : NO_SLICE;
}

static void rewrite_damaged_copy(struct replicas *replicas, const struct chunk *chunk,
                                 const struct error *damage) {
    struct error err;
    if (chunk_store_anchor(replicas->chunk_store, chunk, 1, cluster_now(replicas->cluster), &err))
        log_warning("%s; it is restored from another node", damage->cause);
    else
        log_error("%s; it cannot be written again: %s", damage->cause, err.cause);
}

static bool read_from_packs(struct replicas *replicas, struct chunk_reader *reader,
                            const struct run *run, size_t position, size_t end,
                            const struct error *damage, struct slice *out, struct error *err) {
    struct chunk chunk = {.sha = run->chunks[position].sha};
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    arena_release(&reader->rescued);
    if (roster->count > 1)
        chunk.bytes = read_pipelined(replicas, roster, reader, run, position, end);
    bool all_answered =
        chunk.bytes.ptr || replica_read_from_any(replicas, roster, &chunk, 1, &reader->rescued);
    /* A copy on a drive that is away is left to repair, since the drive may return. */
    if (chunk.bytes.ptr && damage && damage->code != ERR_UNAVAILABLE)
        rewrite_damaged_copy(replicas, &chunk, damage);
    *out = chunk.bytes;
    if (out->ptr)
        return true;
    /* The chunk may have moved to this node during the search. */
    if (!damage &&
        (!chunk_store_read(replicas->chunk_store, &reader->local, &chunk.sha, out, err) ||
         out->ptr))
        return out->ptr != NULL;
    if (!all_answered)
        return error_set(err, ERR_NO_QUORUM, "chunk %s is on no node that is up",
                         sha256_hex(&chunk.sha).text);
    if (!damage && chunk_store_has_unseen_drive(replicas->chunk_store))
        return error_set(err, ERR_UNAVAILABLE, "chunk %s is on no drive that is in service",
                         sha256_hex(&chunk.sha).text);
    if (!damage)
        return error_set(err, ERR_CORRUPT, "chunk %s is missing", sha256_hex(&chunk.sha).text);
    *err = *damage;
    return false;
}

static bool read_from_stack(struct replicas *replicas, struct chunk_reader *reader,
                            struct stack_place place, const struct sha256 *sha, struct slice *out,
                            struct error *err) {
    const struct pack_reader *pack = &reader->local.pack;
    bool is_read = extent_reader_read(replicas, &reader->stacked, place, sha, pack->target,
                                      pack->target_size, out, err);
    place_hints_put(&replicas->extents->hints, sha, is_read ? place : (struct stack_place){0});
    return is_read;
}

/* A chunk mostly lies in the stack of the one before it, or where it was found the last time. */
static struct stack_place guess_place(struct replicas *replicas, const struct chunk_reader *reader,
                                      const struct sha256 *sha) {
    return extent_reader_has(&reader->stacked, sha)
               ? reader->stacked.place
               : place_hints_get(&replicas->extents->hints, sha);
}

/* Sets *place to where the newest applied state has the chunk, or zeroes it. A read's own snapshot
 * would not do, since the chunk may have been repacked since. */
static bool locate(struct replicas *replicas, const struct sha256 *sha, struct stack_place *place,
                   struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    struct stack_record record;
    bool succeeded = extent_locate(snapshot, sha, &record, err);
    *place = succeeded ? record.place : (struct stack_place){0};
    return succeeded;
}

/* The nodes that dropped the chunk from its old place may have applied more of the log than this
 * one. */
static bool has_moved(struct replicas *replicas, const struct sha256 *sha,
                      struct stack_place place) {
    uint64_t index;
    struct stack_place now;
    struct error ignored;
    if (locate(replicas, sha, &now, &ignored) && !stack_place_equal(now, place))
        return true;
    return cluster_format(replicas->cluster) >= FORMAT_2 &&
           cluster_catch_up(replicas->cluster, &index, &ignored) &&
           locate(replicas, sha, &now, &ignored) && !stack_place_equal(now, place);
}

/* A node that is read-only is there to rescue what it can, so it does not take its rows' word. */
static bool search_extents(struct replicas *replicas, struct chunk_reader *reader,
                           const struct sha256 *sha, struct slice *out) {
    if (!cluster_is_read_only(replicas->cluster))
        return false;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct stack_place));
    struct error err;
    if (!chunk_search_find(replicas, sha, places, &err))
        log_error("%s", err.cause);
    for (size_t i = 0; i < places->len; i++)
        if (read_from_stack(replicas, reader, g_array_index(places, struct stack_place, i), sha,
                            out, &err))
            return true;
    return false;
}

bool chunk_reader_read(struct replicas *replicas, struct chunk_reader *reader,
                       const struct run *run, size_t position, size_t end, struct slice *out,
                       struct error *err) {
    const struct sha256 *sha = &run->chunks[position].sha;
    struct stack_place place = guess_place(replicas, reader, sha);
    if (place.extent && read_from_stack(replicas, reader, place, sha, out, err))
        return true;
    struct error damage;
    bool is_damaged = !chunk_store_read(replicas->chunk_store, &reader->local, sha, out, &damage);
    if (out->ptr)
        return true;
    size_t moves = 0;
    do {
        /* If the stack is damaged, a later upload of the same bytes may still lie in a pack. */
        struct error stack_failure;
        bool is_located = locate(replicas, sha, &place, &stack_failure);
        if ((place.extent && read_from_stack(replicas, reader, place, sha, out, &stack_failure)) ||
            read_from_packs(replicas, reader, run, position, end, is_damaged ? &damage : NULL, out,
                            err))
            return true;
        if ((place.extent || !is_located) && err->code == ERR_CORRUPT)
            *err = stack_failure;
    } while (++moves < MOVES_MAX && has_moved(replicas, sha, place));
    if (search_extents(replicas, reader, sha, out))
        return true;
    replicas->missing_reads += !is_damaged && err->code == ERR_CORRUPT;
    return false;
}

bool chunk_reader_read_one(struct replicas *replicas, struct chunk_reader *reader,
                           const struct sha256 *sha, struct slice *out, struct error *err) {
    struct run run = {.count = 1, .chunks = {{.sha = *sha}}};
    return chunk_reader_read(replicas, reader, &run, 0, 1, out, err);
}
