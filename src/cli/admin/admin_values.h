/* admin_values.h: turns the value of a flag of `talus admin` into a field of the request's body. */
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
/* For -, the first line of standard input. */
admin_value_fn admin_value_secret;
/* With C's escapes, since a shell makes a line break hard to type. */
admin_value_fn admin_value_escaped;
admin_value_fn admin_value_switch;
/* Makes false the field that an earlier switch would make true, and refuses both at once. */
admin_value_fn admin_value_switch_off;
admin_value_fn admin_value_count;
admin_value_fn admin_value_rate;
/* These two give 0 for "none". */
admin_value_fn admin_value_age_limit;
admin_value_fn admin_value_size_limit;

MUST_USE bool admin_set_text(json_t *body, const char *field, struct slice text, struct error *err);
