#include "src/cli/admin/admin_commands.h"

#include "src/cli/admin/admin_procedures.h"

/* clang-format off */
const struct admin_group admin_groups[] = {
    {"See how the store is doing",    "status",         "Whether the store is serving, its space, and what needs doing"},
    {NULL,                            "du",             "The size of a folder"},
    {NULL,                            "audit",          "Who has changed what"},
    {NULL,                            "damage",         "The objects that have lost data"},
    {"Give people access",            "user",           "Users, and their first pair of keys"},
    {NULL,                            "key",            "Further keys, which can be narrowed or made to expire"},
    {NULL,                            "group",          "Groups of users"},
    {NULL,                            "policy",         "Policies, and who has them"},
    {NULL,                            "session",        "Temporary keys"},
    {"Manage buckets",                "bucket",         "Buckets, their owners, and who is let in"},
    {NULL,                            "quota",          "Limits on the bytes of a bucket or a user"},
    {NULL,                            "lifecycle",      "The rules that expire objects"},
    {"Keep the data safe",            "backup",         "Add a backup to a folder"},
    {NULL,                            "resume",         "End the pause that follows a restore"},
    {NULL,                            "scrub",          "Read everything, to find damage"},
    {NULL,                            "master-key",     "The key that seals secrets and SSE-S3 objects"},
    {"Run the cluster and its disks", "node",           "The members of the cluster"},
    {NULL,                            "drive",          "The disks of the nodes"},
    {NULL,                            "cluster-secret", "The secret that the nodes know each other by"},
    {"Get space back",                "gc",             "Collection, which frees what was deleted"},
    {NULL,                            "repack",         "Repack, which stores similar data together"},
    {"Move data in and out",          "remote",         "Other S3 servers"},
    {NULL,                            "import",         "Bring buckets and users from another server"},
    {NULL,                            "replication",    "Copies of buckets on other servers"},
    {"Serve applications",            "channel",        "Channels of messages, and their webhooks"},
    {NULL,                            "kv",             "KV databases for Deno"},
    {0},
};

