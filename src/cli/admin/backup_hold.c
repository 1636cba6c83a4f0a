#include "src/cli/admin/backup_hold.h"

#include "gc/pins/hold.h"
#include "src/admin/reports/fields.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/base/thread/worker.h"

#define RENEWAL_MS (HOLD_TERM_MS / 10)

static void renew_hold(void *context) {
    struct backup_hold *hold = context;
    json_auto_t *answer = NULL;
    struct error err;
    if (!admin_ask(&hold->link, "POST", "/admin/backup/hold", hold->body, &answer, &err))
        log_warning("the hold on collection is not renewed: %s", err.cause);
}

static bool read_id(const json_t *text, uint64_t *out) {
    return slice_to_number(slice_of(json_string_value(text)), 16, out);
}

static void read_store(const json_t *answer, struct origin *out) {
    if (!read_id(json_object_get(answer, "cluster_id"), &out->cluster_id))
        return;
    const json_t *folders = json_object_get(answer, "folders");
    for (size_t i = 0; i < MIN(json_array_size(folders), MEMBERS_MAX); i++)
        out->folder_count += read_id(json_array_get(folders, i), &out->folders[out->folder_count]);
    const char *source = json_string_value(json_object_get(answer, "source"));
    g_strlcpy(out->source, source ? source : "", sizeof out->source);
    /* The copy may have been cut in the middle of a UTF-8 character. */
    const char *end;
    g_utf8_validate(out->source, -1, &end);
    out->source[end - out->source] = '\0';
}

bool backup_hold_take(struct backup_hold *hold, struct origin *store, struct error *err) {
    json_auto_t *answer = NULL;
    hold->body = json_pack("{so}", "id", json_id(random_id()));
    if (!admin_ask(&hold->link, "POST", "/admin/backup/hold", hold->body, &answer, err))
        return false;
    hold->is_read_only = json_is_true(json_object_get(answer, "read_only"));
    hold->renewer = worker_start("hold", RENEWAL_MS, renew_hold, hold);
    read_store(answer, store);
    return read_id(json_object_get(answer, "lineage"), &store->lineage) ||
           error_set(err, ERR_INTERNAL, "the node does not name its cluster");
}

void backup_hold_end(struct backup_hold *hold) {
    json_auto_t *answer = NULL;
    struct error err;
    bool is_held = hold->renewer != NULL;
    worker_stop(hold->renewer);
    if (is_held &&
        !admin_ask(&hold->link, "POST", "/admin/backup/release", hold->body, &answer, &err))
        log_warning("the hold on collection is left to expire: %s", err.cause);
    json_decref(hold->body);
    admin_link_close(&hold->link);
}
