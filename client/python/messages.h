#pragma once

#include <nanobind/nanobind.h>

namespace portcullis::python {

// Adds Message, Publisher and subscribe.
void bind_messages(nanobind::module_& module);

}  // namespace portcullis::python
