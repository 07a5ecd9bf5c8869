#include "plan/bound/scope.h"

PbFlags pb_scope_get_flags(const PbPlan *grant)
{
    const PbGrantTerms *terms = pb_plan_get_grant(grant);

    return PB_FLAG_LATE | PB_FLAG_SANDBOXED |
           (terms->opaque ? PB_FLAG_OPAQUE | PB_FLAG_CHANGEABLE : 0) |
           (terms->background ? PB_FLAG_BACKGROUND : 0) | (terms->terminal ? PB_FLAG_TERMINAL : 0);
}

static gboolean is_same_account(gconstpointer first, gconstpointer second)
{
    const PbAccount *one = first;
    const PbAccount *other = second;

    return one->uid == other->uid && g_str_equal(one->name, other->name);
}

static void add_account(GPtrArray *accounts, const PbAccount *account)
{
    if (!g_ptr_array_find_with_equal_func(accounts, account, is_same_account, NULL))
        g_ptr_array_add(accounts, (gpointer)account);
}

GPtrArray *pb_scope_list_accounts(const PbPlan *grant)
{
    GPtrArray *accounts = g_ptr_array_new();

    for (char **user = pb_plan_get_grant(grant)->users; *user; user++)
        add_account(accounts, pb_plan_find_account(grant, *user));
    add_account(accounts, pb_plan_get_requester(grant));
    return accounts;
}

const char **pb_scope_list_users(const PbPlan *plan)
{
    g_autoptr(GPtrArray) accounts =
        pb_plan_get_grant(plan) ? pb_scope_list_accounts(plan) : g_ptr_array_new();

    for (guint i = 0; i < pb_plan_count_steps(plan); i++)
        add_account(accounts, pb_plan_get_step(plan, i)->account);
    for (guint i = 0; i < pb_plan_count_files(plan); i++)
        add_account(accounts, pb_plan_get_file(plan, i)->account);

    GPtrArray *users = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (guint i = 0; i < accounts->len; i++) {
        const PbAccount *account = accounts->pdata[i];

        if (!g_ptr_array_find_with_equal_func(users, account->user, g_str_equal, NULL))
            g_ptr_array_add(users, account->user);
        if (account->group)
            g_ptr_array_add(users, account->name);
    }
    return (const char **)g_ptr_array_free(users, FALSE);
}

gboolean pb_scope_has_account(const PbPlan *grant, const PbAccount *account)
{
    g_autoptr(GPtrArray) accounts = pb_scope_list_accounts(grant);

    return g_ptr_array_find_with_equal_func(accounts, account, is_same_account, NULL);
}

gboolean pb_scope_has_step(const PbPlan *grant, const PbStep *step)
{
    return !(step->flags & ~pb_scope_get_flags(grant)) &&
           pb_scope_has_account(grant, step->account);
}
