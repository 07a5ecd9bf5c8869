/* What is on the screen, as the accessibility bus of alice's session tells a screen reader. */
#pragma once

#include "harness.h"

/* The numbers are AT-SPI's. */
typedef enum {
    ROLE_LABEL = 29,
    ROLE_PASSWORD = 40,
    ROLE_BUTTON = 43,
    ROLE_HEADING = 83,
} Role;

typedef struct {
    Role role;
    char *name;
    gboolean focused;
    int x;
    int y;
    int width;
    int height;
} Widget;

GDBusConnection *widgets_connect(const char *session_bus);

/* Every Widget that is showing now. */
GPtrArray *widgets_list(GDBusConnection *bus);

/* The first widget of that role whose name holds `part`, or NULL. */
const Widget *widgets_find(GPtrArray *widgets, Role role, const char *part);
