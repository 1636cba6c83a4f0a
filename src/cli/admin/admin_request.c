#include "src/cli/admin/admin_request.h"

#include "src/base/text.h"
#include "src/cli/admin/admin_procedures.h"
#include "src/cli/admin/admin_values.h"
#include "src/cli/options/spelling.h"

enum {
    ARGUMENTS_MAX = 3,
};

enum flag {
    FORCE = 1,
    EMAIL = 2,
    KEYS = 4,
    KEEP_OLD = 8,
    OWNER = 16,
    RATE = 32,
    BACKUP = 64,
    LIMITS = 128,
    SHAPE = 256,
    SECRET = 512,
    TOKEN = 1024,
    RIGHTS = 2048,
    TERMS = 4096,
    HOLDER = 8192,
    MINIO_ROOT = 16384,
    QUOTA_HOLDER = 1 << 17, /* --user may take the place of the one argument. */
    QUOTA_SIZE = 1 << 18,
    REMOTE = 1 << 20,
    IMPORT = 1 << 24,
    REPORT_FILE = 1 << 25,
    SEARCH = 1 << 28,
    TRAIL = 1 << 29,
};

/* clang-format off */
static const struct admin_command {
    const char *words;
    const char *usage;
    const char *method;
    const char *path; /* If it ends in a slash, the one argument follows. */
    const char *fields[ARGUMENTS_MAX + 1]; /* The arguments' names in the body. */
    unsigned flags;
    admin_procedure *procedure; /* NULL for admin_send_once. */
    const char *help;
} commands[] = {
    {"status",            "",                    "GET",    "/admin/status",             {NULL},     0,     NULL, "How many more failures the store survives, what the node stores, and where its disk goes"},
    {"gc status",         "",                    "GET",    "/admin/gc",                 {NULL},     0,     NULL, "The state of collection alone"},
    {"gc run",            "",                    "POST",   "/admin/gc/run",             {NULL},     0,     NULL, "Collect now what has served its grace"},
    {"lifecycle run",     "",                    "POST",   "/admin/lifecycle/run",      {NULL},     0,     NULL, "Apply the buckets' lifecycle rules now"},
    {"user list",         "",                    "GET",    "/admin/users",              {NULL},     0,     NULL, "The users and their access keys"},
    {"user create",       "NAME [--can-create-buckets] [--email ADDRESS] [--access-key KEY] [--secret-key KEY]", "POST", "/admin/users/create", {"name"}, RIGHTS | EMAIL | KEYS, NULL, "Create a user, and print its keys"},
    {"user set",          "NAME --can-create-buckets | --no-create-buckets", "POST", "/admin/users/set", {"name"}, RIGHTS, NULL, "Change whether a user may create buckets"},
    {"user rotate",       "NAME [--keep-old] [--access-key KEY] [--secret-key KEY]", "POST", "/admin/users/rotate", {"name"}, KEEP_OLD | KEYS, NULL, "Give a user new keys, and print them"},
    {"user drop-old-key", "NAME",                "POST",   "/admin/users/drop-old-key", {"name"},   0,     NULL, "End the keys that --keep-old kept"},
    {"user disable",      "NAME",                "POST",   "/admin/users/disable",      {"name"},   0,     NULL, "Refuse a user's keys"},
    {"user enable",       "NAME",                "POST",   "/admin/users/enable",       {"name"},   0,     NULL, "Accept them again"},
    {"user delete",       "NAME",                "POST",   "/admin/users/delete",       {"name"},   0,     NULL, "Delete a user that owns no bucket"},
    {"user show",         "NAME",                "GET",    "/admin/users/",             {"name"},   0,     NULL, "A user's keys, groups and policies"},
    {"user confine",      "NAME",                "POST",   "/admin/users/confine",      {"name"},   0,     NULL, "Leave a user only what its policies and grants allow"},
    {"user release",      "NAME",                "POST",   "/admin/users/release",      {"name"},   0,     NULL, "Let bucket policies and ACLs count for it again"},
    {"user open-account", "NAME",                "POST",   "/admin/users/open-account", {"name"},   0,     NULL, "Let a user manage users and roles of its own, through IAM"},
    {"session end-all",   "",                    "POST",   "/admin/sessions/end-all",   {NULL},     0,     NULL, "End every temporary key that STS has issued"},
    {"key list",          "",                    "GET",    "/admin/keys",               {NULL},     0,     NULL, "The access keys of all users"},
    {"key show",          "ACCESS_KEY",          "GET",    "/admin/keys/",              {"access_key"}, 0,     NULL, "A key's settings and its own policy"},
    {"key add",           "USER [--policy FILE] [--expires TIME] [--description TEXT] [--access-key KEY] [--secret-key KEY]", "POST",   "/admin/keys/add",           {"user"},   TERMS | KEYS, NULL, "Give a user one more pair of keys, and print it"},
    {"key disable",       "ACCESS_KEY",          "POST",   "/admin/keys/disable",       {"access_key"}, 0,     NULL, "Refuse one key"},
    {"key enable",        "ACCESS_KEY",          "POST",   "/admin/keys/enable",        {"access_key"}, 0,     NULL, "Accept it again"},
    {"key remove",        "ACCESS_KEY",          "POST",   "/admin/keys/remove",        {"access_key"}, 0,     NULL, "End one key"},
    {"group list",        "",                    "GET",    "/admin/groups",             {NULL},     0,     NULL, "The groups of users"},
    {"group show",        "NAME",                "GET",    "/admin/groups/",            {"name"},   0,     NULL, "A group's members and policies"},
    {"group create",      "NAME",                "POST",   "/admin/groups/create",      {"name"},   0,     NULL, "Create a group"},
    {"group add",         "NAME USER",           "POST",   "/admin/groups/add",         {"name", "user"}, 0,     NULL, "Make a user a member"},
    {"group remove",      "NAME USER",           "POST",   "/admin/groups/remove",      {"name", "user"}, 0,     NULL, "Take that back"},
    {"group delete",      "NAME",                "POST",   "/admin/groups/delete",      {"name"},   0,     NULL, "Delete a group that has no members"},
    {"policy list",       "",                    "GET",    "/admin/policies",           {NULL},     0,     NULL, "The managed policies"},
    {"policy show",       "NAME",                "GET",    "/admin/policies/",          {"name"},   0,     NULL, "A managed policy's text, and who has it"},
    {"policy put",        "NAME FILE [--user USER | --group GROUP]", "POST",   "/admin/policies/put",       {"name", "document"}, HOLDER, NULL, "Create or replace a managed policy, or an inline one of that user or group"},
    {"policy attach",     "NAME --user USER | --group GROUP", "POST",   "/admin/policies/attach",    {"name"},   HOLDER, NULL, "Give a managed policy to a user or a group"},
    {"policy detach",     "NAME --user USER | --group GROUP", "POST",   "/admin/policies/detach",    {"name"},   HOLDER, NULL, "Take that back"},
    {"policy delete",     "NAME [--user USER | --group GROUP]", "POST",   "/admin/policies/delete",    {"name"},   HOLDER, NULL, "Delete a managed policy that nobody has, or an inline one"},
    {"import run",        "REMOTE [--buckets A,B] [--follow] [--delete]", "POST", "/admin/imports/run", {"name"}, IMPORT, admin_await_import, "Bring a remote's buckets, with their history and settings"},
    {"import status",     "",                    "GET",    "/admin/imports",            {NULL},     0,     NULL, "How far each import has got"},
    {"import report",     "REMOTE [--to FILE]",  "POST",   "/admin/imports/report",     {"name"},   REPORT_FILE, admin_write_import_report, "What has come, and what could not; with --to, the whole list"},
    {"import stop",       "REMOTE",              "POST",   "/admin/imports/stop",       {"name"},   0,     admin_await_import, "End an import, and say whether everything has come"},
    {"import iam",        "FILE [--minio-root NAME] [--force]", "POST",   "/admin/iam/import",         {"file"},   MINIO_ROOT | FORCE, admin_import_iam, "Bring the users, groups, policies and service accounts of 'mc admin cluster iam export'"},
    {"bucket list",       "",                    "GET",    "/admin/buckets",            {NULL},     0,     NULL, "The buckets, with their owners and grants"},
    {"bucket create",     "NAME [--owner USER]", "POST",   "/admin/buckets/create",     {"bucket"}, OWNER, NULL, "Create a bucket"},
    {"bucket allow",      "NAME USER_OR_ACCESS_KEY read-only|read-write", "POST", "/admin/buckets/allow", {"bucket", "user", "access"}, 0, NULL, "Let a user into a bucket"},
    {"bucket disallow",   "NAME USER_OR_ACCESS_KEY", "POST", "/admin/buckets/disallow", {"bucket", "user"}, 0, NULL, "Take that back"},
    {"bucket delete",     "NAME [--force]",      "DELETE", "/admin/buckets/",           {"bucket"}, FORCE, NULL, "Delete a bucket; with --force, all that it holds"},
    {"quota list",        "",                    "GET",    "/admin/quotas",             {NULL},     0,     NULL, "The quotas of buckets and users, and how much of each is used"},
    {"quota set",         "BUCKET --size SIZE | --user NAME --size SIZE", "POST", "/admin/quotas/set", {"bucket"}, QUOTA_HOLDER | QUOTA_SIZE, NULL, "Limit the bytes in a bucket, or in all that a user owns"},
    {"quota remove",      "BUCKET | --user NAME", "POST",  "/admin/quotas/remove",      {"bucket"}, QUOTA_HOLDER, NULL, "Take that back"},
    {"du",                "BUCKET[/FOLDER]",     "GET",    "/admin/du/",                {"folder"}, 0,     NULL, "The objects and bytes in a folder, and in each one below it"},
    {"audit status",      "",                    "GET",    "/admin/audit",              {NULL},     0,     NULL, "How large the audit trail is, and how far back it reaches"},
    {"audit set",         "[--max-size SIZE] [--max-age TIME] [--channel NAME]", "POST", "/admin/audit/set", {NULL}, TRAIL, NULL, "Change its limits, or the channel that it goes to"},
    {"audit",             "[--bucket BUCKET] [--key KEY] [--prefix PREFIX] [--user USER] [--access-key KEY] [--match TEXT] [--since TIME] [--until TIME] [--limit N]", "POST", "/admin/audit/search", {NULL}, SEARCH, admin_search_audit, "Who has changed what, the newest first"},
    {"channel list",      "",                    "GET",    "/admin/channels",           {NULL},     0,     NULL, "The channels, with their sizes and settings"},
    {"channel create",    "NAME [--token TOKEN | --public] [--owner USER] [SETTING...]", "POST", "/admin/channels/create", {"name"}, TOKEN | OWNER | LIMITS | SHAPE, NULL, "Create a channel, and print its token"},
    {"channel set",       "NAME [--token TOKEN | --public] [--owner USER] [--max-age TIME] [--max-size SIZE] [--max-read N]", "POST", "/admin/channels/set", {"name"}, TOKEN | OWNER | LIMITS, NULL, "Change who may use a channel, or its limits"},
    {"channel attach",    "NAME URL [--secret SECRET]", "POST", "/admin/channels/attach", {"name", "url"}, SECRET, NULL, "Post a channel's messages to a webhook, and print its secret"},
    {"channel detach",    "NAME",                "POST",   "/admin/channels/detach",    {"name"},   0,     NULL, "Stop that"},
    {"channel delete",    "NAME [--force]",      "DELETE", "/admin/channels/",          {"name"},   FORCE, NULL, "Delete a channel; with --force, even one in use"},
    {"kv list",           "",                    "GET",    "/admin/kv",                 {NULL},     0,     NULL, "The KV databases"},
    {"kv create",         "NAME [--token TOKEN]", "POST",  "/admin/kv/create",          {"name"},   TOKEN, NULL, "Create a database and its channel, and print its token"},
    {"kv delete",         "NAME [--force]",      "DELETE", "/admin/kv/",                {"name"},   FORCE, NULL, "Delete a database; with --force, all that it holds"},
    {"remote list",       "",                    "GET",    "/admin/remotes",            {NULL},     0,     NULL, "The other S3 servers that this store knows"},
    {"remote add",        "NAME --url URL --access-key KEY --secret-key KEY [--region NAME] [--remote-ca FILE]", "POST", "/admin/remotes/add", {"name"}, REMOTE | KEYS, NULL, "Name another S3 server, or change the keys to it"},
    {"remote allow",      "NAME BUCKET DESTINATION", "POST", "/admin/remotes/allow", {"name", "bucket", "destination"}, 0, NULL, "Let a user's bucket replicate to one bucket there"},
    {"remote disallow",   "NAME BUCKET DESTINATION", "POST", "/admin/remotes/disallow", {"name", "bucket", "destination"}, 0, NULL, "Take that back"},
    {"remote remove",     "NAME",                "POST",   "/admin/remotes/remove",     {"name"},   0,     NULL, "Forget it"},
    {"replication status", "",                   "GET",    "/admin/replication",        {NULL},     0,     NULL, "How far behind each bucket's copies are, and what is allowed"},
    {"replication failures", "BUCKET[/PREFIX]",  "GET",    "/admin/replication/failures/", {"folder"}, 0,  NULL, "The versions that could not be sent, and why"},
    {"replication retry", "BUCKET",              "POST",   "/admin/replication/retry",  {"bucket"}, 0,     NULL, "Try them again now"},
    {"node list",         "",                    "GET",    "/admin/nodes",              {NULL},     0,     NULL, "The members of the cluster"},
    {"node remove",       "ID [--force]",        "DELETE", "/admin/nodes/",             {"id"},     FORCE, admin_await_removal, "Drain and remove a node; with --force, a dead one"},
    {"drive list",        "",                    "GET",    "/admin/drives",             {NULL},     0,     NULL, "The drives of all nodes, with their state and room"},
    {"drive add",         "DIR",                 "POST",   "/admin/drives/add",         {"path"},   0,     admin_add_drive_and_advise, "Give this node another drive, or end a drain"},
    {"drive replace",     "DIR",                 "POST",   "/admin/drives/replace",     {"path"},   0,     NULL, "Take an empty disk in place of the lost one at that path"},
    {"drive remove",      "DIR",                 "POST",   "/admin/drives/remove",      {"path"},   0,     admin_await_drive_removal, "Drain one of this node's drives, and remove it"},
    {"damage",            "",                    "GET",    "/admin/damage",             {NULL},     0,     admin_find_damage, "The objects that have a chunk which no node holds"},
    {"master-key status", "",                    "GET",    "/admin/master-key",         {NULL},     0,     NULL, "Which master key each node has, and what is sealed"},
    {"master-key rotate", "[--force]",           "POST",   "/admin/master-key/rotate",  {NULL},     FORCE, NULL, "Make the nodes' new master key the current one; with --force, though the old one is lost"},
    {"cluster-secret status", "",                "GET",    "/admin/cluster-secret",     {NULL},     0,     NULL, "Which cluster secrets each node has"},
    {"scrub run",         "[--rate SIZE]",       "POST",   "/admin/scrub/run",          {NULL},     RATE,  admin_await_scrub, "Read all that every node stores, and name the damaged objects"},
    {"scrub status",      "",                    "GET",    "/admin/scrub",              {NULL},     0,     NULL, "How far each node's scrub has got"},
    {"repack run",        "",                    "POST",   "/admin/repack/run",         {NULL},     0,     admin_await_repack, "Repack all that waits, and leave no deleted byte on any node"},
    {"repack status",     "",                    "GET",    "/admin/repack",             {NULL},     0,     NULL, "What waits for repack, and how far each node is"},
    {"backup",            "--to DIR [--keep N] [--prune-origin ORIGIN,...] [--verify]", "GET", "/admin/backup/state", {NULL},   BACKUP, admin_backup, "Add a backup of the cluster to a folder on this machine"},
    {"resume",            "",                    "POST",   "/admin/resume",             {NULL},     0,     NULL, "After a restore, let lifecycle rules, webhooks and expiry run"},
};

