/* get_attributes.c holds the handler of GetObjectAttributes. */
#include "keys/records/labels.h"
#include "s3api/core/handlers.h"
#include "s3api/object/encryption_headers.h"
#include "s3api/xml/xml_write.h"

enum wanted {
    WANTS_ETAG = 1,
    WANTS_CHECKSUM = 2,
    WANTS_PARTS = 4,
    WANTS_CLASS = 8,
    WANTS_SIZE = 16,
};

static bool read_wanted(const struct request *request, unsigned *out, struct error *err) {
    static const char *const names[] = {"ETag", "Checksum", "ObjectParts", "StorageClass",
                                        "ObjectSize"};
    struct slice list = request_header(request, "x-amz-object-attributes");
    *out = 0;
    do {
        struct slice name = slice_trim(slice_split(&list, ','));
        size_t i = 0;
        while (i < G_N_ELEMENTS(names) && !slice_is_any_case(name, names[i]))
            i++;
        if (i == G_N_ELEMENTS(names))
            return error_explain(err, ERR_INVALID_ARGUMENT,
                                 "x-amz-object-attributes lists ETag, Checksum, ObjectParts, "
                                 "StorageClass or ObjectSize.");
        *out |= 1U << i;
    } while (list.ptr);
    return true;
}

static bool read_number(const struct request *request, const char *header, uint64_t *out,
                        struct error *err) {
    struct slice text = request_header(request, header);
    return !text.ptr || slice_to_number(text, 10, out) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "%s is not a number of 0 or more.", header);
}

static bool write_page_of_parts(struct request *request, size_t count, GString *out,
                                struct error *err) {
    uint64_t marker = 0;
    uint64_t limit = PAGE_ENTRIES_MAX;
    if (!read_number(request, "x-amz-part-number-marker", &marker, err) ||
        !read_number(request, "x-amz-max-parts", &limit, err))
        return false;
    limit = MIN(limit, PAGE_ENTRIES_MAX);
    uint64_t first = MIN(marker, count);
    uint64_t last = MIN(first + limit, count);
    xml_number(out, "PartNumberMarker", marker);
    xml_number(out, "NextPartNumberMarker", last);
    xml_number(out, "MaxParts", limit);
    xml_bool(out, "IsTruncated", last < count);
    for (uint64_t position = first + 1; position <= last; position++) {
        struct part_view part;
        if (!reader_find_part(request->reader, position, &part, err))
            return false;
        xml_open(out, "Part");
        xml_number(out, "PartNumber", position);
        xml_number(out, "Size", part.range.len);
        if (part.fingerprint.checksum.kind == request->head.manifest.fingerprint.checksum.kind)
            checksum_write_xml(out, &part.fingerprint);
        xml_close(out, "Part");
    }
    return true;
}

static bool write_parts(struct request *request, GString *out, struct error *err) {
    if (request->head.manifest.body != BODY_MULTIPART)
        return true;
    struct part_view first;
    if (!reader_find_part(request->reader, 1, &first, err))
        return false;
    xml_open(out, "ObjectParts");
    xml_number(out, "PartsCount", first.part_count);
    if (!write_page_of_parts(request, first.part_count, out, err))
        return false;
    xml_close(out, "ObjectParts");
    return true;
}

static void write_checksum(GString *out, const struct fingerprint *fingerprint) {
    /* In this reply alone, S3 leaves the number of parts off a composite checksum. */
    struct fingerprint bare = {.checksum = fingerprint->checksum};
    xml_open(out, "Checksum");
    checksum_write_xml(out, &bare);
    xml_text(out, "ChecksumType", checksum_type_name(fingerprint->checksum_parts));
    xml_close(out, "Checksum");
}

bool handle_get_object_attributes(struct request *request, struct error *err) {
    const struct manifest *manifest = &request->head.manifest;
    unsigned wanted;
    if (!read_wanted(request, &wanted, err) || !encryption_unlock_object(request, err))
        return false;
    request->reader = reader_new(&request->view, &request->head, &request->cipher);
    struct fingerprint fingerprint = reader_fingerprint(request->reader);
    reply_header(request->exchange, "Last-Modified", date_http(manifest->modified_ms).text);
    reply_version(request, "x-amz-version-id", request->bucket.record.versioning,
                  manifest->version);
    GString *out = reply_xml(request, "GetObjectAttributesResponse");
    struct etag etag = etag_of(&fingerprint);
    if (wanted & WANTS_ETAG)
        xml_slice(out, "ETag", slice_at(etag.text + 1, strlen(etag.text) - 2));
    if (wanted & WANTS_CHECKSUM && fingerprint.checksum.kind)
        write_checksum(out, &fingerprint);
    if (wanted & WANTS_PARTS && !write_parts(request, out, err))
        return false;
    if (wanted & WANTS_CLASS)
        xml_slice(out, "StorageClass", label_storage_class(&manifest->attributes));
    if (wanted & WANTS_SIZE)
        xml_number(out, "ObjectSize", manifest->size);
    xml_close(out, "GetObjectAttributesResponse");
    return true;
}
