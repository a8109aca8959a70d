/* The simulator as a command: for soaks, and to replay a seed that failed. */
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

static int usage(void)
{
    fputs("usage: simulate [--first SEED] [--seeds COUNT] [--without RULE] [--trace]\nrules:",
          stderr);
    for (unsigned rule = 0; rule <= WITHOUT_NOTHING; rule++)
        fprintf(stderr, " %s", RULE_NAMES[rule]);
    fputc('\n', stderr);
    return 2;
}

static bool parse_number(uint64_t *number, const char *text)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return end > text && !*end;
}

static bool parse_rule(unsigned *rule, const char *name)
{
    for (*rule = 0; *rule <= WITHOUT_NOTHING; ++*rule)
        if (strcmp(name, RULE_NAMES[*rule]) == 0) return true;
    return false;
}

int main(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"first", required_argument, NULL, 'f'},
                                            {"seeds", required_argument, NULL, 's'},
                                            {"without", required_argument, NULL, 'w'},
                                            {"trace", no_argument, NULL, 't'},
                                            {0}};
    sim_trial trial = {.seed = 1, .without = WITHOUT_NOTHING};
    uint64_t count = 1;
    bool valid = true;
    for (int option; valid && (option = getopt_long(argc, argv, "", OPTIONS, NULL)) != -1;) {
        switch (option) {
        case 'f': valid = parse_number(&trial.seed, optarg); break;
        case 's': valid = parse_number(&count, optarg); break;
        case 'w': valid = parse_rule(&trial.without, optarg); break;
        case 't': trial.trace = stdout; break;
        default: valid = false;
        }
    }
    if (!valid || optind < argc) return usage();

    if (!sim_run(&trial, count)) {
        sim_report(stdout, &trial);
        return 1;
    }
    printf("%" PRIu64 " seeds pass, with\n", count);
    for (size_t i = 0; i < TALLY_COUNT; i++)
        printf("%12" PRIu64 " %s\n", trial.tally.counts[i], TALLY_NAMES[i]);
    return 0;
}
