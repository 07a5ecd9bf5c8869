/* copy-helper: reads the files that a job is about to change or has changed, and puts them back.
 *
 *   copy-helper look REQUESTER_UID CONTENT_BYTES
 *   copy-helper restore
 *
 * Its orders are an image on standard input, and so is its answer on standard output. It is started
 * like a step, already under the identity that changes those files, and has no power of its own. It
 * may run as root in directories that somebody else changes meanwhile. */
#include "helpers/copies/look.h"
#include "helpers/copies/restore.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static PbImageReader map_orders(void)
{
    struct stat st;
    const size_t size = fstat(STDIN_FILENO, &st) == 0 ? (size_t)st.st_size : 0;
    const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);

    if (bytes == MAP_FAILED)
        err(EXIT_FAILURE, "cannot read the orders");
    return (PbImageReader){bytes, size};
}

int main(int argc, char **argv)
{
    (void)signal(SIGXFSZ, SIG_IGN);
    if (argc == 4 && strcmp(argv[1], "look") == 0)
        pb_look_at_all(map_orders(), (uid_t)strtoul(argv[2], NULL, 10),
                       strtoull(argv[3], NULL, 10));
    else if (argc == 2 && strcmp(argv[1], "restore") == 0)
        pb_restore_all(map_orders());
    else
        errx(EXIT_FAILURE, "planbrokerd starts this program, with: look UID BYTES, or restore");
    pb_image_write(stdout, &(PbImageItem){0});
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
