#include "plan/language/grant.h"

#include "base/json.h"
#include "plan/language/bounds.h"
#include "plan/language/ops.h"

#define PLACE "/grant"

static GStrv read_users(JsonNode *json, GError **error)
{
    g_autofree const char **names = pb_read_words(json, PLACE "/users", PB_STRING_ARGUMENT, error);
    g_autoptr(GPtrArray) users = g_ptr_array_new_null_terminated(1, NULL, TRUE);

    for (gsize i = 0; names && names[i]; i++) {
        g_autofree char *pointer = g_strdup_printf(PLACE "/users/%zu", i);

        if (!g_ptr_array_find_with_equal_func(users, names[i], g_str_equal, NULL))
            g_ptr_array_add(users, (gpointer)names[i]);
        if (!pb_op_check_account(names[i], pointer, NULL, error))
            return NULL;
        if (users->len > PB_MAX_GRANT_USERS) {
            pb_refuse(error, pointer, NULL, "a grant names at most %d accounts; ask for two",
                      PB_MAX_GRANT_USERS);
            return NULL;
        }
    }
    return names ? g_strdupv((GStrv)users->pdata) : NULL;
}

PbGrantTerms *pb_grant_terms_read(JsonNode *json, GError **error)
{
    guint64 seconds = PB_DEFAULT_GRANT_SECONDS;
    PbGrantTerms terms = {0};
    PbMembers members;

    if (!pb_members_open(&members, json, PLACE, error) ||
        !pb_members_expect(&members, "", "seconds users opaque background terminal attached") ||
        !pb_members_get_number(&members, "seconds", 1, PB_MAX_GRANT_SECONDS, &seconds) ||
        !pb_members_get_boolean(&members, "opaque", &terms.opaque) ||
        !pb_members_get_boolean(&members, "background", &terms.background) ||
        !pb_members_get_boolean(&members, "terminal", &terms.terminal) ||
        !pb_members_get_boolean(&members, "attached", &terms.attached))
        return NULL;
    terms.seconds = (guint)seconds;
    terms.opaque |= terms.terminal;
    terms.users = pb_members_has(&members, "users")
                      ? read_users(json_object_get_member(members.object, "users"), error)
                      : g_strsplit("root", " ", -1);
    return terms.users ? g_memdup2(&terms, sizeof terms) : NULL;
}

void pb_grant_terms_free(PbGrantTerms *terms)
{
    g_strfreev(terms->users);
    g_free(terms);
}

void pb_grant_terms_write(GString *out, const PbGrantTerms *terms)
{
    if (terms->seconds)
        pb_json_add_int(out, "seconds", terms->seconds);
    if (terms->users)
        pb_json_add_strv(out, "users", (const char *const *)terms->users);
    pb_json_add_boolean(out, "opaque", terms->opaque);
    pb_json_add_boolean(out, "background", terms->background);
    if (terms->terminal)
        pb_json_add_boolean(out, "terminal", TRUE);
    pb_json_add_boolean(out, "attached", terms->attached);
}
