#include "src/placement/extents/shard_gather.h"

enum {
    /* A step has this much of each source in memory. */
    STEP_BLOCKS = 64,
    STEP_BYTES = STEP_BLOCKS * SHARD_BLOCK_BYTES,
    SOURCES_MAX = 2 * SHARDS_MAX,
};

/* The same few blocks of every shard. */
struct step {
    struct shard_sources *sources;
    shard_mask wanted;
    size_t first_block;
    size_t block_count;
    size_t len;
    uint32_t tried; /* A bit for each source. */
    char *buffers[SOURCES_MAX];
    const char *unverified[SHARDS_MAX];
    shard_mask intact[STEP_BLOCKS];
    uint8_t found_in[STEP_BLOCKS][SHARDS_MAX]; /* The source of each intact block. */
};

static void step_release(struct step *step) {
    for (size_t i = 0; i < SOURCES_MAX; i++)
        g_free(step->buffers[i]);
}

/* Returns how many more shards the worst block needs in order to be decoded. */
static size_t count_lacking(const struct step *step, shard_mask *useful) {
    size_t lacking = 0;
    *useful = 0;
    for (size_t block = 0; block < step->block_count; block++) {
        size_t have = shard_count(step->intact[block]);
        if (!(step->wanted & ~step->intact[block]) || have >= step->sources->data_shards)
            continue;
        lacking = MAX(lacking, step->sources->data_shards - have);
        *useful |= ~step->intact[block];
    }
    return lacking;
}

/* Returns a bit for each of the first untried sources of different shards among `useful`. */
static uint32_t choose_among(const struct step *step, shard_mask useful, size_t count,
                             enum site_state worst, bool must_be_named) {
    uint32_t chosen = 0;
    for (size_t i = 0; i < step->sources->count && count; i++) {
        const struct shard_source *source = &step->sources->list[i];
        if (step->tried >> i & 1 || source->has_failed || !(useful & SHARD_BIT(source->index)) ||
            source->site.state > worst || (must_be_named && !source->is_named))
            continue;
        chosen |= (uint32_t)1 << i;
        useful &= ~SHARD_BIT(source->index);
        count--;
    }
    return chosen;
}

/* The wanted shards' own files come first, if they all look sound. Those that are away come last,
 * and only to record the doubt. */
static uint32_t choose_sources(const struct step *step) {
    shard_mask useful;
    size_t lacking = count_lacking(step, &useful);
    size_t wanted = shard_count(step->wanted);
    uint32_t own = choose_among(step, step->wanted, wanted, SITE_REMOTE, true);
    if (!step->tried && shard_count(own) == wanted)
        return own;
    uint32_t reachable = choose_among(step, useful, lacking, SITE_AILING, false);
    return reachable ? reachable : choose_among(step, useful, lacking, SITE_GONE, false);
}

static void take_blocks(struct step *step, size_t i) {
    struct shard_source *source = &step->sources->list[i];
    struct slice bytes = slice_at(step->buffers[i], step->len);
    if (!step->unverified[source->index])
        step->unverified[source->index] = bytes.ptr;
    for (size_t block = 0; block < step->block_count; block++) {
        if (!shard_block_is_intact(step->sources->extent + source->index, step->first_block, bytes,
                                   bytes.ptr + bytes.len, block)) {
            shard_sources_note_damage(step->sources, source);
            continue;
        }
        step->intact[block] |= SHARD_BIT(source->index);
        step->found_in[block][source->index] = (uint8_t)i;
    }
}

static void fetch(struct step *step, uint32_t chosen) {
    struct shard_sources *sources = step->sources;
    g_autofree struct shard_fetch *fetches = g_new(struct shard_fetch, shard_count(chosen));
    size_t crcs_len = step->block_count * BLOCK_CRC_BYTES;
    struct shard_fetch *next = fetches;
    for (size_t i = 0; i < sources->count; i++) {
        if (!(chosen >> i & 1))
            continue;
        char *buffer = step->buffers[i] = g_malloc(step->len + crcs_len);
        next->read = (struct drive_read){
            {{LABEL_BYTES + step->first_block * SHARD_BLOCK_BYTES, buffer, step->len},
             {shard_crc_offset(sources->shard_size, step->first_block), buffer + step->len,
              crcs_len}},
            .count = 2};
        shard_rpc_begin_fetch(sources->replicas, next++, sources->list[i].site,
                              sources->extent + sources->list[i].index);
    }
    next = fetches;
    for (size_t i = 0; i < sources->count; i++) {
        struct error failure;
        if (!(chosen >> i & 1))
            continue;
        if (shard_rpc_end_fetch(next, &failure)) {
            sources->has_unread_bytes |= !next->read.is_whole;
            take_blocks(step, i);
        } else {
            shard_sources_note_failure(sources, &sources->list[i], &failure);
        }
        next++;
    }
    step->tried |= chosen;
}

static void fetch_enough(struct step *step) {
    while (count_lacking(step, &(shard_mask){0})) {
        uint32_t chosen = choose_sources(step);
        if (chosen)
            fetch(step, chosen);
        else if (!shard_sources_search(step->sources))
            return;
    }
}

static shard_mask lowest_bits(shard_mask bits, size_t count) {
    shard_mask rest = bits;
    while (count--)
        rest &= rest - 1;
    return bits & ~rest;
}

