#include "helpers/files/census.h"

#include "helpers/files/item.h"
#include "helpers/files/tree.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>

typedef struct {
    dev_t device;
    ino_t inode;
    nlink_t names;
} Linked;

static int compare(const void *left, const void *right)
{
    const Linked *a = left;
    const Linked *b = right;

    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static Linked *find(const PbCensus *census, const struct stat *st)
{
    const Linked key = {st->st_dev, st->st_ino};
    Linked *const *found = tfind(&key, &census->linked, compare);

    return found ? *found : NULL;
}

static int remember(PbCensus *census, const struct stat *st)
{
    Linked *file = malloc(sizeof *file);

    if (!file)
        return ENOMEM;
    *file = (Linked){st->st_dev, st->st_ino, 1};
    if (tsearch(file, &census->linked, compare))
        return 0;
    free(file);
    return ENOMEM;
}

static int count(const PbVisited *entry, void *data)
{
    PbCensus *census = data;

    if (!S_ISREG(entry->st.st_mode))
        return 0;

    Linked *known = find(census, &entry->st);
    if (known) {
        known->names++;
        return 0;
    }
    census->bytes += (uintmax_t)entry->st.st_size;
    return entry->st.st_nlink > 1 ? remember(census, &entry->st) : 0;
}

void pb_census_take(PbCensus *census, int root)
{
    const PbVisitor visitor = {.with_hidden = true, .before = count, .data = census};

    *census = (PbCensus){0};
    census->complete = pb_tree_visit(root, PB_ITEM_ROOT, &visitor) == 0;
}

bool pb_census_has_all_names(const PbCensus *census, const struct stat *st)
{
    const Linked *file = find(census, st);

    return file && file->names == st->st_nlink;
}

void pb_census_clear(PbCensus *census)
{
    tdestroy(census->linked, free);
    census->linked = NULL;
}
