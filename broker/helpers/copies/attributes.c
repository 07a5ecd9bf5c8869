#include "helpers/copies/attributes.h"

#include "common/cleanup.h"
#include "common/open-file.h"
#include "helpers/files/publish.h"

#include <linux/limits.h>
#include <string.h>
#include <sys/xattr.h>

enum {
    MAX_ATTRIBUTE_BYTES = 4 * XATTR_SIZE_MAX,
};

typedef struct {
    const char *name;
    const char *value;
    uint32_t length;
} Attribute;

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* Sorted, and NULL. The kernel makes its two integrity attributes anew for each file. */
static const char **list_names(const char *path)
{
    static char text[XATTR_LIST_MAX];
    static const char *names[XATTR_LIST_MAX / 2 + 1];
    const ssize_t length = listxattr(path, text, sizeof text);
    size_t count = 0;

    if (length < 0 && errno != EOPNOTSUPP)
        return NULL;
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(text + at) + 1) {
        if (strcmp(text + at, "security.evm") != 0 && strcmp(text + at, "security.ima") != 0)
            names[count++] = text + at;
    }
    qsort(names, count, sizeof *names, compare_names);
    names[count] = NULL;
    return names;
}

int pb_attributes_read(int fd, PbImageItem *item)
{
    static char all[MAX_ATTRIBUTE_BYTES];
    char path[PB_FD_PATH_SIZE];
    const char **names = list_names(pb_fd_path(fd, path));
    uint32_t used = 0;

    for (; names && *names; names++) {
        const size_t name_bytes = strlen(*names) + 1;
        const size_t start = used + name_bytes + sizeof used;

        errno = E2BIG;
        const ssize_t length =
            start < sizeof all ? getxattr(path, *names, all + start, sizeof all - start) : -1;
        if (length < 0)
            return -1;
        memcpy(all + used, *names, name_bytes);
        memcpy(all + used + name_bytes, &(uint32_t){(uint32_t)length}, sizeof used);
        used = (uint32_t)(start + (size_t)length);
    }
    item->attributes = all;
    item->header.attribute_bytes = used;
    return names ? 0 : -1;
}

static bool take_attribute(PbImageReader *list, Attribute *attribute)
{
    const size_t start = strnlen(list->next, list->left) + 1 + sizeof attribute->length;

    if (start > list->left)
        return false;
    attribute->name = list->next;
    attribute->value = list->next + start;
    memcpy(&attribute->length, attribute->value - sizeof attribute->length,
           sizeof attribute->length);
    if (attribute->length > list->left - start)
        return false;
    *list = (PbImageReader){attribute->value + attribute->length,
                            list->left - start - attribute->length};
    return true;
}

static bool is_wanted(const PbImageItem *item, const char *name)
{
    PbImageReader list = {item->attributes, item->header.attribute_bytes};
    Attribute attribute;

    while (take_attribute(&list, &attribute)) {
        if (strcmp(attribute.name, name) == 0)
            return true;
    }
    return strcmp(name, "security.selinux") == 0; /* which can only be replaced */
}

int pb_attributes_restore(int fd, const PbImageItem *item)
{
    char path[PB_FD_PATH_SIZE];
    const char **names = list_names(pb_fd_path(fd, path));
    PbImageReader list = {item->attributes, item->header.attribute_bytes};
    Attribute attribute;

    for (; names && *names; names++) {
        if (!is_wanted(item, *names) && removexattr(path, *names) < 0)
            return -1;
    }
    while (names && take_attribute(&list, &attribute)) {
        if (pb_set_attribute(fd, attribute.name, attribute.value, attribute.length) < 0)
            return -1;
    }
    return names ? 0 : -1;
}