/* A command comes before any other whose words begin its own. */
const struct admin_command admin_commands[] = {
    {"status",            "",                    "GET",    "/admin/status",             {NULL},     0,     admin_show_status, "Whether the store is serving, its space, and what needs doing", ""},
    {"gc status",         "",                    "GET",    "/admin/gc",                 {NULL},     0,     NULL, "The state of collection, and what holds it back", ""},
    {"gc run",            "",                    "POST",   "/admin/gc/run",             {NULL},     0,     NULL, "Collect now what has served its grace", ""},
    {"lifecycle run",     "",                    "POST",   "/admin/lifecycle/run",      {NULL},     0,     NULL, "Apply the buckets' lifecycle rules now", ""},
    {"user list",         "",                    "GET",    "/admin/users",              {NULL},     0,     NULL, "The users and their access keys", ""},
    {"user create",       "NAME [--can-create-buckets] [--email ADDRESS] [--access-key KEY] [--secret-key KEY]", "POST", "/admin/users/create", {"name"}, RIGHTS | EMAIL | KEYS, NULL, "Create a user, and print its keys", "ann --can-create-buckets"},
    {"user set",          "NAME --can-create-buckets | --no-create-buckets", "POST", "/admin/users/set", {"name"}, RIGHTS, NULL, "Change whether a user may create buckets", "ann --no-create-buckets"},
    {"user rotate",       "NAME [--keep-old] [--access-key KEY] [--secret-key KEY]", "POST", "/admin/users/rotate", {"name"}, KEEP_OLD | KEYS, NULL, "Give a user new keys, and print them", "ann --keep-old"},
    {"user drop-old-key", "NAME",                "POST",   "/admin/users/drop-old-key", {"name"},   0,     NULL, "End the keys that 'user rotate --keep-old' kept", "ann"},
    {"user disable",      "NAME",                "POST",   "/admin/users/disable",      {"name"},   0,     NULL, "Refuse a user's keys", "ann"},
    {"user enable",       "NAME",                "POST",   "/admin/users/enable",       {"name"},   0,     NULL, "Accept a user's keys again", "ann"},
    {"user delete",       "NAME",                "POST",   "/admin/users/delete",       {"name"},   0,     NULL, "Delete a user that owns no bucket", "ann"},
    {"user show",         "NAME",                "GET",    "/admin/users/",             {"name"},   0,     NULL, "A user's keys, groups and policies", "ann"},
    {"user confine",      "NAME",                "POST",   "/admin/users/confine",      {"name"},   0,     NULL, "Leave a user only what its policies and grants allow", "ann"},
    {"user release",      "NAME",                "POST",   "/admin/users/release",      {"name"},   0,     NULL, "Let bucket policies and ACLs count for a confined user again", "ann"},
    {"user open-account", "NAME",                "POST",   "/admin/users/open-account", {"name"},   0,     NULL, "Let a user manage users and roles of its own, through IAM", "ann"},
    {"session end-all",   "",                    "POST",   "/admin/sessions/end-all",   {NULL},     0,     NULL, "End every temporary key that STS has issued", ""},
    {"key list",          "",                    "GET",    "/admin/keys",               {NULL},     0,     NULL, "The access keys of all users", ""},
    {"key show",          "ACCESS_KEY",          "GET",    "/admin/keys/",              {"access_key"}, 0,     NULL, "A key's settings and its own policy", "ann-laptop"},
    {"key add",           "USER [--policy FILE] [--expires TIME] [--description TEXT] [--access-key KEY] [--secret-key KEY]", "POST",   "/admin/keys/add",           {"user"},   TERMS | KEYS, NULL, "Give a user one more pair of keys, and print it", "ann --description 'nightly backup' --expires 2035-01-01T00:00:00Z"},
    {"key disable",       "ACCESS_KEY",          "POST",   "/admin/keys/disable",       {"access_key"}, 0,     NULL, "Refuse one key", "ann-laptop"},
    {"key enable",        "ACCESS_KEY",          "POST",   "/admin/keys/enable",        {"access_key"}, 0,     NULL, "Accept a disabled key again", "ann-laptop"},
    {"key remove",        "ACCESS_KEY",          "POST",   "/admin/keys/remove",        {"access_key"}, 0,     NULL, "End one key", "ann-laptop"},
    {"group list",        "",                    "GET",    "/admin/groups",             {NULL},     0,     NULL, "The groups of users", ""},
    {"group show",        "NAME",                "GET",    "/admin/groups/",            {"name"},   0,     NULL, "A group's members and policies", "editors"},
    {"group create",      "NAME",                "POST",   "/admin/groups/create",      {"name"},   0,     NULL, "Create a group", "editors"},
    {"group add",         "NAME USER",           "POST",   "/admin/groups/add",         {"name", "user"}, 0,     NULL, "Make a user a member of a group", "editors ann"},
    {"group remove",      "NAME USER",           "POST",   "/admin/groups/remove",      {"name", "user"}, 0,     NULL, "Take a user out of a group", "editors ann"},
    {"group delete",      "NAME",                "POST",   "/admin/groups/delete",      {"name"},   0,     NULL, "Delete a group that has no members", "editors"},
    {"policy list",       "",                    "GET",    "/admin/policies",           {NULL},     0,     NULL, "The managed policies", ""},
    {"policy show",       "NAME",                "GET",    "/admin/policies/",          {"name"},   0,     NULL, "A managed policy's text, and who has it", "read-photos"},
    {"policy put",        "NAME FILE [--user USER | --group GROUP]", "POST",   "/admin/policies/put",       {"name", "document"}, HOLDER, NULL, "Create or replace a managed policy, or an inline one of that user or group", "read-photos policy.json"},
    {"policy attach",     "NAME --user USER | --group GROUP", "POST",   "/admin/policies/attach",    {"name"},   HOLDER, NULL, "Give a managed policy to a user or a group", "read-photos --group editors"},
    {"policy detach",     "NAME --user USER | --group GROUP", "POST",   "/admin/policies/detach",    {"name"},   HOLDER, NULL, "Take a managed policy from a user or a group", "read-photos --user ann"},
    {"policy delete",     "NAME [--user USER | --group GROUP]", "POST",   "/admin/policies/delete",    {"name"},   HOLDER, NULL, "Delete a managed policy that nobody has, or an inline one", "read-photos"},
    {"import run",        "REMOTE [--buckets A,B] [--follow] [--delete]", "POST", "/admin/imports/run", {"name"}, IMPORT, admin_await_import, "Bring a remote's buckets, with their history and settings", "old --buckets photos,logs --follow"},
    {"import status",     "",                    "GET",    "/admin/imports",            {NULL},     0,     NULL, "How far each import has got", ""},
    {"import report",     "REMOTE [--to FILE]",  "POST",   "/admin/imports/report",     {"name"},   REPORT_FILE, admin_write_import_report, "What has come, and what could not; with --to, the whole list", "old --to problems.json"},
    {"import stop",       "REMOTE",              "POST",   "/admin/imports/stop",       {"name"},   0,     admin_await_import, "End an import, and say whether everything has come", "old"},
    {"import iam",        "FILE [--minio-root NAME] [--force]", "POST",   "/admin/iam/import",         {"file"},   MINIO_ROOT | FORCE, admin_import_iam, "Bring the users, groups, policies and service accounts of 'mc admin cluster iam export'", "iam-info.zip"},
    {"bucket list",       "",                    "GET",    "/admin/buckets",            {NULL},     0,     NULL, "The buckets, with their owners and grants", ""},
    {"bucket create",     "NAME [--owner USER]", "POST",   "/admin/buckets/create",     {"bucket"}, OWNER, NULL, "Create a bucket", "photos --owner ann"},
    {"bucket allow",      "NAME USER_OR_ACCESS_KEY read-only|read-write", "POST", "/admin/buckets/allow", {"bucket", "user", "access"}, 0, NULL, "Let a user into a bucket", "photos bob read-only"},
    {"bucket disallow",   "NAME USER_OR_ACCESS_KEY", "POST", "/admin/buckets/disallow", {"bucket", "user"}, 0, NULL, "Take back what 'bucket allow' gave", "photos bob"},
    {"bucket delete",     "NAME [--force]",      "DELETE", "/admin/buckets/",           {"bucket"}, FORCE, NULL, "Delete a bucket; with --force, all that it holds", "photos"},
    {"quota list",        "",                    "GET",    "/admin/quotas",             {NULL},     0,     NULL, "The quotas of buckets and users, and how much of each is used", ""},
    {"quota set",         "BUCKET --size SIZE | --user NAME --size SIZE", "POST", "/admin/quotas/set", {"bucket"}, QUOTA_HOLDER | QUOTA_SIZE, NULL, "Limit the bytes in a bucket, or in all that a user owns", "photos --size 100GiB"},
    {"quota remove",      "BUCKET | --user NAME", "POST",  "/admin/quotas/remove",      {"bucket"}, QUOTA_HOLDER, NULL, "Lift the quota of a bucket or a user", "--user ann"},
    {"du",                "BUCKET[/FOLDER]",     "GET",    "/admin/du/",                {"folder"}, 0,     NULL, "The objects and bytes in a folder, and in each one below it", "photos/2026/"},
    {"audit status",      "",                    "GET",    "/admin/audit",              {NULL},     0,     NULL, "How large the audit trail is, and how far back it reaches", ""},
    {"audit set",         "[--max-size SIZE] [--max-age TIME] [--channel NAME]", "POST", "/admin/audit/set", {NULL}, TRAIL, NULL, "Change the audit trail's limits, or the channel that it goes to", "--max-size 1GiB --max-age 90d"},
    {"audit",             "[--bucket BUCKET] [--key KEY] [--prefix PREFIX] [--user USER] [--access-key KEY] [--match TEXT] [--since TIME] [--until TIME] [--limit N]", "POST", "/admin/audit/search", {NULL}, SEARCH, admin_search_audit, "Search for who has changed what, the newest first", "--bucket photos --since 2h --limit 20"},
    {"channel list",      "",                    "GET",    "/admin/channels",           {NULL},     0,     NULL, "The channels, with their sizes and settings", ""},
    {"channel create",    "NAME [--token TOKEN | --public] [--owner USER] [OPTION...]", "POST", "/admin/channels/create", {"name"}, TOKEN | OWNER | LIMITS | SHAPE, NULL, "Create a channel, and print its token", "jobs --max-age 7d"},
    {"channel set",       "NAME [--token TOKEN | --public] [--owner USER] [--max-age TIME] [--max-size SIZE] [--max-read N]", "POST", "/admin/channels/set", {"name"}, TOKEN | OWNER | LIMITS, NULL, "Change who may use a channel, or its limits", "jobs --max-size 1GiB"},
    {"channel attach",    "NAME URL [--secret SECRET]", "POST", "/admin/channels/attach", {"name", "url"}, SECRET, NULL, "Post a channel's messages to a webhook, and print its secret", "jobs https://hooks.example.com/jobs"},
    {"channel detach",    "NAME",                "POST",   "/admin/channels/detach",    {"name"},   0,     NULL, "Stop posting a channel's messages to its webhook", "jobs"},
    {"channel delete",    "NAME [--force]",      "DELETE", "/admin/channels/",          {"name"},   FORCE, NULL, "Delete a channel; with --force, even one in use", "jobs"},
    {"kv list",           "",                    "GET",    "/admin/kv",                 {NULL},     0,     NULL, "The KV databases", ""},
    {"kv create",         "NAME [--token TOKEN]", "POST",  "/admin/kv/create",          {"name"},   TOKEN, NULL, "Create a database and its channel, and print its token", "sessions"},
    {"kv delete",         "NAME [--force]",      "DELETE", "/admin/kv/",                {"name"},   FORCE, NULL, "Delete a database; with --force, all that it holds", "sessions"},
    {"remote list",       "",                    "GET",    "/admin/remotes",            {NULL},     0,     NULL, "The other S3 servers that this store knows", ""},
    {"remote add",        "NAME --url URL --access-key KEY --secret-key KEY [--region NAME] [--remote-ca FILE]", "POST", "/admin/remotes/add", {"name"}, REMOTE | KEYS, NULL, "Name another S3 server, or change the keys to it", "old --url https://minio.example.com:9000 --access-key importer --secret-key -"},
    {"remote allow",      "NAME BUCKET DESTINATION", "POST", "/admin/remotes/allow", {"name", "bucket", "destination"}, 0, NULL, "Let a user's bucket replicate to one bucket of a remote", "offsite photos photos-copy"},
    {"remote disallow",   "NAME BUCKET DESTINATION", "POST", "/admin/remotes/disallow", {"name", "bucket", "destination"}, 0, NULL, "Take back what 'remote allow' gave", "offsite photos photos-copy"},
    {"remote remove",     "NAME",                "POST",   "/admin/remotes/remove",     {"name"},   0,     NULL, "Forget a remote that no bucket replicates to", "old"},
    {"replication status", "",                   "GET",    "/admin/replication",        {NULL},     0,     NULL, "How far behind each bucket's copies are, and what is allowed", ""},
    {"replication failures", "BUCKET[/PREFIX]",  "GET",    "/admin/replication/failures/", {"folder"}, 0,  NULL, "The versions that could not be sent, and why", "photos/2026/"},
    {"replication retry", "BUCKET",              "POST",   "/admin/replication/retry",  {"bucket"}, 0,     NULL, "Try a bucket's failed versions again now", "photos"},
    {"node list",         "",                    "GET",    "/admin/nodes",              {NULL},     0,     NULL, "The members of the cluster", ""},
    {"node remove",       "ID [--force]",        "DELETE", "/admin/nodes/",             {"id"},     FORCE, admin_await_removal, "Drain and remove a node; with --force, a dead one", "10.0.0.3:9002"},
    {"drive list",        "",                    "GET",    "/admin/drives",             {NULL},     0,     NULL, "The drives of all nodes, with their state and room", ""},
    {"drive add",         "DIR",                 "POST",   "/admin/drives/add",         {"path"},   0,     admin_add_drive_and_advise, "Give this node another drive, or end a drain", "/mnt/talus/disk3"},
    {"drive replace",     "DIR",                 "POST",   "/admin/drives/replace",     {"path"},   0,     NULL, "Take an empty disk in place of the lost one at that path", "/mnt/talus/disk3"},
    {"drive remove",      "DIR",                 "POST",   "/admin/drives/remove",      {"path"},   0,     admin_await_drive_removal, "Drain one of this node's drives, and remove it", "/mnt/talus/disk3"},
    {"damage",            "",                    "GET",    "/admin/damage",             {NULL},     0,     admin_find_damage, "The objects that have a chunk which no node holds", ""},
    {"master-key status", "",                    "GET",    "/admin/master-key",         {NULL},     0,     NULL, "Which master key each node has, and what is sealed", ""},
    {"master-key rotate", "[--force]",           "POST",   "/admin/master-key/rotate",  {NULL},     FORCE, NULL, "Make the nodes' new master key the current one; with --force, though the old one is lost", ""},
    {"cluster-secret status", "",                "GET",    "/admin/cluster-secret",     {NULL},     0,     NULL, "Which cluster secrets each node has", ""},
    {"scrub run",         "[--rate SIZE]",       "POST",   "/admin/scrub/run",          {NULL},     RATE,  admin_await_scrub, "Read all that every node stores, and name the damaged objects", "--rate 200MiB"},
    {"scrub status",      "",                    "GET",    "/admin/scrub",              {NULL},     0,     NULL, "How far each node's scrub has got", ""},
    {"repack run",        "",                    "POST",   "/admin/repack/run",         {NULL},     0,     admin_await_repack, "Repack all that waits, and leave no deleted byte on any node", ""},
    {"repack status",     "",                    "GET",    "/admin/repack",             {NULL},     0,     NULL, "What waits for repack, and how far each node is", ""},
    {"backup",            "--to DIR [--keep N] [--prune-origin ORIGIN,...] [--verify]", "GET", "/admin/backup/state", {NULL},   BACKUP, admin_backup, "Add a backup of the cluster to a folder on this machine", "--to backups --keep 7"},
    {"resume",            "",                    "POST",   "/admin/resume",             {NULL},     0,     NULL, "After a restore, let lifecycle rules, webhooks and expiry run", ""},
    {0},
};

