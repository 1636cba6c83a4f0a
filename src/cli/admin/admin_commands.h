/* admin_commands.h declares the tables of every admin command and its flags. The parser, the help,
 * the manual page and the shell's completion all follow from them.
 *
 * Threads: The tables are constant, so any thread may read them. */
#pragma once

#include "src/cli/admin/admin_request.h"
#include "src/cli/admin/admin_values.h"
#include "src/cli/options/option_table.h"

enum {
    ARGUMENTS_MAX = 3,
};

/* The sets of flags that a command may take. */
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

struct admin_command {
    const char *words; /* Its group, and in most groups a second word. */
    const char *usage;
    const char *method;
    const char *path;                      /* If it ends in a slash, the one argument follows. */
    const char *fields[ARGUMENTS_MAX + 1]; /* The arguments' names in the body. */
    unsigned flags;
    admin_procedure *procedure; /* NULL for admin_send_once. */
    const char *help;
    const char *example; /* What follows the words. */
};

struct admin_flag {
    enum option_id option;
    enum flag flag;
    const char *field; /* NULL if it is not in the body. */
    admin_value_fn *read;
};

/* The commands that share a first word. */
struct admin_group {
    const char *task; /* The heading that it opens in the help, or NULL to stay under the last. */
    const char *word;
    const char *help;
};

/* Each of these ends with a zeroed row. */
extern const struct admin_command admin_commands[];
extern const struct admin_flag admin_flags[];
extern const struct admin_group admin_groups[];

/* Returns the command that `words` start with, or NULL. *arguments gets the words behind it. */
const struct admin_command *admin_command_find(char **words, char ***arguments);
/* Returns NULL if no group has this word. */
const struct admin_group *admin_group_find(const char *word);
bool admin_command_is_in(const struct admin_command *command, const struct admin_group *group);
/* Returns the option's row, with the placeholder and the help that it has in this command. */
struct option_row admin_command_option(const struct admin_command *command, enum option_id option);
