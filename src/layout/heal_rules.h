/* heal_rules.h says which single changes of an extent's row are safe. Planning and committing ask
 * the same questions, so a step that was planned is refused only if something has changed since.
 *
 * Invariants: Those of heal_plan.h.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include "src/layout/drive_group.h"
#include "src/layout/heal_plan.h"

struct heal_rules {
    const struct topology *topology;
    const struct shard_layout *layout;
    struct drive_group holders;
    struct protection promised;
    struct spread allowed;
};

/* `tree` has the drives that pass drive_is_home. The result borrows the topology and the layout. */
struct heal_rules heal_rules_of(const struct topology *topology, const struct drive_tree *tree,
                                const struct shard_layout *layout);

/* Each writes the changed layout to `out`, which means nothing if it returns false. */
bool heal_rules_try_move(const struct heal_rules *rules, struct heal_move move,
                         struct shard_layout *out);
bool heal_rules_try_drop(const struct heal_rules *rules, size_t position, struct shard_layout *out);

/* Returns a drive other than that of `position` whose shard is sound and stays, or NULL. */
const struct topology_drive *heal_rules_find_keeper(const struct heal_rules *rules,
                                                    size_t position);
