#include "tests/unit/support/unit.h"

#include <ftw.h>
#include <stdio.h>

#include "src/base/text.h"
#include "tests/unit/support/main.h"

static GRand *source;

void inputs_begin(uint32_t seed) {
    source = g_rand_new_with_seed(seed);
}

void inputs_end(void) {
    g_rand_free(source);
}

static uint64_t any_word(void) {
    uint64_t high = g_rand_int(source);
    return high << 32 | g_rand_int(source);
}

uint64_t any_below(uint64_t limit) {
    return any_word() % limit;
}

uint64_t any_number(void) {
    uint64_t word = any_word();
    return word >> any_below(64);
}

struct slice any_bytes(size_t len) {
    return noise(g_rand_int(source), len);
}

struct slice any_name(void) {
    static const char letters[] = {'\0', '\x01', '/', 'a', 'b', '|', '\xff'};
    size_t len = 1 + any_below(4);
    char *name = arena_alloc(&scratch, len);
    for (size_t i = 0; i < len; i++)
        name[i] = letters[any_below(sizeof letters)];
    return slice_at(name, len);
}

/* Knuth's 64-bit linear congruential generator, of which only the top half is good. */
struct slice noise(uint32_t variety, size_t len) {
    uint32_t *words = arena_alloc(&scratch, len + sizeof *words);
    uint64_t state = variety;
    for (size_t i = 0; i * sizeof *words < len; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        words[i] = GUINT32_TO_LE(state >> 32);
    }
    return slice_at(words, len);
}

struct slice from_hex(const char *text) {
    g_auto(GStrv) groups = g_strsplit(text, " ", -1);
    g_autofree char *digits = g_strjoinv("", groups);
    size_t len = strlen(digits) / 2;
    char *bytes = arena_alloc(&scratch, len + 1);
    ck_assert(hex_decode(slice_of(digits), bytes, len));
    return slice_at(bytes, len);
}

void assert_same_bytes_at(struct slice got, struct slice wanted, const char *file, int line) {
    if (!slice_equal(got, wanted))
        ck_abort_msg("%s:%d: got %zu bytes %s, wanted %zu bytes %s", file, line, got.len,
                     hex_encode(&scratch, slice_head(got, 128)), wanted.len,
                     hex_encode(&scratch, slice_head(wanted, 128)));
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    return remove(path);
}

void tree_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

uint64_t folder_bytes(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    uint64_t bytes = 0;
    for (const char *name; (name = g_dir_read_name(listing));) {
        struct stat status;
        if (stat(arena_printf(&scratch, "%s/%s", folder, name), &status) == 0)
            bytes += (uint64_t)status.st_size;
    }
    return bytes;
}
