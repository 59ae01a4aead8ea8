// Prolog's standard input and output go through the C library's buffers, as the engine's do. So
// their lines keep their order, and neither reads ahead of the other.
#pragma once

namespace plugin::prolog {

void ShareStandardStreams();
// Gives back to `stdin` what Prolog has buffered and not read. Before the engine goes on.
void ReturnUnreadInput();

}  // namespace plugin::prolog
