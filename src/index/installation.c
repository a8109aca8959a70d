#include "index/installation.h"

#include <jansson.h>
#include <stdlib.h>

#include "catalog/shelf.h"
#include "index/install_probe.h"

enum { FORMAT = 1 };

static const sk_slice KEY = {(const uint8_t *)"\0I", 2};

/* ---- The record ------------------------------------------------------------------------------ */

static const char *copy(sk_arena *arena, const char *text)
{
    return text ? sk_arena_str(arena, sk_slice_str(text)) : NULL;
}

static sk_status parse(sk_installation *installation, sk_arena *arena, sk_slice bytes,
                       sk_error *err)
{
    json_t *record = json_loadb((const char *)bytes.data, bytes.size, 0, NULL);
    sk_installation found = {0};
    int format = 0;
    bool valid = !json_unpack(record, "{s:i, s?s, s:s, s?s}", "format", &format, "folder",
                              &found.folder, "jar", &found.jar, "previous", &found.previous);
    if (valid)
        *installation = (sk_installation){copy(arena, found.folder), copy(arena, found.jar),
                                          copy(arena, found.previous)};
    json_decref(record);
    if (!valid || format != FORMAT)
        return sk_fail(err, SIDEKEY_CORRUPT, "the record of the coprocessor's installation %s",
                       format > FORMAT ? "comes from a newer Sidekey" : "is damaged");
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

sk_status sk_installation_read(sk_installation *installation, sk_arena *arena, sk_session *session,
                               sk_error *err)
{
    sk_buf bytes = {0};
    *installation = (sk_installation){0};
    sk_status status = sk_shelf_get(&bytes, session, KEY, err);
    if (!status && bytes.size) status = parse(installation, arena, sk_buf_slice(&bytes), err);
    sk_buf_free(&bytes);
    return status;
}

/* The same record always gives the same text, which the caller frees. */
static char *write_record(const sk_installation *installation)
{
    if (!installation->jar) return strdup("");
    json_t *record =
        json_pack("{s:i, s:s*, s:s, s:s*}", "format", FORMAT, "folder", installation->folder, "jar",
                  installation->jar, "previous", installation->previous);
    char *text = json_dumps(record, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(record);
    return text;
}

sk_status sk_installation_save(sk_session *session, const sk_installation *before,
                               const sk_installation *after, sk_error *err)
{
    SK_TRY(sk_shelf_prepare(session, err));
    char *old = write_record(before), *new = write_record(after);
    bool saved = false;
    sk_status status =
        old && new ? sk_shelf_swap(&saved, session, KEY, sk_slice_str(old), sk_slice_str(new), err)
                   : sk_no_memory(err);
    free(old);
    free(new);
    if (status || saved) return status;
    return sk_fail(err, SIDEKEY_UNAVAILABLE, "another process changed the installation meanwhile");
}

sk_status sk_is_installed(bool *installed, sk_session *session, sk_error *err)
{
    sk_arena arena = {0};
    sk_installation installation;
    sk_status status = sk_installation_read(&installation, &arena, session, err);
    *installed = installation.jar;
    sk_arena_free(&arena);
    return status;
}

/* ---- Attaching ------------------------------------------------------------------------------- */

static const char *row_of(sk_arena *arena, const sk_table *table)
{
    char *row = (char *)copy(arena, table->name);
    for (char *at = row; at && *at; at++)
        *at = (char)sk_ascii_lower((uint8_t)*at);
    return row;
}

sk_status sk_plan_attachment(sk_attachment *now, sk_attachment *wanted, sk_arena *arena,
                             sk_session *session, const sk_table *table, const char *jar,
                             sk_error *err)
{
    const sk_cluster_ops *cluster = session->ops->cluster;
    sk_layout layout;
    SK_TRY(cluster->describe(&layout, arena, session, table->stored.name, false, err));
    *now = layout.attachment;
    *wanted =
        (sk_attachment){.token = cluster->random(session->store) >> 1 | 1,
                        .jar = sk_jar_to_attach(jar),
                        .table = cluster->full_name(session->store, arena, table->stored.name),
                        .catalog = cluster->full_name(session->store, arena, SK_CATALOG_NAME),
                        .row = row_of(arena, table),
                        .lease_ms = table->lease_ms};
    if (!wanted->table || !wanted->catalog || !wanted->row) return sk_no_memory(err);

    if (!now->token || strcmp(now->table, wanted->table) != 0) return SIDEKEY_OK;
    if (strcmp(now->catalog, wanted->catalog) != 0)
        return sk_fail(err, SIDEKEY_EXISTS,
                       "the coprocessor on HBase table %s already serves table %s of the catalog "
                       "%s, and can serve only one",
                       now->table, now->row, now->catalog);
    if (strcmp(now->row, wanted->row) == 0 && now->lease_ms == wanted->lease_ms)
        wanted->token = now->token;
    return SIDEKEY_OK;
}

/* A server that came after the installation may lack the coprocessor. */
static sk_status attach_and_check(sk_session *session, const sk_attachment *now,
                                  const sk_attachment *wanted, sk_error *err)
{
    const sk_cluster_ops *cluster = session->ops->cluster;
    SK_TRY(cluster->attach(session, wanted->table, wanted, err));
    sk_status status = sk_probe_regions(session, wanted->table, err);
    if (!status) return SIDEKEY_OK;
    sk_error undoing;
    if (cluster->attach(session, wanted->table, now->token ? now : NULL, &undoing))
        sk_error_prefix(err, "the coprocessor is still attached, but does not work");
    else
        sk_error_prefix(err,
                        "the coprocessor does not work ('sidekey install' checks each server)");
    return status;
}

static sk_status attach(uint64_t *token, sk_arena *arena, sk_session *session,
                        const sk_table *table, sk_error *err)
{
    sk_installation installation;
    sk_attachment now, wanted;
    SK_TRY(sk_installation_read(&installation, arena, session, err));
    if (!installation.jar)
        return sk_fail(err, SIDEKEY_INVALID,
                       "the coprocessor is not installed: run 'sidekey install --to URI'");
    SK_TRY(sk_plan_attachment(&now, &wanted, arena, session, table, installation.jar, err));
    *token = wanted.token;
    /* The definition gets the token only after all regions have reopened. */
    if (wanted.token == table->attachment && sk_runs_jar(&now, installation.jar)) return SIDEKEY_OK;
    return attach_and_check(session, &now, &wanted, err);
}

sk_status sk_attach(uint64_t *token, sk_session *session, const sk_table *table, sk_error *err)
{
    sk_arena arena = {0};
    sk_status status = attach(token, &arena, session, table, err);
    sk_arena_free(&arena);
    return status;
}
