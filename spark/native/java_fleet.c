#include "java_fleet.h"

enum { LOCAL_REFERENCES = 16 };

static jmethodID method(const java_fleet *self, const char *name, const char *signature)
{
    return (*self->env)->GetMethodID(self->env, self->class, name, signature);
}

/* Turns what Java has thrown, if it has, into a failure. */
static sk_status catch_thrown(const java_fleet *self, sk_error *err)
{
    JNIEnv *env = self->env;
    jthrowable thrown = (*env)->ExceptionOccurred(env);
    if (!thrown) return SIDEKEY_OK;
    (*env)->ExceptionClear(env);
    jmethodID describe =
        (*env)->GetStaticMethodID(env, self->class, "describe", "(Ljava/lang/Throwable;)[B");
    jbyteArray message = (*env)->CallStaticObjectMethod(env, self->class, describe, thrown);
    (*env)->ExceptionClear(env);
    sk_buf text = {0};
    if (message) copy_array(&text, env, message, err);
    sk_error_set(err, SIDEKEY_IO, "Spark's job failed: %s", sk_buf_str(&text));
    sk_buf_free(&text);
    return SIDEKEY_IO;
}

static jobjectArray new_arrays(JNIEnv *env, jclass class, const sk_slice *slices, size_t count)
{
    jobjectArray arrays = (*env)->NewObjectArray(env, (jsize)count, class, NULL);
    for (size_t i = 0; arrays && i < count; i++) {
        jbyteArray array = new_array(env, slices[i]);
        if (!array) return NULL;
        (*env)->SetObjectArrayElement(env, arrays, (jsize)i, array);
        (*env)->DeleteLocalRef(env, array);
    }
    return arrays;
}

static sk_status start(sk_fleet *fleet, const sk_fleet_job *job, sk_error *err)
{
    const java_fleet *self = (java_fleet *)fleet;
    JNIEnv *env = self->env;
    if ((*env)->PushLocalFrame(env, LOCAL_REFERENCES)) return catch_thrown(self, err);
    jbyteArray name = new_array(env, sk_slice_str(job->name));
    jbyteArray orders = name ? new_array(env, job->orders) : NULL;
    jobjectArray inputs =
        orders ? new_arrays(env, (*env)->GetObjectClass(env, name), job->inputs, job->input_count)
               : NULL;
    if (inputs)
        (*env)->CallVoidMethod(env, self->object, method(self, "start", "([B[B[[BI)V"), name,
                               orders, inputs, (jint)job->part_count);
    sk_status status = catch_thrown(self, err);
    (*env)->PopLocalFrame(env, NULL);
    return status;
}

static sk_status await(bool *done, sk_buf *results, sk_fleet *fleet, sk_error *err)
{
    const java_fleet *self = (java_fleet *)fleet;
    JNIEnv *env = self->env;
    jbyteArray joined = (*env)->CallObjectMethod(env, self->object, method(self, "await", "()[B"));
    SK_TRY(catch_thrown(self, err));
    if (!(*done = joined)) return SIDEKEY_OK;
    sk_status status = copy_array(results, env, joined, err);
    (*env)->DeleteLocalRef(env, joined);
    return status;
}

static void cancel(sk_fleet *fleet)
{
    const java_fleet *self = (java_fleet *)fleet;
    (*self->env)->CallVoidMethod(self->env, self->object, method(self, "cancel", "()V"));
    (*self->env)->ExceptionClear(self->env); /* the failure that led to this counts */
}

java_fleet java_fleet_of(JNIEnv *env, jobject object)
{
    return (java_fleet){{start, await, cancel}, env, object, (*env)->GetObjectClass(env, object)};
}
