#include "src/admin/verdict/verdict.h"

#include <glib.h>

#include "src/admin/reports/survival_sentence.h"

const char *const tone_names[TONES] = {"good", "warn", "bad"};

static json_t *make(bool is_serving, enum tone tone, const char *text) {
    return json_pack("{sb ss ss}", "serving", is_serving, "tone", tone_names[tone], "text", text);
}

static json_t *describe_damage(const struct verdict_view *view) {
    g_autofree char *text = g_strdup_printf(
        view->is_rebuilding ? "This node is not serving: its %s was damaged, and is being rebuilt."
                            : "This node cannot serve reliably: its %s is damaged.",
        view->damaged_store);
    return make(false, TONE_BAD, text);
}

static json_t *describe_lost_quorum(const struct verdict_view *view) {
    if (!view->nodes_down)
        return make(false, TONE_BAD, "The store is not serving: its nodes have no leader.");
    g_autofree char *text = g_strdup_printf(
        "The store is not serving: %zu of its %zu nodes %s down, and this node hears no majority.",
        view->nodes_down, view->nodes, view->nodes_down == 1 ? "is" : "are");
    return make(false, TONE_BAD, text);
}

/* Returns NULL if the node is open to clients. */
static json_t *describe_closed(const struct verdict_view *view) {
    if (view->phase == PHASE_READ_ONLY)
        return make(false, MAX(TONE_WARN, view->worst_todo),
                    "The store refuses writes: this node runs with --read-only, and serves only "
                    "reads.");
    if (view->phase == PHASE_STOPPING)
        return make(false, TONE_WARN, "This node is not serving: it is shutting down.");
    if (view->damaged_store)
        return describe_damage(view);
    if (view->lacks_quorum && (view->nodes_down || view->phase != PHASE_STARTING))
        return describe_lost_quorum(view);
    if (view->phase == PHASE_STARTING)
        return make(false, TONE_WARN, "This node is not serving yet: it is starting.");
    if (view->is_behind)
        return make(false, TONE_WARN,
                    "This node is not serving yet: it is catching up with the others.");
    return NULL;
}

static json_t *describe_obstacle(const struct verdict_view *view, const char *survival) {
    static const char *const causes[] = {
        [OBSTACLE_DISK_FULL] = "its disk is full. Reads and deletes still work",
        [OBSTACLE_NODES_FULL] = "too few nodes have room. Reads and deletes still work",
        [OBSTACLE_NO_DRIVES] = "too few drives are in service",
    };
    g_autofree char *text =
        g_strdup_printf("The store refuses writes: %s. It %s.", causes[view->obstacle], survival);
    return make(false, TONE_BAD, text);
}

/* Only the gravest is named, since the list of what needs doing has them all. */
static const char *find_caveat(const struct verdict_view *view) {
    if (view->has_unreadable_data)
        return "some data cannot be read";
    if (view->lacks_master_key)
        return "this node lacks the master key";
    if (view->is_paused)
        return "its background work is paused after a restore";
    return view->phase == PHASE_SETTLING ? "this node is still starting" : NULL;
}

static json_t *describe_serving(const struct verdict_view *view, const char *clause) {
    const struct survival *survival = &view->survival;
    const char *caveat = find_caveat(view);
    bool is_on_the_edge = survival->nodes > 1 && survival->spare_voters <= 0;
    g_autoptr(GString) text = g_string_new("The store is serving, ");
    if (caveat)
        g_string_append_printf(text, "but %s. It %s.", caveat, clause);
    else
        g_string_append_printf(text, "%s %s.", survival->limit ? "but" : "and", clause);
    if (is_on_the_edge)
        g_string_append(text, " It stops serving if another voting node fails.");
    enum tone tone = view->worst_todo;
    if (caveat || survival->limit || !survival->is_known)
        tone = MAX(tone, TONE_WARN);
    return make(true, tone, text->str);
}

json_t *verdict_decide(const struct verdict_view *view) {
    json_t *closed = describe_closed(view);
    if (closed)
        return closed;
    g_autofree char *clause = survival_clause(&view->survival);
    return view->obstacle ? describe_obstacle(view, clause) : describe_serving(view, clause);
}
