/* Connects the library's callbacks to the console and to Ctrl-C. */
#include "session.h"

static bool show_progress(void *context, const sidekey_progress *progress)
{
    session *s = context;
    console_progress(&s->console, progress);
    return !interrupts_cancel(&s->interrupts);
}

static void show_notice(void *context, const char *message)
{
    session *s = context;
    console_say(&s->console, "Note: %s", message);
}

void session_init(session *s)
{
    *s = (session){0};
    console_init(&s->console);
}

sk_status session_open(session *s, store_policy policy, sk_error *err)
{
    if (!s->store || !*s->store)
        return sk_fail(err, SIDEKEY_INVALID,
                       "no store given: pass --store FOLDER, or set SIDEKEY_STORE");
    SK_TRY(interrupts_start(&s->interrupts, err));
    sidekey_options options = {.size = sizeof options,
                               .must_exist = policy == STORE_MUST_EXIST,
                               .progress = show_progress,
                               .notice = show_notice,
                               .context = s};
    return sidekey_open(&s->db, s->store, &options, err);
}

void session_close(session *s)
{
    sidekey_close(s->db);
    interrupts_stop(&s->interrupts);
    console_close(&s->console);
    sk_buf_free(&s->summary);
    sk_arena_free(&s->arena);
}
