#include "src/pack/mirror_plan.h"

#include <math.h>

size_t mirror_plan_asked(const struct drive_view *view) {
    return mirror_plan_width(view, view->active);
}

size_t mirror_plan_width(const struct drive_view *view, drive_mask eligible) {
    return MIN(view->wanted_copies, mirror_count(eligible));
}

size_t mirror_plan_copies(const struct drive_view *view, const struct pack_mirrors *mirrors) {
    return mirror_count(mirrors->on.whole & view->sound);
}

static size_t count_expected(const struct drive_view *view, const struct pack_mirrors *mirrors) {
    return mirror_count(mirrors->on.whole & (view->sound | view->awaited));
}

size_t mirror_plan_least_width(const struct drive_view *view, const struct pack_mirrors *mirrors) {
    /* Drives that still wait for the store's format are about to become active. */
    size_t asked = mirror_plan_width(view, view->existing & ~view->draining);
    return MAX(MIN(count_expected(view, mirrors), asked), 1);
}

static bool has_unwanted_mirror(const struct drive_view *view, const struct pack_mirrors *mirrors) {
    return mirrors->on.present & (view->draining | (view->sound & ~mirrors->on.whole));
}

bool mirror_plan_is_unhealed(const struct drive_view *view, const struct pack_mirrors *mirrors) {
    return mirrors->live_bytes && (has_unwanted_mirror(view, mirrors) ||
                                   mirror_plan_copies(view, mirrors) < mirror_plan_asked(view));
}

bool mirror_plan_is_due(const struct drive_view *view, const struct pack_mirrors *mirrors) {
    size_t width = mirror_plan_width(view, view->roomy);
    return mirrors->live_bytes && width >= mirror_plan_least_width(view, mirrors) &&
           (has_unwanted_mirror(view, mirrors) || count_expected(view, mirrors) < width);
}

static drive_mask bit_of(const struct mirror_candidate *candidate) {
    return (drive_mask)1 << candidate->slot;
}

static unsigned find_tier(const struct mirror_candidate *candidates, size_t count,
                          drive_mask chosen, const struct mirror_candidate *candidate) {
    bool is_neighbour = false;
    for (size_t i = 0; i < count; i++)
        is_neighbour |= chosen & bit_of(&candidates[i]) && candidate->device &&
                        candidates[i].device == candidate->device;
    return 2U * candidate->is_full + is_neighbour;
}

/* These times are exponential, so the least falls to each candidate in proportion to its rate. */
static double draw_time(const struct mirror_candidate *candidate) {
    return -log(candidate->luck) / (double)MAX(candidate->free_bytes, 1);
}

drive_mask mirror_plan_choose(const struct mirror_candidate *candidates, size_t count,
                              size_t width) {
    drive_mask chosen = 0;
    for (size_t turn = 0; turn < width; turn++) {
        const struct mirror_candidate *best = NULL;
        unsigned best_tier = 0;
        for (const struct mirror_candidate *next = candidates; next < candidates + count; next++) {
            unsigned tier = find_tier(candidates, count, chosen, next);
            if (chosen & bit_of(next))
                continue;
            if (!best || tier < best_tier ||
                (tier == best_tier && draw_time(next) < draw_time(best))) {
                best = next;
                best_tier = tier;
            }
        }
        chosen |= best ? bit_of(best) : 0;
    }
    return chosen;
}
