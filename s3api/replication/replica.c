/* replica.c holds the handlers of the calls by which another Talus stores replicas here. Each call
 * needs a Replicate* action, and then runs as the plain operation that it stands for. So it needs
 * that operation's rights too, and meets its limits and every condition of a policy. */
#include "raft/membership/upgrade.h"
#include "s3api/auth/authorize.h"
#include "s3api/auth/target.h"
#include "s3api/core/body.h"
#include "s3api/core/routes.h"
#include "s3api/multipart/multipart.h"
#include "s3api/object/attributes.h"
#include "s3api/object/encryption_headers.h"
#include "s3api/object/put.h"
#include "s3api/replication/replica_body.h"
#include "src/object/crypto/etag_seal.h"
#include "src/object/version/update.h"
#include "src/replication/send/probe.h"

/* A replica may be dated so far ahead of this store's clock. */
#define AHEAD_MS_MAX DAY_MS

/* Runs `step` under the route of another handler, and then restores the request's own. */
static bool run_as(struct request *request, handler_fn *plain, handler_fn *step,
                   struct error *err) {
    const struct route *own = request->route;
    for (request->route = routes; request->route->handle != plain;)
        request->route++;
    bool succeeded = step(request, err);
    request->route = own;
    return succeeded;
}

static bool require_peer(const struct request *request, struct error *err) {
    if (request->caller.signing != SIGNED_IN_HEADER || request->caller.is_v2)
        return error_explain(err, ERR_ACCESS_DENIED, "Replication signs its headers, with SigV4.");
    return upgrade_require(request->objects->cluster, FORMAT_2, "Replication", err);
}

static bool require_destination(const struct request *request, struct error *err) {
    if (!require_peer(request, err))
        return false;
    if (!slice_is(request_header(request, REPLICA_BUCKET_HEADER),
                  probe_identity_of(request->objects, &request->bucket).text))
        return error_explain(err, ERR_PRECONDITION,
                             "This is not the bucket that the replica is meant for.");
    return request->bucket.record.versioning == VERSIONING_ENABLED ||
           error_explain(err, ERR_BUCKET_STATE, "The destination needs versioning to be enabled.");
}

/* Even a refusal has the header, so that the sender never takes this server for another kind. */
bool handle_describe_replica_bucket(struct request *request, struct error *err) {
    struct object_name any_key = {.bucket = request->name.bucket};
    bool is_found = require_peer(request, err) && authorizer_open(request, err) &&
                    authorize_named(request, ACTION_REPLICATE_OBJECT, &any_key, err);
    struct bucket_identity identity = {"none"};
    if (is_found)
        identity = probe_identity_of(request->objects, &request->bucket);
    reply_keep_header(request, REPLICA_BUCKET_HEADER, slice_of(identity.text));
    return is_found && reply_status(request, 200);
}

static bool read_version(const struct request *request, struct replica_version *out,
                         struct error *err) {
    return replica_version_parse(request_header(request, REPLICA_VERSION_HEADER), request->arena,
                                 out, err);
}

static bool read_original(struct request *request, struct replica_version *version,
                          struct error *err) {
    if (!require_destination(request, err) || !read_version(request, version, err))
        return false;
    if (version->modified_ms > objects_date_ms(request->objects) + AHEAD_MS_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "The version is dated over a day ahead of the destination's clock.");
    request->original = arena_new(request->arena, struct original, 1);
    *request->original =
        (struct original){version->id,        version->modified_ms, version->md5,
                          version->md5_parts, .is_replica = true,   .lists_ms = version->lists_ms};
    return true;
}

static bool reply_result(struct request *request, const char *result) {
    reply_header(request->exchange, REPLICA_RESULT_HEADER, result);
    return reply_status(request, 200);
}

/* A caller that may not read the version must not test guesses of its ETag or its tags. */
static bool compare_existing(struct request *request, const struct head *existing, bool is_marker,
                             struct error *err) {
    struct replica_version version;
    struct manifest stored = existing->manifest;
    if (!read_version(request, &version, err) ||
        !etag_unseal(request->objects->vault, &stored.fingerprint.md5, err))
        return false;
    struct object_name name = request->name;
    name.version = &version.id;
    bool may_read =
        !is_marker && authorize_comparison(request, &name, existing, &(struct error){0});
    bool is_same = may_read ? stored.size == version.size &&
                                  stored.fingerprint.md5_parts == version.md5_parts &&
                                  checksum_equal(&stored.fingerprint.md5, &version.md5)
                            : is_marker || stored.modified_ms == version.modified_ms;
    if (!is_same || is_marker != head_is_marker(existing))
        return error_explain(err, ERR_VERSION_EXISTS,
                             "The destination has a different version with the id %s.",
                             version_id_text(version.id).text);
    if (request_header(request, "x-amz-server-side-encryption").ptr &&
        !stored.attributes.encryption.kind)
        return error_explain(err, ERR_VERSION_EXISTS,
                             "The destination has this version already, but not encrypted.");
    bool may_read_tags = may_read && authorize(request, ACTION_GET_VERSION_TAGS, name.key,
                                               &stored.attributes, &(struct error){0});
    bool has_same_tags = slice_equal(stored.attributes.tags, request->attributes.tags) &&
                         (may_read_tags || !stored.attributes.tags.len);
    return reply_result(request, has_same_tags ? "present" : "outdated");
}

