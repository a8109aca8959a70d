/* Virtual time, chance and the tasks that run in them, all on one thread. The seed decides
 * everything: nothing here reads a clock or depends on an address.
 *
 * A task is a coroutine. It runs until it sleeps, and takes no time to do so. */
#ifndef SIM_WORLD_H
#define SIM_WORLD_H

#include <stdio.h>

#include "base/arena.h"
#include "base/buf.h"

/* Spans of time, in microseconds. */
#define MS UINT64_C(1000)
#define SECOND (1000 * MS)
#define HOUR (3600 * SECOND)

typedef void world_action(void *context);

typedef struct sim_world {
    uint64_t now; /* since the run began */
    uint64_t chance;
    FILE *trace;        /* or NULL */
    char failure[1024]; /* the first; empty if there is none */
    sk_arena arena;     /* lasts for the run */

    sk_buf events; /* a heap, earliest first */
    uint64_t scheduled;
    struct task *running;
} sim_world;

/* Runs until nothing more is scheduled. */
void world_run(sim_world *world);
void world_free(sim_world *world);

/* Actions that are due at the same time run in the order scheduled. They must not sleep. */
void world_after(sim_world *world, uint64_t delay, world_action *action, void *context);
void world_spawn(sim_world *world, world_action *run, void *context);
void world_sleep(sim_world *world, uint64_t span);

/* The true time, in milliseconds since 1970. */
int64_t world_wall_ms(const sim_world *world);

uint64_t world_random(sim_world *world);
uint64_t world_below(sim_world *world, uint64_t bound);
bool world_percent(sim_world *world, unsigned percent);
/* Between the two, with every order of magnitude as likely as the next. */
uint64_t world_span(sim_world *world, uint64_t least, uint64_t most);
#define world_pick(world, array) ((array)[world_below(world, SK_COUNT(array))])

/* Adds a line to the trace. Without one, the arguments are not evaluated. */
#define world_note(world, ...) ((world)->trace ? world_print(world, __VA_ARGS__) : (void)0)
void world_print(sim_world *world, const char *format, ...) SK_PRINTF(2, 3);
void world_fail(sim_world *world, const char *format, ...) SK_PRINTF(2, 3);

/* These last for the run, and end the program if memory runs out. */
#define world_new(world, type, count) ((type *)must(sk_arena_new(&(world)->arena, type, count)))
sk_slice world_copy(sim_world *world, sk_slice bytes);
const char *world_text(sim_world *world, const char *format, ...) SK_PRINTF(2, 3);
const char *world_escape(sim_world *world, sk_slice bytes);
void *must(const void *allocated) __attribute__((returns_nonnull));

#endif
