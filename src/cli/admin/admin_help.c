#include "src/cli/admin/admin_help.h"

#include "src/cli/admin/admin_commands.h"
#include "src/cli/options/spelling.h"
#include "src/cli/printing.h"

enum {
    GROUP_COLUMN = 18,
    COMMAND_COLUMN = 25,
    FLAG_COLUMN = 29,
    USAGE_INDENT = 11,
};

static bool takes_value(const char *flag) {
    for (enum option_id id = 0; id < OPTIONS; id++)
        if (g_str_has_prefix(flag, "--") && g_str_equal(flag + 2, option_rows[id].name))
            return option_rows[id].placeholder != NULL;
    return false;
}

char **admin_help_find_topic(char **argv) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    bool is_wanted = false;
    bool is_first = true;
    for (argv++; *argv && !g_str_equal(*argv, "--"); argv++) {
        if (**argv == '-') {
            is_wanted |= g_strv_contains((const char *[]){"--help", "-h", "-?", NULL}, *argv);
            argv += takes_value(*argv) && argv[1];
            continue;
        }
        if (is_first && g_str_equal(*argv, "help"))
            is_wanted = true;
        else
            g_strv_builder_add(words, *argv);
        is_first = false;
    }
    return is_wanted ? g_strv_builder_end(words) : NULL;
}

static void print_entry(const char *name, int column, const char *help) {
    g_autofree char *lead = g_strdup_printf("  %-*s  ", column - 4, name);
    print_wrapped(lead, column, help);
}

static void print_flag(struct option_row row) {
    g_autofree char *name =
        g_strconcat("--", row.name, row.placeholder ? "=" : NULL, row.placeholder, NULL);
    print_entry(name, FLAG_COLUMN, row.help);
}

static bool is_for_every_command(enum option_id option) {
    for (const struct admin_flag *flag = admin_flags; flag->flag; flag++)
        if (flag->option == option)
            return false;
    return option_rows[option].commands & FOR_ADMIN;
}

static void print_shared_flags(void) {
    puts("\nOptions of every command:");
    for (enum option_id id = 0; id < OPTIONS; id++)
        if (is_for_every_command(id))
            print_flag(option_rows[id]);
}

static void print_overview(void) {
    puts("Usage: talus admin COMMAND [OPTION...]\n\n"
         "Sends a command to a running node, signed with its root keys.");
    for (const struct admin_group *group = admin_groups; group->word; group++) {
        if (group->task)
            printf("\n%s:\n", group->task);
        print_entry(group->word, GROUP_COLUMN, group->help);
    }
    print_shared_flags();
    puts("\nMore help:");
    print_entry("help", GROUP_COLUMN,
                "Explains a group or a command, as in 'talus admin help user create'. 'talus admin "
                "help all' explains them all");
}

/* Does nothing if `except` is the group's only command. */
static void print_commands(const struct admin_group *group, const struct admin_command *except) {
    const char *heading = except ? "\nRelated commands:\n" : "\nCommands:\n";
    for (const struct admin_command *command = admin_commands; command->words; command++) {
        if (command == except || !admin_command_is_in(command, group))
            continue;
        fputs(heading, stdout);
        heading = "";
        print_entry(command->words, COMMAND_COLUMN, command->help);
    }
}

static void print_example(const struct admin_command *command) {
    printf("    talus admin %s%s%s\n", command->words, *command->example ? " " : "",
           command->example);
}

static void print_group(const struct admin_group *group) {
    printf("Usage: talus admin %s COMMAND [OPTION...]\n\n%s.\n", group->word, group->help);
    print_commands(group, NULL);
    puts("\nExamples:");
    for (const struct admin_command *command = admin_commands; command->words; command++)
        if (admin_command_is_in(command, group))
            print_example(command);
    printf("\n'talus admin help %s COMMAND' explains one.\n", group->word);
}

