/* webhook.h: posts one message to a URL, signed as Standard Webhooks prescribes.
 * Threads: A link belongs to one thread. */
#pragma once

#include <stdatomic.h>

#include "src/apps/message/page.h"

/* Each fails with ERR_INVALID_ARGUMENT, and repeats none of the text. */
MUST_USE bool webhook_check_url(const char *url, struct error *err);
/* A secret is "whsec_" and the key in base64, or else it is the key itself. */
MUST_USE bool webhook_read_secret(struct slice secret, struct arena *arena, struct slice *key,
                                  struct error *err);
struct slice webhook_random_secret(struct arena *arena);

/* With only `stop` set, it is ready. It keeps the connection between posts. */
struct webhook_link {
    const atomic_bool *stop; /* Ends a post within a second. */
    void *curl;
};

void webhook_link_close(struct webhook_link *link);
/* Fails unless the answer has a status from 200 to 299. */
MUST_USE bool webhook_post(struct webhook_link *link, const struct channel *channel,
                           const struct message *message, struct error *err);
