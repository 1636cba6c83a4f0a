#include "src/remote/remote.h"

#include "raft/membership/upgrade.h"
#include "raft/state/rows.h"
#include "src/object/audited.h"
#include "src/object/crypto/secret.h"
#include "src/object/serial.h"
#include "src/remote/remote_use.h"

enum {
    NAME_BYTES_MAX = 64
};

struct slice remote_key(struct arena *arena, struct slice name) {
    return key_of(arena, FAMILY_REMOTE, scope_name(arena, name));
}

bool remote_find(struct snapshot *snapshot, struct slice name, struct arena *arena,
                 struct remote *out, struct error *err) {
    struct row row;
    if (!row_get(snapshot, remote_key(arena, name), arena, &row, err))
        return false;
    if (!row.value.ptr)
        return error_code(err, ERR_NO_SUCH_REMOTE);
    out->name = arena_copy(arena, name);
    return remote_record_decode(row.value, &out->record, err);
}

bool remote_list(struct snapshot *snapshot, struct arena *arena, GArray *out, struct error *err) {
    g_autoptr(scan_t) scan = rows_scan(snapshot, arena, FAMILY_REMOTE, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct slice scope = arena_copy(arena, key_scope(FAMILY_REMOTE, key));
        struct remote remote = {.name = scope_parse(arena, scope).bucket};
        if (!remote_record_decode(arena_copy(arena, row.value), &remote.record, err))
            return false;
        g_array_append_val(out, remote);
    }
    return scan_status(scan, err);
}

static bool is_word(struct slice text, size_t bytes_max) {
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_isalnum(text.ptr[i]) && !(text.ptr[i] && strchr("-._", text.ptr[i])))
            return false;
    return text.len > 0 && text.len <= bytes_max;
}

bool remote_region_is_valid(struct slice region) {
    return is_word(region, REMOTE_REGION_BYTES_MAX);
}

static bool is_key(struct slice key) {
    for (size_t i = 0; i < key.len; i++)
        if (g_ascii_iscntrl(key.ptr[i]))
            return false;
    return key.len > 0 && key.len <= REMOTE_TEXT_BYTES_MAX;
}

static bool normalize_url(struct arena *arena, struct slice *url, struct error *err) {
    const char *text = arena_copy(arena, slice_trim(*url)).ptr;
    g_autoptr(GUri) parsed = g_uri_parse(text, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    const char *scheme = parsed ? g_uri_get_scheme(parsed) : "";
    if ((!g_str_equal(scheme, "http") && !g_str_equal(scheme, "https")) ||
        url->len > REMOTE_TEXT_BYTES_MAX || !slice_of(g_uri_get_host(parsed)).len)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A remote's URL is like https://HOST:PORT, of at most %d bytes.",
                             REMOTE_TEXT_BYTES_MAX);
    if (g_uri_get_userinfo(parsed) || strlen(g_uri_get_path(parsed)) > strlen("/") ||
        g_uri_get_query(parsed) || g_uri_get_fragment(parsed))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A remote's URL names only the server: no keys, bucket or path.");
    int port = g_uri_get_port(parsed);
    bool is_default = port == (g_str_equal(scheme, "http") ? 80 : 443);
    g_autofree char *host = g_ascii_strdown(g_uri_get_host(parsed), -1);
    g_autofree char *joined =
        g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, is_default ? -1 : port, "", NULL, NULL);
    *url = arena_copy(arena, slice_of(joined));
    return true;
}

