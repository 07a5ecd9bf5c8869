#include "helpers/files/batch.h"

#include "helpers/files/item.h"

#include <ctype.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
        if (batch->reports && dprintf(PB_BATCH_REPORT_FD, "%s\n", pb_fault_word(fault)) < 0)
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
