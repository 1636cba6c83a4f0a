#include "src/backup/export/export_name.h"

#include <limits.h>

#include "src/base/hash/checksum.h"
#include "src/base/text.h"

enum {
    HASH_DIGITS = 32
};

const char *export_name_fault(struct slice key, uint64_t size) {
    if (key.len && key.ptr[key.len - 1] == '/') {
        if (size)
            return "it ends in a slash and is not empty";
        key.len--;
    }
    if (memchr(key.ptr, '\0', key.len))
        return "it has a NUL";
    while (key.ptr) {
        struct slice name = slice_split(&key, '/');
        if (name.len == 0)
            return "it starts with a slash, or has two in a row";
        if (slice_is(name, ".") || slice_is(name, ".."))
            return "it has . or .. for a name";
        if (name.len > NAME_MAX)
            return "it has a name of over 255 bytes";
    }
    return NULL;
}

const char *export_name_escape(struct slice key, struct arena *arena) {
    struct sha256 hash = sha256_of(key);
    g_autoptr(GString) text = g_string_new(NULL);
    uri_append_escaped(text, key, NULL);
    /* A long key is cut at the front, since its end has the file's own name and extension. */
    size_t cut = text->len - MIN(text->len, NAME_MAX - HASH_DIGITS - strlen("-"));
    return arena_printf(arena, "%.*s-%s", HASH_DIGITS, sha256_hex(&hash).text, text->str + cut);
}
