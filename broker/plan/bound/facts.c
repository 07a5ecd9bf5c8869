#include "plan/bound/facts.h"

PbAccount *pb_account_new(const char *name, const char *home, uid_t uid, gid_t gid,
                          gboolean is_root)
{
    const PbAccount account = {g_strdup(name), g_strdup(home), uid, gid, is_root, g_strdup(name)};

    return g_memdup2(&account, sizeof account);
}

void pb_account_set_group(PbAccount *account, const char *group, gid_t gid)
{
    if (gid == account->gid)
        return;
    g_free(account->name);
    account->name = g_strconcat(account->user, ":", group, NULL);
    account->group = g_strdup(group);
    account->gid = gid;
}

void pb_account_free(PbAccount *account)
{
    g_free(account->user);
    g_free(account->group);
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
    g_free(program->reach.directory);
    g_clear_pointer(&program->reach.paths, g_ptr_array_unref);
    g_clear_pointer(&program->unseen_logs, g_ptr_array_unref);
}

static GPtrArray *make_effects(guint count)
{
    GPtrArray *effects = g_ptr_array_new_full(count, (GDestroyNotify)pb_effects_free);

    while (effects->len < count)
        g_ptr_array_add(effects, pb_effects_new());
    return effects;
}

PbFacts *pb_facts_new(PbAccount *requester, guint steps, guint files)
{
    PbFacts *facts = g_new0(PbFacts, 1);

    facts->requester = requester;
    facts->login = requester->uid;
    facts->accounts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)pb_account_free);
    facts->programs = g_array_sized_new(FALSE, TRUE, sizeof(PbProgram), steps);
    g_array_set_clear_func(facts->programs, program_clear);
    g_array_set_size(facts->programs, steps);
    facts->step_effects = make_effects(steps);
    facts->file_effects = make_effects(files);
    facts->keep = pb_effects_new();
    facts->keeper = requester;
    return facts;
}

void pb_facts_free(PbFacts *facts)
{
    pb_account_free(facts->requester);
    g_hash_table_unref(facts->accounts);
    g_array_unref(facts->programs);
    g_ptr_array_unref(facts->step_effects);
    g_ptr_array_unref(facts->file_effects);
    pb_effects_free(facts->keep);
    g_free(facts->seal);
    g_free(facts);
}

const PbAccount *pb_facts_find_account(const PbFacts *facts, const char *user)
{
    return user ? g_hash_table_lookup(facts->accounts, user) : facts->requester;
}

gboolean pb_facts_is_escalated(const PbFacts *facts, const PbAccount *account)
{
    return account->uid != facts->requester->uid ||
           !g_str_equal(account->name, facts->requester->name);
}
