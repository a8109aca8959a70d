/* Carries bytes between Java and hook.h. Arrays are copied and never pinned, so that no plan can
 * hold up the server's garbage collector. */
#include "server/hook.h"
#include "server/natives.h"

static void throw_failure(JNIEnv *env, sk_error *err)
{
    /* Java takes only its own kind of UTF-8, and a message may quote any bytes. */
    for (char *c = err->message; *c; c++)
        if ((uint8_t)*c >= 0x80) *c = '?';
    jclass class = (*env)->FindClass(env, "java/io/IOException");
    if (class) (*env)->ThrowNew(env, class, err->message); /* or else FindClass has thrown */
}

static sk_status open_room(void **memory, size_t *size, JNIEnv *env, jobject room, sk_error *err)
{
    *memory = room ? (*env)->GetDirectBufferAddress(env, room) : NULL;
    if (!*memory) return sk_fail(err, SIDEKEY_INVALID, "the room is not a direct buffer");
    jlong capacity = (*env)->GetDirectBufferCapacity(env, room);
    *size = (size_t)SK_MAX(capacity, 0);
    return SIDEKEY_OK;
}

static sk_status copy_in(sk_buf *out, JNIEnv *env, jbyteArray array, jint size, sk_error *err)
{
    if (!array || size < 0 || size > (*env)->GetArrayLength(env, array))
        return sk_fail(err, SIDEKEY_INVALID, "the array does not hold %d bytes", (int)size);
    jbyte *bytes = sk_buf_extend(out, (size_t)size);
    if (!bytes) return sk_no_memory(err);
    (*env)->GetByteArrayRegion(env, array, 0, size, bytes);
    return SIDEKEY_OK;
}

/* Frees both buffers, and returns `out` as an array or throws. */
static jbyteArray answer(JNIEnv *env, sk_buf *in, sk_buf *out, sk_status status, sk_error *err)
{
    sk_buf_free(in);
    if (!status && out->size > INT32_MAX)
        status = sk_fail(err, SIDEKEY_LIMIT, "the plan is too large for a Java array");
    if (status) throw_failure(env, err);
    jbyteArray array = status ? NULL : (*env)->NewByteArray(env, (jsize)out->size);
    if (array && out->size)
        (*env)->SetByteArrayRegion(env, array, 0, (jsize)out->size, (const jbyte *)out->data);
    sk_buf_free(out);
    return array;
}

jbyteArray Java_sidekey_hbase_Core_compile(JNIEnv *env, jclass core, jobject room,
                                           jbyteArray record)
{
    (void)core;
    sk_buf in = {0}, out = {0};
    sk_error err;
    void *memory;
    size_t room_size;
    sk_status status = open_room(&memory, &room_size, env, room, &err);
    if (!status)
        status = copy_in(&in, env, record, record ? (*env)->GetArrayLength(env, record) : 0, &err);
    if (!status) status = sk_hook_compile(&out, memory, room_size, sk_buf_slice(&in), &err);
    return answer(env, &in, &out, status, &err);
}

typedef sk_status hook(sk_buf *out, const void *room, sk_slice in, sk_error *err);

static jbyteArray call_in_room(hook *work, JNIEnv *env, jobject room, jbyteArray bytes, jint size)
{
    sk_buf in = {0}, out = {0};
    sk_error err;
    void *memory;
    size_t room_size;
    sk_status status = open_room(&memory, &room_size, env, room, &err);
    if (!status && room_size < SK_HOOK_LEAST_ROOM)
        status = sk_fail(&err, SIDEKEY_INVALID, "the room is too small to hold a definition");
    if (!status) status = copy_in(&in, env, bytes, size, &err);
    if (!status) status = work(&out, memory, sk_buf_slice(&in), &err);
    return answer(env, &in, &out, status, &err);
}

jbyteArray Java_sidekey_hbase_Core_plan(JNIEnv *env, jclass core, jobject room, jbyteArray rows,
                                        jint size)
{
    (void)core;
    return call_in_room(sk_hook_plan, env, room, rows, size);
}

jbyteArray Java_sidekey_hbase_Core_nameRows(JNIEnv *env, jclass core, jobject room,
                                            jbyteArray entries, jint size)
{
    (void)core;
    return call_in_room(sk_hook_name_rows, env, room, entries, size);
}

jstring Java_sidekey_hbase_Core_version(JNIEnv *env, jclass core)
{
    (void)core;
    return (*env)->NewStringUTF(env, SIDEKEY_VERSION);
}
