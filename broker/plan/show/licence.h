/* What a grant allows, in words. */
#pragma once

#include "plan/show/sheet.h"

/* For a sheet whose plan asks for a grant. */
void pb_licence_add_rows(const PbSheet *sheet);
char *pb_licence_summarize(const PbPlan *grant);
