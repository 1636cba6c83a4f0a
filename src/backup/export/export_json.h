/* export_json.h: what an export says of a bucket and of an object, beside its bytes. */
#pragma once

#include <jansson.h>

#include "keys/records/object_record.h"
#include "src/object/bucket.h"

/* Bytes that are not UTF-8 are taken for Latin-1, as HTTP has it. */
json_t *export_json_text(struct slice text);
MUST_USE bool export_json_bucket(struct snapshot *snapshot, const struct bucket *bucket,
                                 json_t **out, struct error *err);
json_t *export_json_object(const struct bucket *bucket, struct slice key,
                           const struct manifest *manifest, const char *path);
