#include "raft/state/divergence.h"

enum divergence_verdict divergence_judge(uint64_t index, const struct divergence_view *members,
                                         size_t count) {
    size_t voters = 0;
    size_t doubting_voters = 0;
    bool awaits_member = false;
    for (const struct divergence_view *member = members; member < members + count; member++) {
        bool doubts = member->doubted_index >= index;
        if (!doubts && member->applied_index >= index)
            return DIVERGENCE_OWN;
        voters += member->is_voter;
        doubting_voters += member->is_voter && doubts;
        awaits_member |= !doubts && member->is_up && !member->is_copying;
    }
    return !awaits_member && doubting_voters > voters / 2 ? DIVERGENCE_SHARED : DIVERGENCE_OPEN;
}
