/* admin_values.h turns the value of a flag of `talus admin` into a field of the request's body. The
 * table of flags in admin_request.c names one of these functions for each field.
 *
 * Threads: Only the main thread calls these functions. */
#pragma once

#include <jansson.h>

#include "src/cli/options/options.h"

struct admin_value {
    struct options *options;
    enum option_id option;
    json_t *body;
    const char *field;
};

typedef bool admin_value_fn(const struct admin_value *value, struct error *err);

admin_value_fn admin_value_text;
/* If the value is -, this reads the first line of standard input instead. */
admin_value_fn admin_value_secret;
/* Expands C's escapes, since a line break is hard to type in a shell. */
admin_value_fn admin_value_escaped;
/* The value names a file of text. */
admin_value_fn admin_value_file;
admin_value_fn admin_value_switch;
/* Sets the field to false. Fails if the opposite switch, which is read earlier, has set it
 * already. */
admin_value_fn admin_value_switch_off;
admin_value_fn admin_value_count;
admin_value_fn admin_value_rate;
admin_value_fn admin_value_size;
/* Accepts s3:// in front, as aws-cli writes it. */
admin_value_fn admin_value_bucket;
/* Gives Unix milliseconds for a date, a time in ISO 8601, or an age. */
admin_value_fn admin_value_time;
/* These two give 0 for "none". */
admin_value_fn admin_value_age_limit;
admin_value_fn admin_value_size_limit;

MUST_USE bool admin_set_text(json_t *body, const char *field, struct slice text, struct error *err);
/* Sets the field to the text of a file. */
MUST_USE bool admin_set_file(json_t *body, const char *field, const char *path, struct error *err);
