/* Readers: a query, perhaps in pages, checked against the states that its rows had meanwhile. */
#include <inttypes.h>

#include "actor.h"

enum { FILTERED = COLUMN_B + 1, MAX_PAGES = 100 };

typedef struct query {
    sim_actor *actor;
    sidekey_query spec;
    const char *names[1 + COLUMN_COUNT];
    unsigned columns; /* those selected, a bit for each */
    sidekey_condition where[FILTERED];
    sidekey_value operands[FILTERED][2];
    unsigned allowed[FILTERED]; /* a bit for NULL, then one for each value */
    sidekey_order order[FILTERED];
    model_column order_columns[FILTERED];

    unsigned keys; /* the columns that decide a row's place, in any index that has served */
    unsigned seen[ROW_COUNT];
    model_row last; /* it exists once a row has been returned */
} query;

/* ---- Making one ------------------------------------------------------------------------------ */

static void add_condition(query *self, model_column column)
{
    static const sidekey_operator OPERATORS[] = {SIDEKEY_EQ, SIDEKEY_EQ, SIDEKEY_EQ,     SIDEKEY_GE,
                                                 SIDEKEY_GE, SIDEKEY_LE, SIDEKEY_IS_NULL};
    sim_world *world = self->actor->world;
    sidekey_condition condition = {COLUMN_NAMES[column], world_pick(world, OPERATORS),
                                   self->operands[column]};
    if (condition.op != SIDEKEY_IS_NULL) condition.value_count = 1;
    if (condition.op == SIDEKEY_EQ && world_percent(world, 25)) condition.value_count = 2;

    self->allowed[column] = condition.op == SIDEKEY_IS_NULL;
    for (size_t i = 0; i < condition.value_count; i++) {
        int64_t operand = (int64_t)world_below(world, VALUE_COUNT);
        self->operands[column][i] = sidekey_integer(operand);
        for (int64_t value = 0; value < VALUE_COUNT; value++)
            if (value == operand || (condition.op == SIDEKEY_GE && value > operand) ||
                (condition.op == SIDEKEY_LE && value < operand))
                self->allowed[column] |= 2U << value;
    }
    self->where[self->spec.where_count++] = condition;
}

static void add_order(query *self, model_column column)
{
    size_t at = self->spec.order_count++;
    self->order[at] = (sidekey_order){COLUMN_NAMES[column], world_percent(self->actor->world, 50)};
    self->order_columns[at] = column;
    self->columns |= 1U << column;
    self->keys |= 1U << column;
}

static void make_query(query *self, sim_actor *actor)
{
    sim_world *world = actor->world;
    *self = (query){.actor = actor, .names = {"k"}, .allowed = {~0U, ~0U}};
    self->spec = (sidekey_query){.size = sizeof self->spec,
                                 .table = "t",
                                 .columns = self->names,
                                 .column_count = 1,
                                 .where = self->where,
                                 .order = self->order};
    /* Mostly few columns, so that an index covers them. */
    self->columns = (unsigned)world_below(world, world_percent(world, 70) ? 8 : 1 << COLUMN_COUNT);
    model_column first = world_percent(world, 50) ? COLUMN_A : COLUMN_B, second = 1 - first;
    if (world_percent(world, 90)) add_condition(self, first);
    if (world_percent(world, 30)) add_condition(self, second);
    if (world_percent(world, 40)) add_order(self, first);
    if (world_percent(world, 40)) add_order(self, second);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (self->columns >> i & 1) self->names[self->spec.column_count++] = COLUMN_NAMES[i];
    if (world_percent(world, 50)) {
        self->spec.limit = 1 + world_below(world, 3);
        self->spec.after = "";
    }
}

/* ---- Checking the answer --------------------------------------------------------------------- */

static bool matches(const query *self, const model_row *row)
{
    for (size_t i = 0; i < FILTERED; i++)
        if (!(self->allowed[i] >> (row->values[i] + 1) & 1)) return false;
    return row->exists;
}

static bool was_so(const query *self, size_t row, const model_row *returned)
{
    sim_window window = audit_window(self->actor->audit, self->actor->job, row);
    for (const sim_moment *moment = window.first; moment < window.end; moment++)
        if (matches(self, &moment->row) && model_agree(&moment->row, returned, self->columns))
            return true;
    return false;
}

