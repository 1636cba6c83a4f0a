#include "src/admin/reports/gc_report.h"

#include "gc/delays.h"
#include "src/admin/reports/fields.h"

bool gc_report_add_delays(struct gc *gc, json_t *report, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(struct delay));
    if (!delays_list(gc_collector(gc), &arena, delays, err))
        return false;
    json_t *rows = json_array();
    for (size_t i = 0; i < delays->len; i++) {
        const struct delay *delay = &g_array_index(delays, struct delay, i);
        json_t *node = delay->node_id ? json_id(delay->node_id) : json_null();
        json_array_append_new(rows,
                              json_pack("{ss so so so? so?}", "kind", delay_names[delay->kind],
                                        "since", json_date(delay->since_ms), "node", node, "bucket",
                                        json_text(delay->bucket), "key", json_text(delay->key)));
    }
    json_object_set_new(report, "held_back_by", rows);
    return true;
}
