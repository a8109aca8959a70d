/* Creates, alters and drops tables.
 *
 * The master runs each change as a procedure, which outlives both this process and the master
 * itself. A request carries a nonce, so one that is sent twice starts one procedure. Other clients
 * may be changing the same table or namespace: a refusal that only means "not yet" is waited out.
 */
#include <inttypes.h>
#include <stdio.h>

#include "store/hbase/admin_job.h"

/* A procedure opens or flushes every region of its table, so it gets this many times a call's time.
 */
enum { PROCEDURE_PATIENCE = 10 };

typedef struct change {
    sk_admin_job job;
    uint64_t began;
    char exception[SK_MAX_EXCEPTION_NAME]; /* with which the last procedure failed */
} change;

static sk_status begin(change *self, sk_session *session, const char *table, sk_error *err)
{
    sk_status status = sk_admin_begin(&self->job, session, table, err);
    self->began = sk_admin_now(&self->job);
    return status;
}

/* Even a change that failed may have got part of the way. */
static sk_status end(change *self, sk_status status, const char *verb)
{
    sk_admin_job *job = &self->job;
    if (job->table.qualifier.len) {
        sk_admin_forget(job);
        sk_hbase_forget_table(job->session->store, job->name.full);
        if (status) sk_error_prefix(job->err, "%s HBase table %s", verb, job->name.full);
    }
    sk_arena_free(&job->arena);
    return status;
}

static bool failed_with(const change *self, const char *exception)
{
    return strcmp(self->exception, exception) == 0;
}

/* Sleeps for a tenth of the time taken so far, which bounds both the delay that polling adds and
 * its load on the master. False, at once, if the deadline has passed. */
static bool pause_before(const change *self, uint64_t deadline)
{
    const sk_session *session = self->job.session;
    uint64_t now = sk_admin_now(&self->job);
    if (now >= deadline) return false;
    session->ops->cluster->sleep(session->store, SK_MIN(5 + (now - self->began) / 10, 1000));
    return true;
}

/* ---- Procedures ------------------------------------------------------------------------------ */

static sk_status report_failure(change *self, const Skpb__ProcedureResult__Thrown *thrown)
{
    const char *name = thrown && thrown->class_name ? thrown->class_name : "an unnamed failure";
    const char *message = thrown && thrown->message ? thrown->message : "";
    const char *dot = strrchr(name, '.');
    snprintf(self->exception, sizeof self->exception, "%s", dot ? dot + 1 : name);

    sk_status status = SIDEKEY_IO;
    if (failed_with(self, "TableNotFoundException")) status = SIDEKEY_NOT_FOUND;
    if (failed_with(self, "TableExistsException")) status = SIDEKEY_EXISTS;
    return sk_fail(self->job.err, status, "%s: %.*s", self->exception, (int)strcspn(message, "\n"),
                   message);
}

static sk_status await(change *self, const Skpb__Procedure *procedure)
{
    sk_admin_job *job = &self->job;
    uint64_t now = sk_admin_now(job);
    uint64_t deadline = now + (sk_hbase_deadline(job->session->store) - now) * PROCEDURE_PATIENCE;
    while (pause_before(self, deadline)) {
        sk_master_call call = {.method = "getProcedureResult", /* so spelt, unlike the others */
                               .request = &procedure->base,
                               .response_type = &skpb__procedure_result__descriptor};
        if (sk_hbase_call_master(&call, &job->arena, job->session, job->err)) {
            sk_error_prefix(job->err, "procedure %" PRIu64 " began, and may yet end",
                            procedure->id);
            return job->err->status = SIDEKEY_OUTCOME_UNKNOWN;
        }
        const Skpb__ProcedureResult *result = call.response;
        if (result->state == SKPB__PROCEDURE_RESULT__STATE__FINISHED)
            return result->failure ? report_failure(self, result->failure->thrown) : SIDEKEY_OK;
        if (result->state != SKPB__PROCEDURE_RESULT__STATE__RUNNING)
            return sk_fail(job->err, SIDEKEY_OUTCOME_UNKNOWN,
                           "the master no longer knows how procedure %" PRIu64 " ended",
                           procedure->id);
    }
    return sk_fail(job->err, SIDEKEY_OUTCOME_UNKNOWN,
                   "procedure %" PRIu64 " is still running after %" PRIu64
                   " s: the master's log says what it waits for",
                   procedure->id, (deadline - now) / 1000);
}

/* The master suggests switching off the check that failed, which would leave the table stuck. */
static sk_status without_bad_advice(sk_status status, sk_error *err)
{
    char *advice = strstr(err->message, " Set hbase.table.sanity.checks");
    if (advice) *advice = '\0';
    return status;
}