static const struct flag_row {
    enum option_id option;
    enum flag flag;
    const char *field; /* NULL if it is not in the body. */
    admin_value_fn *read;
} flags[] = {
    {OPTION_FORCE,           FORCE,    NULL,               NULL},
    {OPTION_EMAIL,           EMAIL,    "email",            admin_value_text},
    {OPTION_ACCESS_KEY,      KEYS | SEARCH, "access_key",       admin_value_text},
    {OPTION_SECRET_KEY,      KEYS,     "secret_key",       admin_value_secret},
    {OPTION_KEEP_OLD,        KEEP_OLD, "keep_old",         admin_value_switch},
    {OPTION_CAN_CREATE_BUCKETS, RIGHTS, "can_create_buckets", admin_value_switch},
    {OPTION_NO_CREATE_BUCKETS, RIGHTS, "can_create_buckets", admin_value_switch_off},
    {OPTION_POLICY,          TERMS,    "document",         admin_value_file},
    {OPTION_EXPIRES,         TERMS,    "expires",          admin_value_text},
    {OPTION_DESCRIPTION,     TERMS,    "description",      admin_value_text},
    {OPTION_USER,            HOLDER | QUOTA_HOLDER | SEARCH, "user", admin_value_text},
    {OPTION_GROUP,           HOLDER,   "group",            admin_value_text},
    {OPTION_MINIO_ROOT,      MINIO_ROOT, "minio_root",     admin_value_text},
    {OPTION_SIZE,            QUOTA_SIZE, "size_bytes",     admin_value_size},
    {OPTION_OWNER,           OWNER,    "owner",            admin_value_text},
    {OPTION_TOKEN,           TOKEN,    "token",            admin_value_secret},
    {OPTION_PUBLIC,          LIMITS,   "public",           admin_value_switch},
    {OPTION_MAX_AGE,         LIMITS | TRAIL, "max_age_seconds",  admin_value_age_limit},
    {OPTION_MAX_SIZE,        LIMITS | TRAIL, "max_size_bytes",   admin_value_size_limit},
    {OPTION_MAX_READ,        LIMITS,   "max_read",         admin_value_count},
    {OPTION_FORMAT,          SHAPE,    "format",           admin_value_text},
    {OPTION_READ_FORMAT,     SHAPE,    "read_format",      admin_value_text},
    {OPTION_WRITE_FORMAT,    SHAPE,    "write_format",     admin_value_text},
    {OPTION_SEPARATOR,       SHAPE,    "separator",        admin_value_escaped},
    {OPTION_ACKNOWLEDGEMENT, SHAPE,    "acknowledgement",  admin_value_text},
    {OPTION_ONLY_ONCE,       SHAPE,    "only_once",        admin_value_switch},
    {OPTION_NO_DELETE,       SHAPE,    "no_delete",        admin_value_switch},
    {OPTION_SECRET,          SECRET,   "secret",           admin_value_secret},
    {OPTION_URL,             REMOTE,   "url",              admin_value_text},
    {OPTION_REMOTE_REGION,   REMOTE,   "region",           admin_value_text},
    {OPTION_REMOTE_CA,       REMOTE,   "authority",        admin_value_file},
    {OPTION_BUCKETS,         IMPORT,   "buckets",          admin_value_text},
    {OPTION_FOLLOW,          IMPORT,   "follow",           admin_value_switch},
    {OPTION_DELETE,          IMPORT,   "delete",           admin_value_switch},
    {OPTION_BUCKET,          SEARCH,   "bucket",           admin_value_bucket},
    {OPTION_KEY,             SEARCH,   "key",              admin_value_text},
    {OPTION_PREFIX,          SEARCH,   "prefix",           admin_value_text},
    {OPTION_MATCH,           SEARCH,   "match",            admin_value_text},
    {OPTION_SINCE,           SEARCH,   "since_ms",         admin_value_time},
    {OPTION_UNTIL,           SEARCH,   "until_ms",         admin_value_time},
    {OPTION_LIMIT,           SEARCH,   "limit",            admin_value_count},
    {OPTION_CHANNEL,         TRAIL,    "channel",          admin_value_text},
    {OPTION_RATE,            RATE,     "bytes_per_second", admin_value_rate},
    {OPTION_TO,              BACKUP | REPORT_FILE, NULL,   NULL},
    {OPTION_KEEP,            BACKUP,   NULL,               NULL},
    {OPTION_PRUNE_ORIGIN,    BACKUP,   NULL,               NULL},
    {OPTION_VERIFY,          BACKUP,   NULL,               NULL},
};
/* clang-format on */

