/* sidekey-serve, which `sidekey serve` becomes: its options, its signals and its exit status. */
#include "catalog/db.h" /* these first, as their parameters would shadow the type `session` */
#include "store/hbase/hbase.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "log.h"
#include "quantities.h"
#include "service.h"

enum { STOP_SECONDS = 10 };

static const grammar accepted = {
    (const command *const[]){&serve_command, NULL},
    (const option_spec[]){{"store", "STORE", NULL}, {"timeout", "SECONDS", NULL}, {0}},
};

static sk_status check_options(const service_options *o, const arguments *args, sk_error *err)
{
    bool uses_kafka = o->publish || o->consume;
    const char *with_kafka = "with --publish or --consume";
    const char *with_sink = "to a daemon that listens, as --consume alone does not";
    SK_TRY(option_check_use(args, "brokers", uses_kafka, with_kafka, err));
    SK_TRY(option_check_use(args, "kafka-settings", uses_kafka, with_kafka, err));
    SK_TRY(option_check_use(args, "values", o->publish, "with --publish", err));
    SK_TRY(option_check_use(args, "listen", service_listens(o), with_sink, err));
    SK_TRY(option_check_use(args, "advertise", service_listens(o), with_sink, err));
    if (o->store && sk_is_hbase_address(o->store)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID,
                   "serve needs HBase: pass its address with --store, or set SIDEKEY_STORE");
}

static sk_status read_options(service_options *o, sk_arena *arena, int argc, char **argv,
                              sk_error *err)
{
    arguments args;
    if (argc < 2 || strcmp(argv[1], serve_command.name) != 0)
        return sk_fail(err, SIDEKEY_INVALID, "run this program as 'sidekey serve'");
    SK_TRY(arguments_parse(&args, arena, &accepted, argc, argv, err));
    const char *store = option_value(&args, "store");
    *o = (service_options){
        .store = store ? store : getenv("SIDEKEY_STORE"),
        .listen = option_value(&args, "listen"),
        .advertise = option_value(&args, "advertise"),
        .http = option_value(&args, "http"),
        .publish = option_value(&args, "publish"),
        .consume = option_value(&args, "consume"),
        .kafka = {option_value(&args, "brokers"), option_value(&args, "kafka-settings")}};
    SK_TRY(option_yes_or_no(&o->with_values, &args, "values", err));
    SK_TRY(upkeep_options_read(&o->upkeep, &args, err));
    SK_TRY(option_duration(&o->timeout_ms, &args, "timeout", err));
    return check_options(o, &args, err);
}

/* What was not acknowledged comes again, so ending at any moment loses nothing. */
static void end_now(int number)
{
    (void)number;
    _exit(EXIT_SUCCESS);
}

static sk_status serve(const service_options *options, sk_error *err)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL); /* before there are threads, which inherit this */
    signal(SIGINT, end_now);
    signal(SIGTERM, end_now);
    signal(SIGALRM, end_now);

    service *s;
    SK_TRY(service_start(&s, options, err));
    int number;
    sigwait(&stops, &number);
    log_event("Stopping");
    pthread_sigmask(SIG_UNBLOCK, &stops, NULL);
    alarm(STOP_SECONDS);
    service_stop(s);
    log_event("Stopped");
    return SIDEKEY_OK;
}

int main(int argc, char **argv)
{
    sk_arena arena = {0};
    service_options options;
    sk_error err;
    signal(SIGPIPE, SIG_IGN);
    sk_status status = read_options(&options, &arena, argc, argv, &err);
    if (!status) status = serve(&options, &err);
    if (status) console_say(&(console){0}, "sidekey: %s", err.message);
    sk_arena_free(&arena);
    return status ? EXIT_FAILED : EXIT_SUCCESS;
}
