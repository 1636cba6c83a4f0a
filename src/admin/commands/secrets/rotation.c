/* rotation.c serves the command that rotates the master key. The request holds no key: each node
 * gets the new one from its own settings. */
#include "keys/records/trail/trail_record.h"
#include "src/admin/handlers.h"
#include "src/object/crypto/vault.h"
#include "src/sealing/key_rotation.h"

bool admin_rotate_master_key(const struct admin_call *call, struct error *err) {
    bool force;
    if (!call_read_force(call, &force, err))
        return false;
    const struct master_key *key = vault_given(call->node->objects->vault);
    if (key)
        call->actor->detail =
            slice_of(arena_printf(&call->exchange->request.arena, "key=" ID_FORMAT " force=%s",
                                  key->id, force ? "true" : "false"));
    bool is_done = key_rotation_commit(call->node->objects, force, err);
    return call_log(call, is_done, err, "rotate the master key%s", force ? " by force" : "") &&
           admin_master_key_status(call, err);
}
