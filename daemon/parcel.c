#include "parcel.h"

#include <stdlib.h>

#include "core/value.h"
#include "io/clock.h"
#include "log.h"
#include "web/metrics.h"

enum { EMPTY_WEIGHT = 20 << 10, COPY_OVERHEAD = 16, MAX_TABLE_NAME = 1024 };

bool is_table_name(sk_slice name)
{
    return name.size && name.size <= MAX_TABLE_NAME && !memchr(name.data, 0, name.size) &&
           sk_is_utf8(name);
}

parcel *parcel_new(void)
{
    parcel *p = calloc(1, sizeof *p);
    if (p) p->weight = EMPTY_WEIGHT;
    return p;
}

void parcel_free(parcel *p)
{
    for (parcel *next; p; p = next) {
        next = p->next;
        sk_arena_free(&p->arena);
        sk_buf_free(&p->changes);
        sk_buf_free(&p->names);
        sk_buf_free(&p->details);
        free(p);
    }
}

/* Neighbours mostly share their table and their family, so `earlier` is tried first. */
static sk_slice keep(parcel *p, sk_slice bytes, sk_slice earlier)
{
    if (sk_slice_equal(bytes, earlier)) return earlier;
    p->weight += bytes.size + COPY_OVERHEAD;
    return sk_arena_copy(&p->arena, bytes);
}

static void append(parcel *p, sk_buf *array, const void *item, size_t size)
{
    p->weight += size;
    sk_buf_add(array, sk_slice_of(item, size));
}

void parcel_add_change(parcel *p, const change *c)
{
    size_t count = parcel_count(p);
    sk_edit last = count ? parcel_change(p, count - 1)->edit : (sk_edit){0};
    change copy = *c;
    copy.edit.table = keep(p, c->edit.table, last.table);
    copy.edit.row = keep(p, c->edit.row, last.row);
    copy.edit.cell_count = 0;
    append(p, &p->changes, &copy, sizeof copy);
}

void parcel_add_cell(parcel *p, sk_cell_name name, cell_detail detail)
{
    if (p->changes.failed) return;
    sk_cell_name last = {0};
    if (p->names.size) memcpy(&last, p->names.data + p->names.size - sizeof last, sizeof last);
    name.family = keep(p, name.family, last.family);
    name.qualifier = keep(p, name.qualifier, last.qualifier);
    detail.value = keep(p, detail.value, (sk_slice){0});
    append(p, &p->names, &name, sizeof name);
    append(p, &p->details, &detail, sizeof detail);
    parcel_change(p, parcel_count(p) - 1)->edit.cell_count++;
}

sk_status parcel_seal(parcel *p, sk_error *err)
{
    if (p->arena.failed || p->changes.failed || p->names.failed || p->details.failed)
        return sk_no_memory(err);
    for (size_t i = 0, first = 0; p->names.size && i < parcel_count(p); i++) {
        change *c = parcel_change(p, i);
        c->edit.cells = (const sk_cell_name *)p->names.data + first;
        c->details = (const cell_detail *)p->details.data + first;
        first += c->edit.cell_count;
    }
    return SIDEKEY_OK;
}

sk_status parcels_list_edits(sk_buf *edits, const parcel *parcels, sk_error *err)
{
    for (const parcel *p = parcels; p; p = p->next)
        for (size_t i = 0; i < parcel_count(p); i++)
            sk_buf_add(edits, sk_slice_of(&parcel_change(p, i)->edit, sizeof(sk_edit)));
    return sk_buf_check(edits, err);
}

sk_status destination_deliver(const destination *to, const parcel *parcels, sk_error *err)
{
    size_t changes = 0;
    for (const parcel *p = parcels; p; p = p->next)
        changes += parcel_count(p);
    uint64_t began = sk_clock_ns();
    err->status = to->deliver(to->context, parcels, err);
    metrics_count_delivery(changes, sk_clock_ns() - began, err->status);
    if (err->status) log_trouble("Edits have not reached %s yet: %s", to->name, err->message);
    return err->status;
}
