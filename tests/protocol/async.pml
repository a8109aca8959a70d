/*
 * One data row and one asynchronous index, as in docs/protocol.md.
 *
 * Edits are handled in any order, by handlers that may stall for ever at any step, and the last one
 * perhaps twice. The trail may say anything, so a handler erases whichever other keys it likes. A
 * compaction may drop a delete marker at any time. Until the index's lease has run out, a handler
 * may acknowledge an edit without knowing the index.
 *
 * It asserts that once every edit has been acknowledged and the build has ended, the row has its
 * entry, whatever is still under way. Each BREAK_* switch removes one rule.
 */
#define EDITS 2
#define KEYS 2
#define ABSENT KEYS

mtype = { none, hint, deleted };

byte row;             /* its key in the index, as readers see it */
byte logged, visible; /* how many edits are in the log, and how many readers see */
byte tickets;
bool acknowledged[EDITS + 1], lease_is_over, built;

mtype state[KEYS];
byte stamp[KEYS];

inline write(k, v, s) {
  d_step {
    if
    :: k != ABSENT && (v > stamp[k] || (v == stamp[k] && state[k] != deleted)) ->
       state[k] = s; stamp[k] = v
    :: else
    fi
  }
}

inline take_ticket() {
#ifdef BREAK_RISING
  atomic { if :: tickets++ :: true fi; ticket = tickets + 1 }
#else
  d_step { tickets++; ticket = tickets }
#endif
}

inline read_row() {
#ifdef BREAK_TICKET_FIRST
  key = row; take_ticket()
#else
  take_ticket(); key = row
#endif
}

proctype writer() {
  do
  :: logged < EDITS -> logged++;
     atomic { if :: row = 0 :: row = 1 :: row = ABSENT fi; visible++ }
  :: else -> break
  od
}

proctype handler(byte edit) {
  byte ticket, key;
  logged >= edit;
  if
  :: !lease_is_over
  :: true ->
#ifndef BREAK_VISIBLE
     visible >= edit;
#endif
     read_row();
#ifdef BREAK_ALWAYS_PUT
     if :: key != ABSENT && state[key] == hint :: else -> write(key, ticket, hint) fi;
#else
     write(key, ticket, hint);
#endif
     if :: key != 0 -> write(0, ticket, deleted) :: true fi;
     if :: key != 1 -> write(1, ticket, deleted) :: true fi
  fi;
  acknowledged[edit] = true
}

proctype builder() {
  byte ticket, key;
  lease_is_over = true;
#ifndef BREAK_BARRIER
  key = logged; visible >= key;
#endif
  read_row();
  write(key, ticket, hint);
  built = true
}

proctype compactor() {
  do
  :: d_step { state[0] == deleted -> state[0] = none; stamp[0] = 0 }
  :: d_step { state[1] == deleted -> state[1] = none; stamp[1] = 0 }
  od
}

init {
  atomic {
    state[0] = none; state[1] = none;
    run writer(); run builder(); run compactor();
    run handler(1); run handler(2); run handler(2)
  }
  built && visible == EDITS && acknowledged[1] && acknowledged[2];
  assert(row == ABSENT || state[row] == hint)
}
