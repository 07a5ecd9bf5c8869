/* A job's state machine against every order of what can happen to a job, with repeats. */
#include "job/phase.h"

#include <glib.h>

enum {
    LONGEST = 8,
};

/* A denial, a wait that times out and a requester who leaves all come as TURNED_DOWN; a cancel and
 * the deadline as STOPPED. */
static const PbEvent EVENTS[] = {PB_EVENT_ALLOWED,     PB_EVENT_NEEDS_PERSON, PB_EVENT_APPROVED,
                                 PB_EVENT_TURNED_DOWN, PB_EVENT_STOPPED,      PB_EVENT_RAN};

/* What an observer has seen, who knows nothing of phases. */
typedef struct {
    gboolean asked;
    gboolean refused; /* turned down or stopped before it ran */
    gboolean ran;
    gboolean stopped;
    gboolean ended;
} History;

/* A bit for each that the search came to, and so checked. */
typedef struct {
    guint phases;
    guint moves;
} Coverage;

/* Safety: what each move needs to have come before it. */
static void assert_allowed(const History *seen, PbEvent event, PbMove move)
{
    g_assert_true(!seen->ended || move == PB_MOVE_NONE);
    switch (move) {
    case PB_MOVE_NONE:
        break;
    case PB_MOVE_ASK:
        g_assert_true(event == PB_EVENT_NEEDS_PERSON && !seen->asked && !seen->ran);
        break;
    case PB_MOVE_RUN:
        g_assert_true(event == (seen->asked ? PB_EVENT_APPROVED : PB_EVENT_ALLOWED));
        g_assert_true(!seen->ran && !seen->refused);
        break;
    case PB_MOVE_STOP:
        g_assert_true(event == PB_EVENT_STOPPED && seen->ran && !seen->stopped);
        break;
    case PB_MOVE_END:
        g_assert_true(seen->ran ? event == PB_EVENT_RAN
                                : event == PB_EVENT_TURNED_DOWN || event == PB_EVENT_STOPPED);
        break;
    }
}

/* Progress: the events that must not be ignored. */
static gboolean matters(const History *seen, PbEvent event)
{
    if (seen->ended)
        return FALSE;
    if (seen->ran)
        return event == PB_EVENT_RAN || (event == PB_EVENT_STOPPED && !seen->stopped);
    return event != PB_EVENT_RAN &&
           (seen->asked ? event != PB_EVENT_ALLOWED && event != PB_EVENT_NEEDS_PERSON
                        : event != PB_EVENT_APPROVED);
}

static void explore(PbPhase before, History seen, guint events_left, Coverage *coverage)
{
    for (gsize i = 0; events_left > 0 && i < G_N_ELEMENTS(EVENTS); i++) {
        const PbEvent event = EVENTS[i];
        PbPhase phase = before;
        const PbMove move = pb_phase_advance(&phase, event);
        History next = seen;

        assert_allowed(&seen, event, move);
        g_assert_true((move != PB_MOVE_NONE) == matters(&seen, event));
        g_assert_true((move != PB_MOVE_NONE) == (phase != before));
        next.asked |= move == PB_MOVE_ASK;
        next.refused |= !seen.ran && (event == PB_EVENT_TURNED_DOWN || event == PB_EVENT_STOPPED);
        next.ran |= move == PB_MOVE_RUN;
        next.stopped |= move == PB_MOVE_STOP;
        next.ended |= move == PB_MOVE_END;
        /* The daemon reads these two from the phase. */
        g_assert_true((phase == PB_PHASE_RUNNING) == (next.ran && !next.stopped && !next.ended));
        g_assert_true((phase >= PB_PHASE_RUNNING) == (next.ran || next.refused));
        coverage->phases |= 1U << phase;
        coverage->moves |= 1U << move;
        explore(phase, next, events_left - 1, coverage);
    }
}

static void test_a_job_runs_only_on_a_decision_and_at_most_once(void)
{
    Coverage coverage = {1U << PB_PHASE_CHECKING};

    explore(PB_PHASE_CHECKING, (History){FALSE}, LONGEST, &coverage);
    g_assert_cmphex(coverage.phases, ==, (2U << PB_PHASE_ENDED) - 1);
    g_assert_cmphex(coverage.moves, ==, (2U << PB_MOVE_END) - 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/phase/a-job-runs-only-on-a-decision-and-at-most-once",
                    test_a_job_runs_only_on_a_decision_and_at_most_once);
    return g_test_run();
}
