/* Jobs across a reboot. The program runs twice: before it and after it. */
#include "changing.h"

#define COUNT AS_ROOT(SH("echo ran >>/srv/runs; echo output"))
#define FINISHED "{'id':'finished','plan':" COUNT "}"
#define KEPT "/srv/kept"
#define RUNNING                                                                                    \
    "{'id':'running','plan':" KEEP("'atomic':true,'paths':['" KEPT "']",                           \
                                   SEQ(COUNT, AS_ROOT(SH("echo new >" KEPT)), GATE, COUNT)) "}"

static void test_results_and_ids_outlive_a_reboot(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    if (!pbt_rebooted()) {
        pbt_allow_all();
        pbt_assert_outcome("alice", FINISHED, "{'state':'succeeded'}");
        pbt_write("root", KEPT, 0644, "old\n");
        g_free(pbt_submit(alice, RUNNING));
        pbt_wait_at_gate();
        pbt_reboot();
    }
    pbt_assert_outcome("alice", FINISHED, "{'state':'succeeded','stdout':'output\\n'}");
    g_autoptr(JsonObject) cut_off = pbt_execute("alice", RUNNING);
    g_autoptr(JsonArray) last = pbt_journal(pbt_string(cut_off, "job"), "finished");

    pbt_assert_json(cut_off, "{'state':'interrupted','stdout':'output\\n'}");
    g_assert_cmpuint(json_array_get_length(last), ==, 1);
    pbt_assert_file("/srv/runs", "ran\nran\n");

    pbt_allow_all();
    pbt_assert_file(KEPT, "new\n");
    pbt_shell("alice", "%s", pbt_string(cut_off, "changes.undo"));
    pbt_assert_file(KEPT, "old\n");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    g_test_add_func("/reboot/results-and-ids-outlive-a-reboot",
                    test_results_and_ids_outlive_a_reboot);
    return g_test_run();
}
