#include "src/node/folder/root_keys_file.h"

#include "src/base/io/file.h"
#include "src/base/log.h"

char *root_keys_file_path(const char *folder) {
    return g_build_filename(folder, "root-keys", NULL);
}

/* The file is a valid config file, and a shell or systemd can read it too. */
bool root_keys_file_save(const char *folder, const struct credentials *keys, struct error *err) {
    g_autofree char *path = root_keys_file_path(folder);
    g_autofree char *text = g_strdup_printf("TALUS_ROOT_ACCESS_KEY=%s\nTALUS_ROOT_SECRET_KEY=%s\n",
                                            keys->access_key, keys->secret_key);
    if (!file_replace(path, slice_of(text), err))
        return false;
    log_info("no root keys are set, so a new pair is in %s", path);
    return true;
}
