/* The table of HBase's exceptions. Inside a Multi only a class's name travels, so the table also
 * lists the subclasses of DoNotRetryIOException that reads and writes can meet. */
#include "store/hbase/fault.h"

#include <stdio.h>

#include "store/hbase/unpack.h"

/* The scopes in which a class is only ever thrown before anything is written.
 *
 * A region commits a list of plain mutations in several steps, and when a later step throws, every
 * mutation is given that exception, even those already committed. So a region that closes or fills
 * up proves nothing about a single action. An atomic region action is one step. */
enum {
    NOWHERE = 0,
    CALL = 1 << SK_WHOLE_CALL,
    REGION = 1 << SK_REGION_ACTION,
    LONE = 1 << SK_LONE_ACTION,
    ANYWHERE = CALL | REGION | LONE | 1 << SK_SINGLE_ACTION,
};

typedef struct known_exception {
    const char *name;
    sk_remedy remedy;
    unsigned unapplied;
    sk_status status; /* with SK_GIVE_UP */
} known_exception;

static const known_exception known[] = {
    {"NotServingRegionException", SK_RELOCATE, REGION},
    {"RegionMovedException", SK_RELOCATE, REGION},
    {"RegionOpeningException", SK_RELOCATE, REGION},
    {"WrongRegionException", SK_RELOCATE, REGION},
    {"ServerNotRunningYetException", SK_LEAVE_SERVER, CALL},
    {"RegionServerStoppedException", SK_LEAVE_SERVER, NOWHERE},
    {"RegionServerAbortedException", SK_LEAVE_SERVER, NOWHERE},
    {"MasterStoppedException", SK_LEAVE_SERVER, NOWHERE},

    {"RegionTooBusyException", SK_BACK_OFF, REGION},
    {"RpcThrottlingException", SK_BACK_OFF, REGION},
    {"CallQueueTooBigException", SK_BACK_OFF, CALL},
    {"CallDroppedException", SK_BACK_OFF, CALL},
    {"PleaseHoldException", SK_BACK_OFF, CALL},
    {"MultiActionResultTooLarge", SK_REPEAT, ANYWHERE},

    /* These say "do not retry" of one scanner. A new one may do better. */
    {"UnknownScannerException", SK_BACK_OFF, NOWHERE},
    {"ScannerResetException", SK_BACK_OFF, NOWHERE},
    {"OutOfOrderScannerNextException", SK_BACK_OFF, NOWHERE},
    {"LeaseException", SK_BACK_OFF, NOWHERE},

    {"TableNotFoundException", SK_GIVE_UP, NOWHERE, SIDEKEY_NOT_FOUND},
    {"NamespaceNotFoundException", SK_GIVE_UP, NOWHERE, SIDEKEY_NOT_FOUND},
    {"TableExistsException", SK_GIVE_UP, NOWHERE, SIDEKEY_EXISTS},
    {"NamespaceExistException", SK_GIVE_UP, NOWHERE, SIDEKEY_EXISTS},
    {"NoSuchColumnFamilyException", SK_GIVE_UP, ANYWHERE, SIDEKEY_INVALID},
    {"FailedSanityCheckException", SK_GIVE_UP, ANYWHERE, SIDEKEY_IO},
    {"AccessDeniedException", SK_GIVE_UP, ANYWHERE, SIDEKEY_IO},
    {"SpaceLimitingException", SK_GIVE_UP, ANYWHERE, SIDEKEY_FULL},
    {"QuotaExceededException", SK_GIVE_UP, ANYWHERE, SIDEKEY_LIMIT},
    {"RequestTooBigException", SK_GIVE_UP, CALL, SIDEKEY_LIMIT},
    {"RowTooBigException", SK_GIVE_UP, NOWHERE, SIDEKEY_LIMIT},
    {"CorruptHFileException", SK_GIVE_UP, NOWHERE, SIDEKEY_CORRUPT},
    {"CoprocessorException", SK_GIVE_UP, NOWHERE, SIDEKEY_IO},
    {"ConstraintException", SK_GIVE_UP, NOWHERE, SIDEKEY_IO},
    {"DoNotRetryIOException", SK_GIVE_UP, NOWHERE, SIDEKEY_IO},
};

static known_exception look_up(const char *name, bool do_not_retry)
{
    for (size_t i = 0; i < SK_COUNT(known); i++)
        if (strcmp(known[i].name, name) == 0) return known[i];
    return (known_exception){name, do_not_retry ? SK_GIVE_UP : SK_RELOCATE, NOWHERE, SIDEKEY_IO};
}

/* The first line of a trace, without the class that leads it, once or more. */
static sk_slice message_of(const sk_exception *exception)
{
    sk_slice line = exception->trace, class_name = sk_slice_str(exception->class_name);
    const uint8_t *end = line.size ? memchr(line.data, '\n', line.size) : NULL;
    if (end) line.size = (size_t)(end - line.data);
    while (class_name.size && sk_slice_starts_with(line, class_name)) {
        line = sk_slice_skip(line, class_name.size);
        if (sk_slice_starts_with(line, sk_slice_str(": "))) line = sk_slice_skip(line, 2);
    }
    return line.size ? line : sk_slice_str("no reason given");
}

static bool says(sk_slice message, const char *words)
{
    return memmem(message.data, message.size, words, strlen(words));
}

void sk_fault_from_exception(sk_fault *fault, const sk_exception *exception, const char *server)
{
    const char *dot = strrchr(exception->class_name, '.');
    const char *name = dot ? dot + 1 : exception->class_name;
    sk_slice message = message_of(exception);
    /* Before 2.6, a master refuses an unknown setting with an exception that invites a retry. */
    known_exception kind =
        look_up(name, exception->do_not_retry || says(message, "No enum constant "));
    /* The coprocessor throws only before the step that it was called for commits. */
    if (says(message, "sidekey: ")) kind.unapplied |= REGION | LONE;

    fault->row_changed = strcmp(name, "FailedSanityCheckException") == 0 &&
                         says(message, "sidekey: the row changed");
    fault->remedy = kind.remedy;
    fault->unknown = kind.name == name; /* rather than the table's copy */
    fault->unapplied = kind.unapplied >> exception->scope & 1;
    snprintf(fault->exception, sizeof fault->exception, "%s", name);
    sk_error_set(&fault->error, kind.remedy == SK_GIVE_UP ? kind.status : SIDEKEY_UNAVAILABLE,
                 "%s answered %s: %.*s", server, name, SK_PRINT(message));
    if (strcmp(name, "NoSuchColumnFamilyException") == 0 &&
        says(message, "family " SK_COPROCESSOR_FAMILY " "))
        sk_error_set(&fault->error, kind.status,
                     "it has lost Sidekey's coprocessor, as a restore can make it: run `sidekey "
                     "upgrade`");
}

void sk_fault_from_error(sk_fault *fault, const sk_error *error, bool sent)
{
    fault->remedy = error->status == SIDEKEY_UNAVAILABLE ? SK_LEAVE_SERVER : SK_GIVE_UP;
    fault->unapplied = !sent;
    fault->row_changed = fault->unknown = false;
    fault->exception[0] = 0;
    fault->error = *error;
}
