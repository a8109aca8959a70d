/* Sends Sidekey's side of the scripts through PostgreSQL and the foreign data wrapper, on a server
 * that tests/cluster/postgres started. Definitions and batches still go through the C API. */
#include "property.h"

#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The numbers of PostgreSQL's types. */
enum { BOOL = 16, BYTEA, INT8 = 20, INT2, INT4 = 23, FLOAT4 = 700, FLOAT8 };
enum { DATE = 1082, TIMESTAMPTZ = 1184 };

/* ---- The connection -------------------------------------------------------------------------- */

/* PostgreSQL 15 has no minimum or maximum of booleans and bytes. */
static const char SET_UP[] = "SET timezone = UTC; SET jit = off; SET client_min_messages = error;"
                             "CREATE EXTENSION IF NOT EXISTS sidekey_fdw SCHEMA public;"
                             "CREATE FUNCTION lesser(anyelement, anyelement) RETURNS anyelement"
                             "  AS 'SELECT least($1, $2)' LANGUAGE sql STRICT;"
                             "CREATE FUNCTION greater(anyelement, anyelement) RETURNS anyelement"
                             "  AS 'SELECT greatest($1, $2)' LANGUAGE sql STRICT;"
                             "CREATE AGGREGATE min(boolean) (sfunc = lesser, stype = boolean);"
                             "CREATE AGGREGATE max(boolean) (sfunc = greater, stype = boolean);"
                             "CREATE AGGREGATE min(bytea) (sfunc = lesser, stype = bytea);"
                             "CREATE AGGREGATE max(bytea) (sfunc = greater, stype = bytea);";

static char schema[32]; /* and the server's name */

/* The server may run as another user. */
static void share_folder(const char *store)
{
    static const char *const FILES[] = {"", "/data.mdb", "/lock.mdb"};
    for (size_t i = 0; i < SK_COUNT(FILES); i++) {
        char path[1024];
        snprintf(path, sizeof path, "%s%s", store, FILES[i]);
        if (chmod(path, 0777)) abandon();
    }
}

PGconn *open_postgres(const char *address, const char *store)
{
    if (store[0] == '/') share_folder(store);
    char script[sizeof SET_UP + 1024];
    snprintf(schema, sizeof schema, "property_%08x", arc4random());
    snprintf(script, sizeof script,
             "CREATE SCHEMA %s; SET search_path = %s; %s"
             "CREATE SERVER %s FOREIGN DATA WRAPPER sidekey_fdw OPTIONS (store '%s')",
             schema, schema, SET_UP, schema, store);
    PGconn *connection = PQconnectdb(address);
    PGresult *result = PQexec(connection, script);
    if (PQresultStatus(result) != PGRES_COMMAND_OK) {
        fprintf(stderr, "PostgreSQL: %s", PQerrorMessage(connection));
        abandon();
    }
    PQclear(result);
    return connection;
}

void close_postgres(PGconn *connection)
{
    PQfinish(connection);
}

static void run(world *w, const char *text)
{
    PGresult *result = PQexec(w->postgres, text);
    if (PQresultStatus(result) != PGRES_COMMAND_OK) report(w, "%s", PQerrorMessage(w->postgres));
    PQclear(result);
}

void import_tables(world *w)
{
    run(w, format(w,
                  "IMPORT FOREIGN SCHEMA sidekey LIMIT TO (%s, %s) FROM SERVER %s INTO %s "
                  "OPTIONS (cursors 'true')",
                  w->tables[INDEXED], w->tables[TWIN], schema, schema));
}

/* ---- Constants ------------------------------------------------------------------------------- */

/* Text has no zero bytes, and a boolean, a real or a double is compared only with its like. */
bool can_say(world *w, const column *of, sample value)
{
    sidekey_kind kind = of->type->family->kind;
    if (!w->postgres) return true;
    if (kind == SIDEKEY_BOOLEAN || kind == SIDEKEY_DOUBLE) return value.tier <= of->type->tier;
    return !strstr(value.spellings, "CAST(") || strstr(value.spellings, "x'6101'");
}

static const char *type_of(const column *of, sample value)
{
    bool odd = value.tier == UNSTORABLE;
    switch (of->type->family->kind) {
    case SIDEKEY_BOOLEAN: return "boolean";
    case SIDEKEY_INTEGER: return odd ? "numeric" : "bigint";
    case SIDEKEY_DOUBLE: return strcmp(of->type->name, "REAL") == 0 ? "real" : "float8";
    case SIDEKEY_DECIMAL: return "numeric";
    case SIDEKEY_DATE: return odd ? "timestamp" : "date";
    case SIDEKEY_TIMESTAMP: return "timestamptz";
    case SIDEKEY_BLOB: return "bytea";
    default: return "text";
    }
}

