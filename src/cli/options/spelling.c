#include "src/cli/options/spelling.h"

enum {
    LETTERS_MAX = 64 /* Later letters are not compared. */
};

/* Returns the Levenshtein distance: the number of letters to add, drop or change. */
static size_t edit_distance(struct slice a, struct slice b) {
    size_t row[LETTERS_MAX + 1];
    for (size_t j = 0; j <= b.len; j++)
        row[j] = j;
    for (size_t i = 0; i < a.len; i++) {
        size_t diagonal = row[0];
        row[0] = i + 1;
        for (size_t j = 0; j < b.len; j++) {
            size_t changed = diagonal + (g_ascii_tolower(a.ptr[i]) != b.ptr[j]);
            diagonal = row[j + 1];
            row[j + 1] = MIN(changed, 1 + MIN(row[j], row[j + 1]));
        }
    }
    return row[b.len];
}

void suggestion_offer(struct suggestion *suggestion, const char *word) {
    struct slice typed = slice_head(suggestion->typed, LETTERS_MAX);
    size_t distance = 2 * edit_distance(typed, slice_head(slice_of(word), LETTERS_MAX));
    /* A part of a name, such as "grace", counts as near. People shorten a name more often than they
     * mistype that many letters. */
    if (typed.len >= 3 && memmem(word, strlen(word), typed.ptr, typed.len))
        distance = MIN(distance, 3);
    if (suggestion->nearest && distance >= suggestion->distance)
        return;
    suggestion->nearest = word;
    suggestion->distance = distance;
}
