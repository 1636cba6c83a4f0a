#include "src/placement/placement.h"

#include <math.h>

G_STATIC_ASSERT(MEMBERS_MAX <= 8 * sizeof(member_mask));

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* A member has the highest score with a chance in proportion to its weight. */
static double score(const struct member *member, uint64_t chunk) {
    double uniform = ((double)(mix(chunk ^ mix(member->id)) >> 12) + 0.5) * 0x1p-52;
    return (double)member->weight / -log(uniform);
}

void placement_rank(const struct roster *roster, const struct sha256 *sha, struct ranking *out) {
    uint64_t chunk = cursor_fixed(&(struct cursor){.rest = sha256_slice(sha)}, 8);
    double scores[MEMBERS_MAX];
    out->count = 0;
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
    }
}

size_t placement_owner_count(const struct roster *roster) {
    return MIN(roster->copies, roster_count_active(roster));
}

size_t placement_quorum(const struct roster *roster) {
    return placement_owner_count(roster) / 2 + 1;
}

member_mask ranking_first(const struct ranking *ranking, size_t count, member_mask skipped) {
    member_mask chosen = 0;
    for (size_t place = 0; place < ranking->count && count; place++) {
        member_mask bit = MEMBER_BIT(ranking->positions[place]) & ~skipped;
        chosen |= bit;
        count -= bit != 0;
    }
    return chosen;
}

member_mask placement_owners(const struct roster *roster, const struct sha256 *sha) {
    struct ranking ranking;
    placement_rank(roster, sha, &ranking);
    return ranking_first(&ranking, roster->copies, 0);
}
