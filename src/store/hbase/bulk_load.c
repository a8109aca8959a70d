/* Bulk loads: cuts sorted rows into an HFile for each region, and hands those to the servers.
 *
 * A few files are on their way while the next is written. If a region has split or moved, the rows
 * are cut again from the first file that did not load. So some may be loaded twice, which changes
 * nothing that a reader sees.
 *
 * From HDFS it is what HBase calls a secure bulk load: see bulk_permit.c. From a local folder it is
 * not, as a server then opens the file to all users, and hides why it could not be loaded. */
#include <inttypes.h>

#include "core/cells.h"
#include "store/hbase/bulk_permit.h"
#include "store/hbase/hfile.h"

#include "hfile.pb-c.h"

enum { PARCELS = 8 };

/* The file for one region. A zeroed one is free. */
typedef struct parcel {
    sk_region *region;
    uint64_t count; /* of its rows */
    char name[17];
    sk_call *call;
} parcel;

typedef struct loader {
    sk_hbase_session *session;
    const sk_bulk_load *load;
    const char *table;
    sk_depot *depot;
    sk_bulk_permit permit;
    sk_retry retry;

    uint64_t loaded; /* all rows below this number are */
    uint64_t taken;
    const sk_record *next, *end;
    parcel parcels[PARCELS];
} loader;

