/* admin_import.c holds the procedures of `talus admin import`. They only watch: the import runs in
 * the server, whether a command waits for it or not. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/progress_bar.h"
#include "src/cli/admin/admin_procedures.h"
#include "src/cli/printing.h"

enum {
    POLL_MS_MIN = 20,
    POLL_MS_MAX = 500,
    /* An election, or a node's restart, is sat out. */
    SILENCE_MS_MAX = 30 * SECOND_MS,
};

#define GOES_ON \
    "the import goes on in the server: 'talus admin import status' shows it, and 'import stop' " \
    "ends it"

static void leave(int number) {
    static const char message[] = "\ntalus: " GOES_ON "\n";
    ssize_t written G_GNUC_UNUSED = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(128 + number);
}

static bool has_state(const json_t *report, const char *state) {
    return g_strcmp0(json_string_value(json_object_get(report, "state")), state) == 0;
}

static json_int_t number_in(const json_t *object, const char *name) {
    return json_integer_value(json_object_get(object, name));
}

static void show_progress(const json_t *report) {
    g_autofree char *copied = print_value("bytes", json_object_get(report, "copied_bytes"));
    g_autoptr(GString) line =
        g_string_new(has_state(report, "following") ? "Following" : "Importing");
    g_string_append_printf(line, ": %lld versions, %s", number_in(report, "copied_versions"),
                           copied);
    if (number_in(report, "problem_count"))
        g_string_append_printf(line, ", %lld problems", number_in(report, "problem_count"));
    bool has_estimate =
        has_state(report, "running") && json_is_integer(json_object_get(report, "percent"));
    json_int_t seconds = number_in(report, "seconds_left");
    if (has_estimate)
        g_string_append_printf(line, ", about %lld:%02lld:%02lld left,", seconds / 3600,
                               seconds / 60 % 60, seconds % 60);
    progress_bar_show(line->str, (uint64_t)number_in(report, "percent"), has_estimate ? 100 : 0);
}

/* Each piece of news is told once, until there is another. */
static void tell_news(const json_t *report, char **told) {
    g_autofree char *obstacle = print_value("", json_object_get(report, "waiting_for"));
    g_autofree char *news = NULL;
    if (has_state(report, "waiting"))
        news = g_strconcat("the import waits. ", obstacle, NULL);
    if (has_state(report, "paused"))
        news = g_strdup("the store was restored, so the import waits for 'talus admin resume'");
    if (has_state(report, "following"))
        news = g_strdup("the import has been through all buckets, and now follows the source");
    if (!news || g_strcmp0(news, *told) == 0)
        return;
    progress_bar_clear();
    fprintf(stderr, "talus: %s\n", news);
    g_free(*told);
    *told = g_steal_pointer(&news);
}

static bool ask_for_report(struct admin_link *link, const struct admin_request *request,
                           json_t **report, struct error *err) {
    json_auto_t *body = json_pack("{sO}", "name", json_object_get(request->body, "name"));
    json_decref(g_steal_pointer(report));
    return admin_ask(link, "POST", "/admin/imports/report", body, report, err);
}

static bool poll_report(struct admin_link *link, const struct admin_request *request,
                        json_t **report, struct error *err) {
    for (uint64_t end_ms = clock_monotonic_ms() + SILENCE_MS_MAX;
         !ask_for_report(link, request, report, err); clock_sleep(POLL_MS_MAX)) {
        if (g_strcmp0(json_string_value(json_object_get(link->refusal, "code")), "NoSuchRemote") ==
            0)
            return error_wrap(err, "the import has ended with its remote");
        if (clock_monotonic_ms() >= end_ms)
            return error_wrap(err, GOES_ON);
    }
    return true;
}

static void judge(json_t *report, int *status) {
    if (!json_is_true(json_object_get(report, "complete")))
        *status = EXIT_FAILURE;
}

static bool await_end(struct admin_link *link, const struct admin_request *request, json_t **report,
                      struct error *err) {
    json_int_t run = number_in(*report, "run");
    g_autofree char *told = NULL;
    for (uint64_t began_ms = clock_monotonic_ms();; show_progress(*report)) {
        if (!poll_report(link, request, report, err))
            return false;
        if (number_in(*report, "run") != run)
            return error_set(err, ERR_INVALID_ARGUMENT,
                             "another 'import run' has taken this one's place");
        if (has_state(*report, "finished") || has_state(*report, "stopped"))
            return true;
        tell_news(*report, &told);
        clock_sleep(CLAMP((clock_monotonic_ms() - began_ms) / 50, POLL_MS_MIN, POLL_MS_MAX));
    }
}

bool admin_await_import(struct admin_link *link, const struct admin_request *request,
                        json_t **report, int *status, struct error *err) {
    signal(SIGINT, leave);
    if (!admin_send_once(link, request, report, status, err))
        return false;
    if (json_is_true(json_object_get(*report, "was_running")))
        fputs("talus: this import is running already, and is watched from here on\n", stderr);
    bool has_ended = await_end(link, request, report, err);
    progress_bar_clear();
    judge(*report, status);
    return has_ended;
}

static bool write_notes(struct admin_link *link, const json_t *report, bool are_remarks, FILE *file,
                        struct error *err) {
    for (json_int_t first = 0;
         first < number_in(report, are_remarks ? "remark_count" : "problem_count");) {
        json_auto_t *body =
            json_pack("{sO sI sI sb}", "name", json_object_get(report, "remote"), "pass",
                      number_in(report, "pass"), "first", first, "remarks", are_remarks);
        json_auto_t *answer = NULL;
        if (!admin_ask(link, "POST", "/admin/imports/notes", body, &answer, err))
            return false;
        const json_t *notes = json_object_get(answer, "notes");
        if (!json_array_size(notes))
            return error_set(err, ERR_INTERNAL, "the node lists fewer notes than it counts");
        for (size_t i = 0; i < json_array_size(notes); i++, first++) {
            json_t *note = json_array_get(notes, i);
            json_object_set_new(note, "kind", json_string(are_remarks ? "remark" : "problem"));
            if (json_dumpf(note, file, 0) != 0 || fputc('\n', file) == EOF)
                return error_errno(err, "write the report");
        }
    }
    return true;
}

bool admin_write_import_report(struct admin_link *link, const struct admin_request *request,
                               json_t **report, int *status, struct error *err) {
    if (!ask_for_report(link, request, report, err))
        return false;
    judge(*report, status);
    if (!request->report_file)
        return true;
    FILE *file = fopen(request->report_file, "we");
    if (!file)
        return error_errno(err, "create %s", request->report_file);
    bool is_written =
        write_notes(link, *report, false, file, err) && write_notes(link, *report, true, file, err);
    bool is_closed = fclose(file) == 0;
    return is_written && (is_closed || error_errno(err, "write the report"));
}
