#include "src/cli/options/peer_options.h"

#include "src/base/clock.h"
#include "src/base/io/listener.h"

enum {
    SECRET_MIN = 16,
    COPIES_MIN = 2,
};

static bool check_address(const struct options *options, enum option_id id, const char *address,
                          bool *is_wildcard, int *port, struct error *err) {
    g_autofree char *host = NULL;
    if (!address_split(address, &host, port, err))
        return error_wrap(err, "%s", options->origins[id]);
    *is_wildcard = host[strspn(host, "0.:")] == '\0';
    return true;
}

static bool check_dialable(const struct options *options, enum option_id id, const char *address,
                           struct error *err) {
    bool is_wildcard;
    int port;
    if (!check_address(options, id, address, &is_wildcard, &port, err))
        return false;
    return (!is_wildcard && port != 0) ||
           error_set(err, ERR_INVALID_ARGUMENT, "%s: no node can be reached at '%s'",
                     options->origins[id], address);
}

static bool read_addresses(const struct options *options, struct peer_settings *out,
                           struct error *err) {
    bool is_wildcard;
    int port;
    if (!check_address(options, OPTION_PEER_LISTEN, out->listen, &is_wildcard, &port, err))
        return false;
    out->advertise = option_text(options, OPTION_PEER_ADVERTISE);
    if (out->advertise)
        return check_dialable(options, OPTION_PEER_ADVERTISE, out->advertise, err);
    out->advertise = port ? out->listen : NULL;
    return !is_wildcard ||
           error_set(err, ERR_INVALID_ARGUMENT,
                     "other nodes cannot dial '%s': add --peer-advertise HOST:PORT", out->listen);
}

/* A node skips its own address in --join, so that every node may be given the same list. */
static bool is_own(const struct peer_settings *settings, const char *address) {
    return slice_is_any_case(slice_of(settings->advertise), address);
}

static bool read_hosts(struct options *options, struct peer_settings *out, struct error *err) {
    const char *list = option_text(options, OPTION_JOIN);
    g_auto(GStrv) addresses = g_strsplit_set(list ? list : "", ", \t", -1);
    for (char **address = addresses; *address; address++) {
        if (!**address)
            continue;
        out->wants_to_join = true;
        if (!check_dialable(options, OPTION_JOIN, *address, err))
            return false;
        if (out->host_count == MEMBERS_MAX)
            return error_set(err, ERR_INVALID_ARGUMENT, "%s: at most %d addresses",
                             options->origins[OPTION_JOIN], MEMBERS_MAX);
        if (!is_own(out, *address))
            out->hosts[out->host_count++] = arena_printf(&options->arena, "%s", *address);
    }
    return true;
}

static bool read_founder(const struct options *options, struct peer_settings *out,
                         struct error *err) {
    const char *founder = option_text(options, OPTION_FOUNDER);
    if (!founder)
        return true;
    out->is_founder = is_own(out, founder);
    bool is_listed = out->is_founder && out->wants_to_join;
    for (size_t i = 0; i < out->host_count; i++)
        is_listed |= slice_is_any_case(slice_of(out->hosts[i]), founder);
    return is_listed ||
           error_set(err, ERR_INVALID_ARGUMENT, "%s: '%s' is not among the addresses of --join",
                     options->origins[OPTION_FOUNDER], founder);
}

static bool read_secret(const struct options *options, struct peer_settings *out,
                        struct error *err) {
    out->secret = option_text(options, OPTION_CLUSTER_SECRET);
    out->old_secret = option_text(options, OPTION_OLD_CLUSTER_SECRET);
    if (out->old_secret && strlen(out->old_secret) < SECRET_MIN)
        return error_set(err, ERR_INVALID_ARGUMENT, "%s has fewer than %d bytes",
                         options->origins[OPTION_OLD_CLUSTER_SECRET], SECRET_MIN);
    return (out->secret && strlen(out->secret) >= SECRET_MIN) ||
           error_set(err, ERR_INVALID_ARGUMENT,
                     "--peer-listen needs TALUS_CLUSTER_SECRET, of at least %d bytes and the same "
                     "on every node: 'openssl rand -hex 32' makes one",
                     SECRET_MIN);
}

static bool refuse_without_listener(const struct options *options, enum option_id id,
                                    struct error *err) {
    return !option_text(options, id) ||
           error_set(err, ERR_INVALID_ARGUMENT, "%s needs --peer-listen", options->origins[id]);
}

static bool read_amounts(const struct options *options, struct peer_settings *out,
                         struct error *err) {
    return (!option_text(options, OPTION_COPIES) ||
            option_number(options, OPTION_COPIES, COPIES_MIN, COPIES_MAX, &out->copies, err)) &&
           (!option_text(options, OPTION_CAPACITY) ||
            option_size(options, OPTION_CAPACITY, GIB, &out->capacity_bytes, err)) &&
           option_size(options, OPTION_LOG_RETENTION, 0, &out->retention_bytes, err) &&
           option_size(options, OPTION_REPAIR_RATE, MIB, &out->repair.bytes_per_second, err) &&
           option_duration(options, OPTION_REPAIR_INTERVAL, SECOND_MS, &out->repair.interval_ms,
                           err);
}

bool peer_options_read(struct options *options, struct peer_settings *out, struct error *err) {
    *out = (struct peer_settings){.listen = option_text(options, OPTION_PEER_LISTEN)};
    if (!read_amounts(options, out, err))
        return false;
    if (!out->listen)
        return refuse_without_listener(options, OPTION_JOIN, err) &&
               refuse_without_listener(options, OPTION_FOUNDER, err) &&
               refuse_without_listener(options, OPTION_PEER_ADVERTISE, err);
    return read_addresses(options, out, err) && read_hosts(options, out, err) &&
           read_founder(options, out, err) && read_secret(options, out, err);
}