static void free_parcel(loader *self, parcel *box)
{
    if (*box->name) self->depot->ops->remove(self->depot, box->name); /* unless a server moved it */
    sk_call_release(box->call, NULL);
    sk_region_release(box->region);
    *box = (parcel){0};
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* Sets *row to the one numbered `taken`, or to NULL at the end. */
static sk_status peek(const sk_record **row, loader *self, sk_error *err)
{
    if (self->next == self->end) {
        size_t count;
        SK_TRY(self->load->tick(self->load->context, self->taken, err));
        SK_TRY(sk_sorter_read(&self->next, &count, self->load->rows, err));
        self->end = count ? self->next + count : self->next;
    }
    *row = self->next == self->end ? NULL : self->next;
    return SIDEKEY_OK;
}

static sk_status write_rows(sk_hfile *file, loader *self, sk_slice end, sk_error *err)
{
    for (const sk_record *row;; self->next++, self->taken++) {
        SK_TRY(peek(&row, self, err));
        if (!row || (end.size && sk_slice_compare(row->key, end) >= 0)) break;
        sk_raw_cell cell = {row->key, self->load->table->cells[0]};
        sk_slice cells = sk_bulk_row_split(&cell.time, row->value);
        sk_cells_take(&cell.value, &cells);
        SK_TRY(sk_hfile_add(file, &cell, err));
    }
    return sk_hfile_finish(file, sk_wall_ms(), err);
}

/* A server may take the file as it is, and no log holds its rows, so it is synced. */
static sk_status write_file(loader *self, parcel *box, sk_error *err)
{
    const sk_depot_ops *ops = self->depot->ops;
    sk_hfile file = {0};
    snprintf(box->name, sizeof box->name, "%016" PRIx64,
             sk_hbase_random(&self->session->store->base));
    sk_status status = ops->create(&file.out, self->depot, box->name, err);
    if (!status) status = write_rows(&file, self, box->region->range.end, err);
    if (!status) status = ops->keep(self->depot, box->name, file.out, err);
    if (file.out) fclose(file.out);
    sk_hfile_free(&file);
    return status;
}

/* ---- Handing over ---------------------------------------------------------------------------- */

static sk_status send_parcel(loader *self, parcel *box, sk_error *err)
{
    sk_arena *scratch = &self->session->scratch;
    Skpb__RegionSpecifier where = SKPB__REGION_SPECIFIER__INIT;
    Skpb__BulkLoadRequest__File file = SKPB__BULK_LOAD_REQUEST__FILE__INIT, *files = &file;
    Skpb__BulkLoadRequest message = SKPB__BULK_LOAD_REQUEST__INIT;
    sk_arena_reset(scratch);
    where.type = SKPB__REGION_SPECIFIER__TYPE__NAME;
    where.value = sk_pb_bytes(box->region->name);
    file.family = sk_pb_bytes(self->load->table->cells[0].family);
    file.uri = sk_arena_printf(scratch, "%s%s", self->depot->uri, box->name);
    if (!file.uri) return sk_no_memory(err);
    message.region = &where;
    message.files = &files;
    message.n_files = 1;
    SK_PB_SET(&message, assign_sequence, true);
    sk_bulk_permit_show(&message, &self->permit);
    sk_request request =
        sk_region_request(self->session, box->region, "BulkLoadHFile", &message.base);
    request.patience_ms = self->session->store->timeout_ms; /* it flushes, and may copy the file */
    request.send_by = self->load->send_by;
    return sk_call_start(&box->call, &self->session->link, &request, err);
}

/* A server that cannot use a file says so with any of Hadoop's exceptions. */
static sk_status explain(loader *self, const parcel *box, sk_error *err)
{
    const sk_fault *fault = &box->call->fault;
    sk_region_cache_doubt(&self->session->store->regions, box->region, fault->remedy);
    sk_status status = sk_fault_report(fault, err);
    return fault->unknown ? err->status = SIDEKEY_IO : status;
}

static sk_status await_parcel(loader *self, const parcel *box, sk_error *err)
{
    sk_hbase_session *session = self->session;
    sk_call_wait(box->call, &session->link, sk_hbase_deadline(&session->store->base));
    if (box->call->failed) return explain(self, box, err);
    sk_arena_reset(&session->scratch);
    const Skpb__BulkLoadResponse *response =
        sk_pb_unpack(&skpb__bulk_load_response__descriptor, box->call->message, &session->scratch);
    if (!response) return sk_pb_failure(err, &session->scratch, box->call->server);
    if (response->loaded) return SIDEKEY_OK;
    sk_region_cache_doubt(&session->store->regions, box->region, SK_RELOCATE);
    return sk_fail(err, SIDEKEY_UNAVAILABLE, "%s did not take a file, and its log says why",
                   box->call->server);
}

/* Parcels are collected in the order in which they were sent. */
static sk_status collect(loader *self, parcel *box, sk_error *err)
{
    if (!box->call) return SIDEKEY_OK;
    SK_TRY(await_parcel(self, box, err));
    self->loaded += box->count;
    self->retry = (sk_retry){sk_hbase_deadline(&self->session->store->base)};
    free_parcel(self, box);
    return SIDEKEY_OK;
}

static sk_status send_rest(loader *self, sk_error *err)
{
    const sk_record *row;
    SK_TRY(sk_sorter_rewind(self->load->rows, err));
    self->next = self->end = NULL;
    for (self->taken = 0; self->taken < self->loaded; self->next++, self->taken++)
        SK_TRY(peek(&row, self, err));
    for (size_t turn = 0; self->loaded < sk_sorter_count(self->load->rows); turn++) {
        parcel *box = &self->parcels[turn % PARCELS];
        SK_TRY(collect(self, box, err));
        SK_TRY(peek(&row, self, err));
        if (!row) continue;
        uint64_t first = self->taken;
        SK_TRY(sk_locate(&box->region, self->session, &(sk_spot){self->table, row->key},
                         sk_hbase_deadline(&self->session->store->base), err));
        SK_TRY(sk_bulk_permit_get(&self->permit, box->region, err));
        SK_TRY(write_file(self, box, err));
        box->count = self->taken - first;
        SK_TRY(send_parcel(self, box, err));
    }
    return SIDEKEY_OK;
}

/* No file is pulled from under a server that is still at it, unless that one has fallen silent. */
static void recall_parcels(loader *self)
{
    uint64_t deadline = sk_hbase_deadline(&self->session->store->base);
    for (parcel *box = self->parcels; box < self->parcels + PARCELS; box++) {
        if (box->call) sk_call_wait(box->call, &self->session->link, deadline);
        free_parcel(self, box);
    }
}

static sk_status run(loader *self, sk_error *err)
{
    SK_TRY(self->depot->ops->make_private(self->depot, err));
    self->retry = (sk_retry){sk_hbase_deadline(&self->session->store->base)};
    for (;;) {
        sk_hbase_forget_table(&self->session->store->base, self->table);
        sk_status status = send_rest(self, err);
        recall_parcels(self);
        if (!status) return SIDEKEY_OK;
        SK_TRY(sk_retry_pause(&self->retry, self->session, err));
    }
}

sk_status sk_hbase_bulk_load(sk_session *session, const sk_bulk_load *load, sk_error *err)
{
    loader self = {sk_hbase_session_of(session), load};
    sk_table_name name;
    SK_TRY(sk_depot_open(&self.depot, session->store, load->folder, err));
    self.permit = (sk_bulk_permit){self.session, self.depot, &name};
    sk_status status =
        sk_hbase_resolve(&name, &self.depot->arena, session->store, load->table->name, err);
    if (!status) {
        self.table = name.full;
        status = run(&self, err);
    }
    sk_bulk_permit_return(&self.permit);
    sk_depot_close(self.depot);
    return status;
}
