/* Builds that go on in the background, as `sidekey build --background INDEX`. */
#ifndef CLI_ADMIN_DETACH_H
#define CLI_ADMIN_DETACH_H

#include "session.h"

/* Starts a build, and says how to follow it. Returns once it reads rows, so that a cancellation
 * reaches it, or has ended. A failure before that is this call's. */
sk_status detach_build(session *s, const char *index, sk_error *err);

/* If `statement`, which has just run, created an index and left it unbuilt, starts that build. */
sk_status detach_created(session *s, sk_slice statement, sk_error *err);

/* The build itself, in the process that detach_build() started. */
sk_status detach_run(session *s, const char *index, sk_error *err);

#endif
