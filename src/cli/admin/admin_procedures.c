#include "src/cli/admin/admin_procedures.h"

#include <stdio.h>

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/progress_bar.h"
#include "src/cli/commands.h"
#include "src/cli/printing.h"

enum {
    SCRUB_POLL_MS = 250,
    /* Polls are retried, since a node in which the scrub finds damage restarts, and answers nothing
     * for a moment. */
    SCRUB_POLL_TRIES = 20,
    REPACK_POLL_MS = 100,
};

static bool has_text(const json_t *object, const char *name, const char *text) {
    return g_strcmp0(json_string_value(json_object_get(object, name)), text) == 0;
}

static json_int_t number_in(const json_t *object, const char *name) {
    return json_integer_value(json_object_get(object, name));
}

bool admin_send_once(struct admin_link *link, const struct admin_request *request, json_t **report,
                     int *status G_GNUC_UNUSED, struct error *err) {
    g_autofree char *path = admin_request_path(request);
    return admin_ask(link, request->method, path, request->body, report, err);
}

bool admin_show_status(struct admin_link *link, const struct admin_request *request,
                       json_t **report, int *status, struct error *err) {
    if (!admin_send_once(link, request, report, status, err))
        return false;
    /* An older release gives no verdict, and its status is printed field by field. */
    if (request->as_json || !json_object_get(*report, "verdict"))
        return true;
    g_autofree char *page = status_page(*report, request->invocation);
    fputs(page, stdout);
    json_decref(g_steal_pointer(report));
    return true;
}

bool admin_find_damage(struct admin_link *link, const struct admin_request *request G_GNUC_UNUSED,
                       json_t **report, int *status, struct error *err) {
    if (!admin_ask(link, "GET", "/admin/damage", NULL, report, err))
        return false;
    if (number_in(*report, "damaged_objects") ||
        json_array_size(json_object_get(*report, "damaged_stores")))
        *status = EXIT_DAMAGE;
    return true;
}

/* Repeats the request until the member is removed. The node answers every few seconds, and goes on
 * with the removal whether it is asked or not. */
bool admin_await_removal(struct admin_link *link, const struct admin_request *request,
                         json_t **report, int *status, struct error *err) {
    struct admin_request again = *request;
    if (!admin_send_once(link, request, report, status, err))
        return false;
    while (!has_text(*report, "state", "removed")) {
        json_auto_t *last = g_steal_pointer(report);
        g_autofree char *state = print_value("state", json_object_get(last, "state"));
        progress_bar_clear();
        fprintf(stderr, "talus: the node is %s\n", state);
        if (number_in(last, "unrecoverable_chunks"))
            fputs("talus: some chunks can be read on no node, and the drain waits for those that "
                  "this one holds. Upload again or delete what 'talus admin damage' names, or stop "
                  "the node and remove it with --force\n",
                  stderr);
        again.name = json_string_value(json_object_get(last, "id"));
        if (admin_send_once(link, &again, report, status, err))
            continue;
        if (!has_text(link->refusal, "code", "NoSuchNode")) {
            fputs("talus: the removal goes on: 'talus admin node list' shows how far it is\n",
                  stderr);
            return false;
        }
        *report = json_pack("{ss ss}", "id", again.name, "state", "removed");
    }
    return true;
}

bool admin_add_drive_and_advise(struct admin_link *link, const struct admin_request *request,
                                json_t **report, int *status, struct error *err) {
    if (!admin_send_once(link, request, report, status, err))
        return false;
    fputs("talus: name it in the node's --drive too, so that it is found if the data folder is "
          "lost\n",
          stderr);
    return true;
}

/* An obstacle is named once, and only when the drain has stood still since the last answer. */
static void show_drain(const json_t *last, const json_t *report, uint64_t total_bytes,
                       char **named) {
    const json_t *obstacle = json_object_get(report, "obstacle");
    uint64_t left_bytes = (uint64_t)number_in(report, "left_bytes");
    g_autofree char *text = json_is_string(obstacle) ? print_value("obstacle", obstacle) : NULL;
    if (text && g_strcmp0(text, *named) != 0 &&
        left_bytes >= (uint64_t)number_in(last, "left_bytes")) {
        progress_bar_clear();
        fprintf(stderr, "talus: the drain waits, since %s\n", text);
        g_free(*named);
        *named = g_steal_pointer(&text);
    }
    progress_bar_show("Draining", total_bytes - left_bytes, total_bytes);
}

/* The polls only watch, so that they do not begin again a drain that `drive add` has ended. */
bool admin_await_drive_removal(struct admin_link *link, const struct admin_request *request,
                               json_t **report, int *status, struct error *err) {
    if (!admin_send_once(link, request, report, status, err))
        return false;
    json_auto_t *first = json_incref(*report);
    g_autofree char *id = print_value("id", json_object_get(first, "id"));
    g_autofree char *path = g_strconcat("/admin/drives/drain/", id, NULL);
    g_autofree char *named = NULL;
    uint64_t total_bytes = (uint64_t)number_in(first, "left_bytes");
    while (has_text(*report, "state", "draining")) {
        json_auto_t *last = g_steal_pointer(report);
        if (!admin_ask(link, "GET", path, NULL, report, err))
            return error_wrap(err, "the drain goes on, and 'talus admin drive list' shows it");
        total_bytes = MAX(total_bytes, (uint64_t)number_in(*report, "left_bytes"));
        show_drain(last, *report, total_bytes, &named);
    }
    progress_bar_clear();
    if (!has_text(*report, "state", "removed"))
        return error_set(err, ERR_INVALID_ARGUMENT, "the drive was added again, and stays");
    json_decref(*report);
    *report = json_pack("{sO? sO? ss}", "id", json_object_get(first, "id"), "path",
                        json_object_get(first, "path"), "state", "removed");
    fputs("talus: take it out of the node's --drive too\n", stderr);
    return true;
}

