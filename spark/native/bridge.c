#include "bridge.h"

#include "store/hbase/hbase.h"

sk_status copy_array(sk_buf *out, JNIEnv *env, jbyteArray array, sk_error *err)
{
    jsize size = (*env)->GetArrayLength(env, array);
    jbyte *room = sk_buf_extend(out, (size_t)size);
    if (room) (*env)->GetByteArrayRegion(env, array, 0, size, room);
    sk_buf_str(out);
    return sk_buf_check(out, err);
}

jbyteArray new_array(JNIEnv *env, sk_slice bytes)
{
    assert(bytes.size <= INT32_MAX);
    jbyteArray array = (*env)->NewByteArray(env, (jsize)bytes.size);
    if (array && bytes.size)
        (*env)->SetByteArrayRegion(env, array, 0, (jsize)bytes.size, (const jbyte *)bytes.data);
    return array;
}

/* Where a step fails, Java has thrown something else. */
void throw_failure(JNIEnv *env, sk_status status, const sk_error *err)
{
    if (!status || (*env)->ExceptionCheck(env)) return;
    jclass class = (*env)->FindClass(env, "sidekey/spark/Library$Failure");
    jmethodID constructor = class ? (*env)->GetMethodID(env, class, "<init>", "([B)V") : NULL;
    jbyteArray message = constructor ? new_array(env, sk_slice_str(err->message)) : NULL;
    jobject failure = message ? (*env)->NewObject(env, class, constructor, message) : NULL;
    if (failure) (*env)->Throw(env, failure);
}

/* Not sidekey_open(), which would bring LMDB and SQLite into the jar. */
static sk_status open_cluster(sidekey_db **db, const char *address, const sidekey_options *options,
                              sk_error *err)
{
    sk_store *cluster;
    if (!sk_is_hbase_address(address))
        return sk_fail(err, SIDEKEY_INVALID, "Spark is for HBase, and %.200s is an embedded store",
                       address);
    SK_TRY(sk_hbase_open(&cluster, address, options, err));
    return sk_db_open(db, cluster, options, err);
}

sk_status open_store(sidekey_db **db, JNIEnv *env, jobject store, sidekey_options options,
                     sk_error *err)
{
    jclass class = (*env)->GetObjectClass(env, store);
    jfieldID address = (*env)->GetFieldID(env, class, "address", "[B");
    jfieldID timeout = (*env)->GetFieldID(env, class, "timeoutMs", "J");
    sk_buf text = {0};
    *db = NULL;
    options.size = sizeof options;
    options.timeout_ms = (uint64_t)(*env)->GetLongField(env, store, timeout);
    sk_status status = copy_array(&text, env, (*env)->GetObjectField(env, store, address), err);
    if (!status) status = open_cluster(db, sk_buf_str(&text), &options, err);
    sk_buf_free(&text);
    return status;
}
