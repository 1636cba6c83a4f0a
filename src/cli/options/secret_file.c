#include "src/cli/options/secret_file.h"

#include <stdio.h>

enum {
    SECRET_FILE_BYTES_MAX = 4096
};

bool secret_file_read(const char *path, struct arena *arena, const char **out, struct error *err) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_errno(err, "cannot be opened");
    char *text = arena_alloc(arena, SECRET_FILE_BYTES_MAX + 1);
    size_t len = fread(text, 1, SECRET_FILE_BYTES_MAX + 1, file);
    bool is_read = !ferror(file) || error_errno(err, "cannot be read");
    fclose(file);
    if (!is_read)
        return false;
    if (len > SECRET_FILE_BYTES_MAX)
        return error_set(err, ERR_INVALID_ARGUMENT, "is longer than 4 KiB");
    text[len] = '\0';
    bool has_nul = strlen(text) < len;
    /* An editor on Windows may write a byte order mark. */
    *out = g_strstrip(g_str_has_prefix(text, "\ufeff") ? text + strlen("\ufeff") : text);
    if (has_nul || strpbrk(*out, "\r\n"))
        return error_set(err, ERR_INVALID_ARGUMENT, "is not one line of UTF-8 text");
    return **out || error_set(err, ERR_INVALID_ARGUMENT, "is empty");
}
