#include "src/object/serial.h"

bool serial_read_last(struct decision *decision, uint64_t *out, struct error *err) {
    struct row row;
    struct counters counters;
    if (!decision_read(decision, family_prefix(FAMILY_GENERATION), &row, err) ||
        !counters_decode(row.value, &counters, err))
        return false;
    *out = counters.fields[LAST_SERIAL];
    return true;
}

bool serial_take(struct decision *decision, uint64_t *out, struct error *err) {
    if (!serial_read_last(decision, out, err))
        return false;
    ++*out;
    txn_sum(decision->txn, family_prefix(FAMILY_GENERATION),
            counters_encode(decision->arena, &(struct counters){{[LAST_SERIAL] = 1}}));
    return true;
}
