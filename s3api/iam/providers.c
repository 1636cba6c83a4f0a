/* providers.c holds the handlers on OpenID providers. None of them contacts the provider. */
#include "src/iam/entities/providers.h"
#include "keys/schema/name_list.h"
#include "s3api/iam/describe.h"
#include "s3api/iam/handlers.h"
#include "s3api/iam/tags.h"
#include "s3api/xml/xml_write.h"
#include "src/base/text.h"
#include "src/iam/oidc/web_token.h"

enum {
    CLIENT_IDS_MAX = 100,
    CLIENT_ID_BYTES_MAX = 255,
    THUMBPRINTS_MAX = 5,
};

static bool add_client_id(struct call *call, struct provider_record *provider, struct slice id,
                          struct error *err) {
    if (!id.len || id.len > CLIENT_ID_BYTES_MAX)
        return error_explain(err, ERR_VALIDATION, "A client id has 1 to %d bytes.",
                             CLIENT_ID_BYTES_MAX);
    provider->client_ids = name_list_set(call->arena, provider->client_ids, id, true);
    return name_list_count(provider->client_ids) <= CLIENT_IDS_MAX ||
           error_explain(err, ERR_TOO_MANY_USERS, "A provider has at most %d client ids.",
                         CLIENT_IDS_MAX);
}

static bool read_client_ids(struct call *call, struct provider_record *provider,
                            struct error *err) {
    unsigned count;
    if (!parameter_count(&call->parameters, "ClientIDList", NULL, CLIENT_IDS_MAX, &count, err))
        return false;
    for (unsigned i = 1; i <= count; i++)
        if (!add_client_id(call, provider,
                           parameter_member(&call->parameters, "ClientIDList", i, NULL), err))
            return false;
    return true;
}

static bool read_thumbprints(struct call *call, struct provider_record *provider,
                             struct error *err) {
    unsigned count;
    if (!parameter_count(&call->parameters, "ThumbprintList", NULL, THUMBPRINTS_MAX, &count, err))
        return false;
    provider->thumbprints = NO_SLICE;
    for (unsigned i = 1; i <= count; i++) {
        struct slice digits = parameter_member(&call->parameters, "ThumbprintList", i, NULL);
        uint8_t bytes[THUMBPRINT_DIGITS / 2];
        if (!hex_decode(digits, bytes, sizeof bytes))
            return error_explain(err, ERR_VALIDATION,
                                 "A thumbprint is the %d hex digits of a certificate's SHA-1.",
                                 THUMBPRINT_DIGITS);
        provider->thumbprints = arena_join(call->arena, provider->thumbprints, digits);
    }
    return true;
}

bool iam_create_provider(struct call *call, struct error *err) {
    struct entity entity = {ENTITY_PROVIDER, .provider = {0}};
    struct provider_record *provider = &entity.provider;
    if (!parameter_require(&call->parameters, "Url", &provider->url, err) ||
        !issuer_check_url(provider->url, err) || !read_client_ids(call, provider, err) ||
        !read_thumbprints(call, provider, err))
        return false;
    entity.name = provider_stored_name(call->arena, call->account.id, provider->url);
    if (!slice_equal(account_of_name(entity.name), call->account.id))
        return error_explain(err, ERR_VALIDATION, "This host is reserved.");
    if (!iam_tags_authorize_creation(call, &entity, err) ||
        !directory_enrol(call->decision, call->request->objects, call->account, &entity, err))
        return false;
    xml_slice(call->out, "OpenIDConnectProviderArn", entity_own_arn(call->arena, &entity));
    describe_tags(call->out, provider->profile.tags);
    return entity_write(call->decision, &entity, err);
}

bool iam_get_provider(struct call *call, struct error *err) {
    struct entity entity;
    if (!call_open(call, &entity, err))
        return false;
    struct provider_record provider = entity.provider;
    /* AWS leaves out the scheme, which there is always this one. */
    slice_take_prefix(&provider.url, "https://");
    xml_slice(call->out, "Url", provider.url);
    xml_date(call->out, "CreateDate", provider.created_ms);
    xml_open(call->out, "ClientIDList");
    for (struct slice id; name_list_next(&provider.client_ids, &id);)
        xml_slice(call->out, "member", id);
    xml_close(call->out, "ClientIDList");
    xml_open(call->out, "ThumbprintList");
    for (struct slice rest = provider.thumbprints; rest.len;
         rest = slice_skip(rest, THUMBPRINT_DIGITS))
        xml_slice(call->out, "member", slice_head(rest, THUMBPRINT_DIGITS));
    xml_close(call->out, "ThumbprintList");
    describe_tags(call->out, provider.profile.tags);
    return true;
}

bool iam_list_providers(struct call *call, struct error *err) {
    GArray *names;
    if (!call_authorize(call, NULL, SLICE("*"), NULL, err) ||
        !entity_list(call->decision->snapshot, ENTITY_PROVIDER, call->account.id, call->arena,
                     &names, err))
        return false;
    xml_open(call->out, "OpenIDConnectProviderList");
    for (size_t i = 0; i < names->len; i++) {
        struct slice name = g_array_index(names, struct slice, i);
        xml_open(call->out, "member");
        xml_slice(call->out, "Arn", entity_arn(call->arena, ENTITY_PROVIDER, name, NO_SLICE));
        xml_close(call->out, "member");
    }
    xml_close(call->out, "OpenIDConnectProviderList");
    return true;
}

bool iam_add_client_id(struct call *call, struct error *err) {
    struct entity entity;
    return call_open(call, &entity, err) &&
           add_client_id(call, &entity.provider, parameter(&call->parameters, "ClientID"), err) &&
           entity_write(call->decision, &entity, err);
}

bool iam_remove_client_id(struct call *call, struct error *err) {
    struct entity entity;
    struct slice id;
    if (!parameter_require(&call->parameters, "ClientID", &id, err) ||
        !call_open(call, &entity, err))
        return false;
    entity.provider.client_ids = name_list_set(call->arena, entity.provider.client_ids, id, false);
    return entity_write(call->decision, &entity, err);
}

bool iam_update_thumbprints(struct call *call, struct error *err) {
    struct entity entity;
    return call_open(call, &entity, err) && read_thumbprints(call, &entity.provider, err) &&
           entity_write(call->decision, &entity, err);
}