/* Answers for a version that the bucket has already. Sets *is_found to whether it does. */
static bool answer_if_present(struct request *request, bool is_marker, bool *is_found,
                              struct error *err) {
    AUTO_READ_VIEW view = {0};
    struct head existing;
    if (!read_view_open(&view, request->objects, err) ||
        !head_find_original(view.snapshot, &request->bucket, request->name.key,
                            &request->original->id, request->arena, &existing, err))
        return false;
    *is_found = existing.versionstamp != VERSIONSTAMP_ABSENT;
    return !*is_found || compare_existing(request, &existing, is_marker, err);
}

static bool answer_write(struct request *request, bool is_stored, bool is_marker,
                         struct error *err) {
    if (is_stored)
        return reply_result(request, "stored");
    bool is_found;
    return err->code == ERR_VERSION_EXISTS &&
           answer_if_present(request, is_marker, &is_found, err) &&
           (is_found || error_code(err, ERR_UNAVAILABLE));
}

static bool authorize_plain(struct request *request, struct error *err) {
    return authorize(request, request->route->action, request->name.key, NULL, err);
}

static bool check_attributes(struct request *request, struct error *err) {
    return authorize_plain(request, err) && attributes_read(request, &request->attributes, err) &&
           encryption_choose(request, err);
}

bool begin_offer_replica(struct request *request, struct error *err) {
    return read_original(request, &(struct replica_version){0}, err) &&
           run_as(request, handle_put_object, check_attributes, err) &&
           body_expect_document(request, err);
}

bool handle_offer_replica(struct request *request, struct error *err) {
    bool is_found;
    if (!answer_if_present(request, false, &is_found, err))
        return false;
    if (is_found)
        return true;
    GString *answers = request->exchange->reply.body;
    for (struct slice rest = slice_of_string(request->document); rest.len;) {
        struct slice frame = slice_head(rest, wire_piece_span(rest));
        struct wire_piece piece;
        if (!wire_piece_decode(frame, &piece, err))
            return false;
        if (piece.kind != PIECE_BASE || answers->len == REPLICA_BASES_MAX)
            return error_explain(err, ERR_INVALID_REQUEST, "An offer holds up to %d bases.",
                                 REPLICA_BASES_MAX);
        g_string_append_c(answers, replica_body_has_base(request, &piece) ? '1' : '0');
        rest = slice_skip(rest, frame.len);
    }
    return reply_result(request, "absent");
}

/* A small version is sent without an offer, even if the bucket has it already. It then adds no
 * bytes, and must get its answer. */
static bool require_quota(struct request *request, uint64_t size, struct error *err) {
    struct head existing;
    return attempt_require_quota(request->attempt, size, err) ||
           (head_find_original(request->view.snapshot, &request->bucket, request->name.key,
                               &request->original->id, request->arena, &existing,
                               &(struct error){0}) &&
            existing.versionstamp != VERSIONSTAMP_ABSENT);
}

static bool open_object(struct request *request, struct error *err) {
    struct replica_version version;
    if (!read_original(request, &version, err) || !authorize_plain(request, err) ||
        !body_expect_upload(request, err) || !put_object_open(request, version.size, err) ||
        !require_quota(request, version.size, err))
        return false;
    replica_body_expect(request, version.size, true);
    return true;
}

bool begin_put_replica(struct request *request, struct error *err) {
    return run_as(request, handle_put_object, open_object, err);
}

bool handle_put_replica(struct request *request, struct error *err) {
    return answer_write(request, put_object_commit(request, err), false, err);
}

static bool authorize_plain_upload(struct request *request, struct error *err) {
    const struct upload_record *record = &request->upload.record;
    return (record->initiator.ptr || error_code(err, ERR_NO_SUCH_UPLOAD)) &&
           authorize_upload(request, ACTION_PUT_OBJECT, record, err);
}

bool begin_put_replica_part(struct request *request, struct error *err) {
    if (!require_destination(request, err) ||
        !run_as(request, handle_upload_part, authorize_plain_upload, err) ||
        !multipart_open_part(request, SIZE_UNKNOWN, err))
        return false;
    replica_body_expect(request, ATTEMPT_BYTES_MAX, false);
    return true;
}

bool handle_put_replica_part(struct request *request, struct error *err) {
    return handle_upload_part(request, err);
}

bool begin_complete_replica(struct request *request, struct error *err) {
    return read_original(request, &(struct replica_version){0}, err) &&
           run_as(request, handle_complete_upload, authorize_plain_upload, err) &&
           body_expect_unsummed_document(request, err);
}

bool handle_complete_replica(struct request *request, struct error *err) {
    return handle_complete_upload(request, err) && reply_result(request, "stored");
}

bool handle_put_replica_marker(struct request *request, struct error *err) {
    if (!read_original(request, &(struct replica_version){0}, err) ||
        !run_as(request, handle_delete_object, authorize_plain, err))
        return false;
    bool is_stored =
        object_insert_marker(request->objects, request->name,
                             request_cause(request, EVENT_DELETE_MARKER), request->original, err);
    return answer_write(request, is_stored, true, err);
}

/* That handler authorizes the change, in its transaction. */
bool handle_put_replica_tags(struct request *request, struct error *err) {
    return require_destination(request, err) &&
           run_as(request, handle_put_object_tags, handle_put_object_tags, err);
}
