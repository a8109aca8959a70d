/* What the calls that manage tables (admin.h) need of the HBase client. Every store and session
 * here is one that sk_hbase_open() made. */
#ifndef SK_STORE_HBASE_CLIENT_H
#define SK_STORE_HBASE_CLIENT_H

#include "store/cluster.h"

#include "common.pb-c.h"

/* ---- Time ------------------------------------------------------------------------------------ */

/* The steady_ms() at which a call that starts now runs out of time. */
uint64_t sk_hbase_deadline(const sk_store *store);

/* ---- Names ----------------------------------------------------------------------------------- */

typedef struct sk_table_name {
    const char *full;      /* "namespace:name", or "name" in the default namespace */
    const char *space;     /* never empty: the default namespace is "default" */
    const char *qualifier; /* the name within it */
} sk_table_name;

/* Puts a name without a namespace in the address's. One that HBase would refuse is
 * SIDEKEY_INVALID. */
sk_status sk_hbase_resolve(sk_table_name *name, sk_arena *arena, const sk_store *store,
                           const char *table, sk_error *err);

/* A protobuf `bytes` field that borrows a slice, and the reverse. */
static inline ProtobufCBinaryData sk_pb_bytes(sk_slice bytes)
{
    return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

static inline sk_slice sk_pb_slice(ProtobufCBinaryData bytes)
{
    return sk_slice_of(bytes.data, bytes.len);
}

/* Decodes a message into the arena. NULL if it is malformed or, with arena->failed, if memory ran
 * out. */
void *sk_pb_unpack(const ProtobufCMessageDescriptor *type, sk_slice bytes, sk_arena *arena);

/* ---- The master ------------------------------------------------------------------------------ */

enum { SK_MAX_EXCEPTION_NAME = 64 };

typedef struct sk_master_call {
    const char *method; /* of MasterService, such as "CreateTable" */
    const ProtobufCMessage *request;
    const ProtobufCMessageDescriptor *response_type;
    uint64_t deadline; /* by steady_ms(); 0 for sk_hbase_deadline() */
    bool in_passing;   /* try once, for at most a second, instead of waiting for a master */

    void *response; /* set on success; lives in the arena */
    /* Set if the master refused: the Java class without its package, as "TableExistsException".
     * Otherwise empty. */
    char exception[SK_MAX_EXCEPTION_NAME];
} sk_master_call;

/* Calls the active master and waits. While there is none, or it is starting, busy or silent, the
 * request is sent again, so one that changes anything needs a nonce; at the deadline that is
 * SIDEKEY_UNAVAILABLE. A refusal has the master's own message, and is SIDEKEY_NOT_FOUND for a
 * missing table or namespace, SIDEKEY_EXISTS for a name that is taken, and otherwise SIDEKEY_IO. */
sk_status sk_hbase_call_master(sk_master_call *call, sk_arena *arena, sk_session *session,
                               sk_error *err);

/* ---- Regions --------------------------------------------------------------------------------- */

/* Drops what is cached of a table's regions. Takes the full name. */
void sk_hbase_forget_table(sk_store *store, const char *full_name);

/* sk_cluster_ops.regions: read afresh from hbase:meta. */
sk_status sk_hbase_regions(const sk_key_range **ranges, size_t *count, sk_arena *arena,
                           sk_session *session, const char *table, sk_error *err);

/* ---- State ----------------------------------------------------------------------------------- */

/* What sk_admin_open() made for this store. */
struct sk_admin *sk_hbase_admin(const sk_store *store);

#endif