/* As PostgreSQL reads the value in; NULL for NULL. It calls the year 0 "1 BC". */
static const char *input_of(world *w, const column *of, sample value)
{
    sidekey_kind kind = of->type->family->kind;
    const char *literal = native_literal(w, value);
    sidekey_value native = evaluate(w, literal);
    if (native.kind == SIDEKEY_NULL) return NULL;
    if (kind == SIDEKEY_BLOB) return format(w, "\\x%.*s", (int)strlen(literal) - 3, literal + 2);
    if (native.kind != SIDEKEY_TEXT)
        return strstr(literal, "1e999") ? format(w, "%sInfinity", *literal == '-' ? "-" : "")
                                        : literal;
    const char *text = (const char *)native.as.bytes.data;
    bool is_time = kind == SIDEKEY_DATE || kind == SIDEKEY_TIMESTAMP;
    return is_time && strncmp(text, "0000", 4) == 0 ? format(w, "0001%s BC", text + 4) : text;
}

static const char *literal_of(world *w, const column *of, sample value)
{
    const char *input = input_of(w, of, value);
    return format(w, "%s::%s", input ? format(w, "$$%s$$", input) : "NULL", type_of(of, value));
}

const char *postgres_constant(world *w, const column *of, sample value)
{
    const char *native = native_literal(w, value);
    if (chance(w, 60)) return either(w, literal_of(w, of, value), native);
    const char *input = input_of(w, of, value);
    return format(w, "%s%s", parameter(w, input ? sidekey_text(input) : sidekey_null(), native),
                  either(w, format(w, "::%s", type_of(of, value)), ""));
}

const char *postgres_prefix(world *w, const char *name, const column *of, sample value)
{
    const char *prefix = literal_of(w, of, value);
    if (!input_of(w, of, value)) return "FALSE";
    if (of->type->family->kind == SIDEKEY_TEXT)
        return format(w, "starts_with(%s, %s)", name, prefix);
    return format(w, "substr(%s, 1, length(%s)) = %s", name, prefix, prefix);
}

/* ---- Statements ------------------------------------------------------------------------------ */

/* Half of the statements get a generic plan, which knows no parameter's value. */
static PGresult *execute(world *w, const statement *s)
{
    const char *values[MAX_PARAMETERS];
    for (size_t i = 0; i < s->value_count; i++)
        values[i] = s->values[i].kind ? format(w, "%.*s", SK_PRINT(s->values[i].as.bytes)) : NULL;
    if (s->value_count)
        run(w,
            format(w, "SET plan_cache_mode = force_%s_plan", chance(w, 50) ? "generic" : "custom"));
    return PQexecParams(w->postgres, s->text, (int)s->value_count, NULL, values, NULL, NULL, 0);
}

int64_t change_postgres(world *w, const statement *s)
{
    PGresult *result = execute(w, s);
    const char *failure = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (failure && strcmp(failure, "23505") != 0) report(w, "%s", PQerrorMessage(w->postgres));
    int64_t changes = failure ? -1 : strtoll(PQcmdTuples(result), NULL, 10);
    PQclear(result);
    return changes;
}

/* From "2026-03-01 08:00:00.5+00" to what Sidekey prints. */
static const char *time_of(world *w, const char *text)
{
    int size = (int)strcspn(text, "+");
    if (strstr(text, " BC"))
        text = format(w, "0000%.*s", SK_MIN(size, (int)strlen(text) - 3) - 4, text + 4);
    text = format(w, "%.*s", size, text);
    return strchr(text, '.') ? format(w, "%.23s", format(w, "%s00", text)) : text;
}

static sidekey_value blob_of(world *w, const char *text)
{
    size_t size;
    unsigned char *bytes = PQunescapeBytea((const unsigned char *)text, &size);
    if (!bytes) report(w, "out of memory");
    sidekey_value value = sidekey_blob(memcpy(allocate(w, size), bytes, size), size);
    PQfreemem(bytes);
    return value;
}

static sidekey_value value_of(world *w, const PGresult *result, int row, int place)
{
    const char *text = PQgetvalue(result, row, place);
    if (PQgetisnull(result, row, place)) return sidekey_null();
    switch (PQftype(result, place)) {
    case BOOL: return sidekey_boolean(*text == 't');
    case INT2:
    case INT4:
    case INT8: return sidekey_integer(strtoll(text, NULL, 10));
    case FLOAT4:
    case FLOAT8: return sidekey_double(strtod(text, NULL));
    case BYTEA: return blob_of(w, text);
    case DATE:
    case TIMESTAMPTZ: return sidekey_text(time_of(w, text));
    default: return sidekey_text(text);
    }
}

void ask_postgres(world *w, answer *to, const statement *s, const char **token)
{
    PGresult *result = execute(w, s);
    if (PQresultStatus(result) != PGRES_TUPLES_OK) report(w, "%s", PQerrorMessage(w->postgres));
    int count = PQnfields(result) - (token != NULL);
    for (int row = 0; row < PQntuples(result); row++) {
        sidekey_value values[MAX_COLUMNS];
        for (int i = 0; i < count; i++)
            values[i] = value_of(w, result, row, i);
        add_row(w, to, values, (size_t)count, 0);
        if (token) *token = format(w, "%s", PQgetvalue(result, row, count));
    }
    PQclear(result);
}
