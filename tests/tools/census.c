/* census.c: counts the rows of each key family in a stopped node's folder.
 * Usage: census DIR. It prints "PREFIX COUNT" for every family that has rows. */
#include <stdio.h>

#include "keys/key.h"
#include "src/base/log.h"
#include "src/store/store.h"

static size_t count_rows(struct store *store, struct slice prefix) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = store_snapshot(store);
    g_autoptr(scan_t) scan = scan_open_bulk(snapshot, prefix, key_prefix_end(&arena, prefix));
    size_t count = 0;
    struct slice key;
    struct slice value;
    while (scan_next(scan, &key, &value))
        count++;
    struct error err;
    if (!scan_status(scan, &err))
        log_fatal("%s", err.cause);
    return count;
}

static void print_store(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct store *store;
    struct error err;
    if (!store_open(path, (struct store_settings){false, MIB, MIB}, &store, &err))
        log_fatal("%s", err.cause);
    for (enum family family = 0; family < FAMILIES; family++) {
        size_t count = count_rows(store, family_prefix(family));
        if (count)
            printf("%s %zu\n", family_prefix(family).ptr, count);
    }
    store_close(store);
}

int main(int argc, char **argv) {
    if (argc != 2)
        log_fatal("usage: census DIR");
    print_store(argv[1], "meta");
    print_store(argv[1], "index");
    return 0;
}
