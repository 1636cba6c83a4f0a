#include "src/chunk/sha_set.h"

static int compare(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    return sha256_compare(a, b);
}

void sha_set_add(struct sha_set *set, const struct sha256 *sha) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    if (!set->tree)
        set->tree = g_tree_new_full(compare, NULL, g_free, NULL);
    if (set->count < SHA_SET_MAX)
        g_tree_insert(set->tree, g_memdup2(sha, sizeof *sha), NULL);
    set->count = (size_t)g_tree_nnodes(set->tree);
}

void sha_set_remove(struct sha_set *set, const struct sha256 *sha) {
    if (set->count == 0)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    if (set->tree && g_tree_remove(set->tree, sha))
        set->count--;
}

bool sha_set_has(struct sha_set *set, const struct sha256 *sha) {
    if (set->count == 0)
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    return set->tree && g_tree_lookup_node(set->tree, sha);
}

void sha_set_clear(struct sha_set *set) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    g_clear_pointer(&set->tree, g_tree_unref);
    set->count = 0;
}