static char *make_usage(const struct admin_command *command) {
    return g_strchomp(g_strjoin(" ", command->words, command->usage, NULL));
}

char *admin_request_help(void) {
    enum {
        USAGE_WIDTH = 28
    };
    GString *help = g_string_new("Sends a command to a running node, signed with its root keys.\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *usage = make_usage(&commands[i]);
        g_string_append_printf(help, "\n  %-*s", USAGE_WIDTH, usage);
        if (strlen(usage) > USAGE_WIDTH)
            g_string_append_printf(help, "\n  %*s", USAGE_WIDTH, "");
        g_string_append_printf(help, "  %s", commands[i].help);
    }
    return g_string_free(help, FALSE);
}

static bool matches(const struct admin_command *command, char **words, char ***arguments) {
    for (struct slice rest = slice_of(command->words); rest.ptr; words++)
        if (!*words || !slice_is(slice_split(&rest, ' '), *words))
            return false;
    *arguments = words;
    return true;
}

static bool refuse_command(char **words, struct error *err) {
    if (!words[0])
        return error_set(err, ERR_INVALID_ARGUMENT, "'talus admin --help' lists the commands");
    /* Only two words are repeated, since no command has more, and later words may be secrets. */
    g_autofree char *typed = g_strjoin(" ", words[0], words[1], NULL);
    struct suggestion suggestion = {.typed = slice_of(typed)};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        suggestion_offer(&suggestion, commands[i].words);
    return error_set(err, ERR_INVALID_ARGUMENT, "no such command '%s'; the nearest is '%s'", typed,
                     suggestion.nearest);
}

