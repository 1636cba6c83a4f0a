#include "src/remote/client.h"

#include "keys/records/attributes.h"
#include "s3api/xml/xml_read.h"
#include "src/base/clock.h"
#include "src/remote/transfer.h"

enum {
    FIRST_PAUSE_MS = 100,
    POLL_MS = 50,
};

/* S3 gives these with a status below 500, or inside a 200. */
static const char *const passing_codes[] = {
    "InternalError",  "ServiceUnavailable", "SlowDown",
    "SlowDownRead",   "SlowDownWrite",      "RequestTimeout",
    "IncompleteBody", "OperationAborted",   "ConditionalRequestConflict",
};

static bool may_pass(const struct remote_reply *reply) {
    for (size_t i = 0; i < G_N_ELEMENTS(passing_codes); i++)
        if (slice_is(reply->code, passing_codes[i]))
            return true;
    return reply->status == 408 || reply->status == 429 ||
           (reply->status >= 500 && reply->status != 501);
}

/* Returns NULL unless the body is an error document. */
static const struct xml_node *find_error(struct slice body, struct arena *arena) {
    const struct xml_node *root;
    struct error ignored;
    bool may_be_error = body.len && memmem(body.ptr, body.len, "<Error", strlen("<Error"));
    return may_be_error && xml_parse(slice_trim(body), "Error", arena, &root, &ignored) ? root
                                                                                        : NULL;
}

static bool learn_region(struct remote_link *link, const struct remote_reply *reply,
                         const struct xml_node *error) {
    struct slice region = pair_list_find(reply->headers, SLICE("x-amz-bucket-region"));
    if (!region.len && error)
        region = xml_value(error, "Region");
    if (reply->status != 400 || !remote_region_is_valid(region) ||
        slice_equal(region, transfer_region(link)))
        return false;
    g_snprintf(link->region, sizeof link->region, "%.*s", SLICE_ARGS(region));
    return true;
}

/* Garage names its region only in the body of a refusal, which a HEAD does not get. */
static bool ask_for_region(struct remote_link *link, const struct remote_request *refused,
                           const struct remote_reply *refusal, struct arena *arena) {
    struct remote_reply reply;
    struct error ignored;
    return g_str_equal(refused->method, "HEAD") && refusal->status == 400 && !link->region[0] &&
           transfer_run(link, &(struct remote_request){.method = "GET"}, arena, &reply, &ignored) &&
           learn_region(link, &reply, find_error(reply.body, arena));
}

static bool judge(const struct remote_reply *reply, const struct xml_node *error,
                  struct error *err) {
    if (reply->status / 100 == 2 && !error)
        return true;
    if (reply->status / 100 == 3 && reply->status != 304)
        return error_explain(err, ERR_REMOTE_REFUSES,
                             "The remote redirects (%u), which is not followed. Check its URL.",
                             reply->status);
    enum error_code code = may_pass(reply) ? ERR_UNAVAILABLE : ERR_REMOTE_REFUSES;
    if (!error)
        return error_explain(err, code, "The remote answers with the status %u.", reply->status);
    struct slice message = xml_value(error, "Message");
    return error_explain(err, code, "The remote answers %u %.*s: %.*s", reply->status,
                         SLICE_ARGS(reply->code), SLICE_ARGS(message));
}

bool remote_send(struct remote_link *link, const struct remote_request *request,
                 struct arena *arena, struct remote_reply *out, struct error *err) {
    for (bool is_first = true;; is_first = false) {
        if (!transfer_run(link, request, arena, out, err))
            return false;
        const struct xml_node *error = find_error(out->body, arena);
        out->code = error ? xml_value(error, "Code") : NO_SLICE;
        if (!is_first ||
            !(learn_region(link, out, error) || ask_for_region(link, request, out, arena)))
            return judge(out, error, err);
        if (request->source.read)
            return error_explain(err, ERR_UNAVAILABLE, "The remote asks for the region %s.",
                                 link->region);
    }
}

bool remote_back_off(const struct remote_link *link, unsigned failures, uint64_t most_ms) {
    uint64_t limit_ms = MIN((uint64_t)FIRST_PAUSE_MS << MIN(failures, 20), most_ms);
    uint64_t end_ms =
        clock_monotonic_ms() + (uint64_t)((double)limit_ms * g_random_double_range(0.5, 1));
    while (!transfer_must_stop(link) && clock_monotonic_ms() < end_ms)
        clock_sleep(POLL_MS);
    return !transfer_must_stop(link);
}
