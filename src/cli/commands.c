#include "src/cli/commands.h"

#include <stdio.h>

#include "src/base/progress_bar.h"
#include "src/cli/printing.h"

int command_fail(const struct error *err, bool as_json, int status) {
    g_autofree char *message = g_utf8_make_valid(err->cause, -1);
    g_autofree char *line = print_text(slice_of(message));
    progress_bar_clear();
    fprintf(stderr, "talus: %s\n", line);
    json_auto_t *report = json_pack("{ss ss}", "code", error_name(err), "message", message);
    if (as_json)
        print_report(report, true);
    return status;
}
