#include "src/iam/entities/providers.h"

#include "keys/schema/name_list.h"
#include "src/iam/access/account.h"

struct slice provider_stored_name(struct arena *arena, struct slice account, struct slice url) {
    if (!slice_take_prefix(&url, "https://"))
        slice_take_prefix(&url, "http://");
    return account_qualify(arena, account, url);
}

bool provider_find(struct snapshot *snapshot, struct slice account, struct slice issuer,
                   struct arena *arena, struct entity *out, struct error *err) {
    struct slice name = provider_stored_name(arena, account, issuer);
    bool has_slash = name.len && name.ptr[name.len - 1] == '/';
    struct slice other =
        has_slash ? slice_head(name, name.len - 1) : arena_join(arena, name, SLICE("/"));
    if (!entity_get(snapshot, ENTITY_PROVIDER, name, arena, out, err) ||
        (!out->exists && !entity_get(snapshot, ENTITY_PROVIDER, other, arena, out, err)))
        return false;
    /* The issuer is not verified yet, and could spell the name of another account's provider. */
    out->exists = out->exists && slice_equal(account_of_name(out->name), account);
    return true;
}

struct slice provider_thumbprints(struct arena *arena, const struct provider_record *provider) {
    struct slice list = NO_SLICE;
    for (struct slice rest = provider->thumbprints; rest.len;
         rest = slice_skip(rest, THUMBPRINT_DIGITS))
        list = name_list_set(arena, list, slice_head(rest, THUMBPRINT_DIGITS), true);
    return list;
}
