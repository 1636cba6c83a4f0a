#include "s3api/object/labels.h"

#include "raft/membership/upgrade.h"
#include "s3api/xml/xml_write.h"

/* clang-format off */
static const char *const storage_classes[] = {
    STANDARD_CLASS, "REDUCED_REDUNDANCY", "STANDARD_IA", "ONEZONE_IA", "INTELLIGENT_TIERING",
    "GLACIER", "GLACIER_IR", "DEEP_ARCHIVE", "OUTPOSTS", "SNOW", "EXPRESS_ONEZONE", "FSX_OPENZFS",
    "FSX_ONTAP", "AWS_BACKUP_WARM", "AWS_BACKUP_LOW_COST_WARM", NULL,
};
/* clang-format on */

bool labels_has_storage_class(const char *name) {
    return g_strv_contains(storage_classes, name);
}

static bool add_storage_class(const struct request *request, GString *list, struct error *err) {
    struct slice name = request_header(request, LABEL_STORAGE_CLASS);
    if (!name.ptr || slice_is(name, STANDARD_CLASS))
        return true;
    if (!labels_has_storage_class(name.ptr))
        return error_explain(err, ERR_INVALID_CLASS, "S3 has no storage class '%.*s'.",
                             SLICE_ARGS(name));
    pair_list_add(list, SLICE(LABEL_STORAGE_CLASS), name);
    return upgrade_require(request->objects->cluster, FORMAT_2, "This storage class", err);
}

bool labels_add_redirect(struct slice location, GString *list, struct error *err) {
    if (!slice_starts_with(location, SLICE("/")) &&
        !slice_starts_with(location, SLICE("http://")) &&
        !slice_starts_with(location, SLICE("https://")))
        return error_code(err, ERR_INVALID_REDIRECT);
    if (location.len > REDIRECT_BYTES_MAX)
        return error_explain(err, ERR_INVALID_REDIRECT, "A redirect location has at most %d bytes.",
                             REDIRECT_BYTES_MAX);
    pair_list_add(list, SLICE(LABEL_REDIRECT), location);
    return true;
}

static bool add_redirect(const struct request *request, GString *list, struct error *err) {
    struct slice location = request_header(request, LABEL_REDIRECT);
    return !location.ptr ||
           (labels_add_redirect(location, list, err) &&
            upgrade_require(request->objects->cluster, FORMAT_2, "A redirect location", err));
}

bool labels_read(const struct request *request, struct slice *headers, struct error *err) {
    g_autoptr(GString) list = g_string_new(NULL);
    if (!add_storage_class(request, list, err) || !add_redirect(request, list, err))
        return false;
    if (list->len)
        *headers = arena_join(request->arena, *headers, slice_of_string(list));
    return true;
}

/* Clients refuse to read an object of these classes until they are told that it has been
 * restored. */
static bool is_archive_class(struct slice name) {
    return slice_is(name, "GLACIER") || slice_is(name, "DEEP_ARCHIVE");
}

/* Some clients treat a restore without an expiry date as unfinished, so a distant date is
 * reported. */
#define RESTORED_UNTIL_HTTP "Fri, 01 Jan 2100 00:00:00 GMT"
#define RESTORED_UNTIL_ISO "2100-01-01T00:00:00.000Z"

void labels_reply(struct request *request, const struct attributes *attributes) {
    struct slice name = label_storage_class(attributes);
    struct slice location = label_redirect(attributes);
    if (!slice_is(name, STANDARD_CLASS))
        reply_header(request->exchange, LABEL_STORAGE_CLASS, arena_copy(request->arena, name).ptr);
    if (is_archive_class(name))
        reply_header(request->exchange, "x-amz-restore",
                     "ongoing-request=\"false\", expiry-date=\"" RESTORED_UNTIL_HTTP "\"");
    if (location.ptr)
        reply_header(request->exchange, LABEL_REDIRECT, arena_copy(request->arena, location).ptr);
}

void labels_write_listed(const struct request *request, GString *out,
                         const struct attributes *attributes) {
    struct slice name = label_storage_class(attributes);
    xml_slice(out, "StorageClass", name);
    if (!is_archive_class(name) ||
        !slice_is(request_header(request, "x-amz-optional-object-attributes"), "RestoreStatus"))
        return;
    xml_open(out, "RestoreStatus");
    xml_bool(out, "IsRestoreInProgress", false);
    xml_text(out, "RestoreExpiryDate", RESTORED_UNTIL_ISO);
    xml_close(out, "RestoreStatus");
}
