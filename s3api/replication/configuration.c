/* configuration.c holds the handlers that get, put and delete a bucket's replication rules. */
#include <inttypes.h>

#include "s3api/core/handlers.h"
#include "s3api/replication/rules_xml.h"
#include "s3api/xml/xml_write.h"
#include "src/base/random.h"
#include "src/replication/queue/settings.h"

bool handle_get_replication(struct request *request, struct error *err) {
    struct replication_rules rules;
    if (!replication_read_rules(request->view.snapshot, &request->bucket, request->arena, &rules,
                                err))
        return false;
    if (!rules.count)
        return error_code(err, ERR_NO_REPLICATION);
    GString *out = reply_xml(request, "ReplicationConfiguration");
    replication_xml_write(out, &rules);
    xml_close(out, "ReplicationConfiguration");
    return true;
}

bool handle_put_replication(struct request *request, struct error *err) {
    struct replication_rules rules;
    if (!replication_xml_read(slice_of_string(request->document), request->arena, &rules, err))
        return false;
    /* Whoever holds a URL that root has presigned chooses the body, and so the destination. */
    rules.is_by_root =
        slice_is(request->caller.user, ROOT_USER) && request->caller.signing == SIGNED_IN_HEADER;
    for (size_t i = 0; i < rules.count; i++)
        if (!rules.list[i].id.len)
            rules.list[i].id = slice_of(arena_printf(request->arena, "%016" PRIx64, random_id()));
    return replication_put(request->objects, &request->bucket, &rules, err) &&
           reply_status(request, 200);
}

bool handle_delete_replication(struct request *request, struct error *err) {
    return replication_delete(request->objects, &request->bucket, err) &&
           reply_status(request, 204);
}
