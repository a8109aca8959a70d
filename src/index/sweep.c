#include "index/sweep.h"

#include "store/stream.h"

static sk_status visit_rows(const sk_sweep *sweep, sk_reader *reader, sk_planner *planner,
                            sk_error *err)
{
    sk_stream rows;
    sk_stream_init(&rows, reader);
    for (uint64_t done = 1;; done++) {
        const sk_row *row;
        SK_TRY(sk_stream_next(&row, &rows, err));
        if (!row) return SIDEKEY_OK;
        SK_TRY(
            sk_plan(planner, row->key, (sk_row_state){0}, (sk_row_state){true, row->cells}, err));
        SK_TRY(sweep->visit(sweep->context, row, planner, err));
        if (done % SK_PROGRESS_STEP == 0)
            SK_TRY(sk_db_progress(sweep->view->db, sweep->subject, "reading rows", done, 0, err));
    }
}

sk_status sk_sweep_run(const sk_sweep *sweep, sk_error *err)
{
    const sk_view *view = sweep->view;
    sk_planner planner;
    sk_reader *reader = NULL;
    sk_status status = sk_planner_init(&planner, view->table, sweep->only, sweep->inspect, err);
    if (!status) status = sk_scan_all(&reader, view->session, &view->table->stored, err);
    if (!status) status = visit_rows(sweep, reader, &planner, err);
    sk_reader_close(reader);
    sk_planner_free(&planner);
    return status;
}
