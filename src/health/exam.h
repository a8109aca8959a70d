/* An examination: it fills in what sidekey_examine() measures, and draws its warnings from that.
 *
 *     load.c      regions and their rates, from the master
 *     servers.c   caches and garbage collection, from the servers' web interfaces
 *     vitals.c    each index's state, journal, lag, pending entries, verifies and use
 *     design.c    what is amiss in a table's indexes taken together, and in its layout
 *     fixes.c     the statements and commands that warnings suggest
 *
 * It runs when things are broken, so a master, a server or an index that does not answer costs a
 * few seconds and some facts, and never the report. Running out of memory shows in arena->failed.
 */
#ifndef SK_HEALTH_EXAM_H
#define SK_HEALTH_EXAM_H

#include "catalog/db.h"
#include "store/cluster.h"

/* A table, and its description, with one of `indexes` for each of its own. */
typedef struct sk_patient {
    const sk_table *table;
    sidekey_table_info *info;
    sidekey_index_info *indexes;
    const size_t *ranges_left; /* for each index that is building */
} sk_patient;

typedef struct sk_exam {
    sidekey_db *db;
    sk_session *session;
    sk_arena *arena; /* the report's */
    const sk_patient *patients;
    size_t patient_count;
    const sidekey_catalog *earlier; /* may be NULL */

    int64_t now;
    sk_cluster_load load; /* empty unless a master has told */
    unsigned silences;    /* how many indexes have not answered */
    sk_buf warnings;
} sk_exam;

/* The caller has set the fields up to `earlier`. */
sk_status sk_examine(sidekey_catalog *report, sk_exam *exam, sk_error *err);

/* ---- Warnings -------------------------------------------------------------------------------- */

/* NULL for what does not apply. The names live as long as the report. */
typedef struct sk_about {
    const char *table, *index, *server;
} sk_about;

static inline sk_about sk_about_index(const sk_patient *patient, size_t index)
{
    return (sk_about){patient->info->name, patient->indexes[index].name};
}

/* As sidekey_warning's `fix` and `fix_in`. */
typedef struct sk_fix {
    const char *text, *in;
} sk_fix;

void sk_warn(sk_exam *exam, sk_about about, sidekey_level level, sidekey_trouble trouble,
             sk_fix fix, const char *format, ...) SK_PRINTF(6, 7);

/* As the earlier report has them; NULL if it does not. */
const sidekey_table_info *sk_earlier_table(const sk_exam *exam, sk_about about);
const sidekey_index_info *sk_earlier_index(const sk_exam *exam, sk_about about);

/* Moves text into the report, and frees the buffer. */
const char *sk_exam_keep(sk_exam *exam, sk_buf *text);

/* ---- fixes.c --------------------------------------------------------------------------------- */

/* "sidekey COMMAND NAME OPTION", where `option` may be "". */
sk_fix sk_fix_by_command(sk_exam *exam, const char *command, const char *name, const char *option);
sk_fix sk_fix_by_hbase(sk_exam *exam, const char *command, const char *name);
sk_fix sk_fix_by_dropping(sk_exam *exam, const sk_index *index);

/* Builds a twin of the index that is salted by row key, and only then drops the index. */
sk_fix sk_fix_by_salting(sk_exam *exam, const sk_index *index);

/* Gives these families of the table a setting. With `rewrite`, their files follow at once. */
sk_fix sk_fix_by_altering(sk_exam *exam, const sk_table *table, const char *const *families,
                          size_t count, const char *setting, bool rewrite);

/* The name of a table in the HBase shell. */
const char *sk_exam_full_name(sk_exam *exam, const sk_stored_table *table);

/* ---- The parts ------------------------------------------------------------------------------- */

sk_status sk_examine_load(sk_exam *exam, sk_error *err);
void sk_examine_servers(sidekey_catalog *report, sk_exam *exam);
sk_status sk_examine_vitals(sk_exam *exam, const sk_patient *patient, sk_error *err);
void sk_examine_design(sk_exam *exam, const sk_patient *patient);

#endif
