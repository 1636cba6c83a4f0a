/* tamper.c: reads and changes the rows of a stopped node, to make damage that no disk would.
 * Usage: tamper STORE list PREFIX | put KEY VALUE | delete KEY     (all in hex) */
#include <stdio.h>

#include "src/base/log.h"
#include "src/base/text.h"
#include "src/store/store.h"

static struct slice from_hex(struct arena *arena, const char *text) {
    struct slice digits = slice_of(text);
    void *bytes = arena_alloc(arena, digits.len / 2 + 1);
    if (!text || !hex_decode(digits, bytes, digits.len / 2))
        log_fatal("an argument is missing or is not hex");
    return slice_at(bytes, digits.len / 2);
}

static void list_rows(struct store *store, struct slice prefix, struct arena *arena) {
    g_autoptr(scan_t) scan = scan_open(store_latest(store), prefix, STORE_KEYS_END);
    struct slice key;
    struct slice value;
    while (scan_next(scan, &key, &value) && slice_starts_with(key, prefix))
        printf("%s %s\n", hex_encode(arena, key), hex_encode(arena, value));
}

int main(int argc, char **argv) {
    if (argc < 4)
        log_fatal("usage: tamper STORE list PREFIX | put KEY VALUE | delete KEY");
    AUTO_ARENA arena = {0};
    struct store *store;
    struct error err;
    if (!store_open(argv[1], (struct store_settings){false, MIB}, &store, &err))
        log_fatal("%s", err.cause);
    struct slice key = from_hex(&arena, argv[3]);
    g_autoptr(batch_t) batch = batch_new();
    if (g_str_equal(argv[2], "put"))
        batch_put(batch, key, from_hex(&arena, argv[4]));
    else if (g_str_equal(argv[2], "delete"))
        batch_delete(batch, key, 0);
    else
        list_rows(store, key, &arena);
    store_write(store, batch);
    store_close(store);
    return 0;
}
