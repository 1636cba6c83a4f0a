/* website.c holds the handlers of a bucket's website configuration. s3api/website/ serves the
 * sites. */
#include "s3api/bucket/website_xml.h"
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"

bool handle_get_website(struct request *request, struct error *err) {
    struct website site;
    if (!website_read(request->view.snapshot, &request->bucket, request->arena, &site, err))
        return false;
    GString *out = reply_xml(request, "WebsiteConfiguration");
    website_xml_write(out, &site);
    xml_close(out, "WebsiteConfiguration");
    return true;
}

bool handle_put_website(struct request *request, struct error *err) {
    struct website site;
    return website_xml_parse(slice_of_string(request->document), request->arena, &site, err) &&
           website_put(request->objects, &request->bucket, &site, err) &&
           reply_status(request, 200);
}

bool handle_delete_website(struct request *request, struct error *err) {
    return bucket_put_document(request->objects, &request->bucket, DOCUMENT_WEBSITE, NO_SLICE,
                               err) &&
           reply_status(request, 204);
}
