#include "src/cli/admin/status_page.h"

#include <stdarg.h>

#include "src/base/error.h"
#include "src/base/wording.h"
#include "src/cli/printing.h"

enum {
    LABEL_WIDTH = 26,
    AMOUNT_WIDTH = 10,
};

/* clang-format off */
static const struct sized {
    const char *key;
    const char *label;
} parts[] = {
    {"live_bytes",               "  current objects"},
    {"old_versions_bytes",       "  old versions"},
    {"unfinished_uploads_bytes", "  unfinished uploads"},
    {"being_released_bytes",     "  being released"},
    {"waiting_out_grace_bytes",  "  deleted, in grace"},
    {"orphan_bytes",             "  orphans"},
    {"dead_in_packs_bytes",      "  gaps in packs"},
    {"dead_in_extents_bytes",    "  gaps in extents"},
    {"redundancy_bytes",         "  redundancy"},
    {"metadata_bytes",           "  metadata"},
    {"metadata_copies_bytes",    "  copies of the metadata"},
    {"index_bytes",              "  index"},
    {"log_bytes",                "  log"},
    {"other_bytes",              "  other files"},
}, savings[] = {
    {"saved_by_deduplication_bytes", "Saved by deduplication"},
    {"saved_by_similarity_bytes",    "Saved by similarity"},
    {"saved_by_compression_bytes",   "Saved by compression"},
};
/* clang-format on */

