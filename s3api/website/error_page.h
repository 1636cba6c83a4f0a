/* error_page.h renders an error as the HTML page that a website sends when it has no error
 * document of its own to send.
 *
 * Invariants: The page repeats only what the request said, and that always as text.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"

/* Sets the error's status, and names its code in a header. An error document gets these too. */
void error_page_mark(struct exchange *exchange, const struct error *err);
/* Sets the whole reply. `request` is NULL if the HTTP was malformed. */
void error_page_reply(struct exchange *exchange, const struct request *request,
                      const struct error *err);
