/* What the native side of the jar for Spark shares.
 *
 *     bridge     bytes, failures and stores, between Java and C
 *     driver     Main.java's commands, with Fleet.java as their db's fleet
 *     executor   Share.java's calls */
#ifndef SPARK_BRIDGE_H
#define SPARK_BRIDGE_H

#include <jni.h>

#include "catalog/db.h"

/* Declares a native method, and starts its definition. */
#define NATIVE(type, name, ...)                                                                    \
    JNIEXPORT type Java_sidekey_spark_##name(JNIEnv *env, jclass, __VA_ARGS__);                    \
    type Java_sidekey_spark_##name(JNIEnv *env, __attribute__((unused)) jclass owner, __VA_ARGS__)

/* Adds an array's bytes to `out`, and leaves a zero behind them. */
sk_status copy_array(sk_buf *out, JNIEnv *env, jbyteArray array, sk_error *err);

/* NULL once Java has thrown. */
jbyteArray new_array(JNIEnv *env, sk_slice bytes);

/* Throws a Library.Failure, unless `status` is SIDEKEY_OK. */
void throw_failure(JNIEnv *env, sk_status status, const sk_error *err);

/* Opens the cluster that a Store names. */
sk_status open_store(sidekey_db **db, JNIEnv *env, jobject store, sidekey_options options,
                     sk_error *err);

#endif
