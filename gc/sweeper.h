/* sweeper.h: reclaims the chunks whose count has been zero for the whole grace.
 * Invariants: Its memory is one page, whatever the backlog. */
#pragma once

#include "gc/reclaimed.h"

MUST_USE bool sweeper_run(struct collector *collector, struct reclaimed *reclaimed,
                          struct error *err);

/* The two halves of a page, between which any other transaction may commit. */
struct sweep_page {
    size_t count;
    struct queue_entry entries[GC_PAGE];
    enum sweep_case cases[GC_PAGE];
};

/* Replaces the page with the one after it. Start with a count of 0. */
MUST_USE bool sweep_page_read(struct collector *collector, uint64_t boundary_ts,
                              struct sweep_page *page, struct error *err);
MUST_USE bool sweep_page_commit(struct collector *collector, const struct sweep_page *page,
                                struct error *err);
