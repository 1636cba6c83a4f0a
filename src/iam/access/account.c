#include "src/iam/access/account.h"

#include <inttypes.h>

enum {
    ID_DIGITS = sizeof ROOT_ACCOUNT - 1
};

struct slice account_id_of(struct arena *arena, uint64_t number) {
    return slice_of(arena_printf(arena, "%012" PRIu64, number));
}

bool account_is_id(struct slice text) {
    uint64_t number;
    return text.len == ID_DIGITS && slice_starts_with(text, SLICE("0000")) &&
           slice_to_number(text, 10, &number);
}

struct slice account_meant_by(struct slice field) {
    return account_is_id(field) ? field : SLICE(ROOT_ACCOUNT);
}

struct slice account_qualify(struct arena *arena, struct slice account, struct slice name) {
    if (slice_is(account, ROOT_ACCOUNT))
        return name;
    return arena_join(arena, arena_join(arena, account, SLICE(":")), name);
}

static bool is_qualified(struct slice stored) {
    struct slice id = slice_head(stored, ID_DIGITS);
    return stored.len > ID_DIGITS && stored.ptr[ID_DIGITS] == ':' && account_is_id(id) &&
           !slice_is(id, ROOT_ACCOUNT);
}

struct slice account_of_name(struct slice stored) {
    return is_qualified(stored) ? slice_head(stored, ID_DIGITS) : SLICE(ROOT_ACCOUNT);
}

struct slice account_local_name(struct slice stored) {
    return is_qualified(stored) ? slice_skip(stored, ID_DIGITS + 1) : stored;
}
