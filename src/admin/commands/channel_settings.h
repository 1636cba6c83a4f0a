/* channel_settings.h: a channel's settings as the fields of an admin request, and of its answer. */
#pragma once

#include "keys/records/channel_record.h"
#include "src/admin/call.h"

struct channel_record channel_settings_default(void);
/* Changes those that the body names. With `is_new` false, it refuses those that are fixed once a
 * channel exists. The token is left to the caller. */
MUST_USE bool channel_settings_read(const struct admin_call *call, bool is_new,
                                    struct channel_record *record, struct error *err);
void channel_settings_describe(const struct channel_record *record, json_t *out);
