/* storage.c serves the commands on all that the node stores: status, collection, damage and
 * lifecycle runs. */
#include "src/admin/handlers.h"
#include "src/admin/reports/damage_report.h"
#include "src/admin/reports/store_damage.h"
#include "src/admin/verdict/checkup.h"
#include "src/base/log.h"
#include "src/base/version.h"
#include "src/pack/verify.h"

static enum node_phase find_phase(const struct admin_call *call) {
    const struct admin_service *service = call->service;
    if (service->draining)
        return PHASE_STOPPING;
    if (!call->node || !service->is_open)
        return PHASE_STARTING;
    if (service->read_only)
        return PHASE_READ_ONLY;
    return service->is_ready ? PHASE_READY : PHASE_SETTLING;
}

/* A script that waits for a status takes a 200 for the whole of one, so a node that has yet to open
 * its stores refuses, and has the verdict in the refusal. */
static bool refuse_with_verdict(const struct admin_call *call, json_t *status) {
    struct error refusal;
    const char *text =
        json_string_value(json_object_get(json_object_get(status, "verdict"), "text"));
    error_code(&refusal, ERR_NOT_READY);
    json_object_update_new(status,
                           json_pack("{ss ss+ ss}", "code", error_name(&refusal), "message", text,
                                     " Try again.", "request_id", call->exchange->id));
    call_reply(call, status);
    call->exchange->reply.status = error_status(&refusal);
    return true;
}

bool admin_status(const struct admin_call *call, struct error *err) {
    struct verdict_view view = checkup_begin(call->node, find_phase(call));
    json_t *status = NULL;
    if (call->node && !report_status(call->node, &status, err) && !store_damage_is_known())
        return false;
    const struct node_parts *readable = status ? call->node : NULL;
    if (!status)
        status = json_pack("{ss}", "version", TALUS_VERSION);
    checkup_finish(readable, view, store_damage_describe(status));
    if (!call->node && !store_damage_is_known())
        return refuse_with_verdict(call, status);
    return call_reply(call, status);
}

bool admin_gc_status(const struct admin_call *call, struct error *err) {
    json_t *status;
    return report_gc(call->node, &status, err) && call_reply(call, status);
}

bool admin_gc_run(const struct admin_call *call, struct error *err) {
    log_request_info(call->exchange->id, "admin: run collection");
    struct gc *gc = call->node->gc;
    const struct gc_counters *counters = &gc_collector(gc)->counters;
    uint64_t chunks_before = counters->unlinked_chunks;
    uint64_t bytes_before = counters->unlinked_bytes;
    struct gc_status status;
    if (!gc_run(gc, err) || !gc_read_status(gc, &status, err))
        return false;
    return call_reply(call, json_pack("{sI sI sI}", "reclaimed_chunks",
                                      (json_int_t)(counters->unlinked_chunks - chunks_before),
                                      "reclaimed_bytes",
                                      (json_int_t)(counters->unlinked_bytes - bytes_before),
                                      "queue_depth", (json_int_t)status.queue_depth));
}

/* The index and the metadata are verified separately, since the walk through the objects does not
 * read every block of them. */
static bool find_damage(const struct objects *objects, json_t *report, struct error *err) {
    return store_verify(chunk_store_index_store(objects->replicas->chunk_store), err) &&
           damage_report_add(objects, report, err) &&
           store_verify(cluster_store(objects->cluster), err);
}

bool admin_damage(const struct admin_call *call, struct error *err) {
    json_auto_t *report = json_object();
    if (call->node && !find_damage(call->node->objects, report, err) && !store_damage_is_known())
        return false;
    return call_reply(call, store_damage_describe(json_incref(report)));
}

bool admin_lifecycle_run(const struct admin_call *call, struct error *err) {
    log_request_info(call->exchange->id, "admin: run the lifecycle rules");
    struct lifecycle_tally tally;
    if (!lifecycle_run(call->node->lifecycle, &tally, err))
        return false;
    json_t *answer = json_object();
    for (enum subject_kind kind = 0; kind < SUBJECT_KINDS; kind++)
        set_number(answer, lifecycle_tally_names[kind], tally.removed[kind]);
    return call_reply(call, answer);
}