static bool follows(const query *self, const model_row *row)
{
    for (size_t i = 0; self->last.exists && i < self->spec.order_count; i++) {
        int64_t rise =
            row->values[self->order_columns[i]] - self->last.values[self->order_columns[i]];
        if (rise) return (rise < 0) == self->order[i].descending;
    }
    return true;
}

static void check_row(query *self, const sidekey_value *values)
{
    sim_world *world = self->actor->world;
    const char *name = self->actor->job->name;
    size_t row = model_row_number(values++->as.bytes);
    if (row == ROW_COUNT) {
        world_fail(world, "%s returned a row that was never written", name);
        return;
    }
    model_row returned = {.exists = true};
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        const sidekey_value *value = self->columns >> i & 1 ? values++ : NULL;
        returned.values[i] = value && value->kind != SIDEKEY_NULL ? value->as.integer : NONE;
    }
    world_note(world, "%s is given %s %s", name, ROW_KEYS[row], model_show(world, &returned));
    const char *fault = !was_so(self, row, &returned)
                            ? "which it never was, or which does not match"
                        : !follows(self, &returned) ? "out of order"
                                                    : NULL;
    if (fault && !audit_met_truncation(self->actor->audit, self->actor->job))
        world_fail(world, "%s returned %s as %s, %s", name, ROW_KEYS[row],
                   model_show(world, &returned), fault);
    self->seen[row]++;
    self->last = returned;
}

static void check_counts(const query *self)
{
    sim_actor *actor = self->actor;
    for (size_t row = 0; row < ROW_COUNT; row++) {
        sim_window window = audit_window(actor->audit, actor->job, row);
        if (!window_is_steady(window, self->keys)) continue;
        bool throughout = true;
        for (const sim_moment *moment = window.first; moment < window.end; moment++)
            throughout &= matches(self, &moment->row);
        if (self->seen[row] > 1 || self->seen[row] < throughout)
            world_fail(actor->world, "%s returned %s %u times, though it kept its place",
                       actor->job->name, ROW_KEYS[row], self->seen[row]);
    }
}

/* ---- Running --------------------------------------------------------------------------------- */

static void note_plan(query *self, const char *plan)
{
    sim_actor *actor = self->actor;
    world_note(actor->world, "%s: a in %#x, b in %#x, columns %#x, limit %" PRIu64 " by %s",
               actor->job->name, self->allowed[COLUMN_A] & 15, self->allowed[COLUMN_B] & 15,
               self->columns, self->spec.limit, plan);
    for (const model_index *index = INDEXES; index < INDEXES + INDEX_COUNT; index++)
        if (strstr(plan, index->name)) self->keys |= index->keys;
    actor->tally->counts[TALLY_COVERED_READS] += strstr(plan, "covered") != NULL;
    actor->tally->counts[TALLY_LOOKUP_READS] += strstr(plan, "with row lookups") != NULL;
}

/* Sets spec.after for the next page, or to NULL after the last. */
static sk_status read_page(query *self, sk_error *err)
{
    sim_actor *actor = self->actor;
    sidekey_cursor *cursor;
    SK_TRY(sidekey_select(&cursor, actor->db, &self->spec, err));
    note_plan(self, must(sidekey_plan(cursor)));
    self->spec.after = NULL;
    sk_status status;
    const sidekey_value *row;
    for (uint64_t count = 1; !(status = sidekey_next(&row, cursor, err)) && row; count++) {
        check_row(self, row);
        if (world_percent(actor->world, 20))
            world_sleep(actor->world, process_delay(actor->process, DELAY_PAUSE));
        if (count != self->spec.limit) continue;
        const char *token;
        if ((status = sidekey_position(&token, cursor, err))) break;
        self->spec.after = world_text(actor->world, "%s", token);
    }
    sidekey_cursor_close(cursor);
    return status;
}

void act_as_reader(sim_actor *actor)
{
    query self;
    make_query(&self, actor);
    sk_error err;
    sk_status status = read_page(&self, &err);
    for (unsigned pages = 1; !status && self.spec.after; pages++) {
        if (pages == MAX_PAGES) world_fail(actor->world, "%s has no last page", actor->job->name);
        world_sleep(actor->world, process_delay(actor->process, DELAY_PAUSE));
        status = read_page(&self, &err);
    }
    if (actor_hears(actor, status, &err) && !status &&
        !audit_met_truncation(actor->audit, actor->job))
        check_counts(&self);
}