static uint64_t number_at(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static void add_line(GString *page, const char *format, ...) PRINTF(2, 3);

static void add_line(GString *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    g_autofree char *line = print_text(slice_of(valid));
    g_string_append_printf(page, "%s\n", line);
}

/* `remark` may be NULL. */
static void add_size(GString *page, const char *label, uint64_t bytes, const char *remark) {
    add_line(page, "  %-*s%*s%s%s", LABEL_WIDTH, label, AMOUNT_WIDTH, phrase_size(bytes).text,
             remark ? "  " : "", remark ? remark : "");
}

static void add_disk(GString *page, const json_t *disk) {
    if (text_at(disk, "error")) {
        add_line(page, "  The disk cannot be measured: %s", text_at(disk, "error"));
        return;
    }
    const char *grace_end = text_at(disk, "grace_ends_by");
    g_autofree char *grace =
        grace_end ? g_strdup_printf("can all be collected from %.19sZ", grace_end) : NULL;
    bool is_sampled = json_is_true(json_object_get(disk, "sampled"));
    add_size(page, "On this node's disks", number_at(disk, "total_bytes"),
             is_sampled ? "divided by a sample" : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        uint64_t bytes = number_at(json_object_get(disk, "parts"), parts[i].key);
        bool is_in_grace = g_str_equal(parts[i].key, "waiting_out_grace_bytes");
        if (bytes)
            add_size(page, parts[i].label, bytes, is_in_grace ? grace : NULL);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(savings); i++)
        if (number_at(disk, savings[i].key))
            add_size(page, savings[i].label, number_at(disk, savings[i].key), NULL);
}

static void add_space(GString *page, const json_t *status) {
    if (!json_object_get(status, "disk"))
        return;
    g_autofree char *objects =
        g_strdup_printf("%s in %s", phrase_count(number_at(status, "objects"), "object").text,
                        phrase_count(number_at(status, "buckets"), "bucket").text);
    uint64_t reserve_bytes = number_at(status, "drives_reserve_bytes");
    g_autoptr(GString) room = g_string_new("of ");
    g_string_append(room, phrase_size(number_at(status, "drives_size_bytes")).text);
    if (reserve_bytes)
        g_string_append_printf(room, "; writes stop at %s", phrase_size(reserve_bytes).text);
    g_string_append(page, "\nSpace\n");
    add_size(page, "In the store", number_at(status, "logical_bytes"), objects);
    add_disk(page, json_object_get(status, "disk"));
    add_size(page, "Free on this node", number_at(status, "drives_free_bytes"), room->str);
}

static void add_todo(GString *page, const json_t *todo, struct invocation invocation) {
    g_string_append(page, json_array_size(todo) ? "\nTo do\n" : "\nNothing needs doing.\n");
    for (size_t i = 0; i < json_array_size(todo); i++) {
        const json_t *item = json_array_get(todo, i);
        const char *command = text_at(item, "command");
        bool is_bad = !g_strcmp0(text_at(item, "tone"), "bad");
        add_line(page, "  %c %s", is_bad ? '!' : '-', text_at(item, "text"));
        if (command && g_str_has_prefix(command, "talus "))
            add_line(page, "      %s%s%s", invocation.program, command + strlen("talus"),
                     invocation.flags);
    }
}

static void add_work(GString *lines, const char *doing, uint64_t bytes) {
    if (bytes)
        add_line(lines, "  %s: %s to go.", doing, phrase_size(bytes).text);
}

static void add_transfers(GString *lines, const json_t *status) {
    const json_t *remotes = json_object_get(status, "replication");
    for (size_t i = 0; i < json_array_size(remotes); i++) {
        const json_t *row = json_array_get(remotes, i);
        if (number_at(row, "pending"))
            add_line(lines, "  Replicating to %s: %s to go, %s behind.", text_at(row, "remote"),
                     phrase_count(number_at(row, "pending"), "version").text,
                     phrase_span(number_at(row, "lag_seconds")).text);
    }
    const json_t *imports = json_object_get(status, "imports");
    for (size_t i = 0; i < json_array_size(imports); i++) {
        const json_t *row = json_array_get(imports, i);
        const char *state = text_at(row, "state");
        if (g_strcmp0(state, "finished") != 0 && g_strcmp0(state, "stopped") != 0)
            add_line(lines, "  Importing from %s (%s): %s so far.", text_at(row, "remote"), state,
                     phrase_size(number_at(row, "copied_bytes")).text);
    }
}

static void add_under_way(GString *page, const json_t *status) {
    const json_t *healing = json_object_get(status, "healing");
    g_autoptr(GString) lines = g_string_new(NULL);
    add_work(lines, "Rebuilding",
             number_at(healing, "shards_to_rebuild_bytes") +
                 number_at(healing, "packs_to_rebuild_bytes"));
    add_work(lines, "Balancing the drives", number_at(healing, "shards_to_balance_bytes"));
    add_work(lines, "Repacking", number_at(json_object_get(status, "repack"), "waiting_bytes"));
    add_transfers(lines, status);
    if (number_at(json_object_get(status, "gc"), "backup_holds"))
        add_line(lines, "  A backup is running, and holds collection back.");
    if (lines->len)
        g_string_append_printf(page, "\nIn the background\n%s", lines->str);
}

static void add_footer(GString *page, const json_t *status) {
    const json_t *rebuilt = json_object_get(status, "rebuilt_stores");
    g_string_append_c(page, '\n');
    for (size_t i = 0; i < json_array_size(rebuilt); i++)
        add_line(page, "This node's %s was found damaged on %.10s, and has been rebuilt.",
                 text_at(json_array_get(rebuilt, i), "store"),
                 text_at(json_array_get(rebuilt, i), "found"));
    if (text_at(status, "node_id"))
        add_line(page, "Talus %s, node %s, format %d. --json has every figure.",
                 text_at(status, "version"), text_at(status, "node_id"),
                 (int)number_at(status, "format"));
    else
        add_line(page, "Talus %s.", text_at(status, "version"));
}

char *status_page(const json_t *status, struct invocation invocation) {
    GString *page = g_string_new(NULL);
    add_line(page, "%s", text_at(json_object_get(status, "verdict"), "text"));
    add_space(page, status);
    add_todo(page, json_object_get(status, "todo"), invocation);
    add_under_way(page, status);
    add_footer(page, status);
    return g_string_free(page, FALSE);
}
