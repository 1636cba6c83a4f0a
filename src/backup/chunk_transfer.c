#include "src/backup/chunk_transfer.h"

#include "src/base/progress_bar.h"

/* The missing chunks that are fetched together. They are taken in the order of their objects, which
 * is mostly their order in the packs. */
struct fetch_batch {
    struct chunk_transfer *transfer;
    const char *label; /* For the progress bar, or NULL. */
    uint64_t passed_bytes;
    size_t count;
    struct chunk chunks[TRANSFER_CHUNKS_MAX];
    uint64_t referenced_bytes[TRANSFER_CHUNKS_MAX];
};

struct chunk_transfer chunk_transfer_like(const struct chunk_transfer *other,
                                          const struct offline_repack *stacks) {
    return (struct chunk_transfer){other->target, other->stamp_ts, other->fetch, other->context,
                                   .stacks = stacks};
}

static bool flush_batch(struct fetch_batch *batch, struct error *err) {
    struct chunk_transfer *transfer = batch->transfer;
    AUTO_ARENA arena = {0};
    if (batch->count == 0)
        return true;
    if (!transfer->fetch(batch->chunks, batch->count, &arena, transfer->context, err))
        return false;
    struct chunk arrived[TRANSFER_CHUNKS_MAX];
    memcpy(arrived, batch->chunks, sizeof arrived);
    chunks_hash(arrived, batch->count);
    size_t verified = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (!arrived[i].bytes.len || !sha256_equal(&arrived[i].sha, &batch->chunks[i].sha)) {
            transfer->missing_bytes += batch->referenced_bytes[i];
            continue;
        }
        transfer->copied_bytes += arrived[i].bytes.len;
        arrived[verified++] = arrived[i];
    }
    batch->count = 0;
    return verified == 0 ||
           chunk_store_anchor(transfer->target, arrived, verified, transfer->stamp_ts, err);
}

static bool is_held(const struct chunk_transfer *transfer, const struct sha256 *sha) {
    return (transfer->stacks && offline_repack_has_stacked(transfer->stacks, sha)) ||
           chunk_store_holds(transfer->target, sha);
}

static bool add_run(const struct run *run, void *context, struct error *err) {
    struct fetch_batch *batch = context;
    for (const struct chunkref *ref = run->chunks; ref < run->chunks + run->count; ref++) {
        if (is_held(batch->transfer, &ref->sha))
            continue;
        batch->chunks[batch->count] = (struct chunk){ref->sha, .is_bulk = true};
        batch->referenced_bytes[batch->count] = 0;
        size_t position = chunk_first_position(batch->chunks, batch->count);
        batch->referenced_bytes[position] += ref->size;
        batch->count += position == batch->count;
        if (batch->count == TRANSFER_CHUNKS_MAX && !flush_batch(batch, err))
            return false;
    }
    batch->passed_bytes += run_size(run);
    if (batch->label)
        progress_bar_show(batch->label, batch->passed_bytes, batch->transfer->referenced_bytes);
    return true;
}

static bool measure_run(const struct run *run, void *context, struct error *err G_GNUC_UNUSED) {
    struct chunk_transfer *transfer = context;
    progress_bar_show("Reading the metadata", 0, 0);
    transfer->referenced_bytes += run_size(run);
    return true;
}

bool chunk_transfer_run(const struct archive *archive, const struct backup *backup,
                        struct chunk_transfer *transfer, struct error *err) {
    struct fetch_batch batch = {transfer, .label = "Copying chunks"};
    return archive_read_runs(archive, backup, measure_run, transfer, err) &&
           archive_read_runs(archive, backup, add_run, &batch, err) && flush_batch(&batch, err);
}

bool chunk_transfer_missing(const struct archive *archive, const struct backup *backup,
                            struct chunk_transfer *transfer, struct error *err) {
    struct fetch_batch batch = {transfer, .label = "Checking the older backups"};
    return archive_read_runs(archive, backup, add_run, &batch, err) && flush_batch(&batch, err);
}

bool chunk_transfer_runs(struct chunk_transfer *transfer, const struct run *runs, size_t count,
                         struct error *err) {
    struct fetch_batch batch = {.transfer = transfer};
    for (size_t i = 0; i < count; i++)
        if (!add_run(&runs[i], &batch, err))
            return false;
    return flush_batch(&batch, err);
}
