/* labels.h: an object's storage class and redirect location, which change nothing that Talus does.
 * Invariants: They are pairs among the attributes' headers, from format 2 on. STANDARD is not
 *             stored. Unlike the other headers, they do not pass to a copy. */
#pragma once

#include "keys/records/attributes.h"

#define LABEL_STORAGE_CLASS "x-amz-storage-class"
#define LABEL_REDIRECT "x-amz-website-redirect-location"
#define STANDARD_CLASS "STANDARD"

struct slice label_storage_class(const struct attributes *attributes);
/* Absent if there is none. */
struct slice label_redirect(const struct attributes *attributes);
/* The headers with the labels of `other`, another list of headers, in place of their own. */
struct slice labels_replace(struct arena *arena, struct slice headers, struct slice other);
