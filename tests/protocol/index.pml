/*
 * One data row and one covering index, under the write protocol of docs/protocol.md.
 *
 * Every step of every process may be delayed without limit, so a crash is a
 * process that is never scheduled again. Clocks are arbitrary. Index cells
 * follow HBase: the highest timestamp wins, a later put wins a tie with a put,
 * and a delete marker wins a tie with anything.
 *
 * Each BREAK_* switch removes one rule; `./check` shows that each is needed.
 * With ROLLOUT, the index is created while writers that do not know it still run.
 *
 * The grace period is taken to outlast every request. Not modelled, and left to
 * tests/sim: data cell timestamps, TTL, duplicated requests and readers.
 */
#define WRITERS 2
#define KEYS 2
#define ABSENT KEYS /* the row has no entry: it is deleted or outside the index */

mtype = { none, pending, settled, deleted };

byte row_key, row_value; /* the indexed column and the covered column */
byte commits;            /* what a commit is conditional on */
byte row_version = 1;    /* the version of the last commit; 1 is the build's */

mtype state[KEYS];
byte stamp[KEYS], payload[KEYS];

bool started, built;
byte finished;

#ifdef ROLLOUT
#define REPAIRERS 0
bool drained; /* no writer that is unaware of the index is left */
#else
#define REPAIRERS 1
bool drained = true;
#endif
byte unaware_running;

inline put(k, v, s, p) {
  d_step {
    if
    :: k != ABSENT && (v > stamp[k] || (v == stamp[k] && state[k] != deleted)) ->
       state[k] = s; stamp[k] = v; payload[k] = p
    :: else
    fi
  }
}

inline erase(k, v) { put(k, v, deleted, 0) }

/* Repair is a write that changes nothing and names a suspect entry. */
proctype writer(bool repair) {
  byte old_key, new_key, new_value, seen, version, retired;
  bool ok, changed, unaware, may_settle;

  atomic { /* 1. read */
    old_key = row_key; seen = commits;
    if :: !drained -> unaware = true; unaware_running++ :: true fi;
#ifdef BREAK_ANNOUNCE_ONLY
    may_settle = !unaware;
#else
    may_settle = drained;
#endif
    if
    :: repair ->
       new_key = row_key; new_value = row_value;
       if :: retired = 0 :: retired = 1 fi
    :: else ->
       if :: new_key = 0 :: new_key = 1 :: new_key = ABSENT :: new_key = row_key fi;
       if :: new_value = 1 - row_value :: new_value = row_value fi;
       retired = old_key
    fi;
    changed = repair || new_key != old_key || new_value != row_value;
    if :: retired == new_key -> retired = ABSENT :: else fi;
#ifdef BREAK_VERSIONS
    if :: version = 2 :: version = 3 fi
#else
    if :: version = row_version + 1 :: version = row_version + 2 fi
#endif
  }
  if :: !changed -> goto done :: else fi;

  /* 2. announce */
  if :: unaware -> goto commit :: else fi;
#ifndef BREAK_INDEX_FIRST
  put(new_key, version, pending, 0);
#endif
#ifndef BREAK_RETIRE_MARK
  put(retired, version, pending, 0);
#endif

commit:
  skip;
  d_step { /* 3. commit */
    ok = (commits == seen);
#ifdef BREAK_EXCLUSION
    ok = true;
#endif
    if
#ifdef BREAK_REPAIR_COMMITS
    :: repair -> ok = true
    :: !repair && ok ->
#else
    :: ok ->
#endif
       row_key = new_key; row_value = new_value; commits++;
       if :: version > row_version -> row_version = version :: else fi
    :: else
    fi
  }

  if /* 4. settle, in either order */
  :: ok && may_settle -> put(new_key, version, settled, new_value); erase(retired, version)
  :: ok && may_settle -> erase(retired, version); put(new_key, version, settled, new_value)
  :: else
  fi;
done:
  atomic { finished++; unaware_running = unaware_running - unaware }
}

proctype builder() {
  byte k, p, version;
#ifdef BREAK_DRAIN
  drained = true;
#else
  atomic { unaware_running == 0 -> drained = true }
#endif
  d_step {
    k = row_key; p = row_value; version = 1;
#ifdef BREAK_BUILD_VERSION
    version = row_version + 2
#endif
  }
  d_step { put(k, version, settled, p); built = true }
}

/* A major compaction forgets a delete marker, once no older request can arrive. */
proctype compactor() {
  byte k;
  atomic {
    if :: k = 0 :: k = 1 fi;
#ifdef BREAK_GRACE
    state[k] == deleted;
#else
    state[k] == deleted && built && finished == WRITERS + REPAIRERS;
#endif
    state[k] = none; stamp[k] = 0
  }
}

#define complete (row_key == ABSENT || state[row_key] == pending || state[row_key] == settled)
#define sound(k) (state[k] != settled || (row_key == k && row_value == payload[k]))

active proctype monitor() {
  atomic { started && built && !(complete && sound(0) && sound(1)) -> assert(false) }
}

init {
  byte i;
  atomic {
    if :: row_key = 0 :: row_key = ABSENT fi;
    state[0] = none; state[1] = none;
    for (i : 1 .. WRITERS) { run writer(false) }
    if :: REPAIRERS -> run writer(true) :: else fi;
    run builder(); run compactor();
    started = true
  }
}