/* A line is broken only before a bracket or a flag, so a flag stays with its value. */
static void print_usage(const struct admin_command *command) {
    int width = printf("Usage: talus admin %s", command->words);
    g_auto(GStrv) pieces = g_regex_split_simple(" (?=\\[)|(?<!\\|) (?=--)", command->usage, 0, 0);
    for (char **piece = pieces; *piece && **piece; piece++) {
        if (width + 1 + (int)strlen(*piece) > PAGE_WIDTH)
            width = printf("\n%*s", USAGE_INDENT - 1, "") - 1;
        width += printf(" %s", *piece);
    }
    puts("\n");
}

static void print_command(const struct admin_command *command) {
    g_autofree char *sentence = g_strconcat(command->help, ".", NULL);
    print_usage(command);
    print_wrapped("", 0, sentence);
    if (command->flags)
        puts("\nOptions:");
    for (const struct admin_flag *flag = admin_flags; flag->flag; flag++)
        if (flag->flag & command->flags)
            print_flag(admin_command_option(command, flag->option));
    puts("\nExample:");
    print_example(command);
}

static void print_all(void) {
    print_overview();
    for (const struct admin_group *group = admin_groups; group->word; group++)
        for (const struct admin_command *command = admin_commands; command->words; command++) {
            if (!admin_command_is_in(command, group))
                continue;
            putchar('\n');
            print_command(command);
        }
}

bool admin_help_print(char **topic, struct error *err) {
    char **arguments;
    const struct admin_command *command = admin_command_find(topic, &arguments);
    const struct admin_group *group = topic[0] ? admin_group_find(topic[0]) : NULL;
    if (!topic[0]) {
        print_overview();
    } else if (g_str_equal(topic[0], "all")) {
        print_all();
    } else if (command) {
        print_command(command);
        if (g_str_equal(command->words, topic[0]) && !arguments[0])
            print_commands(group, command);
        puts("\n'talus admin --help' lists the options of every command, such as --json.");
    } else if (group && !topic[1]) {
        print_group(group);
    } else {
        return admin_help_refuse(topic, err);
    }
    return true;
}

static struct suggestion suggest_group(const char *typed) {
    struct suggestion suggestion = {.typed = slice_of(typed)};
    for (const struct admin_group *group = admin_groups; group->word; group++)
        suggestion_offer(&suggestion, group->word);
    return suggestion;
}

static const char *suggest_command(const struct admin_group *group, const char *verb) {
    struct suggestion suggestion = {.typed = slice_of(verb)};
    const char *nearest = NULL;
    for (const struct admin_command *command = admin_commands; command->words; command++) {
        if (!admin_command_is_in(command, group))
            continue;
        const char *second = g_strrstr(command->words, " ");
        const char *word = second ? second + 1 : command->words;
        suggestion_offer(&suggestion, word);
        if (suggestion.nearest == word)
            nearest = command->words;
    }
    return nearest;
}

static bool refuse_bare_group(const struct admin_group *group, struct error *err) {
    g_autoptr(GString) verbs = g_string_new(NULL);
    for (const struct admin_command *command = admin_commands; command->words; command++)
        if (admin_command_is_in(command, group))
            g_string_append_printf(verbs, "%s%s", verbs->len ? "," : "",
                                   command->words + strlen(group->word));
    return error_set(err, ERR_INVALID_ARGUMENT, "'%s' needs one of:%s", group->word, verbs->str);
}

bool admin_help_refuse(char **words, struct error *err) {
    if (!words[0])
        return error_set(err, ERR_INVALID_ARGUMENT, "'talus admin --help' lists the commands");
    struct suggestion first = suggest_group(words[0]);
    if (!words[1] && admin_group_find(words[0]))
        return refuse_bare_group(admin_group_find(words[0]), err);
    const char *nearest = first.nearest;
    if (words[1]) {
        /* People also put the verb first, as in "list users". */
        struct suggestion second = suggest_group(words[1]);
        nearest = second.distance < first.distance
                      ? suggest_command(admin_group_find(second.nearest), words[0])
                      : suggest_command(admin_group_find(first.nearest), words[1]);
    }
    /* Only two words are repeated, since no command has more, and later words may be secrets. */
    g_autofree char *typed = g_strjoin(" ", words[0], words[1], NULL);
    return error_set(err, ERR_INVALID_ARGUMENT, "no such command '%s'; the nearest is '%s'", typed,
                     nearest);
}
