/* export_json.h describes a bucket or an object as JSON, for the lists that an export writes beside
 * the objects' bytes.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <jansson.h>

#include "keys/records/object_record.h"
#include "src/object/bucket.h"

/* Text that is not UTF-8 is read as Latin-1, as in HTTP. */
json_t *export_json_text(struct slice text);
MUST_USE bool export_json_bucket(struct snapshot *snapshot, const struct bucket *bucket,
                                 json_t **out, struct error *err);
json_t *export_json_object(const struct bucket *bucket, struct slice key,
                           const struct manifest *manifest, const char *path);
