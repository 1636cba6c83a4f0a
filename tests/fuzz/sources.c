/* What an import reads from another server. */
#include "src/import/source/settings.h"
#include "src/import/version/ledger.h"
#include "tests/fuzz/fuzz.h"

/* Whatever is listed must have a row in the ledger that leads back to it. */
static void check_entry(const struct source_entry *entry, struct arena *arena) {
    struct version_id id;
    struct fingerprint etag;
    struct slice key;
    struct slice id_text;
    struct error err;
    ledger_version_id(entry->version_id, &id);
    struct version_text text = version_id_text(id);
    struct slice row = ledger_key(arena, scope_bucket(arena, SLICE("b"), 1), entry->key,
                                  entry->modified_ms, slice_of(text.text));
    bool is_parsed = ledger_key_parse(arena, row, &key, &id_text, &err);
    g_assert(entry->key.len && is_parsed && slice_equal(key, entry->key) &&
             slice_is(id_text, text.text));
    g_assert(!ledger_parse_etag(entry->etag, &etag) ||
             entry->etag.len >= 2 * (size_t)MD5_DIGEST_LENGTH);
}

FUZZ_TARGET(
    source_listing,
    SAMPLE(
        "<ListVersionsResult><EncodingType>url</EncodingType><IsTruncated>true</IsTruncated>"
        "<NextKeyMarker>a+b%2B</NextKeyMarker><NextVersionIdMarker>null</NextVersionIdMarker>"
        "<Version><Key>a+b%00</Key><VersionId>0123456789abcdef</VersionId><IsLatest>true</IsLatest>"
        "<LastModified>2020-01-02T03:04:05.678Z</LastModified><Size>1</Size>"
        "<ETag>\"0123456789abcdef0123456789abcdef-2\"</ETag><UserTags>a=1</UserTags><UserMetadata>"
        "<X-Amz-Object-Lock-Legal-Hold>ON</X-Amz-Object-Lock-Legal-Hold></UserMetadata></Version>"
        "<DeleteMarker><Key>c</Key><VersionId>7</VersionId>"
        "<LastModified>2020-01-02T03:04:05Z</LastModified></DeleteMarker></ListVersionsResult>"),
    SAMPLE("<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key> k</Key><Size>0</Size>"
           "<LastModified>2020-01-02T03:04:05Z</LastModified></Contents></ListBucketResult>")) {
    for (int is_versioned = 0; is_versioned < 2; is_versioned++) {
        struct source_page page;
        struct error err;
        if (!source_page_parse(input, is_versioned, arena, &page, &err)) {
            fuzz_check_error(&err);
            continue;
        }
        for (size_t i = 0; i < page.count; i++)
            check_entry(&page.entries[i], arena);
    }
}

/* What is kept of a policy must pass again without a loss. */
FUZZ_TARGET(
    source_settings,
    SAMPLE(
        "{\"Version\": \"2012-10-17\", \"Statement\": [{\"Effect\": \"Allow\", \"Principal\": "
        "\"*\", "
        "\"Action\": \"s3:GetObject\", \"Resource\": \"arn:aws:s3:::*\"}, {\"Effect\": \"Allow\", "
        "\"Principal\": {\"AWS\": \"ann\"}, \"Action\": \"s3:*\", \"Resource\": \"*\"}]}"),
    SAMPLE("<LifecycleConfiguration><Rule><Status>Enabled</Status><Prefix>p</Prefix><Transition/>"
           "<Expiration><Days>1</Days></Expiration></Rule><ExpiryUpdatedAt/></"
           "LifecycleConfiguration>")) {
    struct source_setting first = {0};
    struct source_setting second = {0};
    struct error err;
    setting_parse_fn *parse =
        slice_starts_with(input, SLICE("<")) ? source_parse_lifecycle : source_parse_policy;
    if (!parse(input, SLICE("b"), arena, &first, &err))
        fuzz_check_error(&err);
    else if (parse == source_parse_policy && first.document.len)
        g_assert(parse(first.document, SLICE("b"), arena, &second, &err) && !second.loss_count);
}
