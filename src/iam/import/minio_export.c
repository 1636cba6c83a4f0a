#include "src/iam/import/minio_export.h"

#include <zip.h>

#include "src/iam/access/policy_json.h"

#define refuse(err, ...) error_set(err, ERR_INVALID_ARGUMENT, __VA_ARGS__)

enum {
    FILES_MAX = 64
};

static const struct export_file {
    const char *name;
    bool is_optional;
    const char *texts[4]; /* The strings that each entry has. */
    const char *list;     /* A list of strings that it may have. */
} known_files[] = {
    {EXPORT_POLICIES, false, {NULL}, NULL},
    {EXPORT_USERS, false, {"secretKey", "status"}, NULL},
    {EXPORT_GROUPS, false, {"status"}, "members"},
    {EXPORT_ACCOUNTS, false, {"parent", "secretKey", "status"}, "groups"},
    {EXPORT_USER_MAPPINGS, false, {"policy"}, NULL},
    {EXPORT_GROUP_MAPPINGS, false, {"policy"}, NULL},
    {EXPORT_SESSION_MAPPINGS, true, {"policy"}, NULL},
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)

static bool is_known(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(known_files); i++)
        if (g_str_equal(name, known_files[i].name))
            return true;
    return false;
}

/* The size that the zip declares is not trusted. Reading to the end checks the CRC. */
static bool inflate_file(zip_t *archive, zip_uint64_t position, const char *name, GString *out,
                         struct error *err) {
    g_autoptr(zip_file_t) file = zip_fopen_index(archive, position, 0);
    if (!file)
        return refuse(err, "open %s in the export: %s", name, zip_strerror(archive));
    char piece[16 * 1024];
    for (zip_int64_t got; (got = zip_fread(file, piece, sizeof piece));) {
        if (got < 0)
            return refuse(err, "read %s in the export: %s", name, zip_file_strerror(file));
        if (out->len + (size_t)got > EXPORT_FILE_BYTES_MAX)
            return refuse(err, "%s in the export has over %d bytes", name, EXPORT_FILE_BYTES_MAX);
        g_string_append_len(out, piece, got);
    }
    return true;
}

static bool add_file(zip_t *archive, zip_uint64_t position, json_t *files, struct error *err) {
    const char *path = zip_get_name(archive, position, 0);
    if (!path)
        return refuse(err, "read the export: %s", zip_strerror(archive));
    struct slice rest = slice_of(path);
    slice_take_prefix(&rest, "iam-assets/");
    g_autofree char *name = g_utf8_make_valid(rest.ptr, -1);
    bool is_read = is_known(name);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!inflate_file(archive, position, is_read ? name : "a file", text, err))
        return false;
    if (!is_read) {
        if (text->len && !g_str_equal(text->str, "{}"))
            json_object_set_new(files, name, json_null());
        return true;
    }
    if (json_object_get(files, name))
        return refuse(err, "the export has %s twice", name);
    json_error_t fault;
    json_t *value = policy_json_load(slice_of_string(text), &fault);
    if (!value)
        return refuse(err, "%s in the export is not JSON: see byte %d", name, fault.position);
    json_object_set_new(files, name, value);
    return true;
}

static zip_t *open_zip(struct slice bytes) {
    zip_source_t *source = zip_source_buffer_create(bytes.ptr, bytes.len, 0, NULL);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (!archive)
        zip_source_free(source);
    return archive;
}

bool minio_export_unzip(struct slice zip, json_t **out, struct error *err) {
    *out = json_object();
    if (zip.len > EXPORT_FILE_BYTES_MAX)
        return refuse(err, "an export has at most %d bytes", EXPORT_FILE_BYTES_MAX);
    g_autoptr(zip_t) archive = open_zip(zip);
    zip_int64_t count = archive ? zip_get_num_entries(archive, 0) : 0;
    if (count < 1 || count > FILES_MAX)
        return refuse(err, "this is not the zip of 'mc admin cluster iam export'");
    for (zip_int64_t i = 0; i < count; i++)
        if (!add_file(archive, (zip_uint64_t)i, *out, err))
            return false;
    return minio_export_check(*out, err);
}

static bool has_shape(const json_t *entry, const struct export_file *file) {
    for (const char *const *field = file->texts; *field; field++)
        if (!json_is_string(json_object_get(entry, *field)))
            return false;
    json_t *list = file->list ? json_object_get(entry, file->list) : NULL;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return json_is_object(entry) && (!list || json_is_null(list) || json_is_array(list));
}

bool minio_export_check(json_t *files, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(known_files); i++) {
        const struct export_file *file = &known_files[i];
        json_t *entries = json_object_get(files, file->name);
        if (!json_is_object(entries) && (entries || !file->is_optional))
            return refuse(err, "the export has no JSON object in iam-assets/%s", file->name);
        size_t number = 0;
        const char *name;
        json_t *entry;
        json_object_foreach(entries, name, entry) {
            number++;
            if (!has_shape(entry, file))
                return refuse(err, "entry %zu of %s is not as MinIO writes it", number, file->name);
        }
    }
    return true;
}
