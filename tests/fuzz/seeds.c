/* With no argument, replays each seed: whole, cut short, and with a byte spoilt. With the name of a
 * folder, writes the seeds there. */
#include <limits.h>
#include <stdio.h>

#include "fuzz/hook_fuzz.h"

enum { STRIDE = 5 };

static bool replay(sk_buf *seed, size_t number)
{
    if (!run_input(sk_buf_slice(seed))) return false;
    for (size_t i = number % STRIDE; i < seed->size; i += STRIDE) {
        run_input(sk_slice_of(seed->data, i));
        seed->data[i] ^= 0x80;
        run_input(sk_buf_slice(seed));
        seed->data[i] ^= 0x80;
    }
    return true;
}

static bool save(const sk_buf *seed, size_t number, const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%zu", folder, number);
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    bool whole = fwrite(seed->data, 1, seed->size, file) == seed->size;
    return fclose(file) == 0 && whole;
}

int main(int argc, char **argv)
{
    sk_buf seed = {0};
    bool good = true;
    for (size_t number = 0; good && add_seed(&seed, number); number++) {
        good = argc > 1 ? save(&seed, number, argv[1]) : replay(&seed, number);
        if (!good) fprintf(stderr, "seed %zu %s\n", number, argc > 1 ? "was not saved" : "failed");
        sk_buf_clear(&seed);
    }
    sk_buf_free(&seed);
    return !good;
}
