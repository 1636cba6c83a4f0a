#include "src/cli/options/root_keys.h"

#include "src/base/text.h"
#include "src/iam/users/user_names.h"
#include "src/node/folder/root_keys_file.h"
#include "src/object/crypto/cipher.h"

static bool are_given(const struct options *options) {
    return option_text(options, OPTION_ROOT_ACCESS_KEY) ||
           option_text(options, OPTION_ROOT_SECRET_KEY);
}

bool root_keys_make_if_absent(struct options *options, struct credentials *out) {
    g_autofree char *path = root_keys_file_path(option_text(options, OPTION_DATA));
    if (are_given(options) || g_file_test(path, G_FILE_TEST_EXISTS))
        return false;
    *out = (struct credentials){user_random_access_key(&options->arena).ptr,
                                user_random_secret(&options->arena).ptr};
    return true;
}

static bool load_from_folder(struct options *options, struct error *err) {
    const char *folder = option_text(options, OPTION_DATA);
    if (!folder)
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "set TALUS_ROOT_ACCESS_KEY and TALUS_ROOT_SECRET_KEY, or give the node's "
                         "--data or --config");
    g_autofree char *path = root_keys_file_path(folder);
    return options_load_file(options, path, err);
}

static bool check(const struct credentials *keys, struct error *err) {
    if (!keys->access_key || !keys->secret_key)
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "set both TALUS_ROOT_ACCESS_KEY and TALUS_ROOT_SECRET_KEY, or neither");
    if (!user_check_access_key(slice_of(keys->access_key), err))
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "the root access key must be %d to %d letters, digits or any of - _ . @",
                         ACCESS_KEY_MIN, ACCESS_KEY_MAX);
    size_t len = strlen(keys->secret_key);
    if (len < SECRET_KEY_MIN || len > SECRET_KEY_MAX)
        return error_set(err, ERR_INVALID_ARGUMENT, "the root secret key must be %d to %d bytes",
                         SECRET_KEY_MIN, SECRET_KEY_MAX);
    return true;
}

bool root_keys_find(struct options *options, struct credentials *out, struct error *err) {
    if (!are_given(options) && !load_from_folder(options, err))
        return false;
    *out = (struct credentials){option_text(options, OPTION_ROOT_ACCESS_KEY),
                                option_text(options, OPTION_ROOT_SECRET_KEY)};
    return check(out, err);
}

static bool read_master_key(struct options *options, enum option_id id, struct slice *out,
                            struct error *err) {
    const char *text = option_text(options, id);
    if (!text)
        return true;
    void *key = arena_alloc(&options->arena, CIPHER_KEY_BYTES);
    *out = slice_at(key, CIPHER_KEY_BYTES);
    return hex_decode(slice_of(text), key, CIPHER_KEY_BYTES) ||
           error_set(err, ERR_INVALID_ARGUMENT,
                     "%s is not 64 hex digits: 'openssl rand -hex 32' makes them",
                     options->origins[id]);
}

bool root_keys_find_master(struct options *options, struct slice *key, struct slice *old_key,
                           struct error *err) {
    if (!read_master_key(options, OPTION_MASTER_KEY, key, err) ||
        !read_master_key(options, OPTION_OLD_MASTER_KEY, old_key, err))
        return false;
    return key->ptr || !old_key->ptr ||
           error_set(err, ERR_INVALID_ARGUMENT,
                     "TALUS_OLD_MASTER_KEY needs TALUS_MASTER_KEY, the key that replaces it");
}