const struct admin_flag admin_flags[] = {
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
    {0},
};

/* What an option with several uses means in the commands that start with these words. The first
 * row that fits counts. */
static const struct meaning {
    const char *words;
    enum option_id option;
    const char *placeholder;
    const char *help;
} meanings[] = {
    {"bucket delete",     OPTION_FORCE,      NULL,     "Delete all that the bucket holds too"},
    {"channel delete",    OPTION_FORCE,      NULL,     "Delete the channel though it is in use"},
    {"kv delete",         OPTION_FORCE,      NULL,     "Delete all that the database holds too"},
    {"node remove",       OPTION_FORCE,      NULL,     "Remove a node that is down, without a drain"},
    {"master-key rotate", OPTION_FORCE,      NULL,     "Rotate though the old key is lost"},
    {"import iam",        OPTION_FORCE,      NULL,     "Replace what an earlier import brought"},
    {"import run",        OPTION_BUCKETS,    "A,B",    "The buckets to import (default all)"},
    {"import report",     OPTION_TO,         "FILE",   "Write the whole list to this file"},
    {"backup",            OPTION_TO,         "DIR",    "The folder of backups"},
    {"remote add",        OPTION_ACCESS_KEY, "KEY",    "The access key that the remote knows"},
    {"remote add",        OPTION_SECRET_KEY, "KEY",    "Its secret, or - to read that from standard input"},
    {"audit set",         OPTION_MAX_AGE,    "TIME",   "How long the trail keeps an entry, or 'none' (default none)"},
    {"audit set",         OPTION_MAX_SIZE,   "SIZE",   "How much the trail keeps (default 256MiB)"},
    {"audit",             OPTION_ACCESS_KEY, "KEY",    "Only changes made with this access key"},
    {"audit",             OPTION_USER,       "USER",   "Only this user's changes"},
    {"audit",             OPTION_BUCKET,     "BUCKET", "Only changes to this bucket and its objects"},
    {"audit",             OPTION_KEY,        "KEY",    "Only changes to the object of this key"},
    {"audit",             OPTION_PREFIX,     "PREFIX", "Only changes to objects whose keys start with this"},
    {"audit",             OPTION_MATCH,      "TEXT",   "Only entries that have this text in any field"},
    {"audit",             OPTION_SINCE,      "TIME",   "From this time on: 2030-01-02, 2030-01-02T03:04:05Z, or an age such as 2h"},
    {"audit",             OPTION_UNTIL,      "TIME",   "Only what came before this time"},
    {"quota",             OPTION_USER,       "NAME",   "The user whose quota it is, in place of a bucket"},
    {"policy",            OPTION_USER,       "USER",   "The user that has the policy"},
    {"bucket",            OPTION_OWNER,      "USER",   "The bucket's owner (default root)"},
    {"channel",           OPTION_OWNER,      "USER",   "The channel's owner (default root)"},
    {"channel",           OPTION_MAX_AGE,    "TIME",   "How long it keeps a message, or 'none' (default none)"},
    {"channel",           OPTION_MAX_SIZE,   "SIZE",   "How much it keeps, or 'none' (default none)"},
    {"",                  OPTION_ACCESS_KEY, "KEY",    "The new access key (default a random one)"},
    {"",                  OPTION_TOKEN,      "TOKEN",  "Its token, or - to read that from standard input (default a random one)"},
};
/* clang-format on */

static bool matches(const struct admin_command *command, char **words, char ***arguments) {
    for (struct slice rest = slice_of(command->words); rest.ptr; words++)
        if (!*words || !slice_is(slice_split(&rest, ' '), *words))
            return false;
    *arguments = words;
    return true;
}

const struct admin_command *admin_command_find(char **words, char ***arguments) {
    for (const struct admin_command *command = admin_commands; command->words; command++)
        if (matches(command, words, arguments))
            return command;
    return NULL;
}

const struct admin_group *admin_group_find(const char *word) {
    for (const struct admin_group *group = admin_groups; group->word; group++)
        if (g_str_equal(group->word, word))
            return group;
    return NULL;
}

bool admin_command_is_in(const struct admin_command *command, const struct admin_group *group) {
    struct slice words = slice_of(command->words);
    return slice_is(slice_split(&words, ' '), group->word);
}

struct option_row admin_command_option(const struct admin_command *command, enum option_id option) {
    struct option_row row = option_rows[option];
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        if (meanings[i].option != option || !g_str_has_prefix(command->words, meanings[i].words))
            continue;
        row.placeholder = meanings[i].placeholder;
        row.help = meanings[i].help;
        break;
    }
    return row;
}
