/* One stream of a job, kept in a file of bounded size.
 *
 * The file holds the stream's start and, in a ring, its end. It begins with two little-endian
 * 64-bit numbers: the bytes written so far, and the capacity. The first half of the capacity is
 * the start. The file is made with the first byte, so a silent stream costs nothing. */
#pragma once

#include <glib.h>

typedef struct PbOutput PbOutput;

/* Asks whether the file may grow by `bytes`. After a "no" it stays at its size. */
typedef gboolean (*PbOutputQuota)(guint64 bytes, gpointer data);

PbOutput *pb_output_new(const char *path, guint64 capacity, PbOutputQuota quota, gpointer data);

/* Is asked when the file system has refused a write with the errno `cause`. Returns the path at
 * which the file's `kept` bytes now are and another try may succeed, or NULL. */
typedef char *(*PbOutputRescue)(int cause, guint64 kept, gpointer data);

/* `rescue` gets the quota's data. */
void pb_output_set_rescue(PbOutput *output, PbOutputRescue rescue);

/* A finished stream. `total` is what its job recorded; if the file has gone, all of it counts as
 * dropped. */
PbOutput *pb_output_open(const char *path, guint64 total);

PbOutput *pb_output_ref(PbOutput *output);
void pb_output_unref(PbOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbOutput, pb_output_unref)

/* Takes up to `most` bytes out of a pipe, and returns as read(2) does. Bytes that the disk does
 * not take count as dropped; the step is not stopped. */
gssize pb_output_fill(PbOutput *output, int pipe, gsize most);

guint64 pb_output_get_total(const PbOutput *output);

/* Whether a part was dropped, and which. */
gboolean pb_output_get_gap(const PbOutput *output, guint64 *from, guint64 *to);

/* Up to `most` bytes from `offset`, as far as they are kept without a gap. */
GBytes *pb_output_read(const PbOutput *output, guint64 offset, gsize most);
