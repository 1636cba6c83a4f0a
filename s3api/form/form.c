#include "s3api/form/form.h"

#include "s3api/auth/authorize.h"
#include "s3api/auth/target.h"
#include "s3api/core/body.h"
#include "s3api/core/handlers.h"
#include "s3api/core/unsupported.h"
#include "s3api/form/form_fields.h"
#include "s3api/form/form_policy.h"
#include "s3api/form/form_reply.h"
#include "s3api/form/form_signature.h"
#include "s3api/object/put.h"
#include "src/base/clock.h"

#define FORM_BYTES_MAX \
    (ATTEMPT_BYTES_MAX + FORM_DATA_BYTES_BEFORE_FILE_MAX + FORM_DATA_BYTES_AFTER_FILE_MAX)

struct form {
    struct form_data *parser;
    struct slice fields; /* A pair list, set once the file has started. */
    struct size_range allowed;
    uint64_t file_bytes;
};

/* The file's checksums are in fields, never in a trailer of the request. */
static const struct payload no_trailer;

bool begin_post_object(struct request *request, struct error *err) {
    if (request->payload.is_chunked)
        return error_explain(err, ERR_INVALID_REQUEST, "A form cannot be aws-chunked.");
    if (request->payload.size != LENGTH_UNKNOWN && request->payload.size > FORM_BYTES_MAX)
        return error_code(err, ERR_TOO_LARGE);
    request->form = g_new0(struct form, 1);
    request->form->allowed.max_bytes = ATTEMPT_BYTES_MAX;
    return form_data_open(request_header(request, "content-type"), request->arena,
                          &request->form->parser, err);
}

void form_free(struct form *form) {
    if (form)
        form_data_free(form->parser);
    g_free(form);
}

static bool read_key(struct request *request, struct slice fields, struct error *err) {
    struct slice key = form_field(fields, "key");
    if (!key.ptr)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "The form needs a field 'key' that is not empty, before the file.");
    if (!slice_is_utf8(key))
        return error_explain(err, ERR_INVALID_ARGUMENT, "The key is not UTF-8.");
    request->name.key = arena_copy(request->arena, key);
    return check_key(key, err);
}

static bool require_policy(struct request *request, struct form *form, struct error *err) {
    if (!form_authenticate(request, form->fields, err))
        return false;
    return request->caller.signing == SIGNED_NOT ||
           form_policy_require(form_field(form->fields, "policy"), form->fields, clock_wall_ms(),
                               &form->allowed, err);
}

/* The authorizer is opened again, because neither the caller nor the headers were known when the
 * request was admitted. */
static bool authorize_form(struct request *request, struct error *err) {
    if (!request->bucket.name.ptr)
        return error_code(err, ERR_NO_SUCH_BUCKET);
    authorizer_free(g_steal_pointer(&request->authorizer));
    return authorizer_open(request, err) &&
           authorize(request, ACTION_PUT_OBJECT, request->name.key, NULL, err);
}

static bool open_file(struct request *request, struct form *form, struct error *err) {
    if (!form_fields_normalize(form_data_fields(form->parser), form_data_filename(form->parser),
                               request->name.bucket, request->arena, &form->fields, err) ||
        !read_key(request, form->fields, err) || !target_find_bucket(request, err) ||
        !require_policy(request, form, err) ||
        !form_fields_become_headers(form->fields, request->http, err) ||
        !authorize_form(request, err) || !refuse_unsupported(request, err) ||
        !form_reply_check(form->fields, err) ||
        !body_checks_read_md5(&request->checks, request->http, err) ||
        !body_checks_read_checksum(&request->checks, request->http, &no_trailer, err) ||
        /* The file's size is not known yet, but it is no more than this. */
        !put_object_open(request, MIN(request->payload.size, form->allowed.max_bytes), err))
        return false;
    read_view_close(&request->view);
    return true;
}

static bool write_file(struct request *request, struct form *form, struct slice data,
                       struct error *err) {
    form->file_bytes += data.len;
    if (form->file_bytes > form->allowed.max_bytes)
        return error_explain(err, ERR_TOO_LARGE,
                             "The file may have at most %" G_GUINT64_FORMAT " bytes.",
                             form->allowed.max_bytes);
    body_checks_update(&request->checks, data);
    return attempt_receive(request->attempt, data, err);
}

bool form_receive(struct request *request, struct slice bytes, struct error *err) {
    struct form *form = request->form;
    struct slice input;
    if (!payload_decode(&request->payload, &bytes, &input, err))
        return false;
    while (input.len) {
        struct slice data;
        if (!form_data_read(form->parser, &input, &data, err))
            return false;
        if (form_data_has_file(form->parser) && !request->attempt && !open_file(request, form, err))
            return false;
        if (data.len && !write_file(request, form, data, err))
            return false;
    }
    return true;
}

bool handle_post_object(struct request *request, struct error *err) {
    const struct form *form = request->form;
    if (!payload_end(&request->payload, err) || !form_data_end(form->parser, err))
        return false;
    if (form->file_bytes < form->allowed.min_bytes)
        return error_explain(err, ERR_TOO_SMALL,
                             "The file needs at least %" G_GUINT64_FORMAT " bytes.",
                             form->allowed.min_bytes);
    if (!body_check(request, &no_trailer, err) || !put_object_commit(request, err))
        return false;
    form_reply(request, form->fields);
    return true;
}
