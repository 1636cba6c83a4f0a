#include "src/backup/chunk_transfer.h"

#include "src/base/progress_bar.h"

/* The chunks are taken in the order of their objects, which is mostly that of the packs. */
struct load {
    struct gathering *gathering;
    const char *label; /* Of the meter. */
    uint64_t passed_bytes;
    size_t count;
    struct chunk chunks[TRANSFER_CHUNKS_MAX];
    uint64_t referenced_bytes[TRANSFER_CHUNKS_MAX];
};

static bool carry(struct load *load, struct error *err) {
    struct gathering *gathering = load->gathering;
    AUTO_ARENA arena = {0};
    if (load->count == 0)
        return true;
    if (!gathering->fetch(load->chunks, load->count, &arena, gathering->context, err))
        return false;
    struct chunk arrived[TRANSFER_CHUNKS_MAX];
    memcpy(arrived, load->chunks, sizeof arrived);
    chunks_name(arrived, load->count);
    size_t genuine = 0;
    for (size_t i = 0; i < load->count; i++) {
        if (!arrived[i].bytes.len || !sha256_equal(&arrived[i].sha, &load->chunks[i].sha)) {
            gathering->missing_bytes += load->referenced_bytes[i];
            continue;
        }
        gathering->copied_bytes += arrived[i].bytes.len;
        arrived[genuine++] = arrived[i];
    }
    load->count = 0;
    return genuine == 0 ||
           chunk_store_anchor(gathering->target, arrived, genuine, gathering->stamp_ts, err);
}

static bool load_run(const struct run *run, void *context, struct error *err) {
    struct load *load = context;
    for (const struct chunkref *ref = run->chunks; ref < run->chunks + run->count; ref++) {
        if (chunk_store_holds(load->gathering->target, &ref->sha))
            continue;
        load->chunks[load->count] = (struct chunk){ref->sha, .is_bulk = true};
        load->referenced_bytes[load->count] = 0;
        size_t position = chunk_first_position(load->chunks, load->count);
        load->referenced_bytes[position] += ref->size;
        load->count += position == load->count;
        if (load->count == TRANSFER_CHUNKS_MAX && !carry(load, err))
            return false;
    }
    load->passed_bytes += run_size(run);
    progress_bar_show(load->label, load->passed_bytes, load->gathering->referenced_bytes);
    return true;
}

static bool measure_run(const struct run *run, void *context, struct error *err G_GNUC_UNUSED) {
    struct gathering *gathering = context;
    progress_bar_show("Reading the metadata", 0, 0);
    gathering->referenced_bytes += run_size(run);
    return true;
}

bool chunk_transfer(const struct archive *archive, const struct backup *backup,
                    struct gathering *gathering, struct error *err) {
    struct load load = {gathering, .label = "Copying chunks"};
    return archive_read_runs(archive, backup, measure_run, gathering, err) &&
           archive_read_runs(archive, backup, load_run, &load, err) && carry(&load, err);
}

bool gather_again(const struct archive *archive, const struct backup *backup,
                  struct gathering *gathering, struct error *err) {
    struct load load = {gathering, .label = "Checking the older backups"};
    return archive_read_runs(archive, backup, load_run, &load, err) && carry(&load, err);
}
