/* main.c is the entry point of the talus binary. It runs the command that the first argument
 * names. */
#include <stdio.h>
#include <sys/resource.h>

#include "src/base/version.h"
#include "src/cli/commands.h"
#include "src/cli/options/spelling.h"

static int command_version(char **argv G_GNUC_UNUSED) {
    puts("talus " TALUS_VERSION);
    return EXIT_SUCCESS;
}

static const struct {
    const char *name;
    int (*run)(char **argv);
    const char *help;
} commands[] = {
    {"serve", command_serve, "Run a node"},
    {"admin", command_admin, "Send a command to a running node"},
    {"health", command_health, "Ask the node on this machine whether it is ready"},
    {"fsck", command_fsck, "Check that a stopped node's data is whole"},
    {"export", command_export, "Write a stopped node's objects as files"},
    {"restore", command_restore, "Make the first node of a new cluster from a backup"},
    {"recover", command_recover, "Rebuild a cluster that has lost its majority"},
    {"version", command_version, "Print the version"},
};

static void print_usage(FILE *out) {
    fputs("Usage: talus COMMAND [OPTION...]\n\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].help);
    fputs("\ntalus COMMAND --help lists a command's options.\n", out);
}

/* Replaces GLib's print handler, which would convert the help to the C locale's ASCII. */
static void print_as_is(const char *text) {
    fputs(text, stdout);
}

/* A core dump would hold keys and decrypted objects. An operator can raise the limit again. */
static void forbid_core_dumps(void) {
    struct rlimit core = {0};
    getrlimit(RLIMIT_CORE, &core);
    core.rlim_cur = 0;
    setrlimit(RLIMIT_CORE, &core);
}

int main(int argc, char **argv) {
    forbid_core_dumps();
    const char *command = argc > 1 ? argv[1] : "";
    if (g_str_equal(command, "--version"))
        command = "version";
    g_autofree char *name = g_strconcat("talus ", command, NULL);
    g_set_prgname(name);
    g_set_print_handler(print_as_is);
    struct suggestion suggestion = {.typed = slice_of(command)};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(command, commands[i].name))
            return commands[i].run(argv + 1);
        suggestion_offer(&suggestion, commands[i].name);
    }
    if (g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, command)) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (command[0])
        fprintf(stderr, "talus: unknown command '%s'; the nearest is '%s'\n", command,
                suggestion.nearest);
    print_usage(stderr);
    return EXIT_USAGE;
}
