/* Snapshots and the write lock, among threads and among processes that may die at any moment. */
#include "harness.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void a_read_session_keeps_its_snapshot(void **state)
{
    fixture *f = *state;
    assert_ok(f, commit_rows(f, (numbers){0, 500, 1}));
    sk_session *old = begin(f, SK_READ), *same = begin(f, SK_READ), *writer = begin(f, SK_WRITE);
    for (size_t i = 1; i <= 5; i++) {
        assert_ok(f, put_rows(f, writer, (numbers){0, 1000 * i, 1}));
        assert_ok(f, sk_session_commit(writer, &f->err));
    }
    sk_session *fresh = begin(f, SK_READ);
    size_t count;
    assert_ok(f, count_rows(&count, f, old));
    assert_int_equal(count, 500);
    assert_int_equal(writer->epoch, 0);
    assert_int_equal(old->epoch, same->epoch);
    assert_true(old->epoch > 0 && fresh->epoch > old->epoch);
    sk_session_end(old);
    sk_session_end(same);
    sk_session_end(writer);
    sk_session_end(fresh);
}

static void keys_that_do_not_rise_are_refused(void **state)
{
    fixture *f = *state;
    sk_session *session = begin(f, SK_WRITE);
    assert_fails(f, put_rows(f, session, (numbers){7, 2, 0}), SIDEKEY_INVALID, "do not rise");
    sk_session_end(session);
}

/* Adds two rows after the last, with a commit between: an odd count betrays another writer. */
static sk_status append_pair(fixture *f)
{
    sk_session *session;
    size_t count;
    SK_TRY(sk_session_begin(&session, f->store, SK_WRITE, &f->err));
    sk_status status = count_rows(&count, f, session);
    for (size_t i = 0; !status && i < 2; i++) {
        status = count % 2 ? SIDEKEY_CORRUPT : put_rows(f, session, (numbers){count + i, 1, 1});
        if (!status) status = sk_session_commit(session, &f->err);
    }
    sk_session_end(session);
    return status;
}

enum { WRITERS = 4, PAIRS = 25 };

/* Opens the store for itself. Returns NULL on success. */
static void *append_pairs(void *context)
{
    fixture f = *(fixture *)context;
    sk_status status = sk_embedded_open(&f.store, f.folder, NULL, &f.err);
    for (size_t i = 0; !status && i < PAIRS; i++)
        status = append_pair(&f);
    close_store(&f);
    return status ? context : NULL;
}

static void threads_write_one_at_a_time(void **state)
{
    pthread_t threads[WRITERS];
    for (size_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, append_pairs, *state), 0);
    for (size_t i = 0; i < WRITERS; i++) {
        void *failure;
        assert_int_equal(pthread_join(threads[i], &failure), 0);
        assert_null(failure);
    }
    assert_int_equal(committed_rows(*state), WRITERS * PAIRS * 2);
}

static pid_t start_child(void *(*work)(void *), fixture *f)
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) _exit(work(f) != NULL);
    return child;
}

