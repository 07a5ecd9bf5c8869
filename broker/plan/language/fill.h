/* Puts values into a node. Each string that comes of it passes the checks that it would have had to
 * pass in a request, and stays one argument, path or text. */
#pragma once

#include "plan/language/evaluate.h"
#include "plan/language/node.h"

/* Whether `values` has all that the node's own expressions read. It lowers `work`. */
gboolean pb_fill_is_known(const PbNode *node, const PbValues *values, gssize *work);

/* A node like `node`, with no children and no expression, that borrows the strings it leaves as
 * they are. With a NULL `evaluation`, that is all of them. */
PbNode *pb_fill_copy(const PbNode *node, PbEvaluation *evaluation);
/* Gives `node` the strings of such a copy. */
void pb_fill_adopt(PbNode *node, PbNode *copy);
/* Whether the copy is what `node` was shown as. */
gboolean pb_fill_is_as_shown(const PbNode *node, const PbNode *copy);
