#include "helpers/files/workspace.h"

#include "common/cleanup.h"
#include "helpers/files/change.h"
#include "helpers/files/item.h"
#include "helpers/files/list.h"
#include "helpers/files/zip.h"

#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    WORKSPACE_FD = 4,
};

static const struct {
    const char *name;
    void (*run)(PbBatch *batch);
    bool takes_to;
    bool defaults_to_root;
} actions[] = {
    {"list", pb_workspace_list, .defaults_to_root = true},
    {"zip", pb_workspace_zip, .defaults_to_root = true},
    {"mkdir", pb_workspace_mkdir},
    {"delete", pb_workspace_delete},
    {"rename", pb_workspace_rename, .takes_to = true},
    {"move", pb_workspace_move, .takes_to = true},
};

int pb_workspace_act(char **arguments)
{
    static char root[] = PB_ITEM_ROOT;
    static char *only_root[] = {root, NULL};
    const bool has_items = arguments[2] != NULL;
    PbBatch batch = {WORKSPACE_FD, arguments[1], has_items ? arguments + 2 : only_root, has_items};
    struct stat st;

    if (fcntl(PB_BATCH_REPORT_FD, F_GETFD) < 0 || fstat(WORKSPACE_FD, &st) < 0 ||
        !S_ISDIR(st.st_mode))
        errx(EXIT_FAILURE, "descriptor 3 must be the report, and descriptor 4 the workspace");
    for (size_t i = 0; i < PB_COUNT(actions); i++) {
        if (strcmp(arguments[0], actions[i].name) != 0)
            continue;
        if (actions[i].takes_to != (batch.to[0] != '\0'))
            errx(EXIT_FAILURE, "rename and move need \"to\", and no other action takes it");
        if (!has_items && !actions[i].defaults_to_root)
            errx(EXIT_FAILURE, "%s needs an item", actions[i].name);
        actions[i].run(&batch);
        return batch.failed ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    errx(EXIT_FAILURE, "the action is not list, mkdir, rename, move, delete or zip");
}
