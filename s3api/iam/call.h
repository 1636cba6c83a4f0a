/* call.h defines struct call, the state of one call of IAM or STS that every handler receives. It
 * also finds the entity that a call names, and asks whether the caller may make the call.
 *
 * Invariants: A handler of IAM runs inside a transaction, so it is authorized against the very
 * entity that it then changes. It may run more than once, and starts with an empty reply each time.
 * A caller learns that an entity is missing only if it could have made the call.
 *
 * Threads: Only the thread that is serving a call may use it. */
#pragma once

#include "s3api/core/request.h"
#include "s3api/iam/parameters.h"
#include "src/iam/sessions/last_use.h"
#include "src/iam/sessions/principal.h"

struct call;

typedef bool call_handler(struct call *call, struct error *err);

enum operation_effect {
    READS,
    WRITES,
    CREATES, /* It is refused while the disk is full. */
    OF_STS,  /* Its handler runs outside any transaction, with the request's view open. */
};

struct operation {
    const char *name; /* With its service, as in a policy: "iam:CreateUser". */
    call_handler *handle;
    enum entity_kind kind;
    enum operation_effect effect;
    const char *parameters; /* The names that it accepts, with spaces between them. */
    const char *action;     /* What the caller must be allowed, if that is not `name`. */
};

/* It ends with a zeroed row. */
extern const struct operation operations[];

struct call {
    struct request *request;
    const struct operation *operation; /* NULL until it is known. */
    enum aws_service service;
    struct call_parameters parameters;
    struct slice source_secret; /* Of the lasting key behind the caller's. */
    struct account account;
    bool is_self_service; /* See self_service.h. */
    /* The handler adds the keys of its own operation, before it asks for authorization. */
    struct request_context context;
    struct decision *decision; /* NULL for an operation of STS. */
    struct arena *arena;       /* The decision's, if there is one. */
    GString *out;              /* The reply, inside its Result element. */
};

/* Asks for `action`, or for the operation's own if that is NULL. `trust` may be NULL. */
MUST_USE bool call_authorize(struct call *call, const char *action, struct slice arn,
                             const struct policy *trust, struct error *err);
/* The same for an entity, whose tags and boundary count. It need not exist. */
MUST_USE bool call_authorize_on(struct call *call, const char *action, struct entity *entity,
                                struct error *err);

/* Reads the entity that the usual parameter of its kind names, such as UserName or PolicyArn. It
 * need not exist, and nothing is authorized. */
MUST_USE bool call_find(struct call *call, enum entity_kind kind, struct entity *out,
                        struct error *err);
/* The same for a managed policy or a provider, by an ARN from any parameter. */
MUST_USE bool call_find_arn(struct call *call, enum entity_kind kind, struct slice arn,
                            struct entity *out, struct error *err);
/* Finds the entity of the operation's kind, authorizes the call on it, and requires it to exist. */
MUST_USE bool call_open(struct call *call, struct entity *out, struct error *err);
/* As call_open for a user, but without UserName it opens the caller itself. */
MUST_USE bool call_open_user_or_self(struct call *call, struct entity *out, struct error *err);

/* Reads the parameter that holds a path. *out is empty for "/", and unchanged if it is absent. */
MUST_USE bool call_read_path(const struct call *call, const char *name, struct slice *out,
                             struct error *err);
/* Leaves *out unchanged if Description is absent. */
MUST_USE bool call_read_description(const struct call *call, struct slice *out, struct error *err);
