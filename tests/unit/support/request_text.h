/* request_text.h: a parsed request, from the text that a manual would show. */
#pragma once

#include "src/http/request.h"

/* `headers` has "name:value" on each line. */
void request_from_text(struct http_request *request, const char *method, const char *target,
                       const char *headers);
