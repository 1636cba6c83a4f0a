#include "src/backup/extents/tally.h"

#include "keys/schema/value.h"
#include "src/base/io/file.h"

#define TALLY_FILE "tally"

/* The number is stored twice, the second time inverted, so that damage shows. */
bool tally_take(const char *extent_folder, struct tally *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autofree char *path = g_build_filename(extent_folder, TALLY_FILE, NULL);
    struct slice content;
    struct counters stored;
    *out = (struct tally){0};
    if (file_load(path, &arena, &content, err) && counters_decode(content, &stored, err) &&
        stored.fields[0] == ~stored.fields[1])
        *out = (struct tally){true, stored.fields[0]};
    return file_remove(path, err);
}

bool tally_write(const char *extent_folder, uint64_t chunks, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autofree char *path = g_build_filename(extent_folder, TALLY_FILE, NULL);
    return file_replace(path, counters_encode(&arena, &(struct counters){{chunks, ~chunks}}), err);
}
