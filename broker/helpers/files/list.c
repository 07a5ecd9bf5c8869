#include "helpers/files/list.h"

#include "helpers/files/census.h"
#include "helpers/files/item.h"
#include "helpers/files/output.h"
#include "helpers/files/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    REPLACEMENT_CHARACTER = 0xfffd,
    LAST_CHARACTER = 0x10ffff,
};

static void print_character(unsigned c)
{
    if (c == '"' || c == '\\')
        printf("\\%c", c);
    else if (c >= ' ' && c <= '~')
        putchar((int)c);
    else if (c <= 0xffff)
        printf("\\u%04x", c);
    else
        printf("\\u%04x\\u%04x", 0xd800 + ((c - 0x10000) >> 10), 0xdc00 + (c & 0x3ff));
}

static void print_string(const char *text)
{
    putchar('"');
    for (size_t left = strlen(text); left > 0;) {
        mbstate_t state = {0};
        wchar_t c;
        size_t length = mbrtowc(&c, text, left, &state);

        if (length > left || c > LAST_CHARACTER) {
            c = REPLACEMENT_CHARACTER;
            length = 1;
        }
        print_character((unsigned)c);
        text += length;
        left -= length;
    }
    putchar('"');
}

static const char *type_name(mode_t mode)
{
    if (S_ISREG(mode))
        return "file";
    if (S_ISDIR(mode))
        return "folder";
    return S_ISLNK(mode) ? "link" : "other";
}

static int print_entry(const PbVisited *entry, void *data)
{
    bool *any = data;

    /* A folder that was asked for is not among its own contents. */
    if (entry->level == 0 && S_ISDIR(entry->st.st_mode))
        return 0;
    if (entry->level == 0 && S_ISLNK(entry->st.st_mode))
        return PB_FAULT_LINK;
    printf("%s\n{\"path\":", *any ? "," : "");
    print_string(entry->path);
    printf(",\"type\":\"%s\"", type_name(entry->st.st_mode));
    if (S_ISREG(entry->st.st_mode))
        printf(",\"size\":%jd", (intmax_t)entry->st.st_size);
    printf(",\"modified\":%jd}", (intmax_t)entry->st.st_mtime);
    *any = true;
    return 0;
}

static int note_fault(const char *path, int fault, void *data)
{
    pb_batch_warn("did not enter", path, fault);
    return fault == PB_FAULT_MOUNT_POINT ? 0 : fault;
}

static int list_item(const PbBatch *batch, const char *item, void *data)
{
    const PbVisitor visitor = {.before = print_entry, .on_fault = note_fault, .data = data};

    return pb_tree_visit(batch->root, item, &visitor);
}

void pb_workspace_list(PbBatch *batch)
{
    bool any = false;
    PbCensus census;

    /* The total comes first, where a reader of shortened output still finds it. */
    pb_census_take(&census, batch->root);
    printf("{\"total_bytes\":%ju,\"total_complete\":%s,\"entries\":[", census.bytes,
           census.complete ? "true" : "false");
    pb_census_clear(&census);
    pb_batch_run(batch, list_item, &any);
    printf("\n]}\n");
    pb_output_finish();
}
