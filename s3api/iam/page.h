/* page.h cuts IAM's listings into pages, by Marker and MaxItems. Names are listed in their order
 * without regard to case, as at AWS, and a marker is the last name of a page.
 *
 * Threads: Only the thread that is serving a call may pass it to these functions. */
#pragma once

#include "s3api/iam/call.h"

struct page {
    GArray *names;       /* Slices. It lives as long as the call's arena. */
    struct slice marker; /* Absent on the last page. */
};

/* Sets *out to whether the name is listed. */
typedef bool page_filter(struct call *call, struct slice name, const void *context, bool *out,
                         struct error *err);

/* Returns an array of slices that lives as long as the call's arena, with the name list's names. */
GArray *page_names(struct call *call, struct slice name_list);
/* Sorts the names, and picks the page that the call asks for. `filter` may be NULL. */
MUST_USE bool page_pick(struct call *call, GArray *names, page_filter *filter, const void *context,
                        struct page *out, struct error *err);
/* Writes IsTruncated and Marker. */
void page_write_end(struct call *call, const struct page *page);

/* Writes the element `list` with a member for each name of the page, and then the page's end. */
typedef bool member_writer(struct call *call, struct slice name, const void *context,
                           struct error *err);
MUST_USE bool page_write(struct call *call, const char *list, const struct page *page,
                         member_writer *write, const void *context, struct error *err);

/* Whether the path, which is empty for "/", starts with the call's PathPrefix. */
bool page_has_path(const struct call *call, struct slice path);
