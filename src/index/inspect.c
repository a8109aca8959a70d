/* sidekey_inspect(): samples a table that has no definition. inspect.h does the guessing. */
#include "index/inspect.h"

#include "catalog/db.h"
#include "index/survey.h"

enum {
    DEFAULT_ROWS = 2000,
    MOST_ROWS = 1000000,
    SAMPLE_BYTES = 64 << 20, /* after which no more is read */
    PROBE_BYTES = SAMPLE_BYTES / SK_SURVEY_PROBES,
};

typedef struct inspector {
    sk_session *session;
    sk_specimen specimen;
    sk_arena arena;
    sk_survey survey;
    sk_buf cells; /* of sk_raw_cell */
    size_t rows_left, bytes;
} inspector;

static bool wants_more(const inspector *self)
{
    return self->rows_left && self->bytes < SAMPLE_BYTES;
}

static sk_status read_probe(inspector *self, sk_probe *probe, sk_error *err)
{
    const sk_raw_cell *cells;
    size_t count, rows = SK_MIN(probe->rows, self->rows_left);
    SK_TRY(self->session->ops->cluster->peek(&cells, &count, &self->arena, self->session,
                                             self->specimen.table, probe->range, probe->reverse,
                                             rows, PROBE_BYTES, err));
    for (const sk_raw_cell *cell = cells; count && cell < cells + count; cell++) {
        if (cell == cells || !sk_slice_equal(cell[-1].row, cell->row))
            sk_survey_saw(&self->survey, probe, cell->row);
        self->bytes += sizeof *cell + cell->row.size + cell->name.qualifier.size + cell->value.size;
    }
    /* Fewer rows than were asked for may also mean that they were large. */
    probe->ended = !count;
    self->rows_left -= SK_MIN(probe->seen, self->rows_left);
    sk_buf_add(&self->cells, sk_slice_of(cells, count * sizeof *cells));
    return sk_buf_check(&self->cells, err);
}

static sk_status take_specimen(inspector *self, sk_error *err)
{
    const sk_cluster_ops *cluster = self->session->ops->cluster;
    sk_specimen *specimen = &self->specimen;
    sk_survey *survey = &self->survey;
    const sk_key_range *regions;
    SK_TRY(cluster->describe(&specimen->layout, &self->arena, self->session, specimen->table, false,
                             err));
    SK_TRY(cluster->regions(&regions, &specimen->regions, &self->arena, self->session,
                            specimen->table, err));
    sk_survey_start(survey, &self->arena, regions, specimen->regions, self->rows_left);
    SK_TRY(sk_survey_next(survey, err));
    while (survey->probe_count && wants_more(self)) {
        for (size_t i = 0; i < survey->probe_count && wants_more(self); i++)
            SK_TRY(read_probe(self, &survey->probes[i], err));
        SK_TRY(sk_survey_next(survey, err));
    }
    specimen->complete = survey->complete;
    specimen->cells = (sk_raw_cell *)self->cells.data;
    specimen->cell_count = self->cells.size / sizeof *specimen->cells;
    return SIDEKEY_OK;
}

sidekey_status sidekey_inspect(char **statement, sidekey_db *db, const char *hbase_table,
                               uint64_t rows, sidekey_error *err)
{
    *statement = NULL;
    if (!db->store->ops->cluster)
        return sk_fail(
            err, SIDEKEY_INVALID,
            "inspect needs HBase: an embedded store holds only tables that Sidekey defined");
    if (!hbase_table || !*hbase_table) return sk_fail(err, SIDEKEY_INVALID, "no table was named");
    if (rows > MOST_ROWS)
        return sk_fail(err, SIDEKEY_LIMIT, "inspect samples at most %d rows", MOST_ROWS);

    inspector self = {.specimen.table = hbase_table, .rows_left = rows ? rows : DEFAULT_ROWS};
    sk_buf text = {0};
    sk_status status = sk_session_begin(&self.session, db->store, SK_READ, err);
    if (!status) status = take_specimen(&self, err);
    if (!status) status = sk_propose_table(&text, &self.specimen, err);
    sk_session_end(self.session);
    sk_buf_free(&self.cells);
    sk_arena_free(&self.arena);
    if (status) {
        sk_error_prefix(err, "inspect %s", hbase_table);
        sk_buf_free(&text);
    }
    *statement = (char *)text.data;
    return status;
}
