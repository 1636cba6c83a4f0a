/* handlers.h declares the handler of every route in routes.c, grouped by the file that defines it.
 * Most of those files are in commands/.
 *
 * Threads: A handler runs on the thread of its request, so several may run at once. */
#pragma once

#include "src/admin/call.h"

/* health.c */
admin_handler admin_live;
admin_handler admin_ready;
admin_handler admin_cluster_health;
admin_handler admin_metrics;

/* storage.c */
admin_handler admin_status;
admin_handler admin_gc_status;
admin_handler admin_gc_run;
admin_handler admin_lifecycle_run;
admin_handler admin_damage;

/* buckets.c */
admin_handler admin_list_buckets;
admin_handler admin_create_bucket;
admin_handler admin_delete_bucket;
admin_handler admin_allow;
admin_handler admin_disallow;

/* quotas.c */
admin_handler admin_list_quotas;
admin_handler admin_set_quota;
admin_handler admin_remove_quota;

/* users.c */
admin_handler admin_list_users;
admin_handler admin_create_user;
admin_handler admin_set_user;
admin_handler admin_rotate;
admin_handler admin_drop_old_key;
admin_handler admin_disable_user;
admin_handler admin_enable_user;
admin_handler admin_delete_user;
admin_handler admin_show_user;
admin_handler admin_confine_user;
admin_handler admin_release_user;
admin_handler admin_open_account;
admin_handler admin_end_sessions;

/* keys.c */
admin_handler admin_list_keys;
admin_handler admin_show_key;
admin_handler admin_add_key;
admin_handler admin_disable_key;
admin_handler admin_enable_key;
admin_handler admin_remove_key;

/* groups.c */
admin_handler admin_list_groups;
admin_handler admin_show_group;
admin_handler admin_create_group;
admin_handler admin_delete_group;
admin_handler admin_add_member;
admin_handler admin_remove_member;

/* policies.c */
admin_handler admin_list_policies;
admin_handler admin_show_policy;
admin_handler admin_put_policy;
admin_handler admin_delete_policy;
admin_handler admin_attach_policy;
admin_handler admin_detach_policy;

/* iam_import.c */
admin_handler admin_import_policy;
admin_handler admin_import_group;
admin_handler admin_import_user;
admin_handler admin_import_key;

/* channels.c */
admin_handler admin_list_channels;
admin_handler admin_create_channel;
admin_handler admin_set_channel;
admin_handler admin_delete_channel;
admin_handler admin_attach_webhook;
admin_handler admin_detach_webhook;
admin_handler admin_list_databases;
admin_handler admin_create_database;
admin_handler admin_delete_database;

/* remotes.c */
admin_handler admin_list_remotes;
admin_handler admin_add_remote;
admin_handler admin_remove_remote;

/* replication.c */
admin_handler admin_allow_remote;
admin_handler admin_disallow_remote;
admin_handler admin_replication_status;
admin_handler admin_replication_failures;
admin_handler admin_replication_retry;

/* imports.c */
admin_handler admin_list_imports;
admin_handler admin_run_import;
admin_handler admin_stop_import;
admin_handler admin_report_import;
admin_handler admin_list_import_notes;

/* trail.c */
admin_handler admin_audit_search;
admin_handler admin_audit_status;
admin_handler admin_audit_set;

/* folders.c */
admin_handler admin_du;

/* members.c */
admin_handler admin_list_nodes;
admin_handler admin_remove_node;

/* drives.c */
admin_handler admin_list_drives;
admin_handler admin_add_drive;
admin_handler admin_replace_drive;
admin_handler admin_remove_drive;
admin_handler admin_await_drain;

/* scrub.c */
admin_handler admin_scrub_status;
admin_handler admin_scrub_run;

/* secrets/ */
admin_handler admin_master_key_status;
admin_handler admin_rotate_master_key;
admin_handler admin_cluster_secret_status;

/* repack.c */
admin_handler admin_repack_status;
admin_handler admin_repack_run;

/* backup.c */
admin_handler admin_keep_hold;
admin_handler admin_release_hold;
admin_handler admin_send_state;
admin_handler admin_send_chunks;
admin_handler admin_resume;

/* console.c */
admin_handler admin_console_page;
admin_handler admin_console_file;
admin_handler admin_timeline;
admin_handler admin_console_settings;

/* sign_on.c */
admin_handler admin_begin_sign_on;
admin_handler admin_finish_sign_on;
