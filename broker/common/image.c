#include "common/image.h"

#include <limits.h>
#include <string.h>

static bool take(PbImageReader *reader, uint64_t bytes, const char **start)
{
    if (bytes > reader->left)
        return false;
    *start = reader->next;
    reader->next += bytes;
    reader->left -= bytes;
    return true;
}

int pb_image_read(PbImageReader *reader, PbImageItem *item)
{
    const PbImageHeader *header = &item->header;
    const char *start;

    if (!take(reader, sizeof *header, &start))
        return -1;
    memcpy(&item->header, start, sizeof *header);
    if (header->path_bytes == 0)
        return 0;
    return header->path_bytes <= PATH_MAX && take(reader, header->path_bytes, &item->path) &&
                   item->path[0] == '/' &&
                   strnlen(item->path, header->path_bytes) == header->path_bytes - 1 &&
                   take(reader, header->attribute_bytes, &item->attributes) &&
                   take(reader, header->content_bytes, &item->content)
               ? 1
               : -1;
}

static void put(FILE *image, const void *bytes, size_t length)
{
    if (length > 0)
        (void)fwrite(bytes, length, 1, image);
}

void pb_image_write(FILE *image, const PbImageItem *item)
{
    PbImageHeader header = item->header;

    header.path_bytes = item->path ? (uint32_t)strlen(item->path) + 1 : 0;
    put(image, &header, sizeof header);
    put(image, item->path, header.path_bytes);
    put(image, item->attributes, header.attribute_bytes);
    put(image, item->content, header.content_bytes);
}
