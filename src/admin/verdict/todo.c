#include "src/admin/verdict/todo.h"

#include <stdarg.h>

#include "src/admin/reports/fields.h"
#include "src/base/wording.h"

static bool is_bad(const json_t *item) {
    return !g_strcmp0(json_string_value(json_object_get(item, "tone")), tone_names[TONE_BAD]);
}

void todo_add(json_t *todo, enum tone tone, const char *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A command with a path that is not UTF-8 would name another path once it is made valid. */
    json_t *line = command ? json_sprintf("talus admin %s", command) : NULL;
    size_t place = json_array_size(todo);
    while (tone == TONE_BAD && place && !is_bad(json_array_get(todo, place - 1)))
        place--;
    json_array_insert_new(todo, place,
                          json_pack("{ss so so?}", "tone", tone_names[tone], "text",
                                    json_path(text), "command", line));
}

enum tone todo_worst_tone(const json_t *todo) {
    if (!json_array_size(todo))
        return TONE_GOOD;
    return is_bad(json_array_get(todo, 0)) ? TONE_BAD : TONE_WARN;
}

char *todo_command(const char *words, const char *argument) {
    g_autofree char *word = shell_word(argument);
    return g_strjoin(" ", words, word, NULL);
}
