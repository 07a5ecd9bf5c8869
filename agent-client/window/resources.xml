<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/planbroker/Review">
    <file>frame.ui</file>
    <file>page.ui</file>
    <file>style.css</file>
  </gresource>
</gresources>
