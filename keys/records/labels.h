/* labels.h reads and replaces an object's labels: its storage class and its redirect location.
 * Talus stores and returns them. Only a website acts on one, by following the redirect.
 *
 * Invariants: Labels are stored among the headers of struct attributes, from format level 2 on. The
 * class STANDARD is not stored. Unlike the other headers, labels are not inherited by a copy.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/attributes.h"

#define LABEL_STORAGE_CLASS "x-amz-storage-class"
#define LABEL_REDIRECT "x-amz-website-redirect-location"
#define STANDARD_CLASS "STANDARD"

struct slice label_storage_class(const struct attributes *attributes);
/* Absent if there is none. */
struct slice label_redirect(const struct attributes *attributes);
/* Returns `headers` with its labels replaced by those in `other`, another list of headers. */
struct slice labels_replace(struct arena *arena, struct slice headers, struct slice other);
