#include "keys/records/lifecycle_due.h"

static bool has_tags(struct slice tags, struct slice wanted) {
    struct slice name;
    struct slice value;
    while (pair_list_next(&wanted, &name, &value)) {
        struct slice found = pair_list_find(tags, name);
        if (!found.ptr || !slice_equal(found, value))
            return false;
    }
    return true;
}

static bool matches(const struct lifecycle_filter *filter,
                    const struct lifecycle_subject *subject) {
    return slice_starts_with(subject->key, filter->prefix) &&
           (!filter->above.is_set || subject->size > filter->above.bytes) &&
           (!filter->below.is_set || subject->size < filter->below.bytes) &&
           has_tags(subject->tags, filter->tags);
}

static uint64_t after_days(uint64_t since_ms, uint64_t days) {
    return days ? (since_ms / DAY_MS + days + 1) * DAY_MS : DUE_NEVER;
}

static uint64_t expiration_ms(const struct lifecycle_rule *rule, uint64_t since_ms) {
    return rule->expiration == EXPIRATION_DATE ? rule->date_ms : after_days(since_ms, rule->days);
}

/* Returns when the rule would remove the subject, ignoring the rule's filter. */
static uint64_t rule_due_ms(const struct lifecycle_rule *rule,
                            const struct lifecycle_subject *subject) {
    if (!rule->is_enabled)
        return DUE_NEVER;
    switch (subject->kind) {
    case SUBJECT_CURRENT:
        return expiration_ms(rule, subject->since_ms);
    case SUBJECT_NONCURRENT:
        return subject->newer_noncurrent >= rule->kept_versions
                   ? after_days(subject->since_ms, rule->noncurrent_days)
                   : DUE_NEVER;
    case SUBJECT_MARKER:
        return rule->expiration == EXPIRATION_MARKERS ? 0 : expiration_ms(rule, subject->since_ms);
    default:
        return after_days(subject->since_ms, rule->upload_days);
    }
}

struct lifecycle_due lifecycle_due(const struct lifecycle_rules *rules,
                                   const struct lifecycle_subject *subject) {
    struct lifecycle_due first = {.at_ms = DUE_NEVER};
    for (size_t i = 0; i < rules->count; i++) {
        const struct lifecycle_rule *rule = &rules->rules[i];
        uint64_t at_ms = rule_due_ms(rule, subject);
        if (at_ms < first.at_ms && matches(&rule->filter, subject))
            first = (struct lifecycle_due){at_ms, rule->id};
    }
    return first;
}

uint64_t lifecycle_most_kept(const struct lifecycle_rules *rules) {
    uint64_t most = 0;
    for (size_t i = 0; i < rules->count; i++)
        most = MAX(most, rules->rules[i].kept_versions);
    return most;
}

static bool acts_on(const struct lifecycle_rule *rule, unsigned kinds) {
    struct lifecycle_subject subject = {.newer_noncurrent = UINT64_MAX};
    for (; subject.kind < SUBJECT_KINDS; subject.kind++)
        if (kinds & 1U << subject.kind && rule_due_ms(rule, &subject) != DUE_NEVER)
            return true;
    return false;
}

static int compare_prefixes(const void *a, const void *b) {
    return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

GArray *lifecycle_prefixes(const struct lifecycle_rules *rules, unsigned kinds) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct slice));
    for (size_t i = 0; i < rules->count; i++)
        if (acts_on(&rules->rules[i], kinds))
            g_array_append_val(all, rules->rules[i].filter.prefix);
    g_array_sort(all, compare_prefixes);
    struct slice *prefixes = (struct slice *)all->data;
    guint kept = 0;
    for (guint i = 0; i < all->len; i++)
        if (!kept || !slice_starts_with(prefixes[i], prefixes[kept - 1]))
            prefixes[kept++] = prefixes[i];
    return g_array_set_size(all, kept);
}