/* Runs the procedure that a request asks for, to its end. */
static sk_status run(change *self, const char *method, const ProtobufCMessage *request)
{
    sk_admin_job *job = &self->job;
    sk_master_call call = {
        .method = method, .request = request, .response_type = &skpb__procedure__descriptor};
    sk_status status = sk_hbase_call_master(&call, &job->arena, job->session, job->err);
    memcpy(self->exception, call.exception, sizeof self->exception);
    if (status) return without_bad_advice(status, job->err);
    const Skpb__Procedure *procedure = call.response;
    return procedure->has_id ? await(self, procedure) : SIDEKEY_OK;
}

sk_status sk_admin_run(sk_session *session, const char *table, const char *verb, const char *method,
                       const ProtobufCMessage *request, sk_error *err)
{
    change self;
    sk_status status = begin(&self, session, table, err);
    if (!status) status = run(&self, method, request);
    return end(&self, status, verb);
}

/* 0 would mean none. */
static uint64_t nonce(const change *self)
{
    const sk_session *session = self->job.session;
    return session->ops->cluster->random(session->store) | 1;
}

#define RUN(self, method, request)                                                                 \
    ((request)->nonce_group = nonce(self), (request)->nonce = nonce(self),                         \
     run(self, method, &(request)->base))

/* ---- Creating -------------------------------------------------------------------------------- */

static sk_status create_namespace(change *self)
{
    Skpb__CreateNamespace__Namespace space = SKPB__CREATE_NAMESPACE__NAMESPACE__INIT;
    Skpb__CreateNamespace request = SKPB__CREATE_NAMESPACE__INIT;
    space.name = self->job.table.space;
    request.space = &space;
    sk_status status = RUN(self, "CreateNamespace", &request);
    if (!status || failed_with(self, "NamespaceExistException")) return SIDEKEY_OK;
    sk_error_prefix(self->job.err, "create its namespace");
    return status;
}

/* A name is taken from the start of its table's creation to the end of its deletion. Whoever is
 * told so goes on to use the table, and therefore must not be told near either end. */
static bool is_in_flux(sk_admin_job *job)
{
    sk_error ignored;
    Skpb__AboutTable request = SKPB__ABOUT_TABLE__INIT;
    request.name = &job->table;
    sk_master_call call = {.method = "GetTableState",
                           .request = &request.base,
                           .response_type = &skpb__table_status__descriptor};
    sk_status status = sk_hbase_call_master(&call, &job->arena, job->session, &ignored);
    if (status) return status == SIDEKEY_NOT_FOUND;
    const Skpb__TableStatus *answer = call.response;
    return answer->table->state == SKPB__TABLE_STATUS__STATE__ENABLING;
}

static sk_status create(change *self, const sk_blueprint *blueprint)
{
    sk_admin_job *job = &self->job;
    Skpb__TableSchema schema;
    SK_TRY(sk_schema_plan(&schema, &job->arena, blueprint, job->err));
    schema.name = &job->table;

    Skpb__CreateTable request = SKPB__CREATE_TABLE__INIT;
    request.schema = &schema;
    request.n_splits = blueprint->split_count;
    request.splits = sk_arena_new(&job->arena, ProtobufCBinaryData, blueprint->split_count);
    if (!request.splits) return sk_no_memory(job->err);
    for (size_t i = 0; i < blueprint->split_count; i++)
        request.splits[i] = sk_pb_bytes(blueprint->splits[i]);

    uint64_t deadline = sk_hbase_deadline(job->session->store);
    for (;;) {
        sk_status status = RUN(self, "CreateTable", &request);
        bool no_namespace = failed_with(self, "NamespaceNotFoundException");
        if (!no_namespace && !(status == SIDEKEY_EXISTS && is_in_flux(job))) return status;
        if (!pause_before(self, deadline)) return status;
        if (no_namespace) SK_TRY(create_namespace(self));
    }
}

static sk_status add_guest(change *self, const sk_blueprint *blueprint)
{
    sk_admin_job *job = &self->job;
    Skpb__ModifyTable request = SKPB__MODIFY_TABLE__INIT;
    request.name = &job->table;
    SK_TRY(sk_admin_fetch(&request.schema, job, false));
    SK_TRY(sk_schema_add_guest(request.schema, &job->arena, blueprint, job->err));
    return RUN(self, "ModifyTable", &request);
}

sk_status sk_admin_create(sk_session *session, const sk_blueprint *blueprint, sk_error *err)
{
    change self;
    sk_status status = begin(&self, session, blueprint->table->name, err);
    bool guest = blueprint->table->guest;
    if (!status) status = guest ? add_guest(&self, blueprint) : create(&self, blueprint);
    return end(&self, status, guest ? "add a family to" : "create");
}

/* ---- Altering -------------------------------------------------------------------------------- */

/* HBase takes only a whole descriptor, so the present one goes back with the changes made in it. */
static sk_status alter(change *self, const sk_tuning *tuning)
{
    sk_admin_job *job = &self->job;
    Skpb__ModifyTable request = SKPB__MODIFY_TABLE__INIT;
    bool changed;
    request.name = &job->table;
    SK_TRY(sk_admin_fetch(&request.schema, job, false));
    SK_TRY(sk_schema_tune(&changed, request.schema, &job->arena, tuning, job->err));
    /* Any ModifyTable reopens every region. */
    return changed ? RUN(self, "ModifyTable", &request) : SIDEKEY_OK;
}

