/* admin_import_iam.c is `talus admin import iam`. It reads the export on this machine, and sends
 * the node one request for each of its entries. */
#include "src/base/io/file.h"
#include "src/cli/admin/admin_procedures.h"
#include "src/iam/import/minio_import.h"

#define STANDING_DIFFERENCES \
    "Unlike at MinIO, a Deny in a bucket's policy binds users too, and copying an object's tags " \
    "or writing with If-Match needs the right to read them."

struct sender {
    struct admin_link *link;
    bool replaces;
};

static const char *text_in(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

/* Any other error, such as a wrong root key or a lost quorum, would hit the next entry too. */
static bool is_about_the_entry(const json_t *refusal) {
    static const enum error_code codes[] = {ERR_USER_EXISTS,      ERR_TOO_MANY_USERS,
                                            ERR_INVALID_ARGUMENT, ERR_MALFORMED_POLICY,
                                            ERR_NO_SUCH_USER,     ERR_BODY_TOO_LONG};
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        if (!g_strcmp0(text_in(refusal, "code"), error_name(&(struct error){.code = codes[i]})))
            return text_in(refusal, "message") != NULL;
    return false;
}

static bool send_entry(void *context, const char *kind, json_t *entry, struct arena *arena,
                       struct import_answer *out, struct error *err) {
    const struct sender *sender = context;
    const char *path =
        arena_printf(arena, "/admin/iam/import/%s%s", kind, sender->replaces ? "?force=true" : "");
    json_auto_t *answer = NULL;
    if (admin_ask(sender->link, "POST", path, entry, &answer, err)) {
        out->outcome = arena_copy(arena, slice_of(text_in(answer, "outcome"))).ptr;
        return true;
    }
    if (!is_about_the_entry(sender->link->refusal))
        return false;
    out->refusal = arena_copy(arena, slice_of(text_in(sender->link->refusal, "message"))).ptr;
    return true;
}

struct leftovers {
    const char *path;
    const char *list;
    const char *kind;
    const char *field; /* Has the name of a row of the list. */
    const char *file;
    const char *sentence;
};

/* A key that was revoked at MinIO since an earlier import would otherwise go on working unnoticed.
 * It is not removed, since it may have come from another MinIO. */
static bool note_leftovers(struct admin_link *link, const struct leftovers *wanted,
                           const json_t *files, json_t *report, struct error *err) {
    json_auto_t *answer = NULL;
    if (!admin_ask(link, "GET", wanted->path, NULL, &answer, err))
        return false;
    const json_t *rows = json_object_get(answer, wanted->list);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = text_in(row, wanted->field);
        if (json_is_true(json_object_get(row, "imported")) && text_in(row, "access_key") &&
            !json_object_get(json_object_get(files, wanted->file), name))
            json_array_append_new(json_object_get(report, "notes"),
                                  json_pack("{ss ss ss}", "kind", wanted->kind, "name", name,
                                            "reason", wanted->sentence));
    }
    return true;
}

bool admin_import_iam(struct admin_link *link, const struct admin_request *request, json_t **report,
                      int *status, struct error *err) {
    static const struct leftovers users = {
        "/admin/users",
        "users",
        "user",
        "name",
        EXPORT_USERS,
        "An earlier import brought it, and this export lacks it. 'user delete' ends it."};
    static const struct leftovers keys = {
        "/admin/keys",
        "keys",
        "key",
        "access_key",
        EXPORT_ACCOUNTS,
        "An earlier import brought it, and this export lacks it. 'key remove' ends it."};
    AUTO_ARENA arena = {0};
    struct slice zip;
    json_auto_t *files = NULL;
    struct sender sender = {link, request->force};
    const char *root = text_in(request->body, "minio_root");
    struct import_target target = {send_entry, &sender,
                                   root ? root : link->target->root.access_key};
    bool is_whole;
    if (!file_load(text_in(request->body, "file"), &arena, &zip, err) ||
        !minio_export_unzip(zip, &files, err) ||
        !minio_import(files, &target, report, &is_whole, err) ||
        !note_leftovers(link, &users, files, *report, err) ||
        !note_leftovers(link, &keys, files, *report, err))
        return false;
    const char *verdict = is_whole ? "All has come." : "Some has not come, or has fewer rights.";
    json_object_set_new(*report, "summary", json_sprintf("%s %s", verdict, STANDING_DIFFERENCES));
    *status = is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
    return true;
}
