/* handlers.h: the operations, by the file that holds them. A begin_* runs before the body is
 * read, and a handle_* after it has been checked. */
#pragma once

#include "s3api/request.h"

typedef bool handler_fn(struct request *request, struct error *err);

/* buckets.c */
handler_fn handle_list_buckets;
handler_fn handle_create_bucket;
handler_fn handle_head_bucket;
handler_fn handle_delete_bucket;
handler_fn handle_get_bucket_location;
handler_fn handle_get_bucket_versioning;

/* list.c */
handler_fn handle_list_objects;
handler_fn handle_list_objects_v2;
handler_fn handle_list_uploads;

/* get.c */
handler_fn handle_get_object;
handler_fn handle_get_object_tagging;

/* put.c */
handler_fn begin_put_object;
handler_fn handle_put_object;

/* copy.c */
handler_fn handle_copy_object;
handler_fn handle_upload_part_copy;

/* delete.c */
handler_fn handle_delete_object;
handler_fn handle_delete_objects;

/* multipart.c */
handler_fn handle_create_upload;
handler_fn begin_upload_part;
handler_fn handle_upload_part;
handler_fn handle_complete_upload;
handler_fn handle_abort_upload;
handler_fn handle_list_parts;
