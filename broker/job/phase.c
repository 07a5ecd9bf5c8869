#include "job/phase.h"

#include <stddef.h>

const char *const PB_PHASE_NAMES[] = {"checking", "waiting", "running", "stopping", "ended"};
const char *const PB_EVENT_NAMES[] = {"allowed",     "needs a person", "approved",
                                      "turned down", "stopped",        "ran"};

static const struct {
    PbPhase from;
    PbEvent event;
    PbPhase to;
    PbMove move;
} TRANSITIONS[] = {
    {PB_PHASE_CHECKING, PB_EVENT_ALLOWED, PB_PHASE_RUNNING, PB_MOVE_RUN},
    {PB_PHASE_CHECKING, PB_EVENT_NEEDS_PERSON, PB_PHASE_WAITING, PB_MOVE_ASK},
    {PB_PHASE_CHECKING, PB_EVENT_TURNED_DOWN, PB_PHASE_ENDED, PB_MOVE_END},
    {PB_PHASE_CHECKING, PB_EVENT_STOPPED, PB_PHASE_ENDED, PB_MOVE_END},
    {PB_PHASE_WAITING, PB_EVENT_APPROVED, PB_PHASE_RUNNING, PB_MOVE_RUN},
    {PB_PHASE_WAITING, PB_EVENT_TURNED_DOWN, PB_PHASE_ENDED, PB_MOVE_END},
    {PB_PHASE_WAITING, PB_EVENT_STOPPED, PB_PHASE_ENDED, PB_MOVE_END},
    {PB_PHASE_RUNNING, PB_EVENT_STOPPED, PB_PHASE_STOPPING, PB_MOVE_STOP},
    {PB_PHASE_RUNNING, PB_EVENT_RAN, PB_PHASE_ENDED, PB_MOVE_END},
    {PB_PHASE_STOPPING, PB_EVENT_RAN, PB_PHASE_ENDED, PB_MOVE_END},
};

PbMove pb_phase_advance(PbPhase *phase, PbEvent event)
{
    for (size_t i = 0; i < sizeof TRANSITIONS / sizeof TRANSITIONS[0]; i++) {
        if (TRANSITIONS[i].from == *phase && TRANSITIONS[i].event == event) {
            *phase = TRANSITIONS[i].to;
            return TRANSITIONS[i].move;
        }
    }
    return PB_MOVE_NONE;
}
