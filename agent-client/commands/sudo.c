/* planctl sudo, and the programs sudo and sudoedit in the shim directory. */
#include "agent-client/commands/commands.h"
#include "agent-client/sudo/stand-in.h"

/* planctl moves a --host that stood before the command's name to here. */
static const char *take_host(const char *const **arguments)
{
    const char *first = **arguments ? **arguments : "";

    if (g_str_has_prefix(first, "--host=")) {
        *arguments += 1;
        return first + strlen("--host=");
    }
    if (!g_str_equal(first, "--host") || !(*arguments)[1])
        return NULL;
    *arguments += 2;
    return (*arguments)[-1];
}

int pb_command_sudo(int argc, char **argv)
{
    const char *const *arguments = (const char *const *)argv + 1;
    g_autoptr(PbConnection) broker = pb_connection_new(take_host(&arguments));

    return pb_stand_in_run(broker, arguments);
}

int pb_command_sudoedit(int argc, char **argv)
{
    g_autofree const char **arguments = g_memdup2(argv, (gsize)(argc + 1) * sizeof *argv);
    g_autoptr(PbConnection) broker = pb_connection_new(NULL);

    arguments[0] = "-e";
    return pb_stand_in_run(broker, arguments);
}
