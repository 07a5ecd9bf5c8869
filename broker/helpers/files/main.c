/* file-helper: the program behind write-file, edit-file, workspace, glob, read, and a print into
 * a file.
 *
 * It is started like any other step, already under the step's identity, and has no power of its
 * own. It may run as root in directories that somebody else changes meanwhile. */
#include "common/cleanup.h"
#include "helpers/files/glob.h"
#include "helpers/files/text-file.h"
#include "helpers/files/value.h"
#include "helpers/files/workspace.h"

#include <err.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <string.h>

static const struct {
    const char *name;
    int min_arguments;
    int max_arguments;
    int (*run)(char **arguments);
} commands[] = {
    {"write", 3, 3, pb_text_file_write},
    {"edit", 1, 1, pb_text_file_edit},
    {"workspace", 2, INT_MAX, pb_workspace_act},
    {"glob", 0, 0, pb_glob_answer},
    {"read", 2, 2, pb_value_read},
    {"print", 0, 0, pb_value_print},
};

int main(int argc, char **argv)
{
    /* Names are UTF-8 whatever language the plan sets, unless a glob counts their characters. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    /* A file that grows past its limit is an error to report, like a full disk. */
    (void)signal(SIGXFSZ, SIG_IGN);

    for (size_t i = 0; argc >= 2 && i < PB_COUNT(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0 && argc - 2 >= commands[i].min_arguments &&
            argc - 2 <= commands[i].max_arguments)
            return commands[i].run(argv + 2);
    }
    errx(EXIT_FAILURE, "planbrokerd starts this program, with: write PATH MODE fail|replace, "
                       "edit PATH, workspace ACTION TO ITEM..., glob, read DELIMITER "
                       "raw|escapes, or print");
}
