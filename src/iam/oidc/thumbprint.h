/* thumbprint.h lets a TLS client trust a certificate by its SHA-1 thumbprint, as AWS does for a
 * provider whose authority the system does not know.
 *
 * Invariants: It is not enough that the server sends the certificate, which is public. The server's
 * own must be that one, or verify up to it, with every date and constraint. libcurl checks the host
 * name afterwards, either way.
 *
 * Threads: This function keeps no state, so any thread may call it. */
#pragma once

#include <curl/curl.h>

#include "src/base/slice.h"

/* The system's authorities stay trusted. The name list must outlive the handle's transfers. */
void thumbprints_trust(CURL *curl, const struct slice *thumbprints);
