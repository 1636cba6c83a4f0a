/* rotation.c serves the command that rotates the master key. The request holds no key: each node
 * gets the new one from its own settings. */
#include "src/admin/handlers.h"
#include "src/sealing/key_rotation.h"

bool admin_rotate_master_key(const struct admin_call *call, struct error *err) {
    bool force;
    if (!call_read_force(call, &force, err))
        return false;
    bool is_done = key_rotation_commit(call->node->objects, force, err);
    return call_log(call, is_done, err, "rotate the master key%s", force ? " by force" : "") &&
           admin_master_key_status(call, err);
}