/* Writes the bytes from `from` to `to` of one block. `outs` point at the first of those. */
static bool assemble_block(const struct step *step, struct shard_code *code, size_t block,
                           size_t from, size_t to, char *const *outs) {
    size_t at = block * SHARD_BLOCK_BYTES + from;
    size_t data_shards = step->sources->data_shards;
    shard_mask intact = step->intact[block];
    shard_mask lacking = step->wanted & ~intact;
    bool is_decoded = lacking && shard_count(intact) >= data_shards;
    const char *blocks[SHARDS_MAX];
    for (size_t index = 0; index < SHARDS_MAX; index++) {
        bool is_intact = intact & SHARD_BIT(index);
        const char *bytes =
            is_intact ? step->buffers[step->found_in[block][index]] : step->unverified[index];
        blocks[index] = bytes ? bytes + at : NULL;
        if (!(step->wanted & SHARD_BIT(index)) || (is_decoded && !is_intact))
            continue;
        if (bytes)
            memcpy(outs[index], blocks[index], to - from);
        else
            memset(outs[index], 0, to - from);
    }
    if (!is_decoded)
        return !lacking;
    shard_mask inputs = lowest_bits(intact, data_shards);
    if (code->sources != inputs || code->targets != lacking)
        shard_code_prepare(code, data_shards, inputs, lacking);
    shard_code_run(code, to - from, blocks, outs);
    return true;
}

/* The range must lie within one step. */
static bool gather_step(struct shard_sources *sources, shard_mask wanted, size_t offset, size_t len,
                        char **outs, struct shard_code *code) {
    AUTO(step_release)
    struct step step = {sources, wanted, .first_block = offset / SHARD_BLOCK_BYTES};
    size_t start = step.first_block * SHARD_BLOCK_BYTES;
    step.block_count = shard_block_count(offset + len) - step.first_block;
    step.len = MIN(step.block_count * SHARD_BLOCK_BYTES, sources->shard_size - start);
    fetch_enough(&step);
    bool is_verified = true;
    for (size_t block = 0; block < step.block_count; block++, start += SHARD_BLOCK_BYTES) {
        size_t from = MAX(offset, start) - start;
        size_t to = MIN(offset + len - start, SHARD_BLOCK_BYTES);
        is_verified &= assemble_block(&step, code, block, from, to, outs);
        for (size_t index = 0; index < SHARDS_MAX; index++)
            if (wanted & SHARD_BIT(index))
                outs[index] += to - from;
    }
    return is_verified;
}

bool shard_gather(struct shard_sources *sources, shard_mask wanted, uint32_t offset, size_t len,
                  char *const *outs) {
    g_assert(offset + len <= sources->shard_size);
    char *next[SHARDS_MAX] = {0};
    for (size_t index = 0; index < SHARDS_MAX; index++)
        next[index] = wanted & SHARD_BIT(index) ? outs[index] : NULL;
    struct shard_code code;
    code.sources = code.targets = 0;
    bool is_verified = true;
    for (size_t done = 0, step; done < len; done += step) {
        step = MIN(len - done, STEP_BYTES - (offset + done) % SHARD_BLOCK_BYTES);
        is_verified &= gather_step(sources, wanted, offset + done, step, next, &code);
    }
    return is_verified;
}

static bool read_directly(struct shard_sources *sources, size_t index, struct drive_range range) {
    for (struct shard_source *source = sources->list; source < sources->list + sources->count;
         source++) {
        if (source->index != index || source->has_failed || source->is_reported ||
            source->site.state > SITE_REMOTE || !source->is_named)
            continue;
        struct shard_fetch direct;
        struct error failure;
        if (sources->open_source != source)
            shard_sources_close(sources);
        sources->open_source = source;
        direct.read = (struct drive_read){
            {range}, 1, .kept_file = sources->keeps_file ? &sources->file : NULL};
        shard_rpc_begin_fetch(sources->replicas, &direct, source->site, sources->extent + index);
        if (shard_rpc_end_fetch(&direct, &failure))
            return direct.read.is_whole;
        shard_sources_note_failure(sources, source, &failure);
    }
    return false;
}

bool shard_gather_bytes(struct shard_sources *sources, enum read_care care, uint32_t offset,
                        char *out, size_t len) {
    /* A damaged row may point beyond the end. */
    size_t within = MIN(len, sources->size - MIN(offset, sources->size));
    memset(out + within, 0, len - within);
    bool is_whole = within == len;
    for (size_t done = 0, step; done < within; done += step) {
        size_t index = (offset + done) / sources->shard_size;
        uint32_t at = (offset + done) % sources->shard_size;
        step = MIN(MIN(within - done, sources->shard_size - at), SHARD_READ_BYTES_MAX);
        char *outs[SHARDS_MAX];
        outs[index] = out + done;
        if (care == READ_CAREFULLY ||
            !read_directly(sources, index,
                           (struct drive_range){LABEL_BYTES + at, out + done, step}))
            is_whole &= shard_gather(sources, SHARD_BIT(index), at, step, outs);
    }
    return is_whole;
}

static void read_for_walk(void *sources, uint32_t offset, char *out, size_t len) {
    shard_gather_bytes(sources, READ_CAREFULLY, offset, out, len);
}

struct stack_walk shard_gather_walk(struct shard_sources *sources) {
    return (struct stack_walk){sources->extent, sources->size, read_for_walk, .context = sources};
}
