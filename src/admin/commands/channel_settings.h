/* channel_settings.h reads a channel's settings from the body of an admin request, and writes them
 * into a reply. The commands in channels.c use it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/channel_record.h"
#include "src/admin/call.h"

struct channel_record channel_settings_default(void);
/* Changes the settings that the body names. Unless `is_new`, it refuses the settings that are fixed
 * once a channel exists. The caller handles the token. */
MUST_USE bool channel_settings_read(const struct admin_call *call, bool is_new,
                                    struct channel_record *record, struct error *err);
void channel_settings_describe(const struct channel_record *record, json_t *out);
