#include "fault.h"

static gboolean sees_no_step(void)
{
    return pbt_count_processes(".*/step-helper .*|" PBT_BIN "/gate") == 0;
}

/* One pass over /proc can miss both a helper that exits and the supervisor that it has just forked.
 * The supervisor is there for the whole of the next pass, unless its step is over. */
void pbt_wait_for_no_step(void)
{
    do {
        PBT_WAIT_UNTIL(sees_no_step());
    } while (!sees_no_step());
}

void pbt_assert_aftermath_at(const char *place, PbtClient *client, const char *job,
                             const char *pattern)
{
    g_autoptr(JsonObject) result = pbt_wait(client, job);

    pbt_assert_json_at(place, result, "%s", pattern);
    PBT_WAIT_UNTIL(pbt_count_records(job, "finished") > 0);

    g_autoptr(JsonArray) records = pbt_journal(job, NULL);
    pbt_assert_json_at(
        place, json_array_get_object_element(records, json_array_get_length(records) - 1),
        "{'PLANBROKER_EVENT':'finished','PLANBROKER_STATE':'%s'}", pbt_string(result, "state"));
    pbt_wait_for_no_step();
}

void pbt_assert_broker_works(void)
{
    pbt_assert_outcome("bob", AS_ROOT(RUN("'id','-u'")), "{'state':'succeeded','stdout':'0\\n'}");
}

void pbt_signal_unit(const char *unit, const char *signal_name)
{
    pbt_shell("root", "systemctl kill --kill-who=main --signal=%s %s", signal_name, unit);
}

PbtProcess *pbt_tamper_with_daemon(const char *injection)
{
    pbt_shell("root", "systemctl start planbroker");

    g_autofree char *attach = g_strdup_printf("--attach=%d", pbt_daemon_pid());
    PbtProcess *strace =
        pbt_start("root", NULL,
                  PBT_ARGV("strace", "--follow-forks", "--output=/dev/null", attach, injection));

    pbt_expect(strace, "attached");
    return strace;
}