static void kill_child(pid_t child)
{
    int status;
    assert_int_equal(kill(child, SIGKILL), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
}

static void processes_create_one_store_and_write_one_at_a_time(void **state)
{
    fixture *f = *state;
    f->table.id = SK_CATALOG_ID;
    for (int round = 0; round < 4; round++) {
        snprintf(f->folder, sizeof f->folder, "%s/%d/a/b", f->root, round);
        for (size_t i = 0; i < WRITERS; i++)
            start_child(append_pairs, f);
        for (size_t i = 0; i < WRITERS; i++) {
            int status;
            assert_true(wait(&status) > 0);
            assert_int_equal(status, 0);
        }
        reopen(f, NULL);
        assert_int_equal(committed_rows(f), WRITERS * PAIRS * 2);
    }
}

static void *append_hundreds_for_ever(void *context)
{
    fixture *f = context;
    sk_session *session;
    size_t count;
    if (sk_embedded_open(&f->store, f->folder, NULL, &f->err) ||
        sk_session_begin(&session, f->store, SK_WRITE, &f->err) || count_rows(&count, f, session))
        return f;
    while (!put_rows(f, session, (numbers){count, 100, 1}) && !sk_session_commit(session, &f->err))
        count += 100;
    return f;
}

/* The store stays open here, so nobody sets up LMDB's lock file afresh. */
static void a_killed_writer_leaves_whole_commits_and_no_lock(void **state)
{
    fixture *f = *state;
    for (unsigned round = 0; round < 40; round++) {
        pid_t child = start_child(append_hundreds_for_ever, f);
        usleep(3000 + 130 * round);
        kill_child(child);
        size_t before, after;
        sk_session *session = begin(f, SK_WRITE);
        assert_ok(f, count_rows(&before, f, session));
        assert_ok(f, put_rows(f, session, (numbers){before, 100, 1}));
        assert_ok(f, count_rows(&after, f, session));
        commit_and_end(f, session);
        assert_int_equal(before % 100, 0);
        assert_int_equal(after, before + 100);
        assert_int_equal(committed_rows(f), after);
    }
}

static void a_store_whose_creator_was_killed_opens(void **state)
{
    fixture *f = *state;
    f->table.id = SK_CATALOG_ID;
    for (unsigned round = 0; round < 40; round++) {
        snprintf(f->folder, sizeof f->folder, "%s/%u", f->root, round);
        pid_t child = start_child(append_hundreds_for_ever, f);
        usleep(100 * round);
        kill_child(child);
        reopen(f, NULL);
        assert_int_equal(committed_rows(f) % 100, 0);
    }
}

/* Holds the write lock and every reader slot that it can get, then stops itself. */
static void *hold_everything(void *context)
{
    fixture *f = context;
    sk_session *session;
    if (sk_embedded_open(&f->store, f->folder, NULL, &f->err) ||
        sk_session_begin(&session, f->store, SK_WRITE, &f->err) ||
        put_rows(f, session, (numbers){0, 1, 1}))
        return f;
    size_t count = 0;
    while (!sk_session_begin(&session, f->store, SK_READ, &f->err))
        count++;
    if (count > 4000 && f->err.status == SIDEKEY_UNAVAILABLE) raise(SIGSTOP);
    return f;
}

static void the_reader_slots_of_a_dead_process_come_back(void **state)
{
    fixture *f = *state;
    int status;
    pid_t child = start_child(hold_everything, f);
    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    assert_true(WIFSTOPPED(status));
    sk_session *session;
    sk_status refusal = sk_session_begin(&session, f->store, SK_READ, &f->err);
    kill_child(child);
    assert_fails(f, refusal, SIDEKEY_UNAVAILABLE, "too many queries");
    assert_int_equal(committed_rows(f), 0);
    assert_ok(f, commit_rows(f, (numbers){0, 1, 1}));
}

static void *open_and_read(void *context)
{
    fixture *f = context;
    sk_session *session;
    size_t count;
    bool failed = sk_embedded_open(&f->store, f->folder, NULL, &f->err) ||
                  sk_session_begin(&session, f->store, SK_READ, &f->err) ||
                  count_rows(&count, f, session) || count != 10;
    return failed ? f : NULL;
}

static void opening_does_not_wait_for_a_writer(void **state)
{
    fixture *f = *state;
    assert_ok(f, commit_rows(f, (numbers){0, 10, 1}));
    sk_session *session = begin(f, SK_WRITE);
    assert_ok(f, put_rows(f, session, (numbers){10, 10, 1}));
    int status;
    assert_true(waitpid(start_child(open_and_read, f), &status, 0) > 0);
    assert_int_equal(status, 0);
    commit_and_end(f, session);
}

int run_session_tests(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_read_session_keeps_its_snapshot),
        STORE_TEST(keys_that_do_not_rise_are_refused),
        STORE_TEST(threads_write_one_at_a_time),
        STORE_TEST(processes_create_one_store_and_write_one_at_a_time),
        STORE_TEST(a_killed_writer_leaves_whole_commits_and_no_lock),
        STORE_TEST(a_store_whose_creator_was_killed_opens),
        STORE_TEST(the_reader_slots_of_a_dead_process_come_back),
        STORE_TEST(opening_does_not_wait_for_a_writer),
    };
    return cmocka_run_group_tests_name("sessions", tests, NULL, NULL);
}
