/* handlers.h declares the handlers of IAM and STS, by the file that holds them. operations.c names
 * them in its table.
 *
 * Threads: Each runs on the thread that is serving its call. */
#pragma once

#include "s3api/iam/call.h"

/* entities.c */
call_handler iam_create;
call_handler iam_get;
call_handler iam_get_user;
call_handler iam_move;
call_handler iam_update_role;
call_handler iam_update_trust;
call_handler iam_delete;
call_handler iam_list;
call_handler iam_get_summary;
call_handler iam_list_nothing;
call_handler iam_no_login_profile;

/* holders.c */
call_handler iam_put_inline;
call_handler iam_get_inline;
call_handler iam_delete_inline;
call_handler iam_list_inline;
call_handler iam_attach;
call_handler iam_detach;
call_handler iam_list_attached;
call_handler iam_put_boundary;
call_handler iam_delete_boundary;

/* keys.c */
call_handler iam_create_key;
call_handler iam_update_key;
call_handler iam_delete_key;
call_handler iam_list_keys;
call_handler iam_get_key_last_used;

/* members.c */
call_handler iam_get_group;
call_handler iam_list_groups_for_user;
call_handler iam_add_member;
call_handler iam_remove_member;

/* policies.c */
call_handler iam_create_version;
call_handler iam_get_version;
call_handler iam_delete_version;
call_handler iam_set_default_version;
call_handler iam_list_versions;
call_handler iam_list_holders;

/* providers.c */
call_handler iam_create_provider;
call_handler iam_get_provider;
call_handler iam_list_providers;
call_handler iam_add_client_id;
call_handler iam_remove_client_id;
call_handler iam_update_thumbprints;

/* sts.c */
call_handler sts_get_caller_identity;
call_handler sts_get_session_token;
call_handler sts_assume_role;
call_handler sts_assume_role_with_web_identity;
call_handler sts_list_roles_for_web_identity;

/* tags.c */
call_handler iam_tag;
call_handler iam_untag;
call_handler iam_list_tags;
