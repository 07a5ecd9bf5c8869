#include "plan/bound/facts.h"

PbAccount *pb_account_new(const char *name, const char *home, uid_t uid, gid_t gid,
                          gboolean is_root)
{
    const PbAccount account = {g_strdup(name), g_strdup(home), uid, gid, is_root};

    return g_memdup2(&account, sizeof account);
}

void pb_account_free(PbAccount *account)
{
    g_free(account->name);
    g_free(account->home);
    g_free(account);
}

static void program_clear(gpointer data)
{
    PbProgram *program = data;

    g_free(program->path);
    g_free(program->real_name);
    g_free(program->reach.changeable_path);
    g_clear_pointer(&program->reach.paths, g_ptr_array_unref);
    g_clear_pointer(&program->unseen_logs, g_ptr_array_unref);
}

PbFacts *pb_facts_new(PbAccount *requester, guint steps)
{
    PbFacts *facts = g_new0(PbFacts, 1);

    facts->requester = requester;
    facts->login = requester->uid;
    facts->accounts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)pb_account_free);
    facts->programs = g_array_sized_new(FALSE, TRUE, sizeof(PbProgram), steps);
    g_array_set_clear_func(facts->programs, program_clear);
    g_array_set_size(facts->programs, steps);
    return facts;
}

void pb_facts_free(PbFacts *facts)
{
    pb_account_free(facts->requester);
    g_hash_table_unref(facts->accounts);
    g_array_unref(facts->programs);
    g_free(facts->seal);
    g_free(facts);
}

const PbAccount *pb_facts_find_account(const PbFacts *facts, const char *user)
{
    return user ? g_hash_table_lookup(facts->accounts, user) : facts->requester;
}
