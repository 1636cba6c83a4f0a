/* allocator.c makes GLib use malloc for everything. Before 2.76, GLib has its own allocator for
 * small structures, which is slower than malloc and hides them from the sanitizers. That allocator
 * can be turned off only before GLib's constructor has run, hence .preinit_array. */
#include <glib.h>

static void disable_slice_allocator(void) {
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    g_slice_set_config(G_SLICE_CONFIG_ALWAYS_MALLOC, TRUE);
    G_GNUC_END_IGNORE_DEPRECATIONS
}

__attribute__((section(".preinit_array"),
               used)) static void (*const before_constructors)(void) = disable_slice_allocator;
