#include "helpers/files/zip.h"

#include "common/cleanup.h"
#include "common/open-file.h"
#include "helpers/files/census.h"
#include "helpers/files/item.h"
#include "helpers/files/tree.h"

#include <archive.h>
#include <archive_entry.h>
#include <err.h>
#include <fcntl.h>
#include <string.h>

enum {
    CHUNK_BYTES = 64 * 1024,
};

typedef struct {
    struct archive *archive;
    struct stat root;
    struct stat output;
    PbCensus census;
    bool repeats; /* the item is only checked: another one brings its content */
} Zip;

static void check(const Zip *zip, bool ok)
{
    if (ok)
        return;

    const int error = archive_errno(zip->archive);
    errx(EXIT_FAILURE, "cannot write the zip: %s",
         error > 0 ? strerror(error) : archive_error_string(zip->archive));
}

static void add_header(const Zip *zip, const char *path, const struct stat *st)
{
    struct archive_entry *header = archive_entry_new();

    if (!header)
        err(EXIT_FAILURE, "cannot write the zip");
    archive_entry_set_pathname(header, path);
    archive_entry_set_mode(header, st->st_mode & (S_IFMT | ACCESSPERMS));
    archive_entry_set_size(header, S_ISREG(st->st_mode) ? st->st_size : 0);
    archive_entry_set_mtime(header, st->st_mtime, 0);

    const int status = archive_write_header(zip->archive, header);
    archive_entry_free(header);
    check(zip, status == ARCHIVE_OK);
}

/* Stops at the size in the header, so a file that keeps growing cannot hold the step. */
static int add_content(const Zip *zip, int fd, off_t left)
{
    static char chunk[CHUNK_BYTES];

    while (left > 0) {
        const ssize_t got = read(fd, chunk, left < CHUNK_BYTES ? (size_t)left : CHUNK_BYTES);

        if (got <= 0)
            return got < 0 ? errno : 0;
        check(zip, archive_write_data(zip->archive, chunk, (size_t)got) == got);
        left -= got;
    }
    return 0;
}

/* A hard link can bring in a file from outside. The count of names can be fooled by renaming
 * during the census, which is why the file must also be the workspace's owner's. */
static bool may_be_from_outside(const Zip *zip, const struct stat *st)
{
    return st->st_nlink > 1 &&
           (st->st_uid != zip->root.st_uid || !pb_census_has_all_names(&zip->census, st));
}

static int add_file(const Zip *zip, const PbVisited *entry)
{
    char path[PB_FD_PATH_SIZE];
    pb_autofd int handle = -1;
    struct stat opened;
    struct stat named;
    const int fault = pb_entry_open(entry->parent, entry->name, &handle);

    if (fault != 0)
        return fault;
    /* The links are counted through the name: a planted one may be gone from the open file. */
    if (fstat(handle, &opened) < 0 ||
        fstatat(entry->parent, entry->name, &named, AT_SYMLINK_NOFOLLOW) < 0)
        return errno;
    if (!pb_is_same_file(&opened, &named))
        return ESTALE;
    if (!S_ISREG(opened.st_mode))
        return PB_FAULT_SPECIAL_FILE;
    if (may_be_from_outside(zip, &named))
        return PB_FAULT_LINK;
    if (zip->repeats || pb_is_same_file(&opened, &zip->output))
        return 0;

    pb_autofd int fd = open(pb_fd_path(handle, path), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    add_header(zip, entry->path, &opened);
    return add_content(zip, fd, opened.st_size);
}

static int add_entry(const PbVisited *entry, void *data)
{
    const Zip *zip = data;

    /* Some unpackers take a backslash for a separator, and would find ".." between two. */
    if (strchr(entry->path, '\\') || mbstowcs(NULL, entry->path, 0) == (size_t)-1)
        return EILSEQ;
    if (!S_ISDIR(entry->st.st_mode))
        return add_file(zip, entry);
    if (!zip->repeats && !pb_item_is_root(entry->path))
        add_header(zip, entry->path, &entry->st);
    return 0;
}

static int note_fault(const char *path, int fault, void *data)
{
    const bool by_rule =
        fault == PB_FAULT_LINK || fault == PB_FAULT_MOUNT_POINT || fault == PB_FAULT_SPECIAL_FILE;

    pb_batch_warn("left out", path, fault);
    return by_rule ? 0 : fault;
}

static int add_item(const PbBatch *batch, const char *item, void *data)
{
    Zip *zip = data;
    const PbVisitor visitor = {.before = add_entry, .on_fault = note_fault, .data = zip};

    zip->repeats = pb_batch_covers(batch, item);
    return pb_tree_visit(batch->root, item, &visitor);
}

void pb_workspace_zip(PbBatch *batch)
{
    Zip zip = {.archive = archive_write_new()};

    if (!zip.archive || fstat(batch->root, &zip.root) < 0 || fstat(STDOUT_FILENO, &zip.output) < 0)
        err(EXIT_FAILURE, "cannot write the zip");
    check(&zip, archive_write_set_format_zip(zip.archive) == ARCHIVE_OK &&
                    archive_write_set_bytes_in_last_block(zip.archive, 1) == ARCHIVE_OK &&
                    archive_write_open_fd(zip.archive, STDOUT_FILENO) == ARCHIVE_OK);
    pb_census_take(&zip.census, batch->root);
    pb_batch_run(batch, add_item, &zip);
    pb_census_clear(&zip.census);
    /* unzip takes an archive without entries for an error. */
    if (archive_file_count(zip.archive) == 0)
        add_header(&zip, PB_ITEM_ROOT, &zip.root);
    check(&zip, archive_write_close(zip.archive) == ARCHIVE_OK);
    archive_write_free(zip.archive);
}
