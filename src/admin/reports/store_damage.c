#include "src/admin/reports/store_damage.h"

#include "src/admin/reports/fields.h"
#include "src/base/metrics.h"
#include "src/store/corruption.h"

bool store_damage_require_none(struct error *err) {
    for (enum store_kind kind = 0; kind < STORE_KINDS; kind++) {
        struct finding finding = corruption_finding(kind);
        if (finding_is_open(&finding))
            return error_explain(err, ERR_NOT_READY,
                                 "The node's %s is damaged%s. 'talus admin damage' says more.",
                                 store_kind_names[kind],
                                 finding.state == FINDING_DAMAGED ? "" : ", and is being rebuilt");
    }
    return true;
}

bool store_damage_is_known(void) {
    struct error ignored;
    return !store_damage_require_none(&ignored);
}

json_t *store_damage_describe(json_t *report) {
    json_t *damaged = json_array();
    json_t *rebuilt = json_array();
    for (enum store_kind kind = 0; kind < STORE_KINDS; kind++) {
        struct finding finding = corruption_finding(kind);
        if (finding.state == FINDING_NONE)
            continue;
        json_t *row = json_pack("{ss ss so ss}", "store", store_kind_names[kind], "state",
                                finding_state_names[finding.state], "found",
                                json_date(finding.found_ms), "cause", finding.cause);
        if (finding_is_open(&finding))
            json_object_set_new(row, "advice", json_string(finding.advice));
        json_array_append_new(finding_is_open(&finding) ? damaged : rebuilt, row);
    }
    json_object_set_new(report, "damaged_stores", damaged);
    json_object_set_new(report, "rebuilt_stores", rebuilt);
    return report;
}

void store_damage_write_metrics(GString *out) {
    g_autoptr(GString) times = g_string_new(NULL);
    metrics_family(out, "talus_store_damaged", "gauge",
                   "1 from when a store is found damaged until it is rebuilt.");
    metrics_family(times, "talus_store_last_damage_timestamp_seconds", "gauge",
                   "When a store was last found damaged; 0 if it never was.");
    for (enum store_kind kind = 0; kind < STORE_KINDS; kind++) {
        struct finding finding = corruption_finding(kind);
        metrics_sample(out, "talus_store_damaged", finding_is_open(&finding), "store=\"%s\"",
                       store_kind_names[kind]);
        metrics_sample(times, "talus_store_last_damage_timestamp_seconds",
                       finding.found_ms / SECOND_MS, "store=\"%s\"", store_kind_names[kind]);
    }
    slice_append(out, slice_of_string(times));
}
