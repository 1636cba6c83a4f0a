#include "src/import/job/findings.h"

void findings_init(struct findings *findings) {
    *findings = (struct findings){0};
    g_mutex_init(&findings->lock);
    for (size_t kind = 0; kind < NOTE_KINDS; kind++)
        findings->notes[kind] = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

void findings_release(struct findings *findings) {
    for (size_t kind = 0; kind < NOTE_KINDS; kind++)
        g_ptr_array_unref(findings->notes[kind]);
    g_mutex_clear(&findings->lock);
}

void tally_add(struct import_tally *sum, const struct import_tally *more) {
    sum->versions += more->versions;
    sum->bytes += more->bytes;
    sum->gone += more->gone;
    for (size_t kind = 0; kind < NOTE_KINDS; kind++)
        sum->notes[kind] += more->notes[kind];
}

void findings_count(struct findings *findings, struct import_tally tally) {
    g_mutex_lock(&findings->lock);
    tally_add(&findings->tally, &tally);
    g_mutex_unlock(&findings->lock);
}

void findings_note(struct findings *findings, enum note_kind kind, struct import_note note,
                   const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    AUTO_ARENA arena = {0};
    note.reason = slice_of(reason);
    struct slice value = import_note_encode(&arena, &note);
    g_mutex_lock(&findings->lock);
    g_ptr_array_add(findings->notes[kind], g_bytes_new(value.ptr, value.len));
    findings->tally.notes[kind]++;
    g_mutex_unlock(&findings->lock);
}

void findings_move(struct findings *to, struct findings *from) {
    g_mutex_lock(&to->lock);
    tally_add(&to->tally, &from->tally);
    from->tally = (struct import_tally){0};
    for (size_t kind = 0; kind < NOTE_KINDS; kind++)
        g_ptr_array_extend_and_steal(to->notes[kind], g_steal_pointer(&from->notes[kind]));
    g_mutex_unlock(&to->lock);
    for (size_t kind = 0; kind < NOTE_KINDS; kind++)
        from->notes[kind] = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (atomic_exchange(&from->has_failures, false))
        to->has_failures = true;
}
