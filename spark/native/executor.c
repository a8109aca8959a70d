/* The native methods of Share.java. A task keeps to one thread. */
#include <stdlib.h>

#include "bridge.h"
#include "index/share.h"

typedef struct task {
    JNIEnv *env;
    jclass class;
    jmethodID is_wanted;
    sk_buf spill_folder, bytes;
    sk_share *share;
} task;

static task *task_of(jlong handle)
{
    return (task *)(intptr_t)handle; /* NOLINT(performance-no-int-to-ptr) */
}

static void free_task(task *self)
{
    sk_share_close(self->share);
    (*self->env)->DeleteGlobalRef(self->env, self->class);
    sk_buf_free(&self->spill_folder);
    sk_buf_free(&self->bytes);
    free(self);
}

static bool is_wanted(void *context)
{
    const task *self = context;
    JNIEnv *env = self->env;
    if ((*env)->ExceptionCheck(env)) return false;
    return (*env)->CallStaticBooleanMethod(env, self->class, self->is_wanted);
}

static sk_status open_share(task *self, jobject store, jbyteArray spill_folder, jbyteArray orders,
                            sk_error *err)
{
    sidekey_db *db;
    SK_TRY(copy_array(&self->spill_folder, self->env, spill_folder, err));
    SK_TRY(copy_array(&self->bytes, self->env, orders, err));
    SK_TRY(open_store(&db, self->env, store, (sidekey_options){0}, err));
    db->store->spill_folder = sk_buf_str(&self->spill_folder);
    return sk_share_open(&self->share, db, sk_buf_slice(&self->bytes), is_wanted, self, err);
}

NATIVE(jlong, Share_open, jobject store, jbyteArray spill_folder, jbyteArray orders)
{
    sk_error err;
    task *self = malloc(sizeof *self);
    if (self)
        *self = (task){env, (*env)->NewGlobalRef(env, owner),
                       (*env)->GetStaticMethodID(env, owner, "isWanted", "()Z")};
    sk_status status =
        self ? open_share(self, store, spill_folder, orders, &err) : sk_no_memory(&err);
    if (!status) return (jlong)(intptr_t)self;
    if (self) free_task(self);
    throw_failure(env, status, &err);
    return 0;
}

NATIVE(void, Share_close, jlong handle)
{
    task_of(handle)->env = env;
    free_task(task_of(handle));
}

static void hand_in(sk_status (*call)(sk_share *, sk_slice, sk_error *), task *self,
                    jbyteArray bytes)
{
    sk_error err;
    sk_buf_clear(&self->bytes);
    sk_status status = copy_array(&self->bytes, self->env, bytes, &err);
    if (!status) status = call(self->share, sk_buf_slice(&self->bytes), &err);
    throw_failure(self->env, status, &err);
}

NATIVE(void, Share_map, jlong handle, jbyteArray input)
{
    assert(task_of(handle)->env == env);
    hand_in(sk_share_map, task_of(handle), input);
}

NATIVE(jbyteArray, Share_next, jlong handle, jintArray part_out)
{
    sk_error err;
    sk_slice block;
    size_t part;
    sk_status status = sk_share_next(&block, &part, task_of(handle)->share, &err);
    throw_failure(env, status, &err);
    if (status || !block.size) return NULL;
    (*env)->SetIntArrayRegion(env, part_out, 0, 1, &(jint){(jint)part});
    return new_array(env, block);
}

NATIVE(void, Share_take, jlong handle, jbyteArray block)
{
    assert(task_of(handle)->env == env);
    hand_in(sk_share_take, task_of(handle), block);
}

NATIVE(jbyteArray, Share_reduce, jlong handle)
{
    sk_error err;
    sk_slice result;
    sk_status status = sk_share_reduce(&result, task_of(handle)->share, &err);
    throw_failure(env, status, &err);
    return status ? NULL : new_array(env, result);
}
