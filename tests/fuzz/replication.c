/* Replication's rules, its rows, and what another Talus sends. */
#include "keys/records/change_record.h"
#include "keys/records/remote/replica_wire.h"
#include "keys/records/remote/replication_record.h"
#include "s3api/replication/rules_xml.h"
#include "src/base/text.h"
#include "tests/fuzz/fuzz.h"

static struct slice write_rules(const struct replication_rules *rules, struct arena *arena) {
    GString *xml = g_string_new("<ReplicationConfiguration>");
    replication_xml_write(xml, rules);
    g_string_append(xml, "</ReplicationConfiguration>");
    return arena_take(arena, xml);
}

/* Rules that are accepted must survive being stored, shown and put again. */
FUZZ_TARGET(replication_rules,
            SAMPLE("<ReplicationConfiguration><Role>arn:aws:iam:::role/r</Role><Rule><ID>a</ID>"
                   "<Status>Enabled</Status><Priority>2</Priority><Filter><And><Prefix>p</Prefix>"
                   "<Tag><Key>k</Key><Value>v</Value></Tag></And></Filter><DeleteMarkerReplication>"
                   "<Status>Disabled</Status></DeleteMarkerReplication><Destination><Bucket>"
                   "arn:aws:s3:::copy</Bucket><StorageClass>GLACIER</StorageClass></Destination>"
                   "</Rule></ReplicationConfiguration>"),
            SAMPLE("<ReplicationConfiguration><Role>arn:aws:iam:::role/r</Role><Rule><Prefix/>"
                   "<Status>Disabled</Status><Destination><Bucket>arn:aws:s3:::copy</Bucket>"
                   "</Destination></Rule></ReplicationConfiguration>")) {
    struct replication_rules rules;
    struct error err;
    if (!replication_xml_read(input, arena, &rules, &err)) {
        fuzz_check_error(&err);
        return;
    }
    struct slice shown = write_rules(&rules, arena);
    bool survives =
        replication_rules_decode(replication_rules_encode(arena, &rules), arena, &rules, &err) &&
        replication_xml_read(write_rules(&rules, arena), arena, &rules, &err);
    g_assert(survives && slice_equal(shown, write_rules(&rules, arena)));
}

static void read_wire(struct slice input, struct arena *arena) {
    struct error err;
    struct replica_version version;
    if (replica_version_parse(slice_of(base64_encode(arena, input)), arena, &version, &err))
        g_assert(version.id.sequence <= VERSION_SEQUENCE_MAX &&
                 g_str_is_ascii(version_id_text(version.id).text));
    struct wire_piece piece;
    if (wire_piece_decode(input, &piece, &err))
        g_assert(piece.size <= PIECE_BYTES_MAX && piece.base < REPLICA_BASES_MAX &&
                 (piece.kind != PIECE_PLAIN || piece.bytes.len == piece.size));
}

FUZZ_TARGET(replication_records,
            SAMPLE("\x01\x05\x02\x10"
                   "0123456789-bcdef\x05\x06"
                   "0123456789abcdef\x07"),
            SAMPLE("\0\0\0\x06\x03\xac\x02\x02\0k"),
            SAMPLE("\0\0\0\x23\0\x01"
                   "0123456789abcdef0123456789abcdefx"),
            SAMPLE("b\0\x01\0\0\0\0\0\0\0\x03\x02k\0\x01"
                   "0123456789abcdef"),
            SAMPLE("\x01\xac\x02\x04\x05\x01\x01r\0"),
            SAMPLE("\x01r\x07\x01\x01\x01"
                   "01234567\x01x\x01\x01i\x01\x02\x01\x01p\0\0\x01\0\0")) {
    struct error err;
    read_wire(input, arena);
    struct replication_name name;
    if (replication_key_parse(arena, key_of(arena, FAMILY_REPLICATION, input), &name, &err))
        g_assert(slice_starts_with(input, name.bucket_scope));
    struct task_record task;
    if (task_record_decode(input, &task, &err))
        g_assert(task_record_encode(arena, &task).len <= input.len);
    struct replication_state state;
    if (replication_state_decode(input, &state, &err))
        g_assert(replication_state_encode(arena, &state).len <= input.len);
    struct change_record change;
    if (change_record_decode(input, &change, &err))
        g_assert(change.fate <= VERSION_REMOVED);
    struct replication_rules rules;
    struct manifest replica = {.provenance = PROVENANCE_REPLICA, .receipts = input};
    if (replication_rules_decode(input, arena, &rules, &err))
        g_assert(!replication_is_owed_anywhere(&rules, SLICE("p"), &replica));
}
