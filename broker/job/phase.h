/* A job's life as a pure function. Whatever order the events come in, a job runs only on a
 * decision, runs at most once, and ends exactly once. */
#pragma once

typedef enum {
    PB_PHASE_CHECKING, /* with PAM and polkit */
    PB_PHASE_WAITING,  /* for a person */
    PB_PHASE_RUNNING,
    PB_PHASE_STOPPING,
    PB_PHASE_ENDED,
} PbPhase;

typedef enum {
    PB_EVENT_ALLOWED, /* policy allows every step and file */
    PB_EVENT_NEEDS_PERSON,
    PB_EVENT_APPROVED,    /* the question was answered with "yes" */
    PB_EVENT_TURNED_DOWN, /* denied, refused, not answered in time, or withdrawn */
    PB_EVENT_STOPPED,     /* cancelled, past its deadline, or the broker failed */
    PB_EVENT_RAN,
} PbEvent;

typedef enum {
    PB_MOVE_NONE, /* the event comes too late */
    PB_MOVE_ASK,
    PB_MOVE_RUN,
    PB_MOVE_STOP,
    PB_MOVE_END,
} PbMove;

/* For debug messages. */
extern const char *const PB_PHASE_NAMES[];
extern const char *const PB_EVENT_NAMES[];

PbMove pb_phase_advance(PbPhase *phase, PbEvent event);
