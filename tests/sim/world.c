#include "world.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_SIZE = 1 << 20, GUARD_SIZE = 64 << 10 };

/* A run that schedules this many events is taken to be endless. */
enum { MAX_EVENTS = 2000000 };

void *must(const void *allocated)
{
    if (allocated) return (void *)allocated;
    perror("simulator");
    abort();
}

/* ---- Events ---------------------------------------------------------------------------------- */

typedef struct event {
    uint64_t time, number;
    world_action *action;
    void *context;
} event;

static bool precedes(const event *a, const event *b)
{
    return a->time != b->time ? a->time < b->time : a->number < b->number;
}

void world_after(sim_world *world, uint64_t delay, world_action *action, void *context)
{
    event added = {world->now + delay, ++world->scheduled, action, context};
    if (added.number == MAX_EVENTS) world_fail(world, "the run does not end");
    size_t at = world->events.size / sizeof added;
    must(sk_buf_extend(&world->events, sizeof added));
    event *heap = (event *)world->events.data;
    for (; at && precedes(&added, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
}

static event take_earliest(sim_world *world)
{
    event *heap = (event *)world->events.data, earliest = heap[0];
    world->events.size -= sizeof earliest;
    size_t count = world->events.size / sizeof earliest, at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && precedes(&heap[child + 1], &heap[child])) child++;
        if (precedes(&heap[count], &heap[child])) break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return earliest;
}

void world_run(sim_world *world)
{
    while (world->events.size) {
        event next = take_earliest(world);
        world->now = next.time;
        next.action(next.context);
    }
}

void world_free(sim_world *world)
{
    sk_buf_free(&world->events);
    sk_arena_free(&world->arena);
}

int64_t world_wall_ms(const sim_world *world)
{
    return INT64_C(1800000000000) + (int64_t)(world->now / MS);
}

/* ---- Tasks ----------------------------------------------------------------------------------- */

typedef struct fiber {
    ucontext_t registers;
    const void *stack;
    size_t stack_size;
} fiber;

typedef struct task {
    sim_world *world;
    world_action *run;
    void *context;
    fiber own, scheduler;
    bool ended;
} task;

/* AddressSanitizer must be told when the stack changes. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define leave_stack __sanitizer_start_switch_fiber
#define enter_stack __sanitizer_finish_switch_fiber
#define forget_stack __asan_unpoison_memory_region
#else
#define forget_stack(stack, size) ((void)(stack))
#define leave_stack(saved, stack, size) ((void)(saved))
#define enter_stack(saved, stack, size) ((void)(saved))
#endif

/* As swapcontext(), which AddressSanitizer warns of and makes slow. */
static void switch_to(fiber *to, fiber *from, bool for_good)
{
    void *saved = NULL;
    volatile bool back = false;
    getcontext(&from->registers);
    if (!back) {
        back = true;
        leave_stack(for_good ? NULL : &saved, to->stack, to->stack_size);
        setcontext(&to->registers);
    }
    enter_stack(saved, NULL, NULL);
}

/* makecontext() passes only ints, so the task's address comes in two halves. */
static void enter(unsigned first, unsigned second)
{
    unsigned halves[] = {first, second};
    task *self;
    memcpy(&self, halves, sizeof self);
    enter_stack(NULL, &self->scheduler.stack, &self->scheduler.stack_size);
    self->run(self->context);
    self->ended = true;
    switch_to(&self->scheduler, &self->own, true);
}

static void resume(void *context)
{
    task *self = context;
    self->world->running = self;
    switch_to(&self->own, &self->scheduler, false);
    self->world->running = NULL;
    if (!self->ended) return;
    forget_stack(self->own.stack, STACK_SIZE); /* its last frames never returned */
    munmap((void *)self->own.stack, STACK_SIZE);
}

void world_spawn(sim_world *world, world_action *run, void *context)
{
    void *stack =
        mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(stack == MAP_FAILED || mprotect(stack, GUARD_SIZE, PROT_NONE) ? NULL : stack);
    task *self = world_new(world, task, 1);
    *self = (task){world, run, context, .own = {.stack = stack, .stack_size = STACK_SIZE}};

    unsigned halves[2] = {0};
    memcpy(halves, &self, sizeof self);
    getcontext(&self->own.registers);
    self->own.registers.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    makecontext(&self->own.registers, (void (*)(void))enter, 2, halves[0], halves[1]);
    world_after(world, 0, resume, self);
}

void world_sleep(sim_world *world, uint64_t span)
{
    task *self = world->running;
    world_after(world, span, resume, self);
    switch_to(&self->scheduler, &self->own, false);
}

/* ---- Chance ---------------------------------------------------------------------------------- */

/* SplitMix64. */
uint64_t world_random(sim_world *world)
{
    uint64_t mixed = world->chance += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

uint64_t world_below(sim_world *world, uint64_t bound)
{
    return bound ? world_random(world) % bound : 0;
}

bool world_percent(sim_world *world, unsigned percent)
{
    return percent && world_below(world, 100) < percent;
}

uint64_t world_span(sim_world *world, uint64_t least, uint64_t most)
{
    uint64_t doublings = 0;
    while (least << (doublings + 1) < most)
        doublings++;
    uint64_t floor = least << world_below(world, doublings + 1);
    uint64_t span = floor + world_below(world, floor);
    return SK_MIN(span, most);
}

/* ---- Text ------------------------------------------------------------------------------------ */

void world_print(sim_world *world, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(world->trace, "%7" PRIu64 ".%03" PRIu64 "  ", world->now / MS, world->now % MS);
    vfprintf(world->trace, format, arguments);
    fputc('\n', world->trace);
    va_end(arguments);
}

void world_fail(sim_world *world, const char *format, ...)
{
    if (*world->failure) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(world->failure, sizeof world->failure, format, arguments);
    va_end(arguments);
    world_note(world, "FAILURE: %s", world->failure);
    world->trace = NULL; /* what follows is only the unwinding */
}

sk_slice world_copy(sim_world *world, sk_slice bytes)
{
    return sk_slice_of(must(sk_arena_copy(&world->arena, bytes).data), bytes.size);
}

const char *world_text(sim_world *world, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return (const char *)world_copy(world, sk_slice_str(text)).data;
}

const char *world_escape(sim_world *world, sk_slice bytes)
{
    char *text = world_new(world, char, 4 * bytes.size + 1), *end = text;
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        end += snprintf(end, 5, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    return text;
}
