/* Chooses whether a get names its cells, or reads their families whole.
 *
 * A server spends more on following a list of cells than on a few cells too many. But a family may
 * hold any amount that the table does not declare. So a session that keeps coming back to a table
 * reads whole families, until it meets a large row. */
#include "base/hash.h"
#include "store/hbase/unpack.h"

enum { NAMING_GETS = 16, LARGE_ROW = 2048 };

void sk_girth_apply(sk_unpacker *unpacker, sk_girth *girth)
{
    sk_selection *selection = &unpacker->selection;
    if (!selection->count || unpacker->history) return;
    uint64_t table = sk_hash(sk_slice_str(unpacker->table->name), 0);
    if (girth->table != table) *girth = (sk_girth){table};
    unpacker->girth = girth;
    if (++girth->gets <= NAMING_GETS || girth->largest_row > LARGE_ROW) return;
    for (size_t i = 0; i < selection->count; i++)
        selection->columns[i]->n_qualifiers = 0;
}
