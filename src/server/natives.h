/* The native methods of the Java class sidekey.hbase.Core. hook.h has their formats. Each failure
 * is thrown as an IOException. */
#ifndef SK_SERVER_NATIVES_H
#define SK_SERVER_NATIVES_H

#include <jni.h>

/* static native byte[] compile(ByteBuffer room, byte[] record), with a direct buffer. */
JNIEXPORT jbyteArray JNICALL Java_sidekey_hbase_Core_compile(JNIEnv *env, jclass core, jobject room,
                                                             jbyteArray record);

/* static native byte[] plan(ByteBuffer room, byte[] rows, int size), of the first `size` bytes. */
JNIEXPORT jbyteArray JNICALL Java_sidekey_hbase_Core_plan(JNIEnv *env, jclass core, jobject room,
                                                          jbyteArray rows, jint size);

/* static native byte[] nameRows(ByteBuffer room, byte[] entries, int size), likewise. */
JNIEXPORT jbyteArray JNICALL Java_sidekey_hbase_Core_nameRows(JNIEnv *env, jclass core,
                                                              jobject room, jbyteArray entries,
                                                              jint size);

/* static native String version() */
JNIEXPORT jstring JNICALL Java_sidekey_hbase_Core_version(JNIEnv *env, jclass core);

#endif
