#include "src/admin/reports/survival_sentence.h"

static void append_count(GString *out, const char *before, int count, const char *kind) {
    g_string_append_printf(out, "%s%d %s failure%s", before, count, kind, count == 1 ? "" : "s");
}

static void append_survived(GString *out, const struct survival *survival) {
    struct protection survived = survival->survived;
    if (!survived.drives) {
        g_string_append(out, "may not survive another drive failure");
        return;
    }
    append_count(out, survival->limit ? "survives only " : "survives ", survived.drives,
                 "more drive");
    if (survived.nodes)
        append_count(out, ", or ", survived.nodes, "node");
    if (survived.zones)
        append_count(out, ", or ", survived.zones, "zone");
    if (!survived.nodes && survival->nodes > 1)
        g_string_append(out, ", but maybe no node failure");
    else if (!survived.zones && survival->zones > 1)
        g_string_append(out, ", but maybe no zone failure");
}

static void append_verdict(GString *out, const struct survival *survival) {
    struct protection promised = survival->promised;
    if (survival->limit) {
        append_count(out, "; it should survive ", promised.drives, "drive");
        if (promised.nodes)
            append_count(out, ", or ", promised.nodes, "node");
        if (promised.zones)
            append_count(out, ", or ", promised.zones, "zone");
    } else if ((size_t)promised.drives < survival->parity) {
        g_string_append_printf(out, "; a parity of %zu needs %zu drives", survival->parity,
                               survival->parity + 1);
    } else {
        g_string_append(out, ", as asked");
    }
}

char *survival_sentence(const struct survival *survival, bool has_unreadable_data) {
    GString *out = g_string_new(has_unreadable_data ? "Some data may be unreadable now. " : "");
    if (!survival->is_known) {
        g_string_append(out, "How many more failures the store survives is not yet known");
    } else if (!survival->promised.drives) {
        g_string_append(out, "The store is on one drive, so it survives 0 drive failures");
    } else {
        g_string_append(out, "The store ");
        append_survived(out, survival);
        append_verdict(out, survival);
    }
    g_string_append_c(out, '.');
    if (survival->nodes > 1 && survival->spare_voters < 0)
        g_string_append(out, " Too few nodes are up for it to serve.");
    else if (survival->nodes > 1 && survival->spare_voters == 0)
        g_string_append(out, " It stops serving if another voting node fails.");
    return g_string_free(out, FALSE);
}

char *survival_clause(const struct survival *survival) {
    if (!survival->is_known)
        return g_strdup("has yet to count how many failures it survives");
    if (!survival->promised.drives)
        return g_strdup("survives 0 drive failures, since it is on one drive");
    GString *out = g_string_new(NULL);
    append_survived(out, survival);
    if (survival->limit || (size_t)survival->promised.drives < survival->parity)
        append_verdict(out, survival);
    return g_string_free(out, FALSE);
}
