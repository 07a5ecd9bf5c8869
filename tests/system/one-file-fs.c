/* one-file-fs DIRECTORY: mounts a FUSE file system in which every name is one empty file that takes
 * any write. It prints "mounted" and serves until it is killed. SIGSTOP makes it a hung mount. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#define DEVICE "/dev/one-file-fs"

enum {
    FILE_NODE = 2,
    MAX_WRITE = 4096,
};

static struct {
    struct fuse_in_header header;
    struct fuse_write_in write;
    char rest[2 * FUSE_MIN_READ_BUFFER];
} request;

static void reply(int device, int error, void *body, size_t size)
{
    struct fuse_out_header header = {sizeof header + size, -error, request.header.unique};
    const struct iovec parts[] = {{&header, sizeof header}, {body, size}};

    if (writev(device, parts, 2) < 0 && errno != ENOENT)
        err(1, "cannot reply");
}

static void answer(int device)
{
    const struct fuse_attr file = {.ino = FILE_NODE, .mode = S_IFREG | 0666, .nlink = 1};
    const struct fuse_attr top = {.ino = FUSE_ROOT_ID, .mode = S_IFDIR | 0777, .nlink = 2};
    struct fuse_init_out init = {FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION,
                                 .max_write = MAX_WRITE};
    struct fuse_entry_out entry = {FILE_NODE, .attr = file};
    struct fuse_attr_out attributes = {.attr = request.header.nodeid == FILE_NODE ? file : top};
    struct fuse_open_out opened = {0};
    struct fuse_write_out written = {request.write.size};
    const uint32_t opcode = request.header.opcode;

    if (opcode == FUSE_INIT)
        reply(device, 0, &init, sizeof init);
    else if (opcode == FUSE_LOOKUP)
        reply(device, 0, &entry, sizeof entry);
    else if (opcode == FUSE_GETATTR || opcode == FUSE_SETATTR)
        reply(device, 0, &attributes, sizeof attributes);
    else if (opcode == FUSE_OPEN || opcode == FUSE_OPENDIR)
        reply(device, 0, &opened, sizeof opened);
    else if (opcode == FUSE_WRITE)
        reply(device, 0, &written, sizeof written);
    else if (opcode == FUSE_FLUSH || opcode == FUSE_RELEASE || opcode == FUSE_RELEASEDIR)
        reply(device, 0, NULL, 0);
    else if (opcode != FUSE_FORGET && opcode != FUSE_BATCH_FORGET)
        reply(device, ENOSYS, NULL, 0);
}

int main(int argc, char **argv)
{
    char options[128];
    const int device =
        mknod(DEVICE, S_IFCHR | 0600, makedev(10, 229)) < 0 ? -1 : open(DEVICE, O_RDWR);

    unlink(DEVICE);
    (void)snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other",
                   device);
    if (argc != 2 || device < 0 || mount("one-file", argv[1], "fuse", 0, options) < 0)
        err(1, "cannot mount");
    dprintf(STDOUT_FILENO, "mounted\n");
    while (read(device, &request, sizeof request) > 0 || errno == EINTR || errno == ENOENT)
        answer(device);
    return 0;
}