struct scrub_round {
    bool is_running;
    bool has_failed;
    bool lacks_a_node;
    uint64_t least_percent;
};

static struct scrub_round read_round(const json_t *answer) {
    struct scrub_round round = {.least_percent = 100};
    size_t position;
    const json_t *node;
    json_array_foreach(json_object_get(answer, "nodes"), position, node) {
        round.has_failed |= has_text(node, "state", "failed");
        round.lacks_a_node |= has_text(node, "state", "down");
        if (!has_text(node, "state", "running"))
            continue;
        round.is_running = true;
        round.least_percent =
            MIN(round.least_percent, (uint64_t)number_in(node, "progress_percent"));
    }
    return round;
}

static bool poll_scrub(struct admin_link *link, json_t **report, struct error *err) {
    for (int tries = 0; tries < SCRUB_POLL_TRIES; tries++) {
        clock_sleep(SCRUB_POLL_MS);
        json_decref(g_steal_pointer(report));
        if (admin_ask(link, "GET", "/admin/scrub", NULL, report, err))
            return true;
    }
    return error_wrap(err, "'talus admin scrub status' shows how far the scrub is");
}

bool admin_await_scrub(struct admin_link *link, const struct admin_request *request,
                       json_t **report, int *status, struct error *err) {
    if (!admin_send_once(link, request, report, status, err))
        return false;
    struct scrub_round first = read_round(*report);
    struct scrub_round round = first;
    for (; round.is_running; round = read_round(*report)) {
        progress_bar_show("Scrubbing", round.least_percent, 100);
        if (!poll_scrub(link, report, err))
            return false;
    }
    json_auto_t *damage = NULL;
    if (!admin_find_damage(link, request, &damage, status, err))
        return false;
    json_object_update(*report, damage);
    if (round.has_failed) {
        log_error(
            "a node's metadata, index or log is damaged: 'talus admin damage' on it says more");
        *status = EXIT_DAMAGE;
    } else if ((first.lacks_a_node || round.lacks_a_node) && *status == EXIT_SUCCESS) {
        log_error("a node was down or is rebuilding a store, so its copies are not checked");
        *status = EXIT_FAILURE;
    }
    return true;
}

static bool is_in_run(const json_t *node) {
    return !has_text(node, "state", "idle") && !has_text(node, "state", "background") &&
           !has_text(node, "state", "down");
}

/* A job's bytes count for a quarter once they are examined, and for the rest as they are written.
 * Returns whether any node is still in its run. */
static bool show_repack(const json_t *report, uint64_t total_bytes) {
    uint64_t waiting_bytes = (uint64_t)number_in(report, "waiting_bytes");
    uint64_t done_bytes = total_bytes - MIN(waiting_bytes, total_bytes);
    bool is_running = false;
    size_t position;
    const json_t *node;
    json_array_foreach(json_object_get(report, "nodes"), position, node) {
        is_running |= is_in_run(node);
        done_bytes += (uint64_t)number_in(node, "job_bytes") / 400 *
                      (100 + 3 * (uint64_t)number_in(node, "job_percent"));
    }
    if (waiting_bytes)
        progress_bar_show("Repacking", MIN(done_bytes, total_bytes), total_bytes);
    else
        progress_bar_show("Removing deleted bytes", 0, 0);
    return is_running;
}

static bool has_missed_order(const json_t *first_report, const json_t *id) {
    size_t position;
    const json_t *node;
    json_array_foreach(json_object_get(first_report, "nodes"), position, node) {
        if (json_equal(json_object_get(node, "id"), id))
            return has_text(node, "state", "down");
    }
    return true;
}

/* A node that has restarted has forgotten its run, and shows none. */
static int judge_repack(const json_t *first_report, const json_t *report) {
    int status = EXIT_SUCCESS;
    size_t position;
    const json_t *node;
    json_array_foreach(json_object_get(report, "nodes"), position, node) {
        const char *failure = json_string_value(json_object_get(node, "run_failure"));
        if (json_is_true(json_object_get(node, "held_back")))
            log_warning("a download, backup or check is running, and keeps some deleted bytes: run "
                        "this again when it has ended");
        if (!failure && json_is_string(json_object_get(node, "last_run")) &&
            !has_missed_order(first_report, json_object_get(node, "id")))
            continue;
        log_error("node %s has not finished: %s", json_string_value(json_object_get(node, "id")),
                  failure ? failure : "it is down, or was");
        status = EXIT_FAILURE;
    }
    return status;
}

bool admin_await_repack(struct admin_link *link, const struct admin_request *request,
                        json_t **report, int *status, struct error *err) {
    if (!admin_send_once(link, request, report, status, err))
        return false;
    json_auto_t *first_report = json_incref(*report);
    uint64_t total_bytes = (uint64_t)number_in(*report, "waiting_bytes");
    while (show_repack(*report, total_bytes)) {
        clock_sleep(REPACK_POLL_MS);
        json_decref(g_steal_pointer(report));
        if (!admin_ask(link, "GET", "/admin/repack", NULL, report, err))
            return error_wrap(err, "'talus admin repack status' shows how far the run is");
    }
    progress_bar_clear();
    *status = judge_repack(first_report, *report);
    return true;
}
