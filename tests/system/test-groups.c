/* Another group is another identity. */
#include "changing.h"

#define ID RUN("'id','-gn'")

static void test_it_takes_its_own_action(void)
{
    static const char *const PLANS[] = {
        AS_USER("postgres:disk", ID),
        AS_USER(":disk", ID),
        AS_USER("root:disk", ID),
        AS_USER("postgres:disk", TO_FILE("/tmp/f", AS_SELF(ID))),
    };
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule("if (id != 'run-as-group' && id != 'grant' && id.indexOf('approve') < 0) return YES;");
    g_free(give_grant(alice, "'users':['root','postgres']"));
    for (gsize i = 0; i < G_N_ELEMENTS(PLANS); i++)
        assert_decision("alice", PLANS[i], "ask");
    assert_decision("alice", AS_USER("service:service", ID), "allow");
    g_free(give_grant(alice, "'users':['postgres:disk']"));
    pbt_assert_outcome(
        "alice", PLANS[0],
        "{'stdout':'disk\\n','authorized_by':'grant','steps':[{'user':'postgres:disk'}]}");
}

static void test_rules_about_the_account_hold(void)
{
    pbt_rule("return action.lookup('user') == 'postgres' ? NO : YES;");
    assert_decision("alice", AS_USER("postgres:adm", ID), "deny");
    pbt_rule("if (action.lookup('group') == 'adm') return YES;");
    assert_decision("alice", AS_USER("postgres:adm", ID), "allow");
    assert_decision("alice", AS_USER("postgres:disk", ID), "ask");

    pbt_rule("if (id == 'approve-plan') return action.lookup('users') == 'postgres' ? YES : NO;");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, AS_USER("postgres:disk", ID));
    g_autoptr(JsonObject) result = pbt_wait_for_approval(alice, job, "console");

    pbt_assert_json(result, "{'approval':{'why':'policy'}}");
    pbt_shell("root", "planctl show %s | grep -F '[as postgres:disk]'", job);
    pbt_assert_outcome("alice", AS_USER("postgres", ID), "{'state':'succeeded'}");
}

static void test_records_and_undo(void)
{
    pbt_allow_all();
    g_autofree char *job = change("sudo -g adm -u root touch made");
    g_autoptr(JsonArray) records = pbt_journal(job, "step-started");
    g_autofree char *message = pbt_refused("alice", "InvalidRequest", AS_USER("root:absent", ID));

    pbt_assert_json(json_array_get_object_element(records, 0),
                    "{'PLANBROKER_USER':'root','PLANBROKER_GROUP':'adm'}");
    pbt_shell("root", "test $(stat -c %%G " PBT_SCRATCH "/made) = adm");
    g_free(undo(job));
    g_assert_false(pbt_exists(PBT_SCRATCH "/made"));
    pbt_assert_contains(message, "no account or no group of \"root:absent\"");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/groups/another-group-takes-its-own-action", test_it_takes_its_own_action);
    pbt_add("/groups/a-rule-against-the-account-holds-and-one-for-it-does-not",
            test_rules_about_the_account_hold);
    pbt_add("/groups/it-is-recorded-and-undone", test_records_and_undo);
    return g_test_run();
}
