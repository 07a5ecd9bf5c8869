/* What somebody without privileges could see of a file by themselves. It knows no groups and reads
 * no access list, so it errs only towards "no". */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#define PB_EVERYONE ((uid_t)-1)

/* Whether `viewer` has `rights`, which are S_IROTH, S_IXOTH or both, on the file. */
bool pb_exposure_grants(int fd, const struct stat *st, uid_t viewer, mode_t rights);

/* Whether `viewer` can enter every directory on the way to the open `directory`, and that one.
 * `path` is its name, without links. */
bool pb_exposure_reaches(const char *path, int directory, uid_t viewer);
