/* Before 2.76 GLib has an allocator of its own for small structures. It is slower than malloc, and
 * hides them from the sanitizers. It can be turned off only before GLib's constructor has run. */
#include <glib.h>

static void leave_slices_to_malloc(void) {
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    g_slice_set_config(G_SLICE_CONFIG_ALWAYS_MALLOC, TRUE);
    G_GNUC_END_IGNORE_DEPRECATIONS
}

__attribute__((section(".preinit_array"),
               used)) static void (*const before_constructors)(void) = leave_slices_to_malloc;
