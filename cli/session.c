/* Connects the library's callbacks to the console and to Ctrl-C. */
#include "store/hbase/hbase.h" /* first, as its parameters would shadow the type `session` */

#include "session.h"

static bool show_progress(void *context, const sidekey_progress *progress)
{
    session *s = context;
    if (s->on_progress)
        s->on_progress(s);
    else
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
    *s = (session){.options = {.size = sizeof s->options,
                               .progress = show_progress,
                               .notice = show_notice,
                               .context = s}};
    console_init(&s->console);
}

sk_status session_check_named(const session *s, sk_error *err)
{
    if (s->store && *s->store) return SIDEKEY_OK;
    return sk_fail(
        err, SIDEKEY_INVALID,
        "no store given: pass --store with a folder or an HBase address, or set SIDEKEY_STORE");
}

sk_status session_open(session *s, store_policy policy, sk_error *err)
{
    SK_TRY(session_check_named(s, err));
    SK_TRY(interrupts_start(&s->interrupts, err));
    s->options.must_exist = policy == STORE_MUST_EXIST;
    return sidekey_open(&s->db, s->store, &s->options, err);
}

bool session_is_on_hbase(const session *s)
{
    return sk_is_hbase_address(s->store);
}

void session_close(session *s)
{
    sidekey_close(s->db);
    interrupts_stop(&s->interrupts);
    console_close(&s->console);
    sk_buf_free(&s->summary);
    sk_arena_free(&s->arena);
}
