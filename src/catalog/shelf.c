#include "catalog/shelf.h"

#include "core/cells.h"
#include "store/cluster.h"

enum { TRIES = 10 };

static const sk_cell_name VALUE = {{(const uint8_t *)"d", 1}, {(const uint8_t *)"record", 6}};
const sk_stored_table sk_shelf = {SK_CATALOG_NAME, SK_CATALOG_ID, &VALUE, 1};

sk_status sk_shelf_get(sk_buf *value, sk_session *session, sk_slice key, sk_error *err)
{
    sk_reader *reader;
    sk_row row;
    sk_slice bytes = {0};
    sk_status status = sk_get_one(&row, &reader, session, &sk_shelf, &key, err);
    if (!status) sk_cells_take(&bytes, &row.cells);
    sk_buf_clear(value);
    sk_buf_add(value, bytes);
    sk_reader_close(reader);
    return status && status != SIDEKEY_NOT_FOUND ? status : sk_buf_check(value, err);
}

/* A swap that goes unanswered is looked up, and sent again if it has not landed. */
static sk_status send_swap(bool *swapped, sk_session *session, sk_mutation *mutation,
                           sk_slice after, sk_buf *current, sk_error *err)
{
    for (int tries = 0; tries < TRIES; tries++) {
        SK_TRY(sk_mutate(session, &(sk_write){&sk_shelf, mutation, 1}, 1, err));
        *swapped = mutation->outcome == SK_APPLIED;
        if (*swapped || (!tries && mutation->outcome == SK_CONDITION_FAILED)) return SIDEKEY_OK;
        if (sk_shelf_get(current, session, mutation->key, err)) break;
        *swapped = sk_slice_equal(sk_buf_slice(current), after);
        if (!sk_slice_equal(sk_buf_slice(current), mutation->check->bytes)) return SIDEKEY_OK;
    }
    return sk_fail(err, SIDEKEY_OUTCOME_UNKNOWN, "a change to the catalog went unanswered");
}

sk_status sk_shelf_swap(bool *swapped, sk_session *session, sk_slice key, sk_slice before,
                        sk_slice after, sk_error *err)
{
    sk_buf cells = {0}, current = {0};
    sk_cells_add(&cells, after);
    /* On a cluster an erasure could hide the next value, so an empty one stands for it. */
    sk_mutation mutation = {.key = key,
                            .cells = sk_buf_slice(&cells),
                            .remove = !after.size && !session->ops->cluster,
                            .check = &(sk_check){.absent = !before.size, .bytes = before}};
    sk_status status = sk_buf_check(&cells, err);
    if (!status) status = send_swap(swapped, session, &mutation, after, &current, err);
    sk_buf_free(&cells);
    sk_buf_free(&current);
    return status;
}

sk_status sk_shelf_prepare(sk_session *session, sk_error *err)
{
    const sk_cluster_ops *cluster = session->ops->cluster;
    uint64_t incarnation;
    SK_TRY(cluster->identify(&incarnation, session, &sk_shelf.name, 1, err));
    if (incarnation) return SIDEKEY_OK;
    sk_status status = cluster->create(session, &(sk_blueprint){.table = &sk_shelf}, err);
    return status == SIDEKEY_EXISTS ? SIDEKEY_OK : status;
}
