/* Fleet.java, as the fleet of a db. It serves the thread that made it. */
#ifndef SPARK_JAVA_FLEET_H
#define SPARK_JAVA_FLEET_H

#include "bridge.h"
#include "index/fleet.h"

typedef struct java_fleet {
    sk_fleet base;
    JNIEnv *env;
    jobject object;
    jclass class;
} java_fleet;

java_fleet java_fleet_of(JNIEnv *env, jobject object);

#endif
