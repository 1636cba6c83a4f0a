#include "src/node/folder/log_watermark.h"

#include "keys/schema/value.h"
#include "src/base/io/file.h"

enum {
    NODE_ID,
    LOG_INDEX,
};

static char *log_watermark_path(const struct data_folder *folder) {
    return g_build_filename(folder->path, "packs", "witness", NULL);
}

bool log_watermark_read(const struct data_folder *folder, uint64_t *log_index, struct error *err) {
    g_autofree char *path = log_watermark_path(folder);
    *log_index = 0;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    AUTO_ARENA arena = {0};
    struct slice content;
    struct counters watermark;
    if (!file_load(path, &arena, &content, err) || !counters_decode(content, &watermark, err))
        return error_wrap(err, "read %s", path);
    if (watermark.fields[NODE_ID] != folder->node_id)
        return error_set(err, ERR_CORRUPT, "the packs in %s are another node's", folder->path);
    *log_index = watermark.fields[LOG_INDEX];
    return true;
}

bool log_watermark_write(const struct data_folder *folder, uint64_t log_index, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autofree char *path = log_watermark_path(folder);
    struct counters watermark = {{[NODE_ID] = folder->node_id, [LOG_INDEX] = log_index}};
    return file_overwrite(path, counters_encode(&arena, &watermark), err);
}

bool log_watermark_remove(const struct data_folder *folder, struct error *err) {
    g_autofree char *path = log_watermark_path(folder);
    return file_remove(path, err);
}
