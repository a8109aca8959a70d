/* The fuzz target for the coprocessor's native methods, and its seeds. An input is
 *
 *     kind (1) | choice (1) | the rest
 *
 * where the kind says what the rest is. For a record, the choice is the room's size and alignment.
 * For the others it is the definition to plan against. */
#ifndef TESTS_FUZZ_HOOK_FUZZ_H
#define TESTS_FUZZ_HOOK_FUZZ_H

#include "base/buf.h"

enum {
    FUZZ_RECORD, /* to compile, and then plan some rows against */
    FUZZ_ROWS,   /* to plan as they are */
    FUZZ_SCRIPT, /* for add_scripted_rows(), which lets a mutation keep rows well-formed */
    FUZZ_KINDS
};
enum { DEFINITION_COUNT = 3 };

/* Returns whether Java got a result, and aborts if it got a malformed one. */
bool run_input(sk_slice input);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void add_definition(sk_buf *record, size_t number);
void add_scripted_rows(sk_buf *rows, sk_slice script);
void add_script(sk_buf *script, size_t number); /* a valid value in each column, and some more */

/* Adds one seed; false if there are not that many. */
bool add_seed(sk_buf *input, size_t number);

#endif
