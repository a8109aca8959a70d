/* Guesses the fields that a table's row keys are made of. */
#ifndef SK_INDEX_INSPECT_KEY_H
#define SK_INDEX_INSPECT_KEY_H

#include "core/schema.h"
#include "index/inspect_guess.h"

typedef enum sk_field_role {
    SK_ROLE_NONE,
    SK_ROLE_CONSTANT,
    SK_ROLE_SALT,
    SK_ROLE_REVERSED,  /* its last step reverses it */
    SK_ROLE_COUNTDOWN, /* Long.MAX_VALUE less a time */
} sk_field_role;

typedef struct sk_key_field {
    sk_key_step steps[4];
    size_t step_count;
    sk_values values; /* one for each key */
    sk_guess guess;
    sk_field_role role;
} sk_key_field;

enum { SK_MOST_FIELDS = 8 };

typedef struct sk_key_shape {
    sk_key_field whole; /* the primary key */
    sk_key_field fields[SK_MOST_FIELDS];
    size_t field_count;
} sk_key_shape;

/* `keys` are distinct, and at least one. The caller checks arena->failed before it uses *shape. */
void sk_guess_key(sk_key_shape *shape, sk_arena *arena, const sk_slice *keys, size_t count);

#endif