static bool check_settings(const struct remote *remote, struct error *err) {
    const struct remote_record *record = &remote->record;
    if (!is_word(remote->name, NAME_BYTES_MAX))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A remote's name has 1 to %d letters, digits and the signs -._",
                             NAME_BYTES_MAX);
    if (!remote_region_is_valid(record->region))
        return error_explain(err, ERR_INVALID_ARGUMENT, "A region is a name like us-east-1.");
    if (!is_key(record->access_key) || !is_key(record->secret_key))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A remote's keys have 1 to %d bytes, and no control characters.",
                             REMOTE_TEXT_BYTES_MAX);
    struct slice pem = record->authority;
    return !pem.ptr ||
           (pem.len <= REMOTE_AUTHORITY_BYTES_MAX &&
            g_strstr_len(pem.ptr, (gssize)pem.len, "-----BEGIN CERTIFICATE-----") &&
            !g_strstr_len(pem.ptr, (gssize)pem.len, "PRIVATE KEY-----")) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "An authority is up to %d KiB of certificates in PEM, and no private key.",
                         (int)(REMOTE_AUTHORITY_BYTES_MAX / KIB));
}

/* Taking a serial makes two additions conflict, so the count holds at the commit. */
static bool begin_remote(struct decision *decision, struct remote_record *record,
                         struct error *err) {
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(struct remote));
    return serial_take(decision, &record->serial, err) &&
           remote_list(decision->snapshot, decision->arena, others, err) &&
           (others->len < REMOTES_MAX ||
            error_explain(err, ERR_TOO_MANY_USERS, "A store has at most %d remotes.", REMOTES_MAX));
}

struct addition {
    struct vault *vault;
    struct remote *remote;
};

static bool decide_add(struct decision *decision, void *context, struct error *err) {
    const struct addition *addition = context;
    struct remote *remote = addition->remote;
    struct slice key = remote_key(decision->arena, remote->name);
    struct row row;
    struct remote_record old = {.created_ms = remote->record.created_ms, .url = remote->record.url};
    if (!decision_read(decision, key, &row, err) ||
        (row.value.ptr ? !remote_record_decode(row.value, &old, err)
                       : !begin_remote(decision, &old, err)))
        return false;
    if (!slice_equal(old.url, remote->record.url))
        return error_explain(err, ERR_REMOTE_CONFLICT,
                             "A remote of this name has another URL. Remove it first.");
    remote->record.serial = old.serial;
    remote->record.created_ms = old.created_ms;
    struct remote_record stored = remote->record;
    if (!secret_seal(addition->vault, decision, stored.secret_key, &stored.secret_key, err))
        return false;
    txn_set(decision->txn, key, remote_record_encode(decision->arena, &stored));
    return true;
}

bool remote_add(const struct objects *objects, struct arena *arena, struct remote *remote,
                struct error *err) {
    remote->record.created_ms = objects_date_ms(objects);
    return check_settings(remote, err) && normalize_url(arena, &remote->record.url, err) &&
           upgrade_require(objects->cluster, FORMAT_2, "A remote", err) &&
           audited_transact(objects, decide_add, &(struct addition){objects->vault, remote}, err);
}

/* Putting rules writes the remote's row, so the removal's check of that row covers this search. */
static bool require_unused(struct decision *decision, struct slice value, struct error *err) {
    struct remote_record record;
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(struct remote_use));
    if (!remote_record_decode(value, &record, err) ||
        !remote_list_uses(decision->snapshot, decision->arena, uses, err))
        return false;
    for (size_t i = 0; i < uses->len; i++) {
        const struct remote_use *use = &g_array_index(uses, struct remote_use, i);
        if (use->state.remote_serial == record.serial)
            return error_explain(
                err, ERR_REMOTE_CONFLICT,
                "The bucket %.*s replicates to this remote. Delete its rules first.",
                SLICE_ARGS(use->bucket));
    }
    return true;
}

static bool decide_remove(struct decision *decision, void *context, struct error *err) {
    struct slice key = remote_key(decision->arena, *(const struct slice *)context);
    struct row row;
    if (!decision_read(decision, key, &row, err))
        return false;
    if (!row.value.ptr)
        return error_code(err, ERR_NO_SUCH_REMOTE);
    txn_delete(decision->txn, key);
    return require_unused(decision, row.value, err);
}

bool remote_remove(const struct objects *objects, struct slice name, struct error *err) {
    return audited_transact(objects, decide_remove, &name, err);
}
