#include "index/directory.h"

#include <stdio.h>

#include "store/cluster.h"

enum { LISTING_LIFE_MS = 2000 };

void sk_directory_init(sk_directory *directory, sidekey_db *db)
{
    *directory = (sk_directory){db, PTHREAD_MUTEX_INITIALIZER};
}

void sk_directory_free(sk_directory *directory)
{
    pthread_mutex_destroy(&directory->lock);
    sk_buf_free(&directory->pairs);
}

static uint64_t now_ms(const sk_directory *self)
{
    return self->db->store->ops->cluster->steady_ms(self->db->store);
}

static void add_name(sk_buf *out, const char *name)
{
    sk_buf_add(out, sk_slice_of(name, strlen(name) + 1));
}

static const char *take_name(sk_slice *names)
{
    const char *name = (const char *)names->data;
    *names = sk_slice_skip(*names, strlen(name) + 1);
    return name;
}

static void add_logged_name(sk_buf *out, sk_store *store, const sk_table *table)
{
    sk_arena arena = {0};
    const char *name = store->ops->cluster->full_name(store, &arena, table->stored.name);
    if (name) add_name(out, name);
    out->failed |= !name;
    sk_arena_free(&arena);
}

static sk_status list_pairs(sk_buf *pairs, sidekey_db *db, sk_error *err)
{
    sk_session *session;
    sk_table_list all;
    SK_TRY(sk_session_begin(&session, db->store, SK_READ, err));
    sk_status status = sk_catalog_list(&all, db->catalog, session, err);
    for (size_t i = 0; i < all.count; i++) {
        if (!sk_table_has_async_index(all.tables[i])) continue;
        add_logged_name(pairs, db->store, all.tables[i]);
        add_name(pairs, all.tables[i]->name);
    }
    sk_table_list_free(&all);
    sk_session_end(session);
    return status ? status : sk_buf_check(pairs, err);
}

/* A listing never replaces one that began after it. */
static sk_status refresh(sk_directory *self, sk_error *err)
{
    sk_buf pairs = {0};
    uint64_t began = now_ms(self);
    sk_status status = list_pairs(&pairs, self->db, err);
    pthread_mutex_lock(&self->lock);
    if (!status && began >= self->listed_at) {
        sk_buf old = self->pairs;
        self->pairs = pairs;
        self->listed_at = began;
        pairs = old;
    }
    pthread_mutex_unlock(&self->lock);
    sk_buf_free(&pairs);
    return status;
}

/* Leaves `name` empty if there is none. */
static void recall(char name[SK_MAX_NAME + 1], sk_directory *self, sk_slice logged_name)
{
    name[0] = '\0';
    pthread_mutex_lock(&self->lock);
    for (sk_slice pairs = sk_buf_slice(&self->pairs); pairs.size;) {
        const char *logged = take_name(&pairs), *own = take_name(&pairs);
        if (sk_slice_equal(sk_slice_str(logged), logged_name))
            snprintf(name, SK_MAX_NAME + 1, "%s", own);
    }
    pthread_mutex_unlock(&self->lock);
}

/* The table may have been dropped, and its name given to one that adopts another. */
static sk_status open_recalled(sk_view *view, sk_directory *self, sk_slice logged_name,
                               sk_error *err)
{
    char name[SK_MAX_NAME + 1];
    recall(name, self, logged_name);
    *view = (sk_view){0};
    sk_status status = name[0] ? sk_view_open(view, self->db, SK_WRITE, name, err) : SIDEKEY_OK;
    if (!view->table) return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status;
    sk_buf actual = {0};
    add_logged_name(&actual, self->db->store, view->table);
    status = sk_buf_check(&actual, err);
    if (status || !sk_slice_equal(sk_slice_str(sk_buf_str(&actual)), logged_name))
        sk_view_close(view);
    sk_buf_free(&actual);
    return status;
}

sk_status sk_directory_open(sk_view *view, bool *listed, sk_directory *directory,
                            sk_slice logged_name, sk_error *err)
{
    SK_TRY(open_recalled(view, directory, logged_name, err));
    if (view->table || *listed) return SIDEKEY_OK;
    SK_TRY(refresh(directory, err));
    *listed = true;
    return open_recalled(view, directory, logged_name, err);
}

sk_status sk_directory_list(sk_buf *names, sk_directory *directory, sk_error *err)
{
    pthread_mutex_lock(&directory->lock);
    bool old = !directory->listed_at || now_ms(directory) - directory->listed_at >= LISTING_LIFE_MS;
    pthread_mutex_unlock(&directory->lock);
    if (old) SK_TRY(refresh(directory, err));

    pthread_mutex_lock(&directory->lock);
    for (sk_slice pairs = sk_buf_slice(&directory->pairs); pairs.size; take_name(&pairs))
        sk_buf_add_sized(names, sk_slice_str(take_name(&pairs)));
    pthread_mutex_unlock(&directory->lock);
    return sk_buf_check(names, err);
}
