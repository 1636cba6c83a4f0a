#include "src/iam/sessions/principal.h"

#include "keys/records/trail/trail_record.h"
#include "keys/schema/user_id.h"
#include "src/base/date.h"
#include "src/iam/access/account.h"

static struct slice stored_name(const struct principal *principal) {
    return principal_is_role(principal) ? principal->session->role : user_id_name(principal->id);
}

static bool is_top(const struct principal *principal) {
    return principal->traits.account || slice_is(principal->id, ROOT_USER);
}

struct account principal_account(const struct principal *principal, struct arena *arena) {
    if (principal->traits.account)
        return (struct account){account_id_of(arena, principal->traits.account), principal->id};
    const struct account_holder *holder = principal->identity.holder;
    return (struct account){account_of_name(stored_name(principal)),
                            holder ? holder->id : NO_SLICE};
}

struct slice principal_arn(const struct principal *principal, struct arena *arena) {
    struct slice account = principal_account(principal, arena).id;
    if (is_top(principal))
        return slice_of(arena_printf(arena, "arn:aws:iam::%.*s:root", SLICE_ARGS(account)));
    if (!principal_is_role(principal))
        return entity_arn(arena, ENTITY_USER, stored_name(principal), principal->profile.path);
    struct slice role = account_local_name(stored_name(principal));
    return slice_of(arena_printf(arena, "arn:aws:sts::%.*s:assumed-role/%.*s/%.*s",
                                 SLICE_ARGS(account), SLICE_ARGS(role),
                                 SLICE_ARGS(principal->session->name)));
}

struct slice principal_unique_id(const struct principal *principal, struct arena *arena) {
    if (is_top(principal))
        return principal_account(principal, arena).id;
    if (!principal->traits.is_member)
        return stored_name(principal);
    bool is_role = principal_is_role(principal);
    struct slice id = entity_unique_id(arena, is_role ? ENTITY_ROLE : ENTITY_USER,
                                       principal->traits.serial, &principal->profile);
    return is_role ? arena_join(arena, arena_join(arena, id, SLICE(":")), principal->session->name)
                   : id;
}

struct slice principal_session_text(const struct principal *principal, struct arena *arena) {
    const struct session *session = principal->session;
    if (!session)
        return NO_SLICE;
    struct slice name = session->name.len ? session->name : SLICE("session");
    if (session->source_key.len) {
        struct session_origin origin = {session->source_user, session->source_key};
        return trail_session_text(arena, name, origin);
    }
    struct slice subject = pair_list_find(session->claims, SLICE("sub"));
    return slice_of(arena_printf(arena, "%.*s of %.*s at %.*s", SLICE_ARGS(name),
                                 SLICE_ARGS(subject), SLICE_ARGS(session->provider)));
}

struct slice provider_name_claims(struct arena *arena, struct slice provider, struct slice claims) {
    struct slice start = arena_join(arena, account_local_name(provider), SLICE(":"));
    GString *list = g_string_new(NULL);
    struct slice name;
    struct slice value;
    while (pair_list_next(&claims, &name, &value))
        pair_list_add(list, arena_join(arena, start, name), value);
    return arena_take(arena, list);
}

/* A session's tag replaces the role's of the same key. */
static struct slice merge_tags(struct arena *arena, struct slice of_role, struct slice of_session) {
    GString *list = g_string_new(NULL);
    slice_append(list, of_session);
    struct slice key;
    struct slice value;
    while (pair_list_next(&of_role, &key, &value)) {
        struct slice rest = of_session;
        struct slice ignored;
        if (!context_item_next((struct context_item){CONTEXT_PRINCIPAL_TAG, key}, &rest, &ignored))
            pair_list_add(list, key, value);
    }
    return arena_take(arena, list);
}

static void add_session(const struct session *session, struct arena *arena,
                        struct request_context *out) {
    struct slice *values = out->values;
    values[CONTEXT_HAS_MFA] = SLICE("false");
    values[CONTEXT_ISSUE_TIME] = arena_copy(arena, slice_of(date_iso(session->issued_ms).text));
    if (session->tags.len)
        values[CONTEXT_PRINCIPAL_TAG] =
            merge_tags(arena, values[CONTEXT_PRINCIPAL_TAG], session->tags);
    if (session->role.len)
        out->aliases.session = session->name;
    if (!session->provider.len)
        return;
    values[CONTEXT_PROVIDER] = entity_arn(arena, ENTITY_PROVIDER, session->provider, NO_SLICE);
    values[CONTEXT_CLAIM] = provider_name_claims(arena, session->provider, session->claims);
}

static void add_member(const struct principal *principal, struct arena *arena,
                       struct request_context *out) {
    struct slice *values = out->values;
    bool is_role = principal_is_role(principal);
    struct slice name = stored_name(principal);
    values[CONTEXT_USER_NAME] = is_role ? NO_SLICE : account_local_name(name);
    values[CONTEXT_USER_ID] = principal_unique_id(principal, arena);
    values[CONTEXT_PRINCIPAL_ACCOUNT] = out->aliases.account;
    values[CONTEXT_PRINCIPAL_TYPE] = slice_of(is_role ? "AssumedRole" : "User");
    values[CONTEXT_PRINCIPAL_ARN] =
        entity_arn(arena, is_role ? ENTITY_ROLE : ENTITY_USER, name, principal->profile.path);
}

/* To a policy, a user that the operator has made is like an account of AWS, whose id is its name.
 */
static void add_operators_user(struct slice name, struct arena *arena, struct slice *values) {
    values[CONTEXT_USER_NAME] = name;
    values[CONTEXT_USER_ID] = name;
    values[CONTEXT_PRINCIPAL_ACCOUNT] = name;
    values[CONTEXT_PRINCIPAL_TYPE] = SLICE("Account");
    values[CONTEXT_PRINCIPAL_ARN] =
        slice_of(arena_printf(arena, "arn:aws:iam::%.*s:root", SLICE_ARGS(name)));
}

void principal_add_context(const struct principal *principal, struct arena *arena,
                           struct request_context *out) {
    const struct account_holder *holder = principal->identity.holder;
    out->aliases = (struct aliases){
        .account = principal_account(principal, arena).id,
        .holds_account = principal->traits.account != 0,
        .holder = holder ? user_id_name(holder->id) : NO_SLICE,
    };
    out->values[CONTEXT_PRINCIPAL_TAG] = principal->profile.tags;
    if (principal->traits.is_member)
        add_member(principal, arena, out);
    else
        add_operators_user(stored_name(principal), arena, out->values);
    if (principal->session)
        add_session(principal->session, arena, out);
}
