/* The calls of a depot in HDFS. A file is written on this machine first, so that its upload can be
 * repeated. A private folder is the user's alone: the servers take its files in that user's name.
 */
#include "store/hdfs/hdfs.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/base64.h"
#include "io/file.h"
#include "store/hbase/internal.h"

static sk_hdfs *hdfs_of(sk_depot *depot)
{
    return (sk_hdfs *)depot;
}

/* ---- Files ----------------------------------------------------------------------------------- */

static sk_status create(FILE **file, sk_depot *depot, const char *name, sk_error *err)
{
    (void)name;
    const char *folder = hdfs_of(depot)->store->base.spill_folder;
    int fd = sk_file_open_unnamed(folder);
    if ((*file = fd < 0 ? NULL : fdopen(fd, "w+b"))) return SIDEKEY_OK;
    sk_status status = sk_fail_errno(err, errno, "cannot create a file in %s", folder);
    if (fd >= 0) close(fd);
    return status;
}

static sk_status upload(sk_depot *depot, const char *name, FILE *file, const char *permission,
                        sk_error *err)
{
    sk_webhdfs_call call = {"PUT", name, "CREATE&overwrite=true&permission=", permission, file};
    return sk_webhdfs(hdfs_of(depot), &call, err);
}

static sk_status keep(sk_depot *depot, const char *name, FILE *file, sk_error *err)
{
    return upload(depot, name, file, "600", err);
}

static sk_status make_private(sk_depot *depot, sk_error *err)
{
    return sk_webhdfs(hdfs_of(depot), &(sk_webhdfs_call){"PUT", "", "MKDIRS&permission=700"}, err);
}

static void remove_path(sk_depot *depot, const char *name)
{
    sk_error ignored;
    sk_webhdfs_call call = {"DELETE", name, "DELETE&recursive=true", .in_passing = true};
    sk_webhdfs(hdfs_of(depot), &call, &ignored);
}

static sk_status read_file(sk_slice *bytes, sk_depot *depot, const char *name, sk_error *err)
{
    SK_TRY(sk_webhdfs(hdfs_of(depot), &(sk_webhdfs_call){"GET", name, "OPEN"}, err));
    *bytes = sk_arena_copy(&depot->arena, sk_buf_slice(&hdfs_of(depot)->answer));
    return bytes->data ? SIDEKEY_OK : sk_no_memory(err);
}

/* RENAME replaces nothing, and that is no failure. */
static sk_status publish_file(sk_hdfs *self, const char *name, FILE *file, sk_error *err)
{
    sk_arena *arena = &self->base.arena;
    const char *draft =
        sk_arena_printf(arena, "%s.%016" PRIx64, name, sk_hbase_random(&self->store->base));
    sk_webhdfs_call rename = {"PUT", draft, "RENAME&destination=",
                              sk_arena_printf(arena, "%s%s", self->site.folder, name)};
    if (!draft || !rename.argument) return sk_no_memory(err);
    SK_TRY(sk_webhdfs(self, &(sk_webhdfs_call){"PUT", "", "MKDIRS&permission=755"}, err));
    sk_status status = upload(&self->base, draft, file, "644", err);
    if (!status) status = sk_webhdfs(self, &rename, err);
    remove_path(&self->base, draft);
    return status;
}

static sk_status publish(sk_depot *depot, const char *name, sk_slice bytes, sk_error *err)
{
    sk_status status =
        sk_webhdfs(hdfs_of(depot), &(sk_webhdfs_call){"GET", name, "GETFILESTATUS"}, err);
    if (status != SIDEKEY_NOT_FOUND) return status;
    FILE *file = fmemopen((void *)bytes.data, bytes.size, "rb");
    if (!file) return sk_no_memory(err);
    status = publish_file(hdfs_of(depot), name, file, err);
    fclose(file);
    return status;
}

/* ---- Delegation ------------------------------------------------------------------------------ */

/* The size is Hadoop's vint: past 127, a byte that counts down from -113 tells how many follow. */
static bool take_field(sk_slice *field, sk_slice *in)
{
    uint64_t size;
    if (!sk_take_be(&size, in, 1)) return false;
    if (size > INT8_MAX && (size < 0x88 || size > 0x8f || !sk_take_be(&size, in, 0x90 - size)))
        return false;
    return sk_take_bytes(field, in, size);
}

static sk_status fetch_token(sk_hdfs *self, sk_error *err)
{
    const char *text;
    SK_TRY(sk_webhdfs(self, &(sk_webhdfs_call){"GET", "", "GETDELEGATIONTOKEN"}, err));
    json_t *answer = sk_webhdfs_json(self);
    bool given = !json_unpack(answer, "{s:{s:s}}", "Token", "urlString", &text);
    if (given) self->token = sk_arena_str(&self->base.arena, sk_slice_str(text));
    json_decref(answer);
    if (!given)
        return sk_fail(err, SIDEKEY_IO, "HDFS %s gave no delegation token", self->site.name);
    return self->token ? SIDEKEY_OK : sk_no_memory(err);
}

/* The token comes labelled for WebHDFS. Its secret serves the servers' RPCs as well. */
static sk_status delegate(sk_delegation *token, sk_depot *depot, sk_error *err)
{
    sk_hdfs *self = hdfs_of(depot);
    *token = (sk_delegation){.kind = "HDFS_DELEGATION_TOKEN"};
    if (!self->site.kerberos) return SIDEKEY_OK;
    SK_TRY(sk_hdfs_token_service(&token->service, &depot->arena, &self->site, err));
    if (!self->token) SK_TRY(fetch_token(self, err));
    uint8_t *room = sk_arena_alloc(&depot->arena, strlen(self->token) + 1);
    sk_slice bytes;
    if (!room) return sk_no_memory(err);
    if (sk_base64_decode(&bytes, room, self->token) && take_field(&token->identifier, &bytes) &&
        take_field(&token->password, &bytes))
        return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_IO, "HDFS %s gave a malformed delegation token", self->site.name);
}

/* ---- The depot ------------------------------------------------------------------------------- */

static void close_depot(sk_depot *depot)
{
    sk_hdfs *self = hdfs_of(depot);
    sk_error ignored; /* the token expires in a day anyway */
    sk_webhdfs_call cancel = {"PUT", "", "CANCELDELEGATIONTOKEN&token=", self->token,
                              .in_passing = true};
    if (self->token) sk_webhdfs(self, &cancel, &ignored);
    sk_http_pool_free(&self->pool);
    sk_buf_free(&self->answer);
}

sk_status sk_hdfs_init(sk_hdfs *hdfs, sk_store *store, sk_error *err)
{
    static const sk_depot_ops ops = {.close = close_depot,
                                     .publish = publish,
                                     .read = read_file,
                                     .make_private = make_private,
                                     .create = create,
                                     .keep = keep,
                                     .remove = remove_path,
                                     .delegate = delegate};
    hdfs->base.ops = &ops;
    hdfs->store = (sk_hbase *)store;
    return sk_hdfs_site_read(&hdfs->site, &hdfs->base.arena, hdfs->base.uri, err);
}
