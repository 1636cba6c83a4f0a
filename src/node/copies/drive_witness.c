#include "src/node/copies/drive_witness.h"

#include "src/base/codec.h"
#include "src/base/hash/crc.h"
#include "src/node/copies/copy_files.h"

#define WITNESS_MAGIC SLICE("TDW\x01")

enum {
    CHECKED_BYTES = 4 + 4 * 8,
    WITNESS_BYTES = CHECKED_BYTES + 4,
};

struct drive_witness drive_witness_read(struct drive *drive) {
    g_autoptr(GBytes) bytes = NULL;
    struct error ignored;
    if (!copy_file_require(drive, WITNESS_FILE, 0, WITNESS_BYTES, &bytes, &ignored))
        return (struct drive_witness){0};
    struct cursor cursor = {.rest = slice_of_bytes(bytes)};
    uint32_t crc = crc_32c(0, slice_head(cursor.rest, CHECKED_BYTES));
    bool is_known = slice_equal(cursor_raw(&cursor, WITNESS_MAGIC.len), WITNESS_MAGIC);
    struct drive_witness witness;
    witness.node_id = cursor_fixed(&cursor, 8);
    witness.position.era = cursor_fixed(&cursor, 8);
    witness.position.segment = cursor_fixed(&cursor, 8);
    witness.position.frames = cursor_fixed(&cursor, 8);
    bool is_intact = is_known && cursor_fixed(&cursor, 4) == crc && cursor_done(&cursor);
    return is_intact ? witness : (struct drive_witness){0};
}

static GBytes *encode(struct drive_witness witness) {
    GString *out = g_string_new(NULL);
    slice_append(out, WITNESS_MAGIC);
    codec_put_fixed(out, witness.node_id, 8);
    codec_put_fixed(out, witness.position.era, 8);
    codec_put_fixed(out, witness.position.segment, 8);
    codec_put_fixed(out, witness.position.frames, 8);
    codec_put_fixed(out, crc_32c(0, slice_of_string(out)), 4);
    return g_string_free_to_bytes(out);
}

drive_mask drive_witness_write(const struct drive_set *set, drive_mask drives,
                               struct drive_witness witness) {
    g_autoptr(GBytes) bytes = encode(witness);
    struct drive_call *calls[DRIVE_SLOTS] = {0};
    FOR_EACH_DRIVE(drive, set) {
        if (!drive->is_built_in && drives & DRIVE_BIT(drive))
            calls[drive->slot] =
                copy_file_begin_write(drive, WRITE_OVERWRITE, WITNESS_FILE, 0, bytes);
    }
    drive_mask written = 0;
    for (size_t slot = 0; slot < DRIVE_SLOTS; slot++) {
        struct error ignored;
        if (calls[slot] && drive_call_end(calls[slot], &ignored))
            written |= DRIVE_BIT(set->slots[slot]);
    }
    return written;
}
