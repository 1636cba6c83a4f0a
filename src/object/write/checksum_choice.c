#include "src/object/write/checksum_choice.h"

#include "raft/membership/upgrade.h"

bool checksum_require_storable(const struct objects *objects, enum checksum_kind kind,
                               struct error *err) {
    bool is_of_format_1 =
        !kind || checksum_is_crc(kind) || kind == CHECKSUM_SHA1 || kind == CHECKSUM_SHA256;
    return is_of_format_1 ||
           upgrade_require(objects->cluster, FORMAT_2, "This checksum algorithm", err);
}

enum checksum_kind checksum_default_for_object(const struct cipher *cipher) {
    struct encryption encryption = cipher_encryption(cipher);
    return !cipher->kind || encryption_masks_digests(&encryption) ? CHECKSUM_DEFAULT
                                                                  : CHECKSUM_NONE;
}

enum checksum_kind checksum_fallback_for_part(const struct objects *objects,
                                              const struct upload *upload,
                                              const struct cipher *cipher, enum checksum_kind own) {
    if (upload->record.checksum_kind || own == CHECKSUM_DEFAULT ||
        cluster_format(objects->cluster) < FORMAT_2)
        return CHECKSUM_NONE;
    return checksum_default_for_object(cipher);
}