sk_status sk_admin_alter(sk_session *session, const char *table, const sk_tuning *tuning,
                         sk_error *err)
{
    change self;
    sk_status status = begin(&self, session, table, err);
    if (!status) status = alter(&self, tuning);
    return end(&self, status, "alter");
}

static sk_status set_encryption(change *self, const sk_encryption *encryption)
{
    sk_admin_job *job = &self->job;
    Skpb__ModifyTable request = SKPB__MODIFY_TABLE__INIT;
    request.name = &job->table;
    SK_TRY(sk_admin_fetch(&request.schema, job, false));
    sk_schema_encrypt(request.schema, &job->arena, encryption);
    return job->arena.failed ? sk_no_memory(job->err) : RUN(self, "ModifyTable", &request);
}

sk_status sk_admin_encrypt(sk_session *session, const char *table, const sk_encryption *encryption,
                           sk_error *err)
{
    change self;
    sk_status status = begin(&self, session, table, err);
    if (!status) status = set_encryption(&self, encryption);
    return end(&self, status, "encrypt");
}

/* The procedure ends once it has reopened every region. It runs even for an attachment that the
 * descriptor has, since whoever wrote that may not have waited for the regions. */
static sk_status attach(change *self, const sk_attachment *attachment)
{
    sk_admin_job *job = &self->job;
    Skpb__ModifyTable request = SKPB__MODIFY_TABLE__INIT;
    request.name = &job->table;
    SK_TRY(sk_admin_fetch(&request.schema, job, false));
    bool had_one = sk_schema_detach(request.schema);
    if (attachment)
        SK_TRY(sk_schema_attach(request.schema, &job->arena, attachment, job->err));
    else
        had_one |= sk_schema_remove_guests(request.schema, NULL);
    return attachment || had_one ? RUN(self, "ModifyTable", &request) : SIDEKEY_OK;
}

sk_status sk_admin_attach(sk_session *session, const char *table, const sk_attachment *attachment,
                          sk_error *err)
{
    change self;
    sk_status status = begin(&self, session, table, err);
    if (!status) status = attach(&self, attachment);
    return end(&self, status,
               attachment ? "attach the coprocessor to" : "detach the coprocessor from");
}

/* No families stand for restoring. */
static sk_status set_scopes(change *self, const char *const *families, size_t count)
{
    sk_admin_job *job = &self->job;
    Skpb__ModifyTable request = SKPB__MODIFY_TABLE__INIT;
    request.name = &job->table;
    SK_TRY(sk_admin_fetch(&request.schema, job, false));
    bool changed = count ? sk_schema_raise_scopes(request.schema, &job->arena, families, count)
                         : sk_schema_restore_scopes(request.schema, &job->arena);
    if (job->arena.failed) return sk_no_memory(job->err);
    return changed ? RUN(self, "ModifyTable", &request) : SIDEKEY_OK;
}

sk_status sk_admin_raise_scopes(sk_session *session, const char *table, const char *const *families,
                                size_t count, sk_error *err)
{
    change self;
    sk_status status = begin(&self, session, table, err);
    if (!status) status = set_scopes(&self, families, count);
    return end(&self, status, "set the replication scopes of");
}

sk_status sk_admin_restore_scopes(sk_session *session, const char *table, sk_error *err)
{
    return sk_admin_raise_scopes(session, table, NULL, 0, err);
}

/* ---- Dropping -------------------------------------------------------------------------------- */

static sk_status drop(change *self)
{
    Skpb__RetireTable request = SKPB__RETIRE_TABLE__INIT;
    request.name = &self->job.table;
    uint64_t deadline = sk_hbase_deadline(self->job.session->store);
    sk_status status;
    do {
        status = RUN(self, "DisableTable", &request);
        if (!status || failed_with(self, "TableNotEnabledException"))
            status = RUN(self, "DeleteTable", &request);
    } while (failed_with(self, "TableNotDisabledException") && pause_before(self, deadline));
    return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status;
}

static sk_status remove_guest(change *self, const sk_stored_table *guest)
{
    Skpb__ModifyTable request = SKPB__MODIFY_TABLE__INIT;
    request.name = &self->job.table;
    sk_status status = sk_admin_fetch(&request.schema, &self->job, false);
    if (!status && sk_schema_remove_guests(request.schema, guest))
        status = RUN(self, "ModifyTable", &request);
    return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status;
}

sk_status sk_admin_drop_table(sk_session *session, const sk_stored_table *table, sk_error *err)
{
    change self;
    sk_status status = begin(&self, session, table->name, err);
    if (!status) status = table->guest ? remove_guest(&self, table) : drop(&self);
    return end(&self, status, table->guest ? "remove a family from" : "drop");
}
