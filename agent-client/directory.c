#include "agent-client/directory.h"

#include "agent-client/member.h"
#include "agent-client/tree.h"
#include "plan/text.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>

enum {
    MAX_GROUPS = 1024
};

static gboolean is_in_group(const struct passwd *account, gid_t group)
{
    gid_t groups[MAX_GROUPS];
    int count = MAX_GROUPS;

    getgrouplist(account->pw_name, account->pw_gid, groups, &count);
    for (int i = 0; i < MIN(count, MAX_GROUPS); i++) {
        if (groups[i] == group)
            return TRUE;
    }
    return FALSE;
}

/* Where it cannot be told, the answer is yes, and the step's own attempt settles it. */
static gboolean may_search(const struct passwd *account, const char *directory)
{
    struct stat status;

    if (stat(directory, &status) < 0)
        return TRUE;
    if (status.st_uid == account->pw_uid)
        return (status.st_mode & S_IXUSR) != 0;
    /* With an access control list, the group's bits are the most that any entry grants. */
    if ((status.st_mode & S_IXGRP) && getxattr(directory, "system.posix_acl_access", NULL, 0) > 0)
        return TRUE;
    return (status.st_mode & (is_in_group(account, status.st_gid) ? S_IXGRP : S_IXOTH)) != 0;
}

static gboolean may_enter(const char *user, const char *directory)
{
    g_autofree struct passwd *account = g_unix_get_passwd_entry(user, NULL);
    g_autofree char *path = g_strdup(directory);

    if (!account || account->pw_uid == 0)
        return TRUE;
    for (char *slash = strrchr(path, '/'); slash; slash = strrchr(path, '/')) {
        if (!may_search(account, path))
            return FALSE;
        *slash = '\0';
    }
    return TRUE;
}

static void note_once(GPtrArray *notes, const char *user, const char *cwd)
{
    g_autofree char *directory = pb_text_quote(cwd);
    g_autofree char *note = g_strdup_printf(
        _("%s cannot enter %s, so its steps run in /; --cwd chooses a directory"), user, directory);

    if (!g_ptr_array_find_with_equal_func(notes, note, g_str_equal, NULL))
        g_ptr_array_add(notes, g_steal_pointer(&note));
}

static void move_steps(JsonObject *run_as, const char *directory)
{
    JsonObject *steps = json_object_ref(pb_member_object(run_as, "do"));

    json_object_set_string_member(pb_tree_wrap(&steps, "chdir"), "dir", directory);
    json_object_set_object_member(run_as, "do", steps);
}

/* `moved` says that "/" is in force at `node`. */
static void visit(JsonObject *node, const char *cwd, gboolean moved, GPtrArray *notes)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);

    if (pb_member_is(node, "op", "chdir"))
        return;
    if (pb_member_is(node, "op", "run-as") && pb_member_object(node, "do")) {
        const char *user = pb_member_string(node, "name");
        const gboolean locked_out = *user && !may_enter(user, cwd);

        if (locked_out && pb_member_is(pb_member_object(node, "do"), "op", "chdir"))
            return;
        if (locked_out)
            note_once(notes, user, cwd);
        if (locked_out != moved)
            move_steps(node, locked_out ? "/" : cwd);
        moved = locked_out;
    }
    for (guint i = 0; i < children->len; i++)
        visit(children->pdata[i], cwd, moved, notes);
}

void pb_directory_fall_back(JsonObject *plan, const char *cwd, GPtrArray *notes)
{
    visit(plan, cwd, FALSE, notes);
}