static size_t count_arguments(const struct admin_command *command, const struct options *options) {
    if (command->flags & QUOTA_HOLDER && option_is_flag(options, OPTION_USER))
        return 0;
    return g_strv_length((char **)command->fields);
}

static bool find_command(const struct options *options, const struct admin_command **out,
                         char ***arguments, struct error *err) {
    char **words = options->words;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        *out = &commands[i];
        if (!matches(*out, words, arguments))
            continue;
        g_autofree char *usage = make_usage(*out);
        return g_strv_length(*arguments) == count_arguments(*out, options) ||
               error_set(err, ERR_INVALID_ARGUMENT, "usage: talus admin %s", usage);
    }
    return refuse_command(words, err);
}

/* Accepts a bucket as aws-cli writes it, with s3:// in front. */
static struct slice read_argument(const char *field, const char *argument) {
    struct slice text = slice_of(argument);
    if (g_str_equal(field, "bucket") && slice_take_prefix(&text, "s3://") && text.len &&
        text.ptr[text.len - 1] == '/')
        text.len--;
    if (g_str_equal(field, "folder"))
        slice_take_prefix(&text, "s3://");
    return text;
}

static bool set_argument(json_t *body, const char *field, const char *argument, struct error *err) {
    return g_str_equal(field, "document")
               ? admin_set_file(body, field, argument, err)
               : admin_set_text(body, field, read_argument(field, argument), err);
}

