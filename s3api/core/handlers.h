/* handlers.h declares the handler of every S3 operation for the route table, grouped by the file
 * that defines it. A begin_* function runs before the body is read, and a handle_* function after
 * the body has been checked.
 *
 * Invariants: If a route has a begin function, request->view is closed when that function returns,
 * so the handle_* function has no snapshot unless it opens a new one.
 *
 * Threads: A handler runs on the thread that is serving its request, and may block. */
#pragma once

#include "s3api/core/request.h"

typedef bool handler_fn(struct request *request, struct error *err);

/* buckets.c */
handler_fn handle_list_buckets;
handler_fn handle_create_bucket;
handler_fn handle_head_bucket;
handler_fn handle_delete_bucket;
handler_fn handle_get_bucket_location;

/* unset_settings.c */
handler_fn handle_get_request_payment;
handler_fn handle_get_abac;
handler_fn handle_get_accelerate;
handler_fn handle_get_logging;
handler_fn handle_get_metadata_table;
handler_fn handle_get_configuration;
handler_fn handle_list_analytics;
handler_fn handle_list_tierings;
handler_fn handle_list_inventories;
handler_fn handle_list_metrics;
handler_fn handle_get_annotation;
handler_fn handle_list_annotations;

/* configuration.c */
handler_fn handle_get_replication;
handler_fn handle_put_replication;
handler_fn handle_delete_replication;

/* replica.c */
handler_fn handle_describe_replica_bucket;
handler_fn begin_offer_replica;
handler_fn handle_offer_replica;
handler_fn begin_put_replica;
handler_fn handle_put_replica;
handler_fn begin_put_replica_part;
handler_fn handle_put_replica_part;
handler_fn begin_complete_replica;
handler_fn handle_complete_replica;
handler_fn handle_put_replica_marker;
handler_fn handle_put_replica_tags;

/* versioning.c */
handler_fn handle_get_versioning;
handler_fn handle_put_versioning;

/* acl.c */
handler_fn handle_get_bucket_acl;
handler_fn handle_put_bucket_acl;
handler_fn handle_get_object_acl;
handler_fn handle_put_object_acl;

/* policy.c */
handler_fn handle_get_policy;
handler_fn handle_put_policy;
handler_fn handle_delete_policy;
handler_fn handle_get_policy_status;

/* public_block.c */
handler_fn handle_get_public_block;
handler_fn handle_put_public_block;
handler_fn handle_delete_public_block;

/* ownership.c */
handler_fn handle_get_ownership;
handler_fn handle_put_ownership;
handler_fn handle_delete_ownership;

/* tagging.c */
handler_fn handle_get_bucket_tags;
handler_fn handle_put_bucket_tags;
handler_fn handle_delete_bucket_tags;
handler_fn handle_get_object_tags;
handler_fn handle_put_object_tags;
handler_fn handle_delete_object_tags;

/* cors.c */
handler_fn handle_get_cors;
handler_fn handle_put_cors;
handler_fn handle_delete_cors;
handler_fn handle_preflight;

/* website.c */
handler_fn handle_get_website;
handler_fn handle_put_website;
handler_fn handle_delete_website;

/* lifecycle.c */
handler_fn handle_get_lifecycle;
handler_fn handle_put_lifecycle;
handler_fn handle_delete_lifecycle;

/* notification.c */
handler_fn handle_get_notification;
handler_fn handle_put_notification;

/* encryption.c */
handler_fn handle_get_encryption;
handler_fn handle_put_encryption;
handler_fn handle_delete_encryption;

/* object_lock.c */
handler_fn handle_get_bucket_lock;
handler_fn handle_put_bucket_lock;
handler_fn handle_get_retention;
handler_fn handle_put_retention;
handler_fn handle_get_legal_hold;
handler_fn handle_put_legal_hold;

/* list.c */
handler_fn handle_list_objects;
handler_fn handle_list_objects_v2;
handler_fn handle_list_uploads;

/* list_versions.c */
handler_fn handle_list_versions;

/* delete.c */
handler_fn handle_delete_objects;
handler_fn handle_delete_object;

/* form.c */
handler_fn begin_post_object;
handler_fn handle_post_object;

/* get.c */
handler_fn handle_get_object;

/* get_attributes.c */
handler_fn handle_get_object_attributes;

/* put.c */
handler_fn begin_put_object;
handler_fn handle_put_object;

/* copy.c */
handler_fn handle_copy_object;
handler_fn handle_upload_part_copy;

/* multipart.c */
handler_fn handle_create_upload;
handler_fn begin_upload_part;
handler_fn handle_upload_part;
handler_fn handle_complete_upload;
handler_fn handle_abort_upload;
handler_fn handle_list_parts;
