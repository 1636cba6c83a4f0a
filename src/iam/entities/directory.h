/* directory.h finds, creates and deletes the entities of one account as IAM does, where names are
 * the same in any case.
 *
 * Invariants: An account's holder exists for as long as the account has an entity. Creating one
 * takes a serial, so it conflicts with every other creation and with deleting a user.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/entity.h"

enum {
    /* Of each kind, so that one account cannot use up what all may have. */
    ENTITIES_OF_ACCOUNT_MAX = 1000,
    PROVIDERS_OF_ACCOUNT_MAX = 10,
};

struct account {
    struct slice id;
    struct slice holder; /* Its id as a user. Absent for root's account. */
};

/* How many entities of the kind the account can have at most. */
unsigned directory_limit(struct account account, enum entity_kind kind);
/* Reads the entity of this name, which is without its account. If there is none, it takes the one
 * whose name differs only in case. It does not fail if there is none either. */
MUST_USE bool directory_find(struct decision *decision, struct slice account, enum entity_kind kind,
                             struct slice name, struct entity *out, struct error *err);
/* Gives a new entity its serial, its date and its account, and counts it. The caller writes it.
 * Fails with ERR_USER_EXISTS if the name is taken, in any case. */
MUST_USE bool directory_enrol(struct decision *decision, const struct objects *objects,
                              struct account account, struct entity *entity, struct error *err);
/* Fails with ERR_USER_EXISTS if another entity than `own`, which may be absent, has the name. */
MUST_USE bool directory_require_free(struct decision *decision, enum entity_kind kind,
                                     struct slice name, struct slice own, struct error *err);
/* A built-in policy's record counts its uses in all accounts, which only root's may learn. For any
 * other account, this replaces the counts with its own. It leaves every other entity alone. */
MUST_USE bool directory_localize(struct snapshot *snapshot, struct account account,
                                 struct entity *entity, struct error *err);
/* Fails with ERR_USER_IN_USE while the entity has keys, policies, members or versions. */
MUST_USE bool directory_remove(struct decision *decision, struct entity *entity, struct error *err);
