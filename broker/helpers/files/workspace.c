#include "helpers/files/workspace.h"

#include "common/cleanup.h"
#include "helpers/files/item.h"

#include <ctype.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    REPORT_FD = 3,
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

void pb_batch_warn(const char *what, const char *path, int fault)
{
    char shown[PATH_MAX];

    (void)snprintf(shown, sizeof shown, "%s", path);
    for (char *c = shown; *c; c++) {
        if (!isprint((unsigned char)*c))
            *c = '?';
    }
    warnx("%s %s: %s", what, shown, pb_fault_text(fault));
}

void pb_batch_run(PbBatch *batch, int (*act)(const PbBatch *batch, const char *item, void *data),
                  void *data)
{
    for (char **item = batch->items; *item; item++) {
        const int fault = act(batch, *item, data);

        if (fault != 0) {
            pb_batch_warn("failed on", *item, fault);
            batch->failed = true;
        }
        if (batch->reports && dprintf(REPORT_FD, "%s\n", pb_fault_word(fault)) < 0)
            err(EXIT_FAILURE, "cannot report on an item");
    }
}

bool pb_batch_covers(const PbBatch *batch, const char *item)
{
    bool earlier = true;

    for (char **other = batch->items; *other; other++) {
        if (*other == item)
            earlier = false;
        else if (**other && pb_item_is_within(item, *other) &&
                 (earlier || strcmp(item, *other) != 0))
            return true;
    }
    return false;
}

int pb_workspace_act(char **arguments)
{
    static char root[] = PB_ITEM_ROOT;
    static char *only_root[] = {root, NULL};
    const bool has_items = arguments[2] != NULL;
    PbBatch batch = {WORKSPACE_FD, arguments[1], has_items ? arguments + 2 : only_root, has_items};
    struct stat st;

    if (fcntl(REPORT_FD, F_GETFD) < 0 || fstat(WORKSPACE_FD, &st) < 0 || !S_ISDIR(st.st_mode))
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
