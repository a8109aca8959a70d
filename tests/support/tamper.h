/* Writes below the public API, to stage what other writers, crashes and damage leave behind. */
#ifndef TESTS_SUPPORT_TAMPER_H
#define TESTS_SUPPORT_TAMPER_H

#include "support/fixture.h"

/* Sets one cell of a row, or erases it if `bytes` has no data, and leaves the indexes alone. */
void tamper_cell(fixture *f, const char *table, const char *key, const char *column,
                 sk_slice bytes);

typedef enum tampering { REMOVE_ENTRY, MAKE_PENDING } tampering;

/* Does that to every entry of the index that names the row, or to all if `key` is NULL. */
void tamper_entries(fixture *f, const char *name, const char *key, tampering what);

#endif
