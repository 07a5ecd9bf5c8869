#include "agent-client/request/directory.h"

#include "agent-client/shell/model/notes.h"
#include "agent-client/shell/model/world.h"
#include "base/lookup.h"
#include "plan/language/tree.h"

#include <unistd.h>

/* An account that does not exist is for the broker to refuse. */
static gboolean may_enter(const char *user, const char *directory)
{
    const PbShellWorld *world = pb_shell_world_get_real();
    g_autoptr(PbShellAccount) account = world->find_account(user);

    return !account || world->permits(user, directory, X_OK);
}

static void move_steps(JsonObject *run_as, const char *directory)
{
    JsonObject *steps = json_object_ref(pb_lookup_object(run_as, "do"));

    json_object_set_string_member(pb_tree_wrap(&steps, "chdir"), "dir", directory);
    json_object_set_object_member(run_as, "do", steps);
}

/* `moved` says that "/" is in force at `node`. */
static void visit(JsonObject *node, const char *cwd, gboolean moved, PbAudience audience,
                  GPtrArray *notes)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);

    if (pb_lookup_is(node, "op", "chdir"))
        return;
    if (pb_lookup_is(node, "op", "run-as") && pb_lookup_object(node, "do")) {
        const char *user = pb_lookup_string(node, "name");
        const gboolean locked_out = *user && !may_enter(user, cwd);

        if (locked_out && pb_lookup_is(pb_lookup_object(node, "do"), "op", "chdir"))
            return;
        if (locked_out)
            pb_notes_add_fall_back(notes, user, cwd, audience);
        if (locked_out != moved)
            move_steps(node, locked_out ? "/" : cwd);
        moved = locked_out;
    }
    for (guint i = 0; i < children->len; i++)
        visit(children->pdata[i], cwd, moved, audience, notes);
}

void pb_directory_fall_back(JsonObject *plan, const char *cwd, PbAudience audience,
                            GPtrArray *notes)
{
    visit(plan, cwd, FALSE, audience, notes);
}
