#include "src/replication/send/probe.h"

#include "keys/records/remote/replica_wire.h"
#include "src/base/text.h"
#include "src/peer/peers.h"
#include "src/replication/send/outgoing.h"

enum {
    IDENTITY_BYTES = sizeof(struct bucket_identity) / 2
};

struct bucket_identity probe_identity_of(const struct objects *objects,
                                         const struct bucket *bucket) {
    g_autoptr(GString) facts = g_string_new(NULL);
    codec_put_fixed(facts, peers_own_hello(cluster_peers(objects->cluster))->cluster_id, 8);
    slice_append(facts, bucket->scope);
    struct sha256 hash = sha256_of(slice_of_string(facts));
    struct bucket_identity identity;
    hex_write(hash.bytes, IDENTITY_BYTES, identity.text);
    return identity;
}

/* Keys that may only write cannot list, and some servers refuse a parameter that they do not
 * know. */
static bool is_harmless_refusal(const struct outgoing *get) {
    return outgoing_failed_with(get, "AccessDenied") ||
           outgoing_failed_with(get, "NotImplemented") ||
           outgoing_failed_with(get, "InvalidArgument");
}

static bool ask_for_identity(struct remote_link *link, struct slice bucket, struct probe *out,
                             struct error *err) {
    AUTO_OUTGOING get = {.request = {"GET", .bucket = bucket}};
    outgoing_query(&get, "max-keys", SLICE("1"));
    outgoing_query(&get, "talus-replica", SLICE(""));
    bool succeeded = outgoing_send(&get, link, err);
    struct slice identity = outgoing_answer(&get, REPLICA_BUCKET_HEADER);
    out->is_silent = !get.reply.status;
    out->is_talus = identity.ptr != NULL;
    if (!succeeded)
        return !out->is_talus && is_harmless_refusal(&get);
    const struct xml_node *listing;
    if (!out->is_talus)
        return outgoing_parse(&get, "ListBucketResult", &listing, err);
    uint8_t bytes[IDENTITY_BYTES];
    if (!hex_decode(identity, bytes, sizeof bytes))
        return outgoing_refuse_answer(REPLICA_BUCKET_HEADER, err);
    hex_write(bytes, sizeof bytes, out->identity.text);
    return true;
}

static bool ask_for_versioning(struct remote_link *link, struct slice bucket, struct probe *out,
                               struct error *err) {
    AUTO_OUTGOING get = {.request = {"GET", .bucket = bucket}};
    outgoing_query(&get, "versioning", SLICE(""));
    const struct xml_node *root;
    if (!outgoing_send(&get, link, err))
        return is_harmless_refusal(&get);
    if (!outgoing_parse(&get, "VersioningConfiguration", &root, err))
        return false;
    out->is_versioned = slice_is(xml_value(root, "Status"), "Enabled");
    return out->is_versioned || !out->is_talus ||
           error_explain(err, ERR_BUCKET_STATE, "The destination needs versioning to be enabled.");
}

static bool require_same_bucket(const struct objects *objects,
                                const struct replicated_bucket *source, struct slice bucket,
                                const struct probe *probe, struct error *err) {
    if (g_str_equal(probe->identity.text, probe_identity_of(objects, &source->bucket).text))
        return error_explain(err, ERR_INVALID_REQUEST, "The destination is the source itself.");
    struct slice known = pair_list_find(source->state.identities, bucket);
    return !known.ptr || slice_is(known, probe->identity.text) ||
           error_explain(err, ERR_BUCKET_STATE,
                         "The destination has been replaced or restored. To send everything to "
                         "it, delete the rules and put them again.");
}

void probe_run(const struct objects *objects, struct remote_link *link,
               const struct replicated_bucket *source, size_t destination, struct probe *out) {
    struct slice bucket = source->rules.destinations[destination].bucket;
    *out = (struct probe){0};
    out->is_open = ask_for_identity(link, bucket, out, &out->trouble) &&
                   require_same_bucket(objects, source, bucket, out, &out->trouble) &&
                   ask_for_versioning(link, bucket, out, &out->trouble);
}
