#include "src/placement/placement.h"

#include <math.h>

#include "src/layout/mix.h"

G_STATIC_ASSERT(MEMBERS_MAX <= 8 * sizeof(member_mask));

/* With fewer, the quorum of the Raft group would not survive every zone either. */
enum {
    ZONES_TO_SPREAD = 3
};

/* A member has the highest score with a chance in proportion to its weight. */
static double score(const struct member *member, uint64_t chunk) {
    return (double)member->weight / -log(mix_uniform(chunk, member->id));
}

static void rank_by_score(const struct roster *roster, uint64_t chunk, struct ranking *out) {
    double scores[MEMBERS_MAX];
    out->count = 0;
    out->absent = 0;
    for (size_t position = 0; position < roster->count; position++) {
        if (roster->members[position].state != MEMBER_ACTIVE)
            continue;
        double own = score(&roster->members[position], chunk);
        size_t place = out->count++;
        for (; place && scores[place - 1] < own; place--) {
            scores[place] = scores[place - 1];
            out->positions[place] = out->positions[place - 1];
        }
        scores[place] = own;
        out->positions[place] = (uint8_t)position;
        out->absent |= roster->members[position].is_out ? MEMBER_BIT(position) : 0;
    }
}

/* Returns whether there are enough zones to spread over. */
static bool number_zones(const struct roster *roster, struct ranking *ranking) {
    const char *names[MEMBERS_MAX];
    size_t count = 0;
    for (size_t place = 0; place < ranking->count; place++) {
        const char *name = roster->members[ranking->positions[place]].zone;
        size_t zone = 0;
        while (zone < count && strcmp(names[zone], name) != 0)
            zone++;
        names[zone] = name;
        count = MAX(count, zone + 1);
        ranking->zones[ranking->positions[place]] = (uint8_t)zone;
    }
    return count >= ZONES_TO_SPREAD;
}

/* Writes the members that are not skipped to `order`, which may be the ranking's own, and returns
 * their number. Every zone has its turn before any has another, and those that are out come last.
 */
static size_t take_turns(const struct ranking *ranking, member_mask skipped, uint8_t *order) {
    uint8_t zone_turns[MEMBERS_MAX] = {0};
    uint8_t turns[MEMBERS_MAX];
    size_t count = 0;
    for (size_t place = 0; place < ranking->count; place++) {
        uint8_t position = ranking->positions[place];
        if (skipped & MEMBER_BIT(position))
            continue;
        uint8_t turn = 0;
        if (ranking->absent & MEMBER_BIT(position))
            turn = MEMBERS_MAX;
        else if (ranking->has_zones)
            turn = zone_turns[ranking->zones[position]]++;
        size_t slot = count++;
        for (; slot && turns[slot - 1] > turn; slot--) {
            turns[slot] = turns[slot - 1];
            order[slot] = order[slot - 1];
        }
        turns[slot] = turn;
        order[slot] = position;
    }
    return count;
}

void placement_rank(const struct roster *roster, const struct sha256 *sha, struct ranking *out) {
    rank_by_score(roster, cursor_fixed(&(struct cursor){.rest = sha256_slice(sha)}, 8), out);
    out->has_zones = number_zones(roster, out);
    take_turns(out, 0, out->positions);
}

size_t placement_owner_count(const struct roster *roster) {
    return MIN(roster->copies, roster_count_active(roster));
}

size_t placement_quorum(const struct roster *roster) {
    return placement_owner_count(roster) / 2 + 1;
}

member_mask ranking_first(const struct ranking *ranking, size_t count, member_mask skipped) {
    uint8_t order[MEMBERS_MAX];
    size_t usable = take_turns(ranking, skipped, order);
    member_mask chosen = 0;
    for (size_t place = 0; place < MIN(usable, count); place++)
        chosen |= MEMBER_BIT(order[place]);
    return chosen;
}

member_mask placement_owners(const struct roster *roster, const struct sha256 *sha) {
    struct ranking ranking;
    placement_rank(roster, sha, &ranking);
    return ranking_first(&ranking, roster->copies, 0);
}
