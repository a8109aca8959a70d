/* Calls the native methods as a JVM would, and checks what Java relies on: each call either returns
 * a well-formed array or throws an IOException with a message in ASCII. */
#include "fuzz/hook_fuzz.h"

#include <assert.h>
#include <stdlib.h>

#include "core/limits.h"
#include "server/natives.h"
#include "unit/server/calls.h"

/* ---- A JVM in which every array and buffer is an sk_slice ------------------------------------ */

typedef struct machine {
    JNIEnv env; /* first */
    sk_slice result;
    bool thrown;
} machine;

static sk_slice *bytes_of(jobject object)
{
    return (sk_slice *)object;
}

static jclass find_class(JNIEnv *env, const char *name)
{
    assert(strcmp(name, "java/io/IOException") == 0);
    return (jclass)env;
}

static jint throw_new(JNIEnv *env, jclass class, const char *message)
{
    assert(class && *message && !((machine *)env)->thrown);
    for (; *message; message++)
        assert((uint8_t)*message < 0x80);
    ((machine *)env)->thrown = true;
    return 0;
}

static void *buffer_address(JNIEnv *env, jobject buffer)
{
    (void)env;
    return (void *)bytes_of(buffer)->data;
}

static jlong buffer_capacity(JNIEnv *env, jobject buffer)
{
    (void)env;
    return (jlong)bytes_of(buffer)->size;
}

static jsize array_length(JNIEnv *env, jarray array)
{
    return (jsize)buffer_capacity(env, array);
}

static jbyteArray new_array(JNIEnv *env, jsize size)
{
    sk_slice *result = &((machine *)env)->result;
    *result = sk_slice_of(size ? malloc((size_t)size) : NULL, (size_t)size);
    return (jbyteArray)result;
}

static void get_region(JNIEnv *env, jbyteArray array, jsize start, jsize size, jbyte *out)
{
    assert(start == 0 && size >= 0 && size <= array_length(env, array));
    if (size) memcpy(out, bytes_of(array)->data, (size_t)size);
}

static void set_region(JNIEnv *env, jbyteArray array, jsize start, jsize size, const jbyte *in)
{
    assert(start == 0 && size == array_length(env, array));
    memcpy(buffer_address(env, array), in, (size_t)size);
}

static const struct JNINativeInterface_ FUNCTIONS = {
    .FindClass = find_class,
    .ThrowNew = throw_new,
    .GetDirectBufferAddress = buffer_address,
    .GetDirectBufferCapacity = buffer_capacity,
    .GetArrayLength = array_length,
    .NewByteArray = new_array,
    .GetByteArrayRegion = get_region,
    .SetByteArrayRegion = set_region,
};

/* ---- The calls ------------------------------------------------------------------------------- */

/* Returns whether there is a summary. */
static bool compile(sk_slice room, sk_slice record)
{
    machine jvm = {&FUNCTIONS};
    jbyteArray summary =
        Java_sidekey_hbase_Core_compile(&jvm.env, NULL, (jobject)&room, (jbyteArray)&record);
    assert(jvm.thrown == !summary);
    free((void *)jvm.result.data);
    return jvm.result.size;
}

static void check_plan(sk_slice plan)
{
    while (plan.size) {
        plan_item item;
        bool whole = take_item(&item, &plan);
        assert(whole && item.verdict <= SK_HOOK_TOO_MANY_PROSPECTS);
        assert(item.verdict == SK_HOOK_PROCEED || !item.count);
        for (plan_step step; item.count--;) {
            whole = take_step(&step, &plan);
            assert(whole && step.place < SK_MAX_INDEXES && step.key.size);
            assert(step.announced.size == 1 && step.announced.data[0]);
            assert(step.settling <= SK_HOOK_ERASE);
            assert((step.settling == SK_HOOK_PUT) == (step.settled.size > 0));
        }
    }
}

static bool plan(sk_slice room, sk_slice rows)
{
    machine jvm = {&FUNCTIONS};
    jbyteArray items = Java_sidekey_hbase_Core_plan(&jvm.env, NULL, (jobject)&room,
                                                    (jbyteArray)&rows, (jint)rows.size);
    assert(jvm.thrown == !items);
    check_plan(jvm.result);
    free((void *)jvm.result.data);
    return items;
}

/* Any bytes will do as the key of an entry. */
static void name_rows(sk_slice room, uint64_t id, sk_slice key)
{
    sk_buf list = {0};
    sk_buf_add_be(&list, 8, id);
    sk_buf_add_sized32(&list, key);
    sk_slice entries = sk_buf_slice(&list);
    machine jvm = {&FUNCTIONS};
    jbyteArray named = Java_sidekey_hbase_Core_nameRows(&jvm.env, NULL, (jobject)&room,
                                                        (jbyteArray)&entries, (jint)entries.size);
    assert(jvm.thrown == !named && jvm.result.size <= 4 + key.size);
    free((void *)jvm.result.data);
    sk_buf_free(&list);
}

static bool plan_script(sk_slice room, sk_slice script)
{
    sk_buf rows = {0};
    add_scripted_rows(&rows, script);
    bool planned = plan(room, sk_buf_slice(&rows));
    sk_buf_free(&rows);
    return planned;
}

static bool run_record(uint8_t choice, sk_slice record)
{
    size_t offset = choice % 16, size = (size_t)choice * choice;
    uint8_t *memory = calloc(offset + size + 1, 1);
    assert(memory);
    sk_slice room = sk_slice_of(memory + offset + 1, size);
    bool compiled = compile(room, record);
    sk_buf script = {0};
    for (size_t i = 0; i < DEFINITION_COUNT; i++)
        add_script(&script, 13 * i);
    bool planned = plan_script(room, sk_buf_slice(&script));
    assert(planned || !compiled);
    sk_buf_free(&script);
    free(memory);
    return compiled;
}

/* Compiled once, and kept for all inputs as a server keeps it for all writes. */
static sk_slice room_of(size_t definition)
{
    static uint8_t rooms[DEFINITION_COUNT][64 << 10];
    static bool compiled[DEFINITION_COUNT];
    sk_slice room = sk_slice_of(rooms[definition], sizeof *rooms);
    if (compiled[definition]) return room;
    sk_buf record = {0};
    add_definition(&record, definition);
    compiled[definition] = compile(room, sk_buf_slice(&record));
    assert(compiled[definition]);
    sk_buf_free(&record);
    return room;
}

bool run_input(sk_slice input)
{
    if (input.size < 2) return false;
    uint8_t kind = input.data[0] % FUZZ_KINDS, choice = input.data[1];
    sk_slice rest = sk_slice_skip(input, 2);
    if (kind == FUZZ_RECORD) return run_record(choice, rest);
    sk_slice room = room_of(choice % DEFINITION_COUNT);
    for (uint64_t id = FIRST_INDEX_ID; id < FIRST_INDEX_ID + 8; id++)
        name_rows(room, id, rest);
    return (kind == FUZZ_ROWS ? plan : plan_script)(room, rest);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    run_input(sk_slice_of(data, size));
    return 0;
}
