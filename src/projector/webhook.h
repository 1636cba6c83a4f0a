/* webhook.h posts one message to a URL, signed as the Standard Webhooks specification prescribes.
 * It also checks a webhook's URL and secret.
 *
 * Threads: A link belongs to one thread. Any thread may call the functions that take no link. */
#pragma once

#include <stdatomic.h>

#include "src/apps/message/page.h"

/* These two fail with ERR_INVALID_ARGUMENT. The error message never repeats the URL or the
 * secret. */
MUST_USE bool webhook_check_url(const char *url, struct error *err);
/* A secret is "whsec_" and the key in base64, or else it is the key itself. */
MUST_USE bool webhook_read_secret(struct slice secret, struct arena *arena, struct slice *key,
                                  struct error *err);
struct slice webhook_random_secret(struct arena *arena);

/* An HTTP client that keeps its connection between posts. It is ready once `stop` is set and the
 * rest is zeroed. */
struct webhook_link {
    const atomic_bool *stop; /* Setting *stop ends a running post within a second. */
    void *curl;
};

void webhook_link_close(struct webhook_link *link);
/* Fails unless the answer has a status from 200 to 299. */
MUST_USE bool webhook_post(struct webhook_link *link, const struct channel *channel,
                           const struct message *message, struct error *err);