static bool read_origins(const struct options *options, struct retention_policy *out,
                         struct error *err) {
    if (!option_is_flag(options, OPTION_PRUNE_ORIGIN))
        return true;
    if (!out->keep)
        return error_set(err, ERR_INVALID_ARGUMENT, "--prune-origin needs --keep");
    for (struct slice rest = slice_of(option_text(options, OPTION_PRUNE_ORIGIN)); rest.ptr;)
        if (out->named_count == NAMED_ORIGINS_MAX ||
            !origin_parse_name(slice_split(&rest, ','), &out->named[out->named_count++]))
            return error_set(
                err, ERR_INVALID_ARGUMENT,
                "--prune-origin takes up to %d origins, as 'talus restore --list' shows them",
                NAMED_ORIGINS_MAX);
    return true;
}

static bool read_backup(struct options *options, struct backup_request *out, struct error *err) {
    out->verifies = option_is_flag(options, OPTION_VERIFY);
    return option_folder(options, OPTION_TO, &out->folder, err) &&
           (!option_is_flag(options, OPTION_KEEP) ||
            option_number(options, OPTION_KEEP, 1, UINT32_MAX, &out->retention.keep, err)) &&
           read_origins(options, &out->retention, err);
}

static bool read_flags(struct options *options, const struct admin_command *command,
                       struct admin_request *out, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const struct flag_row *row = &flags[i];
        if (!option_is_flag(options, row->option))
            continue;
        if (!(command->flags & row->flag))
            return error_set(err, ERR_INVALID_ARGUMENT, "%s does not take %s", command->words,
                             options->origins[row->option]);
        if (row->field &&
            !row->read(&(struct admin_value){options, row->option, out->body, row->field}, err))
            return false;
    }
    out->as_json = options->json;
    out->force = option_is_flag(options, OPTION_FORCE);
    if (command->flags & REPORT_FILE && option_is_flag(options, OPTION_TO))
        out->report_file = option_text(options, OPTION_TO);
    return !(command->flags & BACKUP) || read_backup(options, &out->backup, err);
}

bool admin_request_read(struct options *options, struct admin_request *out, struct error *err) {
    const struct admin_command *command;
    char **arguments;
    if (!find_command(options, &command, &arguments, err))
        return false;
    *out = (struct admin_request){command->procedure ? command->procedure : admin_send_once,
                                  command->method, .path = command->path};
    if (g_str_has_suffix(command->path, "/")) {
        struct slice name = read_argument(command->fields[0], arguments[0]);
        out->name = arena_copy(&options->arena, name).ptr;
    } else if (arguments[0] || command->flags & (RATE | QUOTA_HOLDER | SEARCH | TRAIL)) {
        out->body = json_object();
        for (const char *const *field = command->fields; *arguments; field++, arguments++)
            if (!set_argument(out->body, *field, *arguments, err))
                return false;
    }
    return read_flags(options, command, out, err);
}

void admin_request_release(struct admin_request *request) {
    json_decref(request->body);
}

char *admin_request_path(const struct admin_request *request) {
    GString *path = g_string_new(request->path);
    uri_append_escaped(path, slice_of(request->name), NULL);
    if (request->force)
        g_string_append(path, "?force=true");
    return g_string_free(path, FALSE);
}
